// Trims, scales and normalises lines on the CPU.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "runeline/cpu/detail/image/line_image.hpp"
#include "runeline/cpu/detail/image/luma.hpp"
#include "runeline/ops/detail/line_margins.hpp"

namespace runeline::detail {

inline std::vector<float> row_contrasts(const ImageView& image) {
    const InstructionSet set = best_instruction_set();
    std::vector<float> contrasts(to_size(image.height));
    for (Index y = 0; y < image.height; ++y) {
        contrasts[to_size(y)] = static_cast<float>(run_kernel<RowContrast>(set, image, y)) / 1024;
    }
    return contrasts;
}

/// `sums` has room for whole blocks.
inline void add_weighted_luma(const ImageView& image, Index y, float weight, float* sums) {
    const InstructionSet set = best_instruction_set();
    for (Index x = 0; x < image.width; x += Index{luma_block_pixels}, sums += luma_block_pixels) {
        const LumaBlock lumas = run_kernel<ReadLumas>(set, image, x, y);
        for (std::size_t pixel = 0; pixel < lumas.size(); ++pixel) {
            sums[pixel] += weight * (static_cast<float>(lumas[pixel]) / 1024);
        }
    }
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
    row_.assign(to_size(round_up(image.width, Index{luma_block_pixels})), 0.0F);
    for (Index y = taps.first(); y < taps.last(); ++y) {
        const float weight = taps.weight(y);
        if (image.format == PixelFormat::grey || format == PixelFormat::grey) {
            add_weighted_luma(image, y, weight, row_.data());
            continue;
        }
        for (Index x = 0; x < image.width; ++x) {
            row_[to_size(x)] += weight * channel_value(image.row(y) + x * step, image.format, format, channel);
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
