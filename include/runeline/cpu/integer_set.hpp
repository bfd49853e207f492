// The instructions that the kernels of 8-bit models are built for.
#pragma once

#include <array>
#include <string_view>

namespace runeline {

/// All give the same results. Those with dot products are two to four times as fast as the others of their width.
enum class IntegerSet { portable, neon, neon_dot, avx2, avx_vnni, avx512_vnni };

constexpr std::string_view to_string(IntegerSet set) {
    constexpr std::array<std::string_view, 6> names{"portable", "neon", "neon-dot", "avx2", "avx-vnni", "avx512-vnni"};
    return names[static_cast<std::size_t>(set)];
}

/// Whether it multiplies and sums four pairs of bytes in one instruction.
constexpr bool has_dot_products(IntegerSet set) {
    return set == IntegerSet::neon_dot || set == IntegerSet::avx_vnni || set == IntegerSet::avx512_vnni;
}

}  // namespace runeline
