// What turns a convolution's sums into its output: the fused pool, the bias and the activation.
#pragma once

#include "runeline/cuda/detail/conv/operands.cuh"
#include "runeline/cuda/detail/ops/pooling.cuh"

namespace runeline::detail::gpu {

struct ConvolutionEpilogue {
    ConvolutionEpilogue() = default;

    ConvolutionEpilogue(const Convolution& convolution, const ConvolutionOperands& call)
        : bias(call.bias),
          activation(convolution.epilogue),
          pools(convolution.pools),
          pool(convolution.pool),
          height(narrow(convolution.rows.outputs(call.input.shape.h))),
          width(narrow(convolution.columns.outputs(call.input.shape.w))),
          input_widths(is_ragged(call.input) ? call.input.widths : nullptr),
          reach(static_cast<int>(convolution.columns.pad_before + convolution.columns.pad_after -
                                 convolution.columns.span())),
          stride(convolution.columns.stride) {}

    /// The output at a place that is not padding, from `read(y, x)`, which gives that sample's and channels' sums.
    template <int Width, class Read>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place, const Read& read) const {
        const Pack<Width> sums =
            pools ? pool_window<Width>(pool.average, window_of(place), read) : read(place.y, place.x);
        return activate<Width>(activation, sum_of(sums, load_or_zero<Width>(bias, place.channel, bias != nullptr)));
    }

    /// A sample that has any output has room for the convolution's window.
    [[nodiscard]] RUNELINE_DEVICE PoolWindow window_of(const Pixel& output) const {
        const int own_width =
            input_widths == nullptr ? width : stride.divide(input_widths[output.sample] + reach).quotient + 1;
        return {pool_range(pool.rows, output.y, height, pool.counts_padding),
                pool_range(pool.columns, output.x, own_width, pool.counts_padding)};
    }

    const float* bias = nullptr;
    Activation activation;
    bool pools = false;
    Pooling pool;
    /// The extents of the sums.
    int height = 0;
    int width = 0;
    const std::int32_t* input_widths = nullptr;
    /// The padding less the span of the convolution's columns.
    int reach = 0;
    Divisor stride;
};

/// The output from `count` tensors of partial sums that follow one another in memory.
struct FinishedSums {
    ConvolutionEpilogue epilogue;
    InValues parts;
    Shape shape;
    int count = 1;
    /// Sums in fp16 may have overflowed where nobody looked.
    OverflowReport overflow = {};

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        return epilogue.at<Width>(place, [&](int y, int x) {
            const Index offset = ((place.sample * shape.h + y) * shape.w + x) * shape.c + place.channel;
            Pack<Width> sum = parts.load<Width>(offset);
#pragma unroll 2
            for (int part = 1; part < count; ++part) {
                sum = sum_of(sum, parts.load<Width>(offset + part * shape.n * shape.h * shape.w * shape.c));
            }
            if (parts.type == DataType::float16) {
                report_overflow<Width>(overflow, sum);
            }
            return sum;
        });
    }
};

}  // namespace runeline::detail::gpu
