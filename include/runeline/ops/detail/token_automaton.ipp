// Fills the tables of a token automaton.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "runeline/ops/detail/token_automaton.hpp"

namespace runeline::detail {

RUNELINE_API void SpellingTable::add(const std::u32string& spelling) {
    symbols.insert(symbols.end(), spelling.begin(), spelling.end());
    starts.push_back(static_cast<std::uint32_t>(symbols.size()));
    longest = greater(longest, spelling.size());
}

RUNELINE_API void OwnedTokenAutomaton::set(Part part, std::shared_ptr<const TrackTables> tables) {
    Track& track = track_of(view_, part);
    track = {};
    if (tables != nullptr) {
        track = {tables->automaton->view(), tables->spellings.starts.data(), tables->spellings.symbols.data(),
                 tables->bounds.empty() ? nullptr : tables->bounds.data(), tables->start};
    }
    tables_[part] = std::move(tables);
}

}  // namespace runeline::detail
