// Depthwise convolution, vectorised over the channels. Its packed weights are [tap][channel], then the bias.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "runeline/cpu/activation.hpp"
#include "runeline/cpu/patches.hpp"
#include "runeline/cpu/sliding_sums.hpp"
#include "runeline/memory/carver.hpp"
#include "runeline/ops/convolution.hpp"

namespace runeline::detail {

/// One run of output pixels. Taps are added in the same order for every pixel, at the edges too.
struct DepthwiseRun {
    InstructionSet set = InstructionSet::baseline;
    const Patches* patches = nullptr;
    const float* packed = nullptr;
    Run pixels;
    float* target = nullptr;
    Clamp clamp;

    template <class V>
    RUNELINE_INLINE static void run(const DepthwiseRun call) {
        const Index channels = call.patches->source.count;
        const Index done = slide<V, 3, 1>(call) + slide<V, 3, 2>(call) + slide<V, 5, 1>(call) + slide<V, 5, 2>(call);
        const Index last = call.pixels.x + call.pixels.count;
        for (Index x = call.pixels.x; x < last && done < channels; x += 4) {
            for (Index channel = done; channel < channels; channel += V::width) {
                sum_pixels<V>(call, x, last - x, channel, std::make_index_sequence<4>());
            }
        }
    }

private:
    /// Does the whole vectors of channels, if the window is this one. Returns the number of channels done.
    template <class V, Index Size, Index Stride>
    RUNELINE_INLINE static Index slide(const DepthwiseRun& call) {
        const PatchAxis columns = call.patches->columns;
        const Window rows = call.patches->rows.window;
        if (columns.window.size != Size || columns.window.stride != Stride || columns.window.dilation != 1 ||
            columns.spread != 1 || call.patches->rows.spread != 1) {
            return 0;
        }
        const Tensor<const float> input = call.patches->source.tensor;
        const Index channels = input.shape.c;
        const Index width = input.width(call.pixels.sample);
        // A whole cache line of channels where the registers allow it, since pixels lie too far apart to stay cached.
        using Sums = SlidingSums<V, Size, Stride, Size == 3 && V::width == 8 ? 2 : 1>;
        for (Index pixel = 0; pixel < call.pixels.count; pixel += Sums::pixels) {
            const Index first = columns.window.source(call.pixels.x + pixel, 0);
            for (Index channel = 0; channel + Sums::width <= channels; channel += Sums::width) {
                Sums sums(call.packed + rows.size * Size * channels + channel);
                for (Index tap_row = 0; tap_row < rows.size; ++tap_row) {
                    if (const Index y = rows.source(call.pixels.y, tap_row); y >= 0 && y < input.shape.h) {
                        sums.add_row(input.pixel(call.pixels.sample, y, 0) + channel, first, width,
                                     call.packed + tap_row * Size * channels + channel, channels);
                    }
                }
                sums.store(call.target + pixel * channels + channel, call.pixels.count - pixel, channels, call.clamp);
            }
        }
        return channels / Sums::width * Sums::width;
    }

