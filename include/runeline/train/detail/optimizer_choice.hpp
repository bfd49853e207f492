// Treats an optimiser and a variant of optimisers alike.
#pragma once

#include <variant>

#include "runeline/train/optimizer.hpp"

namespace runeline::detail {

template <class Optimizer, class Visitor>
void visit_optimizer(const Optimizer& optimizer, const Visitor& visit) {
    visit(optimizer);
}

template <class... Choices, class Visitor>
void visit_optimizer(const std::variant<Choices...>& optimizer, const Visitor& visit) {
    ((std::holds_alternative<Choices>(optimizer) ? visit(*std::get_if<Choices>(&optimizer)) : void()), ...);
}

/// The outermost of `Device` and the devices that it wraps that an optimiser is written for.
template <class Optimizer, class Device>
struct DeviceOfOptimizer {
    using Type = Device;
};

template <class Optimizer, WrapsDevice Device>
requires(!OptimizerPolicy<Optimizer, Device>) struct DeviceOfOptimizer<Optimizer, Device>
    : DeviceOfOptimizer<Optimizer, typename Device::Wrapped> {
};

/// What a trainer must know of its optimiser before the first step.
struct OptimizerFacts {
    static constexpr Index max_slots = 16;

    std::string name;
    Index slots = 0;
    double learning_rate = 0;
};

/// @throws InvalidInput if a setting is out of range.
template <class Device, class Optimizer>
OptimizerFacts checked_optimizer(const Optimizer& optimizer) {
    OptimizerFacts facts;
    visit_optimizer(optimizer, [&]<class Chosen>(const Chosen& chosen) {
        constexpr bool is_optimizer = OptimizerPolicy<Chosen, typename DeviceOfOptimizer<Chosen, Device>::Type>;
        static_assert(is_optimizer,
                      "runeline: this type is not an optimiser for the device. It needs name, slots, "
                      "learning_rate and a const update: see the OptimizerPolicy concept");
        if constexpr (is_optimizer) {
            facts = {std::string(chosen.name), chosen.slots, chosen.learning_rate};
        }
        if constexpr (requires { chosen.check(); }) {
            chosen.check();
        }
    });
    require(facts.learning_rate >= 0 && std::isfinite(facts.learning_rate),
            "the learning rate must be finite and not negative, got ", facts.learning_rate);
    require(facts.slots >= 0 && facts.slots <= OptimizerFacts::max_slots, "an optimiser has from 0 to ",
            OptimizerFacts::max_slots, " slots, got ", facts.slots);
    return facts;
}

template <class Optimizer, class Device>
void run_optimizer(const Optimizer& optimizer, const OptimizerContext<Device>& context) {
    visit_optimizer(optimizer, [&]<class Chosen>(const Chosen& chosen) {
        using Own = typename DeviceOfOptimizer<Chosen, Device>::Type;
        if constexpr (OptimizerPolicy<Chosen, Own>) {
            chosen.update(OptimizerContext<Own>{context.device, context.step, context.learning_rate, context.count,
                                                context.weights, context.unclipped_gradients, context.clipping,
                                                context.state, context.tensors});
        }
    });
}

}  // namespace runeline::detail
