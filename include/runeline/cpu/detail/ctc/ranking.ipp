// The two ways in which a `Ranking` places its entries before the insertion sort.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "runeline/cpu/detail/ctc/ranking.hpp"
#include "runeline/cpu/detail/simd/vector.hpp"

namespace runeline::detail {

/// Counts, for each of some distinct floats, how many are greater. The array is padded to whole vectors.
struct CountGreater {
    template <class V>
    RUNELINE_INLINE static void run(const float* values, Index count, float* greater_counts) {
        for (Index first = 0; first < count; first += 2 * V::width) {
            const V lower = V::load(values + first);
            const V upper = V::load(values + first + V::width);
            V above_lower(0.0F);
            V above_upper(0.0F);
            for (Index other = 0; other < count; ++other) {
                above_lower = above_lower.plus_bits(where_greater(V(values[other]), lower, smallest_float, 0.0F));
                above_upper = above_upper.plus_bits(where_greater(V(values[other]), upper, smallest_float, 0.0F));
            }
            above_lower.store(greater_counts + first);
            above_upper.store(greater_counts + first + V::width);
        }
    }

    /// The counts are integers in the floats' bits, since those add in one cycle.
    static constexpr float smallest_float = std::bit_cast<float>(1U);
};

RUNELINE_API void Ranking::place_by_counting(InstructionSet set) {
    constexpr unsigned key_bits = 30 - RankingPolicy::index_bits;
    const unsigned shift = shift_for(key_bits);
    for (std::size_t index = 0; index < size_; ++index) {
        const std::uint64_t distance = (greatest_ - entries_[index].key) >> shift << RankingPolicy::index_bits | index;
        floats_[index] = std::bit_cast<float>(0x7F000000U - static_cast<std::uint32_t>(distance));
    }
    run_kernel<CountGreater>(set, floats_.data(), static_cast<Index>(size_), places_.data());
    for (std::size_t index = 0; index < size_; ++index) {
        sorted_[std::bit_cast<std::uint32_t>(places_[index])] = entries_[index];
    }
}

RUNELINE_API void Ranking::place_in_buckets() {
    const auto bits = static_cast<unsigned>(std::bit_width(size_)) + 1;
    const unsigned shift = shift_for(bits);
    buckets_.assign(std::size_t{1} << bits, 0);
    for (const Ranked& entry : entries()) {
        ++buckets_[(greatest_ - entry.key) >> shift];
    }
    std::uint32_t start = 0;
    std::uint32_t fullest = 0;
    for (std::uint32_t& bucket : buckets_) {
        fullest |= bucket;
        start += std::exchange(bucket, start);
    }
    for (const Ranked& entry : entries()) {
        sorted_[buckets_[(greatest_ - entry.key) >> shift]++] = entry;
    }
    // Insertion would take quadratic time over a crowd of near ties.
    if (fullest >= RankingPolicy::most_counted) {
        std::sort(sorted_.begin(), sorted_.begin() + static_cast<std::ptrdiff_t>(size_),
                  [](const Ranked& one, const Ranked& other) { return one.precedes(other); });
    }
}

}  // namespace runeline::detail
