// The SIMD instruction sets that kernels are built for, and which of them this processor has.
#pragma once

#include <string_view>

// RUNELINE_PLAIN_VECTORS builds every width from plain arrays. It must be the same throughout a program.
#if defined(__GNUC__) && !defined(RUNELINE_PLAIN_VECTORS)
#define RUNELINE_VECTOR_EXTENSIONS 1
#if defined(__x86_64__)
#define RUNELINE_X86_VECTORS 1
#elif defined(__aarch64__)
#define RUNELINE_NEON_VECTORS 1
#endif
#endif

namespace runeline {

/// `baseline` is four floats wide: SSE2 on x86-64, NEON on AArch64.
enum class InstructionSet { baseline, avx2, avx512 };

constexpr std::string_view to_string(InstructionSet set) {
    if (set == InstructionSet::avx512) {
        return "avx512";
    }
    return set == InstructionSet::avx2 ? "avx2" : "baseline";
}

namespace detail {

// The project's sanitizer build leaves these kernels out on a processor that could not run them.
#if defined(RUNELINE_DETAIL_NO_AVX512)
inline constexpr bool builds_avx512 = false;
#else
inline constexpr bool builds_avx512 = true;
#endif

}  // namespace detail

/// Whether this processor and its operating system can run `set`.
inline bool is_supported(InstructionSet set) {
#if defined(RUNELINE_X86_VECTORS)
    __builtin_cpu_init();  // A model in a global variable can get here before the run-time library has done this.
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (set == InstructionSet::avx512) {
        return detail::builds_avx512 && avx2 && __builtin_cpu_supports("avx512f");
    }
    return set == InstructionSet::baseline || avx2;
#elif defined(RUNELINE_PLAIN_VECTORS)
    return set <= InstructionSet::avx512;
#else
    return set == InstructionSet::baseline;
#endif
}

inline InstructionSet best_instruction_set() {
    if (is_supported(InstructionSet::avx512)) {
        return InstructionSet::avx512;
    }
    return is_supported(InstructionSet::avx2) ? InstructionSet::avx2 : InstructionSet::baseline;
}

}  // namespace runeline
