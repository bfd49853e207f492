// The SIMD passes over one frame of CTC scores.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "runeline/cpu/detail/ctc/frame_row.hpp"
#include "runeline/cpu/detail/ctc/ranking.hpp"
#include "runeline/cpu/detail/ops/softmax.hpp"
#include "runeline/cpu/detail/simd/vector.hpp"
#include "runeline/ops/ctc.hpp"

namespace runeline::detail {

/// The one pass over a row's memory. It fills the row's maxima and gives its summary.
struct SummarizeRow {
    template <class V>
    RUNELINE_INLINE static RowSummary run(const BlockedRow row, ScoreKind kind, RowPrefetcher* next) {
        constexpr Index block = FrameScanPolicy::block_vectors * V::width;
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
    /// Reads the whole blocks in order, starts to prefetch the next row, and returns the number of scores read.
    template <class V>
    RUNELINE_INLINE static Index read_straight(const BlockedRow& row, RowPrefetcher& next, V& sum, V& best) {
        constexpr Index block = FrameScanPolicy::block_vectors * V::width;
        const Index whole = row.classes / block * block;
        const Index lead = (std::min)(FrameScanPolicy::lead_floats, whole);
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

    /// Reads whole blocks in four places at once, starts to prefetch the next row, and returns the number of scores
    /// read.
    template <class V>
    RUNELINE_INLINE static Index read_in_streams(const BlockedRow& row, RowPrefetcher& next, V& sum, V& best) {
        constexpr Index block = FrameScanPolicy::block_vectors * V::width;
        const Index part = row.classes / (PrefetchPolicy::streams * block) * block;
        for (Index first = 0; first < part; first += block) {
            reduce_four<V>(row, first, part, sum, best);
        }
        next = {row.next, PrefetchPolicy::streams * part, part, 0};
        next.prefetch(FrameScanPolicy::head_lines);
        return PrefetchPolicy::streams * part;
    }

    /// Gives the maxima of one block, while the block at `ahead` is prefetched.
    template <class V>
    RUNELINE_INLINE static V reduce_whole(const float* scores, const float* ahead, V& sum) {
        V top(minus_infinity);
        V part(0.0F);
        for (Index offset = 0; offset < FrameScanPolicy::block_vectors * V::width; offset += V::width) {
            prefetch_to_first_level(ahead + offset);
            part = part + take(scores + offset, top);
        }
        sum = sum + part;
        return top;
    }

    template <class V>
    RUNELINE_INLINE static void keep(const V& top, const BlockedRow& row, Index first, V& best) {
        top.store(row.maxima + first / FrameScanPolicy::block_vectors);
        best = maximum(top, best);
    }

    template <class V>
    RUNELINE_INLINE static V take(const float* scores, V& top) {
        const V values = V::load(scores);
        top = maximum(values, top);
        return values;
    }

    /// Keeps the maxima of four whole blocks that lie `part` apart.
    template <class V>
    RUNELINE_INLINE static void reduce_four(const BlockedRow& row, Index first, Index part, V& sum, V& best) {
        std::array<V, PrefetchPolicy::streams> tops{minus_infinity, minus_infinity, minus_infinity, minus_infinity};
        for (Index vector = 0; vector < FrameScanPolicy::block_vectors; ++vector) {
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
        constexpr Index block = FrameScanPolicy::block_vectors * V::width;
        Index first = 0;
        while (first + block < row.classes &&
               mask_at_least(V::load(row.maxima + first / FrameScanPolicy::block_vectors), largest) == 0) {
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
        constexpr Index block = FrameScanPolicy::block_vectors * V::width;
        for (Index first = 0; first < call.row.classes; first += block) {
            if (mask_at_least(V::load(call.row.maxima + first / FrameScanPolicy::block_vectors), call.threshold) == 0) {
                continue;
            }
            for (Index part = first; part < (std::min)(first + block, call.row.classes); part += 64) {
                call.add(part, SummarizeRow::mask_of_64<V>(call.row, part, call.threshold, std::min<Index>(block, 64)),
                         *list);
            }
            if (list->size() > 2 * call.wanted + FrameScanPolicy::spare_classes) {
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

/// `SelectClasses` for the few classes that a constraint allows, whose scores have been gathered.
struct SelectGathered {
    static constexpr Index lines_meanwhile = 16;

    /// Padded with minus infinity to a multiple of the widest vector.
    std::span<const float> scores;
    std::span<const Label> labels;
    float threshold = 0;
    std::array<Label, 2> excluded{};
    std::size_t wanted = 0;

    template <class V>
    RUNELINE_INLINE static void run(const SelectGathered call, Ranking* list) {
        const V least((std::max)(call.threshold, call.reached_by_enough<V>()));
        Ranked* end = list->room_for(call.labels.size());
        for (std::size_t first = 0; first < call.labels.size(); first += V::width) {
            for (unsigned mask = mask_at_least(V::load(&call.scores[first]), least); mask != 0; mask &= mask - 1) {
                const std::size_t index = first + to_size(std::countr_zero(mask));
                const Label label = call.labels[index];
                *end = {key_of_score(call.scores[index]), static_cast<std::uint64_t>(label)};
                end += static_cast<int>(label != call.excluded[0]) & static_cast<int>(label != call.excluded[1]);
            }
        }
        list->extend_to(end);
    }

private:
    /// A score that `wanted` classes reach, beside the excluded ones: the greatest that as many of the maxima of 32
    /// columns do.
    template <class V>
    [[nodiscard]] RUNELINE_INLINE float reached_by_enough() const {
        constexpr std::size_t columns = 2 * max_vector_width;
        std::array<float, columns> maxima{};
        for (std::size_t column = 0; column < columns; column += V::width) {
            V top(minus_infinity);
            for (std::size_t first = column; first < scores.size(); first += columns) {
                top = maximum(V::load(&scores[first]), top);
            }
            top.store(&maxima[column]);
        }
        V found(minus_infinity);
        for (std::size_t column = 0; column < columns; column += V::width) {
            const V own = V::load(&maxima[column]);
            std::array<V, 2> below{0.0F, 0.0F};
            for (std::size_t other = 0; other < columns; other += 2) {
                below[0] = where_greater(own, V(maxima[other]), below[0] + 1.0F, below[0]);
                below[1] = where_greater(own, V(maxima[other + 1]), below[1] + 1.0F, below[1]);
            }
            const float most_below = static_cast<float>(columns) - static_cast<float>(wanted + excluded.size());
            found = maximum(where_greater(below[0] + below[1], most_below, minus_infinity, own), found);
        }
        return found.largest();
    }
};

/// Widens 16-bit scores, in runs of a fixed length that the compiler vectorises.
struct WidenRow {
    template <class V, class T>
    RUNELINE_INLINE static void run(const T* scores, Index count, float* target) {
        constexpr std::size_t length = 16;
        Index first = 0;
        for (; first + Index{length} <= count; first += Index{length}) {
            // nvcc would carry the local name `length` into other functions' arrays of these types.
            std::array<std::uint16_t, 16> narrow{};
            std::array<std::uint32_t, 16> wide{};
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
