// Crops, scales and normalises lines that are already on the GPU, in one launch with a block per line.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "runeline/cuda/detail/simt/collectives.cuh"
#include "runeline/memory/detail/workspace.hpp"
#include "runeline/ops/detail/line_margins.hpp"
#include "runeline/ops/detail/line_scaling.hpp"

namespace runeline::detail {
namespace gpu {

struct LineSource {
    CudaImageView image;
    Index scaled_width;
};

struct RowSource {
    CudaImageView image;
    /// Where its rows start among all lines' rows.
    Index first_row;
};

struct MeasureRowsPolicy {
    static constexpr int threads = 512;
};

/// Finds each row's contrast. A block has a line, and a warp a row.
struct MeasureRows {
    static constexpr int threads = MeasureRowsPolicy::threads;

    const RowSource* lines;
    float* contrasts;

    RUNELINE_DEVICE void operator()() const {
        const RowSource line = lines[block_index()];
        for (Index y = warp_index(); y < line.image.height; y += threads / warp_size) {
            float darkest = 255;
            float lightest = 0;
            for (Index x = lane_index(); x < line.image.width; x += warp_size) {
                const float value = luma(line.image.row(y) + x * channels_of(line.image.format), line.image.format);
                darkest = fminf(darkest, value);
                lightest = fmaxf(lightest, value);
            }
            const float contrast = reduce_in_warp<Maximum>(lightest) - reduce_in_warp<Minimum>(darkest);
            if (lane_index() == 0) {
                contrasts[line.first_row + y] = contrast;
            }
        }
    }
};

struct PrepareLinesPolicy {
    static constexpr int threads = 256;
};

/// A thread has whole columns, and reads back only what it wrote once the line's levels are known.
struct PrepareLines {
    static constexpr int threads = PrepareLinesPolicy::threads;

    const LineSource* lines;
    Preprocessing preprocessing;
    /// [line][channel][y][x]
    float* target;
    Index pitch;

    RUNELINE_DEVICE void operator()() const {
        const LineSource line = lines[block_index()];
        const Index rows = channels_of(preprocessing.format) * preprocessing.height;
        float* values = target + block_index() * rows * pitch;
        LineShades own;
        for (Index x = thread_index(); x < line.scaled_width; x += threads) {
            scale_column(line, x, values + x, own);
        }
        const auto columns = static_cast<double>(line.scaled_width * channels_of(preprocessing.format));
        const LineShades shades{reduce_in_block<Minimum>(own.darkest), reduce_in_block<Maximum>(own.lightest),
                                reduce_in_block<Sum>(own.mean) / (columns * static_cast<double>(preprocessing.height)),
                                reduce_in_block<Sum>(own.edge_mean) / (2 * columns)};
        for (Index channel = 0; channel < channels_of(preprocessing.format); ++channel) {
            normalise(LineLevels(preprocessing, shades, channel), line.scaled_width,
                      values + channel * preprocessing.height * pitch);
        }
    }

    /// Applies `levels` to one channel's plane, and zeroes its padding.
    RUNELINE_DEVICE void normalise(const LineLevels& levels, Index width, float* plane) const {
        for (Index x = thread_index(); x < padded_width(preprocessing, width); x += threads) {
            for (Index y = 0; y < preprocessing.height; ++y) {
                plane[y * pitch + x] = x < width ? levels(plane[y * pitch + x]) : 0;
            }
        }
    }

    /// The two means of `shades` are sums here.
    RUNELINE_DEVICE void scale_column(const LineSource& line, Index x, float* column, LineShades& shades) const {
        const ResamplingTaps across(x, line.scaled_width, line.image.width, preprocessing.scaling);
        for (Index y = 0; y < preprocessing.height; ++y) {
            const ResamplingTaps down(y, preprocessing.height, line.image.height, preprocessing.scaling);
            const int edges = (y == 0 ? 1 : 0) + (y == preprocessing.height - 1 ? 1 : 0);
            for (Index channel = 0; channel < channels_of(preprocessing.format); ++channel) {
                const float value = blend(line.image, channel, down, across);
                column[(channel * preprocessing.height + y) * pitch] = value;
                shades = {fminf(shades.darkest, value), fmaxf(shades.lightest, value), shades.mean + value,
                          shades.edge_mean + edges * double{value}};
            }
        }
    }

