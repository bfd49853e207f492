// Draws a call's memory over time.
#pragma once

#include <string>
#include <string_view>

#include "runeline/io/detail/plot/memory_plot.hpp"
#include "runeline/memory/trace.hpp"

namespace runeline {

/// An SVG document: the bytes used against those held at each step, and each buffer as a labelled box.
inline std::string to_svg(const Trace& trace, std::string_view title = "Memory over time") {
    return detail::TracePlot(trace).draw(title);
}

}  // namespace runeline
