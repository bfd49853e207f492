// Waits for other ranks, but not for ever.
#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include "runeline/train/rank_lost.hpp"

namespace runeline {

/// How long a rank waits for the others, unless its communicator is given another time.
inline constexpr std::chrono::minutes default_rank_timeout{30};

/// How long a rank waits for the others, which includes whatever they do between steps.
struct Patience {
    /// Any duration converts to it.
    template <class Count, class Unit>
    Patience(std::chrono::duration<Count, Unit> longest)  // NOLINT(google-explicit-constructor)
        : timeout(longest) {}

    std::chrono::duration<double> timeout;
    /// Is asked again and again once a wait has lasted a second, and ends it by returning true, as when a launcher is
    /// about to kill the process. Any thread may call it. May be empty.
    std::function<bool()> gives_up;
};

namespace detail {

inline std::string timeout_text(int rank, const Patience& patience) {
    return message("rank ", rank, " has waited ", patience.timeout.count(),
                   " s for the other ranks; one of them has died, hangs or has stopped training");
}

inline std::string stopped_text(int rank) {
    return message("rank ", rank,
                   " was told to stop while it waited for the other ranks; one of them has probably died");
}

/// Asks `is_done()` until it is true: at once for the first moments, and then with pauses.
/// @throws RankLost when the patience is at an end.
template <class IsDone>
void await_ranks(int rank, const Patience& patience, const IsDone& is_done) {
    const auto start = std::chrono::steady_clock::now();
    while (!is_done()) {
        const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
        if (waited > patience.timeout) {
            throw RankLost(timeout_text(rank, patience));
        }
        if (waited > std::chrono::seconds(1) && patience.gives_up && patience.gives_up()) {
            throw RankLost(stopped_text(rank));
        }
        if (waited > std::chrono::milliseconds(50)) {
            std::this_thread::sleep_for(std::chrono::microseconds(200));
        }
    }
}

}  // namespace detail
}  // namespace runeline
