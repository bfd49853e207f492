// Finds the lines of text in a whole picture, with one of PP-OCR's detectors.
#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "runeline/io/onnx_lines.hpp"
#include "runeline/models/text_regions.hpp"
#include "runeline/nn/fit_image.hpp"
#include "runeline/nn/runner.hpp"

namespace runeline {

/// The settings of a `TextFinder`. The picture is enlarged until its short side is `min_side`, and shrunk until its
/// long side is `max_side`. One that is higher than that, and than twice its width, is searched in strips.
struct TextFinderOptions {
    Index min_side = 736;
    Index max_side = 2000;
    TextRegionOptions regions = {};
    WeightStorage storage = WeightStorage::full;
};

/// The graph of a text detector: [N, 3, H, W] in, and [N, 1, h, w] probabilities out.
struct ImportedTextFinder {
    ImportedGraph graph;
};

/// Imports a text detector.
/// @throws FileError if the graph is not of that kind.
ImportedTextFinder import_text_finder(const OnnxFile& file);

namespace detail {

/// Searches overlapping strips of that height, and takes each box from the strip whose middle is nearest.
std::vector<TextBox> find_in_strips(const ImageView& image, Index height,
                                    const std::function<std::vector<TextBox>(const ImageView&)>& find);

}  // namespace detail

/// Finds the lines of text in a whole picture. Use one per thread.
template <class Device = Cpu, AllocatorStrategy Allocator = Arena>
class TextFinder {
public:
    /// Loads the weights of an imported graph.
    /// @throws InvalidInput if an option is out of range.
    explicit TextFinder(const ImportedTextFinder& imported, const TextFinderOptions& options = {},
                        Allocator allocator = Allocator(), Device device = {})
        : options_(checked(options)),
          input_(imported.graph.input()),
          runner_{imported.graph.model(device, options.storage, detail::limit_of(allocator)), std::move(allocator),
                  device} {}

    /// Imports and loads an ONNX file.
    /// @throws FileError
    explicit TextFinder(const std::filesystem::path& path, const TextFinderOptions& options = {},
                        Allocator allocator = Allocator(), Device device = {})
        : TextFinder(import_text_finder(OnnxFile(path)), options, std::move(allocator), std::move(device)) {}

    /// The boxes of a picture's lines, in rows from the top.
    /// @throws InvalidInput if the picture is empty.
    std::vector<TextBox> operator()(const ImageView& image) {
        detail::check_image(image);
        return detail::find_in_strips(image, (std::max)(options_.max_side, 2 * image.width),
                                      [this](const ImageView& strip) { return find_in(strip); });
    }

    /// The allocator of the network's activations.
    [[nodiscard]] const Allocator& allocator() const { return runner_.allocator(); }

private:
    std::vector<TextBox> find_in(const ImageView& image) {
        const Index height = input_.height != 0 ? input_.height : scaled_side(image.height, image);
        const Index width = input_.width != 0 ? input_.width : scaled_side(image.width, image);
        Preprocessing preprocessing = detail::paddle_preprocessing(height, 0, 0);
        preprocessing.scaling = image.height > 2 * height ? Scaling::smooth : Scaling::paddle;
        std::vector<float> values(detail::to_size(3 * height * width));
        fit_image(image, preprocessing, {values.data(), {3, height, width}});
        const auto map = runner_(View(values.data(), {1, 3, height, width})).values;
        values.resize(detail::to_size(map.extents().elements()));
        runner_.device().download(values.data(), map.data(), std::span(values).size_bytes());
        return detail::text_boxes({values.data(), {map.extent(2), map.extent(3)}}, image.width, image.height,
                                  options_.regions);
    }

    static const TextFinderOptions& checked(const TextFinderOptions& options) {
        require(options.min_side >= 0 && options.max_side >= 32 && options.max_side <= 16384,
                "min_side must not be negative, and max_side must be from 32 to 16384; got ", options.min_side, " and ",
                options.max_side);
        const TextRegionOptions& regions = options.regions;
        require(regions.threshold >= 0 && regions.threshold <= 1 && regions.min_score >= 0 && regions.min_score <= 1,
                "the threshold and min_score must be from 0 to 1, got ", regions.threshold, " and ", regions.min_score);
        require(regions.expansion >= 0 && regions.expansion <= 100, "the expansion must be from 0 to 100, got ",
                regions.expansion);
        return options;
    }

    /// The detector halves its input five times, so a side is a multiple of 32.
    [[nodiscard]] Index scaled_side(Index side, const ImageView& image) const {
        const double enlarged =
            static_cast<double>(options_.min_side) / static_cast<double>((std::min)(image.width, image.height));
        const double most =
            static_cast<double>(options_.max_side) / static_cast<double>((std::max)(image.width, image.height));
        const double scaled = std::floor(static_cast<double>(side) * (std::min)((std::max)(enlarged, 1.0), most));
        return 32 * std::max<Index>(std::llrint(scaled / 32), 1);
    }

    TextFinderOptions options_;
    Input input_;
    Runner<Device, Allocator> runner_;
};

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/models/detail/text_finder.ipp"
#endif
