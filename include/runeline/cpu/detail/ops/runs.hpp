// Walks the pixels of a ragged batch in runs, leaving out the padding, and shares them among threads.
#pragma once

#include <algorithm>

#include "runeline/core/tensor.hpp"
#include "runeline/cpu/device.hpp"
#include "runeline/ops/device.hpp"

namespace runeline::detail {

/// Neighbouring pixels of one row. `pixel` is the first one's position among all of the batch's, padding included.
struct Run {
    Index sample = 0;
    Index y = 0;
    Index x = 0;
    Index count = 0;
    Index pixel = 0;
};

/// Calls `visit(run)` for the pixels in [first, last) that are not padding, in order.
template <class T, class Visit>
void for_each_run(const Tensor<T>& tensor, Index first, Index last, const Visit& visit) {
    const Shape& shape = tensor.shape;
    if (first >= last) {
        return;
    }
    const Index row = first / shape.w;
    Run run{row / shape.h, row % shape.h, first % shape.w, 0, first};
    while (run.pixel < last) {
        run.count = (std::min)(tensor.width(run.sample) - run.x, last - run.pixel);
        if (run.count > 0) {
            visit(run);
        }
        run.pixel += shape.w - run.x;
        run.x = 0;
        if (++run.y == shape.h) {
            run.y = 0;
            ++run.sample;
        }
    }
}

/// Zeroes the pixels past each sample's width, on the calling thread.
RUNELINE_NOINLINE inline void clear_padding(const Cpu& /*cpu*/, const Tensor<float>& tensor) {
    if (tensor.widths == nullptr || tensor.data == nullptr) {
        return;
    }
    for (Index sample = 0; sample < tensor.shape.n; ++sample) {
        const Index width = tensor.width(sample);
        for (Index y = 0; y < tensor.shape.h && width < tensor.shape.w; ++y) {
            std::fill(tensor.pixel(sample, y, width), tensor.pixel(sample, y, tensor.shape.w), 0.0F);
        }
    }
}

/// Zeroes the padding of a tensor that is written into a larger one.
inline void clear_padding(const Cpu& cpu, const Tensor<float>& tensor, const Gaps& gaps) {
    if (!gaps.any()) {
        clear_padding(cpu, tensor);
        return;
    }
    const auto [n, c, h, w] = tensor.shape;
    for (Index row = 0; row < n * h; ++row) {
        for (Index pixel = row * w + tensor.width(row / h); pixel < (row + 1) * w; ++pixel) {
            std::fill_n(tensor.data + pixel * c + gaps.before(pixel, row / h), c, 0.0F);
        }
    }
}

struct RunPolicy {
    static constexpr Index floats_per_task = 8192;
    /// Whole rows, where a row is not much more than a task, spare the kernels short runs.
    static constexpr Index most_tasks_per_whole_row = 4;
    /// Longer rows are cut at multiples of this.
    static constexpr Index pixel_multiple = 8;
};

/// Calls `visit(run)` on all threads for the pixels of `tensor` that are not padding.
template <class T, class Visit>
void share_runs(const Cpu& cpu, const Tensor<T>& tensor, const Visit& visit) {
    const Index pixels = tensor.shape.pixels();
    const Index wanted = divide_up(RunPolicy::floats_per_task, tensor.shape.c);
    const bool whole_rows = tensor.shape.w > 0 && tensor.shape.w <= RunPolicy::most_tasks_per_whole_row * wanted;
    const Index block = round_up(wanted, whole_rows ? tensor.shape.w : RunPolicy::pixel_multiple);
    cpu.parallel_for(divide_up(pixels, block), [&](Index task, int /*worker*/) {
        for_each_run(tensor, task * block, (std::min)(pixels, (task + 1) * block), visit);
    });
}

/// Calls `visit(run)` on all threads for the pixels of `output`, then zeroes its padding.
template <class Visit>
void write_runs(const Cpu& cpu, const Tensor<float>& output, const Visit& visit) {
    share_runs(cpu, output, visit);
    clear_padding(cpu, output);
}

/// The channels of `run`'s first pixel, in any tensor with the batch size, height and width that it was cut from.
template <class T>
T* start_of(const Tensor<T>& tensor, const Run& run) {
    return tensor.data + run.pixel * tensor.shape.c;
}

/// Cuts a reduction over pixels into chunks. They depend on the shape alone, never on the thread count, so the sum of
/// their results in order is the same on any machine.
struct Chunks {
    Index pixels = 0;
    Index count = 1;

    static Chunks of(Index pixels, Index least_pixels, Index most_chunks) {
        return {pixels, std::clamp<Index>(pixels / least_pixels, 1, most_chunks)};
    }

    [[nodiscard]] Index first(Index chunk) const { return pixels * chunk / count; }
    [[nodiscard]] Index last(Index chunk) const { return first(chunk + 1); }
};

}  // namespace runeline::detail
