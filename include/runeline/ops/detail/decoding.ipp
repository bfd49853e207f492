// Checks a decoder's options, alphabet and frames.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "runeline/ops/decoding.hpp"

namespace runeline::detail {

RUNELINE_API DecoderOptions checked_options(const DecoderOptions& options) {
    require(options.beam >= 0 && options.beam <= max_beam, "the beam must be from 1 to ", max_beam,
            ", or 0 for greedy decoding; got ", options.beam);
    require(options.n_best >= 1, "n-best must be at least 1, got ", options.n_best);
    require(options.n_best <= (std::max)(options.beam, 1), "a list of the ", options.n_best,
            " best needs a beam of at least ", options.n_best, ", got ", options.beam);
    const Pruning& pruning = options.pruning;
    require(pruning.token_cutoff >= 0 && pruning.token_cutoff <= 1, "the token cut-off is a probability, got ",
            pruning.token_cutoff);
    require(pruning.blank_skip >= 0.5 && pruning.blank_skip <= 1,
            "the blank skip is a probability of at least 0.5, got ", pruning.blank_skip);
    require(pruning.margin >= 0, "the margin is a distance below the best score, so it cannot be ", pruning.margin);
    return options;
}

RUNELINE_API void check_alphabet_blank(const Alphabet& alphabet, const DecoderOptions& options) {
    require(alphabet.blank() == options.blank, "the alphabet has its blank at ", alphabet.blank(),
            ", but the decoder's blank is ", options.blank);
}

RUNELINE_API void check_alphabet_size(const Alphabet* alphabet, Index class_count) {
    if (alphabet != nullptr) {
        require(alphabet->classes() == class_count, "the alphabet has ", alphabet->classes(),
                " classes, but the scores have ", class_count);
    }
}

RUNELINE_API void check_frame(std::span<const float> scores, ScoreKind kind, Index item, Index frame) {
    const auto place = [&] { return item < 0 ? message("frame ", frame) : message("item ", item, ", frame ", frame); };
    bool any_possible = false;
    for (std::size_t label = 0; label < scores.size(); ++label) {
        if (const char* fault = fault_of(scores[label], kind)) {
            throw_invalid(place(), ", class ", label, ": the score is ",
                          std::isnan(scores[label]) ? "NaN" : message(scores[label]), ": ", fault);
        }
        any_possible =
            any_possible || (kind == ScoreKind::probabilities ? scores[label] > 0 : std::isfinite(scores[label]));
    }
    if (!any_possible) {
        throw_invalid(place(),
                      ": every class has a probability of 0; if the frame is padding, pass the items' lengths");
    }
}

}  // namespace runeline::detail
