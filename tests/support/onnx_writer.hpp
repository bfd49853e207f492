// Writes small ONNX files.
#pragma once

#include <protozero/pbf_writer.hpp>

#include "runeline/nn/weights.hpp"

namespace support {

class OnnxWriter {
public:
    using Integers = std::vector<std::int64_t>;
    using Attributes = std::map<std::string, Integers>;

    /// Its input is "input". An extent of 0 is open.
    explicit OnnxWriter(const Integers& shape) { input("input", shape, 1); }

    /// Adds an input of one of ONNX's element types, and returns its name.
    std::string input(const std::string& name, const Integers& shape, int element_type) {
        protozero::pbf_writer graph(graph_);
        protozero::pbf_writer port(graph, 11);
        port.add_string(1, name);
        protozero::pbf_writer type(port, 2);
        protozero::pbf_writer tensor(type, 1);
        tensor.add_int32(1, element_type);
        protozero::pbf_writer axes(tensor, 2);
        for (const std::int64_t extent : shape) {
            protozero::pbf_writer(axes, 1).add_int64(1, extent);
        }
        return name;
    }

    /// Adds a constant, and returns its name.
    std::string reals(const Integers& shape, const std::vector<float>& values) {
        return constant(shape, 1, std::as_bytes(std::span(values)));
    }

    std::string integers(const Integers& values) {
        return constant({std::ssize(values)}, 7, std::as_bytes(std::span(values)));
    }

    std::string noise(const Integers& shape) {
        std::vector<float> values(runeline::detail::to_size(runeline::Extents(shape).elements()));
        std::generate(values.begin(), values.end(), [&] { return random_.uniform(-0.5F, 0.5F); });
        return reals(shape, values);
    }

    std::string node(const std::string& type, const std::vector<std::string>& inputs,
                     const Attributes& attributes = {}) {
        std::string name = next_name();
        protozero::pbf_writer graph(graph_);
        protozero::pbf_writer entry(graph, 1);
        for (const std::string& input : inputs) {
            entry.add_string(1, input);
        }
        entry.add_string(2, name);
        entry.add_string(4, type);
        for (const auto& [key, values] : attributes) {
            protozero::pbf_writer attribute(entry, 5);
            attribute.add_string(1, key);
            attribute.add_packed_int64(8, values.begin(), values.end());
        }
        return name;
    }

    /// `symbols` becomes the "character" metadata.
    [[nodiscard]] std::string finish(const std::vector<std::string>& outputs, const std::string& symbols = {}) const {
        std::string whole = graph_;
        protozero::pbf_writer graph(whole);
        for (const std::string& output : outputs) {
            protozero::pbf_writer(graph, 12).add_string(1, output);
        }
        std::string bytes;
        protozero::pbf_writer model(bytes);
        model.add_int64(1, 8);
        model.add_message(7, whole);
        protozero::pbf_writer(model, 8).add_int64(2, 17);
        if (!symbols.empty()) {
            protozero::pbf_writer entry(model, 14);
            entry.add_string(1, "character");
            entry.add_string(2, symbols);
        }
        return bytes;
    }

private:
    std::string next_name() { return runeline::message("t", names_++); }

    std::string constant(const Integers& shape, int type, std::span<const std::byte> bytes) {
        std::string name = next_name();
        protozero::pbf_writer graph(graph_);
        protozero::pbf_writer tensor(graph, 5);
        tensor.add_packed_int64(1, shape.begin(), shape.end());
        tensor.add_int32(2, type);
        tensor.add_string(8, name);
        tensor.add_bytes(9, reinterpret_cast<const char*>(bytes.data()), bytes.size());
        return name;
    }

    std::string graph_;
    int names_ = 0;
    runeline::Random random_{1};
};

/// Takes [N, 3, H, W], and uses every kernel that only imported graphs have.
inline std::string attention_graph() {
    OnnxWriter writer({0, 3, 0, 0});
    std::string image =
        writer.node("Conv", {"input", writer.noise({20, 3, 3, 3}), writer.noise({20})}, {{"pads", {1, 1, 1, 1}}});
    image = writer.node("Mul", {writer.node("HardSwish", {image}), writer.reals({}, {1.5F})});
    image = writer.node("Mul", {image, writer.node("Sigmoid", {writer.node("GlobalAveragePool", {image})})});
    image = writer.node("Resize", {image, "", writer.reals({4}, {1, 1, 1, 2})});
    const std::string columns = writer.node("ReduceMax", {image}, {{"axes", {2}}, {"keepdims", {0}}});
    const std::string frames = writer.node(
        "LayerNormalization", {writer.node("Transpose", {columns}, {{"perm", {0, 2, 1}}}), writer.noise({20})});
    const std::string attention = writer.node("Softmax", {writer.node("MatMul", {frames, columns})});
    const std::string mixed = writer.node("Add", {writer.node("MatMul", {attention, frames}), frames});
    return writer.finish({writer.node("Erf", {writer.node("MatMul", {mixed, writer.noise({20, 5})})})});
}

/// Takes the same, and sends gradients through slices, broadcasts, padding, a gather and each kind of arithmetic.
inline std::string arithmetic_graph() {
    OnnxWriter writer({0, 3, 0, 0});
    const std::string image = writer.node("Conv", {"input", writer.noise({6, 3, 1, 1}), writer.noise({6})});
    const auto channels = [&](runeline::Index first, runeline::Index end) {
        return writer.node("Slice", {image, writer.integers({first}), writer.integers({end}), writer.integers({1})});
    };
    const std::string positive = writer.node("Softplus", {channels(0, 3)});
    std::string mixed = writer.node("Div", {writer.node("Sin", {channels(3, 6)}), writer.node("Sqrt", {positive})});
    mixed = writer.node("Sub", {writer.node("Pow", {positive, writer.node("Cos", {mixed})}), channels(2, 3)});
    mixed = writer.node("Where", {writer.node("Less", {"input", writer.reals({}, {0})}), writer.node("Elu", {mixed}),
                                  writer.node("Log", {positive})});
    mixed = writer.node("Pad", {writer.node("Mul", {mixed, mixed}), writer.integers({0, 0, 1, 2, 0, 0, 0, 1})});
    mixed = writer.node("Gather", {mixed, writer.integers({2, 0, 2})}, {{"axis", {1}}});
    const std::string frames = writer.node("ReduceSum", {mixed, writer.integers({2})}, {{"keepdims", {0}}});
    return writer.finish({writer.node("Transpose", {frames}, {{"perm", {0, 2, 1}}})});
}

/// Takes the same, and sums and scatters along an axis, in floats and in integers.
inline std::string sequential_graph() {
    OnnxWriter writer({0, 3, 0, 0});
    const std::string signs =
        writer.node("Cast", {writer.node("Less", {"input", writer.reals({}, {0})})}, {{"to", {7}}});
    const auto scattered_sums = [&](const std::string& values) {
        const std::string sums = writer.node("CumSum", {values, writer.integers({3})});
        return writer.node("ScatterElements", {values, signs, sums}, {{"axis", {1}}});
    };
    const std::string both =
        writer.node("Add", {scattered_sums("input"), writer.node("Cast", {scattered_sums(signs)}, {{"to", {1}}})});
    const std::string frames = writer.node("ReduceSum", {both, writer.integers({2})}, {{"keepdims", {0}}});
    return writer.finish({writer.node("Transpose", {frames}, {{"perm", {0, 2, 1}}})});
}

}  // namespace support
