// The best path through a lattice of spellings, in time and memory that grow in step with the recording.
//
// A long recording is searched within a corridor through its anchors. Up to a size, that path's score then only bounds
// a second search, which is exact: a path that has lost more than that by any frame cannot be the best.
#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "runeline/core/detail/function_ref.hpp"
#include "runeline/cpu/detail/ctc/frame_reader.hpp"
#include "runeline/ctc/detail/transcript/corridor.hpp"

namespace runeline::detail {

struct AlignmentPolicy {
    /// In frames times states: a smaller search takes the whole table at once, and a larger one only the corridor.
    double least_pruned = 0x1p20;
    double most_exact = 0x1p30;
    /// The scores are kept only at every so many frames. The way back computes the frames between them again.
    Index checkpoint_frames = 256;
};

/// What the best path does in one frame.
struct PathStep {
    /// Null for the blank.
    const SpellingLattice::Piece* piece;
    Label label;
    bool starts_token;
};

/// The recording, and what the search needs to know of its alphabet.
struct AlignmentSource {
    Index frames;
    Index classes;
    Label blank;
    /// Reads a frame. The result lasts until the next call.
    FunctionRef<const FrameReader&(Index)> read;
    /// Appends the symbols that a label spells.
    FunctionRef<void(Label, std::u32string&)> spell;
    /// The labels that a wildcard may take.
    Labels wild_labels = {};
};

class SpellingSearch {
public:
    SpellingSearch(const SpellingLattice& lattice, const AlignmentSource& source, const AlignmentPolicy& policy)
        : lattice_(lattice),
          source_(source),
          policy_(policy),
          trellis_(lattice, source.blank),
          log_probs_(to_size(source.classes) + 1),
          bands_(to_size(source.frames)) {}

    /// `symbols` are those that the lattice spells. Gives none if every path is impossible.
    std::optional<std::vector<PathStep>> run(std::u32string_view symbols) {
        const HeardText heard = listen();
        const double cells = static_cast<double>(source_.frames) * static_cast<double>(trellis_.states());
        const double score =
            cells < policy_.least_pruned ? forbidden : search_corridor(symbols, heard, cells > policy_.most_exact);
        if (cells <= policy_.most_exact) {
            search({}, best_total_ - score + 1e-3 + 1e-9 * std::abs(score));
        }
        return trellis_.ending().second > forbidden ? std::optional(trace_back()) : std::nullopt;
    }

private:
    /// Each of a wildcard's frames costs this much, so that it leaves the words beside it their own letters.
    static constexpr double wildcard_cost = 0.5;
    /// A corridor without any path is tried again four times as wide, up to this.
    static constexpr Index most_widening = 64;

    struct Checkpoint {
        PlaceRange band;
        std::vector<double> scores;
    };

    /// Reads every frame once, for the greedy text and for the best class that a wildcard could take.
    HeardText listen() {
        HeardText heard;
        Label last = source_.blank;
        for (Index frame = 0; frame < source_.frames; ++frame) {
            const FrameReader& row = source_.read(frame);
            best_total_ += row.log_scale();
            if (row.best_class() != std::exchange(last, row.best_class()) && last != source_.blank) {
                source_.spell(last, heard.symbols);
                heard.frames.resize(heard.symbols.size(), frame);
            }
            const auto best = std::min_element(
                source_.wild_labels.begin(), source_.wild_labels.end(),
                [&](Label one, Label other) { return row.entry_of(one).precedes(row.entry_of(other)); });
            best_wild_.push_back(best == source_.wild_labels.end() ? source_.blank : *best);
        }
        return heard;
    }

    double search_corridor(std::u32string_view symbols, const HeardText& heard, bool is_last_search) {
        const bool has_many_symbols = std::set<char32_t>(symbols.begin(), symbols.end()).size() > 200;
        const std::vector<Anchor> anchors = AnchorChain(symbols, has_many_symbols).find(heard);
        const auto places = static_cast<Index>(lattice_.places());
        if (is_last_search) {
            is_left_out_ = left_out_frames(anchors, heard, source_.frames, places);
        }
        for (Index widening = 1; widening <= most_widening; widening *= 4) {
            search(corridor_through(anchors, source_.frames, places, widening), -forbidden);
            if (trellis_.ending().second > forbidden) {
                break;
            }
        }
        return trellis_.ending().second;
    }