    /// Four pixels at once share each weight and hide the latency of the multiply-add.
    template <class V, std::size_t... Pixels>
    RUNELINE_INLINE static void sum_pixels(const DepthwiseRun& call, Index x, Index pixels, Index channel,
                                           std::index_sequence<Pixels...> /*pixels*/) {
        const Patches& patches = *call.patches;
        const Tensor<const float>& input = patches.source.tensor;
        const Index channels = input.shape.c;
        const Index count = channels - channel;
        const Index width = input.width(call.pixels.sample);
        std::array<V, sizeof...(Pixels)> sums;
        ((std::get<Pixels>(sums) = V::load(call.packed + patches.taps() * channels + channel, count)), ...);
        for (Index tap_row = 0; tap_row < patches.rows.window.size && width > 0; ++tap_row) {
            const Index y = patches.rows.source(call.pixels.y, tap_row, input.shape.h);
            for (Index tap = 0; tap < patches.columns.window.size && y >= 0; ++tap) {
                const float* row = input.pixel(call.pixels.sample, y, 0) + channel;
                const V weight =
                    V::load(call.packed + (tap_row * patches.columns.window.size + tap) * channels + channel, count);
                (add_tap(std::get<Pixels>(sums), weight, row, patches.columns.source(x + Index{Pixels}, tap, width),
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

/// Adds one run's products to `sums`, which is laid out like the packed weights.
struct DepthwiseGradientRun {
    const Patches* patches = nullptr;
    const float* gradient = nullptr;
    Run pixels;
    float* sums = nullptr;

    template <class V>
    RUNELINE_INLINE static void run(const DepthwiseGradientRun call) {
        const Index channels = call.patches->source.count;
        for (Index tap = 0; tap <= call.patches->taps(); ++tap) {
            for (Index channel = 0; channel < channels; channel += V::width) {
                float* total = call.sums + tap * channels + channel;
                const V sum = tap < call.patches->taps() ? sum_tap<V>(call, tap, channel) : sum_bias<V>(call, channel);
                (V::load(total, channels - channel) + sum).store(total, channels - channel);
            }
        }
    }

private:
    template <class V>
    RUNELINE_INLINE static V sum_tap(const DepthwiseGradientRun& call, Index tap, Index channel) {
        const Patches& patches = *call.patches;
        const Tensor<const float>& input = patches.source.tensor;
        const Index count = input.shape.c - channel;
        const Index width = input.width(call.pixels.sample);
        const Index y = patches.rows.source(call.pixels.y, tap / patches.columns.window.size, input.shape.h);
        const Index tap_column = tap % patches.columns.window.size;
        V sum(0.0F);
        for (Index offset = 0; offset < call.pixels.count && y >= 0; ++offset) {
            const Index x = patches.columns.source(call.pixels.x + offset, tap_column, width);
            if (x >= 0) {
                sum = multiply_add(V::load(input.pixel(call.pixels.sample, y, x) + channel, count),
                                   V::load(call.gradient + offset * input.shape.c + channel, count), sum);
            }
        }
        return sum;
    }

    template <class V>
    RUNELINE_INLINE static V sum_bias(const DepthwiseGradientRun& call, Index channel) {
        const Index channels = call.patches->source.count;
        V sum(0.0F);
        for (Index offset = 0; offset < call.pixels.count; ++offset) {
            sum = sum + V::load(call.gradient + offset * channels + channel, channels - channel);
        }
        return sum;
    }
};

/// A template, so that the kernel is instantiated only where this is called.
template <class Kernel = DepthwiseRun>
Convolution with_depthwise_kernel(Convolution convolution) {
    convolution.depthwise_kernel = [](const Kernel& call) { run_kernel<Kernel>(call.set, call); };
    return convolution;
}

struct Depthwise {
    static Index packed_floats(const Convolution& convolution) {
        return (convolution.taps() + 1) * convolution.channels;
    }

    static Chunks chunks_of(const Shape& output) { return Chunks::of(output.pixels(), 256, 32); }

    static Requirements needs(const Convolution& convolution, const Geometry& geometry) {
        require(convolution.depthwise_kernel != nullptr, "a depthwise convolution was made without its kernel");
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

    static void convolve(const Cpu& cpu, const Convolution& convolution, const Patches& patches, const float* packed,
                         const Tensor<float>& output) {
        const Activation& epilogue = convolution.epilogue;
        const InstructionSet set = cpu.instruction_set();
        const std::optional<Clamp> clamp = Clamp::of(epilogue);
        write_runs(cpu, output, [&](const Run& run) {
            float* target = start_of(output, run);
            convolution.depthwise_kernel({set, &patches, packed, run, target, clamp.value_or(Clamp{})});
            if (!clamp) {
                activate_span(set, epilogue, target, nullptr, target, run.count * output.shape.c);
            }
        });
    }

    static void add_weight_gradient(const Cpu& cpu, const Patches& patches, const Tensor<const float>& gradient,
                                    float* weight, float* bias, float* workspace) {
        const Index channels = gradient.shape.c;
        const Index taps = patches.taps();
        const Index floats = (taps + 1) * channels;
        const Chunks chunks = chunks_of(gradient.shape);
        cpu.parallel_for(chunks.count, [&](Index chunk, int /*worker*/) {
            float* sums = workspace + chunk * floats;
            std::fill_n(sums, floats, 0.0F);
            for_each_run(gradient, chunks.first(chunk), chunks.last(chunk), [&](const Run& run) {
                run_kernel<DepthwiseGradientRun>(cpu.instruction_set(),
                                                 DepthwiseGradientRun{&patches, start_of(gradient, run), run, sums});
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
        const Patches inputs{all_channels(call.input), {convolution.rows}, {convolution.columns}};
        add_weight_gradient(*call.device, inputs, call.output_gradient, call.parameter_gradients[0],
                            convolution.bias ? call.parameter_gradients[1] : nullptr, workspace);
        if (call.input_gradient.data != nullptr) {
            const Patches gradients{all_channels(call.output_gradient), PatchAxis::transposed(convolution.rows),
                                    PatchAxis::transposed(convolution.columns)};
            pack_taps(convolution, call.parameters[0], true, workspace);
            pack_bias(convolution, nullptr, workspace);
            convolve(*call.device, convolution, gradients, workspace, call.input_gradient);
        }
    }
};

}  // namespace runeline::detail
