// Makes up lines of text to render: a corpus's words, with the capitals, numbers and punctuation of real print.
#pragma once

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "runeline/core/random.hpp"
#include "runeline/data/detail/unicode.hpp"
#include "runeline/data/text_generator.hpp"
#include "runeline/text/detail/normal_form.hpp"
#include "runeline/text/words.hpp"

namespace runeline::detail {

/// In a pattern, 9 is any digit, 1 a digit but zero, A a capital, a a small letter and ~ any printable ASCII.
inline std::u32string fill_pattern(std::u32string_view pattern, Random& random) {
    const auto between = [&](char32_t low, char32_t high) { return static_cast<char32_t>(random.integer(low, high)); };
    std::u32string text;
    for (const char32_t mark : pattern) {
        if (mark == U'9' || mark == U'1') {
            text += between(mark == U'1' ? U'1' : U'0', U'9');
        } else if (mark == U'A' || mark == U'a') {
            text += between(mark, mark + 25);
        } else {
            text += mark == U'~' ? between(U'!', U'~') : mark;
        }
    }
    return text;
}

inline std::u32string random_token(Random& random) {
    static constexpr std::array<std::u32string_view, 66> patterns{
        U"9",          U"9",     U"19",     U"19",          U"199",     U"1999",    U"1999",   U"9.9",    U"9.99",
        U"19.99",      U"0.999", U"1.9.9",  U"19,999",      U"1,000",   U"199-199", U"19-19",  U"19%",    U"9.9%",
        U"$1.99",      U"$199",  U"#199",   U"[1]",         U"[19]",    U"(1)",     U"(1999)", U"(a)",    U"1(9):19",
        U"99/99/1999", U"19:99", U"1/1",    U"+19",         U"-9.9",    U"A.",      U"A.",     U"A.",     U"A. A.",
        U"A.A.",       U"AA",    U"AAA",    U"AAAA",        U"A",       U"a",       U"A9",     U"AA-999", U"9A9AA9",
        U"a.a.",       U"aa.",   U"&",      U"=",           U"+",       U"-",       U"<",      U">",      U"*",
        U"a(a)",       U"a = 9", U"aa_aaa", U"aaa@aaaa.aa", U"aaa/aaa", U"{a, a}",  U"a^9",    U"|a|",    U"A:\\aaa",
        U"~",          U"~~~",   U"~~~~~~"};
    return fill_pattern(random.pick(patterns), random);
}

/// How often each word of one line is changed.
struct LineStyle {
    float token = 0.035F;
    float capital = 0.05F;
    float upper = 0.008F;
    float punctuation = 0.07F;
    float scrambled = 0.01F;

    static LineStyle random(Random& random) {
        static constexpr std::array<LineStyle, 5> special{
            LineStyle{0.04F, 0.8F, 0.02F, 0.08F, 0.03F}, LineStyle{0.3F, 0.7F, 0.04F, 0.35F, 0.1F},
            LineStyle{0.08F, 0, 1, 0.08F, 0.05F}, LineStyle{0.6F, 0.3F, 0.2F, 0.15F, 0.3F},
            LineStyle{0.15F, 0.2F, 0.03F, 0.15F, 0.05F}};
        return random.chance(0.5F) ? LineStyle{} : random.pick(special);
    }
};

inline std::u32string punctuated(const std::u32string& word, Random& random) {
    static constexpr std::array<std::u32string_view, 28> frames{
        U"_,", U"_,", U"_,", U"_,", U"_,", U"_,", U"_,",  U"_,",  U"_.",  U"_.",   U"_.",  U"_.",  U"_.",  U"_.",
        U"_:", U"_;", U"_?", U"_!", U"(_", U"_)", U"(_)", U"_).", U"\"_", U"_,\"", U"'_'", U"_'s", U"[_]", U"_),"};
    std::u32string framed(random.pick(frames));
    return framed.replace(framed.find(U'_'), 1, word);
}

inline std::u32string decorated(std::u32string word, const LineStyle& style, Random& random) {
    if (random.chance(style.token)) {
        word = random_token(random);
    } else if (random.chance(style.scrambled)) {
        random.shuffle(word);
    }
    if (random.chance(style.upper)) {
        std::transform(word.begin(), word.end(), word.begin(), upper_case);
    } else if (random.chance(style.capital)) {
        word[0] = upper_case(word[0]);
    }
    return random.chance(style.punctuation) ? punctuated(word, random) : word;
}

class TextGenerator {
public:
    /// @param corpus UTF-8 passages, or single words. A line runs on from a random word, and from one passage to
    /// another.
    /// @throws InvalidInput if it holds no word or is not UTF-8.
    explicit TextGenerator(std::span<const std::string> corpus, const TextOptions& options = {}) : options_(options) {
        require(options.max_length >= 1 && options.max_length <= 1000,
                "the longest line must be from 1 to 1000 characters, got ", options.max_length);
        for (const std::string& passage : corpus) {
            const std::string normal = composed(passage);
            for (const std::string_view word : split_words(normal)) {
                starts_.push_back(text_.size());
                text_.append(word).push_back(' ');
            }
            if (!text_.empty()) {
                text_.back() = '\n';
            }
        }
        require(!starts_.empty(), "the corpus holds no word");
    }

