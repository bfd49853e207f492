// An open ONNX file: its simplified graph, and how its inputs are bound.
#pragma once

#include "runeline/import/detail/onnx/importer.hpp"
#include "runeline/import/detail/onnx/parser.hpp"
#include "runeline/import/detail/onnx/patterns.hpp"
#include "runeline/import/detail/onnx/quantized_forms.hpp"
#include "runeline/import/detail/onnx/simplify.hpp"
#include "runeline/import/detail/onnx/support.hpp"
#include "runeline/io/onnx_file.hpp"

namespace runeline::detail {

struct OnnxContents {
    RUNELINE_COLD explicit OnnxContents(std::shared_ptr<OnnxTensors> opened)
        : tensors(std::move(opened)), model(OnnxParser(tensors->source()).run()) {
        bypass_trivial_nodes(model);
        drop_unused(model);
        QuantizedForms(model, *tensors).run();
        bypass_trivial_nodes(model);
        drop_unused(model);
        OnnxSupport::check(model);
        model.for_each_tensor([&](const OnnxTensor& tensor) { tensors->check(tensor); });
        shape_setters = tensors_that_set_shapes(model);
        OnnxPatterns(model, *tensors).run();
        drop_unused(model);
    }

    /// Makes each of the graph's inputs a constant, or one that is fed.
    RUNELINE_COLD void set_inputs(OnnxImporter& importer, const OnnxOptions& options) const {
        require(!model.inputs.empty(), "its graph has no input");
        check_names(options.constants);
        check_names(options.shapes);
        bool is_first = true;
        for (const OnnxPort& input : model.inputs) {
            if (const auto given = options.constants.find(input.name); given != options.constants.end()) {
                fitted_shape(input, std::vector<Index>(given->second.extents.begin(), given->second.extents.end()));
                importer.bind(input, given->second);
                continue;
            }
            require(shape_setters.count(input.name) == 0, "a shape follows from the numbers in its input ",
                    in_quotes(input.name), ", so that must be given as a constant");
            const auto named = options.shapes.find(input.name);
            const std::optional<std::vector<Index>> unnamed =
                std::exchange(is_first, false) ? options.shape : std::nullopt;
            importer.feed(input, fitted_shape(input, named == options.shapes.end() ? unnamed : named->second));
        }
        require(!is_first, "all of its inputs are given as constants, and a model needs one that is fed");
    }

    RUNELINE_COLD static std::vector<Index> fitted_shape(const OnnxPort& input,
                                                         const std::optional<std::vector<Index>>& given) {
        require(input.extents || given, "its input ", in_quotes(input.name),
                " has no shape; give one when loading the model");
        if (!input.extents || !given) {
            return given ? *given : *input.extents;
        }
        std::vector<Index> shape = *given;
        bool fits = shape.size() == input.extents->size();
        for (std::size_t axis = 0; axis < shape.size() && fits; ++axis) {
            const Index stated = (*input.extents)[axis];
            fits = stated == 0 || shape[axis] == 0 || shape[axis] == stated;
            shape[axis] = stated == 0 ? shape[axis] : stated;
        }
        require(fits, "its input ", in_quotes(input.name), " is ", open_extents_text(*input.extents), ", got ",
                open_extents_text(*given));
        return shape;
    }

    std::shared_ptr<OnnxTensors> tensors;
    OnnxModel model;
    std::set<std::string> shape_setters;

private:
    template <class ByName>
    RUNELINE_COLD void check_names(const ByName& given) const {
        std::string names;
        std::set<std::string> known;
        for (const OnnxPort& input : model.inputs) {
            names += message(names.empty() ? "" : ", ", in_quotes(input.name));
            known.insert(input.name);
        }
        for (const auto& entry : given) {
            require(known.count(entry.first) == 1, "it has no input ", in_quotes(entry.first), "; its inputs are ",
                    names);
        }
    }
};

}  // namespace runeline::detail
