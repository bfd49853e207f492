// Sorts a beam's candidates with hardly a branch. A comparison sort mispredicts half of its own, and at these sizes
// that is most of a search's time.
//
// Both methods first place each entry by the high bits of its key, and leave the rest to one pass of insertion sort.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "runeline/core/index.hpp"
#include "runeline/cpu/instruction_set.hpp"

namespace runeline::detail {

/// A higher key comes first, then a lower tie. Keys are below 2^63.
struct Ranked {
    std::uint64_t key;
    std::uint64_t tie;

    [[nodiscard]] bool precedes(const Ranked& other) const { return key + (tie < other.tie ? 1 : 0) > other.key; }
};

struct RankingPolicy {
    /// A list up to this long is left to insertion sort alone.
    static constexpr std::size_t most_inserted = 3;
    /// A list whose indices fit in these bits is placed by counting, and a longer one in buckets.
    static constexpr unsigned index_bits = 6;
    static constexpr std::size_t most_counted = std::size_t{1} << index_bits;
};

/// A list that is filled without bounds checks or branches, and then sorted.
class Ranking {
public:
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] const Ranked& operator[](std::size_t index) const { return entries_[index]; }
    [[nodiscard]] std::span<const Ranked> entries() const { return {entries_.data(), size_}; }

    void clear() { size_ = 0; }

    /// Room for `count` more. The caller writes them and passes the end to `extend_to`.
    Ranked* room_for(std::size_t count) {
        if (size_ + count >= entries_.size()) {
            entries_.resize(2 * (size_ + count) + 1);
            sorted_.resize(entries_.size());
        }
        return entries_.data() + size_;
    }

    void extend_to(const Ranked* end) { size_ = static_cast<std::size_t>(end - entries_.data()); }

    void push(const Ranked& entry) {
        *room_for(1) = entry;
        ++size_;
    }

    /// Sorts the entries and keeps the first `most`.
    void keep_best(std::size_t most, InstructionSet set) {
        if (!is_nearly_sorted()) {
            if (size_ <= RankingPolicy::most_counted) {
                place_by_counting(set);
            } else {
                place_in_buckets();
            }
            entries_.swap(sorted_);
        }
        insert_stragglers();
        size_ = (std::min)(size_, most);
    }

private:
    /// Whether insertion sort alone will do. It also notes the range of the keys.
    bool is_nearly_sorted() {
        if (size_ <= RankingPolicy::most_inserted) {
            return true;
        }
        std::uint64_t least = entries_[0].key;
        std::uint64_t greatest = least;
        bool sorted = true;
        for (std::size_t index = 1; index < size_; ++index) {
            sorted &= entries_[index].key < least;
            least = (std::min)(least, entries_[index].key);
            greatest = (std::max)(greatest, entries_[index].key);
        }
        greatest_ = greatest;
        range_bits_ = static_cast<unsigned>(std::bit_width(greatest - least));
        return sorted;
    }

    /// The shift that leaves `bits` bits of a key's distance from the greatest.
    [[nodiscard]] unsigned shift_for(unsigned bits) const { return (std::max)(range_bits_, bits) - bits; }

    /// An entry's index goes into the low bits of its float, which makes the floats distinct.
    void place_by_counting(InstructionSet set);

    void place_in_buckets();

    void insert_stragglers() {
        Ranked* const list = entries_.data();
        for (std::size_t index = 1, count = size_; index < count; ++index) {
            if (const Ranked entry = list[index]; entry.precedes(list[index - 1])) {
                std::size_t place = index;
                for (; place > 0 && entry.precedes(list[place - 1]); --place) {
                    list[place] = list[place - 1];
                }
                list[place] = entry;
            }
        }
    }

    std::vector<Ranked> entries_;
    std::vector<Ranked> sorted_;
    std::size_t size_ = 0;
    std::uint64_t greatest_ = 0;
    unsigned range_bits_ = 0;
    std::array<float, RankingPolicy::most_counted> floats_{};
    std::array<float, RankingPolicy::most_counted> places_{};
    std::vector<std::uint32_t> buckets_;
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/cpu/detail/ctc/ranking.ipp"
#endif