    /// All that its lines can hold, each once.
    [[nodiscard]] std::string characters() const {
        std::set<char32_t> all{U' '};
        const std::u32string text = decode_utf8(text_);
        for (const char32_t character : std::unordered_set(text.begin(), text.end())) {
            all.insert({character, options_.decorates ? upper_case(character) : character});
        }
        for (char32_t character = U'!'; options_.decorates && character <= U'~'; ++character) {
            all.insert(character);
        }
        all.erase(U'\n');
        return encode_utf8(std::u32string(all.begin(), all.end()));
    }

    /// Never empty. The same key gives the same line.
    [[nodiscard]] std::string operator()(RandomKey key) const {
        Random random(key);
        const Index longest = random.chance(0.15F) ? std::min<Index>(options_.max_length, 12) : options_.max_length;
        const auto length = to_size(random.integer(std::max<Index>(1, longest / 8), longest));
        const LineStyle style = LineStyle::random(random);
        std::u32string line;
        std::size_t start = random.pick(starts_);
        while (line.size() < length) {
            const std::u32string word = next_word(start, random);
            line += line.empty() ? U"" : (options_.decorates && random.chance(0.02F) ? U"-" : U" ");
            line += options_.decorates ? decorated(word, style, random) : word;
        }
        return encode_utf8(cut(line, random));
    }

private:
    std::u32string next_word(std::size_t& start, Random& random) const {
        const std::size_t end = text_.find_first_of(" \n", start);
        const std::string_view word = std::string_view(text_).substr(start, end - start);
        start = text_[end] == ' ' ? end + 1 : random.pick(starts_);
        return decode_utf8(word);
    }

    /// Ends at a word if it can. A decorated line may break words at either end, as justified print does.
    [[nodiscard]] std::u32string cut(std::u32string line, Random& random) const {
        const auto limit = to_size(options_.max_length);
        if (line.size() > limit) {
            line.resize((std::min)(line.rfind(U' ', limit), limit));
        }
        if (!options_.decorates || line.size() < 12) {
            return line;
        }
        if (random.chance(0.12F) && std::all_of(line.end() - 6, line.end(), is_lower_case)) {
            line.resize(line.size() - to_size(random.integer(2, 4)));
            line += U'-';
        }
        if (random.chance(0.12F) && std::all_of(line.begin(), line.begin() + 6, is_lower_case)) {
            line.erase(0, to_size(random.integer(2, 4)));
        }
        return line;
    }

    TextOptions options_;
    /// Every word, followed by a space or, at the end of its passage, a line feed.
    std::string text_;
    std::vector<std::size_t> starts_;
};

}  // namespace runeline::detail
