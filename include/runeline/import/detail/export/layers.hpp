// The layers' operations as ONNX nodes.
#pragma once

#include "runeline/import/detail/export/call.hpp"

namespace runeline::detail {

RUNELINE_COLD inline WrittenAttributes window_attributes(const Window& rows, const Window& columns) {
    return {{"kernel_shape", Integers{rows.size, columns.size}},
            {"strides", Integers{rows.stride, columns.stride}},
            {"pads", Integers{rows.pad_before, columns.pad_before, rows.pad_after, columns.pad_after}}};
}

/// A sequence is convolved as an image of one row.
RUNELINE_COLD inline WrittenValue write_windows(const ExportCall& call, const char* type,
                                                const Convolution& convolution, WrittenAttributes attributes) {
    const Extents& weight = call.program.parameters[call.operation.first_parameter].extents;
    Names inputs{call.input(Arrangement::planes),
                 call.parameter(0, {weight[0], weight[1], convolution.rows.size, convolution.columns.size})};
    if (convolution.bias) {
        inputs.push_back(call.parameter(1));
    }
    const WrittenAttributes windows = window_attributes(convolution.rows, convolution.columns);
    attributes.insert(attributes.end(), windows.begin(), windows.end());
    attributes.emplace_back("dilations", Integers{convolution.rows.dilation, convolution.columns.dilation});
    attributes.emplace_back("group", convolution.groups);
    return {call.graph.node(type, inputs, attributes), Arrangement::planes};
}

RUNELINE_COLD inline WrittenValue write_nodes(const Convolution& convolution, const ExportCall& call) {
    if (!convolution.linear) {
        return write_windows(call, "Conv", convolution, {});
    }
    const Index inputs = call.type().shape.c;
    const std::vector<float> rows = call.weights(0);
    std::vector<float> columns(rows.size());
    for (Index index = 0; index < count_of(rows); ++index) {
        columns[to_size(index % inputs * convolution.channels + index / inputs)] = rows[to_size(index)];
    }
    const std::string weight = call.graph.reals(call.program.parameters[call.operation.first_parameter].name,
                                                {inputs, convolution.channels}, columns);
    const std::string product = call.graph.node("MatMul", {call.input(call.channels_last()), weight});
    return {convolution.bias ? call.graph.node("Add", {product, call.parameter(1)}) : product, call.channels_last()};
}

inline WrittenValue write_nodes(const DepthwiseConvolution& depthwise, const ExportCall& call) {
    return write_nodes(depthwise.convolution, call);
}

RUNELINE_COLD inline WrittenValue write_nodes(const TransposedConvolution& transposed, const ExportCall& call) {
    return write_windows(call, "ConvTranspose", transposed.convolution,
                         {{"output_padding", Integers{transposed.extra_rows, transposed.extra_columns}}});
}

RUNELINE_COLD inline WrittenValue write_nodes(const Pooling& pooling, const ExportCall& call) {
    WrittenAttributes attributes = window_attributes(pooling.rows, pooling.columns);
    attributes.emplace_back("ceil_mode", Index{pooling.rounds_up});
    if (pooling.average) {
        attributes.emplace_back("count_include_pad", Index{pooling.counts_padding});
    }
    return {call.graph.node(pooling.average ? "AveragePool" : "MaxPool", {call.input(Arrangement::planes)}, attributes),
            Arrangement::planes};
}

RUNELINE_COLD inline WrittenValue write_nodes(const GlobalPooling& pooling, const ExportCall& call) {
    return {call.graph.node(pooling.average ? "GlobalAveragePool" : "GlobalMaxPool", {call.input(Arrangement::planes)}),
            Arrangement::planes};
}

RUNELINE_COLD inline WrittenValue write_nodes(const ChannelScaling& /*scaling*/, const ExportCall& call) {
    return {call.graph.node("Mul", {call.input(call.own()), call.input(call.own(), 1)}), call.own()};
}

RUNELINE_COLD inline WrittenValue write_nodes(const Upsampling& upsampling, const ExportCall& call) {
    const std::array<float, 4> scales{1.0F, 1.0F, static_cast<float>(upsampling.rows),
                                      static_cast<float>(upsampling.columns)};
    const Names inputs{call.input(Arrangement::planes), "",
                       call.graph.reals(call.operation.name + "/scales", {4}, scales)};
    return {call.graph.node("Resize", inputs, {{"mode", upsampling.linear ? "linear" : "nearest"}}),
            Arrangement::planes};
}

RUNELINE_COLD inline WrittenValue write_nodes(const Normalization& normalization, const ExportCall& call) {
    const Arrangement form = call.own() == Arrangement::rows ? Arrangement::rows : Arrangement::planes;
    const Names inputs{call.input(form), call.parameter(0), call.parameter(1), call.parameter(2), call.parameter(3)};
    return {call.graph.node("BatchNormalization", inputs, {{"epsilon", normalization.epsilon}}), form};
}

RUNELINE_COLD inline WrittenValue write_nodes(const LayerNormalization& normalization, const ExportCall& call) {
    const Names inputs{call.input(call.channels_last()), call.parameter(0), call.parameter(1)};
    return {call.graph.node("LayerNormalization", inputs, {{"epsilon", normalization.epsilon}}), call.channels_last()};
}

RUNELINE_COLD inline WrittenValue write_nodes(const GroupNormalization& normalization, const ExportCall& call) {
    WrittenGraph& graph = call.graph;
    const auto for_each_group = [&](float value) {
        return graph.reals(call.operation.name + "/groups", {normalization.groups},
                           std::vector(to_size(normalization.groups), value));
    };
    const std::string planes = call.input(Arrangement::planes);
    const Names inputs{graph.reshape(planes, {0, normalization.groups, -1}), for_each_group(1), for_each_group(0)};
    const std::string normal =
        graph.node("Reshape", {graph.node("InstanceNormalization", inputs, {{"epsilon", normalization.epsilon}}),
                               graph.node("Shape", {planes})});
    const Integers extents{call.type().shape.c, 1, 1};
    return {graph.node("Add", {graph.node("Mul", {normal, call.parameter(0, extents)}), call.parameter(1, extents)}),
            Arrangement::planes};
}

/// ONNX orders an LSTM's gates i, o, f, g, and a GRU's z, r, n.
RUNELINE_COLD inline WrittenValue write_nodes(const Recurrence& recurrence, const ExportCall& call) {
    const bool is_lstm = recurrence.cell == Cell::lstm;
    const Integers order = is_lstm ? Integers{0, 3, 1, 2} : Integers{1, 0, 2};
    const auto joined = [&](const char* name, std::initializer_list<Recurrence::Parameter> kinds,
                            const Integers& extents) {
        std::vector<float> all;
        for (Index direction = 0; direction < recurrence.directions(); ++direction) {
            for (const Recurrence::Parameter kind : kinds) {
                const std::vector<float> own = call.weights(Recurrence::position(direction, kind));
                const Index gate = count_of(own) / count_of(order);
                for (const Index position : order) {
                    all.insert(all.end(), own.begin() + position * gate, own.begin() + (position + 1) * gate);
                }
            }
        }
        return call.graph.reals(join_path(call.operation.name, name), extents, all);
    };
    const Index directions = recurrence.directions();
    const Names inputs{
        call.graph.transpose(call.input(Arrangement::frames), {1, 0, 2}),
        joined("W", {Recurrence::input_weight}, {directions, recurrence.gate_width(), call.type().shape.c}),
        joined("R", {Recurrence::hidden_weight}, {directions, recurrence.gate_width(), recurrence.hidden}),
        joined("B", {Recurrence::input_bias, Recurrence::hidden_bias}, {directions, 2 * recurrence.gate_width()})};
    WrittenAttributes attributes{{"hidden_size", recurrence.hidden},
                                 {"direction", recurrence.bidirectional ? "bidirectional" : "forward"}};
    if (!is_lstm) {
        attributes.emplace_back("linear_before_reset", Index{1});
    }
    const std::string states =
        call.graph.transpose(call.graph.node(is_lstm ? "LSTM" : "GRU", inputs, attributes), {2, 0, 1, 3});
    return {call.graph.reshape(states, {0, 0, directions * recurrence.hidden}), Arrangement::frames};
}

RUNELINE_COLD inline WrittenValue write_nodes(const Attention& attention, const ExportCall& call) {
    WrittenGraph& graph = call.graph;
    const Index features = call.type().shape.c / 3;
    const Index size = features / attention.heads;
    const std::string frames = call.input(Arrangement::frames);
    const auto part = [&](Index number, const Integers& order) {
        return graph.transpose(graph.reshape(graph.slice(frames, 2, number * features, (number + 1) * features),
                                             {0, 0, attention.heads, size}),
                               order);
    };
    std::string scores = graph.node("MatMul", {part(0, {0, 2, 1, 3}), part(1, {0, 2, 3, 1})});
    scores = graph.node("Mul", {scores, graph.real(1 / std::sqrt(static_cast<float>(size)))});
    if (attention.causal) {
        const std::string count = graph.node("Gather", {graph.node("Shape", {frames}), graph.integers({1}, true)});
        const std::string keys = graph.node("Range", {graph.integers({0}, true), count, graph.integers({1}, true)});
        scores = graph.node("Where",
                            {graph.node("Less", {graph.reshape(keys, {-1, 1}), keys}), graph.real(-HUGE_VALF), scores});
    }
    const std::string mixed = graph.node("MatMul", {graph.node("Softmax", {scores}), part(2, {0, 2, 1, 3})});
    return {graph.reshape(graph.transpose(mixed, {0, 2, 1, 3}), {0, 0, features}), Arrangement::frames};
}

RUNELINE_COLD inline std::string write_function(WrittenGraph& graph, const Activation& activation,
                                                const std::string& x) {
    switch (activation.function) {
    case Function::identity:
        return x;
    case Function::relu6:
        return graph.node("Clip", {x, graph.real(0), graph.real(6)});
    case Function::leaky_relu:
        return graph.node("LeakyRelu", {x}, {{"alpha", activation.slope}});
    case Function::hard_sigmoid:
        return graph.node("HardSigmoid", {x}, {{"alpha", 1.0F / 6}});
    case Function::silu:
        return graph.node("Mul", {x, graph.node("Sigmoid", {x})});
    case Function::gelu: {
        const std::string gate = graph.node(
            "Add", {graph.node("Erf", {graph.node("Div", {x, graph.real(std::sqrt(2.0F))})}), graph.real(1)});
        return graph.node("Mul", {graph.node("Mul", {x, gate}), graph.real(0.5F)});
    }
    default:
        constexpr std::array types{"", "Relu", "", "", "Sigmoid", "Tanh", "", "HardSwish"};
        return graph.node(types[static_cast<std::size_t>(activation.function)], {x});
    }
}

RUNELINE_COLD inline WrittenValue write_nodes(const Activation& activation, const ExportCall& call) {
    std::string result = write_function(call.graph, activation, call.input(call.own()));
    result = activation.scale == 1 ? result : call.graph.node("Mul", {result, call.graph.real(activation.scale)});
    return {activation.shift == 0 ? result : call.graph.node("Add", {result, call.graph.real(activation.shift)}),
            call.own()};
}

RUNELINE_COLD inline WrittenValue write_nodes(const SoftmaxChannels& softmax, const ExportCall& call) {
    return {call.graph.node(softmax.logarithm ? "LogSoftmax" : "Softmax", {call.input(call.channels_last())}),
            call.channels_last()};
}

inline Index channel_axis(Arrangement arrangement) {
    return arrangement == Arrangement::planes ? 1 : -1;
}

RUNELINE_COLD inline WrittenValue write_nodes(const GatedLinearUnit& /*unit*/, const ExportCall& call) {
    const Index half = call.type().shape.c / 2;
    const auto part = [&](Index first) {
        return call.graph.slice(call.input(call.own()), channel_axis(call.own()), first, first + half);
    };
    return {call.graph.node("Mul", {part(0), call.graph.node("Sigmoid", {part(half)})}), call.own()};
}

inline WrittenValue write_nodes(const RandomDrop& /*drop*/, const ExportCall& call) {
    return {call.input(call.own()), call.own()};
}

RUNELINE_COLD inline WrittenValue write_nodes(const Conversion& conversion, const ExportCall& call) {
    return {call.input(call.own(), 0, onnx_type_for(conversion.result)), call.own()};
}

/// The inputs in the first one's arrangement. Those of an imported graph need only agree in the number of their pixels.
RUNELINE_COLD inline std::pair<Names, Arrangement> inputs_alike(const ExportCall& call) {
    const std::vector<ValueId>& ids = call.operation.inputs;
    const bool are_alike = std::all_of(ids.begin(), ids.end(), [&](ValueId id) {
        return call.sizes.extent_of(id, &Shape::h).probes == call.sizes.extent_of(ids[0], &Shape::h).probes &&
               call.sizes.extent_of(id, &Shape::w).probes == call.sizes.extent_of(ids[0], &Shape::w).probes;
    });
    const Arrangement form = are_alike ? call.own() : Arrangement::pixels;
    Names inputs;
    for (std::size_t index = 0; index < ids.size(); ++index) {
        inputs.push_back(call.input(form, index));
        if (!are_alike) {
            const Names shape{call.graph.node("Shape", {inputs[0]}, {{"end", Index{3}}}), call.graph.integers({-1})};
            inputs.back() =
                call.graph.node("Reshape", {inputs.back(), call.graph.node("Concat", shape, {{"axis", Index{0}}})});
        }
    }
    return {inputs, form};
}

RUNELINE_COLD inline WrittenValue write_nodes(const Addition& /*addition*/, const ExportCall& call) {
    const auto [inputs, form] = inputs_alike(call);
    return {call.graph.node("Add", inputs), form};
}

RUNELINE_COLD inline WrittenValue write_nodes(const Concatenation& /*concatenation*/, const ExportCall& call) {
    const auto [inputs, form] = inputs_alike(call);
    return {call.graph.node("Concat", inputs, {{"axis", channel_axis(form)}}), form};
}

RUNELINE_COLD inline WrittenValue write_nodes(const Unfolding& unfolding, const ExportCall& call) {
    const std::string planes = call.input(Arrangement::planes);
    if (!unfolding.keeps_columns) {
        return {call.graph.node("Flatten", {planes}), Arrangement::rows};
    }
    return {
        call.graph.transpose(call.graph.reshape(planes, {0, call.type().shape.c * call.type().shape.h, -1}), {0, 2, 1}),
        Arrangement::frames};
}

RUNELINE_COLD inline WrittenValue write_nodes(const PixelFlattening& /*flattening*/, const ExportCall& call) {
    return {call.graph.node("Flatten", {call.input(Arrangement::pixels)}), Arrangement::rows};
}

}  // namespace runeline::detail
