// Max and average pooling of 8-bit values.
#pragma once

#include "runeline/cpu/detail/integer/requantize.hpp"

namespace runeline::detail {

/// Pools one run of pixels. Its loops over channels have constant lengths, so the compiler vectorises them.
struct PoolCodes {
    const Pooling* pooling = nullptr;
    Tensor<const std::uint8_t> input;
    Run pixels;
    std::uint8_t* target = nullptr;

    template <class Integers>
    RUNELINE_INLINE static void run(const PoolCodes call) {
        const Index channels = call.input.shape.c;
        const PoolRange rows = pool_range(call.pooling->rows, call.pixels.y, call.input.shape.h, false);
        const Index width = call.input.width(call.pixels.sample);
        const bool average = call.pooling->average;
        for (Index pixel = 0; pixel < call.pixels.count; ++pixel) {
            const PoolRange columns = pool_range(call.pooling->columns, call.pixels.x + pixel, width, false);
            const Window2d window{call.input.pixel(call.pixels.sample, rows.begin, columns.begin), rows.divisor,
                                  columns.divisor, call.input.shape.w * channels, channels};
            std::uint8_t* target = call.target + pixel * channels;
            Index done = average ? 0 : largest<4 * Integers::width>(window, 0, target);
            done = average ? averages<16>(window, done, target) : largest<16>(window, done, target);
            static_cast<void>(average ? averages<1>(window, done, target) : largest<1>(window, done, target));
        }
    }

private:
    struct Window2d {
        const std::uint8_t* start;
        Index rows;
        Index columns;
        Index row_stride;
        Index channels;
    };

    /// Each of these two does whole groups of `Count` channels, and gives the first channel that is left.
    template <std::size_t Count>
    RUNELINE_INLINE static Index largest(const Window2d& window, Index channel, std::uint8_t* target) {
        for (; channel + Index{Count} <= window.channels; channel += Index{Count}) {
            std::array<std::uint8_t, Count> best{};
            for (Index y = 0; y < window.rows; ++y) {
                for (Index x = 0; x < window.columns; ++x) {
                    const std::uint8_t* codes = window.start + y * window.row_stride + x * window.channels + channel;
                    for (std::size_t lane = 0; lane < Count; ++lane) {
                        best[lane] = greater(best[lane], codes[lane]);
                    }
                }
            }
            std::memcpy(target + channel, best.data(), Count);
        }
        return channel;
    }

    /// A float's quotient of such small integers is never rounded up to the next integer.
    template <std::size_t Count>
    RUNELINE_INLINE static Index averages(const Window2d& window, Index channel, std::uint8_t* target) {
        const auto pixels = static_cast<std::int32_t>(window.rows * window.columns);
        for (; channel + Index{Count} <= window.channels; channel += Index{Count}) {
            std::array<std::int32_t, Count> sums{};
            for (Index y = 0; y < window.rows; ++y) {
                for (Index x = 0; x < window.columns; ++x) {
                    const std::uint8_t* codes = window.start + y * window.row_stride + x * window.channels + channel;
                    for (std::size_t lane = 0; lane < Count; ++lane) {
                        sums[lane] += codes[lane];
                    }
                }
            }
            for (std::size_t lane = 0; lane < Count; ++lane) {
                const std::int32_t raised = sums[lane] + pixels / 2;
                target[to_size(channel) + lane] =
                    static_cast<std::uint8_t>(static_cast<float>(raised) / static_cast<float>(pixels));
            }
        }
        return channel;
    }
};

template <class Lazy = void>
void forward(const IntegerPooling& pool, const Forward<Cpu>& call) {
    share_runs(*call.device, call.output, [&](const Run& run) {
        std::uint8_t* target = reinterpret_cast<std::uint8_t*>(call.output.data) + run.pixel * call.output.shape.c;
        run_integer_kernel<PoolCodes>(call.device->integer_set(),
                                      PoolCodes{&pool.pooling, call.inputs[0].as<const std::uint8_t>(), run, target});
    });
    clear_output_padding(call);
}

}  // namespace runeline::detail
