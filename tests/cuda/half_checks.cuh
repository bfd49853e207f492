// What both engines must do in fp16 and in bf16.
#pragma once

#include "cuda/fusion_checks.cuh"

namespace support {

inline constexpr std::array sixteen_bit_precisions{rl::Precision::fp16, rl::Precision::bf16};

/// A few roundings of the type.
inline double tolerance_of(rl::Precision precision) {
    return precision == rl::Precision::fp16 ? 3e-3 : 2e-2;
}

/// With operands that both types hold exactly, a convolution must give the float result.
inline void round_operands(CaseData& data) {
    const auto round = [](double& value) {
        value = rl::to_float(rl::to_half(rl::to_float(rl::to_bfloat16(static_cast<float>(value)))));
    };
    for (reference::Batch* batch : {&data.input, &data.output_gradient}) {
        for (reference::Sample& sample : *batch) {
            sample.for_each([&](Index c, Index y, Index x) { round(sample(c, y, x)); });
        }
    }
    for (std::vector<double>& parameter : data.parameters) {
        std::for_each(parameter.begin(), parameter.end(), round);
    }
}

template <class Device>
void check_half_operations(const Device& device) {
    const rl::DataType type = rl::detail::storage_type_of(device.precision());
    for_each_case(product_cases(), [&](CaseData& data, rl::Random& /*random*/) {
        if (rl::DataType* operand_type = rl::detail::operand_type_in(data.given.descriptor)) {
            round_operands(data);
            data.given.training &= type == rl::DataType::bfloat16;
            const CaseResult expected = CaseRun<OwnGpu>(OwnGpu(), data).run();
            *operand_type = type;
            const bool is_exact =
                std::is_same_v<Device, OwnGpu> && std::holds_alternative<ops::Convolution>(data.given.descriptor);
            CHECK(relative_difference(CaseRun<Device>(device, data).run(), expected) <
                  (is_exact ? 1e-5 : tolerance_of(device.precision())));
        }
    });
}

/// Every operation that takes 16-bit values, with channels that fill chunks and that do not, and some that take none.
using MixedReader =
    rl::Sequential<rl::Named<"first", rl::Conv2d<16, rl::Kernel<3>, rl::Pad<1>>>,
                   rl::Residual<rl::DepthwiseConv2d<rl::Kernel<3>, rl::Pad<1>>, rl::Relu>, rl::BatchNorm<>,
                   rl::Named<"second", rl::Conv2d<6>>, rl::Gelu, rl::MaxPool<rl::Kernel<2>>, rl::Tanh,
                   rl::Parallel<rl::Conv2d<5>, rl::Conv2d<4, rl::Groups<2>>>, rl::Columns,
                   rl::Named<"rnn", rl::Bidirectional<rl::Gru<12>>>, rl::Linear<8>, rl::Glu, rl::Linear<rl::classes>>;

template <class Device>
void check_half_networks(const Device& device) {
    const Bars lines(1);
    const rl::Model<MixedReader, Device> model(tiny_options, device);
    const rl::Model<MixedReader, OwnGpu> exact(tiny_options);
    const double difference = relative_difference(scores_of(model, device, lines.view, lines.widths),
                                                  scores_of(exact, exact.device(), lines.view, lines.widths));
    CHECK((difference > 1e-6 && difference < tolerance_of(device.precision())));
    const auto bytes_of_second = [](const auto& each) {
        return memory_cases::bytes_of_buffer(rl::Runner(each).plan({8, 1, 8, 40}), "rnn");
    };
    CHECK(2 * bytes_of_second(model) == bytes_of_second(exact));
    const rl::ImportedGraph graph = import_attention_graph();
    CHECK(relative_difference(run_graph(graph, device), run_graph_on_cpu(graph)) < tolerance_of(device.precision()));
    check_fused_pools(device, std::is_same_v<Device, OwnGpu> ? 12 : 0);
}

/// The initial weights, with those of one tensor multiplied.
inline rl::Weights scaled_weights(const std::string& name, float factor) {
    rl::Weights weights = rl::initial_weights<MixedReader, OwnGpu>(tiny_options);
    for (float& value : weights.at(name).values) {
        value *= factor;
    }
    return weights;
}

template <class Device>
void check_overflow() {
    const Device fp16({0, rl::Precision::fp16});
    using Model = rl::Model<MixedReader, Device>;
    Bars lines(1);
    rl::Runner runner(Model(tiny_options, scaled_weights("second.weight", 5e3F), fp16));
    const std::vector<float> usual = memory_cases::output_of(runner, lines.view, lines.widths);
    lines.pixels[3] = 1e4F;
    CHECK_FAILS(rl::Overflow, "layer \"second\" (convolution) has a value that is too large",
                runner(lines.view, lines.widths));
    lines.pixels[3] = -1e5F;
    CHECK_FAILS(rl::Overflow, "layer \"first\" (convolution) has a value", runner(lines.view, lines.widths));
    CHECK((memory_cases::output_of(runner, Bars(1).view, lines.widths) == usual));
    CHECK_FAILS(rl::Overflow, "layer \"rnn\" (recurrent) has a weight of",
                Model(tiny_options, scaled_weights("rnn.weight_hh_l0", 1e7F), fp16));
    CHECK_FAILS(rl::Overflow, "layer \"first\" (convolution) has a weight of",
                Model(tiny_options, scaled_weights("first.weight", 1e7F), fp16));
    rl::Runner wide(Model(tiny_options, scaled_weights("second.weight", 5e3F), Device({0, rl::Precision::bf16})));
    CHECK(std::isfinite(memory_cases::output_of(wide, lines.view, lines.widths)[0]));
}

template <class Device>
void check_half_training() {
    const TrainingRun rounded = train_tiny_reader<Device, rl::Direct>(Device({0, rl::Precision::bf16}));
    check_same_run(rounded, train_tiny_reader_on_cpu(), 3e-3);
    CHECK(relative_difference(rounded.losses, train_tiny_reader_on_cpu().losses) > 1e-6);
    CHECK_REFUSED("cannot train in fp16",
                  rl::Trainer<TinyReader, Device, rl::Direct>(tiny_options, {}, {}, Device({0, rl::Precision::fp16})));
}

}  // namespace support
