// Keeps memory busy with the scores that a decoder will read next.
#pragma once

#include <algorithm>

#include "runeline/core/index.hpp"
#include "runeline/cpu/simd/native.hpp"

namespace runeline::detail {

/// How a long row of scores is read.
enum class RowOrder {
    /// From start to end, asking for memory well ahead.
    straight,
    /// In four places at once.
    in_streams
};

/// One Intel core reads fastest in several streams, and one AMD core in a single one.
inline RowOrder best_row_order() {
#if defined(RUNELINE_X86_VECTORS)
    __builtin_cpu_init();
    return __builtin_cpu_is("intel") ? RowOrder::in_streams : RowOrder::straight;
#else
    return RowOrder::straight;
#endif
}

inline constexpr Index row_streams = 4;
inline constexpr Index line_floats = 16;

/// Asks for a row's cache lines in the order in which they will be read.
class RowFetcher {
public:
    RowFetcher() = default;

    /// `stream_floats` is 0 for a row that is read straight. Its first `fetched_floats` have been asked for.
    RowFetcher(const float* row, Index floats, Index stream_floats, Index fetched_floats)
        : row_(row),
          stream_floats_(stream_floats),
          line_(fetched_floats / line_floats),
          lines_(row == nullptr ? 0 : floats / line_floats) {}

    /// A row that is read straight gets three times as many, since its processor takes more requests at once.
    RUNELINE_ALWAYS_INLINE void fetch(Index lines) {
        if (line_ >= lines_) {
            return;
        }
        if (stream_floats_ == 0) {
            for (const Index end = (std::min)(line_ + 3 * lines, lines_); line_ < end; ++line_) {
                prefetch_to_first_level(row_ + line_ * line_floats);
            }
            return;
        }
        for (const Index end = (std::min)(line_ + lines, lines_); line_ < end; ++line_) {
            const std::size_t line = to_size(line_);
            prefetch_to_second_level(row_ + line % row_streams * to_size(stream_floats_) +
                                     line / row_streams * line_floats);
        }
    }

private:
    const float* row_ = nullptr;
    Index stream_floats_ = 0;
    Index line_ = 0;
    Index lines_ = 0;
};

}  // namespace runeline::detail
