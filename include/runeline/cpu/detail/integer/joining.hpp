// Sums and concatenations of 8-bit values.
#pragma once

#include "runeline/cpu/detail/integer/gemm.hpp"

namespace runeline::detail {

struct PackedAddition {
    PackedAddition(BumpAllocator& allocator, const IntegerAddition& addition, Index channels)
        : tables(allocator, addition.output, channels), weights(allocator.take<std::int16_t>(2 * channels)) {}

    RequantizeTables tables;
    /// [input][channel]
    std::int16_t* weights;
};

/// Fills a `SumBlock`. Each pointer is to the strip's first channel.
struct AddCodes {
    const std::uint8_t* first = nullptr;
    const std::uint8_t* second = nullptr;
    const std::int16_t* weights = nullptr;
    Index pixel_stride = 0;
    Index pixels = 0;
    Index channels = 0;
    SumBlock* block = nullptr;

    template <class Integers>
    RUNELINE_INLINE static void run(const AddCodes call) {
        call.add<1>(call.add<IntegerPolicy::panel_channels>(0));
    }

private:
    /// Does whole groups of `Count` channels, which the compiler vectorises, and gives the first channel that is left.
    template <std::size_t Count>
    RUNELINE_INLINE Index add(Index channel) const {  // NOLINT(modernize-use-nodiscard)
        for (; channel + Index{Count} <= channels; channel += Index{Count}) {
            for (Index pixel = 0; pixel < pixels; ++pixel) {
                const Index offset = pixel * pixel_stride + channel;
                std::array<std::int32_t, Count> sums{};
                for (Index lane = 0; lane < Index{Count}; ++lane) {
                    sums[to_size(lane)] = first[offset + lane] * weights[channel + lane] +
                                          second[offset + lane] * weights[pixel_stride + channel + lane];
                }
                std::memcpy(block->sums.data() + pixel * IntegerPolicy::strip_channels + channel, sums.data(),
                            sizeof(sums));
            }
        }
        return channel;
    }
};

inline Requirements requirements(const Cpu& /*cpu*/, const IntegerAddition& addition, const Geometry& geometry) {
    return {workspace_bytes_of<PackedAddition>(addition, geometry.input.c)};
}

inline void pack(const Cpu& /*cpu*/, const IntegerAddition& addition, const Shape& input,
                 std::span<float* const> parameters, void* memory) {
    const auto packed = lay_out<PackedAddition>(memory, addition, input.c);
    packed.tables.pack(parameters.subspan(1), 0, input.c);
    std::transform(parameters[0], parameters[0] + 2 * input.c, packed.weights, [](float weight) {
        constexpr float most = IntegerAddition::largest_weight;
        return static_cast<std::int16_t>((std::min)((std::max)(-most, weight), most));
    });
}

template <class Lazy = void>
void forward(const IntegerAddition& addition, const Forward<Cpu>& call) {
    const Index channels = call.output.shape.c;
    const auto packed = lay_out<PackedAddition>(call.packed, addition, channels);
    const auto* first = static_cast<const std::uint8_t*>(call.inputs[0].data);
    const auto* second = static_cast<const std::uint8_t*>(call.inputs[1].data);
    const IntegerSet set = call.device->integer_set();
    share_runs(*call.device, call.output, [&](const Run& run) {
        SumBlock block;
        std::array<Index, IntegerPolicy::group_pixels> targets{};
        for (Index pixel = run.pixel; pixel < run.pixel + run.count; pixel += IntegerPolicy::group_pixels) {
            const Index pixels = (std::min)(IntegerPolicy::group_pixels, run.pixel + run.count - pixel);
            fill_offsets(targets.data(), pixels, pixel * channels, channels);
            for (Index channel = 0; channel < channels; channel += IntegerPolicy::strip_channels) {
                const Index count = (std::min)(IntegerPolicy::strip_channels, channels - channel);
                const Index start = pixel * channels + channel;
                run_integer_kernel<AddCodes>(set, AddCodes{first + start, second + start, packed.weights + channel,
                                                           channels, pixels, count, &block});
                run_integer_kernel<Requantize>(
                    set, Requantize{&packed.tables, &block, pixels, channel, count, call.output.data, targets.data()});
            }
        }
    });
    clear_output_padding(call);
}

template <class Lazy = void>
void forward(const IntegerConcatenation& /*concatenation*/, const Forward<Cpu>& call) {
    share_runs(*call.device, call.output, [&](const Run& run) {
        std::uint8_t* target = reinterpret_cast<std::uint8_t*>(call.output.data) + run.pixel * call.output.shape.c;
        for (Index pixel = run.pixel; pixel < run.pixel + run.count; ++pixel) {
            for (const AnyTensor& part : call.inputs) {
                target = std::copy_n(static_cast<const std::uint8_t*>(part.data) + pixel * part.shape.c, part.shape.c,
                                     target);
            }
        }
    });
    clear_output_padding(call);
}

}  // namespace runeline::detail
