/*
 * cpu - the choice of vector code at run time, so that one binary runs on any processor.
 *
 * Write a hot loop once as an INLINE_ALWAYS function, call it from a plain wrapper and from one
 * marked TARGET_AVX2, and pick between the wrappers with cpu_level. Code that uses intrinsics goes
 * under `#if CPU_X86`. Elsewhere the TARGET macros are empty and the level is always CPU_PLAIN.
 */
#ifndef TERAPIPE_CPU_H
#define TERAPIPE_CPU_H

#include <stdbool.h>

/* Each level includes those before it. */
enum cpu_level {
    CPU_PLAIN,
    CPU_AVX2,   /* with BMI1, BMI2, POPCNT and PCLMULQDQ */
    CPU_AVX512, /* F, BW, DQ and VL */
};

#ifdef __x86_64__
#define CPU_X86 1
#define AVX2_FEATURES "avx2,bmi,bmi2,popcnt,pclmul"
#define TARGET_AVX2 __attribute__((target(AVX2_FEATURES)))
#define TARGET_AVX512 __attribute__((target(AVX2_FEATURES ",avx512f,avx512bw,avx512dq,avx512vl")))
#else
#define CPU_X86 0
#define TARGET_AVX2
#define TARGET_AVX512
#endif

/* The body is compiled anew, for the caller's target, wherever it is called. */
#define INLINE_ALWAYS static inline __attribute__((always_inline))

/* The best that the processor offers, unless TERAPIPE_CPU=plain or avx2 asks for less. Cheap. */
enum cpu_level cpu_level(void);

/* For tests: replaces the limit that TERAPIPE_CPU sets. Never exceeds what the processor offers. */
void cpu_limit(enum cpu_level most);

/* False at CPU_PLAIN, and on AMD before Zen 3, where PEXT takes hundreds of cycles. */
bool cpu_has_fast_pext(void);

#endif
