// Scales a detector's pictures and suppresses overlapping boxes on the CPU.
#pragma once

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "runeline/cpu/detail/image/detection.hpp"

namespace runeline::detail {

RUNELINE_API void scale_pictures(const Cpu& cpu, std::span<const ImageView> images, const Tensor<float>& input) {
    const Index rows = input.shape.h;
    cpu.parallel_for(input.shape.n * rows, [&](Index row, int /*worker*/) {
        const ImageView& image = images[to_size(row / rows)];
        write_detector_row(image, Neighbours(row % rows, rows, image.height), input.shape.w,
                           input.pixel(row / rows, row % rows, 0));
    });
}

RUNELINE_API Selector<Host>::Selector(const Cpu& /*cpu*/, std::vector<Prior> priors, Index classes,
                                      const Selection& selection)
    : layout_{count_of(priors), classes},
      priors_(std::move(priors)),
      selection_(selection),
      scores_(to_size(layout_.priors * classes)) {}

RUNELINE_API void Selector<Host>::select(const Cpu& /*cpu*/, const float* outputs, Index pictures) {
    findings_.resize((std::max)(findings_.size(), to_size(pictures)));
    for (Index picture = 0; picture < pictures; ++picture) {
        select_in(outputs + picture * layout_.floats(), findings_[to_size(picture)]);
    }
}

RUNELINE_API void Selector<Host>::rank_candidates(int most) {
    const auto last = candidates_.begin() + std::min<Index>(most, count_of(candidates_));
    std::partial_sort(candidates_.begin(), last, candidates_.end(), [](const Candidate& one, const Candidate& other) {
        return std::tie(other.score, one.position) < std::tie(one.score, other.position);
    });
    candidates_.erase(last, candidates_.end());
}

RUNELINE_API void Selector<Host>::select_in(const float* output, std::vector<Finding>& best) {
    for (Index prior = 0; prior < layout_.priors; ++prior) {
        layout_.write_scores(output, prior, scores_.data());
    }
    kept_.clear();
    for (int label = 1; label < layout_.classes; ++label) {
        keep_of_class(output, label);
    }
    candidates_.clear();
    for (const Finding& finding : kept_) {
        candidates_.push_back({finding.score, candidates_.size()});
    }
    rank_candidates(selection_.most);
    best.clear();
    for (const Candidate& candidate : candidates_) {
        best.push_back(kept_[candidate.position]);
    }
}

RUNELINE_API void Selector<Host>::keep_of_class(const float* output, int label) {
    candidates_.clear();
    for (std::size_t prior = 0; prior < priors_.size(); ++prior) {
        if (const float score = scores_[to_size(label) * priors_.size() + prior]; score > selection_.threshold) {
            candidates_.push_back({score, prior});
        }
    }
    rank_candidates(selection_.per_class);
    const Index first = count_of(kept_);
    for (const Candidate& candidate : candidates_) {
        const Corners corners = Corners::decode(priors_[candidate.position], output + 4 * candidate.position);
        const auto hides = [&](const Finding& better) { return better.corners.overlaps(corners, selection_.overlap); };
        if (std::none_of(kept_.begin() + first, kept_.end(), hides)) {
            kept_.push_back({candidate.score, label, corners});
        }
    }
}

}  // namespace runeline::detail
