// Times calls that are repeated.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "runeline/core/message.hpp"
#include "runeline/text/number.hpp"

namespace cli {

struct Timing {
    double least = 0;
    double median = 0;
    std::int64_t calls = 0;
};

/// After one call to warm up, it calls for `seconds`, and at least three times.
inline Timing time_calls(const std::function<void()>& call, double seconds) {
    using Clock = std::chrono::steady_clock;
    call();
    std::vector<double> times;
    double total = 0;
    while (total < seconds || times.size() < 3) {
        const Clock::time_point start = Clock::now();
        call();
        times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
        total += times.back();
    }
    std::sort(times.begin(), times.end());
    return {times[0], times[times.size() / 2], static_cast<std::int64_t>(times.size())};
}

/// "1.25 ms"
inline std::string milliseconds_text(double seconds) {
    return runeline::message(runeline::number_text(seconds * 1000, seconds < 1 ? 3 : 7), " ms");
}

}  // namespace cli
