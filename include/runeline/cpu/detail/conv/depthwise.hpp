// Depthwise convolution, vectorised over the channels. Its packed weights are [tap][channel], then the bias.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "runeline/cpu/detail/conv/depthwise_gradient.hpp"
#include "runeline/cpu/detail/conv/depthwise_tile.hpp"
#include "runeline/cpu/detail/conv/im2col.hpp"
#include "runeline/cpu/detail/ops/activation.hpp"
#include "runeline/memory/detail/workspace.hpp"
#include "runeline/ops/convolution.hpp"

namespace runeline::detail {

/// Convolves one run of output pixels. Taps are added in the same order for every pixel, at the edges too.
struct DepthwiseRun {
    const Im2col* im2col = nullptr;
    const float* packed = nullptr;
    Run pixels;
    float* target = nullptr;
    Clamp clamp;
    /// The floats from `target` to the same pixels of the next row, if those are to be convolved too, and otherwise 0.
    Index next_row = 0;

    template <class V>
    RUNELINE_INLINE static void run(DepthwiseRun call) {
        if constexpr (V::width == max_vector_width) {
            if (slide_two_rows<V>(call)) {
                return;
            }
        }
        for (Index rows = call.next_row == 0 ? 1 : 2; rows > 0; --rows) {
            convolve_row<V>(call);
            ++call.pixels.y;
            call.target += rows == 2 ? call.next_row : 0;
        }
    }

private:
    /// A 3x3 window of stride 1 waits for the second-level cache, so where there are registers enough, two output rows
    /// share what they load. Returns false if it does not apply.
    template <class V>
    RUNELINE_INLINE static bool slide_two_rows(const DepthwiseRun& call) {
        const auto is_plain = [](const Im2colAxis& axis) {
            return axis.window.size == 3 && axis.window.stride == 1 && axis.window.dilation == 1 && axis.spread == 1;
        };
        const Tensor<const float> input = call.im2col->source.tensor;
        const Index channels = input.shape.c;
        const Index top = call.im2col->rows.window.source(call.pixels.y, 0);
        if (call.next_row == 0 || !is_plain(call.im2col->rows) || !is_plain(call.im2col->columns) ||
            channels % V::width != 0 || top < -1 || top + 2 >= input.shape.h) {
            return false;
        }
        const Index width = input.width(call.pixels.sample);
        const Index row_floats = input.shape.w * channels;
        using Microkernel = DepthwiseMicrokernel<V, 3, 1, 1>;
        for (Index pixel = 0; pixel < call.pixels.count; pixel += Microkernel::pixels) {
            const Index first = call.im2col->columns.window.source(call.pixels.x + pixel, 0);
            for (Index channel = 0; channel < channels; channel += V::width) {
                const float* weights = call.packed + channel;
                const float* second = input.pixel(call.pixels.sample, top + 1, 0) + channel;
                Microkernel upper(weights + 9 * channels);
                Microkernel lower(weights + 9 * channels);
                if (top >= 0) {
                    upper.add_row(second - row_floats, first, width, weights, channels);
                }
                for (Index row = 0; row < 2; ++row) {
                    upper.add_shared_row(lower, second + row * row_floats, first, width,
                                         weights + 3 * (row + 1) * channels, channels);
                }
                if (top + 3 < input.shape.h) {
                    lower.add_row(second + 2 * row_floats, first, width, weights + 6 * channels, channels);
                }
                float* target = call.target + pixel * channels + channel;
                upper.store(target, call.pixels.count - pixel, channels, call.clamp);
                lower.store(target + call.next_row, call.pixels.count - pixel, channels, call.clamp);
            }
        }
        return true;
    }

    template <class V>
    RUNELINE_INLINE static void convolve_row(const DepthwiseRun& call) {
        const Index channels = call.im2col->source.count;
        const Index done = slide<V, 3, 1>(call) + slide<V, 3, 2>(call) + slide<V, 5, 1>(call) + slide<V, 5, 2>(call);
        const Index last = call.pixels.x + call.pixels.count;
        for (Index x = call.pixels.x; x < last && done < channels; x += DepthwisePolicy::general_pixels) {
            for (Index channel = done; channel < channels; channel += V::width) {
                sum_pixels<V>(call, x, last - x, channel, std::make_index_sequence<DepthwisePolicy::general_pixels>());
            }
        }
    }

