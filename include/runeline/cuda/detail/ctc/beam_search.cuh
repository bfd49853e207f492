// Exact prefix beam search, an item's whole search in one block. Thread r looks after the prefix of rank r.
#pragma once

#include "runeline/cuda/detail/ctc/beam_extensions.cuh"

namespace runeline::detail::gpu {

template <class T>
struct BeamProblem {
    Scores<T> scores;
    Label blank;
    int width;
    Pruning pruning;
    ScannedFrames scanned;
    /// One hash table of prefixes for each item, with slots for all the frames.
    PrefixTable::Entry* prefixes;
    DecodedItems results;
};

template <class T, class Extensions>
class BlockSearch {
public:
    RUNELINE_DEVICE BlockSearch(const BeamProblem<T>& problem, const typename Extensions::Tables& tables,
                                typename Extensions::State& state)
        : problem_(problem),
          state_(state),
          extensions_(tables, state),
          frames_(problem.scores.frames_of(block_index())),
          table_(problem.prefixes + block_index() * PrefixTable::slots_for(problem.scores.frames, problem.width),
                 static_cast<int>(PrefixTable::slots_for(frames_, problem.width))) {}

    /// A scorer can forbid every prefix, after which the frames are only checked.
    RUNELINE_DEVICE void run() {
        for (int frame = 0; frame < frames_; ++frame) {
            const Index position = Index{block_index()} * problem_.scores.frames + frame;
            summary_ = problem_.scanned.summaries[position];
            if (isnan(summary_.log_scale)) {
                write_outcome(0, frame);
                return;
            }
            if (size_ > 0) {
                advance(problem_.scores.row(block_index(), frame),
                        problem_.scanned.classes + position * problem_.scanned.keep);
            }
        }
        write_hypotheses();
    }

private:
    [[nodiscard]] RUNELINE_DEVICE double weight(double score) const {
        return problem_.scores.weight(score, summary_.largest);
    }

    RUNELINE_DEVICE void advance(const T* row, const RankedClass* classes) {
        const Index stride = problem_.scores.class_stride;
        const float blank_score = to_float(row[problem_.blank * stride]);
        const float label_score =
            thread_index() < size_ && own_.label >= 0 ? to_float(row[own_.label * stride]) : blank_score;
        publish(classes);
        const double blank_weight = weight(blank_score);
        const double staying = thread_index() < size_ ? stay(blank_weight, weight(label_score)) : 0;
        const double least_weight = limits_extensions(problem_.pruning)
                                        ? least_weight_of(problem_.pruning, summary_.log_scale, blank_weight)
                                        : 0;
        extensions_.offer(BeamFrame<T>{problem_.scores, row, summary_, classes + problem_.width, problem_.blank,
                                       problem_.width, size_, least_weight, bound_from(staying)});
        adopt_candidates();
    }

    /// Puts the beam and the frame's best classes in shared memory.
    RUNELINE_DEVICE void publish(const RankedClass* classes) {
        for (int rank = thread_index(); rank <= problem_.width; rank += block_size()) {
            const RankedClass next = classes[rank];
            state_.class_weights[rank] = next.label < 0 ? 0 : weight(next.score);
            state_.class_labels[rank] = next.label;
        }
        if (thread_index() < size_) {
            state_.publish(thread_index(), own_);
            extensions_.publish(thread_index(), own_.ending_in_blank + own_.ending_in_label);
        }
        if (thread_index() == 0) {
            state_.candidates = 0;
        }
        __syncthreads();
    }

    /// Offers this thread's prefix, and returns its probability.
    /// Products are rounded on their own, as on the CPU, so that equal paths stay equal.
    RUNELINE_DEVICE double stay(double blank_weight, double label_weight) {
        const int rank = thread_index();
        const double by_blank = __dmul_rn(state_.total(rank), blank_weight);
        const double by_label =
            __dmul_rn(own_.ending_in_label + from_parent() * extensions_.last_factor(), label_weight);
        state_.staying_by_blank[rank] = by_blank;
        state_.staying_by_label[rank] = by_label;
        if (by_blank + by_label >= DBL_MIN) {
            state_.push(by_blank + by_label, static_cast<unsigned>(rank));
        }
        return by_blank + by_label;
    }

    /// What the prefix's parent passes on, if that is in the beam too. The two are then linked.
    RUNELINE_DEVICE double from_parent() {
        int parent = -1;
        for (int rank = 0; rank < size_; ++rank) {
            parent = state_.nodes[rank] == own_.parent ? rank : parent;
        }
        if (parent < 0) {
            return 0;
        }
        state_.next_siblings[thread_index()] = atomicExch(&state_.first_children[parent], thread_index());
        return state_.open_to(parent, own_.label);
    }

