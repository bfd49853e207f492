// Keeps memory busy with the scores that a decoder will read next.
#pragma once

#include <algorithm>

#include "runeline/core/attributes.hpp"
#include "runeline/core/index.hpp"
#include "runeline/cpu/instruction_set.hpp"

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

struct PrefetchPolicy {
    /// The places at which a row is read at once, in the order `in_streams`.
    static constexpr Index streams = 4;
    /// The scores in a cache line.
    static constexpr Index line_floats = 16;
    /// A processor that reads straight takes more requests at once, so it gets this many times as many.
    static constexpr Index straight_factor = 3;
};

/// Prefetches a row's cache lines in the order in which they will be read.
class RowPrefetcher {
public:
    RowPrefetcher() = default;

    /// `stream_floats` is 0 for a row that is read straight. Its first `fetched_floats` have been asked for.
    RowPrefetcher(const float* row, Index floats, Index stream_floats, Index fetched_floats)
        : row_(row),
          stream_floats_(stream_floats),
          line_(fetched_floats / PrefetchPolicy::line_floats),
          lines_(row == nullptr ? 0 : floats / PrefetchPolicy::line_floats) {}

    /// Prefetches the row's next few cache lines.
    RUNELINE_ALWAYS_INLINE void prefetch(Index lines) {
        if (line_ >= lines_) {
            return;
        }
        if (stream_floats_ == 0) {
            for (const Index end = (std::min)(line_ + PrefetchPolicy::straight_factor * lines, lines_); line_ < end;
                 ++line_) {
                prefetch_line<first_level>(row_ + line_ * PrefetchPolicy::line_floats);
            }
            return;
        }
        for (const Index end = (std::min)(line_ + lines, lines_); line_ < end; ++line_) {
            const std::size_t line = to_size(line_);
            prefetch_line<second_level>(row_ + line % PrefetchPolicy::streams * to_size(stream_floats_) +
                                        line / PrefetchPolicy::streams * PrefetchPolicy::line_floats);
        }
    }

private:
    static constexpr int first_level = 3;
    static constexpr int second_level = 2;

    /// GCC takes a function that only prefetches to do nothing, and drops its calls unless it is inlined first.
    template <int Locality>
    RUNELINE_ALWAYS_INLINE static void prefetch_line([[maybe_unused]] const float* address) {
#if defined(RUNELINE_VECTOR_EXTENSIONS)
        __builtin_prefetch(address, 0, Locality);
#endif
    }

    const float* row_ = nullptr;
    Index stream_floats_ = 0;
    Index line_ = 0;
    Index lines_ = 0;
};

}  // namespace runeline::detail
