// How a table's numbers are written.
#pragma once

namespace runeline {

/// How a table's numbers are written. A member that is 0 is worked out from the first rows.
struct CsvOptions {
    /// A tab, semicolon, bar, comma or space.
    char delimiter = 0;
    /// A point or a comma.
    char decimal_mark = 0;
};

}  // namespace runeline
