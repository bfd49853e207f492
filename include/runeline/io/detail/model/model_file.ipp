// Reads and writes model files.
#pragma once

#include "runeline/io/detail/model/checksums.hpp"
#include "runeline/io/detail/model/metadata.hpp"
#include "runeline/io/detail/model/program_json.hpp"
#include "runeline/io/model_file.hpp"
#include "runeline/program/detail/line_format.hpp"

namespace runeline {
namespace detail {

RUNELINE_API bool holds_network(const SafetensorsReader& reader) {
    const auto format = reader.metadata().find("format");
    return format != reader.metadata().end() && format->second == "runeline";
}

RUNELINE_COLD RUNELINE_API void write_model(const std::filesystem::path& path, const Program& program,
                                            const WeightReader& read, const std::optional<LineFormat>& lines) {
    require(path.extension() != ".onnx", path_text(path),
            ": a model file is not ONNX; call export_onnx, or choose another name");
    for (const ParameterSpec& parameter : program.parameters) {
        require(find_invalid_utf8(parameter.name) == std::string::npos, "a tensor's name is not UTF-8");
    }
    Metadata metadata{{"format", "runeline"},
                      {"format_version", message(model_format_version)},
                      {"program", program_text(program)},
                      {"checksums", checksums_of(program.parameters, read)}};
    if (lines) {
        check_line_format(program, *lines);
        metadata["alphabet"] = alphabet_to_json(lines->alphabet).dump();
        metadata["preprocessing"] = to_json_value(lines->preprocessing).dump();
    }
    write_safetensors(path, program.parameters, read, metadata);
}

/// An open model file's tensors and parsed metadata.
class ModelContents {
public:
    RUNELINE_COLD explicit ModelContents(SafetensorsReader opened) : reader(std::move(opened)) {
        require(!has("format") || text_of("format") != "runeline-checkpoint",
                "this is a checkpoint, for going on with a training, and not the model file that it makes");
        require(holds_network(reader),
                "it holds tensors but no network, so it is not a Runeline model file; a program can read it "
                "with load_weights and write a model file with save_model");
        program = read_program(text_of("program"), text_of("format_version"), model_format_version);
        checksums = has("checksums") ? json_of("checksums") : Json();
    }

    [[nodiscard]] RUNELINE_COLD ModelOptions options() const {
        const auto inputs = field_of<std::vector<InputPort>>(program, "inputs");
        require(!inputs.empty(), "its network has no input");
        return {inputs[0].form, value_of<Index>(program, "classes")};
    }

    [[nodiscard]] RUNELINE_COLD std::optional<LineFormat> line_format() const {
        if (!has("alphabet") && !has("preprocessing")) {
            return std::nullopt;
        }
        return LineFormat{alphabet_from_json(json_of("alphabet")),
                          from_json_value<Preprocessing>(json_of("preprocessing"), "preprocessing")};
    }

    /// @throws InvalidInput if the file's tensors or its line format do not fit `network`.
    RUNELINE_COLD void check_fits(const Program& network, const std::optional<LineFormat>& lines) const {
        check_tensors(network, reader.tensors());
        if (lines) {
            check_line_format(network, *lines);
        }
    }

    SafetensorsReader reader;
    Json program;
    Json checksums;

private:
    [[nodiscard]] bool has(const std::string& key) const { return reader.metadata().count(key) == 1; }

    [[nodiscard]] const std::string& text_of(const std::string& key) const {
        require(has(key), "its metadata has no \"", key, "\"");
        return reader.metadata().at(key);
    }

    [[nodiscard]] Json json_of(const std::string& key) const { return parse_json(text_of(key), "its " + key); }
};

}  // namespace detail

RUNELINE_API ModelFile::ModelFile(const std::filesystem::path& path) : ModelFile(detail::ByteSource(path)) {}

RUNELINE_API ModelFile::ModelFile(detail::ByteSource source)
    : ModelFile(detail::SafetensorsReader(std::move(source))) {}

RUNELINE_API ModelFile::ModelFile(std::span<const std::byte> bytes, std::string name)
    : ModelFile(detail::ByteSource(bytes, std::move(name))) {}

RUNELINE_COLD RUNELINE_API ModelFile::ModelFile(detail::SafetensorsReader&& reader) : name_(reader.name()) {
    with_file_name(name_, [&] {
        contents_ = std::make_shared<detail::ModelContents>(std::move(reader));
        options_ = contents_->options();
        lines_ = contents_->line_format();
    });
}

RUNELINE_COLD RUNELINE_API Weights ModelFile::weights() const {
    const detail::SafetensorsReader& reader = contents_->reader;
    Weights all;
    for (const auto& entry : reader.tensors()) {
        Weight& weight = all[entry.first] = {entry.second.extents, entry.second.room_for_whole(reader.source())};
        detail::Checksum checksum;
        with_file_name(name(), [&] {
            detail::read_checked(reader, contents_->checksums, entry.first, 0, weight.values, checksum);
        });
    }
    return all;
}

RUNELINE_COLD RUNELINE_API ImportedGraph ModelFile::graph() const {
    return {blueprint(), weights()};
}

RUNELINE_COLD RUNELINE_API detail::Program ModelFile::stored_program() const {
    detail::Program program = detail::program_from_json(contents_->program);
    contents_->check_fits(program, lines_);
    return program;
}

RUNELINE_COLD RUNELINE_API detail::Program ModelFile::matched(detail::Program program) const {
    const detail::Json wanted = detail::program_to_json(program).at("operations");
    const detail::Json& found = detail::array_member(contents_->program, "operations");
    const auto [in_file, in_type] = std::mismatch(found.begin(), found.end(), wanted.begin(), wanted.end());
    require(in_file == found.end() && in_type == wanted.end(),
            "it holds another network than the type asked for. The first difference:\n  the file has ",
            in_file == found.end() ? "no more layers" : in_file->dump(), "\n  the type has ",
            in_type == wanted.end() ? "no more layers" : in_type->dump());
    contents_->check_fits(program, lines_);
    return program;
}

RUNELINE_API detail::WeightReader ModelFile::reader_for(const detail::Program& program) const {
    return [contents = contents_, &program, checksums = std::vector<detail::Checksum>(program.parameters.size())](
               std::size_t index, Index first, std::span<float> values) mutable {
        detail::read_checked(contents->reader, contents->checksums, program.parameters[index].name, first, values,
                             checksums[index]);
    };
}

}  // namespace runeline
