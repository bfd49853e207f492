// Finds the lines of text in a whole picture, with the built-in detector or another that makes a line map.
#pragma once

#include <filesystem>
#include <span>
#include <utility>
#include <vector>

#include "runeline/io/model_file.hpp"
#include "runeline/models/detail/pages/line_search.hpp"
#include "runeline/models/line_map.hpp"
#include "runeline/nn/runner.hpp"

namespace runeline {

/// Finds lines that are level or upright, within about 20 degrees, and 8 pixels high or more. It works in tiles of a
/// bounded size, whatever the picture's. Use one per thread.
template <class Device = Cpu, AllocatorStrategy Allocator = Arena>
class LineFinder {
public:
    /// Loads the weights of a `models::LineMap`.
    /// @throws FileError if the file holds another network.
    explicit LineFinder(const ModelFile& file, Allocator allocator = Allocator(), Device device = {})
        : runner_{model_in(file, device), std::move(allocator), device} {}

    /// Loads a model file.
    /// @throws FileError
    explicit LineFinder(const std::filesystem::path& path, Allocator allocator = Allocator(), Device device = {})
        : LineFinder(ModelFile(path), std::move(allocator), std::move(device)) {}

    /// The boxes of a picture's lines, in rows from the top.
    /// @throws InvalidInput if the picture is empty.
    std::vector<TextBox> operator()(const ImageView& picture) {
        return detail::search_lines(picture, [this](const View<const float>& tile) {
            const auto map = runner_(tile).values;
            map_.resize(detail::to_size(map.extents().elements()));
            runner_.device().download(map_.data(), map.data(), std::span(map_).size_bytes());
            return View<const float>(map_.data(), map.extents(), map.strides());
        });
    }

    /// The allocator of the network's activations.
    [[nodiscard]] const Allocator& allocator() const { return runner_.allocator(); }

private:
    static constexpr Index usual_height = 256;

    static Model<models::LineMap, Device> model_in(const ModelFile& file, const Device& device) {
        if (file.line_format()) {
            throw_file_error(file.name(), "this is a recogniser, and not a text detector");
        }
        detail::Program program = detail::lower_network<models::LineMap, Device>({Input::image(3, usual_height)});
        // No weight of this network depends on the height, so each tile may have its own.
        program.inputs[0].form.height = 0;
        return with_file_name(file.name(), [&] {
            const Weights weights = file.weights();
            return detail::Access::make_model<Model<models::LineMap, Device>>(
                program, {}, detail::reader_of(program, weights), device);
        });
    }

    Runner<Device, Allocator> runner_;
    std::vector<float> map_;
};

}  // namespace runeline
