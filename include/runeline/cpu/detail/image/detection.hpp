// A detector's input, and the selection of its detections, on the Cpu device.
#pragma once

#include <span>
#include <vector>

#include "runeline/cpu/device.hpp"
#include "runeline/ops/detection.hpp"

namespace runeline::detail {

void scale_pictures(const Cpu& cpu, std::span<const ImageView> images, const Tensor<float>& input);

template <>
class Selector<Host> {
public:
    Selector(const Cpu& /*cpu*/, std::vector<Prior> priors, Index classes, const Selection& selection);

    void select(const Cpu& /*cpu*/, const float* outputs, Index pictures);

    [[nodiscard]] std::span<const Finding> findings(Index picture) const { return findings_[to_size(picture)]; }

private:
    struct Candidate {
        float score = 0;
        std::size_t position = 0;
    };

    /// Leaves the best `most`, best first.
    void rank_candidates(int most);

    void select_in(const float* output, std::vector<Finding>& best);

    void keep_of_class(const float* output, int label);

    DetectionLayout layout_;
    std::vector<Prior> priors_;
    Selection selection_;
    std::vector<float> scores_;
    std::vector<Candidate> candidates_;
    std::vector<Finding> kept_;
    std::vector<std::vector<Finding>> findings_;
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/cpu/detail/image/detection.ipp"
#endif
