// The CTC loss and its gradient on the Cpu device, one item per task, vectorised over the target's states.
//
// States alternate blank, label, blank. Sums are kept as logarithms, since scaled probabilities underflow on long
// targets, and each frame is shifted so that its best state is 0, which keeps float precise at any length.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "runeline/cpu/detail/ops/softmax.hpp"
#include "runeline/cpu/detail/training.hpp"
#include "runeline/memory/detail/workspace.hpp"

namespace runeline::detail {

/// The logarithm of "impossible". It is finite, so that subtracting it from itself gives no NaN.
inline constexpr float impossible = -1e30F;

/// Each row has a margin on both sides, so that a vector can read neighbouring states without bounds checks.
struct CtcWorkspace {
    static constexpr Index margin = max_vector_width;

    /// The loss alone needs only the last two frames' states.
    CtcWorkspace(BumpAllocator& allocator, Index frames, Index longest_target, bool with_gradient)
        : stride(round_up(2 * longest_target + 1, margin) + 2 * margin),
          kept_frames(with_gradient ? frames + 1 : 2),
          largest(allocator.take(frames)),
          log_sums(allocator.take(frames)),
          rows(allocator.take(floats())) {}

    [[nodiscard]] Index floats() const { return (5 + kept_frames) * stride; }

    [[nodiscard]] float* row(Index index) const { return rows + index * stride + margin; }

    /// 0 where a state may be entered from two states back, and `impossible` elsewhere.
    [[nodiscard]] float* skips() const { return row(0); }
    [[nodiscard]] float* emissions() const { return row(1); }
    [[nodiscard]] float* occupancy() const { return row(2); }
    [[nodiscard]] float* beta(Index frame) const { return row(3 + frame % 2); }
    /// Frame -1 is the start.
    [[nodiscard]] float* alpha(Index frame) const { return row(5 + (frame + 1) % kept_frames); }

    Index stride;
    Index kept_frames;
    float* largest;
    float* log_sums;
    float* rows;
};

struct CtcItem {
    const float* logits = nullptr;
    Index frames = 0;
    Index classes = 0;
    std::span<const Label> target;
    Label blank = 0;
    float* gradient = nullptr;
    float gradient_scale = 1;
    CtcWorkspace workspace;

    /// Returns the loss. Writes every frame's gradient if the loss is finite.
    template <class V>
    RUNELINE_INLINE static float run(const CtcItem& item) {
        item.prepare();
        const float loss = item.run_forward<V>();
        if (item.gradient != nullptr && std::isfinite(loss)) {
            item.run_backward<V>();
        }
        return loss;
    }

private:
    [[nodiscard]] Index states() const { return 2 * count_of(target) + 1; }
    [[nodiscard]] Label label_of(Index state) const { return state % 2 == 0 ? blank : target[to_size(state / 2)]; }

    void prepare() const {
        std::fill_n(workspace.rows, workspace.floats(), impossible);
        for (Index state = 3; state < states(); state += 2) {
            workspace.skips()[state] = label_of(state) == label_of(state - 2) ? impossible : 0;
        }
        workspace.alpha(-1)[0] = 0;
        workspace.beta(frames)[states() - 1] = 0;
    }

    void gather_emissions(Index frame) const {
        const float* row = logits + frame * classes;
        for (Index state = 0; state < states(); ++state) {
            const float log_probability = row[label_of(state)] - workspace.largest[frame] - workspace.log_sums[frame];
            workspace.emissions()[state] = (std::max)(log_probability, impossible);
        }
    }

    /// The logarithm of the sum over the three states that `state` is reached from; `way` is -1 or 1.
    template <class V>
    RUNELINE_INLINE V arrivals(const float* row, Index state, Index way) const {
        const V stay = V::load(row + state);
        const V step = V::load(row + state + way);
        const V skip = V::load(row + state + 2 * way) + V::load(workspace.skips() + state + way + 1);
        const V larger = maximum(stay, step);
        const V best = maximum(larger, skip);
        return best +
               logarithm(1.0F + exponential(minimum(stay, step) - best) + exponential(minimum(larger, skip) - best));
    }

    /// Subtracts the best state from all, and returns it.
    template <class V>
    RUNELINE_INLINE float shift_to_zero(float* row) const {
        const float best = row_maximum<V>(row, states());
        for (Index state = 0; state < states(); state += V::width) {
            maximum(impossible, V::load(row + state) - best).store(row + state);
        }
        return best;
    }

