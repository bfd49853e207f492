// An alphabet as the JSON that model files hold.
#pragma once

#include "runeline/io/detail/json.hpp"
#include "runeline/text/alphabet.hpp"

namespace runeline::detail {

inline Json alphabet_to_json(const Alphabet& alphabet) {
    Json symbols = Json::array();
    for (Label label = 0; label < alphabet.classes(); ++label) {
        if (label != alphabet.blank()) {
            symbols.push_back(alphabet.symbol(label));
        }
    }
    return {{"symbols", symbols}, {"blank", alphabet.blank()}, {"tokens", alphabet.has_tokens()}};
}

inline Alphabet alphabet_from_json(const Json& json) {
    std::vector<std::string> symbols;
    for (const Json& symbol : array_member(json, "symbols")) {
        symbols.push_back(checked_value<std::string>(symbol, "symbols"));
    }
    const auto blank = static_cast<Label>(std::min<Index>(value_of<Index>(json, "blank"), INT32_MAX));
    const bool are_tokens = json.contains("tokens") && value_of<bool>(json, "tokens");
    return are_tokens ? Alphabet::of_tokens(std::move(symbols), blank) : Alphabet(std::move(symbols), blank);
}

}  // namespace runeline::detail
