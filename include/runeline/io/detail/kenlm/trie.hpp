// KenLM's trie form: each n-gram lists the words that come before it in longer ones, in records packed to the bit.
#pragma once

#include <bit>

#include "runeline/io/detail/kenlm/layout.hpp"

namespace runeline::detail {

/// At most 57 bits. Each table is followed by enough bytes for the load.
inline std::uint64_t load_bits(const char* table, std::uint64_t first_bit, unsigned count) {
    return load_unaligned<std::uint64_t>(table + first_bit / 8) >> (first_bit % 8) & ((std::uint64_t{1} << count) - 1);
}

inline unsigned bits_for(std::uint64_t largest) {
    return static_cast<unsigned>(std::bit_width(largest));
}

/// How one kind of weight is stored: as a float's low bits, or as an index into a table of floats.
struct KenlmWeightField {
    unsigned bits = 0;
    const char* levels = nullptr;

    [[nodiscard]] float at(const char* table, std::uint64_t first_bit) const {
        const std::uint64_t stored = load_bits(table, first_bit, bits);
        return levels != nullptr ? load_unaligned<float>(levels + 4 * stored)
                                 : std::bit_cast<float>(static_cast<std::uint32_t>(stored));
    }
};

/// The n-grams of one order above the first. A record is a word, the weights, and where its list starts in the next
/// order. That position's high bits may be left out, and found from a sorted table of the records at which they change.
class KenlmTrieOrder {
public:
    /// `next_count` is none for the highest order, and `most_cut` none where positions are whole.
    RUNELINE_COLD KenlmTrieOrder(KenlmCursor& cursor, std::uint64_t words, std::uint64_t count,
                                 std::optional<std::uint64_t> next_count, std::optional<unsigned> most_cut,
                                 const std::array<KenlmWeightField, 2>& weights)
        : count_(count),
          word_bits_(bits_for(words)),
          position_bits_(bits_for(next_count.value_or(0))),
          probability_(weights[0]),
          backoff_(weights[1]) {
        if (next_count && most_cut) {
            position_bits_ -= best_cut(*next_count, *most_cut);
            changes_ = (*next_count >> position_bits_) + 1;
            const std::size_t gap = (8 - cursor.position() % 8) % 8;
            change_table_ = cursor.take(8 * (changes_ + 1) + 7) + gap + 8;
        }
        record_bits_ = word_bits_ + probability_.bits + backoff_.bits + position_bits_;
        records_ = cursor.take(((count + 1) * record_bits_ + 7) / 8 + 8);
    }

    /// The record of a word among those from `first` up to `end`, which are sorted by word.
    [[nodiscard]] std::optional<std::uint64_t> find(std::uint64_t first, std::uint64_t end, Symbol word) const {
        for (end = (std::min)(end, count_); first < end;) {
            const std::uint64_t middle = first + (end - first) / 2;
            const std::uint64_t found = load_bits(records_, middle * record_bits_, word_bits_);
            if (found == word) {
                return middle;
            }
            found < word ? first = middle + 1 : end = middle;
        }
        return std::nullopt;
    }

    /// Plain weights have the probability first, and quantised ones the back-off.
    [[nodiscard]] NgramWeights weights(std::uint64_t record) const {
        const std::uint64_t start = record * record_bits_ + word_bits_;
        const bool is_quantized = probability_.levels != nullptr;
        return checked_weights(probability_.at(records_, start + (is_quantized ? backoff_.bits : 0)),
                               backoff_.at(records_, start + (is_quantized ? 0 : probability_.bits)));
    }

    /// A list ends where the next record's starts, and one more record follows the last for that.
    [[nodiscard]] std::uint64_t list_start(std::uint64_t record) const {
        std::uint64_t high = 0;
        for (std::uint64_t end = changes_; high + 1 < end;) {
            const std::uint64_t middle = high + (end - high) / 2;
            (load_unaligned<std::uint64_t>(change_table_ + 8 * middle) <= record ? high : end) = middle;
        }
        return high << position_bits_ |
               load_bits(records_, (record + 1) * record_bits_ - position_bits_, position_bits_);
    }

private:
    /// The file does not state how many bits were cut: it is the first number that makes the tables smallest.
    [[nodiscard]] unsigned best_cut(std::uint64_t next_count, unsigned most) const {
        const auto growth = [&](unsigned cut) {
            return static_cast<Index>((next_count >> (position_bits_ - cut)) * 64) -
                   static_cast<Index>((count_ + 1) * cut);
        };
        unsigned best = 0;
        for (unsigned cut = 1; cut <= (std::min)(most, position_bits_); ++cut) {
            best = growth(cut) < growth(best) ? cut : best;
        }
        return best;
    }

