// Checks that a program can read lines of a given format.
#pragma once

#include "runeline/ops/preprocessing.hpp"
#include "runeline/program/detail/program.hpp"

namespace runeline::detail {

/// @throws InvalidInput unless the program takes what the preprocessing makes, and gives scores of the alphabet.
RUNELINE_COLD inline void check_line_format(const Program& program, const LineFormat& lines) {
    check_preprocessing(lines.preprocessing);
    require(program.inputs.size() == 1, "a recogniser's network has one input, and this one has ",
            program.inputs.size());
    const Input made = lines.input();
    const Input& taken = program.input();
    const bool has_the_width = taken.width == 0 || only_width(lines.preprocessing) == taken.width;
    require(taken == Input{made.kind, made.channels, made.height, taken.width} && has_the_width,
            "the preprocessing makes ", input_text(made), ", but the network takes ", input_text(taken));
    require(program.output().kind == Kind::sequence,
            "a recogniser's network must end in a sequence of frames, but it gives ", kind_text(program.output().kind));
    const ValueType& output = program.values[program.output().value];
    require(output.fixed_channels && output.shape.c == lines.alphabet.classes(), "the network gives ", output.shape.c,
            " classes, but the alphabet has ", lines.alphabet.classes(), ", the blank included");
    const auto* softmax =
        program.operations.empty() ? nullptr : std::get_if<SoftmaxChannels>(&program.operations.back().descriptor);
    require(softmax == nullptr || softmax->logarithm,
            "a recogniser's network must give logits or log-probabilities; remove its final Softmax");
}

}  // namespace runeline::detail
