// The epilogue of every integer kernel, which turns a block of sums into codes or floats.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "runeline/cpu/detail/ops/activation.hpp"
#include "runeline/cpu/detail/simd/integer.hpp"
#include "runeline/memory/detail/workspace.hpp"
#include "runeline/ops/integer.hpp"

namespace runeline::detail {

struct IntegerPolicy {
    /// Weights and tables are padded to whole panels of this many channels.
    static constexpr Index panel_channels = 16;
    /// A block of sums has at most this many channels and pixels. The latter is a multiple of every tile's.
    static constexpr Index strip_channels = 64;
    static constexpr Index group_pixels = 48;
    /// The rows of a task's pixels, which have at most `group_pixels` columns and share each pass over the weights.
    static constexpr Index block_rows = 8;
    static constexpr Index block_pixels = block_rows * group_pixels;
};

/// [pixel][channel of the strip]
struct alignas(64) SumBlock {
    std::array<std::int32_t, IntegerPolicy::group_pixels * IntegerPolicy::strip_channels> sums;
};

inline float clamp_to_codes(float value) {
    return (std::min)((std::max)(0.0F, value), largest_code);
}

/// The parameters of a `Requantization`.
struct RequantizeTables {
    RequantizeTables(BumpAllocator& allocator, const Requantization& form, Index channels)
        : requantization(form), columns(round_up(channels, IntegerPolicy::panel_channels)) {
        for (std::size_t table = 0; table < (form.activates() ? tables.size() : Requantization::factor); ++table) {
            tables[table] = allocator.take(columns);
        }
    }

    /// A table that `parameters` does not reach lets every float pass.
    RUNELINE_COLD void pack(std::span<float* const> parameters, Index first, Index channels) const {
        for (std::size_t table = 0; table < tables.size() && tables[table] != nullptr; ++table) {
            const float usual = table == Requantization::low ? -INFINITY : INFINITY;
            const bool bounds_codes = requantization.result == DataType::uint8 &&
                                      (table == Requantization::low || table == Requantization::high);
            for (Index channel = 0; channel < columns; ++channel) {
                const float value =
                    channel >= channels ? 0 : (table < parameters.size() ? parameters[table][first + channel] : usual);
                tables[table][channel] = bounds_codes ? clamp_to_codes(value) : value;
            }
        }
    }

    Requantization requantization;
    Index columns;
    std::array<float*, 6> tables{};
};

/// Writes at most `count` codes, which must be positive.
template <class Integers>
RUNELINE_INLINE void store_codes(std::uint8_t* target, const Vector<Integers>& values, Index count) {
    if (count >= Integers::width) {
        Integers::store_codes(target, values.lanes);
    } else {
        std::array<std::uint8_t, Integers::width> all{};
        Integers::store_codes(all.data(), values.lanes);
        std::memcpy(target, all.data(), to_size(count));
    }
}

struct Requantize {
    const RequantizeTables* tables = nullptr;
    const SumBlock* block = nullptr;
    Index pixels = 0;
    Index first_channel = 0;
    Index channels = 0;
    void* target = nullptr;
    /// By pixel, the elements from `target` to its channel 0.
    const Index* offsets = nullptr;

    template <class Integers>
    RUNELINE_INLINE static void run(const Requantize call) {
        switch (call.tables->requantization.function) {
        case Function::identity:
            return call.apply<Integers>(std::index_sequence<>());
        case Function::hard_swish:
            return call.apply<Integers>(std::index_sequence<static_cast<std::size_t>(Function::hard_swish)>());
        default:
            return call.write_singly<Integers>(0, AllFunctions());
        }
    }

private:
    /// The tables of one vector of channels, and the functions that may be applied.
    template <class Integers, class Candidates>
    struct TableLanes {
        using V = Vector<Integers>;

        RUNELINE_INLINE void load(const RequantizeTables& from, Index channel) {
            unrolled<count>([&](auto which)
                                RUNELINE_INLINE_LAMBDA { table[which] = V::load(from.tables[which] + channel); });
        }

