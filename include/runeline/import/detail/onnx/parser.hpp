// Reads the structure of an ONNX file. The field numbers are those of onnx.proto.
#pragma once

#include "runeline/import/detail/onnx/model.hpp"

namespace runeline::detail {

/// Writers start with the version of the format, which is field 1.
inline bool starts_like_onnx(const ByteSource& source) {
    return source.size() > 8 && source.read_integer(0, 1) == 8 && source.read_integer(4, 4) != 0;
}

/// The nodes of an `If`'s branches and of a `Loop`'s body join the graph, before that node. Other subgraphs are
/// skipped.
class OnnxParser {
public:
    /// Nodes, tensors, names, attributes and the items of their lists, all together.
    static constexpr Index max_entries = 1000000;
    static constexpr std::size_t max_nesting = 8;
    static constexpr std::size_t max_metadata_bytes = std::size_t{16} << 20U;

    explicit OnnxParser(const ByteSource& source) : source_(source) {}

    RUNELINE_COLD OnnxModel run() && {
        check_signature();
        for (ProtobufFields field(source_, {0, source_.size()}); next(field);) {
            if (field.number() == 2) {
                model_.origin += field.text();
            } else if (field.number() == 7) {
                read_graph(field.fields());
            } else if (field.number() == 8) {
                read_opset(field.fields());
            } else if (field.number() == 14) {
                read_entry(field.fields(), model_.metadata);
            }
        }
        require(!model_.outputs.empty(), "it holds no graph with an output, so it is not an ONNX model");
        require(model_.opset != 0, "it names no version of ONNX's operators; is the file cut short?");
        std::erase_if(model_.inputs, [&](const OnnxPort& input) { return model_.constants.count(input.name) == 1; });
        return std::move(model_);
    }

private:
    RUNELINE_COLD void check_signature() const {
        require(source_.size() != 0, "the file is empty");
        const std::string start =
            source_.read_text(0, static_cast<std::size_t>(std::min<std::uint64_t>(source_.size(), 12)));
        require(!start.starts_with("PK\x03\x04"),
                "this is a zip archive, as from torch.save, not an ONNX model; write one with torch.onnx.export");
        require(start != "version http", "this is a Git LFS pointer, not the file itself; run git lfs pull");
        require(start[0] == 8 || start[0] == 0x12 || start[0] == 0x3A || start[0] == 0x42, "this is not an ONNX model");
    }

    void count_entry() {
        require(++entries_ <= max_entries, "its graph is past the limit of ", max_entries,
                " nodes, names and attributes");
    }

    RUNELINE_COLD bool next(ProtobufFields& field) {
        count_entry();
        return field.next();
    }

    RUNELINE_COLD void append_integers(const ProtobufFields& field, std::vector<Index>& values) {
        field.for_each_integer([&](std::uint64_t value) {
            count_entry();
            values.push_back(static_cast<Index>(value));
        });
    }

    RUNELINE_COLD Index integer_of(const ProtobufFields& field) {
        std::vector<Index> values;
        append_integers(field, values);
        return values.empty() ? 0 : values.back();
    }

    RUNELINE_COLD void read_opset(ProtobufFields field) {
        std::string domain;
        Index version = 0;
        while (next(field)) {
            domain = field.number() == 1 ? field.text() : domain;
            version = field.number() == 2 ? integer_of(field) : version;
        }
        model_.opset = domain.empty() || domain == "ai.onnx" ? version : model_.opset;
    }

    RUNELINE_COLD void read_entry(ProtobufFields field, std::map<std::string, std::string>& entries) {
        std::string key;
        ByteRange value;
        while (next(field)) {
            key = field.number() == 1 ? field.text() : key;
            value = field.number() == 2 ? field.bytes() : value;
        }
        require(value.size() <= max_metadata_bytes, "the entry ", in_quotes(key), " is past the limit of ",
                bytes_text(max_metadata_bytes));
        entries[key] = source_.read_text(value.begin, static_cast<std::size_t>(value.size()));
    }