    template <class V>
    [[nodiscard]] RUNELINE_INLINE float run_forward() const {
        double log_probability = 0;
        for (Index frame = 0; frame < frames; ++frame) {
            const float* row = logits + frame * classes;
            workspace.largest[frame] = row_maximum<V>(row, classes);
            workspace.log_sums[frame] = std::log(row_exponential_sum<V>(row, classes, workspace.largest[frame]));
            if (std::isnan(workspace.log_sums[frame])) {
                return workspace.log_sums[frame];
            }
            gather_emissions(frame);
            for (Index state = 0; state < states(); state += V::width) {
                const V value =
                    arrivals<V>(workspace.alpha(frame - 1), state, -1) + V::load(workspace.emissions() + state);
                value.store(workspace.alpha(frame) + state);
            }
            log_probability += shift_to_zero<V>(workspace.alpha(frame));
        }
        const float* ends = workspace.alpha(frames - 1) + states() - 2;
        log_probability += (std::max)(ends[0], ends[1]) + std::log1p(std::exp(-std::abs(ends[0] - ends[1])));
        return log_probability < impossible / 2 ? std::numeric_limits<float>::infinity()
                                                : static_cast<float>(0 - (std::min)(log_probability, 0.0));
    }

    template <class V>
    RUNELINE_INLINE void run_backward() const {
        for (Index frame = frames - 1; frame >= 0; --frame) {
            gather_emissions(frame);
            for (Index state = 0; state < states(); state += V::width) {
                const V rest = arrivals<V>(workspace.beta(frame + 1), state, 1);
                (rest + V::load(workspace.alpha(frame) + state)).store(workspace.occupancy() + state);
                (rest + V::load(workspace.emissions() + state)).store(workspace.beta(frame) + state);
            }
            shift_to_zero<V>(workspace.beta(frame));
            write_gradient<V>(frame);
        }
    }

    /// The softmax, less the share of all paths that pass through each class in this frame.
    template <class V>
    RUNELINE_INLINE void write_gradient(Index frame) const {
        float* row = gradient + frame * classes;
        write_exponentials<V>(logits + frame * classes, classes, workspace.largest[frame],
                              gradient_scale * std::exp(-workspace.log_sums[frame]), row);
        float* occupancy = workspace.occupancy();
        const float best = row_maximum<V>(occupancy, states());
        const float share = gradient_scale / row_exponential_sum<V>(occupancy, states(), best);
        write_exponentials<V>(occupancy, round_up(states(), V::width), best, share, occupancy);
        float through_blank = occupancy[0];
        for (Index state = 1; state < states(); state += 2) {
            row[label_of(state)] -= occupancy[state];
            through_blank += occupancy[state + 1];
        }
        row[blank] -= through_blank;
    }
};

RUNELINE_API std::size_t ctc_workspace_bytes(const Cpu& cpu, const CtcTargets& ctc, const Shape& logits,
                                             bool with_gradient) {
    return to_size(cpu.threads()) *
           workspace_bytes_of<CtcWorkspace>(logits.w, ctc.longest_within(logits.w), with_gradient);
}

template <class Lazy>
void run_ctc_loss(const CtcTargets& ctc, const LossContext<Cpu>& call) {
    const Cpu& cpu = *call.device;
    const Shape& shape = call.output.shape;
    const bool with_gradient = call.gradient.data != nullptr;
    const std::size_t bytes = ctc_workspace_bytes(cpu, ctc, shape, with_gradient);
    BumpAllocator allocator(call.workspace);
    const WorkerShares shares(allocator, cpu.threads(), bytes / to_size(cpu.threads()));
    cpu.parallel_for(shape.n, [&](Index index, int worker) {
        const Labels& target = ctc.targets[to_size(index)];
        const Index frames = call.output.width(index);
        float* gradient = with_gradient ? call.gradient.pixel(index, 0, 0) : nullptr;
        call.losses[index] = std::numeric_limits<float>::infinity();
        if (frames_needed(target) <= frames) {
            call.losses[index] = run_kernel<CtcItem>(
                cpu.instruction_set(),
                CtcItem{call.output.pixel(index, 0, 0), frames, shape.c, target, ctc.blank, gradient,
                        call.gradient_scale,
                        lay_out<CtcWorkspace>(shares[worker], frames, count_of(target), with_gradient)});
        }
        if (gradient != nullptr) {
            const Index written = std::isfinite(call.losses[index]) ? frames : 0;
            std::fill(gradient + written * shape.c, gradient + shape.w * shape.c, 0.0F);
        }
    });
}

}  // namespace runeline::detail
