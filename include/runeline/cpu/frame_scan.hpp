// The SIMD passes over one frame of CTC scores.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "runeline/cpu/ranking.hpp"
#include "runeline/cpu/row_fetcher.hpp"
#include "runeline/cpu/softmax.hpp"
#include "runeline/ops/decoding.hpp"

namespace runeline::detail {

/// A row of scores in blocks of eight vectors, with one vector of lane-wise maxima per block.
struct BlockedRow {
    static constexpr Index block_vectors = 8;

    const float* scores = nullptr;
    Index classes = 0;
    float* maxima = nullptr;
    /// The row that will be read next, if it is known.
    const float* next = nullptr;
    RowOrder order = RowOrder::straight;
};

struct RowSummary {
    float largest = 0;
    /// Of equal scores, the lowest label.
    Label best = 0;
    /// For logits, the sum of exp(score - largest).
    float normalizer = 1;
    /// For probabilities: whether one is negative. Otherwise: whether the sum is NaN, which it is if any score is.
    bool suspect = false;
};

/// The one pass over memory. It fills the maxima.
struct SummarizeRow {
    template <class V>
    RUNELINE_INLINE static RowSummary run(const BlockedRow row, ScoreKind kind, RowFetcher* next) {
        constexpr Index block = BlockedRow::block_vectors * V::width;
        V best(minus_infinity);
        V sum(0.0F);
        Index first = row.order == RowOrder::straight ? read_straight(row, *next, sum, best)
                                                      : read_in_streams(row, *next, sum, best);
        for (; first < row.classes; first += block) {
            keep(reduce_one<V>(row.scores + first, (std::min)(block, row.classes - first), sum), row, first, best);
        }
        RowSummary summary{best.largest()};
        summary.suspect = mask_at_least(sum, sum) != (1U << V::width) - 1 ||
                          (kind == ScoreKind::probabilities && has_negative<V>(row));
        summary.best = find<V>(row, summary.largest);
        if (kind == ScoreKind::logits) {
            summary.normalizer = normalizer_of<V>(row, summary.largest);
        }
        return summary;
    }

private:
    /// These two take whole blocks, start on the next row, and return the number of scores that they have read.
    template <class V>
    RUNELINE_INLINE static Index read_straight(const BlockedRow& row, RowFetcher& next, V& sum, V& best) {
        constexpr Index block = BlockedRow::block_vectors * V::width;
        constexpr Index lead_floats = 1792;
        const Index whole = row.classes / block * block;
        const Index lead = (std::min)(lead_floats, whole);
        const float* const following = row.next == nullptr ? row.scores : row.next;
        for (Index first = 0; first < whole; first += block) {
            const Index wanted = first + lead;
            const float* ahead = wanted <= whole ? row.scores + (std::min)(wanted, row.classes - block)
                                                 : following + (wanted - whole - block);
            keep(reduce_whole<V>(row.scores + first, ahead, sum), row, first, best);
        }
        next = {row.next, whole, 0, (std::max)(lead - block, Index{0})};
        return whole;
    }

    template <class V>
    RUNELINE_INLINE static Index read_in_streams(const BlockedRow& row, RowFetcher& next, V& sum, V& best) {
        constexpr Index block = BlockedRow::block_vectors * V::width;
        constexpr Index head_lines = 24;
        const Index part = row.classes / (row_streams * block) * block;
        for (Index first = 0; first < part; first += block) {
            reduce_four<V>(row, first, part, sum, best);
        }
        next = {row.next, row_streams * part, part, 0};
        next.fetch(head_lines);
        return row_streams * part;
    }

    /// One block, while the one at `ahead` is fetched.
    template <class V>
    RUNELINE_INLINE static V reduce_whole(const float* scores, const float* ahead, V& sum) {
        V top(minus_infinity);
        V part(0.0F);
        for (Index offset = 0; offset < BlockedRow::block_vectors * V::width; offset += V::width) {
            prefetch_to_first_level(ahead + offset);
            part = part + take(scores + offset, top);
        }
        sum = sum + part;
        return top;
    }

