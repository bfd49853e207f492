// The threads of a pool in one process, and how they share out a job.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <thread>
#include <utility>
#include <vector>

#include "runeline/core/error.hpp"
#include "runeline/core/index.hpp"
#include "runeline/cpu/detail/threads/pool_job.hpp"
#include "runeline/cpu/detail/threads/waiters.hpp"

namespace runeline::detail {

struct ThreadTeamPolicy {
    /// A thread takes what is left of a job, divided by this and by the number of threads.
    static constexpr Index shares_per_thread = 3;
};

class ThreadTeam {
public:
    ThreadTeam() = default;
    ThreadTeam(const ThreadTeam&) = delete;
    ThreadTeam& operator=(const ThreadTeam&) = delete;

    ~ThreadTeam() {
        stopping_ = true;
        wake_helpers();
        for (std::thread& helper : helpers_) {
            helper.join();
        }
    }

    /// Runs the job and rethrows its first exception. Returns false, and runs nothing, while busy with another.
    /// @param threads counts the caller, and is the same for all of a team's jobs.
    bool try_run(const PoolJob& job, int threads) {
        if (busy_.exchange(true)) {
            return false;
        }
        job_ = job;
        threads_ = threads;
        next_ = 0;
        failed_ = false;
        state_ = open;
        start_helpers();
        wake_helpers();
        work(0);
        state_ -= open;
        for (std::uint32_t inside = state_; inside != 0; inside = state_) {
            waiting_caller_.await_change(state_, inside);
        }
        const std::exception_ptr failure = std::exchange(failure_, nullptr);
        busy_ = false;
        if (failure) {
            std::rethrow_exception(failure);
        }
        return true;
    }

private:
    /// `state_` counts the helpers inside the job, and has this bit set while more may enter. The caller never waits
    /// for a helper that has not entered, so a sleeping or descheduled thread costs nothing.
    static constexpr std::uint32_t open = 1U << 31U;

    void start_helpers() {
        try {
            while (count_of(helpers_) + 1 < threads_) {
                helpers_.emplace_back([this, worker = static_cast<int>(helpers_.size()) + 1] { help(worker); });
            }
        } catch (const std::exception& error) {
            fail(std::make_exception_ptr(Error(message("cannot start thread ", helpers_.size() + 2, " of ", threads_,
                                                       ": ", error.what(), "; ask for fewer threads"))));
        }
    }

    void wake_helpers() {
        ++generation_;
        waiting_helpers_.wake();
    }

    void help(int worker) {
        for (std::uint32_t seen = generation_; !stopping_; seen = generation_) {
            if (enter()) {
                work(worker);
                if (--state_ == 0) {
                    waiting_caller_.wake();
                }
            }
            waiting_helpers_.await_change(generation_, seen);
        }
    }

    bool enter() {
        std::uint32_t state = state_;
        while ((state & open) != 0 && !state_.compare_exchange_weak(state, state + 1)) {
        }
        return (state & open) != 0;
    }

    /// Takes a shrinking share of what is left: long runs of neighbouring indices first, single ones at the end.
    void work(int worker) {
        try {
            for (Index first = next_; first < job_.count && !failed_;) {
                const Index last =
                    first + std::max<Index>(1, (job_.count - first) / (ThreadTeamPolicy::shares_per_thread * threads_));
                if (next_.compare_exchange_weak(first, last)) {
                    job_.run(first, last, worker);
                    first = next_;
                }
            }
        } catch (...) {
            fail(std::current_exception());
        }
    }

    void fail(std::exception_ptr failure) {
        if (!failed_.exchange(true)) {
            failure_ = std::move(failure);
        }
    }

    std::vector<std::thread> helpers_;
    PoolJob job_;
    int threads_ = 1;
    std::exception_ptr failure_;
    std::atomic<Index> next_{0};
    std::atomic<std::uint32_t> state_{0};
    std::atomic<std::uint32_t> generation_{0};
    std::atomic<bool> busy_{false};
    std::atomic<bool> failed_{false};
    std::atomic<bool> stopping_{false};
    Waiters waiting_helpers_;
    Waiters waiting_caller_;
};

}  // namespace runeline::detail
