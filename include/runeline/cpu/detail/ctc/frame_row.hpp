// How one frame of CTC scores is laid out for the SIMD passes, and what they find in it.
#pragma once

#include <bit>
#include <cstdint>

#include "runeline/cpu/detail/ctc/row_prefetcher.hpp"
#include "runeline/text/alphabet.hpp"

namespace runeline::detail {

struct FrameScanPolicy {
    /// The vectors in a block, whose maxima let a selection pass over it.
    static constexpr Index block_vectors = 8;
    /// How far ahead a straight read prefetches.
    static constexpr Index lead_floats = 1792;
    /// The cache lines of the next row that a read in streams prefetches when it ends.
    static constexpr Index head_lines = 24;
    /// A selection is cut once it holds this many classes more than twice those wanted.
    static constexpr std::size_t spare_classes = 16;
};

/// A row of scores in blocks of eight vectors, with one vector of lane-wise maxima per block.
struct BlockedRow {
    const float* scores = nullptr;
    Index classes = 0;
    float* maxima = nullptr;
    /// The row that will be read next, if it is known.
    const float* next = nullptr;
    RowOrder order = RowOrder::straight;
};

struct RowSummary {
    float largest = 0;
    /// The class with the largest score; of equal ones, the lowest label.
    Label best = 0;
    /// For logits, the sum of exp(score - largest).
    float normalizer = 1;
    /// For probabilities: whether one is negative. Otherwise: whether the sum is NaN, which it is if any score is.
    bool suspect = false;
};

/// A key that orders as the score does.
inline std::uint64_t key_of_score(float score) {
    const auto bits = std::bit_cast<std::uint32_t>(score + 0.0F);
    return bits ^ ((0U - (bits >> 31U)) | 0x80000000U);
}

}  // namespace runeline::detail