    /// Runs the microkernel on whole vectors of channels, if the window has this size and stride. Returns how many
    /// channels it did.
    template <class V, Index Size, Index Stride>
    RUNELINE_INLINE static Index slide(const DepthwiseRun& call) {
        const Im2colAxis columns = call.im2col->columns;
        const Window rows = call.im2col->rows.window;
        if (columns.window.size != Size || columns.window.stride != Stride || columns.window.dilation != 1 ||
            columns.spread != 1 || call.im2col->rows.spread != 1) {
            return 0;
        }
        const Tensor<const float> input = call.im2col->source.tensor;
        const Index channels = input.shape.c;
        const Index width = input.width(call.pixels.sample);
        // A whole cache line of channels where the registers allow it, since pixels lie too far apart to stay cached.
        using Microkernel = DepthwiseMicrokernel<V, Size, Stride, Size == 3 && V::width == 8 ? 2 : 1>;
        for (Index pixel = 0; pixel < call.pixels.count; pixel += Microkernel::pixels) {
            const Index first = columns.window.source(call.pixels.x + pixel, 0);
            for (Index channel = 0; channel + Microkernel::width <= channels; channel += Microkernel::width) {
                Microkernel sums(call.packed + rows.size * Size * channels + channel);
                for (Index tap_row = 0; tap_row < rows.size; ++tap_row) {
                    if (const Index y = rows.source(call.pixels.y, tap_row); y >= 0 && y < input.shape.h) {
                        sums.add_row(input.pixel(call.pixels.sample, y, 0) + channel, first, width,
                                     call.packed + tap_row * Size * channels + channel, channels);
                    }
                }
                sums.store(call.target + pixel * channels + channel, call.pixels.count - pixel, channels, call.clamp);
            }
        }
        return channels / Microkernel::width * Microkernel::width;
    }

    /// Takes any window, and channels that do not fill a vector.
    template <class V, std::size_t... Pixels>
    RUNELINE_INLINE static void sum_pixels(const DepthwiseRun& call, Index x, Index pixels, Index channel,
                                           std::index_sequence<Pixels...> /*pixels*/) {
        const Im2col& im2col = *call.im2col;
        const Tensor<const float>& input = im2col.source.tensor;
        const Index channels = input.shape.c;
        const Index count = channels - channel;
        const Index width = input.width(call.pixels.sample);
        std::array<V, sizeof...(Pixels)> sums;
        ((std::get<Pixels>(sums) = V::load(call.packed + im2col.taps() * channels + channel, count)), ...);
        for (Index tap_row = 0; tap_row < im2col.rows.window.size && width > 0; ++tap_row) {
            const Index y = im2col.rows.source(call.pixels.y, tap_row, input.shape.h);
            for (Index tap = 0; tap < im2col.columns.window.size && y >= 0; ++tap) {
                const float* row = input.pixel(call.pixels.sample, y, 0) + channel;
                const V weight =
                    V::load(call.packed + (tap_row * im2col.columns.window.size + tap) * channels + channel, count);
                (add_tap(std::get<Pixels>(sums), weight, row, im2col.columns.source(x + Index{Pixels}, tap, width),
                         channels, count),
                 ...);
            }
        }
        float* target = call.target + (x - call.pixels.x) * channels + channel;
        ((Index{Pixels} < pixels ? call.clamp(std::get<Pixels>(sums)).store(target + Index{Pixels} * channels, count)
                                 : void()),
         ...);
    }

    template <class V>
    RUNELINE_INLINE static void add_tap(V& sum, const V& weight, const float* row, Index x, Index channels,
                                        Index count) {
        if (x >= 0) {
            sum = multiply_add(V::load(row + x * channels, count), weight, sum);
        }
    }
};

template <class Lazy = void>
struct Depthwise {
    static Index packed_floats(const Convolution& convolution) {
        return (convolution.taps() + 1) * convolution.channels;
    }

    static Chunks chunks_of(const Shape& output) {
        return Chunks::of(output.pixels(), DepthwisePolicy::least_chunk_pixels, DepthwisePolicy::most_chunks);
    }

    static Requirements needs(const Convolution& convolution, const Geometry& geometry) {
        const std::size_t bytes = float_bytes(packed_floats(convolution));
        return {bytes, 0, 0, bytes * to_size(chunks_of(geometry.output).count)};
    }

    static void pack_taps(const Convolution& convolution, const float* weight, bool reverses_taps, float* packed) {
        const Index taps = convolution.taps();
        for (Index channel = 0; channel < convolution.channels; ++channel) {
            for (Index tap = 0; tap < taps; ++tap) {
                const Index source = reverses_taps ? taps - 1 - tap : tap;
                packed[tap * convolution.channels + channel] = weight[channel * taps + source];
            }
        }
    }

    static void pack_bias(const Convolution& convolution, const float* bias, float* packed) {
        for (Index channel = 0; channel < convolution.channels; ++channel) {
            packed[convolution.taps() * convolution.channels + channel] = bias == nullptr ? 0 : bias[channel];
        }
    }

