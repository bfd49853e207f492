// The kernel behind every operation whose outputs are computed one by one.
#pragma once

#include "runeline/cuda/detail/simt/typed_values.cuh"

namespace runeline::detail::gpu {

/// Whether a tensor may have padding. While a graph is recorded, only the GPU knows the widths.
template <class T>
bool is_ragged(const Tensor<T, CudaSpace>& tensor) {
    return (tensor.widths != nullptr && tensor.host_widths == nullptr) || valid_pixels(tensor) != tensor.shape.pixels();
}

struct Pixel {
    int sample;
    int y;
    int x;
};

/// A pixel and the first of the channels that one thread handles.
struct Place : Pixel {
    int channel;
    /// The index of that channel among the tensor's elements.
    Index offset;
};

/// Finds a tensor's pixels by their number.
struct PixelGrid {
    PixelGrid() = default;

    template <class T>
    explicit PixelGrid(const Tensor<T, CudaSpace>& tensor)
        : count(narrow(tensor.shape.pixels())),
          channels(narrow(tensor.shape.c)),
          width(tensor.shape.w),
          height(tensor.shape.h),
          widths(is_ragged(tensor) ? tensor.widths : nullptr) {}

    [[nodiscard]] RUNELINE_DEVICE Pixel locate(int pixel) const {
        const Division row = width.divide(pixel);
        const Division sample = height.divide(row.quotient);
        return {sample.quotient, sample.remainder, row.remainder};
    }

    [[nodiscard]] RUNELINE_DEVICE Place place(int pixel, int channel) const {
        return {locate(pixel), channel, Index{pixel} * channels + channel};
    }

    [[nodiscard]] RUNELINE_DEVICE bool is_padding(const Pixel& pixel) const {
        return widths != nullptr && pixel.x >= widths[pixel.sample];
    }

    int count = 0;
    int channels = 0;
    Divisor width;
    Divisor height;
    /// Null if there is no padding.
    const std::int32_t* widths = nullptr;
};

/// A rule without `at` leaves all but the padding as it is.
struct KeepValues {};

struct WritePixelsPolicy {
    static constexpr int threads = 256;
};

template <int Width, class Rule>
struct WritePixels {
    static constexpr int threads = WritePixelsPolicy::threads;

    PixelGrid grid;
    Divisor packs_per_pixel;
    int first_pixel;
    int packs;
    OutValues target;
    Gaps gaps;
    Rule rule;

    RUNELINE_DEVICE void operator()() const {
        const int index = block_index() * threads + thread_index();
        if (index >= packs) {
            return;
        }
        const Division pixel = packs_per_pixel.divide(index);
        const Place place = grid.place(first_pixel + pixel.quotient, pixel.remainder * Width);
        const Index own = place.offset + gaps.before(first_pixel + pixel.quotient, place.sample);
        if (grid.is_padding(place)) {
            target.store<Width>({}, own);
        } else if constexpr (!std::is_same_v<Rule, KeepValues>) {
            target.store<Width>(rule.template at<Width>(place), own);
        }
    }
};

template <int Width, class Rule>
void write_packs(const Cuda<>& device, const TypedOutput& target, const Rule& rule, const Gaps& gaps = {}) {
    using Kernel = WritePixels<Width, Rule>;
    const PixelGrid grid(target);
    const Index packs_per_pixel = target.shape.c / Width;
    const Index pixels_per_launch = max_count / packs_per_pixel;
    for (Index first = 0; first < grid.count; first += pixels_per_launch) {
        const Index packs = (std::min)(pixels_per_launch, grid.count - first) * packs_per_pixel;
        launch(device, divide_up(packs, Kernel::threads),
               Kernel{grid, Divisor(packs_per_pixel), narrow(first), narrow(packs), target.values(), gaps, rule});
    }
}

/// Whether every pixel is whole packs of four at their alignment.
inline bool takes_packs(const OutTensor& target, const Gaps& gaps) {
    const bool starts_a_pack = reinterpret_cast<std::uintptr_t>(target.data) % sizeof(Pack<4>) == 0;
    return starts_a_pack && target.shape.c % 4 == 0 && gaps.pixel % 4 == 0 && gaps.sample % 4 == 0;
}

/// Sets `target` to `rule.at<Width>(place)`, four channels at a time if they divide, and its padding to zero.
/// Only `target` decides the width, so a rule that reads at other channels than its own must check their alignment.
template <class Rule>
void write_pixels(const Cuda<>& device, const TypedOutput& target, const Rule& rule, const Gaps& gaps = {}) {
    if (takes_packs(target, gaps)) {
        write_packs<4>(device, target, rule, gaps);
    } else {
        write_packs<1>(device, target, rule, gaps);
    }
}

template <class Engine>
void clear_padding(const Cuda<Engine>& device, const OutTensor& tensor) {
    if (tensor.data != nullptr && is_ragged(tensor)) {
        write_pixels(device, tensor, KeepValues{});
    }
}

}  // namespace runeline::detail::gpu