    /// Works out the log-probabilities that a band needs, by label. Returns that of the frame's best class.
    double read_frame(Index frame, const PlaceRange& band) {
        const FrameReader& row = source_.read(frame);
        const double scale = row.log_scale();
        const auto fill = [&](Label label) { log_probs_[to_size(label) + 1] = row.log_probability(label, scale); };
        const std::size_t first = lattice_.first_pieces[band.first];
        const std::size_t end = lattice_.first_pieces[band.end];
        if (end - first > to_size(source_.classes)) {
            for (Label label = 0; label < source_.classes; ++label) {
                fill(label);
            }
        } else {
            fill(source_.blank);
            for (std::size_t piece = first; piece < end; ++piece) {
                fill((std::max)(lattice_.pieces[piece].label, 0));
            }
        }
        if (!is_left_out_.empty() && is_left_out_[to_size(frame)]) {
            // At its full cost, the words nearby would gain as much from letters here as from their own.
            log_probs_[to_size(source_.blank) + 1] = (row.log_probability(source_.blank, scale) + scale) / 2;
        }
        const Label wild = best_wild_[to_size(frame)];
        log_probs_[0] = wild == source_.blank ? forbidden : row.log_probability(wild, scale) - wildcard_cost;
        return scale;
    }

    /// Goes through the frames, within the corridor if there is one. Paths are dropped once they are more than
    /// `most_loss` below the best classes of their frames.
    void search(std::span<const PlaceRange> corridor, double most_loss) {
        trellis_.start();
        checkpoints_.clear();
        double best_so_far = 0;
        for (Index frame = 0; frame < source_.frames; ++frame) {
            if (frame % policy_.checkpoint_frames == 0) {
                const std::span<const double> scores = trellis_.band_scores();
                checkpoints_.push_back({trellis_.band(), {scores.begin(), scores.end()}});
            }
            const PlaceRange band =
                corridor.empty() ? trellis_.reachable() : trellis_.reachable().within(corridor[to_size(frame)]);
            best_so_far += read_frame(frame, band);
            trellis_.advance(band, log_probs_.data() + 1, nullptr);
            trellis_.trim((std::max)(best_so_far - most_loss, std::numeric_limits<double>::lowest()));
            bands_[to_size(frame)] = trellis_.band();
        }
    }

    /// A path that is at `place` in the last of some frames was in none of them further back than it could come.
    void record_origins(Index first, Index end, std::size_t place) {
        const Checkpoint& checkpoint = checkpoints_[to_size(first / policy_.checkpoint_frames)];
        trellis_.restore(checkpoint.band, checkpoint.scores);
        origins_.clear();
        origin_starts_.clear();
        for (Index frame = first; frame < end; ++frame) {
            PlaceRange& band = bands_[to_size(frame)];
            band = band.within({place - (std::min)(place, to_size(end - 1 - frame) * trellis_.reach()), place + 1});
            origin_starts_.push_back(origins_.size());
            origins_.resize(origins_.size() + trellis_.first_state(band.end) - trellis_.first_state(band.first));
            read_frame(frame, band);
            trellis_.advance(band, log_probs_.data() + 1, origins_.data() + origin_starts_.back());
        }
    }

    std::vector<PathStep> trace_back() {
        std::vector<PathStep> path(to_size(source_.frames));
        std::size_t state = trellis_.ending().first;
        std::size_t place = lattice_.places() - 1;
        Index first = source_.frames;
        for (Index frame = source_.frames - 1; frame >= 0; --frame) {
            while (trellis_.first_state(place) > state) {
                --place;
            }
            if (frame < first) {
                first = frame - frame % policy_.checkpoint_frames;
                record_origins(first, frame + 1, place);
            }
            const std::size_t column = state - trellis_.first_state(bands_[to_size(frame)].first);
            const std::size_t origin = origins_[origin_starts_[to_size(frame - first)] + column];
            path[to_size(frame)] = step_of(state, place, origin != state, to_size(frame));
            state = origin;
        }
        return path;
    }

    [[nodiscard]] PathStep step_of(std::size_t state, std::size_t place, bool is_entered, std::size_t frame) const {
        if (state == trellis_.first_state(place)) {
            return {nullptr, source_.blank, false};
        }
        const SpellingLattice::Piece& piece = lattice_.pieces[state - place - 1];
        if (piece.label < 0) {
            return {&piece, best_wild_[frame], is_entered || best_wild_[frame] != best_wild_[frame - 1]};
        }
        return {&piece, piece.label, is_entered};
    }

    const SpellingLattice& lattice_;
    const AlignmentSource& source_;
    AlignmentPolicy policy_;
    Trellis trellis_;
    /// The sum of each frame's best log-probability.
    double best_total_ = 0;
    /// By frame, the label that a wildcard takes, or the blank if there is none.
    Labels best_wild_;
    /// By frame, whether it is of speech that the transcript lacks, where the blank costs half. Empty in an exact
    /// search.
    std::vector<bool> is_left_out_;
    /// The wildcard's, and then each label's.
    std::vector<double> log_probs_;
    /// By frame, of the last search.
    std::vector<PlaceRange> bands_;
    std::vector<Checkpoint> checkpoints_;
    std::vector<std::uint32_t> origins_;
    std::vector<std::size_t> origin_starts_;
};

}  // namespace runeline::detail
