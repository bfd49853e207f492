// The header of a KenLM binary, and the cursor that finds the tables after it. All numbers are little-endian.
#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>
#include <vector>

#include "runeline/core/error.hpp"
#include "runeline/text/detail/ngram_lookup.hpp"

namespace runeline::detail {

inline constexpr std::string_view kenlm_magic = "mmap lm ";

template <class T>
T load_unaligned(const char* bytes) {
    T value{};
    std::memcpy(&value, bytes, sizeof(T));
    return value;
}

/// The key of a word: Appleby's MurmurHash64A, from a seed of 0.
inline std::uint64_t kenlm_word_hash(std::string_view word) {
    constexpr std::uint64_t factor = 0xC6A4A7935BD1E995U;
    const auto folded = [](std::uint64_t bits) { return bits ^ (bits >> 47U); };
    std::uint64_t hash = word.size() * factor;
    for (; word.size() >= 8; word.remove_prefix(8)) {
        hash = (hash ^ (folded(load_unaligned<std::uint64_t>(word.data()) * factor) * factor)) * factor;
    }
    if (!word.empty()) {
        std::uint64_t tail = 0;
        std::memcpy(&tail, word.data(), word.size());
        hash = (hash ^ tail) * factor;
    }
    return folded(folded(hash) * factor);
}

/// The tables are too large to check when they are opened, so a damaged weight is made harmless when it is read.
inline NgramWeights checked_weights(float probability, float backoff) {
    return {std::abs(probability) <= 999 ? -std::abs(probability) : -999, std::abs(backoff) <= 999 ? backoff : 0};
}

/// Hands out the file's parts in turn.
class KenlmCursor {
public:
    explicit KenlmCursor(std::string_view file) : file_(file) {}

    /// @throws InvalidInput if the file ends before them.
    const char* take(std::uint64_t count, std::uint64_t element_bytes = 1) {
        require(count <= (file_.size() - position_) / element_bytes, "it is cut short or damaged: it has ",
                file_.size(), " bytes, and its header describes a table of ", count, " entries at byte ", position_);
        return file_.data() + std::exchange(position_, position_ + static_cast<std::size_t>(count * element_bytes));
    }

    template <class T>
    T read() {
        return load_unaligned<T>(take(sizeof(T)));
    }

    [[nodiscard]] std::size_t position() const { return position_; }
    [[nodiscard]] std::string_view rest() const { return file_.substr(position_); }

private:
    std::string_view file_;
    std::size_t position_ = 0;
};

struct KenlmHeader {
    enum Form : std::uint32_t { probing, probing_with_rests, trie, quantized_trie, array_trie, quantized_array_trie };

    RUNELINE_COLD explicit KenlmHeader(KenlmCursor& cursor) {
        check_signature(cursor);
        const char* fields = cursor.take(20);
        const int order = load_unaligned<std::uint8_t>(fields);
        bucket_ratio = load_unaligned<float>(fields + 4);
        form = static_cast<Form>(load_unaligned<std::uint32_t>(fields + 8));
        require(order >= 2 && order <= max_ngram_order && form <= quantized_array_trie, "its header is damaged");
        require(is_trie() || (bucket_ratio >= 1 && bucket_ratio < 1e6F), "its header is damaged");
        const auto version = load_unaligned<std::uint32_t>(fields + 16);
        require(version == (is_trie() ? 1 : 0), "its tables are of version ", version,
                ", which this release does not know");
        require(fields[12] != 0, "it was built without its words, which a decoder needs; build it again without -v");
        for (int index = 0; index < order; ++index) {
            counts.push_back(cursor.read<std::uint64_t>());
            require(counts.back() / 8 <= cursor.rest().size(), "it is cut short or damaged: it counts ", counts.back(),
                    " ", index + 1, "-grams");
        }
        cursor.take(4);
        require(counts[0] < no_state - 2, "its header is damaged");
    }

    [[nodiscard]] bool is_trie() const { return form >= trie; }

    Form form = probing;
    /// Of a hash table's buckets to its entries.
    float bucket_ratio = 0;
    /// By order.
    std::vector<std::uint64_t> counts;

private:
    /// A line with the format's version, and then numbers that show the writing machine's byte order and sizes.
    RUNELINE_COLD static void check_signature(KenlmCursor& cursor) {
        const std::string_view line = cursor.rest().substr(0, (std::min)(cursor.rest().find('\n'), std::size_t{55}));
        require(!line.ends_with("incomplete"), "KenLM did not finish building it; build it again");
        const char* numbers = cursor.take(88) + 56;
        require(line.ends_with(" format version 5"), "it is not in version 5 of KenLM's binary format, the only one ",
                "that this release reads; build it again from its ARPA file");
        require(load_unaligned<float>(numbers + 4) == 1 && load_unaligned<float>(numbers + 8) == -0.5F &&
                    load_unaligned<std::uint32_t>(numbers + 12) == 1 &&
                    load_unaligned<std::uint64_t>(numbers + 24) == 1,
                "it is damaged, or was built on a machine with another byte order; build it again from its ARPA file");
    }
};

}  // namespace runeline::detail
