// Numbers the words of a language model.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/text/detail/automaton.hpp"

namespace runeline::detail {

/// One string of all the words, and an open-addressed table of their numbers.
class Vocabulary {
public:
    [[nodiscard]] Symbol size() const { return static_cast<Symbol>(starts_.size() - 1); }

    [[nodiscard]] std::string_view word(Symbol symbol) const {
        return {text_.data() + starts_[symbol], starts_[symbol + 1] - starts_[symbol] - 1};
    }

    /// Each word and a line feed after it.
    [[nodiscard]] const std::string& text() const { return text_; }

    [[nodiscard]] std::optional<Symbol> find(std::string_view wanted) const {
        const Symbol symbol = slots_[slot_of(wanted)].symbol;
        return symbol == vacant ? std::nullopt : std::optional(symbol);
    }

    /// Makes room, in a vocabulary that is still empty.
    void reserve(std::size_t words, std::size_t bytes) {
        text_.reserve(bytes);
        starts_.reserve(words + 1);
        slots_.resize(std::bit_ceil((std::max)(2 * words, slots_.size())));
    }

    Symbol add(std::string_view added) {
        require(!find(added), "the word ", in_quotes(added), " is listed twice");
        require(text_.size() + added.size() < UINT32_MAX, "the words take more than the limit of 4 GiB");
        text_.append(added).push_back('\n');
        starts_.push_back(static_cast<std::uint32_t>(text_.size()));
        const bool crowded = 2 * std::size_t{size()} > slots_.size();
        if (crowded) {
            slots_.assign(2 * slots_.size(), Slot{});
        }
        for (Symbol symbol = crowded ? 0 : size() - 1; symbol < size(); ++symbol) {
            slots_[slot_of(word(symbol))] = {head_of(word(symbol)), symbol};
        }
        return size() - 1;
    }

private:
    static constexpr Symbol vacant = UINT32_MAX;

    /// A word's first bytes and its length. Most words fit whole, and are then found with one cache miss.
    using Head = std::array<char, 12>;

    struct Slot {
        Head head{};
        Symbol symbol = vacant;
    };

    static Head head_of(std::string_view whole) {
        Head head{};
        whole.copy(head.data(), head.size() - 1);
        head.back() = static_cast<char>((std::min)(whole.size(), head.size()));
        return head;
    }

    /// Where the word is, or would go.
    [[nodiscard]] std::size_t slot_of(std::string_view wanted) const {
        const Head head = head_of(wanted);
        const auto holds_it = [&](const Slot& slot) {
            return std::memcmp(slot.head.data(), head.data(), head.size()) == 0 &&
                   (wanted.size() < head.size() || word(slot.symbol) == wanted);
        };
        std::size_t slot = std::hash<std::string_view>{}(wanted) & (slots_.size() - 1);
        while (slots_[slot].symbol != vacant && !holds_it(slots_[slot])) {
            slot = (slot + 1) & (slots_.size() - 1);
        }
        return slot;
    }

    std::string text_;
    std::vector<std::uint32_t> starts_{0};
    std::vector<Slot> slots_ = std::vector<Slot>(16);
};

}  // namespace runeline::detail
