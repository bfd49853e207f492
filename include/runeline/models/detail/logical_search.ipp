// Moves aligned tokens between visual and logical order.
#pragma once

#include <span>
#include <vector>

#include "runeline/models/detail/logical_search.hpp"

namespace runeline::detail {

RUNELINE_API std::vector<AlignedToken> arranged_tokens(std::span<const AlignedToken> tokens, const BidiOrder& order,
                                                       const LabelOrder& labels) {
    std::vector<AlignedToken> result;
    for (const BidiPlace& place : order) {
        AlignedToken& token = result.emplace_back(tokens[place.source]);
        token.label = place.backwards ? labels.mirror(token.label) : token.label;
    }
    return result;
}

RUNELINE_API std::vector<AlignedToken> align_logical(const View<const float>& scores, const Labels& logical,
                                                     Label blank, const LabelOrder& labels) {
    const BidiOrder order = labels.visual_order(logical);
    const Alignment drawn = align(scores, labels.arranged(logical, order), blank);
    std::vector<AlignedToken> tokens(logical.size());
    for (std::size_t place = 0; place < order.size(); ++place) {
        tokens[order[place].source] = drawn.tokens[place];
        tokens[order[place].source].label = logical[order[place].source];
    }
    return tokens;
}

}  // namespace runeline::detail
