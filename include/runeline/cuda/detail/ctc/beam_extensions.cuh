// How a block finds a frame's new prefixes, without a scorer and with one. Thread r looks after the prefix of rank r.
#pragma once

#include <cfloat>

#include "runeline/cuda/detail/ctc/beam_state.cuh"
#include "runeline/cuda/detail/simt/collectives.cuh"
#include "runeline/ops/detail/token_automaton.hpp"

namespace runeline::detail::gpu {

struct BeamSearchPolicy {
    /// The widest beam's prefixes and the extensions that are tried come to 1,978 candidates.
    static constexpr int plain_candidates = 2048;
    /// With a scorer the list is cut to the beam's width as it grows.
    static constexpr int scored_candidates = 1024;
    /// Without a scorer, threads beyond the beam's width let the candidates be sorted in one step.
    static constexpr Index threads_per_prefix = 5;
};

/// What every thread of the block knows of the frame.
template <class T>
struct BeamFrame {
    const Scores<T>& scores;
    const T* row;
    FrameSummary summary;
    /// The worst of the classes that the scan kept.
    const RankedClass* last_listed;
    Label blank;
    int width;
    int beam_size;
    /// What lossy pruning asks of a class that starts a new prefix.
    double least_weight;
    /// What an extension must reach.
    double bound;
};

/// The extension of the parent of rank r by the class of rank j is beaten by those of every better parent and class,
/// but for one repeat per parent. So it can enter the beam only if (r + 1) * j <= beam, and only those are tried.
struct PlainExtensions {
    /// Without a scorer the kernel needs no tables.
    struct Tables {};

    using State = BeamState<BeamSearchPolicy::plain_candidates>;
    static constexpr bool scores_text = false;

    RUNELINE_DEVICE PlainExtensions(const Tables& /*tables*/, State& state) : state_(state) {}

    static RUNELINE_DEVICE void publish(int /*rank*/, double /*total*/) {}
    static RUNELINE_DEVICE void adopt(const Candidate& /*candidate*/) {}
    static RUNELINE_DEVICE double last_factor() { return 1; }
    static RUNELINE_DEVICE double sum() { return 0; }
    static RUNELINE_DEVICE double ending() { return 0; }

    /// Thread t walks along parent t up to the diagonal, then down class t + 1, so none has more than 32 cells.
    template <class T>
    RUNELINE_DEVICE void offer(const BeamFrame<T>& frame) {
        const int own = thread_index();
        const int reach = own < frame.width ? frame.width / (own + 1) : -1;
        const int last_class = own < frame.beam_size ? lesser(own, reach) : -1;
        for (int next = 0; next <= last_class && offer_cell(own, next, frame);) {
            ++next;
        }
        const int parents = lesser(lesser(own + 1, reach), frame.beam_size);
        for (int parent = 0; parent < parents && offer_cell(parent, own + 1, frame);) {
            ++parent;
        }
        __syncthreads();
    }

private:
    /// False if no worse parent or class can reach the bound either.
    template <class T>
    RUNELINE_DEVICE bool offer_cell(int parent, int class_rank, const BeamFrame<T>& frame) {
        const double class_weight = state_.class_weights[class_rank];
        if (state_.total(parent) * class_weight < frame.bound || class_weight < frame.least_weight) {
            return false;
        }
        const Label label = state_.class_labels[class_rank];
        const double probability = state_.open_to(parent, label) * class_weight;
        if (probability >= frame.bound && !state_.has_child(parent, label)) {
            state_.push(probability, Candidate::extending(parent, label));
        }
        return true;
    }

    State& state_;
};

/// A scorer can favour any class after any prefix. The block tries the listed classes best first, a thread per cell,
/// and cuts the candidates to the beam's width whenever they grow many. A prefix for which even the last listed class
/// was worth trying then goes through the whole row.
struct ScoredExtensions {
    using Tables = TokenAutomaton;
    static constexpr bool scores_text = true;

    struct State : BeamState<BeamSearchPolicy::scored_candidates> {
        PerPrefix<TokenAutomaton::State> places;
        PerPrefix<double> sums;
        PerPrefix<double> last_factors;
        /// At least the probability of any extension of the prefix, before the class's weight.
        PerPrefix<double> reaches;
    };