    std::uint64_t count_;
    unsigned word_bits_;
    unsigned position_bits_;
    unsigned record_bits_ = 0;
    KenlmWeightField probability_;
    KenlmWeightField backoff_;
    const char* records_ = nullptr;
    std::uint64_t changes_ = 0;
    const char* change_table_ = nullptr;
};

class KenlmTrie {
public:
    RUNELINE_COLD KenlmTrie(const KenlmHeader& header, KenlmCursor& cursor) : words_(cursor.read<std::uint64_t>() + 1) {
        const std::vector<std::uint64_t>& counts = header.counts;
        require(words_ <= counts[0], "its header is damaged");
        hashes_ = cursor.take(counts[0], 8);
        const std::vector<std::array<KenlmWeightField, 2>> weights = weight_fields(header, cursor);
        unigrams_ = cursor.take(counts[0] + 2, unigram_bytes);
        std::optional<unsigned> most_cut;
        if (header.form >= KenlmHeader::array_trie && counts.size() > 2) {
            KenlmCursor ahead = cursor;
            require(ahead.read<std::uint8_t>() == 0, "its compressed positions are of an unknown version");
            most_cut = ahead.read<std::uint8_t>();
        }
        for (std::size_t order = 2; order <= counts.size(); ++order) {
            const auto next_count = order < counts.size() ? std::optional(counts[order]) : std::nullopt;
            orders_.emplace_back(cursor, counts[0], counts[order - 1], next_count, most_cut, weights[order - 2]);
        }
    }

    [[nodiscard]] std::uint64_t words() const { return words_; }

    [[nodiscard]] std::optional<Symbol> find_word(std::uint64_t hash) const {
        for (std::uint64_t first = 1, end = words_; first < end;) {
            const std::uint64_t middle = first + (end - first) / 2;
            const auto stored = load_unaligned<std::uint64_t>(hashes_ + 8 * (middle - 1));
            if (stored == hash) {
                return static_cast<Symbol>(middle);
            }
            (stored < hash ? first : end) = stored < hash ? middle + 1 : middle;
        }
        return std::nullopt;
    }

    std::size_t find(std::span<const Symbol> words, NgramWeights* found) const {
        const char* unigram = unigrams_ + words[0] * unigram_bytes;
        found[0] = checked_weights(load_unaligned<float>(unigram), load_unaligned<float>(unigram + 4));
        auto first = load_unaligned<std::uint64_t>(unigram + 8);
        auto end = load_unaligned<std::uint64_t>(unigram + unigram_bytes + 8);
        for (std::size_t length = 1; length < words.size(); ++length) {
            const KenlmTrieOrder& order = orders_[length - 1];
            const std::optional<std::uint64_t> record = order.find(first, end, words[length]);
            if (!record) {
                return length;
            }
            found[length] = order.weights(*record);
            if (length + 1 < words.size()) {
                first = order.list_start(*record);
                end = order.list_start(*record + 1);
            }
        }
        return words.size();
    }

private:
    /// The two weights, and where the word's list starts.
    static constexpr std::size_t unigram_bytes = 16;

    /// The probability and the back-off of each order from 2. A plain probability has no sign bit.
    RUNELINE_COLD static std::vector<std::array<KenlmWeightField, 2>> weight_fields(const KenlmHeader& header,
                                                                                    KenlmCursor& cursor) {
        std::vector<std::array<KenlmWeightField, 2>> fields(header.counts.size() - 1, {{{31}, {32}}});
        fields.back()[1] = {};
        if (header.form != KenlmHeader::quantized_trie && header.form != KenlmHeader::quantized_array_trie) {
            return fields;
        }
        const auto settings = cursor.read<std::array<std::uint8_t, 8>>();
        require(settings[0] == 2, "its quantisation is of an unknown version");
        for (auto& order : fields) {
            for (std::size_t kind = 0; kind < order.size() && order[kind].bits != 0; ++kind) {
                const unsigned bits = settings[kind + 1];
                require(bits >= 1 && bits <= 25, "its header is damaged");
                order[kind] = {bits, cursor.take(std::uint64_t{1} << bits, 4)};
            }
        }
        return fields;
    }

    std::uint64_t words_;
    /// Those of the words after "<unk>", which are numbered in the hashes' order.
    const char* hashes_ = nullptr;
    const char* unigrams_ = nullptr;
    /// From order 2.
    std::vector<KenlmTrieOrder> orders_;
};

}  // namespace runeline::detail
