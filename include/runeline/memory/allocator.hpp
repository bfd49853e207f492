// What an allocator strategy must provide.
#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include "runeline/memory/plan.hpp"
#include "runeline/memory/source.hpp"

namespace runeline {

/// One buffer of the plan, as one call needs it.
struct BufferRequest {
    /// Its position in `Plan::buffers()`.
    std::size_t index = 0;
    /// Its planned offset.
    std::size_t offset = 0;
    /// More than 0, and at most its planned size.
    std::size_t bytes = 0;
};

/// Decides where activations and workspaces live.
///
/// - `reserve(plan, source)` comes before the first call and before any call that outgrows the plan, at a moment
///   when no buffer is held. If it throws, it is called again before anything is acquired.
/// - `acquire(request)` returns memory of `source`'s device at `buffer_alignment`, or throws.
/// - `release(request, data)` gives that back and must not throw.
/// - `held_bytes()` is what the strategy has taken from the source and not returned.
/// - `limit_bytes()`, if it is there, makes a runner or trainer split or refuse any batch whose plan needs more.
template <class Strategy>
concept AllocatorStrategy = std::move_constructible<Strategy> &&
    requires(Strategy strategy, const Plan& plan, const MemorySource& source, const BufferRequest& request) {
    strategy.reserve(plan, source);
    { strategy.acquire(request) } -> std::convertible_to<void*>;
    strategy.release(request, strategy.acquire(request));
    { std::as_const(strategy).held_bytes() } -> std::convertible_to<std::size_t>;
};

namespace detail {

template <class Strategy>
std::size_t limit_of([[maybe_unused]] const Strategy& strategy) {
    if constexpr (requires { strategy.limit_bytes(); }) {
        return strategy.limit_bytes();
    } else {
        return no_memory_limit;
    }
}

/// Whether a buffer has one address for as long as the plan lasts, as a recorded call needs.
template <class Strategy>
inline constexpr bool keeps_addresses = false;

/// A step whose buffers are still held.
struct FinishedStep {
    std::size_t index = 0;
    Shape output;
    double multiply_adds = 0;
    double seconds = 0;
};

/// How the executor tells a strategy of its steps. The adaptors specialise it.
template <class Strategy>
struct StepObserver {
    static constexpr bool observes = false;
    static bool times(const Strategy& /*strategy*/) { return false; }
    static void finish(Strategy& /*strategy*/, const FinishedStep& /*step*/) {}
};

}  // namespace detail
}  // namespace runeline
