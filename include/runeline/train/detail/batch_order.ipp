// Shuffles each epoch and groups its samples by width.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include "runeline/core/random.hpp"
#include "runeline/train/batch_order.hpp"

namespace runeline {

RUNELINE_API BatchOrder::BatchOrder(std::vector<std::int32_t> widths, Index batch, std::uint64_t seed)
    : widths_(std::move(widths)), seed_(seed) {
    require(!widths_.empty() && batch >= 1, "a batch order needs samples, and a batch of at least 1");
    widest_usual_ = widest_usual_of(widths_, batch);
    std::vector<Index> wide;
    for (Index sample = 0; sample < detail::count_of(widths_); ++sample) {
        (is_wide(sample) ? wide : usual_).push_back(sample);
    }
    batches_ = detail::divide_up(detail::count_of(usual_), batch);
    group_wide(std::move(wide), batch);
}

RUNELINE_API void BatchOrder::fill(Index number, std::vector<Index>& samples) const {
    Epoch& epoch = epoch_.get();
    const std::scoped_lock lock(epoch.mutex);
    if (number / steps_per_epoch() != epoch.number) {
        shuffle(number / steps_per_epoch(), epoch);
    }
    const Index batch = epoch.batches[detail::to_size(number % steps_per_epoch())];
    if (batch < batches_) {
        samples.assign(epoch.samples.begin() + start_of(batch), epoch.samples.begin() + start_of(batch + 1));
    } else {
        samples = wide_batches_[detail::to_size(batch - batches_)];
    }
}

RUNELINE_API Index BatchOrder::widest_usual_of(std::vector<std::int32_t> widths, Index batch) {
    constexpr Index few_columns = 4096;
    std::sort(widths.begin(), widths.end());
    const Index median = widths[(widths.size() - 1) / 2];
    const Index most = widths[(widths.size() - 1) * 9 / 10];
    const Index limit =
        (std::max)((std::min)(2 * most, 8 * median), few_columns / (std::min)(batch, detail::count_of(widths)));
    return std::upper_bound(widths.begin(), widths.end(), (std::max)(limit, median))[-1];
}

RUNELINE_API void BatchOrder::sort_widest_first(std::vector<Index>::iterator first,
                                                std::vector<Index>::iterator end) const {
    std::stable_sort(first, end, [&](Index one, Index other) { return width_of(one) > width_of(other); });
}

RUNELINE_API void BatchOrder::group_wide(std::vector<Index> wide, Index batch) {
    const Index columns = (std::min)(batch, detail::count_of(usual_)) * widest_usual_;
    sort_widest_first(wide.begin(), wide.end());
    for (auto first = wide.begin(); first != wide.end();) {
        const auto end = first + std::clamp<Index>(columns / width_of(*first), 1, wide.end() - first);
        wide_batches_.emplace_back(first, end);
        first = end;
    }
}

RUNELINE_API Index BatchOrder::start_of(Index batch) const {
    const Index count = detail::count_of(usual_);
    return (std::min)(batch, batches_) * (count / batches_) + (std::min)(batch, count % batches_);
}

RUNELINE_API void BatchOrder::shuffle(Index number, Epoch& epoch) const {
    constexpr Index batches_per_run = 4;
    epoch.samples = usual_;
    epoch.batches.resize(detail::to_size(steps_per_epoch()));
    std::iota(epoch.batches.begin(), epoch.batches.end(), Index{0});
    Random random(RandomKey(seed_).child(-3).child(number));
    random.shuffle(epoch.samples);
    random.shuffle(epoch.batches);
    for (Index batch = 0; batch < batches_; batch += batches_per_run) {
        sort_widest_first(epoch.samples.begin() + start_of(batch),
                          epoch.samples.begin() + start_of(batch + batches_per_run));
    }
    epoch.number = number;
}

}  // namespace runeline
