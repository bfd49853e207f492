// Compiler attributes behind portable names.
#pragma once

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(_M_FP_FAST) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error \
    "runeline: CTC scores hold -infinity and the kernels rely on exact rounding, which fast math breaks. Build the files that include Runeline without -ffast-math, -Ofast or /fp:fast, or add -fno-fast-math after them"
#endif

#if defined(__CUDACC__)
#define RUNELINE_HOST_DEVICE __host__ __device__
#else
#define RUNELINE_HOST_DEVICE
#endif

#if defined(__GNUC__)
#define RUNELINE_ALWAYS_INLINE __attribute__((always_inline)) inline
#define RUNELINE_ALWAYS_INLINE_LAMBDA __attribute__((always_inline))
#define RUNELINE_NOINLINE __attribute__((noinline))
#else
#define RUNELINE_ALWAYS_INLINE inline
#define RUNELINE_ALWAYS_INLINE_LAMBDA
#define RUNELINE_NOINLINE
#endif

// SIMD code takes the instruction set of the entry point that it is inlined into, so inlining it is not optional.
// GCC flattens an entry point all the way down; forced to inline as well, it optimises each body again at every level.
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__) && !defined(__NO_INLINE__)
#define RUNELINE_INLINE inline
#define RUNELINE_INLINE_LAMBDA
#else
#define RUNELINE_INLINE RUNELINE_ALWAYS_INLINE
#define RUNELINE_INLINE_LAMBDA RUNELINE_ALWAYS_INLINE_LAMBDA
#endif

// For error and set-up code. Left to itself, the optimiser spends a third of a user's build on inlining it.
#if defined(__GNUC__)
#define RUNELINE_COLD [[gnu::cold, gnu::noinline]]
#else
#define RUNELINE_COLD
#endif

// Marks the definitions in `.ipp` files. A header includes its `.ipp` file unless `runeline::compiled` is linked, which
// holds those definitions and sets RUNELINE_COMPILED.
#if defined(RUNELINE_COMPILED)
#define RUNELINE_API
#else
#define RUNELINE_API inline
#endif
