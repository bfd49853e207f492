// Scales and normalises the picture of a line into a network's input.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runeline/cpu/device.hpp"
#include "runeline/ops/detail/line_scaling.hpp"

namespace runeline::detail {

/// The rows of `image` that the network is to see.
/// @throws InvalidInput if it is empty.
ImageView text_rows(const ImageView& image, const Preprocessing& preprocessing);

/// How many runs of inked rows, with blank ones between them, are at least half as high as the highest.
Index count_text_bands(const ImageView& image);

/// Scales and normalises one line at a time. It keeps its workspace from line to line.
class LinePreparer {
public:
    /// `target` is [channels, height, scaled_width(image)], with neighbouring columns adjacent in memory.
    void prepare(const ImageView& image, const Preprocessing& preprocessing, const View<float>& target);

private:
    template <class Visit>
    static void for_each_value(const View<float>& line, Index channel, const Visit& visit);

    void blend_rows(const ImageView& image, PixelFormat format, Index channel, const ResamplingTaps& taps);

    void blend_columns(float* target) const;

    static double mean_of_edge_rows(const View<float>& line);

    static LineShades shades_of(const View<float>& line);

    std::vector<ResamplingTaps> column_taps_;
    std::vector<float> row_;
};

template <>
class LineBatch<Host> {
public:
    static void trim(std::span<ImageView> images, const Preprocessing& preprocessing, const Cpu& cpu);

    /// `images` must not be empty. What follows a line's width is left unwritten, since no layer reads it.
    void fill(std::span<const ImageView> images, const Preprocessing& preprocessing, const Cpu& cpu);

    /// Follows every line by zeros up to the batch's width, for a network that takes no ragged batch.
    void pad_to_widest();

    [[nodiscard]] View<const float> values() const { return view_; }
    [[nodiscard]] std::span<const std::int32_t> widths() const { return widths_; }

private:
    std::vector<float> values_;
    View<float> view_;
    std::vector<std::int32_t> widths_;
    /// One for each thread.
    std::vector<LinePreparer> preparers_;
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/cpu/detail/image/line_image.ipp"
#endif
