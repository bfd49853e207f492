// Greedy decoding's pass over many frames of a few classes, where a call for each frame would cost more than its
// scores.
#pragma once

#include <array>
#include <bit>

#include "runeline/cpu/detail/ctc/row_prefetcher.hpp"
#include "runeline/cpu/detail/simd/math.hpp"
#include "runeline/ops/decoding.hpp"

namespace runeline::detail {

struct NarrowRowPolicy {
    static constexpr Index most_classes = 64;
    static constexpr Index frames = 64;
};

/// By frame: the best class, and what gives its probability. For logits that is the sum of exp(score - largest), and
/// otherwise the largest score.
struct NarrowSummaries {
    std::array<Label, NarrowRowPolicy::frames> best;
    std::array<float, NarrowRowPolicy::frames> scale;
};

struct SummarizeNarrowRows {
    const float* scores = nullptr;
    Index frame_stride = 0;
    Index frames = 0;
    /// Those frames and the ones that follow, of which some are prefetched.
    Index readable = 0;
    Index classes = 0;
    ScoreKind kind = ScoreKind::logits;

    /// Returns false if any frame may be faulty, which `FrameReader` must then judge.
    template <class V>
    RUNELINE_INLINE static bool run(const SummarizeNarrowRows call, NarrowSummaries* found) {
        const bool is_sound = call.find_largest<V>(*found);
        if (is_sound && call.kind == ScoreKind::logits) {
            call.find_best<V, true>(*found);
        } else if (is_sound) {
            call.find_best<V, false>(*found);
        }
        return is_sound;
    }

private:
    static constexpr float lowest = std::numeric_limits<float>::lowest();

    /// Lane `i` of the result joins all the lanes of `vector_of(i)`. That takes a third of the steps of joining each
    /// vector's lanes alone.
    template <class V, class VectorOf, class Join>
    RUNELINE_INLINE static V join_lanes(const VectorOf& vector_of, const Join& join) {
        std::array<V, V::width> vectors;
        for (std::size_t index = 0; index < vectors.size(); ++index) {
            vectors[index] = vector_of(static_cast<Index>(index));
        }
        unrolled<V::width - 1>([&](auto step) RUNELINE_INLINE_LAMBDA {
            const std::array<V, 2> parts =
                deinterleaved(vectors[2 * step % V::width], vectors[(2 * step + 1) % V::width]);
            vectors[step] = join(parts[0], parts[1]);
        });
        return vectors[V::width - 2];
    }

    /// Calls `visit(first class, values)` for each of a frame's vectors. A frame past the end repeats the last.
    template <class V, class Visit>
    RUNELINE_INLINE void for_each_vector(Index frame, float fill, const Visit& visit) const {
        const float* row = scores + (std::min)(frame, frames - 1) * frame_stride;
        if (classes == 2 * V::width) {
            visit(0, V::load(row));
            visit(V::width, V::load(row + V::width));
            return;
        }
        for (Index first = 0; first < classes; first += V::width) {
            visit(first, V::load(row + first, classes - first, fill));
        }
    }

    template <class V>
    RUNELINE_INLINE bool find_largest(NarrowSummaries& found) const {
        const bool is_linear = kind == ScoreKind::probabilities;
        const float most = kind == ScoreKind::logits ? -lowest : score_tolerance + (is_linear ? 1.0F : 0.0F);
        const float least = is_linear ? (std::numeric_limits<float>::min)() : lowest;
        const float floor = is_linear ? 0 : -std::numeric_limits<float>::infinity();
        constexpr unsigned all_lanes = (1U << unsigned{V::width}) - 1;
        unsigned is_sound = all_lanes;
        for (Index first = 0; first < frames; first += V::width) {
            const auto maxima_of = [&](Index frame) RUNELINE_INLINE_LAMBDA {
                V top(floor);
                for_each_vector<V>(first + frame, floor, [&](Index /*label*/, const V& values) RUNELINE_INLINE_LAMBDA {
                    is_sound &= mask_at_least(values, V(floor));
                    top = maximum(values, top);
                });
                return top;
            };
            const V largest = join_lanes<V>(
                maxima_of, [](const V& one, const V& other) RUNELINE_INLINE_LAMBDA { return maximum(one, other); });
            is_sound &= mask_at_least(V(most), largest) & mask_at_least(largest, V(least));
            largest.store(&found.scale[to_size(first)]);
        }
        return is_sound == all_lanes;
    }

    template <class V, bool Normalizes>
    RUNELINE_INLINE void find_best(NarrowSummaries& found) const {
        const auto terms_of = [&](Index frame) RUNELINE_INLINE_LAMBDA {
            const V largest(found.scale[to_size(frame)]);
            const float* const coming =
                scores + (std::min)(frame + NarrowRowPolicy::frames, readable - 1) * frame_stride;
            V sum(0.0F);
            std::uint64_t reaching = 0;
            for_each_vector<V>(frame, lowest, [&](Index label, const V& values) RUNELINE_INLINE_LAMBDA {
                prefetch_to_first_level(coming + label);
                reaching |= std::uint64_t{mask_at_least(values, largest)} << label;
                if constexpr (Normalizes) {
                    sum = add_exponential(values - largest, sum);
                }
            });
            found.best[to_size(frame)] = std::countr_zero(reaching);
            return sum;
        };
        for (Index first = 0; first < frames; first += Normalizes ? V::width : 1) {
            if constexpr (Normalizes) {
                join_lanes<V>([&](Index frame) RUNELINE_INLINE_LAMBDA { return terms_of(first + frame); },
                              [](const V& one, const V& other) RUNELINE_INLINE_LAMBDA { return one + other; })
                    .store(&found.scale[to_size(first)]);
            } else {
                terms_of(first);
            }
        }
    }
};

}  // namespace runeline::detail
