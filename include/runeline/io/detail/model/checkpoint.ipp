// Reads and writes checkpoints.
#pragma once

#include "runeline/io/checkpoint.hpp"
#include "runeline/io/detail/model/checksums.hpp"
#include "runeline/io/detail/model/program_json.hpp"
#include "runeline/text/number.hpp"

namespace runeline {
namespace detail {

/// A trainer's weights and its optimiser's slots, under the names that a checkpoint gives them.
struct TrainerTensors {
    RUNELINE_COLD explicit TrainerTensors(const TrainerImage& image) {
        const std::vector<ParameterSpec>& parameters = image.executable.program.parameters;
        for (std::size_t index = 0; index < parameters.size(); ++index) {
            const ParameterSpec& parameter = parameters[index];
            listed.parameters.push_back(parameter);
            pointers.push_back(image.executable.parameters.values[index]);
            for (Index slot = 0; parameter.trainable && slot < image.optimizer.slots; ++slot) {
                listed.parameters.push_back({message("optimizer.", slot, ".", parameter.name), parameter.extents});
                pointers.push_back(image.store.slot(index, slot));
            }
        }
    }

    /// Only its parameters are used.
    Program listed;
    /// Into the device's memory.
    std::vector<float*> pointers;
};

RUNELINE_COLD RUNELINE_API void write_checkpoint(const std::filesystem::path& path, const TrainerImage& image,
                                                 Index steps, const CheckpointNotes& notes) {
    const TrainerTensors tensors(image);
    const auto read = [&](std::size_t index, Index first, std::span<float> values) {
        image.device.download(values.data(), tensors.pointers[index] + first, values.size_bytes());
    };
    require(find_invalid_utf8(image.optimizer.name) == std::string::npos, "the optimiser's name is not UTF-8");
    Metadata metadata{{"format", "runeline-checkpoint"},
                      {"format_version", message(checkpoint_format_version)},
                      {"program", program_text(image.source)},
                      {"optimizer", image.optimizer.name},
                      {"seed", message(image.seed)},
                      {"steps", message(steps)},
                      {"checksums", checksums_of(tensors.listed.parameters, read)}};
    for (const auto& [key, text] : notes) {
        require(find_invalid_utf8(key + text) == std::string::npos, "a checkpoint's note is not UTF-8");
        metadata["note." + key] = text;
    }
    write_safetensors(path, tensors.listed.parameters, read, metadata);
}

/// An open checkpoint's tensors and parsed metadata.
class CheckpointContents {
public:
    RUNELINE_COLD explicit CheckpointContents(SafetensorsReader opened) : reader(std::move(opened)) {
        require(text_of("format") == "runeline-checkpoint", "this is ",
                text_of("format") == "runeline" ? "a model file, which has no optimiser's state, and " : "",
                "not a checkpoint");
        program_ = read_program(text_of("program"), text_of("format_version"), checkpoint_format_version);
        checksums_ = text_of("checksums").empty() ? Json() : parse_json(text_of("checksums"), "its checksums");
    }

    /// Empty if the metadata has no such key.
    [[nodiscard]] std::string text_of(const std::string& key) const {
        const auto found = reader.metadata().find(key);
        return found == reader.metadata().end() ? "" : found->second;
    }

    RUNELINE_COLD void check_fits(const TrainerImage& image, const TrainerTensors& tensors) const {
        require(program_.dump() == program_text(image.source), "it is of another network than the trainer");
        for (const auto& [key, own] : {std::pair{"optimizer", image.optimizer.name}, {"seed", message(image.seed)}}) {
            require(text_of(key) == own, "its ", key, " is ", text_of(key), ", but the trainer's is ", own);
        }
        require(reader.tensors().size() == tensors.pointers.size(), "it has other frozen layers than the trainer");
        check_tensors(tensors.listed, reader.tensors());
    }

    RUNELINE_COLD void read_tensors(const TrainerTensors& tensors,
                                    FunctionRef<void(float*, std::span<const float>)> use) const {
        for (std::size_t index = 0; index < tensors.pointers.size(); ++index) {
            const ParameterSpec& tensor = tensors.listed.parameters[index];
            Checksum running;
            const auto read = [&](std::size_t /*index*/, Index first, std::span<float> values) {
                read_checked(reader, checksums_, tensor.name, first, values, running);
            };
            read_in_pieces(read, index, tensor.extents.elements(), [&](Index first, std::span<const float> values) {
                use(tensors.pointers[index] + first, values);
            });
        }
    }

    SafetensorsReader reader;

private:
    Json program_;
    Json checksums_;
};

}  // namespace detail

RUNELINE_COLD RUNELINE_API Checkpoint::Checkpoint(const std::filesystem::path& path) {
    detail::SafetensorsReader reader{detail::ByteSource(path)};
    with_file_name(std::string(reader.name()), [&] {
        contents_ = std::make_shared<detail::CheckpointContents>(std::move(reader));
        steps_ = parse_integer(contents_->text_of("steps")).value_or(-1);
        require(steps_ >= 0 && steps_ < Index{1} << 60U, "its step count is damaged");
    });
    for (const auto& [key, text] : contents_->reader.metadata()) {
        if (key.starts_with("note.")) {
            notes_[key.substr(5)] = text;
        }
    }
}

/// Every tensor is checked before the first is overwritten.
RUNELINE_COLD RUNELINE_API void Checkpoint::restore_tensors(const detail::TrainerImage& image) const {
    const detail::TrainerTensors tensors(image);
    with_file_name(contents_->reader.name(), [&] {
        contents_->check_fits(image, tensors);
        contents_->read_tensors(tensors, [](float* /*target*/, std::span<const float> /*values*/) {});
        contents_->read_tensors(tensors, [&](float* target, std::span<const float> values) {
            image.device.upload(target, values.data(), values.size_bytes());
        });
    });
}

}  // namespace runeline