    template <class V>
    RUNELINE_INLINE static void keep(const V& top, const BlockedRow& row, Index first, V& best) {
        top.store(row.maxima + first / BlockedRow::block_vectors);
        best = maximum(top, best);
    }

    template <class V>
    RUNELINE_INLINE static V take(const float* scores, V& top) {
        const V values = V::load(scores);
        top = maximum(values, top);
        return values;
    }

    /// Four whole blocks, `part` apart.
    template <class V>
    RUNELINE_INLINE static void reduce_four(const BlockedRow& row, Index first, Index part, V& sum, V& best) {
        std::array<V, row_streams> tops{minus_infinity, minus_infinity, minus_infinity, minus_infinity};
        for (Index vector = 0; vector < BlockedRow::block_vectors; ++vector) {
            const float* scores = row.scores + first + vector * V::width;
            sum = sum + ((take(scores, tops[0]) + take(scores + part, tops[1])) +
                         (take(scores + 2 * part, tops[2]) + take(scores + 3 * part, tops[3])));
        }
        keep(tops[0], row, first, best);
        keep(tops[1], row, first + part, best);
        keep(tops[2], row, first + 2 * part, best);
        keep(tops[3], row, first + 3 * part, best);
    }

    template <class V>
    RUNELINE_INLINE static V reduce_one(const float* scores, Index count, V& sum) {
        V top(minus_infinity);
        for (Index offset = 0; offset < count; offset += V::width) {
            const V value = V::load(scores + offset, count - offset, minus_infinity);
            top = maximum(value, top);
            sum = sum + value;
        }
        return top;
    }

    /// The row is in cache by now, so memory is free to bring the next one.
    template <class V>
    RUNELINE_INLINE static float normalizer_of(const BlockedRow& row, float largest) {
        const float* const following = row.next == nullptr ? row.scores : row.next;
        V even(0.0F);
        V odd(0.0F);
        Index first = 0;
        for (; first + 2 * V::width <= row.classes; first += 2 * V::width) {
            prefetch_to_second_level(following + first);
            prefetch_to_second_level(following + first + V::width);
            even = add_exponential(V::load(row.scores + first) - largest, even);
            odd = add_exponential(V::load(row.scores + first + V::width) - largest, odd);
        }
        for (; first < row.classes; first += V::width) {
            even = add_exponential(V::load(row.scores + first, row.classes - first, minus_infinity) - largest, even);
        }
        return (even + odd).sum();
    }

    template <class V>
    RUNELINE_INLINE static bool has_negative(const BlockedRow& row) {
        V least(0.0F);
        for (Index offset = 0; offset < row.classes; offset += V::width) {
            least = minimum(V::load(row.scores + offset, row.classes - offset), least);
        }
        return mask_at_least(least, 0.0F) != (1U << V::width) - 1;
    }

    template <class V>
    RUNELINE_INLINE static Label find(const BlockedRow& row, float largest) {
        constexpr Index block = BlockedRow::block_vectors * V::width;
        Index first = 0;
        while (first + block < row.classes &&
               mask_at_least(V::load(row.maxima + first / BlockedRow::block_vectors), largest) == 0) {
            first += block;
        }
        for (; first < row.classes; first += 64) {
            if (const std::uint64_t reaching = mask_of_64<V>(row, first, largest); reaching != 0) {
                return static_cast<Label>(first + std::countr_zero(reaching));
            }
        }
        return 0;
    }

public:
    /// A bit for each of up to 64 scores from `first`, set where it reaches a finite threshold.
    template <class V>
    RUNELINE_INLINE static std::uint64_t mask_of_64(const BlockedRow& row, Index first, float threshold,
                                                    Index most = 64) {
        const Index count = (std::min)(row.classes - first, most);
        std::uint64_t mask = 0;
        for (Index offset = 0; offset < count; offset += V::width) {
            mask |= std::uint64_t{mask_at_least(V::load(row.scores + first + offset, count - offset, minus_infinity),
                                                threshold)}
                    << offset;
        }
        return mask;
    }
};

/// A key that orders as the score does.
inline std::uint64_t key_of_score(float score) {
    const auto bits = std::bit_cast<std::uint32_t>(score + 0.0F);
    return bits ^ ((0U - (bits >> 31U)) | 0x80000000U);
}

/// Lists the classes at or above a threshold, with the label as the tie. Only blocks whose maxima reach it are read.
struct SelectClasses {
    BlockedRow row;
    float threshold = 0;
    /// Two labels that are left out.
    std::array<Label, 2> excluded{};
    /// Once there are many more than this, the list is cut to it and the threshold rises.
    std::size_t wanted = 0;
    InstructionSet set = InstructionSet::baseline;

