// The CTC loss and its gradient on the Cuda device, in three launches: normalisers, both sweeps, gradient.
//
// States alternate blank, label, blank, and their rows lie in the workspace, so a target may have any length. Sums are
// logarithms in double, while exp and log see only small differences, in float: precise at any length, and cheap on
// cards that are slow at double.
#pragma once

#include "runeline/cuda/detail/ops/softmax.cuh"
#include "runeline/memory/detail/workspace.hpp"
#include "runeline/ops/ctc.hpp"

namespace runeline::detail::gpu {

/// An item's part of the labels.
struct alignas(8) TargetSpan {
    std::int32_t first;
    /// Negative for a target that does not fit its frames.
    std::int32_t length;
};

/// Chains the positions of a target that hold one class, so that one thread can sum them in order.
struct alignas(8) Repeat {
    /// The next such position, or the target's length.
    std::int32_t next;
    std::int32_t is_first;
};

struct CtcWorkspace {
    /// The loss alone needs only the last two frames' states.
    CtcWorkspace(BumpAllocator& allocator, const Shape& logits, Index longest_target, bool with_gradient)
        : stride(round_up(2 * longest_target + 1, 4)),
          rows_per_item(with_gradient ? logits.w + 2 : 2),
          spans(allocator.take<TargetSpan>(logits.n)),
          labels(allocator.take<Label>(logits.n * longest_target)),
          repeats(allocator.take<Repeat>(with_gradient ? logits.n * longest_target : 0)),
          normalizers(allocator.take<RowNormalizer>(logits.pixels())),
          rows(allocator.take<double>(logits.n * rows_per_item * stride)) {}

    Index stride;
    Index rows_per_item;
    TargetSpan* spans;
    Label* labels;
    Repeat* repeats;
    RowNormalizer* normalizers;
    /// For each item two rows that take turns, then one per frame: its forward sums, and later each state's share.
    double* rows;
};

struct CtcProblem {
    InTensor logits;
    Label blank;
    CtcWorkspace workspace;
    float* losses;
    /// Null if only the losses are wanted.
    float* gradient;
    float gradient_scale;

    [[nodiscard]] RUNELINE_DEVICE double* row(int item, int index) const {
        return workspace.rows + (item * workspace.rows_per_item + index) * workspace.stride;
    }
};

struct NormalizeFrames : CtcProblem {
    static constexpr int threads = RowPolicy::most_threads;

    PixelGrid grid;

    RUNELINE_DEVICE void operator()() const {
        if (const Place place = grid.place(block_index(), 0); !grid.is_padding(place)) {
            const RowNormalizer normalizer = normalizer_of(logits.data + place.offset, grid.channels);
            if (thread_index() == 0) {
                workspace.normalizers[block_index()] = normalizer;
            }
        }
    }
};

RUNELINE_DEVICE double log_sum(double first, double second, double third) {
    const double best = greater(greater(first, second), third);
    if (best == -infinity) {
        return best;
    }
    return best + logf(__expf(static_cast<float>(first - best)) + __expf(static_cast<float>(second - best)) +
                       __expf(static_cast<float>(third - best)));
}

/// The work of one block on one item whose target fits.
class CtcItem {
public:
    RUNELINE_DEVICE CtcItem(const CtcProblem& problem, TargetSpan span)
        : problem_(problem),
          span_(span),
          frames_(static_cast<int>(problem.logits.width(block_index()))),
          states_(2 * span.length + 1) {}

    /// Returns the target's log-probability, which is NaN if a frame cannot be normalised.
    [[nodiscard]] RUNELINE_DEVICE double sweep_forward() const {
        for (int frame = 0; frame < frames_; ++frame) {
            if (isnan(normalizer(frame).log_sum)) {
                return not_a_number;
            }
            for (int state = thread_index(); state < states_; state += block_size()) {
                const double start = state < 2 ? 0 : -infinity;
                alpha(frame)[state] =
                    emission(frame, state) + (frame == 0 ? start : arrivals(alpha(frame - 1), state, -1));
            }
            __syncthreads();
        }
        if (frames_ == 0) {
            return 0;
        }
        const double* last = alpha(frames_ - 1);
        return log_sum(last[states_ - 1], states_ > 1 ? last[states_ - 2] : -infinity, -infinity);
    }

