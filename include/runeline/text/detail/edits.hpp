// The fewest edits that turn one sequence into another.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "runeline/core/error.hpp"
#include "runeline/core/index.hpp"

namespace runeline::detail {

enum class Edit : std::uint8_t { match, substitution, deletion, insertion };

/// Counts insertions, deletions and substitutions. `record(edit)` gets the last edit of each pair of non-empty
/// prefixes, row by row.
template <class Sequence, class Record>
Index edit_distance(const Sequence& truth, const Sequence& prediction, const Record& record) {
    std::vector<Index> row(prediction.size() + 1);
    std::iota(row.begin(), row.end(), Index{0});
    for (const auto& expected : truth) {
        Index diagonal = row[0]++;
        for (std::size_t column = 1; column < row.size(); ++column) {
            const bool equal = expected == prediction[column - 1];
            const Index across = diagonal + (equal ? 0 : 1);
            diagonal = row[column];
            row[column] = (std::min)({across, diagonal + 1, row[column - 1] + 1});
            const Edit gap = row[column] == diagonal + 1 ? Edit::deletion : Edit::insertion;
            record(row[column] == across ? (equal ? Edit::match : Edit::substitution) : gap);
        }
    }
    return row.back();
}

template <class Sequence>
Index edit_distance(const Sequence& truth, const Sequence& prediction) {
    return edit_distance(truth, prediction, [](Edit /*edit*/) {});
}

/// A shortest edit script from `truth` to `prediction`, in order. Of equal ones it prefers substitutions.
/// @throws InvalidInput if the two lengths multiply to more than 2^30.
template <class Sequence>
std::vector<Edit> edits_between(const Sequence& truth, const Sequence& prediction) {
    require(static_cast<double>(truth.size()) * static_cast<double>(prediction.size()) <= 0x1p30, "texts of ",
            truth.size(), " and ", prediction.size(), " symbols are too long to compare");
    std::vector<Edit> last_edits;
    edit_distance(truth, prediction, [&](Edit edit) { last_edits.push_back(edit); });
    std::vector<Edit> edits;
    for (std::size_t row = truth.size(), column = prediction.size(); row > 0 || column > 0;) {
        const Edit at_edge = row == 0 ? Edit::insertion : Edit::deletion;
        edits.push_back(row == 0 || column == 0 ? at_edge : last_edits[(row - 1) * prediction.size() + column - 1]);
        row -= edits.back() == Edit::insertion ? 0U : 1U;
        column -= edits.back() == Edit::deletion ? 0U : 1U;
    }
    std::reverse(edits.begin(), edits.end());
    return edits;
}

}  // namespace runeline::detail