    RUNELINE_DEVICE ScoredExtensions(const TokenAutomaton& automaton, State& state)
        : automaton_(automaton), state_(state), place_(automaton.start()) {}

    RUNELINE_DEVICE void publish(int rank, double total) {
        state_.places[rank] = place_;
        state_.sums[rank] = sum_;
        state_.last_factors[rank] = last_factor_;
        state_.reaches[rank] = total * factor_of(automaton_.upper_bound(place_));
    }

    RUNELINE_DEVICE void adopt(const Candidate& candidate) {
        place_ = state_.places[candidate.rank()];
        sum_ = state_.sums[candidate.rank()];
        last_factor_ = state_.last_factors[candidate.rank()];
        if (candidate.is_extension()) {
            const double step = fmin(automaton_.extend(place_, candidate.label()), max_step_score);
            sum_ += step;
            last_factor_ = exp(step);
        }
    }

    [[nodiscard]] RUNELINE_DEVICE double last_factor() const { return last_factor_; }
    [[nodiscard]] RUNELINE_DEVICE double sum() const { return sum_; }
    [[nodiscard]] RUNELINE_DEVICE double ending() const { return automaton_.finish(place_); }

    template <class T>
    RUNELINE_DEVICE void offer(BeamFrame<T> frame) {
        const long long own_reach =
            __double_as_longlong(thread_index() < frame.beam_size ? state_.reaches[thread_index()] : 0.0);
        const double best_reach = __longlong_as_double(-reduce_in_block<Minimum>(-own_reach));
        const int cells = frame.beam_size * (frame.width + 1);
        for (int first = 0; first < cells && best_reach * state_.class_weights[first / frame.beam_size] >= frame.bound;
             first += block_size()) {
            if (const int cell = first + thread_index(); cell < cells) {
                const int class_rank = cell / frame.beam_size;
                try_extension(cell % frame.beam_size, state_.class_labels[class_rank], state_.class_weights[class_rank],
                              frame);
            }
            raise_bound(frame, frame.width);
        }
        for (int parent = 0; parent < frame.beam_size; ++parent) {
            if (state_.reaches[parent] * state_.class_weights[frame.width] >= frame.bound) {
                offer_unlisted(parent, frame);
            }
        }
    }

private:
    static RUNELINE_DEVICE double factor_of(double score) { return exp(fmin(score, max_step_score)); }

    template <class T>
    RUNELINE_DEVICE void try_extension(int parent, Label label, double weight, const BeamFrame<T>& frame) {
        if (state_.reaches[parent] * weight < frame.bound || weight < frame.least_weight ||
            state_.has_child(parent, label)) {
            return;
        }
        TokenAutomaton::State place = state_.places[parent];
        const double probability =
            __dmul_rn(state_.open_to(parent, label), weight) * factor_of(automaton_.extend(place, label));
        if (probability >= frame.bound) {
            state_.push(probability, Candidate::extending(parent, label));
        }
    }

    template <class T>
    RUNELINE_DEVICE void offer_unlisted(int parent, BeamFrame<T>& frame) {
        const RankedClass last = *frame.last_listed;
        for (int first = 0; first < frame.scores.classes; first += block_size()) {
            if (const Label label = first + thread_index(); label < frame.scores.classes && label != frame.blank) {
                const float score = to_float(frame.row[label * frame.scores.class_stride]);
                if (score < last.score || (score == last.score && label > last.label)) {
                    try_extension(parent, label, frame.scores.weight(score, frame.summary.largest), frame);
                }
            }
            raise_bound(frame, 2 * frame.width);
        }
    }

    /// Cuts the list if it is longer than `most`, which leaves room for a candidate from every thread. It is a barrier.
    template <class T>
    RUNELINE_DEVICE void raise_bound(BeamFrame<T>& frame, int most) {
        __syncthreads();
        const int count = state_.candidates;
        __syncthreads();
        if (count > most) {
            sort_in_block(state_, count);
            frame.bound = state_.get(frame.width - 1).probability();
            if (thread_index() == 0) {
                state_.candidates = frame.width;
            }
            __syncthreads();
        }
    }

    const TokenAutomaton& automaton_;
    State& state_;
    TokenAutomaton::State place_;
    double sum_ = 0;
    double last_factor_ = 1;
};

}  // namespace runeline::detail::gpu
