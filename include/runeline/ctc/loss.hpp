// The CTC loss: for a trainer, and alone on any logits.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "runeline/cpu/detail/training.hpp"
#include "runeline/memory/detail/workspace.hpp"
#include "runeline/ops/ctc.hpp"
#include "runeline/ops/decoding.hpp"

namespace runeline {

/// The loss of one batch for `Trainer::step`: minus the log-probability of each sample's target, from logits.
struct CtcLoss {
    /// One per sample. They must outlive the step. `Trainer::plan` takes none to mean targets as long as can fit.
    std::span<const Labels> targets = {};
    Label blank = 0;

    /// @throws InvalidInput if a target holds the blank or a class that the output lacks.
    void check(Kind kind, const Shape& output) const {
        require(kind == Kind::sequence, "the CTC loss needs a network that ends in a sequence of frames");
        require(detail::count_of(targets) == output.n, "got ", targets.size(), " targets for a batch of ", output.n);
        detail::check_blank(blank, output.c);
        for (Index item = 0; item < output.n; ++item) {
            detail::check_target(targets[detail::to_size(item)], item, blank, output.c);
        }
    }

    template <class Device>
    [[nodiscard]] std::size_t workspace(const Device& device, const Shape& output) const {
        return ctc_workspace_bytes(device, detail::CtcTargets{targets, blank}, output, true);
    }

    template <class Device>
    void operator()(const LossContext<Device>& context) const {
        run_ctc_loss(detail::CtcTargets{targets, blank}, detail::on_innermost(context));
    }

    [[nodiscard]] CtcLoss part(Index first, Index count) const {
        return {targets.subspan(detail::to_size(first), detail::to_size(count)), blank};
    }

    [[nodiscard]] Index frames_needed(Index sample) const {
        return runeline::frames_needed(targets[detail::to_size(sample)]);
    }
};

/// The CTC loss of one item.
struct CtcItemLoss {
    /// Infinite if no path spells the target.
    float loss = 0;
    Index frames = 0;
    Index frames_needed = 0;

    [[nodiscard]] bool feasible() const { return frames_needed <= frames; }
};

/// The CTC loss outside a trainer. Use one per thread; it keeps its buffers from call to call.
template <class Device = Cpu>
class CtcEvaluator {
public:
    using Space = typename Device::Space;

    explicit CtcEvaluator(Device device = {}) : device_(std::move(device)) {}

    /// The loss of each item of dense, row-major [N, T, classes] or [T, classes] logits. Log-probabilities are logits
    /// too. The result lasts until the next call.
    /// @param gradient null, or as large as `logits`: receives the gradient of the sum of the feasible items' losses.
    /// @throws InvalidInput for a wrong shape, length or target, and for NaN or infinite logits.
    std::span<const CtcItemLoss> operator()(const Ragged<const float, Space>& logits, const CtcLoss& loss,
                                            float* gradient = nullptr) {
        const auto scores = detail::checked_scores(logits, loss.blank);
        require(logits.values.strides() == row_major_strides(logits.values.extents()),
                "the CTC loss needs dense, row-major logits; copy them first");
        const Shape shape{scores.values.extent(0), scores.values.extent(2), 1, scores.values.extent(1)};
        loss.check(Kind::sequence, shape);
        const float* const values = prepared(device_, logits.values, "the logits").data();
        if (gradient != nullptr) {
            gradient = prepared(device_, View<float, Space>(gradient, logits.values.extents()), "the gradient").data();
        }
        const detail::CtcTargets targets{loss.targets, loss.blank};
        const Buffers buffers = reserve(shape.n, ctc_workspace_bytes(device_, targets, shape, gradient != nullptr));
        const bool ragged = !scores.lengths.empty();
        device_.upload(buffers.lengths, scores.lengths.data(), scores.lengths.size_bytes());
        const Tensor<const float, Space> output{values, shape, ragged ? buffers.lengths : nullptr,
                                                ragged ? scores.lengths.data() : nullptr};
        const Tensor<float, Space> output_gradient{gradient, shape, output.widths, output.host_widths};
        run_ctc_loss(targets, LossContext<detail::InnermostDevice<Device>>{&device_, output, buffers.losses,
                                                                           output_gradient, 1, buffers.workspace});
        return collect(output, loss, buffers.losses);
    }

private:
    struct Buffers {
        Buffers(detail::BumpAllocator& allocator, Index items, std::size_t workspace_bytes)
            : workspace(allocator.take<std::byte>(static_cast<Index>(workspace_bytes))),
              losses(allocator.take(items)),
              lengths(allocator.take<std::int32_t>(items)) {}

        std::byte* workspace;
        float* losses;
        std::int32_t* lengths;
    };

    Buffers reserve(Index items, std::size_t workspace_bytes) {
        return scratch_.lay_out<Buffers>(device_.memory(), items, workspace_bytes);
    }

    std::span<const CtcItemLoss> collect(const Tensor<const float, Space>& output, const CtcLoss& loss,
                                         const float* losses) {
        losses_.resize(detail::to_size(output.shape.n));
        device_.download(losses_.data(), losses, detail::float_bytes(output.shape.n));
        results_.clear();
        for (const float value : losses_) {
            const Index item = detail::count_of(results_);
            require(!std::isnan(value), "the logits of item ", item,
                    " hold NaN, +infinity or a frame of nothing but -infinity");
            results_.push_back({value, output.host_width(item), loss.frames_needed(item)});
        }
        return results_;
    }

    Device device_;
    detail::GrowingBlock scratch_;
    std::vector<float> losses_;
    std::vector<CtcItemLoss> results_;
};

}  // namespace runeline
