// Helpers that most tests use.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <ostream>
#include <string>
#include <vector>

#include "runeline/core/error.hpp"
#include "runeline/core/random.hpp"

namespace rl = runeline;

namespace support {

using rl::Index;
using rl::message;
using rl::detail::count_of;
using rl::detail::to_size;

/// Of the seeded cases, one in so many is run. Under an emulator or the sanitizers, the references alone take minutes.
#if defined(RUNELINE_FEW_CASES)
inline constexpr std::uint64_t one_case_in = 5;
#else
inline constexpr std::uint64_t one_case_in = 1;
#endif

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinity = std::numeric_limits<float>::infinity();

/// The message of the `Failure` that `work` throws, or "no error".
template <class Failure = rl::InvalidInput, class Work>
std::string error_of(const Work& work) {
    try {
        work();
    } catch (const Failure& failure) {
        return failure.what();
    }
    return "no error";
}

inline std::vector<float> normal_values(Index count, rl::Random& random, float deviation = 1) {
    std::vector<float> values(to_size(count));
    std::generate(values.begin(), values.end(), [&] { return deviation * random.normal(); });
    return values;
}

/// Infinite if the sizes differ or either side holds NaN.
template <class Actual, class Expected>
double largest_difference(const Actual& actual, const Expected& expected) {
    double largest = actual.size() == expected.size() ? 0 : double{infinity};
    for (std::size_t index = 0; index < std::min(actual.size(), expected.size()); ++index) {
        const double difference = std::abs(static_cast<double>(actual[index]) - static_cast<double>(expected[index]));
        largest = std::isnan(difference) ? double{infinity} : std::max(largest, difference);
    }
    return largest;
}

}  // namespace support

/// Checks that the expression throws `Failure` with `text` in its message.
#define CHECK_FAILS(Failure, text, ...)                                                                \
    do {                                                                                               \
        const std::string found = support::error_of<Failure>([&] { static_cast<void>(__VA_ARGS__); }); \
        CHECK_MESSAGE(found.find(text) != std::string::npos, found);                                   \
    } while (false)

#define CHECK_REFUSED(text, ...) CHECK_FAILS(rl::InvalidInput, text, __VA_ARGS__)
#define CHECK_FILE_REFUSED(text, ...) CHECK_FAILS(rl::FileError, text, __VA_ARGS__)
