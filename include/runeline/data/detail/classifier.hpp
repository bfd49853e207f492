// Finds a recogniser's last layer, and fits it to an alphabet.
#pragma once

#include "runeline/nn/weights.hpp"
#include "runeline/program/detail/program.hpp"
#include "runeline/text/alphabet.hpp"

namespace runeline::detail {

/// The linear layer that gives the classes' scores.
/// @throws InvalidInput if there is none.
const Operation& classifier_of(const Program& program);

/// Makes a new network read about four frames in five as blank, through its classifier's bias if it has one.
/// Left to learn that, a recurrent layer saturates everywhere but at the ends of a line, and the symbols settle there.
void favour_blank(const Program& program, const Alphabet& alphabet, Weights& weights);

/// Moves all weights but the classifier's that share of the way from `tuned` back to `start`.
Weights blend_features(const Program& program, Weights tuned, const Weights& start, double share);

Program with_class_count(const Program& program, Index class_count);

/// Copies, of a classifier's weight or bias, the rows of the symbols that both alphabets have, and of the blank. A new
/// symbol's random row is moved to the old symbols' mean: near zero it would outscore them wherever the network is
/// unsure.
void copy_shared_rows(const Alphabet& old_alphabet, const Weight& old_rows, const Alphabet& alphabet, Weight& rows);

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/classifier.ipp"
#endif
