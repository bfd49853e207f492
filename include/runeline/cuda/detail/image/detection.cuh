// A detector's input, and the selection of its detections, on the Cuda device. Only the detections return to the host.
#pragma once

#include "runeline/cuda/detail/simt/collectives.cuh"
#include "runeline/memory/detail/workspace.hpp"
#include "runeline/ops/detection.hpp"

namespace runeline::detail {
namespace gpu {

struct ScalePicture {
    CudaImageView image;
    Index rows;
    Divisor columns;
    float* target;

    RUNELINE_DEVICE void operator()(Index pixel) const {
        const auto [y, x] = columns.divide(static_cast<int>(pixel));
        write_detector_pixel(image, Neighbours(y, rows, image.height), Neighbours(x, columns.value(), image.width),
                             target + pixel * 3);
    }
};

template <class Engine>
void scale_pictures(const Cuda<Engine>& device, std::span<const CudaImageView> images, const OutTensor& input) {
    for (Index picture = 0; picture < input.shape.n; ++picture) {
        CudaImageView image = images[to_size(picture)];
        image.data = reachable(device, image.data, "the frame");
        for_each_index(device, input.shape.h * input.shape.w,
                       ScalePicture{image, input.shape.h, Divisor(input.shape.w), input.pixel(picture, 0, 0)});
    }
}

/// Pictures on the host are scaled there, since few are smaller than the input.
template <class Engine>
void scale_pictures(const Cuda<Engine>& device, std::span<const ImageView> images, const OutTensor& input) {
    std::vector<float> row(to_size(3 * input.shape.w));
    Upload upload = start_upload(device, input.data);
    for (const ImageView& image : images) {
        for (Index y = 0; y < input.shape.h; ++y) {
            write_detector_row(image, Neighbours(y, input.shape.h, image.height), input.shape.w, row.data());
            upload.append(row.data(), std::span(row).size_bytes());
        }
    }
    upload.finish();
}

/// Hands a block the scores above a threshold one by one, best first and of equal ones the first.
class Ranking {
public:
    RUNELINE_DEVICE Ranking(const float* scores, int count, float threshold)
        : scores_(scores), count_(count), threshold_(threshold) {}

    /// The next score's position, or -1. It is a barrier.
    RUNELINE_DEVICE int next() {
        std::uint64_t best = none;
        for (int index = thread_index(); index < count_; index += block_size()) {
            // A positive float's bits rise with it, so the least key has the highest score and the lowest position.
            const std::uint64_t key =
                std::uint64_t{~__float_as_uint(scores_[index])} << 32U | static_cast<unsigned>(index);
            best = scores_[index] > threshold_ && key > last_ ? lesser(best, key) : best;
        }
        last_ = reduce_in_block<Minimum>(best);
        return last_ == none ? -1 : static_cast<int>(last_ & 0xFFFFFFFFU);
    }

private:
    static constexpr std::uint64_t none = ~std::uint64_t{0};

    const float* scores_;
    int count_;
    float threshold_;
    std::uint64_t last_ = 0;
};

/// A score of 0 ends a list of findings.
struct SelectionArrays {
    SelectionArrays(BumpAllocator& allocator, Index pictures, const DetectionLayout& layout, const Selection& selection)
        : scores(allocator.take(pictures * layout.classes * layout.priors)),
          kept_scores(allocator.take(pictures * (layout.classes - 1) * selection.per_class)),
          kept_corners(allocator.take<Corners>(pictures * (layout.classes - 1) * selection.per_class)),
          findings(allocator.take<Finding>(pictures * selection.most)) {}

    /// [picture][class][prior]
    float* scores;
    /// [picture][class - 1][per_class]
    float* kept_scores;
    Corners* kept_corners;
    /// [picture][most]
    Finding* findings;
};

struct SelectionPolicy {
    static constexpr int threads = 128;
};

struct SelectionProblem {
    const float* outputs;
    const Prior* priors;
    DetectionLayout layout;
    Selection selection;
    SelectionArrays arrays;
};

struct ScorePriors : SelectionProblem {
    RUNELINE_DEVICE void operator()(Index index) const {
        const Index picture = index / layout.priors;
        layout.write_scores(outputs + picture * layout.floats(), index % layout.priors,
                            arrays.scores + picture * layout.classes * layout.priors);
    }
};

/// Non-maximum suppression, a block for each picture and class. Its threads compare a candidate with the kept boxes.
struct SuppressOverlaps : SelectionProblem {
    static constexpr int threads = SelectionPolicy::threads;

