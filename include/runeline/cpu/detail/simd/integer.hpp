// The run-time choice among the integer kernels' instruction sets.
#pragma once

#include "runeline/cpu/detail/simd/integer_neon.hpp"
#include "runeline/cpu/detail/simd/integer_x86.hpp"
#include "runeline/cpu/integer_set.hpp"

namespace runeline::detail {

#if defined(RUNELINE_X86_VECTORS)

template <class Kernel, class... Arguments>
RUNELINE_ENTRY RUNELINE_AVX2 void run_avx2_integers(const Arguments&... arguments) {
    Kernel::template run<Avx2Integers>(arguments...);
}

template <class Kernel, class... Arguments>
RUNELINE_ENTRY RUNELINE_AVX_VNNI void run_avx_vnni_integers(const Arguments&... arguments) {
    Kernel::template run<AvxVnniIntegers>(arguments...);
}

template <class Kernel, class... Arguments>
RUNELINE_ENTRY RUNELINE_AVX512_VNNI void run_avx512_integers(const Arguments&... arguments) {
    Kernel::template run<Avx512VnniIntegers>(arguments...);
}

#endif

template <class Integers, class Kernel, class... Arguments>
RUNELINE_ENTRY void run_baseline_integers(const Arguments&... arguments) {
    Kernel::template run<Integers>(arguments...);
}

/// Calls `Kernel::run<Integers>(arguments...)` with the primitives of `set`, under the rules of `run_kernel`. Their
/// `Vector<Integers>` never fuses a product with a sum. Only a kernel that `multiplies` is built for each kind of dot
/// product.
template <class Kernel, class... Arguments>
void run_integer_kernel([[maybe_unused]] IntegerSet set, const Arguments&... arguments) {
    [[maybe_unused]] constexpr bool multiplies = requires {
        Kernel::multiplies;
    };
#if defined(RUNELINE_X86_VECTORS)
    if constexpr (builds_avx512) {
        if (set == IntegerSet::avx512_vnni) {
            return run_avx512_integers<Kernel>(arguments...);
        }
    }
    if constexpr (multiplies) {
        if (set == IntegerSet::avx_vnni) {
            return run_avx_vnni_integers<Kernel>(arguments...);
        }
    }
    if (set != IntegerSet::portable) {
        return run_avx2_integers<Kernel>(arguments...);
    }
#elif defined(RUNELINE_NEON_VECTORS)
    if constexpr (multiplies) {
        if (set == IntegerSet::neon_dot) {
            return run_baseline_integers<NeonDotIntegers, Kernel>(arguments...);
        }
    }
    if (set != IntegerSet::portable) {
        return run_baseline_integers<NeonIntegers, Kernel>(arguments...);
    }
#endif
    run_baseline_integers<PortableIntegers, Kernel>(arguments...);
}

}  // namespace runeline::detail
