// Puts the lines of a page in reading order.
#pragma once

#include <vector>

#include "runeline/models/picture_reading.hpp"

namespace runeline {

/// Sorts lines along the page's own direction, and numbers their blocks and rows. Columns of running text are read one
/// after the other, and tables row by row. Right-to-left text starts with the column at the right.
void arrange_in_columns(std::vector<FoundLine>& lines);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/models/detail/pages/page_layout.ipp"
#endif