    static void convolve(const Cpu& cpu, const Convolution& convolution, const Im2col& im2col, const float* packed,
                         const Tensor<float>& output) {
        const Activation& epilogue = convolution.epilogue;
        const InstructionSet set = cpu.instruction_set();
        const std::optional<Clamp> clamp = Clamp::of(epilogue);
        Tensor<float> row_pairs = output;
        row_pairs.shape.h = divide_up(output.shape.h, 2);
        share_runs(cpu, row_pairs, [&](Run run) {
            run.y *= 2;
            float* target = output.pixel(run.sample, run.y, run.x);
            const Index next_row = run.y + 1 < output.shape.h ? output.shape.w * output.shape.c : 0;
            run_kernel<DepthwiseRun>(set,
                                     DepthwiseRun{&im2col, packed, run, target, clamp.value_or(Clamp{}), next_row});
            for (Index row = 0; row < (next_row == 0 ? 1 : 2) && !clamp; ++row) {
                float* sums = target + row * next_row;
                activate_span(set, epilogue, sums, nullptr, sums, run.count * output.shape.c);
            }
        });
        clear_padding(cpu, output);
    }

    static void add_weight_gradient(const Cpu& cpu, const Im2col& im2col, const Tensor<const float>& gradient,
                                    float* weight, float* bias, float* workspace) {
        const Index channels = gradient.shape.c;
        const Index taps = im2col.taps();
        const Index floats = (taps + 1) * channels;
        const Chunks chunks = chunks_of(gradient.shape);
        cpu.parallel_for(chunks.count, [&](Index chunk, int /*worker*/) {
            float* sums = workspace + chunk * floats;
            std::fill_n(sums, floats, 0.0F);
            for_each_run(gradient, chunks.first(chunk), chunks.last(chunk), [&](const Run& run) {
                run_kernel<DepthwiseGradientRun>(cpu.instruction_set(),
                                                 DepthwiseGradientRun{&im2col, start_of(gradient, run), run, sums});
            });
        });
        for (Index chunk = 1; chunk < chunks.count; ++chunk) {
            activate_span(cpu.instruction_set(), {}, workspace, workspace + chunk * floats, workspace, floats);
        }
        for (Index index = 0; index < taps * channels; ++index) {
            weight[index % channels * taps + index / channels] += workspace[index];
        }
        if (bias != nullptr) {
            activate_span(cpu.instruction_set(), {}, bias, workspace + taps * channels, bias, channels);
        }
    }

    static void backward(const Convolution& convolution, const Backward<Cpu>& call) {
        auto* workspace = static_cast<float*>(call.workspace);
        const Im2col inputs{all_channels(call.input), {convolution.rows}, {convolution.columns}};
        if (call.parameter_gradients[0] != nullptr) {
            add_weight_gradient(*call.device, inputs, call.output_gradient, call.parameter_gradients[0],
                                convolution.bias ? call.parameter_gradients[1] : nullptr, workspace);
        }
        if (call.input_gradient.data != nullptr) {
            const Im2col gradients{all_channels(call.output_gradient), Im2colAxis::transposed(convolution.rows),
                                   Im2colAxis::transposed(convolution.columns)};
            pack_taps(convolution, call.parameters[0], true, workspace);
            pack_bias(convolution, nullptr, workspace);
            convolve(*call.device, convolution, gradients, workspace, call.input_gradient);
        }
    }
};

inline Requirements requirements(const Cpu& /*cpu*/, const DepthwiseConvolution& depthwise, const Geometry& geometry) {
    return Depthwise<>::needs(depthwise.convolution, geometry);
}

inline void pack(const Cpu& /*cpu*/, const DepthwiseConvolution& depthwise, const Shape& /*input*/,
                 std::span<float* const> parameters, void* packed) {
    const Convolution& convolution = depthwise.convolution;
    Depthwise<>::pack_taps(convolution, parameters[0], false, static_cast<float*>(packed));
    Depthwise<>::pack_bias(convolution, convolution.bias ? parameters[1] : nullptr, static_cast<float*>(packed));
}

template <class Lazy = void>
void forward(const DepthwiseConvolution& depthwise, const Forward<Cpu>& call) {
    const Convolution& convolution = depthwise.convolution;
    Depthwise<>::convolve(*call.device, convolution,
                          {all_channels(call.input), {convolution.rows}, {convolution.columns}},
                          static_cast<const float*>(call.packed), call.output);
}

template <class Lazy = void>
void backward(const DepthwiseConvolution& depthwise, const Backward<Cpu>& call) {
    Depthwise<>::backward(depthwise.convolution, call);
}

}  // namespace runeline::detail
