// Counts the digits and the letters of a hypothesis.
#pragma once

#include <algorithm>
#include <span>

#include "runeline/text/alphabet.hpp"
#include "runeline/text/detail/letters.hpp"

namespace runeline::detail {

struct NumberCensus {
    NumberCensus(std::span<const Label> labels, const Alphabet& alphabet) {
        bool follows_gap = true;
        for (const Label label : labels) {
            for (std::string_view rest = alphabet.text(label); !rest.empty();) {
                const CodePoint next = first_code_point(rest);
                has_number = has_number || (follows_gap && is_digit(next.value));
                follows_gap = is_separator(next.value) || is_unspaced(next.value);
                digits += is_digit(next.value) ? 1 : 0;
                letters += is_digit(next.value) || is_separator(next.value) ? 0 : 1;
                rest.remove_prefix(next.bytes);
            }
        }
    }

    Index digits = 0;
    Index letters = 0;
    /// Whether a word starts with a digit.
    bool has_number = false;
};

}  // namespace runeline::detail
