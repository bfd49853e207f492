// Reorders lines through FriBidi, or says that the program lacks it.
#pragma once

#ifdef RUNELINE_WITH_FRIBIDI
#include <fribidi.h>
#endif

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/core/error.hpp"
#include "runeline/io/detail/text/bidi.hpp"

namespace runeline::detail {

#ifdef RUNELINE_WITH_FRIBIDI

RUNELINE_API BidiKind bidi_kind_of(char32_t character) {
    switch (fribidi_get_bidi_type(character)) {
    case FRIBIDI_TYPE_NSM:
        return BidiKind::mark;
    case FRIBIDI_TYPE_LTR:
        return BidiKind::left_to_right;
    case FRIBIDI_TYPE_RTL:
    case FRIBIDI_TYPE_AL:
        return BidiKind::right_to_left;
    case FRIBIDI_TYPE_AN:
        return BidiKind::arabic_number;
    default:
        return BidiKind::other;
    }
}

RUNELINE_API char32_t mirror_of(char32_t character) {
    FriBidiChar mirror = character;
    fribidi_get_mirror_char(character, &mirror);
    return mirror;
}

inline BidiLevels levels_of(std::u32string_view logical, bool right_to_left) {
    const std::vector<FriBidiChar> text(logical.begin(), logical.end());
    const auto length = static_cast<FriBidiStrIndex>(text.size());
    std::vector<FriBidiCharType> types(text.size());
    std::vector<FriBidiBracketType> brackets(text.size());
    BidiLevels levels(text.size());
    FriBidiParType direction = right_to_left ? FRIBIDI_PAR_RTL : FRIBIDI_PAR_LTR;
    fribidi_get_bidi_types(text.data(), length, types.data());
    fribidi_get_bracket_types(text.data(), length, types.data(), brackets.data());
    if (fribidi_get_par_embedding_levels_ex(types.data(), brackets.data(), length, &direction, levels.data()) == 0) {
        throw std::bad_alloc();
    }
    return levels;
}

/// Reverses the nested runs, which leads from logical to visual order, and back again too.
inline BidiOrder order_by_levels(BidiLevels levels) {
    const std::vector<FriBidiCharType> types(levels.size(), FRIBIDI_TYPE_ON);
    const BidiLevels given = levels;
    std::vector<FriBidiStrIndex> sources(levels.size());
    std::iota(sources.begin(), sources.end(), 0);
    if (fribidi_reorder_line(0, types.data(), static_cast<FriBidiStrIndex>(levels.size()), 0, FRIBIDI_PAR_LTR,
                             levels.data(), nullptr, sources.data()) == 0) {
        throw std::bad_alloc();
    }
    BidiOrder order;
    for (const FriBidiStrIndex source : sources) {
        order.push_back({to_size(source), given[to_size(source)] % 2 == 1});
    }
    return order;
}

#else

RUNELINE_API BidiKind bidi_kind_of(char32_t character) {
    return is_right_to_left(character) ? BidiKind::right_to_left : BidiKind::other;
}

RUNELINE_API char32_t mirror_of(char32_t character) {
    return character;
}

[[noreturn]] inline void reject_without_fribidi() {
    throw Error(
        "the text has right-to-left letters, which this program cannot put in order, since it was built without "
        "FriBidi. Install that and build again; without CMake, define RUNELINE_WITH_FRIBIDI and link -lfribidi");
}

inline BidiLevels levels_of(std::u32string_view /*logical*/, bool /*right_to_left*/) {
    reject_without_fribidi();
}

inline BidiOrder order_by_levels(const BidiLevels& /*levels*/) {
    reject_without_fribidi();
}

#endif

RUNELINE_API WordDirections::WordDirections(std::u32string_view text) {
    BidiKind previous = BidiKind::other;
    for (const char32_t character : text) {
        const BidiKind kind = bidi_kind_of(character);
        if (kind != previous && (kind == BidiKind::left_to_right || kind == BidiKind::right_to_left)) {
            last = kind == BidiKind::right_to_left;
            first = from_left + from_right == 0 ? last : first;
            ++(last ? from_right : from_left);
        }
        previous = kind == BidiKind::mark ? previous : kind;
    }
}

/// The text in `order`, with the brackets of right-to-left runs mirrored.
inline std::u32string reordered(std::u32string_view text, const BidiOrder& order) {
    std::u32string result;
    for (const BidiPlace& place : order) {
        result += place.backwards ? mirror_of(text[place.source]) : text[place.source];
    }
    return result;
}

RUNELINE_API bool runs_from_right(std::u32string_view logical) {
    const WordDirections words(logical);
    return words.first || (words.last && words.from_right > words.from_left);
}

/// A picture does not tell which end of a line is its start. The words at the ends do if they agree; else punctuation,
/// which ends a line; else most of the words.
inline bool looks_to_run_from_right(std::u32string_view visual) {
    const WordDirections words(visual);
    if (words.first == words.last) {
        return words.first;
    }
    constexpr std::u32string_view stops = U".,:;!?\u060C\u061B\u061F\u06D4";
    const bool stops_at_left = stops.find(visual.front()) != std::u32string_view::npos;
    const bool stops_at_right = stops.find(visual.back()) != std::u32string_view::npos;
    return stops_at_left != stops_at_right ? stops_at_left : words.from_right >= words.from_left;
}

RUNELINE_API BidiOrder visual_order_of(std::u32string_view logical) {
    return order_by_levels(levels_of(logical, runs_from_right(logical)));
}

/// Improves a guess at the levels of a drawn line, until the text that they give is drawn as that line. Adds its order
/// to `orders` if that happens, and it is new.
inline void add_logical_order(std::u32string_view visual, bool right_to_left, BidiLevels levels,
                              std::vector<BidiOrder>& orders) {
    constexpr int most_rounds = 4;
    for (int round = 0; round < most_rounds; ++round) {
        const BidiOrder order = order_by_levels(levels);
        const std::u32string logical = reordered(visual, order);
        const BidiLevels found = levels_of(logical, right_to_left);
        if (reordered(logical, order_by_levels(found)) == visual) {
            orders.insert(orders.end(), std::find(orders.begin(), orders.end(), order) == orders.end() ? 1 : 0, order);
            return;
        }
        for (std::size_t place = 0; place < order.size(); ++place) {
            levels[order[place].source] = found[place];
        }
    }
}

RUNELINE_API std::vector<BidiOrder> logical_orders_of(std::u32string_view visual) {
    const WordDirections words(visual);
    const bool likely = looks_to_run_from_right(visual);
    std::u32string turned(visual.rbegin(), visual.rend());
    std::transform(turned.begin(), turned.end(), turned.begin(), mirror_of);
    std::vector<BidiOrder> orders;
    for (const bool right_to_left : {likely, !likely}) {
        if (right_to_left == likely || (words.from_left > 0 && words.from_right > 0)) {
            const BidiLevels as_drawn = levels_of(visual, right_to_left);
            const BidiLevels from_right = levels_of(turned, right_to_left);
            add_logical_order(visual, right_to_left, as_drawn, orders);
            add_logical_order(visual, right_to_left, {from_right.rbegin(), from_right.rend()}, orders);
            if (orders.empty()) {
                orders.push_back(order_by_levels(as_drawn));
            }
        }
    }
    return orders;
}

}  // namespace runeline::detail
