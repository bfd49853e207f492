// Which samples make up each batch of each epoch.
#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "runeline/core/detail/per_process.hpp"
#include "runeline/core/error.hpp"
#include "runeline/core/random.hpp"

namespace runeline {

/// Chooses the samples of each batch. Each epoch is shuffled, then sorted by width within runs of a few batches, which
/// keeps the padding small. Its batches differ in size by one sample at most, but for those of samples far wider than
/// the rest. These are kept apart, in batches so small that they take no more columns than the others, or else alone. A
/// batch follows from the seed and its number, so a run can resume anywhere. Any number of threads may share one.
class BatchOrder {
public:
    /// Plans the epochs of a set.
    /// @param widths one for each sample; all the same for plain shuffling.
    /// @throws InvalidInput if there is no sample, or `batch` is not positive.
    BatchOrder(std::vector<std::int32_t> widths, Index batch, std::uint64_t seed);

    /// The number of batches in an epoch.
    [[nodiscard]] Index steps_per_epoch() const { return batches_ + detail::count_of(wide_batches_); }
    /// The size of the smallest batch whose samples are not kept apart.
    [[nodiscard]] Index smallest_usual_batch() const { return detail::count_of(usual_) / batches_; }
    /// The width of the widest sample that is not kept apart.
    [[nodiscard]] Index widest_usual() const { return widest_usual_; }
    /// Whether the sample is kept apart.
    [[nodiscard]] bool is_wide(Index sample) const { return width_of(sample) > widest_usual_; }

    /// Sets `samples` to those of the batch, which is numbered through all epochs.
    void fill(Index number, std::vector<Index>& samples) const;

private:
    /// The order of the epoch that was last asked for.
    struct Epoch {
        std::mutex mutex;
        Index number = -1;
        std::vector<Index> samples;
        std::vector<Index> batches;
    };

    /// The widest within twice the width that nine samples in ten keep to, and within eight times the median. A batch
    /// of few columns is small whatever it holds.
    static Index widest_usual_of(std::vector<std::int32_t> widths, Index batch);

    [[nodiscard]] Index width_of(Index sample) const { return widths_[detail::to_size(sample)]; }

    void sort_widest_first(std::vector<Index>::iterator first, std::vector<Index>::iterator end) const;

    void group_wide(std::vector<Index> wide, Index batch);

    [[nodiscard]] Index start_of(Index batch) const;

    void shuffle(Index number, Epoch& epoch) const;

    std::vector<std::int32_t> widths_;
    std::uint64_t seed_;
    Index widest_usual_ = 0;
    std::vector<Index> usual_;
    /// The number of batches that the usual samples make.
    Index batches_ = 0;
    std::vector<std::vector<Index>> wide_batches_;
    /// A child of fork() gets its own, since a loader's thread may have held the lock.
    mutable detail::PerProcess<Epoch> epoch_;
};

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/train/detail/batch_order.ipp"
#endif
