// The built-in optimisers. Their equations and defaults are PyTorch's.
#pragma once

#include <cmath>
#include <variant>

#include "runeline/cpu/detail/training.hpp"
#include "runeline/train/optimizer.hpp"

namespace runeline {
namespace detail {

RUNELINE_COLD inline void check_settings(std::initializer_list<double> decays, double epsilon, double weight_decay) {
    for (const double decay : decays) {
        require(decay >= 0 && decay < 1, "a momentum, beta or rho must be at least 0 and below 1, got ", decay);
    }
    require(epsilon > 0, "the optimiser's epsilon must be positive, got ", epsilon);
    require(weight_decay >= 0, "the weight decay must not be negative, got ", weight_decay);
}

/// Has the device apply a built-in rule. The numbers are the fields of `Update` after its rule, in their order.
template <class Device>
void update_by(UpdateRule rule, const std::array<double, 6>& numbers, const OptimizerContext<Device>& context) {
    const auto number = [&](std::size_t index) { return static_cast<float>(numbers[index]); };
    const Update update{rule, number(0), number(1), number(2), number(3), number(4), number(5)};
    const OptimizerArrays arrays{context.weights, context.unclipped_gradients, context.state, context.count,
                                 context.clipping};
    constexpr bool is_supported = requires {
        apply_update(*context.device, update, arrays);
    };
    static_assert(is_supported, "runeline: the built-in optimisers need the device's function apply_update");
    if constexpr (is_supported) {
        apply_update(*context.device, update, arrays);
    }
}

}  // namespace detail

/// Adam with decoupled weight decay. Without decay it is plain Adam.
struct AdamW {
    static constexpr std::string_view name = "adamw";
    static constexpr Index slots = 2;

    double learning_rate = 1e-3;
    double beta1 = 0.9;
    double beta2 = 0.999;
    double epsilon = 1e-8;
    double weight_decay = 1e-2;

    void check() const { detail::check_settings({beta1, beta2}, epsilon, weight_decay); }

    template <class Device>
    void update(const OptimizerContext<Device>& context) const {
        const auto correction = [&](double decay) {
            return 1 - std::pow(decay, static_cast<double>(context.step + 1));
        };
        const double rate = context.learning_rate;
        detail::update_by(ops::UpdateRule::adamw,
                          {beta1, beta2, epsilon, rate * weight_decay, rate / correction(beta1), 1 / correction(beta2)},
                          context);
    }
};

/// Stochastic gradient descent. Weight decay is added to the gradient.
struct Sgd {
    static constexpr std::string_view name = "sgd";
    static constexpr Index slots = 1;

    double learning_rate = 1e-3;
    double momentum = 0;
    double weight_decay = 0;

    void check() const { detail::check_settings({momentum}, 1, weight_decay); }

    template <class Device>
    void update(const OptimizerContext<Device>& context) const {
        detail::update_by(ops::UpdateRule::sgd, {momentum, 0, 1, weight_decay, context.learning_rate, 1}, context);
    }
};

/// Zeiler's Adadelta. Weight decay is added to the gradient.
struct Adadelta {
    static constexpr std::string_view name = "adadelta";
    static constexpr Index slots = 2;

    double learning_rate = 1;
    double rho = 0.9;
    double epsilon = 1e-6;
    double weight_decay = 0;

    void check() const { detail::check_settings({rho}, epsilon, weight_decay); }

    template <class Device>
    void update(const OptimizerContext<Device>& context) const {
        detail::update_by(ops::UpdateRule::adadelta, {rho, rho, epsilon, weight_decay, context.learning_rate, 1},
                          context);
    }
};

/// One of the built-in optimisers, chosen at run time.
using AnyOptimizer = std::variant<AdamW, Sgd, Adadelta>;

}  // namespace runeline
