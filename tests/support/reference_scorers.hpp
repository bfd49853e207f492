// Language models and hot words as their definitions have them, on whole texts.
#pragma once

#include <map>
#include <numbers>
#include <string>
#include <vector>

#include "runeline/ctc/text_scorer.hpp"
#include "runeline/text/detail/arpa.hpp"
#include "support/checks.hpp"

namespace support::scorer_cases {

using Words = std::vector<std::string>;

/// A back-off model with random n-grams in a random order, some of whose suffixes are missing.
class RandomModel {
public:
    RandomModel(std::uint64_t seed, Words vocabulary, std::size_t order) : random_(seed), orders_(order) {
        vocabulary.insert(vocabulary.end(), {"<s>", "</s>", "<unk>"});
        for (const std::string& word : vocabulary) {
            add({word});
        }
        for (std::size_t length = 1; length < order; ++length) {
            for (std::size_t count = 0; count < 3 * vocabulary.size(); ++count) {
                Words longer = random_.pick(orders_[length - 1]);
                longer.push_back(random_.pick(vocabulary));
                add(longer);
            }
        }
    }

    [[nodiscard]] std::string arpa() const {
        std::string text = "\\data\\\n";
        for (std::size_t order = 0; order < orders_.size(); ++order) {
            text += message("ngram ", order + 1, "=", orders_[order].size(), "\n");
        }
        for (std::size_t order = 0; order < orders_.size(); ++order) {
            text += message("\n\\", order + 1, "-grams:\n");
            for (const Words& words : orders_[order]) {
                text += message(entries_.at(words).log10_probability);
                for (const std::string& word : words) {
                    text += "\t" + word;
                }
                text += entries_.at(words).backoff == 0 ? "\n" : message("\t", entries_.at(words).backoff, "\n");
            }
        }
        return text + "\n\\end\\\n";
    }

    [[nodiscard]] rl::NgramModel parsed() const {
        const std::string text = arpa();
        rl::detail::ArpaParser parser(text.size());
        for (std::size_t start = 0; start < text.size(); start = text.find('\n', start) + 1) {
            parser.add_line(text.substr(start, text.find('\n', start) - start));
        }
        return parser.finish();
    }

    [[nodiscard]] bool knows(const std::string& word) const { return entries_.count({word}) == 1; }

    /// Of the words between "<s>" and "</s>".
    [[nodiscard]] double log10_probability(Words sentence) const {
        sentence.emplace_back("</s>");
        Words history{"<s>"};
        double sum = 0;
        for (const std::string& word : sentence) {
            history.push_back(knows(word) ? word : "<unk>");
            sum += last_given_rest(history);
        }
        return sum;
    }

    [[nodiscard]] double score(const Words& sentence, const rl::LanguageModelWeights& weights,
                               bool are_tokens = false) const {
        const double scale = weights.weight * std::numbers::ln10;
        Words history{"<s>"};
        double sum = 0;
        for (const std::string& word : sentence) {
            history.push_back(knows(word) ? word : "<unk>");
            const double listed = last_given_rest(history);
            const double log10 = weights.unknown_penalty ? listed : without_penalty(word, listed, are_tokens);
            sum += scale * log10 + weights.insertion_bonus - (knows(word) ? 0 : weights.unknown_penalty.value_or(0));
        }
        history.emplace_back("</s>");
        return sum + scale * last_given_rest(history);
    }

    /// What a word's score lacks, after some others, of that of a word with this log10 probability.
    [[nodiscard]] double shortfall_below(double log10, const Words& before, const std::string& word,
                                         const rl::LanguageModelWeights& weights) const {
        Words history{"<s>"};
        for (const std::string& earlier : before) {
            history.push_back(knows(earlier) ? earlier : "<unk>");
        }
        history.push_back(knows(word) ? word : "<unk>");
        const double listed = last_given_rest(history);
        const double own = weights.unknown_penalty ? listed : without_penalty(word, listed, false);
        return weights.weight * std::numbers::ln10 * (log10 - own) +
               (knows(word) ? 0 : weights.unknown_penalty.value_or(0));
    }

private:
    struct Entry {
        double log10_probability = 0;
        double backoff = 0;
    };

    /// A word is at least as probable as its letters make it, and an unknown token is an average one.
    [[nodiscard]] double without_penalty(const std::string& word, double listed, bool is_token) const {
        if (is_token) {
            return knows(word) ? listed : mean_log10();
        }
        double spelt = -1.3;
        for (const char32_t character : rl::decode_utf8(word)) {
            spelt -= character >= 0x4E00 ? 3 : 1;
        }
        return knows(word) ? std::max(listed, spelt) : spelt;
    }

    [[nodiscard]] double mean_log10() const {
        double mass = 0;
        double sum = 0;
        for (const Words& words : orders_[0]) {
            const bool is_mark = words[0] == "<s>" || words[0] == "</s>" || words[0] == "<unk>";
            const double log10 = entries_.at(words).log10_probability;
            mass += is_mark ? 0 : std::pow(10.0, log10);
            sum += is_mark ? 0 : std::pow(10.0, log10) * log10;
        }
        return sum / mass;
    }

    void add(const Words& words) {
        const auto thousandths = [&](Index least, Index most) {
            return static_cast<double>(random_.integer(least, most)) / 1000;
        };
        const bool backs_off = words.size() < orders_.size() && random_.chance(0.8F);
        if (entries_.emplace(words, Entry{thousandths(-3000, -50), backs_off ? thousandths(-900, 300) : 0}).second) {
            orders_[words.size() - 1].push_back(words);
        }
    }

    [[nodiscard]] double last_given_rest(const Words& words) const {
        if (entries_.count(words) == 1) {
            return entries_.at(words).log10_probability;
        }
        const auto context = entries_.find(Words(words.begin(), words.end() - 1));
        return (context == entries_.end() ? 0 : context->second.backoff) +
               last_given_rest(Words(words.begin() + 1, words.end()));
    }

    rl::Random random_;
    std::vector<std::vector<Words>> orders_;
    std::map<Words, Entry> entries_;
};

inline bool is_letter(char character) {
    return character >= 'a' && character <= 'z';
}

/// Runs of small letters.
inline Words words_in(const std::string& text) {
    Words words;
    for (std::size_t index = 0; index < text.size(); ++index) {
        if (is_letter(text[index])) {
            words.resize(words.size() + (index == 0 || !is_letter(text[index - 1]) ? 1 : 0));
            words.back() += text[index];
        }
    }
    return words;
}

/// For hot words that start and end with a letter.
inline double hot_word_score(const std::string& text, const std::vector<rl::HotWord>& words) {
    const std::string padded = " " + text + " ";
    double sum = 0;
    for (const rl::HotWord& word : words) {
        for (std::size_t place = padded.find(word.text); place != std::string::npos;
             place = padded.find(word.text, place + 1)) {
            sum += is_letter(padded[place - 1]) || is_letter(padded[place + word.text.size()])
                       ? 0
                       : word.weight.value_or(0);
        }
    }
    return sum;
}

}  // namespace support::scorer_cases
