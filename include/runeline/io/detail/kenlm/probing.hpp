// KenLM's probing form: an array of the words, and for each higher order a hash table with linear probing.
#pragma once

#include "runeline/io/detail/kenlm/layout.hpp"

namespace runeline::detail {

class KenlmProbing {
public:
    RUNELINE_COLD KenlmProbing(const KenlmHeader& header, KenlmCursor& cursor)
        : weights_bytes_(header.form == KenlmHeader::probing ? 8 : 12) {
        const auto buckets_for = [&](std::uint64_t entries) {
            return (std::max)(entries + 1,
                              static_cast<std::uint64_t>(header.bucket_ratio * static_cast<float>(entries)));
        };
        cursor.take(4);
        words_ = cursor.read<std::uint32_t>();
        require(words_ <= header.counts[0] + 1, "its header is damaged");
        numbers_ = {cursor.take(buckets_for(header.counts[0]), 12), buckets_for(header.counts[0]), 12};
        unigrams_ = cursor.take(header.counts[0] + 1, weights_bytes_);
        for (std::size_t order = 2; order <= header.counts.size(); ++order) {
            const std::uint64_t buckets = buckets_for(header.counts[order - 1]);
            const std::size_t entry_bytes = 8 + (order == header.counts.size() ? 4 : weights_bytes_);
            tables_.push_back({cursor.take(buckets, entry_bytes), buckets, entry_bytes});
        }
    }

    [[nodiscard]] std::uint64_t words() const { return words_; }

    [[nodiscard]] std::optional<Symbol> find_word(std::uint64_t hash) const {
        const char* entry = numbers_.find(hash);
        return entry == nullptr ? std::nullopt : std::optional(load_unaligned<Symbol>(entry + 8));
    }

    /// An n-gram's key is a hash of its words' numbers, from the last word back.
    std::size_t find(std::span<const Symbol> words, NgramWeights* found) const {
        found[0] = weights_at(unigrams_ + words[0] * weights_bytes_, true);
        std::uint64_t key = words[0];
        for (std::size_t length = 1; length < words.size(); ++length) {
            key = (key * 8978948897894561157U) ^ (std::uint64_t{words[length] + 1} * 17894857484156487943U);
            const char* entry = tables_[length - 1].find(key);
            if (entry == nullptr) {
                return length;
            }
            found[length] = weights_at(entry + 8, length < tables_.size());
        }
        return words.size();
    }

private:
    struct Table {
        const char* entries;
        std::uint64_t buckets;
        std::size_t entry_bytes;

        /// An empty bucket has the key 0.
        [[nodiscard]] const char* find(std::uint64_t key) const {
            std::uint64_t bucket = key % buckets;
            for (std::uint64_t tried = 0; tried < buckets; ++tried, bucket = bucket + 1 == buckets ? 0 : bucket + 1) {
                const char* entry = entries + bucket * entry_bytes;
                if (const auto stored = load_unaligned<std::uint64_t>(entry); stored == key || stored == 0) {
                    return stored == 0 ? nullptr : entry;
                }
            }
            return nullptr;
        }
    };

    /// A probability's sign bit is a flag, and no part of it.
    static NgramWeights weights_at(const char* bytes, bool has_backoff) {
        return checked_weights(load_unaligned<float>(bytes), has_backoff ? load_unaligned<float>(bytes + 4) : 0);
    }

    std::size_t weights_bytes_;
    std::uint64_t words_ = 0;
    /// From a word's hash to its number.
    Table numbers_{};
    const char* unigrams_ = nullptr;
    /// From order 2.
    std::vector<Table> tables_;
};

}  // namespace runeline::detail