    RUNELINE_DEVICE void operator()() const {
        const Index picture = block_index() / (layout.classes - 1);
        const float* scores = arrays.scores + (block_index() + picture + 1) * layout.priors;
        float* kept_scores = arrays.kept_scores + Index{block_index()} * selection.per_class;
        Corners* kept_corners = arrays.kept_corners + Index{block_index()} * selection.per_class;
        Ranking ranking(scores, static_cast<int>(layout.priors), selection.threshold);
        int kept = 0;
        for (int rank = 0, prior = 0; rank < selection.per_class && (prior = ranking.next()) >= 0; ++rank) {
            const Corners corners =
                Corners::decode(priors[prior], outputs + picture * layout.floats() + Index{prior} * 4);
            const bool hidden = is_hidden(corners, kept_corners, kept);
            if (!hidden && thread_index() == 0) {
                kept_scores[kept] = scores[prior];
                kept_corners[kept] = corners;
            }
            kept += hidden ? 0 : 1;
        }
        for (int unused = kept + thread_index(); unused < selection.per_class; unused += threads) {
            kept_scores[unused] = 0;
        }
    }

    [[nodiscard]] RUNELINE_DEVICE bool is_hidden(const Corners& corners, const Corners* better, int count) const {
        bool hidden = false;
        for (int index = thread_index(); index < count; index += threads) {
            hidden = hidden || better[index].overlaps(corners, selection.overlap);
        }
        return __syncthreads_or(hidden ? 1 : 0) != 0;
    }
};

/// Ranks the kept boxes of all classes, with a block for each picture.
struct CollectFindings : SelectionProblem {
    static constexpr int threads = SelectionPolicy::threads;

    RUNELINE_DEVICE void operator()() const {
        const auto count = static_cast<int>((layout.classes - 1) * selection.per_class);
        const Index first = Index{block_index()} * count;
        Finding* findings = arrays.findings + Index{block_index()} * selection.most;
        Ranking ranking(arrays.kept_scores + first, count, 0);
        int rank = 0;
        for (int kept = 0; rank < selection.most && (kept = ranking.next()) >= 0; ++rank) {
            if (thread_index() == 0) {
                findings[rank] = {arrays.kept_scores[first + kept], kept / selection.per_class + 1,
                                  arrays.kept_corners[first + kept]};
            }
        }
        for (int unused = rank + thread_index(); unused < selection.most; unused += threads) {
            findings[unused] = {};
        }
    }
};

}  // namespace gpu

template <>
class Selector<CudaSpace> {
public:
    Selector(const Cuda<>& device, const std::vector<Prior>& priors, Index classes, const Selection& selection)
        : layout_{count_of(priors), classes},
          selection_(selection),
          priors_(device.memory().allocate(std::span(priors).size_bytes())) {
        device.upload(priors_.get(), priors.data(), std::span(priors).size_bytes());
    }

    template <class Engine>
    void select(const Cuda<Engine>& device, const float* outputs, Index pictures) {
        const gpu::SelectionProblem problem{
            outputs, reinterpret_cast<const Prior*>(priors_.get()), layout_, selection_,
            workspace_.lay_out<gpu::SelectionArrays>(device.memory(), pictures, layout_, selection_)};
        for_each_index(device, pictures * layout_.priors, gpu::ScorePriors{problem});
        launch(device, pictures * (layout_.classes - 1), gpu::SuppressOverlaps{problem});
        launch(device, pictures, gpu::CollectFindings{problem});
        findings_.resize(to_size(pictures * selection_.most));
        device.download(findings_.data(), problem.arrays.findings, std::span(findings_).size_bytes());
    }

    [[nodiscard]] std::span<const Finding> findings(Index picture) const {
        const auto first = findings_.begin() + picture * selection_.most;
        return {first,
                std::find_if(first, first + selection_.most, [](const Finding& each) { return each.score == 0; })};
    }

private:
    DetectionLayout layout_;
    Selection selection_;
    Block priors_;
    GrowingBlock workspace_;
    std::vector<Finding> findings_;
};

}  // namespace runeline::detail
