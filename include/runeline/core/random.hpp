// Counter-based random numbers: the same on every device, thread count and standard library.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "runeline/core/index.hpp"

namespace runeline {

/// Names a stream of random numbers. Any draw can be computed without the ones before it.
class RandomKey {
public:
    /// The stream of seed 0.
    constexpr RandomKey() = default;
    /// The stream that `seed` names.
    RUNELINE_HOST_DEVICE constexpr explicit RandomKey(std::uint64_t seed) : state_(seed) {}

    /// An independent stream for one step, layer or sample.
    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr RandomKey child(Index index) const {
        return RandomKey(mix(~bits(index)));
    }

    /// The key whose draws and children are this one's from `count` on.
    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr RandomKey after(Index count) const {
        return RandomKey(state_ + static_cast<std::uint64_t>(count) * 0x9E3779B97F4A7C15ULL);
    }

    /// The 64 random bits of draw number `counter`.
    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr std::uint64_t bits(Index counter) const {
        return mix(after(counter).after(1).state_);
    }

    /// Draw number `counter` as a uniform float in [0, 1).
    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr float uniform(Index counter) const {
        return static_cast<float>(static_cast<std::int32_t>(bits(counter) >> 40U)) * 0x1p-24F;
    }

private:
    /// The SplitMix64 finaliser.
    RUNELINE_HOST_DEVICE static constexpr std::uint64_t mix(std::uint64_t value) {
        value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9ULL;
        value = (value ^ (value >> 27U)) * 0x94D049BB133111EBULL;
        return value ^ (value >> 31U);
    }

    std::uint64_t state_ = 0;
};

/// A generator that takes the draws of a `RandomKey` in order.
class Random {
public:
    /// Starts at the first draw of `key`.
    explicit Random(RandomKey key) : key_(key) {}
    /// Starts at the first draw of the stream that `seed` names.
    explicit Random(std::uint64_t seed) : key_(seed) {}

    /// A uniform float in [low, high).
    float uniform(float low = 0, float high = 1) { return low + (high - low) * key_.uniform(counter_++); }

    /// A uniform integer from `low` to `high`, both included.
    Index integer(Index low, Index high) {
        return low + static_cast<Index>(key_.bits(counter_++) % static_cast<std::uint64_t>(high - low + 1));
    }

    /// True with the given probability.
    bool chance(float probability) { return uniform() < probability; }

    /// A normal variate of mean 0 and standard deviation 1.
    float normal() {
        const float radius = std::sqrt(-2 * std::log(1 - uniform()));
        return radius * std::cos(6.2831853F * uniform());
    }

    /// One of `items`, which must not be empty.
    template <class Container>
    const auto& pick(const Container& items) {
        return items[detail::to_size(integer(0, detail::count_of(items) - 1))];
    }

    /// Puts `items` in a uniformly random order.
    template <class Container>
    void shuffle(Container& items) {
        for (Index last = detail::count_of(items) - 1; last > 0; --last) {
            std::swap(items[detail::to_size(last)], items[detail::to_size(integer(0, last))]);
        }
    }

private:
    RandomKey key_;
    Index counter_ = 0;
};

}  // namespace runeline
