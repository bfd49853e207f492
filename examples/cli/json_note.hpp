// Reads the JSON that the tool keeps in a checkpoint's notes.
#pragma once

#include <string_view>

#include <nlohmann/json.hpp>

#include "runeline/core/error.hpp"

namespace cli {

using Json = nlohmann::json;

/// Parses `text` and calls `read` with the result. `what` names the note in errors.
/// @throws runeline::InvalidInput if it is not JSON, or if `read` finds a member missing or of another type.
template <class Read>
void read_json_note(std::string_view text, std::string_view what, const Read& read) {
    try {
        read(Json::parse(text));
    } catch (const Json::exception&) {
        runeline::throw_invalid(what, " is damaged");
    }
}

}  // namespace cli
