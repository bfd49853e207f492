// Gives every buffer an offset in one block: largest first, and by a bounded search where that falls short.
#pragma once

#include <cmath>
#include <numeric>

#include "runeline/core/random.hpp"
#include "runeline/memory/detail/skyline.hpp"

namespace runeline::detail {

/// The lowest offset at which `buffer` meets none of `placed`, which are positions in `buffers`, sorted by offset.
inline std::size_t lowest_free_offset(const PlannedBuffer& buffer, const std::vector<PlannedBuffer>& buffers,
                                      const std::vector<std::size_t>& placed) {
    std::size_t offset = 0;
    for (const std::size_t index : placed) {
        const PlannedBuffer& other = buffers[index];
        if (!live_together(buffer, other)) {
            continue;
        }
        if (offset + buffer.bytes <= other.offset) {
            break;
        }
        offset = (std::max)(offset, other.offset + aligned_size(other.bytes));
    }
    return offset;
}

/// Sets the offsets and returns the size of the block.
RUNELINE_COLD inline std::size_t place_largest_first(std::vector<PlannedBuffer>& buffers) {
    std::vector<std::size_t> order(buffers.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::sort(order.begin(), order.end(), [&](std::size_t one, std::size_t other) {
        return std::pair(buffers[other].bytes, one) < std::pair(buffers[one].bytes, other);
    });
    std::vector<std::size_t> placed;
    std::size_t total = 0;
    for (const std::size_t index : order) {
        PlannedBuffer& buffer = buffers[index];
        buffer.offset = lowest_free_offset(buffer, buffers, placed);
        total = (std::max)(total, buffer.offset + aligned_size(buffer.bytes));
        const auto lies_after = [&](std::size_t other) { return buffers[other].offset > buffer.offset; };
        placed.insert(std::find_if(placed.begin(), placed.end(), lies_after), index);
    }
    return total;
}

/// Builds skylines again and again. Long-lived buffers go first, and those that end up at the top move forward for the
/// next round. The work is counted and the randomness seeded, so a plan is the same on every machine.
class PlacementSearch {
public:
    PlacementSearch(std::vector<PlannedBuffer>& buffers, std::size_t height)
        : buffers_(buffers), skyline_(buffers), best_height_(height) {}

    /// Leaves the best offsets in the buffers, and returns their height.
    std::size_t run(std::size_t lower_bound) {
        const std::size_t most_rounds = rounds_per_buffer * skyline_.items().size();
        for (std::size_t round = 0; round < most_rounds && skyline_.work() < most_work; ++round) {
            if (best_height_ - lower_bound <= lower_bound / 1000) {
                break;
            }
            if (round % rounds_per_start == 0) {
                start(round / rounds_per_start);
            }
            keep_if_best(skyline_.place(fit_bonus_));
            promote_topmost();
        }
        return best_height_;
    }

private:
    static constexpr std::size_t rounds_per_buffer = 40;
    static constexpr std::size_t rounds_per_start = 250;
    /// About a quarter of a second.
    static constexpr std::uint64_t most_work = 80'000'000;

    void start(std::size_t attempt) {
        fit_bonus_ = 0.5 * static_cast<double>(1 + attempt % 4);
        for (Skyline::Item& item : skyline_.items()) {
            item.priority =
                std::log(static_cast<double>(item.end - item.begin)) + 0.01 * std::log(static_cast<double>(item.bytes));
        }
    }

    void keep_if_best(std::size_t height) {
        if (height >= best_height_) {
            return;
        }
        best_height_ = height;
        for (PlannedBuffer& buffer : buffers_) {
            buffer.offset = 0;
        }
        for (const Skyline::Item& item : skyline_.items()) {
            buffers_[item.buffer].offset = item.offset;
        }
    }

    void promote_topmost() {
        for (Skyline::Item& item : skyline_.items()) {
            if (item.offset + item.bytes > best_height_ - best_height_ / 20) {
                item.priority += random_.uniform(0, 0.3F);
            }
        }
    }

    std::vector<PlannedBuffer>& buffers_;
    Skyline skyline_;
    std::size_t best_height_;
    double fit_bonus_ = 0;
    Random random_{0};
};

/// Sets the offsets and returns the size of the block.
RUNELINE_COLD inline std::size_t place_buffers(std::vector<PlannedBuffer>& buffers, std::size_t lower_bound) {
    const std::size_t height = place_largest_first(buffers);
    return height == lower_bound ? height : PlacementSearch(buffers, height).run(lower_bound);
}

}  // namespace runeline::detail