    /// Replaces each forward sum by the share of all paths that pass through that state and frame.
    RUNELINE_DEVICE void sweep_backward(double log_probability) const {
        for (int frame = frames_ - 1; frame >= 0; --frame) {
            __syncthreads();
            for (int state = thread_index(); state < states_; state += block_size()) {
                const double end = state >= states_ - 2 ? 0 : -infinity;
                const double rest = frame == frames_ - 1 ? end : arrivals(beta(frame + 1), state, 1);
                beta(frame)[state] = rest + emission(frame, state);
                alpha(frame)[state] = __expf(static_cast<float>(alpha(frame)[state] + rest - log_probability));
            }
        }
    }

    RUNELINE_DEVICE void chain_repeats() const {
        for (int position = thread_index(); position < span_.length; position += block_size()) {
            const Label label = label_at(position);
            int next = position + 1;
            while (next < span_.length && label_at(next) != label) {
                ++next;
            }
            int previous = position - 1;
            while (previous >= 0 && label_at(previous) != label) {
                --previous;
            }
            problem_.workspace.repeats[span_.first + position] = {next, previous < 0 ? 1 : 0};
        }
    }

private:
    [[nodiscard]] RUNELINE_DEVICE Label label_at(int position) const {
        return problem_.workspace.labels[span_.first + position];
    }

    [[nodiscard]] RUNELINE_DEVICE double* beta(int frame) const { return problem_.row(block_index(), frame % 2); }

    [[nodiscard]] RUNELINE_DEVICE double* alpha(int frame) const {
        return problem_.row(block_index(), problem_.gradient == nullptr ? frame % 2 : 2 + frame);
    }

    [[nodiscard]] RUNELINE_DEVICE RowNormalizer normalizer(int frame) const {
        return problem_.workspace.normalizers[block_index() * problem_.logits.shape.w + frame];
    }

    [[nodiscard]] RUNELINE_DEVICE float emission(int frame, int state) const {
        const Label label = state % 2 == 0 ? problem_.blank : label_at(state / 2);
        return normalizer(frame).log_probability(problem_.logits.pixel(block_index(), 0, frame)[label]);
    }

    /// The logarithm of the sum over the states that `state` is reached from; `way` is -1 or 1.
    [[nodiscard]] RUNELINE_DEVICE double arrivals(const double* row, int state, int way) const {
        const int neighbour = state + way;
        const int beyond = neighbour + way;
        const bool skips =
            state % 2 == 1 && beyond >= 0 && beyond < states_ && label_at(beyond / 2) != label_at(state / 2);
        return log_sum(row[state], neighbour >= 0 && neighbour < states_ ? row[neighbour] : -infinity,
                       skips ? row[beyond] : -infinity);
    }

    const CtcProblem& problem_;
    TargetSpan span_;
    int frames_;
    int states_;
};

struct SweepTargetsPolicy {
    static constexpr int threads = 512;
};

struct SweepTargets : CtcProblem {
    static constexpr int threads = SweepTargetsPolicy::threads;

    RUNELINE_DEVICE void operator()() const {
        const TargetSpan span = workspace.spans[block_index()];
        const CtcItem item(*this, span);
        const double log_probability = span.length < 0 ? -infinity : item.sweep_forward();
        const auto loss = static_cast<float>(0 - lesser(log_probability, 0.0));
        if (thread_index() == 0) {
            losses[block_index()] = loss;
        }
        if (gradient != nullptr && isfinite(loss)) {
            item.chain_repeats();
            item.sweep_backward(log_probability);
        }
    }
};

/// One block per frame: the softmax, less the share of all paths that pass through each class.
struct WriteCtcGradient : CtcProblem {
    static constexpr int threads = RowPolicy::most_threads;

    PixelGrid grid;

