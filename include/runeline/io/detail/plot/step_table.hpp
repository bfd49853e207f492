// Lays out the table of a call's steps.
#pragma once

#include <cmath>

#include "runeline/memory/trace.hpp"
#include "runeline/text/field.hpp"

namespace runeline::detail {

using TableRow = std::vector<std::string>;

/// A count with separators, such as "5,783,417", and nothing for 0.
RUNELINE_COLD inline std::string count_text(double count) {
    std::string digits = count == 0 ? "" : number_text(std::round(count), 22);
    for (Index end = count_of(digits) - 3; end > 0; end -= 3) {
        digits.insert(to_size(end), 1, ',');
    }
    return digits;
}

/// Aligns the cells in columns. The first `left_columns` are set flush left, and the rest flush right.
RUNELINE_COLD inline std::string table_text(const std::vector<TableRow>& rows, std::size_t left_columns) {
    std::vector<std::size_t> widths(rows[0].size());
    for (const TableRow& row : rows) {
        for (std::size_t column = 0; column < widths.size(); ++column) {
            widths[column] = (std::max)(widths[column], row[column].size());
        }
    }
    std::string text;
    for (const TableRow& row : rows) {
        for (std::size_t column = 0; column < widths.size(); ++column) {
            const std::string gap(widths[column] - row[column].size(), ' ');
            text += message(column == 0 ? "" : "  ", column < left_columns ? row[column] + gap : gap + row[column]);
        }
        text += '\n';
    }
    return text;
}

/// The bytes of the buffers whose lives begin at a step.
inline std::size_t new_bytes(const Trace& trace, std::size_t step) {
    std::size_t bytes = 0;
    for (const PlannedBuffer& buffer : trace.buffers) {
        bytes += buffer.first_step == step ? buffer.bytes : 0;
    }
    return bytes;
}

RUNELINE_COLD inline TableRow row_of(const TracedStep& step, const std::string& shape, std::size_t added, bool timed) {
    TableRow row{as_field(step.name),
                 step.type,
                 shape,
                 count_text(static_cast<double>(step.parameters)),
                 count_text(step.multiply_adds),
                 added == 0 ? "" : bytes_text(added),
                 bytes_text(step.live_bytes)};
    if (timed) {
        row.push_back(count_text((std::max)(step.seconds * 1e6, 1.0)));
    }
    return row;
}

}  // namespace runeline::detail
