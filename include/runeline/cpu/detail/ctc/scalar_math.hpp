// An exponential and a logarithm for the beam search, which would spend a third of its time in the standard ones.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <numbers>

#include "runeline/core/attributes.hpp"

namespace runeline::detail {

/// The bits of 2^(index / 64).
inline constexpr std::array<std::uint64_t, 64> sixty_fourth_powers = [] {
    std::array<std::uint64_t, 64> powers{};
    for (std::size_t index = 0; index < powers.size(); ++index) {
        double sum = 1;
        for (int term = 20; term > 0; --term) {
            sum = 1 + sum * (static_cast<double>(index) * std::numbers::ln2 / 64) / term;
        }
        powers[index] = std::bit_cast<std::uint64_t>(sum);
    }
    return powers;
}();

/// To a relative error of 4e-11, for arguments up to 709. Exactly 1 at 0, and 0 below -708 or for NaN.
RUNELINE_ALWAYS_INLINE double quick_exponential(double x) {
    if (!(x >= -708)) {
        return 0;
    }
    // Adding 1.5 * 2^52 rounds to an integer and leaves it in the low bits.
    constexpr double rounder = 0x1.8p52;
    const double rounded = x * (64 / std::numbers::ln2) + rounder;
    const double rest = x - (rounded - rounder) * (std::numbers::ln2 / 64);
    const auto steps = std::bit_cast<std::uint64_t>(rounded);
    const auto power = std::bit_cast<double>(sixty_fourth_powers[steps % 64] + (steps / 64 << 52U));
    return power * ((1 + rest) + rest * rest * (0.5 + rest * (1.0 / 6)));
}

/// Up to 0.06 under the logarithm of a positive, normal number.
RUNELINE_ALWAYS_INLINE double logarithm_from_below(double x) {
    const std::int64_t bits = std::bit_cast<std::int64_t>(x) - std::bit_cast<std::int64_t>(1.0);
    return static_cast<double>(bits) * (0x1p-52 * std::numbers::ln2);
}

}  // namespace runeline::detail