    RUNELINE_COLD void read_graph(ProtobufFields field) {
        while (next(field)) {
            if (field.number() == 1) {
                add_node(read_node(field.fields()));
            } else if (field.number() == 2) {
                model_.origin += field.text();
            } else if (field.number() == 5) {
                const OnnxTensor tensor = read_tensor(field.bytes());
                model_.constants[tensor.name] = tensor;
            } else if (field.number() == 11 || field.number() == 12) {
                (field.number() == 11 ? model_.inputs : model_.outputs).push_back(read_port(field.fields()));
            }
            model_.has_sparse_constants = model_.has_sparse_constants || field.number() == 15;
        }
    }

    /// An `If` or a `Loop` gets its subgraphs' outputs as further inputs.
    RUNELINE_COLD void add_node(OnnxNode node) {
        for (const std::string side : {"then_branch", "else_branch", "body"}) {
            const OnnxAttribute* inner = node.attribute(side.c_str());
            if (node.type != (side == "body" ? "Loop" : "If") || node.inputs.empty() || inner == nullptr ||
                !inner->graph) {
                continue;
            }
            OnnxNode place;
            place.branches = node.branches;
            place.loop = node.loop;
            if (side == "body") {
                node.body = place.loop = subgraph_count_ + 1;
            } else {
                place.branches.push_back({node.inputs[0], side == "then_branch"});
            }
            const std::vector<std::string> outputs = read_subgraph({source_, *inner->graph}, place, node.body_inputs);
            node.inputs.insert(node.inputs.end(), outputs.begin(), outputs.end());
            node.attributes.erase(side);
        }
        model_.nodes.push_back(std::move(node));
    }

    /// Returns its outputs' names. Subgraphs may use the same names, so what one makes gets a new name.
    /// @param place has the branches and the loop that its nodes stand in.
    RUNELINE_COLD std::vector<std::string> read_subgraph(const ProtobufFields& graph, const OnnxNode& place,
                                                         std::vector<std::string>& inputs) {
        require(scopes_.size() < max_nesting, "its branches and loops are nested more than ", max_nesting, " deep");
        const std::string suffix = message(" in subgraph ", ++subgraph_count_);
        scopes_.emplace_back();
        const auto made = [&](const std::string& name) {
            return name.empty() ? name : scopes_.back()[name] = name + suffix;
        };
        for_each_message(graph, 11, [&](const ProtobufFields& port) { inputs.push_back(made(read_port(port).name)); });
        for_each_message(graph, 5, [&](const ProtobufFields& tensor) {
            OnnxTensor constant = read_tensor(tensor.rest());
            constant.name = made(constant.name);
            model_.constants[constant.name] = constant;
        });
        for_each_message(graph, 1, [&](const ProtobufFields& fields) {
            OnnxNode node = read_node(fields);
            std::transform(node.inputs.begin(), node.inputs.end(), node.inputs.begin(),
                           [&](const std::string& name) { return in_scope(name); });
            std::transform(node.outputs.begin(), node.outputs.end(), node.outputs.begin(), made);
            node.branches = place.branches;
            node.loop = place.loop;
            add_node(std::move(node));
        });
        std::vector<std::string> outputs;
        for_each_message(graph, 12,
                         [&](const ProtobufFields& port) { outputs.push_back(in_scope(read_port(port).name)); });
        scopes_.pop_back();
        return outputs;
    }

    [[nodiscard]] RUNELINE_COLD std::string in_scope(const std::string& name) const {
        const auto scope =
            std::find_if(scopes_.rbegin(), scopes_.rend(), [&](const auto& names) { return names.count(name) == 1; });
        return scope == scopes_.rend() ? name : scope->at(name);
    }