        /// All but the lower bound.
        RUNELINE_INLINE V operator()(const std::int32_t* sums, const Requantization& form) const {
            V value;
            Integers::load_sums_as_floats(value.lanes, sums);
            value = value * table[Requantization::multiplier] + table[Requantization::bias];
            if constexpr (Candidates::size() != 0) {
                value = activate_one_of(Candidates(), form.function, value, V(form.slope));
                value = value * table[Requantization::factor] + table[Requantization::shift];
            }
            return minimum(value, table[Requantization::high]);
        }

        static constexpr std::size_t count = Candidates::size() == 0 ? 4 : 6;
        std::array<V, count> table;
    };

    template <class Integers, class Candidates>
    RUNELINE_INLINE void apply(Candidates candidates) const {
        Index column = 0;
        if constexpr (requires(std::array<Vector<Integers>, 4> values) {
                          Integers::store_saturated(nullptr, values);
                      }) {
            if (tables->requantization.result == DataType::uint8) {
                column = write_together<Integers, 2>(write_together<Integers, 4>(0, candidates), candidates);
            }
        }
        write_singly<Integers>(column, candidates);
    }

    /// Writes the codes of `Count` vectors at once, for as long as their lower bounds are 0, which saturation gives for
    /// nothing. Returns the first column that is left.
    template <class Integers, std::size_t Count, class Candidates>
    [[nodiscard]] RUNELINE_INLINE Index write_together(Index column, Candidates /*functions*/) const {
        using V = Vector<Integers>;
        const Requantization form = tables->requantization;
        for (; column + Index{Count} * V::width <= channels; column += Index{Count} * V::width) {
            std::array<TableLanes<Integers, Candidates>, Count> lanes;
            V highest_low(0.0F);
            unrolled<Count>([&](auto part) RUNELINE_INLINE_LAMBDA {
                lanes[part].load(*tables, first_channel + column + Index{part} * V::width);
                highest_low = maximum(lanes[part].table[Requantization::low], highest_low);
            });
            if (mask_at_least(highest_low, V(0.5F)) != 0) {
                break;
            }
            std::uint8_t* codes = static_cast<std::uint8_t*>(target) + first_channel + column;
            const std::int32_t* sums = block->sums.data() + column;
            for (Index pixel = 0; pixel < pixels; ++pixel, sums += IntegerPolicy::strip_channels) {
                std::array<V, Count> values;
                unrolled<Count>([&](auto part) RUNELINE_INLINE_LAMBDA {
                    values[part] = lanes[part](sums + part * V::width, form);
                });
                Integers::store_saturated(codes + offsets[pixel], values);
            }
        }
        return column;
    }

    template <class Integers, class Candidates>
    RUNELINE_INLINE void write_singly(Index column, Candidates /*functions*/) const {
        const Requantization form = tables->requantization;
        for (; column < channels; column += Integers::width) {
            TableLanes<Integers, Candidates> lanes;
            lanes.load(*tables, first_channel + column);
            const std::int32_t* sums = block->sums.data() + column;
            for (Index pixel = 0; pixel < pixels; ++pixel, sums += IntegerPolicy::strip_channels) {
                const Vector<Integers> value = maximum(lanes(sums, form), lanes.table[Requantization::low]);
                const Index offset = offsets[pixel] + first_channel + column;
                if (form.result == DataType::uint8) {
                    store_codes(static_cast<std::uint8_t*>(target) + offset, value, channels - column);
                } else {
                    value.store(static_cast<float*>(target) + offset, channels - column);
                }
            }
        }
    }
};

/// Zeroes the pixels past each sample's width in an output of codes or of floats.
inline void clear_output_padding(const Forward<Cpu>& call) {
    const auto [n, c, h, w] = call.output.shape;
    const std::size_t pixel_bytes = to_size(c) * bytes_of(call.output_type);
    auto* bytes = reinterpret_cast<std::byte*>(call.output.data);
    for (Index row = 0; row < n * h && call.output.widths != nullptr; ++row) {
        const Index width = call.output.width(row / h);
        Cpu::clear(bytes + to_size(row * w + width) * pixel_bytes, to_size(w - width) * pixel_bytes);
    }
}

}  // namespace runeline::detail
