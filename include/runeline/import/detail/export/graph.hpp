// An ONNX graph that is being written. The field numbers are those of onnx.proto.
#pragma once

#include <map>
#include <protozero/pbf_writer.hpp>
#include <set>
#include <variant>

#include "runeline/core/error.hpp"
#include "runeline/import/detail/onnx/model.hpp"

namespace runeline::detail {

using Names = std::vector<std::string>;
using Integers = std::vector<Index>;

/// An attribute as the bytes of its message.
struct WrittenAttribute {
    RUNELINE_COLD WrittenAttribute(const char* name, float number) { start(name, 1).add_float(2, number); }
    RUNELINE_COLD WrittenAttribute(const char* name, Index integer) { start(name, 2).add_int64(3, integer); }
    RUNELINE_COLD WrittenAttribute(const char* name, const std::string& text) { start(name, 3).add_string(4, text); }
    RUNELINE_COLD WrittenAttribute(const char* name, const Integers& list) {
        start(name, 7).add_packed_int64(8, list.begin(), list.end());
    }

    std::string bytes;

private:
    protozero::pbf_writer start(const char* name, int type) {
        protozero::pbf_writer fields(bytes);
        fields.add_string(1, name);
        fields.add_int32(20, type);
        return fields;
    }
};

using WrittenAttributes = std::vector<WrittenAttribute>;

/// An input or an output. An extent is a number, or the name of one that is open.
struct WrittenPort {
    std::string name;
    OnnxType type = OnnxType::float32;
    std::vector<std::variant<Index, std::string>> extents = {};
};

inline OnnxType onnx_type_for(DataType type) {
    if (type == DataType::boolean) {
        return OnnxType::boolean;
    }
    return type == DataType::int32 ? OnnxType::int32 : (is_integer(type) ? OnnxType::int64 : OnnxType::float32);
}

class WrittenGraph {
public:
    static constexpr int opset = 17;

    /// Keeps a name for an input or an output.
    void reserve(const std::string& name) { names_.insert(name); }

    /// What follows is named after `layer`.
    void start_layer(const std::string& layer) { layer_ = layer; }

    /// Gives its output's name.
    RUNELINE_COLD std::string node(const std::string& type, const Names& inputs,
                                   const WrittenAttributes& attributes = {}, std::string output = {}) {
        output = output.empty() ? unused_name(message(layer_, "/", type)) : output;
        std::string bytes;
        protozero::pbf_writer fields(bytes);
        for (const std::string& input : inputs) {
            fields.add_string(1, input);
        }
        fields.add_string(2, output);
        fields.add_string(3, output);
        fields.add_string(4, type);
        for (const WrittenAttribute& attribute : attributes) {
            fields.add_message(5, attribute.bytes);
        }
        parts_.push_back({1, output, inputs, std::move(bytes)});
        return output;
    }

    RUNELINE_COLD std::string reals(const std::string& name, const Integers& extents, std::span<const float> values) {
        return constant(name, extents, OnnxType::float32, std::as_bytes(values));
    }

    std::string real(float value) { return reals(layer_ + "/number", Integers(), std::vector{value}); }

    RUNELINE_COLD std::string integers(const Integers& values, bool is_scalar = false) {
        return constant(layer_ + "/integers", is_scalar ? Integers() : Integers{count_of(values)}, OnnxType::int64,
                        std::as_bytes(std::span(values)));
    }

    std::string transpose(const std::string& tensor, const Integers& order) {
        return std::is_sorted(order.begin(), order.end()) ? tensor : node("Transpose", {tensor}, {{"perm", order}});
    }

    /// An extent of 0 stays as it is, and one of -1 takes the rest.
    std::string reshape(const std::string& tensor, const Integers& extents) {
        return node("Reshape", {tensor, integers(extents)});
    }

    std::string slice(const std::string& tensor, Index axis, Index first, Index end) {
        return node("Slice", {tensor, integers({first}), integers({end}), integers({axis})});
    }

    std::string cast(const std::string& tensor, OnnxType from, OnnxType to) {
        return from == to ? tensor : node("Cast", {tensor}, {{"to", static_cast<Index>(to)}});
    }