    [[nodiscard]] RUNELINE_DEVICE float blend(const CudaImageView& image, Index channel, const ResamplingTaps& down,
                                              const ResamplingTaps& across) const {
        float sum = 0;
        for (Index x = across.first(); x < across.last(); ++x) {
            float column = 0;
            for (Index y = down.first(); y < down.last(); ++y) {
                const std::uint8_t* pixel = image.row(y) + x * channels_of(image.format);
                column += down.weight(y) * channel_value(pixel, image.format, preprocessing.format, channel);
            }
            sum += across.weight(x) * column;
        }
        return sum;
    }
};

}  // namespace gpu

template <>
class LineBatch<CudaSpace> {
public:
    /// Cuts off the lines' margins. Their widths depend on that, so it waits for one float a row from the GPU.
    template <class Engine>
    void trim(std::span<CudaImageView> images, const Preprocessing& preprocessing, const Cuda<Engine>& device) {
        if (!preprocessing.trims_margins || images.empty()) {
            return;
        }
        rows_.clear();
        contrasts_.clear();
        for (CudaImageView image : images) {
            image.data = reachable(device, image.data, "the frame");
            rows_.push_back({image, count_of(contrasts_)});
            contrasts_.resize(contrasts_.size() + to_size(image.height));
        }
        const auto [sources, contrasts] =
            workspace_.lay_out<Arrays<gpu::RowSource>>(device.memory(), count_of(rows_), count_of(contrasts_));
        device.upload(sources, rows_.data(), std::span(rows_).size_bytes());
        launch(device, count_of(images), gpu::MeasureRows{sources, contrasts});
        device.download(contrasts_.data(), contrasts, std::span(contrasts_).size_bytes());
        for (std::size_t line = 0; line < images.size(); ++line) {
            const std::span<const float> own(contrasts_.data() + rows_[line].first_row, to_size(images[line].height));
            images[line] = without_margins(images[line], own, preprocessing);
        }
    }

    /// `images` must not be empty. What follows a line's width is left unwritten, since no layer reads it.
    template <class Engine>
    void fill(std::span<const CudaImageView> images, const Preprocessing& preprocessing, const Cuda<Engine>& device) {
        lines_.clear();
        widths_.clear();
        for (CudaImageView image : images) {
            image.data = reachable(device, image.data, "the frame");
            lines_.push_back({image, scaled_width<CudaSpace>(image, preprocessing)});
            widths_.push_back(static_cast<std::int32_t>(padded_width(preprocessing, lines_.back().scaled_width)));
        }
        const Index widest = *std::max_element(widths_.begin(), widths_.end());
        const Extents extents{count_of(images), channels_of(preprocessing.format), preprocessing.height, widest};
        const auto [sources, values] =
            workspace_.lay_out<Arrays<gpu::LineSource>>(device.memory(), extents[0], extents.elements());
        device.upload(sources, lines_.data(), std::span(lines_).size_bytes());
        launch(device, count_of(images), gpu::PrepareLines{sources, preprocessing, values, widest});
        view_ = {values, extents, row_major_strides(extents), device.space()};
    }

    [[nodiscard]] CudaView<const float> values() const { return view_; }
    [[nodiscard]] std::span<const std::int32_t> widths() const { return widths_; }

private:
    template <class Source>
    struct Arrays {
        Arrays(BumpAllocator& allocator, Index lines, Index floats)
            : sources(allocator.take<Source>(lines)), values(allocator.take(floats)) {}

        Source* sources;
        float* values;
    };

    std::vector<gpu::RowSource> rows_;
    std::vector<float> contrasts_;
    std::vector<gpu::LineSource> lines_;
    std::vector<std::int32_t> widths_;
    GrowingBlock workspace_;
    CudaView<const float> view_;
};

}  // namespace runeline::detail
