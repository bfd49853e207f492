// Finds the symbols in the JSON and YAML files that lie beside public models.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/io/detail/alphabet/text_forms.hpp"
#include "runeline/io/detail/json.hpp"
#include "runeline/text/detail/token_text.hpp"

namespace runeline::detail {

/// Hugging Face's vocab.json and added_tokens.json.
inline void add_tokens(const Json& tokens, std::vector<NumberedSymbol>& entries) {
    require(tokens.is_object(), "it must map tokens to their numbers");
    for (const auto& item : tokens.items()) {
        require(!item.value().is_object(), "it holds a vocabulary for each of several languages, such as ",
                in_quotes(item.key()), "; save the one that you need alone");
        const Index number = checked_value<Index>(item.value(), item.key().c_str());
        const auto is_same = [&](const NumberedSymbol& entry) {
            return entry.number == number && entry.symbol == item.key();
        };
        if (!is_special_token(item.key()) || std::none_of(entries.begin(), entries.end(), is_same)) {
            entries.push_back({number, item.key()});
        }
    }
}

inline Json read_json_beside(const std::filesystem::path& path) {
    return with_file_name(path_text(path), [&] { return parse_json(read_alphabet_text(path), "it"); });
}

inline std::vector<NumberedSymbol> tokens_of(const Json& vocabulary, const std::filesystem::path& path) {
    std::vector<NumberedSymbol> entries;
    add_tokens(vocabulary, entries);
    std::error_code absent;
    if (const std::filesystem::path added = path.parent_path() / "added_tokens.json";
        std::filesystem::exists(added, absent)) {
        with_file_name(path_text(added), [&] { add_tokens(read_json_beside(added), entries); });
    }
    return entries;
}

/// CRNN_Tensorflow's ord_map, in which "7_index" gives the code point of class 7.
inline std::vector<NumberedSymbol> code_points_of(const Json& map) {
    constexpr std::string_view suffix = "_index";
    std::vector<NumberedSymbol> entries;
    for (const auto& item : map.items()) {
        if (item.key().ends_with(suffix)) {
            const auto number = parse_integer(item.key().substr(0, item.key().size() - suffix.size()));
            const auto code =
                parse_integer(item.value().is_string() ? item.value().get<std::string>() : item.value().dump());
            require(number && code && *code > 0 && *code <= 0x10FFFF, in_quotes(item.key()),
                    " must be a class number with a code point");
            append_utf8(entries.emplace_back(NumberedSymbol{*number, {}}).symbol, static_cast<char32_t>(*code));
        }
    }
    return entries;
}

/// CRNN_Tensorflow's char_dict has no class numbers. They are in the ord_map beside it.
inline std::filesystem::path ord_map_beside(const std::filesystem::path& path) {
    const std::u8string name = path.filename().u8string();
    std::filesystem::path beside =
        path.parent_path() / (u8"ord_map" + name.substr((std::min)(name.size(), std::string_view("char_dict").size())));
    std::error_code absent;
    require(name.starts_with(u8"char_dict") && std::filesystem::exists(beside, absent),
            "this char_dict gives no class numbers; name the ord_map file that goes with it");
    return beside;
}

inline Symbols symbols_of(const Json& list) {
    Symbols symbols;
    for (const Json& symbol : list) {
        symbols.push_back(checked_value<std::string>(symbol, "each symbol"));
    }
    return symbols;
}

/// Hugging Face's tokenizer.json. A unigram model lists its pieces in order, each with its score.
inline std::vector<NumberedSymbol> tokens_of_tokenizer(const Json& tokenizer) {
    const Json& vocabulary = member(member(tokenizer, "model"), "vocab");
    std::map<Index, std::string> tokens;
    for (const auto& item : vocabulary.items()) {
        const Json& value = item.value();
        if (vocabulary.is_array()) {
            require(value.is_array() && !value.empty(), "\"vocab\" must list each piece with its score");
            tokens.emplace(count_of(tokens), checked_value<std::string>(value[0], "each piece"));
        } else {
            tokens.emplace(checked_value<Index>(value, item.key().c_str()), item.key());
        }
    }
    for (const Json& added : tokenizer.value("added_tokens", Json::array())) {
        tokens[value_of<Index>(added, "id")] = value_of<std::string>(added, "content");
    }
    std::vector<NumberedSymbol> entries;
    entries.reserve(tokens.size());
    for (const auto& [number, token] : tokens) {
        entries.push_back({number, token});
    }
    return entries;
}

/// Where the settings of PaddleOCR, NeMo and pyctcdecode list their symbols.
struct ListPlace {
    const char* pointer;
    /// NeMo's blank follows its symbols.
    bool ends_with_blank;
};

inline std::optional<Alphabet> alphabet_in_settings(const Json& settings, Index class_count,
                                                    std::optional<Label> blank) {
    constexpr std::array<ListPlace, 6> places{{{"/PostProcess/character_dict", false},
                                               {"/character_dict", false},
                                               {"/decoder/vocabulary", true},
                                               {"/model/decoder/vocabulary", true},
                                               {"/model/labels", true},
                                               {"/labels", true}}};
    for (const ListPlace& place : places) {
        const Json::json_pointer pointer(place.pointer);
        if (settings.contains(pointer) && settings.at(pointer).is_array() && !settings.at(pointer).empty()) {
            Symbols symbols = symbols_of(settings.at(pointer));
            const bool adds_blank = place.ends_with_blank && !lists_blank(symbols) && class_count != count_of(symbols);
            blank = !blank && adds_blank ? static_cast<Label>(symbols.size()) : blank;
            return alphabet_of_list(std::move(symbols), class_count, blank);
        }
    }
    return std::nullopt;
}

/// Reads a map such as {"0": "a"}.
inline std::vector<NumberedSymbol> symbols_by_number(const Json& map) {
    std::vector<NumberedSymbol> entries;
    for (const auto& item : map.items()) {
        const std::optional<std::int64_t> number = parse_integer(item.key());
        require(number.has_value(), "it lists no symbols: ", in_quotes(item.key()),
                " is neither a token with its number nor a number with its symbol");
        entries.push_back({*number, checked_value<std::string>(item.value(), item.key().c_str())});
    }
    return entries;
}

inline Alphabet alphabet_of_json(const Json& json, const std::filesystem::path& path, Index class_count,
                                 std::optional<Label> blank) {
    if (json.is_array()) {
        return alphabet_of_list(symbols_of(json), class_count, blank);
    }
    if (std::optional<Alphabet> listed = alphabet_in_settings(json, class_count, blank)) {
        return std::move(*listed);
    }
    if (json.contains("model") && json.at("model").contains("vocab")) {
        return alphabet_of_numbers(tokens_of_tokenizer(json), class_count, blank, true);
    }
    if (json.contains("0_index")) {
        return alphabet_of_numbers(code_points_of(json), class_count, blank, false);
    }
    if (json.begin()->is_string() && json.begin().key().ends_with("_ord")) {
        return alphabet_of_numbers(code_points_of(read_json_beside(ord_map_beside(path))), class_count, blank, false);
    }
    return json.begin()->is_string() ? alphabet_of_numbers(symbols_by_number(json), class_count, blank, false)
                                     : alphabet_of_numbers(tokens_of(json, path), class_count, blank, true);
}

inline Alphabet alphabet_of_yaml(const Json& settings, Index class_count, std::optional<Label> blank) {
    if (std::optional<Alphabet> listed = alphabet_in_settings(settings, class_count, blank)) {
        return std::move(*listed);
    }
    const Json::json_pointer dictionary("/Global/character_dict_path");
    if (settings.contains(dictionary) && settings.at(dictionary).is_string()) {
        throw_invalid("these settings list no symbols; name their dictionary, ",
                      settings.at(dictionary).get<std::string>());
    }
    throw_invalid("these settings have no list of symbols under character_dict, vocabulary or labels");
}

}  // namespace runeline::detail