    /// The bytes of a model, without what no output needs.
    [[nodiscard]] RUNELINE_COLD std::string finish(std::string_view producer, const std::vector<WrittenPort>& inputs,
                                                   const std::vector<WrittenPort>& outputs,
                                                   const std::map<std::string, std::string>& metadata) && {
        constexpr int format_version = 8;
        std::string bytes;
        protozero::pbf_writer model(bytes);
        model.add_int64(1, format_version);
        model.add_string(2, std::string(producer));
        protozero::pbf_writer(model, 8).add_int64(2, opset);
        for (const auto& [key, value] : metadata) {
            protozero::pbf_writer entry(model, 14);
            entry.add_string(1, key);
            entry.add_string(2, value);
        }
        drop_unneeded(outputs);
        write_graph({model, 7}, inputs, outputs);
        return bytes;
    }

private:
    /// A node or a constant.
    struct Part {
        protozero::pbf_tag_type field;
        std::string output;
        Names inputs;
        std::string bytes;
    };

    RUNELINE_COLD std::string unused_name(const std::string& wanted) {
        std::string name = wanted;
        while (!names_.insert(name).second) {
            name = message(wanted, "_", ++repeats_[wanted]);
        }
        return name;
    }

    RUNELINE_COLD std::string constant(const std::string& wanted, const Integers& extents, OnnxType type,
                                       std::span<const std::byte> data) {
        constant_bytes_ += data.size();
        require(constant_bytes_ < std::size_t{2000} << 20U,
                "its weights are past the limit of an ONNX file, which is 2 GiB");
        Part& part = parts_.emplace_back(Part{5, unused_name(wanted), {}, {}});
        protozero::pbf_writer fields(part.bytes);
        fields.add_packed_int64(1, extents.begin(), extents.end());
        fields.add_int32(2, static_cast<int>(type));
        fields.add_string(8, part.output);
        fields.add_bytes(9, reinterpret_cast<const char*>(data.data()), data.size());
        return part.output;
    }

    RUNELINE_COLD static std::string bytes_of_port(const WrittenPort& port) {
        std::string shape;
        protozero::pbf_writer axes(shape);
        for (const auto& extent : port.extents) {
            protozero::pbf_writer axis(axes, 1);
            extent.index() == 0 ? axis.add_int64(1, std::get<0>(extent)) : axis.add_string(2, std::get<1>(extent));
        }
        std::string bytes;
        {
            protozero::pbf_writer fields(bytes);
            fields.add_string(1, port.name);
            protozero::pbf_writer type(fields, 2);
            protozero::pbf_writer tensor(type, 1);
            tensor.add_int32(1, static_cast<int>(port.type));
            tensor.add_message(2, shape);
        }
        return bytes;
    }

    RUNELINE_COLD void drop_unneeded(const std::vector<WrittenPort>& outputs) {
        std::set<std::string> needed;
        for (const WrittenPort& output : outputs) {
            needed.insert(output.name);
        }
        for (std::size_t index = parts_.size(); index-- > 0;) {
            if (needed.count(parts_[index].output) == 1) {
                needed.insert(parts_[index].inputs.begin(), parts_[index].inputs.end());
            }
        }
        std::erase_if(parts_, [&](const Part& part) { return needed.count(part.output) == 0; });
    }

    RUNELINE_COLD void write_graph(protozero::pbf_writer graph, const std::vector<WrittenPort>& inputs,
                                   const std::vector<WrittenPort>& outputs) {
        graph.add_string(2, "network");
        for (Part& part : parts_) {
            graph.add_message(part.field, std::exchange(part.bytes, {}));
        }
        for (const WrittenPort& input : inputs) {
            graph.add_message(11, bytes_of_port(input));
        }
        for (const WrittenPort& output : outputs) {
            graph.add_message(12, bytes_of_port(output));
        }
    }

    std::string layer_;
    std::set<std::string> names_;
    std::map<std::string, Index> repeats_;
    std::vector<Part> parts_;
    std::size_t constant_bytes_ = 0;
};

}  // namespace runeline::detail
