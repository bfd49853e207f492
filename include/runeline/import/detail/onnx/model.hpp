// What an ONNX file describes. Its tensors' elements stay in the file.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runeline/core/data_type.hpp"
#include "runeline/core/view.hpp"
#include "runeline/import/detail/protobuf.hpp"

namespace runeline::detail {

/// `TensorProto.DataType`, as far as it can be read.
enum class OnnxType {
    float32 = 1,
    uint8 = 2,
    int8 = 3,
    int32 = 6,
    int64 = 7,
    boolean = 9,
    float16 = 10,
    float64 = 11,
    bfloat16 = 16
};

inline bool is_real(OnnxType type) {
    return type == OnnxType::float32 || type == OnnxType::float16 || type == OnnxType::float64 ||
           type == OnnxType::bfloat16;
}

inline bool is_eight_bit(OnnxType type) {
    return type == OnnxType::int8 || type == OnnxType::uint8;
}

inline bool holds_integers(OnnxType type) {
    return type == OnnxType::int32 || type == OnnxType::int64 || type == OnnxType::boolean;
}

/// The type that a program keeps such tensors in.
inline DataType data_type_for(OnnxType type) {
    if (type == OnnxType::int32 || type == OnnxType::int64) {
        return type == OnnxType::int32 ? DataType::int32 : DataType::int64;
    }
    return type == OnnxType::boolean ? DataType::boolean : DataType::float32;
}

inline OnnxType onnx_type_of(Index number) {
    return static_cast<OnnxType>(std::clamp<Index>(number, 0, 255));
}

RUNELINE_COLD inline std::string type_text(OnnxType type) {
    constexpr std::array<const char*, 17> names{"undefined", "float",  "uint8",     "int8",       "uint16",  "int16",
                                                "int32",     "int64",  "string",    "bool",       "float16", "double",
                                                "uint32",    "uint64", "complex64", "complex128", "bfloat16"};
    const auto number = static_cast<std::size_t>(type);
    return number < names.size() ? names[number] : message("number ", number);
}

struct OnnxTensor {
    std::string name;
    OnnxType type{};
    std::vector<Index> extents;
    /// Its whole message, which holds the elements if they are a list.
    ByteRange fields;
    /// Its elements, if they are plain bytes in the model's file.
    std::optional<ByteRange> raw;
    /// "location", "offset" and "length", if they are in another file.
    std::map<std::string, std::string> external;
};

/// A single value is a list of one.
struct OnnxAttribute {
    std::vector<float> reals;
    std::vector<Index> integers;
    std::vector<std::string> texts;
    std::optional<OnnxTensor> tensor;
    std::optional<ByteRange> graph = {};
};

/// One side of an `If`.
struct OnnxBranch {
    std::string condition;
    bool is_then = true;
};

struct OnnxNode {
    std::string name;
    /// Preceded by its domain, unless that is ONNX's own.
    std::string type;
    /// An empty name is one that is left out.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::map<std::string, OnnxAttribute> attributes;
    /// Those that it stood in, from the outermost.
    std::vector<OnnxBranch> branches = {};
    /// The number of the innermost `Loop` body that it stood in, or 0.
    Index loop = 0;
    /// Of a `Loop`: the number of its body, and the names of that graph's inputs.
    Index body = 0;
    std::vector<std::string> body_inputs = {};

    [[nodiscard]] bool reads_only_shape() const { return type == "Shape" || type == "Size"; }

    /// Null if it is not given.
    [[nodiscard]] RUNELINE_COLD const OnnxAttribute* attribute(const char* key) const {
        const auto found = attributes.find(key);
        return found == attributes.end() ? nullptr : &found->second;
    }

    /// Writers may leave out a value of zero.
    [[nodiscard]] RUNELINE_COLD Index integer(const char* key, Index usual) const {
        const OnnxAttribute* given = attribute(key);
        return given == nullptr ? usual : (given->integers.empty() ? 0 : given->integers[0]);
    }

    [[nodiscard]] RUNELINE_COLD float real(const char* key, float usual) const {
        const OnnxAttribute* given = attribute(key);
        return given == nullptr ? usual : (given->reals.empty() ? 0 : given->reals[0]);
    }

    [[nodiscard]] RUNELINE_COLD std::string text(const char* key, const char* usual) const {
        const OnnxAttribute* given = attribute(key);
        return given == nullptr || given->texts.empty() ? usual : given->texts[0];
    }

    [[nodiscard]] RUNELINE_COLD std::vector<Index> integers(const char* key) const {
        const OnnxAttribute* given = attribute(key);
        return given == nullptr ? std::vector<Index>() : given->integers;
    }

    [[nodiscard]] const std::string& label() const { return name.empty() && !outputs.empty() ? outputs[0] : name; }
    [[nodiscard]] RUNELINE_COLD std::string description() const {
        return message("node ", in_quotes(label()), " (", type, ")");
    }
};

/// An input or an output.
struct OnnxPort {
    std::string name;
    OnnxType type{};
    /// 0 for one that is open. None if even the rank is.
    std::optional<std::vector<Index>> extents;
};

struct OnnxModel {
    Index opset = 0;
    /// The names of the writing program and of the graph.
    std::string origin;
    std::map<std::string, std::string> metadata;
    /// Each after those that it reads.
    std::vector<OnnxNode> nodes;
    std::map<std::string, OnnxTensor> constants;
    std::vector<OnnxPort> inputs;
    std::vector<OnnxPort> outputs;
    bool has_sparse_constants = false;
    /// Whether it rounds any computed tensor to 8 bits, and whether with scales that each call finds.
    bool is_quantized = false;
    bool scales_dynamically = false;

    /// Calls `visit(const OnnxTensor&)` for the constants and the nodes' attributes.
    template <class Visit>
    void for_each_tensor(const Visit& visit) const {
        for (const auto& entry : constants) {
            visit(entry.second);
        }
        for (const OnnxNode& node : nodes) {
            for (const auto& entry : node.attributes) {
                if (entry.second.tensor) {
                    visit(*entry.second.tensor);
                }
            }
        }
    }
};

}  // namespace runeline::detail
