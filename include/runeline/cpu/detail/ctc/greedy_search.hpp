// Greedy decoding, a frame at a time: the best class of each, collapsed.
#pragma once

#include <vector>

#include "runeline/cpu/detail/ctc/frame_reader.hpp"

namespace runeline::detail {

struct NarrowSummaries;

class GreedySearch {
public:
    void restart(const DecoderOptions& options);

    void advance(const FrameReader& frame, Index position);

    /// Takes dense frames of a few classes, many at a time, and returns how many. It stops before any that may be
    /// faulty, and takes none if the frames are too wide or timings are wanted.
    Index advance_narrow(InstructionSet set, const float* scores, Index frame_stride, Index frames, Index classes);

    [[nodiscard]] const Labels& labels() const { return labels_; }

    void write(HypothesisList& results) const;

private:
    void add_frames(NarrowSummaries& found, std::size_t count);

    Label blank_ = 0;
    Label previous_ = 0;
    bool timed_ = false;
    ScoreKind kind_ = ScoreKind::logits;
    double log_prob_ = 0;
    /// A further factor of the path's probability, or for logits of its inverse, which saves a logarithm a frame.
    double product_ = 1;
    Labels labels_;
    std::vector<AlignedToken> tokens_;
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/cpu/detail/ctc/greedy_search.ipp"
#endif
