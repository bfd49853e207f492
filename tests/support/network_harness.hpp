// Runs a whole network, through lowering, fusion, differentiation and planning, and checks it against the reference.
#pragma once

#include "runeline/runeline.hpp"
#include "support/device_array.hpp"
#include "support/reference_operations.hpp"

namespace support {

/// A user's loss: each sample's output times `factors`, which are NHWC with zeros in the padding.
struct WeightedSum {
    std::vector<float> factors;

    void check(rl::Kind /*kind*/, const rl::Shape& output) const { REQUIRE(output.elements() == count_of(factors)); }

    template <class Device>
    static std::size_t workspace(const Device& /*device*/, const rl::Shape& /*output*/) {
        return 0;
    }

    template <class Device>
    void operator()(const rl::LossContext<Device>& context) const {
        std::vector<float> values = download(*context.device, context.output.data, count_of(factors));
        std::vector<float> losses(to_size(context.output.shape.n));
        for (std::size_t index = 0; index < values.size(); ++index) {
            losses[index / (values.size() / losses.size())] += factors[index] * values[index];
            values[index] = factors[index] * context.gradient_scale;
        }
        context.device->upload(context.losses, losses.data(), losses.size() * sizeof(float));
        context.device->upload(context.gradient.data, values.data(), values.size() * sizeof(float));
    }
};

struct NetworkFixture {
    NetworkFixture(rl::detail::Program lowered, const rl::Shape& batch_shape, std::vector<std::int32_t> sample_widths)
        : program(std::move(lowered)),
          shape(batch_shape),
          widths(std::move(sample_widths)),
          input(reference::random_batch(shape, widths, random)),
          values(reference::padded(input, shape, not_a_number)) {
        for (const rl::ParameterSpec& spec : program.parameters) {
            const float margin = spec.low == spec.high ? 0.5F : 0.1F;
            rl::Weight& weight =
                weights[spec.name] = {spec.extents, std::vector<float>(to_size(spec.extents.elements()))};
            std::generate(weight.values.begin(), weight.values.end(),
                          [&] { return random.uniform(spec.low - margin, spec.high + margin); });
            parameters.emplace_back(weight.values.begin(), weight.values.end());
        }
    }

    [[nodiscard]] rl::View<const float> batch() const {
        return rl::detail::view_of(rl::Tensor<const float>{values.data(), shape}, program.input().kind);
    }

    /// A trainer with seed 0 draws its first step's randomness from this key.
    [[nodiscard]] reference::Batch expected(bool training) const {
        return reference::run_program(program, parameters, input, rl::RandomKey(0).child(0), training);
    }

    template <class Device, class Allocator>
    void check_inference(const rl::Model<rl::AnyNet, Device>& model, const Device& device) const {
        rl::Runner<Device, Allocator> runner(model, {}, device);
        const auto output = runner(batch(), widths);
        const std::vector<float> found = download(device, output.values.data(), output.values.extents().elements());
        const reference::Batch wanted = expected(false);
        CHECK(largest_difference(found, reference::padded(wanted, model.output_shape(shape))) < 2e-5);
        if (model.output_kind() != rl::Kind::vector) {
            CHECK(std::vector(output.lengths.begin(), output.lengths.end()) == reference::widths_of(wanted));
        }
    }

    void check_gradients(const rl::Weights& gradients, const reference::Batch& factors, double loss) {
        const auto objective = [&] { return reference::dot(expected(true), factors) / static_cast<double>(shape.n); };
        CHECK(loss == doctest::Approx(objective()).epsilon(1e-4));
        for (std::size_t index = 0; index < parameters.size(); ++index) {
            INFO(program.parameters[index].name);
            if (program.parameters[index].trainable) {
                const std::vector<float>& analytic = gradients.at(program.parameters[index].name).values;
                reference::check_gradient(reference::pointers_into(parameters[index]),
                                          {analytic.begin(), analytic.end()}, objective, random);
            }
        }
    }

    rl::Random random{11};
    rl::detail::Program program;
    rl::Shape shape;
    std::vector<std::int32_t> widths;
    reference::Batch input;
    std::vector<float> values;
    rl::Weights weights;
    reference::Parameters parameters;
};

template <class Net, class Device, class Allocator = rl::Arena>
void check_network(const Device& device, const rl::Input& input, const rl::Shape& shape,
                   const std::vector<std::int32_t>& widths) {
    const rl::ModelOptions options{input, 7};
    NetworkFixture fixture(rl::detail::lower_network<Net, Device>(options), shape, widths);
    const rl::Model<Net, Device> model(options, fixture.weights, device);
    fixture.check_inference<Device, Allocator>(model, device);

    const rl::Shape output = model.output_shape(shape);
    const reference::Batch factors =
        reference::random_batch(output, reference::widths_of(fixture.expected(true)), fixture.random);
    rl::Trainer<Net, Device, Allocator> trainer(options, {}, {}, device);
    trainer.set_weights(fixture.weights);
    const double loss =
        trainer.compute_gradients(fixture.batch(), widths, WeightedSum{reference::padded(factors, output)}).loss;
    fixture.check_gradients(trainer.gradients(), factors, loss);
}

}  // namespace support
