// Places buffers from the bottom up, always into a valley of those that are placed already.
#pragma once

#include <cstdint>
#include <numeric>
#include <span>

#include "runeline/memory/planned_buffer.hpp"

namespace runeline::detail {

/// Time is cut into sections wherever a buffer begins, and each section has the height of its topmost buffer. A valley
/// takes the best of the buffers that lie within it. If none does, it is filled up to its lower side, which is waste.
class Skyline {
public:
    struct Item {
        std::size_t buffer = 0;
        std::size_t bytes = 0;
        /// Sections, the last one not included.
        std::size_t begin = 0;
        std::size_t end = 0;
        double priority = 0;
        std::size_t offset = 0;
    };

    RUNELINE_COLD explicit Skyline(const std::vector<PlannedBuffer>& buffers) {
        std::vector<std::size_t> starts;
        for (const PlannedBuffer& buffer : buffers) {
            const auto later = std::upper_bound(starts.begin(), starts.end(), buffer.first_step);
            if (later == starts.begin() || later[-1] != buffer.first_step) {
                starts.insert(later, buffer.first_step);
            }
        }
        const auto sections_up_to = [&](std::size_t step) {
            return static_cast<std::size_t>(std::upper_bound(starts.begin(), starts.end(), step) - starts.begin());
        };
        heights_.resize(starts.size());
        waiting_count_.resize(starts.size());
        first_waiting_.resize(starts.size() + 1);
        for (std::size_t index = 0; index < buffers.size(); ++index) {
            if (const PlannedBuffer& buffer = buffers[index]; buffer.bytes != 0) {
                items_.push_back({index, aligned_size(buffer.bytes), sections_up_to(buffer.first_step) - 1,
                                  sections_up_to(buffer.last_step)});
                ++first_waiting_[items_.back().begin + 1];
            }
        }
        std::partial_sum(first_waiting_.begin(), first_waiting_.end(), first_waiting_.begin());
        waiting_.resize(items_.size());
    }

    /// The caller sets their priorities, and `place` their offsets.
    [[nodiscard]] std::vector<Item>& items() { return items_; }
    /// Counts the sections and items that have been looked at, as a measure of time that is the same on every machine.
    [[nodiscard]] std::uint64_t work() const { return work_; }

    /// Returns the height. An item's priority rises by `fit_bonus` for each side of the valley that it touches, and
    /// again if it ends level with that side.
    std::size_t place(double fit_bonus) {
        std::fill(heights_.begin(), heights_.end(), 0);
        for (std::size_t index = 0; index < items_.size(); ++index) {
            const std::size_t section = items_[index].begin;
            waiting_[first_waiting_[section] + waiting_count_[section]++] = index;
        }
        std::size_t height = 0;
        Valley valley;
        for (std::size_t left = items_.size(); left > 0;) {
            valley = valley_near(valley.begin);
            if (Item* item = take_best(valley, fit_bonus)) {
                item->offset = valley.floor;
                raise(item->begin, item->end, valley.floor + item->bytes);
                height = (std::max)(height, valley.floor + item->bytes);
                --left;
            } else {
                raise(valley.begin, valley.end, (std::min)(valley.left_side, valley.right_side));
            }
        }
        return height;
    }

private:
    struct Valley {
        std::size_t begin = 0;
        std::size_t end = 0;
        std::size_t floor = 0;
        std::size_t left_side = 0;
        std::size_t right_side = 0;
    };

    Valley valley_near(std::size_t begin) {
        while (begin > 0 && heights_[begin - 1] <= heights_[begin]) {
            --begin;
        }
        std::size_t end = begin + 1;
        for (; end < heights_.size() && heights_[end] <= heights_[begin]; ++end, ++work_) {
            begin = heights_[end] < heights_[begin] ? end : begin;
        }
        return {begin, end, heights_[begin], begin == 0 ? SIZE_MAX : heights_[begin - 1],
                end == heights_.size() ? SIZE_MAX : heights_[end]};
    }

    static int fits_of(const Item& item, const Valley& valley) {
        const auto at_side = [&](std::size_t side) { return valley.floor + item.bytes == side ? 2 : 1; };
        return (item.begin == valley.begin ? at_side(valley.left_side) : 0) +
               (item.end == valley.end ? at_side(valley.right_side) : 0);
    }

    Item* take_best(const Valley& valley, double fit_bonus) {
        std::size_t* best = nullptr;
        double best_score = 0;
        for (std::size_t section = valley.begin; section < valley.end; ++section) {
            work_ += 1 + waiting_count_[section];
            for (std::size_t& index : std::span(waiting_.data() + first_waiting_[section], waiting_count_[section])) {
                const Item& item = items_[index];
                const double score = item.priority + fit_bonus * fits_of(item, valley);
                if (item.end <= valley.end && (best == nullptr || score > best_score)) {
                    best = &index;
                    best_score = score;
                }
            }
        }
        Item* const taken = best == nullptr ? nullptr : &items_[*best];
        if (taken != nullptr) {
            *best = waiting_[first_waiting_[taken->begin] + --waiting_count_[taken->begin]];
        }
        return taken;
    }

    void raise(std::size_t begin, std::size_t end, std::size_t height) {
        std::fill(heights_.data() + begin, heights_.data() + end, height);
    }

    std::vector<Item> items_;
    std::vector<std::size_t> heights_;
    /// The items that are not placed yet. Those that begin in a section lie together, from its `first_waiting_` on.
    std::vector<std::size_t> waiting_;
    std::vector<std::size_t> first_waiting_;
    std::vector<std::size_t> waiting_count_;
    std::uint64_t work_ = 0;
};

}  // namespace runeline::detail
