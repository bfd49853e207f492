// A call's steps as a table for the terminal.
#pragma once

#include <string>
#include <vector>

#include "runeline/io/detail/plot/step_table.hpp"
#include "runeline/memory/trace.hpp"

namespace runeline {

/// A line for each step with its output's shape, parameters, multiply-adds, the bytes that it adds, the bytes that are
/// live during it and, if the trace is timed, its microseconds. The last line has the totals and the peak.
RUNELINE_COLD inline std::string to_table(const Trace& trace) {
    std::vector<detail::TableRow> rows{{"layer", "type", "output", "parameters", "multiply-adds", "new", "live"}};
    if (trace.timed) {
        rows[0].emplace_back("microseconds");
    }
    TracedStep total{{"total", "", {}}, trace.peak_live_bytes()};
    for (const TracedStep& step : trace.steps) {
        const std::string_view element = step.element == DataType::float32 ? "" : to_string(step.element);
        const std::string output = message(to_string(step.output), element.empty() ? "" : " ", element);
        rows.push_back(detail::row_of(step, output, detail::new_bytes(trace, rows.size() - 1), trace.timed));
        total.parameters += step.parameters;
        total.multiply_adds += step.multiply_adds;
        total.seconds += step.seconds;
    }
    rows.push_back(detail::row_of(total, "", 0, trace.timed));
    return detail::table_text(rows, 3);
}

}  // namespace runeline
