// Lets threads sleep until an atomic number changes.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "runeline/cpu/detail/simd/native.hpp"

namespace runeline::detail {

struct WaitersPolicy {
    /// Pauses before a thread sleeps, which last about as long as the gap between two layers.
    static constexpr int spins = 4000;
};

/// Stands in for `std::atomic::wait`, which in GCC 12 loses wake-ups on a system without futexes, such as Windows.
class Waiters {
public:
    /// Returns once `value` differs from `old`. It spins briefly before it sleeps.
    void await_change(const std::atomic<std::uint32_t>& value, std::uint32_t old) {
        for (int spin = 0; spin < WaitersPolicy::spins; ++spin) {
            if (value != old) {
                return;
            }
            pause_briefly();
        }
        std::unique_lock lock(mutex_);
        ++sleepers_;
        changed_.wait(lock, [&] { return value != old; });
        --sleepers_;
    }

    /// Call after the change. A sleeper is counted before it looks at the value, so one of the two sees the other.
    void wake() {
        if (sleepers_ > 0) {
            const std::lock_guard lock(mutex_);
            changed_.notify_all();
        }
    }

private:
    std::atomic<int> sleepers_{0};
    std::mutex mutex_;
    std::condition_variable changed_;
};

}  // namespace runeline::detail