    RUNELINE_DEVICE void operator()() const {
        const Place place = grid.place(block_index(), 0);
        float* target = gradient + place.offset;
        if (grid.is_padding(place) || !isfinite(losses[place.sample])) {
            clear_row(target, grid.channels);
            return;
        }
        const RowNormalizer normalizer = workspace.normalizers[block_index()];
        for (int label = thread_index(); label < grid.channels; label += block_size()) {
            target[label] = gradient_scale * __expf(normalizer.log_probability(logits.data[place.offset + label]));
        }
        subtract_shares(workspace.spans[place.sample], row(place.sample, 2 + place.x), target);
    }

    /// The shares sum to 1 but for rounding, which dividing by their sum takes out.
    RUNELINE_DEVICE void subtract_shares(TargetSpan span, const double* shares, float* target) const {
        float own = 0;
        for (int state = thread_index(); state <= 2 * span.length; state += block_size()) {
            own += static_cast<float>(shares[state]);
        }
        const float scale = gradient_scale / reduce_in_block<Sum>(own);
        const float through_blank = reduce_in_block<Sum>(thread_index() % 2 == 0 ? own : 0);
        if (thread_index() == 0) {
            target[blank] -= scale * through_blank;
        }
        const Repeat* repeats = workspace.repeats + span.first;
        for (int position = thread_index(); position < span.length; position += block_size()) {
            if (repeats[position].is_first != 0) {
                float through_label = 0;
                for (int same = position; same < span.length; same = repeats[same].next) {
                    through_label += static_cast<float>(shares[2 * same + 1]);
                }
                target[workspace.labels[span.first + position]] -= scale * through_label;
            }
        }
    }
};

template <class Engine>
std::size_t ctc_workspace_bytes(const Cuda<Engine>& /*device*/, const CtcTargets& ctc, const Shape& logits,
                                bool with_gradient) {
    return workspace_bytes_of<CtcWorkspace>(logits, ctc.longest_within(logits.w), with_gradient);
}

inline void upload_targets(const Cuda<>& device, const CtcTargets& ctc, const CtcProblem& problem) {
    const auto fits = [&](Index item) {
        return frames_needed(ctc.targets[to_size(item)]) <= problem.logits.host_width(item);
    };
    {
        Upload spans = start_upload(device, problem.workspace.spans);
        Index first = 0;
        for (Index item = 0; item < problem.logits.shape.n; ++item) {
            const Index length = fits(item) ? count_of(ctc.targets[to_size(item)]) : -1;
            spans.take<TargetSpan>(1)[0] = {narrow(first), narrow(2 * length) / 2};
            first += std::max<Index>(length, 0);
        }
        spans.finish();
    }
    Upload labels = start_upload(device, problem.workspace.labels);
    for (Index item = 0; item < problem.logits.shape.n; ++item) {
        const std::span<const Label> target = ctc.targets[to_size(item)];
        labels.append(target.data(), fits(item) ? target.size_bytes() : 0);
    }
    labels.finish();
}

/// The gradient's data may be null.
template <class Engine>
void run_ctc_loss(const CtcTargets& ctc, const LossContext<Cuda<Engine>>& call) {
    const Cuda<Engine>& device = *call.device;
    const Shape& shape = call.output.shape;
    const Index longest = ctc.longest_within(shape.w);
    const bool with_gradient = call.gradient.data != nullptr;
    const CtcProblem problem{
        call.output, ctc.blank,          lay_out<CtcWorkspace>(call.workspace, shape, longest, with_gradient),
        call.losses, call.gradient.data, call.gradient_scale};
    const PixelGrid grid(call.output);
    upload_targets(device, ctc, problem);
    launch(device, grid.count, NormalizeFrames{problem, grid}, threads_for_row(shape.c));
    launch(device, shape.n, SweepTargets{problem}, power_of_two_for(2 * longest + 1, warp_size, SweepTargets::threads));
    launch(device, with_gradient ? grid.count : 0, WriteCtcGradient{problem, grid}, threads_for_row(shape.c));
}

}  // namespace runeline::detail::gpu