    RUNELINE_COLD OnnxNode read_node(ProtobufFields field) {
        OnnxNode node;
        std::string domain;
        while (next(field)) {
            if (field.number() == 1 || field.number() == 2) {
                (field.number() == 1 ? node.inputs : node.outputs).push_back(field.text());
            } else if (field.number() == 3 || field.number() == 4) {
                (field.number() == 3 ? node.name : node.type) = field.text();
            } else if (field.number() == 5) {
                read_attribute(field.fields(), node);
            } else if (field.number() == 7) {
                domain = field.text();
            }
        }
        node.type = domain.empty() || domain == "ai.onnx" ? node.type : message(domain, ".", node.type);
        return node;
    }

    RUNELINE_COLD void read_attribute(ProtobufFields field, OnnxNode& node) {
        std::string name;
        OnnxAttribute attribute;
        while (next(field)) {
            if (field.number() == 1) {
                name = field.text();
            } else if (field.number() == 2 || field.number() == 7) {
                field.for_each_real([&](float value) {
                    count_entry();
                    attribute.reals.push_back(value);
                });
            } else if (field.number() == 3 || field.number() == 8) {
                append_integers(field, attribute.integers);
            } else if (field.number() == 4 || field.number() == 9) {
                attribute.texts.push_back(field.bytes().size() <= 256 ? field.text() : "a long text");
            } else if (field.number() == 5) {
                attribute.tensor = read_tensor(field.bytes());
            } else if (field.number() == 6) {
                attribute.graph = field.bytes();
            }
        }
        node.attributes[name] = std::move(attribute);
    }

    /// Elements that are listed one field each are not counted as entries.
    RUNELINE_COLD OnnxTensor read_tensor(const ByteRange& range) {
        OnnxTensor tensor;
        tensor.fields = range;
        bool is_external = false;
        for (ProtobufFields field(source_, range); field.next();) {
            if (field.number() == 1) {
                append_integers(field, tensor.extents);
            } else if (field.number() == 2) {
                tensor.type = onnx_type_of(integer_of(field));
            } else if (field.number() == 8) {
                tensor.name = field.text();
            } else if (field.number() == 9) {
                tensor.raw = field.bytes();
            } else if (field.number() == 13) {
                read_entry(field.fields(), tensor.external);
            } else if (field.number() == 14) {
                is_external = integer_of(field) == 1;
            }
        }
        if (!is_external) {
            tensor.external.clear();
        }
        return tensor;
    }

    /// Calls `use` with each message that is field `number` of `outer`.
    template <class Use>
    void for_each_message(ProtobufFields outer, std::uint64_t number, const Use& use) {
        while (next(outer)) {
            if (outer.number() == number) {
                use(outer.fields());
            }
        }
    }

    RUNELINE_COLD OnnxPort read_port(ProtobufFields field) {
        OnnxPort port;
        while (next(field)) {
            if (field.number() == 1) {
                port.name = field.text();
            } else if (field.number() == 2) {
                for_each_message(field.fields(), 1, [&](const ProtobufFields& type) { read_tensor_type(type, port); });
            }
        }
        return port;
    }

    RUNELINE_COLD void read_tensor_type(ProtobufFields field, OnnxPort& port) {
        while (next(field)) {
            if (field.number() == 1) {
                port.type = onnx_type_of(integer_of(field));
            } else if (field.number() == 2) {
                std::vector<Index>& extents = port.extents.emplace();
                for_each_message(field.fields(), 1,
                                 [&](const ProtobufFields& axis) { extents.push_back(read_extent(axis)); });
            }
        }
    }

    /// Some writers mark an open extent with -1.
    RUNELINE_COLD Index read_extent(ProtobufFields field) {
        Index extent = 0;
        while (next(field)) {
            extent = field.number() == 1 ? integer_of(field) : extent;
        }
        return std::max<Index>(extent, 0);
    }

    const ByteSource& source_;
    OnnxModel model_;
    Index entries_ = 0;
    Index subgraph_count_ = 0;
    /// The new names of each subgraph that is being read.
    std::vector<std::map<std::string, std::string>> scopes_;
};

}  // namespace runeline::detail