    /// What an extension must reach: the worst prefix, if the prefixes fill the beam.
    [[nodiscard]] RUNELINE_DEVICE double bound_from(double staying) const {
        const long long own = __double_as_longlong(thread_index() < problem_.width ? staying : DBL_MAX);
        return greater(__longlong_as_double(reduce_in_block<Minimum>(own)), DBL_MIN);
    }

    /// Rescales by the power of two that brings the best to [1, 2), which rounds nothing.
    RUNELINE_DEVICE void adopt_candidates() {
        const int count = state_.candidates;
        sort_in_block(state_, count);
        size_ = within_margin(lesser(count, problem_.width));
        const long long exponent = size_ == 0 ? 0 : (state_.totals[0] >> 52) - 1023;
        const double scale = __longlong_as_double((1023 - exponent) << 52);
        log_scale_ += summary_.log_scale + static_cast<double>(exponent) * 0.693147180559945309;
        if (thread_index() < size_) {
            const Candidate candidate = state_.get(thread_index());
            own_ = prefix_from(candidate);
            own_.ending_in_blank *= scale;
            own_.ending_in_label *= scale;
            extensions_.adopt(candidate);
        }
        __syncthreads();
    }

    [[nodiscard]] RUNELINE_DEVICE int within_margin(int count) const {
        if (count > 0 && problem_.pruning.margin < DBL_MAX) {
            const double least = state_.get(0).probability() * exp(-problem_.pruning.margin);
            while (state_.get(count - 1).probability() < least) {
                --count;
            }
        }
        return count;
    }

    [[nodiscard]] RUNELINE_DEVICE BeamPrefix prefix_from(const Candidate& candidate) const {
        const int rank = candidate.rank();
        if (!candidate.is_extension()) {
            return {state_.staying_by_blank[rank], state_.staying_by_label[rank], state_.nodes[rank],
                    state_.parents[rank],          state_.labels[rank],           state_.lengths[rank]};
        }
        const int parent = state_.nodes[rank];
        return {0,      candidate.probability(), table_.child(parent, candidate.label()),
                parent, candidate.label(),       state_.lengths[rank] + 1};
    }

    RUNELINE_DEVICE void write_outcome(int hypotheses, int faulty_frame) const {
        if (thread_index() == 0) {
            problem_.results.outcomes[block_index()] = {static_cast<std::int16_t>(hypotheses),
                                                        problem_.scores.needs_survey(static_cast<int>(block_index())),
                                                        faulty_frame};
        }
    }

    /// A scorer's ending reorders the prefixes and may forbid some. Gives this thread's place, and how many are left.
    RUNELINE_DEVICE int final_rank(double score, int& count) {
        if (thread_index() < size_) {
            state_.staying_by_blank[thread_index()] = score;
        }
        __syncthreads();
        int rank = 0;
        count = 0;
        for (int other = 0; other < size_; ++other) {
            const double rival = state_.staying_by_blank[other];
            rank += rival > score || (rival == score && other < thread_index()) ? 1 : 0;
            count += rival > forbidden ? 1 : 0;
        }
        return rank;
    }

    RUNELINE_DEVICE void write_hypotheses() {
        const DecodedItems& results = problem_.results;
        const double log_total = log(own_.ending_in_blank + own_.ending_in_label);
        const double ending = thread_index() < size_ ? extensions_.ending() : forbidden;
        int count = size_;
        const int rank = Extensions::scores_text ? final_rank(log_total + ending, count) : thread_index();
        count = lesser(count, results.n_best);
        write_outcome(count, -1);
        if (rank < count) {
            const Index slot = Index{block_index()} * results.n_best + rank;
            results.hypotheses[slot] = {log_total + log_scale_ - extensions_.sum(), own_.length,
                                        extensions_.sum() + ending};
            table_.spell(own_.node, results.labels + slot * problem_.scores.frames + own_.length);
        }
    }

    const BeamProblem<T>& problem_;
    typename Extensions::State& state_;
    Extensions extensions_;
    int frames_;
    PrefixTable table_;
    int size_ = 1;
    BeamPrefix own_;
    FrameSummary summary_{};
    double log_scale_ = 0;
};

template <class T, class Extensions>
struct SearchBeams {
    static constexpr int threads = max_cuda_beam;

    BeamProblem<T> problem;
    typename Extensions::Tables tables;

    RUNELINE_DEVICE void operator()() const {
        __shared__ typename Extensions::State state;
        BlockSearch<T, Extensions>(problem, tables, state).run();
    }
};

}  // namespace runeline::detail::gpu
