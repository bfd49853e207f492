// Reorders labels, with their marks and mirror images.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "runeline/io/detail/text/label_order.hpp"
#include "runeline/text/words.hpp"

namespace runeline::detail {

RUNELINE_API LabelOrder::LabelOrder(const Alphabet& alphabet) {
    bool reorders = false;
    for (Label label = 0; label < alphabet.classes(); ++label) {
        symbols_.push_back(symbol_of(alphabet.text(label), label));
        reorders = reorders || symbols_.back().reorders;
    }
    if (reorders) {
        pair_mirrors(alphabet);
    } else {
        symbols_ = {};
    }
}

RUNELINE_API bool LabelOrder::reorders(std::span<const Label> labels) const {
    return !symbols_.empty() &&
           std::any_of(labels.begin(), labels.end(), [&](Label label) { return symbol(label).reorders; });
}

RUNELINE_API Labels LabelOrder::visual(Labels logical) const {
    return reorders(logical) ? arranged(logical, visual_order(logical)) : logical;
}

RUNELINE_API Labels LabelOrder::logical(std::span<const Label> visual) const {
    return reorders(visual) ? arranged(visual, logical_orders(visual)[0]) : Labels(visual.begin(), visual.end());
}

RUNELINE_API BidiOrder LabelOrder::visual_order(std::span<const Label> logical) const {
    const Clusters clusters = clusters_of(logical, false);
    return clusters.expanded(visual_order_of(clusters.characters));
}

RUNELINE_API std::vector<BidiOrder> LabelOrder::logical_orders(std::span<const Label> visual) const {
    const Clusters clusters = clusters_of(visual, true);
    std::vector<BidiOrder> orders = logical_orders_of(clusters.characters);
    for (BidiOrder& order : orders) {
        order = clusters.expanded(order);
    }
    return orders;
}

RUNELINE_API Labels LabelOrder::arranged(std::span<const Label> labels, const BidiOrder& order) const {
    Labels result;
    for (const BidiPlace& place : order) {
        result.push_back(place.backwards ? mirror(labels[place.source]) : labels[place.source]);
    }
    return result;
}

RUNELINE_API LabelOrder::Symbol LabelOrder::symbol_of(std::string_view text, Label label) {
    Symbol made{.mirror = label};
    for (std::size_t offset = 0; offset < text.size();) {
        const CodePoint next = first_code_point(text.substr(offset));
        const BidiKind kind = bidi_kind_of(next.value);
        made.is_mark = kind == BidiKind::mark && (offset == 0 || made.is_mark);
        made.character = kind == BidiKind::mark && !made.is_mark ? made.character : next.value;
        made.reorders = kind == BidiKind::right_to_left || kind == BidiKind::arabic_number;
        if (kind == BidiKind::right_to_left || kind == BidiKind::left_to_right) {
            break;
        }
        offset += std::max<std::size_t>(next.bytes, 1);
    }
    return made;
}

RUNELINE_API void LabelOrder::pair_mirrors(const Alphabet& alphabet) {
    std::map<char32_t, Label> singles;
    for (Label label = 0; label < alphabet.classes(); ++label) {
        if (const char32_t character = symbol(label).character; alphabet.text(label) == encode_utf8({&character, 1})) {
            singles.emplace(character, label);
        }
    }
    for (const auto& [character, label] : singles) {
        if (const auto found = singles.find(mirror_of(character)); found != singles.end()) {
            symbols_[to_size(label)].mirror = found->second;
        }
    }
}

RUNELINE_API bool LabelOrder::has_marks_first(std::span<const Label> rest) const {
    const auto end =
        std::find_if(rest.begin(), rest.end(), [&](Label label) { return is_space(symbol(label).character); });
    const std::span<const Label> word(rest.begin(), end);
    return reorders(word) && symbol(word.front()).is_mark && !symbol(word.back()).is_mark;
}

RUNELINE_API LabelOrder::Clusters LabelOrder::clusters_of(std::span<const Label> labels, bool are_visual) const {
    Clusters clusters;
    bool marks_first = false;
    for (std::size_t place = 0; place < labels.size(); ++place) {
        const Symbol& next = symbol(labels[place]);
        const bool starts_word = place == 0 || is_space(symbol(labels[place - 1]).character);
        marks_first = starts_word ? are_visual && has_marks_first(labels.subspan(place)) : marks_first;
        if (starts_word || !(marks_first ? symbol(labels[place - 1]) : next).is_mark) {
            clusters.characters += next.character;
            clusters.members.push_back({place});
        } else if (marks_first) {
            clusters.characters.back() = next.character;
            clusters.members.back().insert(clusters.members.back().begin(), place);
        } else {
            clusters.members.back().push_back(place);
        }
    }
    return clusters;
}

}  // namespace runeline::detail
