// Scales and normalises the picture of a line into a network's input.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "runeline/cpu/device.hpp"
#include "runeline/ops/line_margins.hpp"
#include "runeline/ops/line_scaling.hpp"

namespace runeline::detail {

inline float contrast_of_row(const ImageView& image, Index y) {
    float darkest = 255;
    float lightest = 0;
    for (Index x = 0; x < image.width; ++x) {
        const float value = luma(image.row(y) + x * channels_of(image.format), image.format);
        darkest = (std::min)(darkest, value);
        lightest = (std::max)(lightest, value);
    }
    return lightest - darkest;
}

/// The rows of `image` that the network is to see.
/// @throws InvalidInput if it is empty.
inline ImageView text_rows(const ImageView& image, const Preprocessing& preprocessing) {
    check_image(image);
    if (!preprocessing.trims_margins) {
        return image;
    }
    std::vector<float> contrasts(to_size(image.height));
    for (Index y = 0; y < image.height; ++y) {
        contrasts[to_size(y)] = contrast_of_row(image, y);
    }
    return without_margins(image, contrasts, preprocessing);
}

/// Keeps its buffers from line to line.
class LinePreparer {
public:
    /// `target` is [channels, height, scaled_width(image)], with neighbouring columns adjacent in memory.
    void prepare(const ImageView& image, const Preprocessing& preprocessing, const View<float>& target) {
        column_taps_.clear();
        for (Index x = 0; x < target.extent(2); ++x) {
            column_taps_.emplace_back(x, target.extent(2), image.width, preprocessing.scaling);
        }
        for (Index channel = 0; channel < target.extent(0); ++channel) {
            for (Index y = 0; y < target.extent(1); ++y) {
                blend_rows(image, preprocessing.format, channel,
                           ResamplingTaps(y, target.extent(1), image.height, preprocessing.scaling));
                blend_columns(&target(channel, y, 0));
            }
        }
        const LineShades shades = preprocessing.isolates_ink ? shades_of(target) : LineShades{};
        for (Index channel = 0; channel < target.extent(0); ++channel) {
            const LineLevels levels(preprocessing, shades, channel);
            for_each_value(target, channel, [&](float& value) { value = levels(value); });
        }
    }

private:
    template <class Visit>
    static void for_each_value(const View<float>& line, Index channel, const Visit& visit) {
        for (Index y = 0; y < line.extent(1); ++y) {
            std::for_each_n(&line(channel, y, 0), line.extent(2), visit);
        }
    }

    void blend_rows(const ImageView& image, PixelFormat format, Index channel, const ResamplingTaps& taps) {
        const Index step = channels_of(image.format);
        row_.assign(to_size(image.width), 0.0F);
        for (Index y = taps.first(); y < taps.last(); ++y) {
            const float weight = taps.weight(y);
            const std::uint8_t* pixel = image.row(y);
            for (float& sum : row_) {
                sum += weight * channel_value(pixel, image.format, format, channel);
                pixel += step;
            }
        }
    }

    void blend_columns(float* target) const {
        for (const ResamplingTaps& taps : column_taps_) {
            float sum = 0;
            for (Index x = taps.first(); x < taps.last(); ++x) {
                sum += taps.weight(x) * row_[to_size(x)];
            }
            *target++ = sum;
        }
    }

    static double mean_of_edge_rows(const View<float>& line) {
        double sum = 0;
        for (Index channel = 0; channel < line.extent(0); ++channel) {
            for (Index x = 0; x < line.extent(2); ++x) {
                sum += double{line(channel, 0, x)} + line(channel, line.extent(1) - 1, x);
            }
        }
        return sum / static_cast<double>(2 * line.extent(0) * line.extent(2));
    }

    static LineShades shades_of(const View<float>& line) {
        LineShades shades;
        for (Index channel = 0; channel < line.extent(0); ++channel) {
            for_each_value(line, channel, [&](float value) {
                shades.darkest = (std::min)(shades.darkest, value);
                shades.lightest = (std::max)(shades.lightest, value);
                shades.mean += value;
            });
        }
        shades.mean /= static_cast<double>(line.extents().elements());
        shades.edge_mean = mean_of_edge_rows(line);
        return shades;
    }

    std::vector<ResamplingTaps> column_taps_;
    std::vector<float> row_;
};

template <>
class LineBatch<Host> {
public:
    static void trim(std::span<ImageView> images, const Preprocessing& preprocessing, const Cpu& cpu) {
        cpu.parallel_for(count_of(images), [&](Index line, int /*worker*/) {
            images[to_size(line)] = text_rows(images[to_size(line)], preprocessing);
        });
    }

    /// `images` must not be empty. What follows a line's width is left unwritten, since no layer reads it.
    void fill(std::span<const ImageView> images, const Preprocessing& preprocessing, const Cpu& cpu) {
        widths_.clear();
        for (const ImageView& image : images) {
            widths_.push_back(
                static_cast<std::int32_t>(padded_width(preprocessing, scaled_width(image, preprocessing))));
        }
        const Index widest = *std::max_element(widths_.begin(), widths_.end());
        const Extents extents{count_of(images), channels_of(preprocessing.format), preprocessing.height, widest};
        values_.resize((std::max)(values_.size(), to_size(extents.elements())));
        view_ = View<float>(values_.data(), extents);
        preparers_.resize(to_size(cpu.threads()));
        cpu.parallel_for(count_of(images), [&](Index line, int worker) {
            const Index width = scaled_width(images[to_size(line)], preprocessing);
            const View<float> target(&view_(line, 0, 0, 0), {extents[1], extents[2], width},
                                     {view_.stride(1), view_.stride(2), 1});
            for (Index row = 0; row < extents[1] * extents[2]; ++row) {
                std::fill_n(target.data() + row * widest + width, widths_[to_size(line)] - width, 0.0F);
            }
            preparers_[to_size(worker)].prepare(images[to_size(line)], preprocessing, target);
        });
    }

    [[nodiscard]] View<const float> values() const { return view_; }
    [[nodiscard]] std::span<const std::int32_t> widths() const { return widths_; }

private:
    std::vector<float> values_;
    View<float> view_;
    std::vector<std::int32_t> widths_;
    std::vector<LinePreparer> preparers_;
};

}  // namespace runeline::detail
