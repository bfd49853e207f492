// What every device must do about memory: limits, row bands, joins and half-precision weights.
#pragma once

#include "support/network_harness.hpp"
#include "support/tiny_reader.hpp"

namespace support::memory_cases {

using namespace runeline;

template <class Runner>
std::vector<float> output_of(Runner& runner, const View<const float>& batch,
                             std::span<const std::int32_t> widths = {}) {
    const auto values = runner(batch, widths).values;
    return download(runner.device(), values.data(), values.extents().elements());
}

inline std::size_t bytes_of_buffer(const Plan& plan, std::string_view name) {
    const auto found = std::find_if(plan.buffers().begin(), plan.buffers().end(),
                                    [&](const PlannedBuffer& buffer) { return buffer.name == name; });
    return found == plan.buffers().end() ? 0 : found->bytes;
}

/// A limit between the plans for `part` samples and for the whole batch.
template <class Planner>
std::size_t limit_between(const Planner& peak_for, Index part, Index whole) {
    return (3 * peak_for(part) + peak_for(whole)) / 4;
}

/// The second convolution is deep enough for a GPU to split its sums, by a count that depends on the batch.
template <class Device>
void check_split_inference(const Device& device, double tolerance) {
    using Net = Sequential<Conv2d<32, Kernel<3>, Pad<1>>, Relu, Conv2d<8, Kernel<3>, Pad<1>>, Columns, Gru<3>>;
    const Model<Net, Device> model(tiny_options, device);
    const Bars lines(1, 7);
    Runner<Device, Limited<>> whole(model, Limited<>(), device);
    const auto peak_for = [&](Index samples) { return whole.plan({samples, 1, 8, 40}).peak_bytes(); };
    const std::size_t limit = limit_between(peak_for, 2, 7);
    Runner<Device, Limited<>> split(model, Limited<>(limit), device);
    CHECK(split.plan({7, 1, 8, 40}).parts() > 1);
    CHECK(largest_difference(output_of(split, lines.view, lines.widths), output_of(whole, lines.view, lines.widths)) <=
          tolerance);
    CHECK(std::ranges::equal(split(lines.view, lines.widths).lengths, lines.widths));
    CHECK(model.weights_bytes() + split.allocator().held_bytes() == split.plan({7, 1, 8, 40}).peak_bytes());
    CHECK(split.plan({7, 1, 8, 40}).peak_bytes() <= limit);
}

/// Without batch-norm, parts give the whole batch's gradient, with the same dropout.
template <class Device>
void check_split_training(const Device& device) {
    using Net = Sequential<Conv2d<8, Kernel<3>, Pad<1>>, Dropout<>, MaxPool<Kernel<2>>, Columns, Linear<classes>>;
    using Capped = Trainer<Net, Device, Limited<>>;
    Bars lines(1, 7);
    lines.targets[5] = Labels(30, 1);
    Capped whole(tiny_options, {}, Limited<>(), device);
    const CtcLoss loss{lines.targets};
    const auto peak_for = [&](Index samples) { return whole.plan({samples, 1, 8, 40}, loss).peak_bytes(); };
    const std::size_t limit = limit_between(peak_for, 2, 7);
    TrainerOptions<> quiet;
    quiet.on_warning = nullptr;
    Capped split(tiny_options, quiet, Limited<>(limit), device);
    const StepResult expected = whole.compute_gradients(lines.view, lines.widths, loss);
    const StepResult actual = split.compute_gradients(lines.view, lines.widths, loss);
    CHECK((expected.parts == 1 && actual.parts > 1 && split.memory().library_bytes <= limit));
    CHECK(actual.loss == doctest::Approx(expected.loss));
    REQUIRE(actual.skipped.size() == 1);
    CHECK((actual.skipped[0].sample == 5 && actual.skipped[0].frames == expected.skipped[0].frames));
    for (const auto& [name, gradient] : whole.gradients()) {
        CHECK(largest_difference(split.gradients().at(name).values, gradient.values) < 1e-5);
    }
}

template <class Device>
Model<AnyNet, Device> model_of(const Input& input, const std::vector<rl::detail::Descriptor>& layers,
                               const Device& device) {
    rl::detail::ProgramBuilder builder(rl::detail::rule_table<rl::detail::all_operations>, {{input}});
    for (std::size_t index = 0; index < layers.size(); ++index) {
        builder.add(layers[index], message(index), {index});
    }
    const rl::detail::Program program = std::move(builder).finish();
    // The values depend on the tensor's size alone, so a layer has the same ones in any network.
    const auto read = [&](std::size_t parameter, Index first, std::span<float> values) {
        Random random(RandomKey(to_size(program.parameters[parameter].extents.elements())).after(first));
        std::generate(values.begin(), values.end(), [&] { return random.uniform(-1, 1); });
    };
    return rl::detail::Access::make_model<Model<AnyNet, Device>>(program, {}, read, device);
}

template <class Device>
Runner<Device, Direct> runner_of(const Input& input, const std::vector<rl::detail::Descriptor>& layers,
                                 const Device& device) {
    return Runner<Device, Direct>(model_of(input, layers, device));
}

inline ops::Window random_window(Random& random, bool dilates) {
    const Index size = random.integer(1, 3);
    return {size, random.integer(1, 3), random.integer(0, size - 1), random.integer(0, size - 1),
            dilates ? random.integer(1, 2) : 1};
}

/// `row_floats` makes a row of the tensor between the layers so large that the device cuts it into bands.
template <class Device>
void check_bands(const Device& device, Index row_floats, int cases) {
    for (int seed = 0; seed < cases; ++seed) {
        INFO("seed ", seed);
        Random random(static_cast<std::uint64_t>(seed));
        ops::Convolution leader{16, random_window(random, true), {3, 1, 1, 1}};
        leader.rows.stride = 1 + seed % 2;
        const ops::Window columns{3, 2, 1, 1};
        const ops::Pooling pooling{seed % 4 < 2, random_window(random, false), columns, random.chance(0.5F)};
        const ops::Convolution depthwise{16, random_window(random, true), columns, 16};
        const rl::detail::Descriptor follower =
            seed % 3 == 0 ? rl::detail::Descriptor(depthwise) : rl::detail::Descriptor(pooling);
        // In every fourth case, a band holds several whole samples.
        const Shape shape{seed % 4 == 3 ? 9 : 2, 1, 14 * leader.rows.stride, row_floats / (seed % 4 == 3 ? 300 : 16)};
        std::vector<std::int32_t> widths(to_size(shape.n), static_cast<std::int32_t>(shape.w));
        widths.back() /= 2;
        const std::vector<float> pixels = normal_values(shape.elements(), random);
        const View<const float> batch(pixels.data(), {shape.n, 1, shape.h, shape.w});
        auto both = runner_of(Input::image(1, shape.h), {leader, follower}, device);
        auto first = runner_of(Input::image(1, shape.h), {leader}, device);
        const auto middle = first(batch, widths);
        auto second = runner_of(Input::image(16, middle.values.extent(2)), {follower}, device);
        const auto expected = second(middle.values, middle.lengths).values;
        CHECK((output_of(both, batch, widths) == download(device, expected.data(), expected.extents().elements())));
        const std::size_t band = bytes_of_buffer(both.plan(shape), "0 band");
        CHECK((band > 0 && band < rl::detail::float_bytes(middle.values.extents().elements())));
    }
}

template <class Net, class Device>
void check_half(const Device& device, const Input& input, const Extents& extents, double tolerance) {
    const ModelOptions full{input, 5};
    const Weights weights = initial_weights<Net, Device>(full);
    Weights rounded = weights;
    for (auto& [name, weight] : rounded) {
        for (float& value : weight.values) {
            value = name.ends_with(".weight") && name != "whole.weight" ? to_float(to_half(value)) : value;
        }
    }
    const Model<Net, Device> half({input, 5, 0, WeightStorage::half}, weights, device);
    const Model<Net, Device> expected(full, rounded, device);
    Runner<Device, Direct> half_runner(half, {}, device);
    Runner<Device, Direct> expected_runner(expected, {}, device);
    Random random(3);
    const std::vector<float> values = normal_values(extents.elements(), random);
    const View<const float> batch(values.data(), extents);
    CHECK(largest_difference(output_of(half_runner, batch), output_of(expected_runner, batch)) <= tolerance);
    CHECK(half.weights_bytes() < expected.weights_bytes() * 6 / 10);
}

/// The result is that of float weights that were rounded to half. The linear layer is read and widened in pieces.
template <class Device>
void check_half_weights(const Device& device, double tolerance) {
    using Images = Sequential<Conv2d<40, Kernel<3>>, Named<"whole", DepthwiseConv2d<Kernel<3>>>,
                              Parallel<Conv2d<83, Kernel<3>, Pad<1>>, Conv2d<6, Groups<2>, NoBias>>>;
    check_half<Images>(device, Input::image(3, 6), {2, 3, 6, 9}, tolerance);
    check_half<Sequential<Linear<35>>>(device, Input::vector(8200), {2, 8200}, tolerance);
}

}  // namespace support::memory_cases
