// Walks a program's operations, and writes an ONNX model.
#pragma once

#include "runeline/import/detail/export/layers.hpp"
#include "runeline/import/detail/export/strided.hpp"

namespace runeline::detail {

class OnnxExporter {
public:
    /// `program` must be one that no pass has touched.
    RUNELINE_COLD OnnxExporter(const Program& program, const WeightReader& read)
        : program_(program), read_(read), sizes_(with_ports(graph_, program), program) {
        for (const InputPort& port : program.inputs) {
            require(!port.odd_rank, "its input ", in_quotes(port.name), " must have 2 to 4 axes");
            values_.push_back({port.name, arrangement_of(port.form.kind)});
            inputs_.push_back(
                {port.name, onnx_type_for(port.element), extents_of(values_.size() - 1, port.form.kind, "width")});
        }
    }

    /// @param gives_probabilities whether a softmax follows each output.
    RUNELINE_COLD std::string run(std::string_view producer, const std::map<std::string, std::string>& metadata,
                                  bool gives_probabilities) && {
        for (const Operation& operation : program_.operations) {
            try {
                add(operation);
            } catch (const InvalidInput& error) {
                throw_invalid(describe(operation), " cannot be exported: ", error.what());
            }
        }
        std::vector<WrittenPort> outputs;
        for (const OutputPort& port : program_.outputs) {
            graph_.start_layer(port.name);
            outputs.push_back({port.name});
            graph_.node(gives_probabilities ? "Softmax" : "Identity", {output_of(port, outputs.back())}, {}, port.name);
        }
        return std::move(graph_).finish(producer, inputs_, outputs, metadata);
    }

private:
    RUNELINE_COLD static WrittenGraph& with_ports(WrittenGraph& graph, const Program& program) {
        for (const InputPort& port : program.inputs) {
            graph.reserve(port.name);
        }
        for (const OutputPort& port : program.outputs) {
            graph.reserve(port.name);
        }
        graph.start_layer("shapes");
        return graph;
    }

    RUNELINE_COLD void add(const Operation& operation) {
        require(!is_integer_operation(operation.descriptor), "it is 8-bit; export the model that was quantised");
        require(operation.computed_parameters.empty(), "its weights are computed");
        graph_.start_layer(operation.name);
        const ExportCall call{graph_, sizes_, program_, read_, values_, operation};
        visit_descriptor(
            [&](const auto& chosen) {
                if constexpr (requires { write_nodes(chosen, call); }) {
                    values_.push_back(write_nodes(chosen, call));
                } else {
                    throw_invalid("Runeline knows no ONNX nodes for it");
                }
            },
            operation.descriptor);
    }

    /// An open extent that always equals the first input's batch size has that name.
    [[nodiscard]] RUNELINE_COLD std::variant<Index, std::string> stated(const WrittenSize& size,
                                                                        const std::string& name) const {
        if (size.is_constant()) {
            return size.probes[0];
        }
        return size.probes == sizes_.extent_of(0, &Shape::n).probes ? "batch" : name;
    }

    [[nodiscard]] RUNELINE_COLD std::vector<std::variant<Index, std::string>> extents_of(
        ValueId value, Kind kind, const std::string& width) const {
        const auto extent = [&](Index Shape::*axis, const std::string& name) {
            return stated(sizes_.extent_of(value, axis), value == 0 || name == "frames" ? name : message(name, value));
        };
        if (kind == Kind::image) {
            return {extent(&Shape::n, "samples"), extent(&Shape::c, "channels"), extent(&Shape::h, "height"),
                    extent(&Shape::w, width)};
        }
        if (kind == Kind::sequence) {
            return {extent(&Shape::n, "samples"), extent(&Shape::w, width), extent(&Shape::c, "features")};
        }
        return {extent(&Shape::n, "samples"), extent(&Shape::c, "features")};
    }

    /// Gives the output's tensor, and sets the extents of `written`.
    RUNELINE_COLD std::string output_of(const OutputPort& port, WrittenPort& written) {
        const WrittenValue& value = values_[port.value];
        const OnnxType element = onnx_type_for(program_.values[port.value].element);
        if (!port.is_view) {
            written.extents = extents_of(port.value, port.kind, port.kind == Kind::sequence ? "frames" : "width");
            return rearranged(graph_, value, arrangement_of(port.kind));
        }
        for (const WrittenSize& extent : sizes_.of(port.extents)) {
            written.extents.push_back(stated(extent, message(port.name, "_", written.extents.size())));
        }
        ViewWriter view(graph_, sizes_, sizes_.of(port.extents), sizes_.of(port.strides), sizes_.constant(0));
        return graph_.cast(view.of(rearranged(graph_, value, Arrangement::pixels), elements_of(sizes_, port.value)),
                           element, OnnxType::float32);
    }

    const Program& program_;
    const WeightReader& read_;
    WrittenGraph graph_;
    SizeWriter sizes_;
    std::vector<WrittenValue> values_;
    std::vector<WrittenPort> inputs_;
};

}  // namespace runeline::detail
