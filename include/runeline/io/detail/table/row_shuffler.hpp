// Shuffles any number of rows of floats in a fixed amount of memory.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "runeline/core/random.hpp"
#include "runeline/io/detail/table/scratch_file.hpp"

namespace runeline::detail {

/// Takes all rows, and then gives them back in an order that is as likely as any other.
///
/// Each window of rows is shuffled into a run. A single run stays in memory, and several go to a scratch file. A row is
/// drawn from a run with a probability in proportion to what the run has left. The window then buffers every run.
class RowShuffler {
public:
    RowShuffler(Index columns, std::uint64_t seed, std::size_t window_bytes)
        : columns_(columns),
          window_rows_(std::max<Index>(static_cast<Index>(window_bytes / sizeof(float)) / columns, 1)),
          random_(seed),
          window_(to_size(window_rows_ * columns)) {}

    /// @throws FileError if the scratch file cannot be written.
    void add(std::span<const float> row) {
        if (held_ == window_rows_) {
            spill();
        }
        std::copy(row.begin(), row.end(), rows_at(held_++, 1).begin());
    }

    /// Comes after the last `add`, and before the first `next`.
    void finish() {
        if (runs_.empty()) {
            shuffle_window();
            runs_.push_back({0, 0, held_});
        } else {
            spill();
        }
        share_ = std::max<Index>(window_rows_ / count_of(runs_), 1);
        window_.resize(to_size((std::max)(window_rows_, count_of(runs_)) * columns_));
        left_.resize(2 * runs_.size());
        for (std::size_t node = left_.size() - 1; node > 0; --node) {
            const Run* const run = node >= runs_.size() ? &runs_[node - runs_.size()] : nullptr;
            left_[node] = run != nullptr ? run->stored + run->buffered : left_[2 * node] + left_[2 * node + 1];
        }
    }

    /// The next row, which lasts until the next call. It is empty after the last.
    std::span<const float> next() {
        if (left_[1] == 0) {
            return {};
        }
        const std::size_t drawn = draw_run();
        const Index buffer = static_cast<Index>(drawn) * share_;
        Run& run = runs_[drawn];
        if (run.buffered == 0) {
            run.buffered = (std::min)(share_, run.stored);
            run.stored -= run.buffered;
            scratch_->read((run.first + run.stored) * columns_, rows_at(buffer, run.buffered));
        }
        return rows_at(buffer + --run.buffered, 1);
    }

private:
    /// A run of the scratch file, measured in rows. It is used up from its end.
    struct Run {
        /// Its place in the scratch file.
        Index first = 0;
        Index stored = 0;
        Index buffered = 0;
    };

    std::span<float> rows_at(Index first, Index count) {
        return std::span(window_).subspan(to_size(first * columns_), to_size(count * columns_));
    }

    void shuffle_window() {
        for (Index last = held_ - 1; last > 0; --last) {
            if (const Index other = random_.integer(0, last); other != last) {
                const std::span<float> row = rows_at(last, 1);
                std::swap_ranges(row.begin(), row.end(), rows_at(other, 1).begin());
            }
        }
    }

    void spill() {
        shuffle_window();
        if (!scratch_) {
            scratch_.emplace();
        }
        scratch_->append(rows_at(0, held_));
        runs_.push_back({count_of(runs_) * window_rows_, std::exchange(held_, 0), 0});
    }

    /// Picks a run at random, and takes one row off its count.
    std::size_t draw_run() {
        Index row = random_.integer(0, left_[1] - 1);
        std::size_t node = 1;
        for (--left_[node]; node < runs_.size(); --left_[node]) {
            node *= 2;
            if (row >= left_[node]) {
                row -= left_[node++];
            }
        }
        return node - runs_.size();
    }

    Index columns_;
    Index window_rows_;
    Random random_;
    std::vector<float> window_;
    Index held_ = 0;
    /// The rows of the window that buffer one run.
    Index share_ = 0;
    std::vector<Run> runs_;
    /// The rows that are left, as a tree of sums: node n has the children 2n and 2n + 1, and the runs are the leaves.
    std::vector<Index> left_;
    std::optional<ScratchFile> scratch_;
};

}  // namespace runeline::detail
