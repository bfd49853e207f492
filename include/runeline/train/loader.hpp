// Makes batches ahead of time on threads of its own.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "runeline/core/detail/per_process.hpp"
#include "runeline/core/error.hpp"
#include "runeline/core/index.hpp"

namespace runeline {

/// The threads, the queue and the range of a `Loader`.
struct LoaderOptions {
    /// The threads that make batches. With one, batches are made in order, so they may come from a stream.
    int threads = 1;
    /// The most batches that exist at once, beside the one in use. At least `threads` are.
    int queue = 4;
    /// The number of the first batch, as when a run is resumed.
    Index first = 0;
    /// The number past the last; by default there is no end.
    Index end = INT64_MAX;
};

/// Hands out batches in the order of their numbers, whichever thread made them. The `Batch` objects are used again, so
/// their storage stops growing, and memory stays bounded for a set of any size or an endless generator.
///
/// A child of `fork()` goes on from the same batch, with threads of its own. Batches that were half made at that moment
/// are made again, by new copies of `fill`.
template <class Batch>
class Loader {
public:
    /// `fill(number, batch)` overwrites a batch. Each thread has a copy of it, and so of whatever state it holds.
    using Fill = std::function<void(Index number, Batch& batch)>;

    /// Starts the threads, which begin to prefetch batches.
    /// @throws InvalidInput if an option is out of range.
    explicit Loader(const Fill& fill, const LoaderOptions& options = {})
        : fill_(fill), end_(options.end), started_(options.first), taken_(options.first), in_use_(options.first) {
        require(options.threads >= 1 && options.threads <= 1024 && options.queue >= 1 && options.first >= 0,
                "a loader needs from 1 to 1024 threads, a queue, and a first batch of 0 or more");
        slots_.resize(detail::to_size((std::max)(options.queue, options.threads)) + 1);
        fills_.resize(detail::to_size(options.threads));
        try {
            start(workers_.get());
        } catch (...) {
            stop();
            throw;
        }
    }

    Loader(const Loader&) = delete;
    Loader& operator=(const Loader&) = delete;
    ~Loader() { stop(); }

    /// Waits for the next batch, which lasts until the next call. It rethrows what making that batch threw.
    /// @throws InvalidInput past the end.
    Batch& next() {
        if (workers_.find() == nullptr) {
            abandon_half_made();
        }
        Workers& workers = workers_.get();
        start(workers);
        std::unique_lock lock(workers.mutex);
        require(taken_ < end_, "the loader has no batch past number ", end_ - 1);
        in_use_ = taken_;
        workers.changed.notify_all();
        Slot& slot = *slot_of(taken_);
        workers.changed.wait(lock, [&] { return slot.number == taken_; });
        ++taken_;
        if (slot.failure) {
            std::rethrow_exception(std::exchange(slot.failure, nullptr));
        }
        return slot.batch;
    }

private:
    struct Slot {
        Batch batch{};
        /// The number of the batch that is ready in the slot.
        Index number = -1;
        std::exception_ptr failure;
    };

    struct Workers {
        /// Guards the loader's numbers, and those of its slots.
        std::mutex mutex;
        std::condition_variable changed;
        bool stopping = false;
        std::vector<std::thread> threads;
    };

    std::unique_ptr<Slot>& slot_of(Index number) { return slots_[detail::to_size(number) % slots_.size()]; }

    /// Makes whichever slots, copies of `fill` and threads are missing.
    void start(Workers& workers) {
        for (std::size_t index = 0; index < slots_.size() && workers.threads.empty(); ++index) {
            if (slots_[index] == nullptr) {
                slots_[index] = std::make_unique<Slot>();
            }
        }
        while (workers.threads.size() < fills_.size()) {
            std::unique_ptr<Fill>& fill = fills_[workers.threads.size()];
            if (fill == nullptr) {
                fill = std::make_unique<Fill>(fill_);
            }
            workers.threads.emplace_back([this, &workers, &fill] { work(workers, *fill); });
        }
    }

    void work(Workers& workers, const Fill& fill) {
        std::unique_lock lock(workers.mutex);
        while (true) {
            workers.changed.wait(lock,
                                 [&] { return workers.stopping || started_ < in_use_ + detail::count_of(slots_); });
            if (workers.stopping || started_ >= end_) {
                return;
            }
            const Index number = started_++;
            Slot& slot = *slot_of(number);
            lock.unlock();
            try {
                fill(number, slot.batch);
            } catch (...) {
                slot.failure = std::current_exception();
            }
            lock.lock();
            slot.number = number;
            workers.changed.notify_all();
        }
    }

    /// In a child of `fork()`. What the parent's threads were changing is in no state to be used, or even destroyed.
    void abandon_half_made() {
        Index first = taken_;
        while (first < started_ && slot_of(first)->number == first) {
            ++first;
        }
        for (std::size_t index = 0; index < fills_.size() && first < started_; ++index) {
            std::ignore = fills_[index].release();
        }
        while (started_ > first) {
            std::ignore = slot_of(--started_).release();
        }
    }

    void stop() {
        Workers* const workers = workers_.find();
        if (workers == nullptr) {
            abandon_half_made();
            return;
        }
        {
            const std::scoped_lock lock(workers->mutex);
            workers->stopping = true;
        }
        workers->changed.notify_all();
        for (std::thread& thread : workers->threads) {
            thread.join();
        }
    }

    Fill fill_;
    Index end_;
    Index started_;
    Index taken_;
    Index in_use_;
    std::vector<std::unique_ptr<Slot>> slots_;
    /// One for each thread.
    std::vector<std::unique_ptr<Fill>> fills_;
    detail::PerProcess<Workers> workers_;
};

}  // namespace runeline
