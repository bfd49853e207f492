#include "stored_arguments.hpp"

#include <algorithm>

#include "json_note.hpp"

namespace cli {
namespace {

namespace rl = runeline;
namespace fs = std::filesystem;
using rl::message;

/// Whether the argument belongs to the run, and not to one call of it.
bool is_stored(const GivenArgument& argument) {
    return argument.name != "--out" && argument.name != "--resume" && argument.name != "--json";
}

bool is_path(const GivenArgument& argument, const std::string& value) {
    return argument.names_files && !(argument.name == "--from" && value == "builtin");
}

/// Each byte becomes a code point, since a note must be UTF-8 and a file's name need not be.
std::string stored_text(std::string_view bytes) {
    std::u32string points;
    for (const char byte : bytes) {
        points += static_cast<unsigned char>(byte);
    }
    return rl::encode_utf8(points);
}

std::string restored_text(const Json& text) {
    std::string bytes;
    for (const char32_t point : rl::decode_utf8(text.get<std::string>())) {
        bytes += static_cast<char>(point);
    }
    return bytes;
}

fs::path folder_of(const std::string& checkpoint) {
    return fs::weakly_canonical(fs::absolute(checkpoint).parent_path());
}

/// The last part of the path stays as it is, even if that is a link.
std::string place_now(const fs::path& path, const fs::path& folder_then, const fs::path& folder_now) {
    std::error_code absent;
    const fs::path moved =
        folder_now / fs::weakly_canonical(path.parent_path(), absent).lexically_relative(folder_then) / path.filename();
    return (folder_now != folder_then && fs::exists(moved, absent) ? moved : path).string();
}

const GivenArgument* find_argument(const std::vector<GivenArgument>& arguments, const std::string& name) {
    const auto found =
        std::find_if(arguments.begin(), arguments.end(), [&](const GivenArgument& each) { return each.name == name; });
    return found == arguments.end() ? nullptr : &*found;
}

bool have_same_values(const GivenArgument& one, const GivenArgument& other) {
    const auto are_same = [&](const std::string& first, const std::string& second) {
        std::error_code absent;
        return first == second || (one.names_files && fs::equivalent(first, second, absent));
    };
    return std::equal(one.values.begin(), one.values.end(), other.values.begin(), other.values.end(), are_same);
}

std::string values_text(const GivenArgument& argument) {
    std::string text;
    for (const std::string& value : argument.values) {
        text += message(text.empty() ? "" : " ", value);
    }
    return text;
}

}  // namespace

void store_arguments(const std::vector<GivenArgument>& given, const std::string& checkpoint,
                     rl::CheckpointNotes& notes) {
    Json arguments = Json::array();
    for (const GivenArgument& argument : given) {
        Json values = Json::array();
        for (const std::string& value : argument.values) {
            values.push_back(stored_text(is_path(argument, value) ? fs::absolute(value).string() : value));
        }
        if (is_stored(argument)) {
            arguments.push_back({{"name", argument.name}, {"values", values}, {"files", argument.names_files}});
        }
    }
    notes["command"] = Json{{"folder", stored_text(folder_of(checkpoint).string())}, {"arguments", arguments}}.dump();
}

StoredArguments::StoredArguments(const rl::CheckpointNotes& notes, const std::string& checkpoint) {
    if (!notes.contains("command")) {
        return;
    }
    stored_.emplace();
    read_json_note(notes.at("command"), "its record of the command", [&](const Json& command) {
        const fs::path folder_then = restored_text(command.at("folder"));
        for (const Json& entry : command.at("arguments").get_ref<const Json::array_t&>()) {
            GivenArgument argument{entry.at("name").get<std::string>(), {}, entry.at("files").get<bool>()};
            for (const Json& text : entry.at("values").get_ref<const Json::array_t&>()) {
                const std::string value = restored_text(text);
                argument.values.push_back(
                    is_path(argument, value) ? place_now(value, folder_then, folder_of(checkpoint)) : value);
            }
            stored_->push_back(std::move(argument));
        }
    });
}

std::vector<GivenArgument> StoredArguments::missing_from(const std::vector<GivenArgument>& given) const {
    const GivenArgument* const device = find_argument(given, "--device");
    const bool leaves_gpu = device != nullptr && values_text(*device) == "cpu";
    std::vector<GivenArgument> missing = stored_.value_or(std::vector<GivenArgument>());
    const auto is_precision = [](const GivenArgument& each) { return each.name == "--tf32" || each.name == "--bf16"; };
    std::erase_if(missing, [&](const GivenArgument& argument) {
        return find_argument(given, argument.name) != nullptr || (leaves_gpu && argument.name == "--gpu") ||
               (is_precision(argument) && (leaves_gpu || std::any_of(given.begin(), given.end(), is_precision)));
    });
    return missing;
}

std::string StoredArguments::changes_in(const std::vector<GivenArgument>& given) const {
    if (!stored_) {
        return {};
    }
    std::string changes;
    for (const GivenArgument& argument : given) {
        const GivenArgument* const then = find_argument(*stored_, argument.name);
        if (is_stored(argument) && (then == nullptr || !have_same_values(argument, *then))) {
            changes += message(changes.empty() ? "" : ", ", argument.name, " ", values_text(argument), " (was ",
                               then == nullptr ? "not given" : values_text(*then), ")");
        }
    }
    return changes;
}

}  // namespace cli
