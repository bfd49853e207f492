// im2col: gathers the inputs under a convolution's windows into the rows of a matrix, a cache-sized block at a time.
#pragma once

#include <algorithm>

#include "runeline/cpu/detail/ops/runs.hpp"
#include "runeline/cpu/detail/simd/vector.hpp"
#include "runeline/ops/window.hpp"

namespace runeline::detail {

/// Neighbouring channels of a tensor: one group of a convolution, or one direction of a recurrent layer.
template <class T>
struct Channels {
    Tensor<T> tensor;
    Index first = 0;
    Index count = 0;
    /// Only the target of a GEMM has gaps, and `at` leaves them out.
    Gaps gaps = {};

    [[nodiscard]] T* at(Index pixel) const { return tensor.data + pixel * tensor.shape.c + first; }
};

template <class T>
Channels<T> all_channels(const Tensor<T>& tensor) {
    return {tensor, 0, tensor.shape.c};
}

/// One axis of a window. The input is read as if its elements stood `spread` apart with zeros between them, which
/// makes the gradient of a strided convolution a convolution too.
struct Im2colAxis {
    Window window;
    Index spread = 1;

    /// The axis of the convolution that takes an output's gradient to the input's, once its taps are reversed.
    static Im2colAxis transposed(const Window& window) {
        return {{window.size, 1, window.span() - 1 - window.pad_before, 0, window.dilation}, window.stride};
    }

    /// The input under a tap, or -1 if that is a zero.
    [[nodiscard]] Index source(Index output, Index tap, Index inputs) const {
        Index position = window.source(output, tap);
        if (spread != 1) {
            position = position % spread == 0 ? position / spread : -1;
        }
        return position >= 0 && position < inputs ? position : -1;
    }
};

/// A matrix that is never stored whole: a row per output pixel, and columns in the order (tap row, tap column,
/// channel).
struct Im2col {
    Channels<const float> source;
    Im2colAxis rows = {};
    Im2colAxis columns = {};

    [[nodiscard]] Index taps() const { return rows.window.size * columns.window.size; }
    [[nodiscard]] Index depth() const { return taps() * source.count; }

    /// Whether the source's pixels are the rows of the matrix as they lie.
    [[nodiscard]] bool are_pixels() const {
        return rows.window == Window{} && columns.window == Window{} && rows.spread == 1 && columns.spread == 1;
    }
};

/// `count` is positive.
template <class V>
RUNELINE_INLINE void copy_floats(const float* source, float* target, Index count) {
    if (count < V::width) {
        // Masked stores are slow on some processors, so the spare lanes spill into the target's slack.
        V::load(source, count).store(target);
        return;
    }
    for (Index offset = 0; offset + V::width < count; offset += V::width) {
        V::load(source + offset).store(target + offset);
    }
    V::load(source + count - V::width).store(target + count - V::width);
}

/// Writes columns [first_depth, first_depth + depth) of the im2col rows of one run of output pixels. Each target row
/// needs `max_vector_width` floats of slack after them.
struct GatherIm2col {
    const Im2col* im2col = nullptr;
    Run pixels;
    Index first_depth = 0;
    Index depth = 0;
    float* target = nullptr;
    Index target_stride = 0;
    /// A constant zero would make each short fill a call of memset, which is a tenth of a small network's training.
    float padding = 0;

    template <class V>
    RUNELINE_INLINE static void run(const GatherIm2col& call) {
        const Index row_depth = call.im2col->columns.window.size * call.im2col->source.count;
        const Index last_depth = call.first_depth + call.depth;
        for (Index tap_row = call.first_depth / row_depth; tap_row * row_depth < last_depth; ++tap_row) {
            const Index first = (std::max)(call.first_depth, tap_row * row_depth);
            const Index last = (std::min)(last_depth, (tap_row + 1) * row_depth);
            gather_row<V>(call, tap_row, first - tap_row * row_depth, last - first,
                          call.target + (first - call.first_depth));
        }
    }

private:
    /// Gathers the part of one tap row that starts `skipped` floats into it and is `count` long.
    template <class V>
    RUNELINE_INLINE static void gather_row(const GatherIm2col call, Index tap_row, Index skipped, Index count,
                                           float* target) {
        const Im2col& im2col = *call.im2col;
        const Shape shape = im2col.source.tensor.shape;
        const Index y = im2col.rows.source(call.pixels.y, tap_row, shape.h);
        const Index width = y < 0 ? 0 : im2col.source.tensor.width(call.pixels.sample);
        const float* row = width == 0 ? nullptr : im2col.source.at((call.pixels.sample * shape.h + y) * shape.w);
        const Window window = im2col.columns.window;
        // Away from the edges, the taps of a plain convolution are one stretch of memory.
        const bool one_stretch = im2col.columns.spread == 1 &&
                                 (window.size == 1 || (window.dilation == 1 && im2col.source.count == shape.c));
        for (Index x = call.pixels.x; x < call.pixels.x + call.pixels.count; ++x, target += call.target_stride) {
            const Index start = window.source(x, 0);
            const bool is_inside = one_stretch && start >= 0 && start + window.size <= width;
            if (is_inside && count < V::width && im2col.source.count == shape.c &&
                (start - width) * shape.c + skipped + V::width <= 0) {
                // A few channels, as in a picture: whole vectors are copied for as long as they lie within the row.
                const Index step = window.stride * shape.c;
                const float* source = row + start * shape.c + skipped;
                const Index room = (std::min)((width - start - window.size) / window.stride,
                                              ((width - start) * shape.c - skipped - V::width) / step);
                const Index last = (std::min)(x + room, call.pixels.x + call.pixels.count - 1);
                for (; x < last; ++x, source += step, target += call.target_stride) {
                    V::load(source).store(target);
                }
                V::load(source).store(target);
            } else if (is_inside) {
                copy_floats<V>(row + start * shape.c + skipped, target, count);
            } else {
                gather_taps<V>(im2col, row, width, x, skipped, count, V(call.padding), target);
            }
        }
    }

    template <class V>
    RUNELINE_INLINE static void gather_taps(const Im2col& im2col, const float* row, Index width, Index x, Index skipped,
                                            Index count, const V& padding, float* target) {
        const Index channels = im2col.source.count;
        Index channel = skipped < channels ? skipped : skipped % channels;
        for (Index tap = skipped < channels ? 0 : skipped / channels; count > 0; ++tap) {
            const Index length = (std::min)(count, channels - channel);
            const Index source = im2col.columns.source(x, tap, width);
            if (source >= 0) {
                copy_floats<V>(row + source * im2col.source.tensor.shape.c + channel, target, length);
            } else {
                for (Index offset = 0; offset < length; offset += V::width) {
                    padding.store(target + offset);
                }
            }
            target += length;
            count -= length;
            channel = 0;
        }
    }
};

/// Gathers the im2col rows of `output`'s pixels in [first, last), without its padding. Returns the number of rows.
template <class T>
Index gather_block(InstructionSet set, GatherIm2col gather, const Tensor<T>& output, Index first, Index last) {
    Index rows = 0;
    for_each_run(output, first, last, [&](const Run& run) {
        gather.pixels = run;
        run_kernel<GatherIm2col>(set, gather);
        gather.target += run.count * gather.target_stride;
        rows += run.count;
    });
    return rows;
}

}  // namespace runeline::detail
