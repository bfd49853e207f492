// Asks the processor which dot products of bytes it has.
#pragma once

#include "runeline/cpu/instruction_set.hpp"
#include "runeline/cpu/integer_set.hpp"

#if defined(RUNELINE_X86_VECTORS)
#include <cpuid.h>
#elif defined(RUNELINE_NEON_VECTORS) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace runeline::detail {

#if defined(RUNELINE_X86_VECTORS)

/// Bit 4 of EAX in leaf 7, subleaf 1. Not every compiler's `__builtin_cpu_supports` knows it.
inline bool has_avx_vnni() {
    std::array<unsigned, 4> words{};
    return __get_cpuid_count(7, 1, words.data(), &words[1], &words[2], &words[3]) != 0 && (words[0] & 0x10U) != 0;
}

/// The best that is no wider than `widest`, which the processor must support.
inline IntegerSet best_integer_set(InstructionSet widest, bool dot_products) {
    if (widest == InstructionSet::baseline) {
        return IntegerSet::portable;
    }
    if (dot_products && widest == InstructionSet::avx512 && __builtin_cpu_supports("avx512vnni") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
        return IntegerSet::avx512_vnni;
    }
    return dot_products && has_avx_vnni() ? IntegerSet::avx_vnni : IntegerSet::avx2;
}

#elif defined(RUNELINE_NEON_VECTORS)

/// Every Arm processor that runs macOS has them.
inline bool has_neon_dot_products() {
#if defined(__linux__)
    return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#elif defined(__APPLE__)
    return true;
#else
    return false;
#endif
}

inline IntegerSet best_integer_set(InstructionSet /*widest*/, bool dot_products) {
    return dot_products && has_neon_dot_products() ? IntegerSet::neon_dot : IntegerSet::neon;
}

#else

inline IntegerSet best_integer_set(InstructionSet /*widest*/, bool /*dot_products*/) {
    return IntegerSet::portable;
}

#endif

}  // namespace runeline::detail
