// Parses the regular expressions that constrain decoding.
#pragma once

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/core/index.hpp"
#include "runeline/text/detail/letters.hpp"

namespace runeline::detail {

inline constexpr std::size_t max_pattern_length = 65536;
inline constexpr int max_pattern_depth = 64;
inline constexpr int max_pattern_repeat = 1000;

struct CharacterClass {
    std::vector<std::pair<char32_t, char32_t>> ranges = {};
    /// The letters of "\d", "\W" and the like.
    std::u32string shorthands = {};
    bool negated = false;

    [[nodiscard]] bool is_only_space() const {
        return !negated &&
               (ranges.empty() ? shorthands == U"s" : shorthands.empty() && ranges == decltype(ranges){{U' ', U' '}});
    }

    /// Whether the class lists `value`, before any negation.
    [[nodiscard]] bool lists(char32_t value) const {
        const auto in_shorthand = [&](char32_t letter) {
            const char32_t kind = lower_case(letter);
            const bool of_words = value == '_' || !is_separator(value);
            return (kind == 'd' ? lies_in(value, '0', '9') : (kind == 's' ? is_space(value) : of_words)) ==
                   (kind == letter);
        };
        return std::any_of(shorthands.begin(), shorthands.end(), in_shorthand) ||
               std::any_of(ranges.begin(), ranges.end(),
                           [&](const auto& range) { return lies_in(value, range.first, range.second); });
    }
};

struct PatternNode {
    enum class Kind { character, sequence, choice, repeat };
    static constexpr int unbounded = -1;

    Kind kind = Kind::sequence;
    std::vector<PatternNode> parts = {};
    /// For a character, its place among the pattern's classes.
    std::size_t character_class = 0;
    int least = 0;
    int most = 0;
};

struct Pattern {
    PatternNode root;
    std::vector<CharacterClass> classes;
};

class PatternParser {
public:
    /// @throws InvalidInput with the place of a mistake.
    static Pattern parse(std::string_view text) {
        require(text.size() <= max_pattern_length, "a pattern has at most ", max_pattern_length, " bytes, got ",
                text.size());
        require(find_invalid_utf8(text) == std::string_view::npos, "the pattern is not UTF-8");
        PatternParser parser(decode_utf8(text));
        PatternNode root = parser.choice(0);
        parser.expect(parser.at_end(), "this ) closes nothing");
        return {std::move(root), std::move(parser.classes_)};
    }

private:
    using Kind = PatternNode::Kind;

    explicit PatternParser(std::u32string text) : text_(std::move(text)) {}

    [[nodiscard]] bool at_end() const { return position_ == text_.size(); }
    [[nodiscard]] bool sees(std::u32string_view any) const {
        return !at_end() && any.find(text_[position_]) != std::u32string_view::npos;
    }

    bool accept(std::u32string_view wanted) {
        const bool found = std::u32string_view(text_).substr(position_).starts_with(wanted);
        position_ += found ? wanted.size() : 0;
        return found;
    }

    template <class... Parts>
    void expect(bool condition, const Parts&... parts) const {
        if (!condition) {
            throw_invalid("the pattern, at ", at_end() ? "its end" : message("character ", position_ + 1), ": ",
                          parts...);
        }
    }

    PatternNode choice(int depth) {
        expect(depth <= max_pattern_depth, "groups nest at most ", max_pattern_depth, " deep");
        PatternNode node{Kind::choice};
        do {
            node.parts.push_back(sequence(depth));
        } while (accept(U"|"));
        return node;
    }

    /// The whole text must match anyway, so anchors at the ends change nothing.
    PatternNode sequence(int depth) {
        PatternNode node{Kind::sequence};
        accept(U"^");
        while (!at_end() && !sees(U"|)$")) {
            node.parts.push_back(repeated(atom(depth)));
        }
        expect(!accept(U"$") || at_end() || sees(U"|)"), "$ may stand only at the end; write \\$ for the sign");
        return node;
    }

    PatternNode atom(int depth) {
        expect(!sees(U"*+?{"), "there is nothing to repeat; put \\ before the sign to match it");
        expect(!sees(U"^"), "^ may stand only at the start; write \\^ for the sign");
        if (accept(U"(?:") || accept(U"(")) {
            expect(!sees(U"?"), "look-around, flags and named groups are not supported");
            PatternNode group = choice(depth + 1);
            expect(accept(U")"), "a ( is not closed");
            return group;
        }
        CharacterClass& members = classes_.emplace_back();
        if (accept(U"[")) {
            bracket(members);
        } else if (accept(U".")) {
            members.negated = true;
        } else if (!shorthand(members)) {
            const char32_t only = literal();
            members.ranges.emplace_back(only, only);
        }
        return {Kind::character, {}, classes_.size() - 1};
    }

    void bracket(CharacterClass& members) {
        members.negated = accept(U"^");
        do {
            expect(!accept(U"[:"), "POSIX classes are not supported; write a range such as a-z");
            if (!shorthand(members)) {
                const char32_t first = literal();
                const bool is_range = text_.compare(position_, 2, U"-]") != 0 && accept(U"-");
                members.ranges.emplace_back(first, is_range ? literal() : first);
                expect(first <= members.ranges.back().second, "the range before this runs backwards");
            }
        } while (!accept(U"]"));
    }

    bool shorthand(CharacterClass& members) {
        for (const char32_t letter : std::u32string_view(U"dDsSwW")) {
            if (accept(std::u32string{U'\\', letter})) {
                members.shorthands += letter;
                return true;
            }
        }
        return false;
    }

    char32_t literal() {
        expect(!at_end(), "a [ is not closed");
        if (accept(U"\\u")) {
            return hexadecimal(4);
        }
        if (accept(U"\\")) {
            expect(!at_end() && is_separator(text_[position_]),
                   "the escapes are \\d, \\w, \\s, their capitals, \\uXXXX, and \\ before a sign");
        }
        return text_[position_++];
    }

    char32_t hexadecimal(std::size_t digits) {
        const std::string text = encode_utf8(text_.substr(position_, digits));
        std::uint32_t value = 0;
        expect(std::from_chars(text.data(), text.data() + text.size(), value, 16).ptr == text.data() + digits,
               "expected ", digits, " hexadecimal digits");
        position_ += digits;
        return value;
    }

    int count() {
        expect(sees(U"0123456789"), "expected a count, as in {3} or {2,5}");
        int value = 0;
        while (sees(U"0123456789")) {
            value = 10 * value + static_cast<int>(text_[position_++] - U'0');
            expect(value <= max_pattern_repeat, "a count is at most ", max_pattern_repeat);
        }
        return value;
    }

    PatternNode repeated(PatternNode part) {
        if (!sees(U"*+?{")) {
            return part;
        }
        const char32_t sign = text_[position_++];
        PatternNode node{Kind::repeat, {}, 0, sign == '+' ? 1 : 0, sign == '?' ? 1 : PatternNode::unbounded};
        if (sign == '{') {
            node.least = sees(U",") ? 0 : count();
            node.most = !accept(U",") ? node.least : (sees(U"}") ? PatternNode::unbounded : count());
            expect(accept(U"}"), "a { is not closed");
            expect(node.most == PatternNode::unbounded || node.least <= node.most,
                   "the counts before this run backwards");
        }
        // A lazy repeat matches the same whole texts.
        accept(U"?");
        node.parts.push_back(std::move(part));
        return node;
    }

    std::u32string text_;
    std::size_t position_ = 0;
    std::vector<CharacterClass> classes_;
};

}  // namespace runeline::detail
