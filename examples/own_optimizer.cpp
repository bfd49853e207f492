// An optimiser of your own: Lion, which steps by the sign of its momentum. It learns a sine, across a checkpoint.
#include <iostream>
#include <runeline/io/checkpoint.hpp>
#include <runeline/runeline.hpp>

namespace {

namespace rl = runeline;

struct Lion {
    static constexpr std::string_view name = "lion";
    static constexpr rl::Index slots = 1;

    double learning_rate = 1e-3;
    float beta1 = 0.9F;
    float beta2 = 0.99F;
    float weight_decay = 0.01F;

    void update(const rl::OptimizerContext<rl::Cpu>& context) const {
        const auto rate = static_cast<float>(context.learning_rate);
        float* momentum = context.slot(0);
        for (const rl::TrainedTensor& tensor : context.tensors) {
            const float decay = tensor.name.ends_with("bias") ? 0 : weight_decay;
            for (rl::Index index = tensor.offset; index < tensor.offset + tensor.extents.elements(); ++index) {
                const float blend = beta1 * momentum[index] + (1 - beta1) * context.gradient(index);
                const float sign = blend == 0 ? 0 : std::copysign(1.0F, blend);
                context.weights[index] -= rate * (sign + decay * context.weights[index]);
                momentum[index] = beta2 * momentum[index] + (1 - beta2) * context.gradient(index);
            }
        }
    }
};

using Net = rl::Sequential<rl::Linear<32>, rl::Tanh, rl::Linear<1>>;
using Trainer = rl::Trainer<Net, rl::Cpu, rl::Arena, Lion>;

Trainer new_trainer() {
    return Trainer({rl::Input::vector(1)}, {Lion{.learning_rate = 5e-3}, rl::WarmupCosine{50, 2000}});
}

/// Gives the last step's loss.
double train(Trainer& trainer, rl::Index until) {
    std::vector<float> inputs(64);
    std::vector<float> targets(64);
    double loss = 0;
    while (trainer.steps() < until) {
        rl::Random random(static_cast<std::uint64_t>(trainer.steps()));
        std::generate(inputs.begin(), inputs.end(), [&] { return random.uniform(-3, 3); });
        std::transform(inputs.begin(), inputs.end(), targets.begin(), [](float x) { return std::sin(x); });
        loss = trainer.step(rl::View(inputs.data(), {64, 1}), {}, rl::MeanSquaredError{{targets.data(), {64}}}).loss;
    }
    return loss;
}

}  // namespace

int main(int count, char** arguments) try {
    if (count != 2) {
        std::cerr << "usage: own_optimizer OUT.checkpoint\n";
        return 2;
    }
    Trainer trainer = new_trainer();
    train(trainer, 1000);
    rl::save_checkpoint(arguments[1], trainer);
    std::cout << "loss " << train(trainer, 2000) << '\n';

    Trainer resumed = new_trainer();
    rl::Checkpoint(arguments[1]).restore(resumed);
    std::cout << "resumed " << train(resumed, 2000) << '\n';
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
