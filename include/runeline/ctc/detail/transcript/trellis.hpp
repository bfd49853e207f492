// One frame of the Viterbi search over a lattice of spellings, within a band of its places.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "runeline/ctc/detail/transcript/spelling_lattice.hpp"

namespace runeline::detail {

/// The places from `first` up to but not including `end`.
struct PlaceRange {
    std::size_t first = 0;
    std::size_t end = 0;

    [[nodiscard]] PlaceRange within(const PlaceRange& other) const {
        const std::size_t start = (std::max)(first, other.first);
        return {start, (std::max)(start, (std::min)(end, other.end))};
    }
};

/// The states of a place are its blank and then the pieces that end there. Outside the band, every score is
/// `forbidden`.
class Trellis {
public:
    Trellis(const SpellingLattice& lattice, Label blank) : lattice_(lattice) {
        require(lattice.places() + lattice.pieces.size() < UINT32_MAX, "a transcript has at most 2^31 characters");
        for (std::size_t place = 0; place < lattice.places(); ++place) {
            add_state(blank, place);
            for (std::size_t piece = lattice.first_pieces[place]; piece < lattice.first_pieces[place + 1]; ++piece) {
                add_state(lattice.pieces[piece].label, lattice.pieces[piece].from);
                reach_ = (std::max)(reach_, place - lattice.pieces[piece].from);
            }
        }
        scores_.assign(states_.size(), forbidden);
        next_ = scores_;
    }

    [[nodiscard]] std::size_t states() const { return states_.size(); }
    [[nodiscard]] std::size_t first_state(std::size_t place) const { return place + lattice_.first_pieces[place]; }
    [[nodiscard]] Label label_of(std::size_t state) const { return states_[state].label; }
    /// The most places that one frame can move on.
    [[nodiscard]] std::size_t reach() const { return reach_; }
    [[nodiscard]] const PlaceRange& band() const { return band_; }

    [[nodiscard]] std::span<const double> band_scores() const {
        return {scores_.data() + first_state(band_.first), scores_.data() + first_state(band_.end)};
    }

    /// Goes back to a band and the scores that it had.
    void restore(const PlaceRange& band, std::span<const double> scores) {
        clear(scores_, band_);
        band_ = band;
        std::copy(scores.begin(), scores.end(), scores_.data() + first_state(band.first));
    }

    /// A path starts in the blank of any place within the margin.
    void start() {
        restore({}, {});
        band_ = {0, lattice_.margin + 1};
        for (std::size_t place = 0; place < band_.end; ++place) {
            scores_[first_state(place)] = 0;
        }
    }

    /// The places that the next frame can be in.
    [[nodiscard]] PlaceRange reachable() const {
        return {band_.first, (std::min)(band_.end + reach_, lattice_.places())};
    }

    /// Takes a frame. Of equal paths, that which stays wins, and then that through the blank.
    /// @param log_probs by label, which may be `any_label`.
    /// @param origins null, or receives the state that each of the band's came from.
    void advance(const PlaceRange& band, const double* log_probs, std::uint32_t* origins) {
        origins == nullptr ? fill_next<false>(band, log_probs, origins) : fill_next<true>(band, log_probs, origins);
        clear(scores_, std::exchange(band_, band));
        scores_.swap(next_);
    }

    /// Narrows the band to the places from the first to the last that have a score of at least `least`.
    void trim(double least) {
        const auto is_hopeless = [&](std::size_t place) {
            return std::all_of(scores_.data() + first_state(place), scores_.data() + first_state(place + 1),
                               [&](double score) { return score < least; });
        };
        for (; band_.first < band_.end && is_hopeless(band_.first); ++band_.first) {
            clear(scores_, {band_.first, band_.first + 1});
        }
        for (; band_.first < band_.end && is_hopeless(band_.end - 1); --band_.end) {
            clear(scores_, {band_.end - 1, band_.end});
        }
    }

    /// The best state in which a path may end, with its score.
    [[nodiscard]] std::pair<std::size_t, double> ending() const {
        std::size_t best = first_state(lattice_.places() - 1);
        for (const std::size_t place : {lattice_.places() - 1, lattice_.places() - 1 - lattice_.margin}) {
            for (std::size_t state = first_state(place); state < first_state(place + 1); ++state) {
                best = scores_[state] > scores_[best] ? state : best;
            }
        }
        return {best, scores_[best]};
    }

private:
    /// It may follow those of the states [first_before, end_before) that have another label, or any if it is a
    /// wildcard.
    struct State {
        Label label;
        std::uint32_t first_before;
        std::uint32_t end_before;
    };

    void add_state(Label label, std::size_t from) {
        states_.push_back(
            {label, static_cast<std::uint32_t>(first_state(from)), static_cast<std::uint32_t>(first_state(from + 1))});
    }

    void clear(std::vector<double>& scores, const PlaceRange& band) const {
        std::fill(scores.data() + first_state(band.first), scores.data() + first_state(band.end), forbidden);
    }

    template <bool Records>
    void fill_next(const PlaceRange& band, const double* log_probs, [[maybe_unused]] std::uint32_t* origins) {
        const State* const states = states_.data();
        const double* const scores = scores_.data();
        double* const next = next_.data();
        for (std::size_t index = first_state(band.first), end = first_state(band.end); index < end; ++index) {
            const State state = states[index];
            double best = scores[index];
            auto origin = static_cast<std::uint32_t>(index);
            for (std::uint32_t before = state.first_before; before < state.end_before; ++before) {
                if (states[before].label != state.label || state.label < 0) {
                    origin = scores[before] > best ? before : origin;
                    best = greater(best, scores[before]);
                }
            }
            next[index] = best + log_probs[state.label];
            if constexpr (Records) {
                *origins++ = origin;
            }
        }
    }

    const SpellingLattice& lattice_;
    std::vector<State> states_;
    std::size_t reach_ = 1;
    PlaceRange band_;
    std::vector<double> scores_;
    /// All `forbidden` between frames.
    std::vector<double> next_;
};

}  // namespace runeline::detail
