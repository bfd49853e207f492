// The members of `FrameReader` that run SIMD kernels.
#pragma once

#include <limits>
#include <type_traits>

#include "runeline/cpu/detail/ctc/frame_reader.hpp"
#include "runeline/cpu/detail/ctc/frame_scan.hpp"

namespace runeline::detail {

RUNELINE_API void FrameReader::restart(InstructionSet set, ScoreKind kind, Index classes, RowOrder order) {
    set_ = set;
    kind_ = kind;
    row_.classes = classes;
    row_.next = nullptr;
    row_.order = order;
    maxima_.resize(to_size(classes / FrameScanPolicy::block_vectors + max_vector_width));
    row_.maxima = maxima_.data();
}

template <class T>
void FrameReader::read(const T* scores, Index stride, Index item, Index frame) {
    summary_ = run_kernel<SummarizeRow>(set_, row_of(scores, stride), kind_, &next_);
    const float least = kind_ == ScoreKind::probabilities ? 0 : -std::numeric_limits<float>::infinity();
    if (summary_.suspect || !(summary_.largest > least) || fault_of(summary_.largest, kind_) != nullptr) {
        check_frame({row_.scores, to_size(row_.classes)}, kind_, item, frame);
    }
}

RUNELINE_API void FrameReader::select(double least_weight, Label blank, std::size_t most, Ranking& list) const {
    list.clear();
    run_kernel<SelectClasses>(set_, SelectClasses{row_, score_below(least_weight), {blank, summary_.best}, most, set_},
                              &list);
    list.keep_best(most, set_);
}

RUNELINE_API void FrameReader::select_among(std::span<const Label> labels, double least_weight, Label blank,
                                            std::size_t most, Ranking& list) const {
    gathered_.resize(to_size(round_up(count_of(labels), max_vector_width)));
    float* next = gathered_.data();
    for (const Label label : labels) {
        *next++ = row_.scores[label];
    }
    std::fill(next, gathered_.data() + gathered_.size(), minus_infinity);
    prefetch(SelectGathered::lines_meanwhile);
    list.clear();
    run_kernel<SelectGathered>(
        set_, SelectGathered{gathered_, labels, score_below(least_weight), {blank, summary_.best}, most}, &list);
    prefetch(SelectGathered::lines_meanwhile);
    list.keep_best(most, set_);
}

template <class T>
const BlockedRow& FrameReader::row_of(const T* scores, Index stride) {
    row_.scores = as_floats(scores, stride);
    return row_;
}

template <class T>
const float* FrameReader::as_floats(const T* scores, Index stride) {
    if constexpr (std::is_same_v<T, float>) {
        if (stride == 1) {
            return scores;
        }
    }
    converted_.resize(to_size(row_.classes));
    if constexpr (!std::is_same_v<T, float>) {
        if (stride == 1) {
            run_kernel<WidenRow>(set_, scores, row_.classes, converted_.data());
            return converted_.data();
        }
    }
    for (Index label = 0; label < row_.classes; ++label) {
        converted_[to_size(label)] = to_float(scores[label * stride]);
    }
    return converted_.data();
}

}  // namespace runeline::detail