    template <class V>
    RUNELINE_INLINE static void run(SelectClasses call, Ranking* list) {
        constexpr Index block = BlockedRow::block_vectors * V::width;
        for (Index first = 0; first < call.row.classes; first += block) {
            if (mask_at_least(V::load(call.row.maxima + first / BlockedRow::block_vectors), call.threshold) == 0) {
                continue;
            }
            for (Index part = first; part < (std::min)(first + block, call.row.classes); part += 64) {
                call.add(part, SummarizeRow::mask_of_64<V>(call.row, part, call.threshold, std::min<Index>(block, 64)),
                         *list);
            }
            if (list->size() > 2 * call.wanted + 16) {
                call.threshold = call.cut(*list);
            }
        }
    }

private:
    RUNELINE_INLINE void add(Index first, std::uint64_t mask, Ranking& list) const {
        Ranked* end = list.room_for(64);
        for (; mask != 0; mask &= mask - 1) {
            const auto label = static_cast<Label>(first + std::countr_zero(mask));
            *end = {key_of_score(row.scores[label]), static_cast<std::uint64_t>(label)};
            end += static_cast<int>(label != excluded[0]) & static_cast<int>(label != excluded[1]);
        }
        list.extend_to(end);
    }

    /// Later classes lose ties, so the new threshold lies just above the last that is kept.
    RUNELINE_NOINLINE float cut(Ranking& list) const {
        list.keep_best(wanted, set);
        return std::nextafter(row.scores[list[wanted - 1].tie], std::numeric_limits<float>::infinity());
    }
};

/// Widens 16-bit scores, in runs of a fixed length that the compiler vectorises.
struct WidenRow {
    template <class V, class T>
    RUNELINE_INLINE static void run(const T* scores, Index count, float* target) {
        constexpr std::size_t length = 16;
        Index first = 0;
        for (; first + Index{length} <= count; first += Index{length}) {
            std::array<std::uint16_t, length> narrow{};
            std::array<std::uint32_t, length> wide{};
            std::memcpy(narrow.data(), scores + first, sizeof(narrow));
            for (std::size_t index = 0; index < length; ++index) {
                wide[index] =
                    std::is_same_v<T, Half> ? bits_of_half(narrow[index]) : std::uint32_t{narrow[index]} << 16U;
            }
            std::memcpy(target + first, wide.data(), sizeof(wide));
        }
        std::transform(scores + first, scores + count, target + first, [](T score) { return to_float(score); });
    }

    RUNELINE_INLINE static std::uint32_t bits_of_half(std::uint32_t bits) {
        const std::uint32_t magnitude = bits & 0x7FFFU;
        const std::uint32_t subnormal =
            std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<std::int32_t>(magnitude)) * 0x1p-24F);
        const std::uint32_t normal = (magnitude << 13U) + (magnitude >= 0x7C00U ? 224U << 23U : 112U << 23U);
        const std::uint32_t is_subnormal = 0U - static_cast<std::uint32_t>(magnitude < 0x400U);
        return (bits ^ magnitude) << 16U | (subnormal & is_subnormal) | (normal & ~is_subnormal);
    }
};

}  // namespace runeline::detail
