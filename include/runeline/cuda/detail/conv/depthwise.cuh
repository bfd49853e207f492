// Depthwise convolution on the Cuda device. It has too little arithmetic per load for a GEMM to pay.
#pragma once

#include "runeline/cuda/detail/conv/convolution.cuh"
#include "runeline/cuda/detail/ops/channel_sums.cuh"

namespace runeline::detail::gpu {

/// The operands of the forward pass, or of the input's gradient, which convolves the output's gradient.
struct DepthwiseProblem {
    InValues image;
    Im2col im2col;
    /// Laid out as [tap][channel].
    const float* filters;
    const float* bias;
    Activation activation;
    OutValues target;
};

struct DepthwisePolicy {
    static constexpr int threads = 128;
    /// The pixels that share one thread's loads of the filters.
    static constexpr int strip_pixels = 4;
};

/// Neighbouring threads take neighbouring channels, and each a strip of pixels that share its loads of the filters.
template <int Width>
struct DepthwiseStrips : DepthwiseProblem {
    static constexpr int threads = DepthwisePolicy::threads;
    static constexpr int strip = DepthwisePolicy::strip_pixels;

    Divisor packs_per_pixel;
    Divisor strips_per_row;
    int count;

    RUNELINE_DEVICE void operator()() const {
        const int index = block_index() * threads + thread_index();
        if (index >= count) {
            return;
        }
        const Division channel = packs_per_pixel.divide(index);
        const Division row = strips_per_row.divide(channel.quotient);
        const PixelGrid& grid = im2col.grid;
        const Place first =
            grid.place(row.quotient * grid.width.value() + row.remainder * strip, channel.remainder * Width);
        const Array<Pack<Width>, strip> sums = sums_from(first);
#pragma unroll
        for (int step = 0; step < strip; ++step) {
            if (const Pixel pixel{first.sample, first.y, first.x + step}; pixel.x < grid.width.value()) {
                target.store<Width>(grid.is_padding(pixel) ? Pack<Width>{} : activate<Width>(activation, sums[step]),
                                    first.offset + Index{step} * grid.channels);
            }
        }
    }

    [[nodiscard]] RUNELINE_DEVICE Array<Pack<Width>, strip> sums_from(const Place& first) const {
        const Pack<Width> shift = load_or_zero<Width>(bias, first.channel, bias != nullptr);
        static_assert(strip == 4);
        Array<Pack<Width>, strip> sums{{shift, shift, shift, shift}};
        for (int tap = 0; tap < im2col.columns; ++tap) {
            const Pack<Width> weight = load<Width>(filters + Index{tap} * im2col.pitch + first.channel);
            const Im2col::Column column = im2col.column_at(tap, first.channel);
#pragma unroll
            for (int step = 0; step < strip; ++step) {
                const Located element = im2col.locate(im2col.row_at({first.sample, first.y, first.x + step}), column);
                const Pack<Width> value = element.present ? image.load<Width>(element.offset) : Pack<Width>{};
                sums[step] =
                    pack_of<Width>([&](int index) { return value[index] * weight[index] + sums[step][index]; });
            }
        }
        return sums;
    }
};

template <int Width>
void launch_strips(const Cuda<>& device, const DepthwiseProblem& problem) {
    using Kernel = DepthwiseStrips<Width>;
    const PixelGrid& grid = problem.im2col.grid;
    const Index packs = grid.channels / Width;
    const Index strips = divide_up(grid.width.value(), Kernel::strip);
    const int count = narrow(grid.count / grid.width.value() * strips * packs);
    launch(device, divide_up(count, Kernel::threads), Kernel{problem, Divisor(packs), Divisor(strips), count});
}

template <class Engine>
void convolve_depthwise(const Cuda<Engine>& device, const DepthwiseProblem& problem) {
    if (problem.im2col.pitch % 4 == 0) {
        launch_strips<4>(device, problem);
    } else {
        launch_strips<1>(device, problem);
    }
}

/// The terms of the weight's gradient, with a separate slice of sums for each tap.
struct DepthwiseTerms {
    template <int Width>
    using State = PlainSums<Width>;

    const float* image;
    Im2col im2col;
    const float* output_gradient;

    template <int Width>
    RUNELINE_DEVICE void add(PlainSums<Width>& sums, const Place& place, int tap) const {
        const Pack<Width> value =
            load_located<Width>(image, im2col.locate(im2col.row_at(place), im2col.column_at(tap, place.channel)));
        const Pack<Width> gradient = load<Width>(output_gradient + place.offset);
        sums.first = pack_of<Width>([&](int index) { return value[index] * gradient[index] + sums.first[index]; });
    }
};

/// The workspace first holds the weight's partial sums, and then the filters in their place.
inline std::size_t depthwise_backward_bytes(const Convolution& convolution, const Shape& output) {
    return to_size(partial_totals_count(output, convolution.taps())) * sizeof(Totals);
}

template <class Engine>
void depthwise_backward(const Cuda<Engine>& device, const Convolution& convolution, const GradientOperands& call) {
    const InTensor& gradient = call.output_gradient;
    if (call.weight_gradient != nullptr) {
        sum_channels(
            device, gradient, convolution.taps(), static_cast<Totals*>(call.workspace),
            DepthwiseTerms{call.input.data, Im2col::of_input(convolution, call.input, gradient), gradient.data},
            AddToGradient{call.weight_gradient, narrow(convolution.taps())});
    }
    if (call.input_gradient.data != nullptr) {
        // nvcc 12.2 does not see a use inside braces.
        [[maybe_unused]] auto* filters = static_cast<float*>(call.workspace);
        transpose(device, {call.weight, filters, 1, convolution.channels, convolution.taps()});
        convolve_depthwise(device, {{gradient.data},
                                    Im2col::of_output(convolution, gradient, call.input_gradient),
                                    filters,
                                    nullptr,
                                    {},
                                    {call.input_gradient.data}});
    }
}

template <class Engine>
Requirements requirements(const Cuda<Engine>& /*device*/, const DepthwiseConvolution& depthwise,
                          const Geometry& geometry) {
    const Convolution& convolution = depthwise.convolution;
    return with_packing({0, 0, 0, depthwise_backward_bytes(convolution, geometry.output)}, convolution, geometry);
}

/// The packed filters are [tap][channel].
template <class Engine>
void pack(const Cuda<Engine>& device, const DepthwiseConvolution& depthwise, const Shape& input,
          std::span<float* const> parameters, void* packed) {
    const Convolution& convolution = depthwise.convolution;
    void* filters = lay_out<PackedFilters>(packed, convolution, input.c).filters;
    transpose(device, {parameters[0], filters, 1, convolution.channels, convolution.taps()});
    pack_bias(device, convolution, input, convolution.bias ? parameters[1] : nullptr, packed);
}

template <class Engine>
void forward(const DepthwiseConvolution& depthwise, const Forward<Cuda<Engine>>& call) {
    const Convolution& convolution = depthwise.convolution;
    const auto arrays = lay_out<PackedFilters>(call.packed, convolution, call.input.shape.c);
    convolve_depthwise(*call.device,
                       {typed_input(call).values(), Im2col::of_input(convolution, call.input, call.output),
                        reinterpret_cast<const float*>(arrays.filters), arrays.bias, convolution.epilogue,
                        typed_output(call).values()});
}

template <class Engine>
void backward(const DepthwiseConvolution& depthwise, const Backward<Cuda<Engine>>& call) {
    depthwise_backward(*call.device, depthwise.convolution, start_backward(depthwise.convolution, call));
}

}  // namespace runeline::detail::gpu
