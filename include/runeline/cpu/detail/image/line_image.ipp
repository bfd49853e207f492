// Trims, scales and normalises lines on the CPU.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "runeline/cpu/detail/image/line_image.hpp"
#include "runeline/ops/detail/line_margins.hpp"

namespace runeline::detail {

inline float contrast_of_row(const ImageView& image, Index y) {
    const std::uint8_t* row = image.row(y);
    int darkest = 255 * 1024;
    int lightest = 0;
    for (Index x = 0; x < image.width; ++x) {
        const int value = fixed_point_luma(row + x * channels_of(image.format), image.format);
        darkest = (std::min)(darkest, value);
        lightest = (std::max)(lightest, value);
    }
    return static_cast<float>(lightest - darkest) / 1024;
}

inline std::vector<float> row_contrasts(const ImageView& image) {
    std::vector<float> contrasts(to_size(image.height));
    for (Index y = 0; y < image.height; ++y) {
        contrasts[to_size(y)] = contrast_of_row(image, y);
    }
    return contrasts;
}

RUNELINE_API ImageView text_rows(const ImageView& image, const Preprocessing& preprocessing) {
    check_image(image);
    if (!preprocessing.trims_margins) {
        return image;
    }
    return without_margins(image, row_contrasts(image), preprocessing);
}

RUNELINE_API Index count_text_bands(const ImageView& image) {
    return InkedRows(row_contrasts(image)).bands();
}

RUNELINE_API void LineBatch<Host>::trim(std::span<ImageView> images, const Preprocessing& preprocessing,
                                        const Cpu& cpu) {
    cpu.parallel_for(count_of(images), [&](Index line, int /*worker*/) {
        images[to_size(line)] = text_rows(images[to_size(line)], preprocessing);
    });
}

RUNELINE_API void LineBatch<Host>::fill(std::span<const ImageView> images, const Preprocessing& preprocessing,
                                        const Cpu& cpu) {
    widths_.clear();
    for (const ImageView& image : images) {
        widths_.push_back(static_cast<std::int32_t>(padded_width(preprocessing, scaled_width(image, preprocessing))));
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

RUNELINE_API void LineBatch<Host>::pad_to_widest() {
    const Index widest = view_.extent(3);
    const Index rows = view_.extent(1) * view_.extent(2);
    for (Index row = 0; row < view_.extent(0) * rows; ++row) {
        std::fill(view_.data() + row * widest + widths_[to_size(row / rows)], view_.data() + (row + 1) * widest, 0.0F);
    }
    std::fill(widths_.begin(), widths_.end(), static_cast<std::int32_t>(widest));
}

RUNELINE_API void LinePreparer::prepare(const ImageView& image, const Preprocessing& preprocessing,
                                        const View<float>& target) {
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

template <class Visit>
void LinePreparer::for_each_value(const View<float>& line, Index channel, const Visit& visit) {
    for (Index y = 0; y < line.extent(1); ++y) {
        std::for_each_n(&line(channel, y, 0), line.extent(2), visit);
    }
}

RUNELINE_API void LinePreparer::blend_rows(const ImageView& image, PixelFormat format, Index channel,
                                           const ResamplingTaps& taps) {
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

RUNELINE_API void LinePreparer::blend_columns(float* target) const {
    for (const ResamplingTaps& taps : column_taps_) {
        float sum = 0;
        for (Index x = taps.first(); x < taps.last(); ++x) {
            sum += taps.weight(x) * row_[to_size(x)];
        }
        *target++ = sum;
    }
}

RUNELINE_API double LinePreparer::mean_of_edge_rows(const View<float>& line) {
    double sum = 0;
    for (Index channel = 0; channel < line.extent(0); ++channel) {
        for (Index x = 0; x < line.extent(2); ++x) {
            sum += double{line(channel, 0, x)} + line(channel, line.extent(1) - 1, x);
        }
    }
    return sum / static_cast<double>(2 * line.extent(0) * line.extent(2));
}

RUNELINE_API LineShades LinePreparer::shades_of(const View<float>& line) {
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

}  // namespace runeline::detail
