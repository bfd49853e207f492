// Opens and imports ONNX files.
#pragma once

#include "runeline/io/detail/onnx/contents.hpp"
#include "runeline/io/onnx_file.hpp"

namespace runeline {

RUNELINE_COLD RUNELINE_API OnnxFile::OnnxFile(detail::ByteSource source, const std::filesystem::path& path) {
    const auto tensors = std::make_shared<detail::OnnxTensors>(std::move(source), path);
    contents_ =
        with_file_name(tensors->source().name(), [&] { return std::make_shared<detail::OnnxContents>(tensors); });
}

RUNELINE_API const std::string& OnnxFile::name() const {
    return contents_->tensors->source().name();
}

RUNELINE_API const std::map<std::string, std::string>& OnnxFile::metadata() const {
    return contents_->model.metadata;
}

RUNELINE_COLD RUNELINE_API std::vector<OnnxInput> OnnxFile::inputs() const {
    std::vector<OnnxInput> all;
    for (const detail::OnnxPort& input : contents_->model.inputs) {
        all.push_back({input.name, input.extents, detail::data_type_for(input.type),
                       contents_->shape_setters.count(input.name) == 1});
    }
    return all;
}

RUNELINE_COLD RUNELINE_API ImportedGraph OnnxFile::graph(const OnnxOptions& options) const {
    return with_file_name(name(), [&] {
        detail::check_value_counts(options.constants);
        std::uint64_t bound_bytes = 0;
        for (const auto& entry : options.constants) {
            bound_bytes += std::span(entry.second.values).size_bytes();
        }
        detail::OnnxImporter importer(contents_->model, *contents_->tensors, bound_bytes);
        contents_->set_inputs(importer, options);
        const std::vector<detail::GraphTensor> outputs = importer.run();
        return std::move(importer).finish(outputs);
    });
}

}  // namespace runeline
