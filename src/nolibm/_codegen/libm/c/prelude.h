#if !defined(__GNUC__) && !defined(__clang__)
#error "this file needs gcc, clang or clang-cl"
#endif
#ifndef NOLIBM_FREESTANDING
#include <errno.h>
#endif
#include <limits.h>

// Which variants of a function are compiled. x86-64 has both, unless the compiler may assume AVX2 and FMA.
#if defined(NOLIBM_NO_FMA)
#define $PLAIN
#elif defined(__x86_64__)
#define $X86
#define $FUSED __attribute__((target("avx2,fma")))
#if !defined(__AVX2__) || !defined(__FMA__)
#define $PLAIN
#endif
#elif defined(__FP_FAST_FMA) || defined(__aarch64__) || (defined(__riscv_flen) && __riscv_flen >= 64)
#define $FUSED
#else
#define $PLAIN
#endif

#if defined(__ELF__) && defined(__x86_64__)
#define $X86_ABI
#elif defined(__ELF__) && defined(__aarch64__) && defined(__ARM_NEON)
#define $NEON_ABI
#endif
// Earlier compilers allow SVE in one function only if the whole file may use it.
#if defined($NEON_ABI) && (defined(__ARM_FEATURE_SVE) || (defined(__clang__) ? __clang_major__ >= 16 : __GNUC__ >= 10))
#define $SVE_ABI
#define $SVE __attribute__((target("+sve")))
#include <arm_sve.h>
#endif
#if defined($X86) || (defined($NEON_ABI) && defined($FUSED))
#define $VECTORS
#endif
#if defined($VECTORS) && !defined($X86)
#include <arm_neon.h>
#endif

#ifdef _WIN32
#define $VISIBILITY(kind)
#else
#define $VISIBILITY(kind) __attribute__((visibility(kind)))
#endif
#define $PUBLIC $VISIBILITY("default") __attribute__((aligned(64))) $BARE
// What one function needs of another. In a package they lie in different files.
#ifdef $IN_PACKAGE
#define $SHARED $VISIBILITY("hidden")
#else
#define $SHARED static
#endif
// Windows' headers declare many functions as a DLL's, which are called through such a pointer.
#ifdef _WIN64
#define $IMPORTABLE(name) __typeof__(name) *__imp_##name = &name;
#else
#define $IMPORTABLE(name)
#endif
// For the names that are new in C23. Only ELF lets one library's function capture another's calls.
#if !defined(__ELF__)
#define $YIELDING $PUBLIC
#define $ALSO_AS(other, name)
#else
#ifdef NOLIBM_EXPORT_C23
#define $YIELDING __attribute__((weak)) $PUBLIC
#else
#define $YIELDING __attribute__((weak, visibility("hidden"), aligned(64))) $BARE
#endif
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmissing-attributes"  // those that gcc gives a name which it knows
#endif
#define $ALSO_AS(other, name) extern __typeof__(name) other __attribute__((alias(#name), visibility("default")));
#endif
#define $APART __attribute__((noinline)) $BARE static
#define $UNLIKELY(condition) __builtin_expect((condition), 0)
// What follows a test may raise flags where that holds, so the compiler must not compute it ahead of the branch.
#if defined(__x86_64__) && !defined(__clang__)
#define $NOT_BEFORE (void)0  // there gcc does not, and the barrier would cost it 1%
#else
#define $NOT_BEFORE __asm__ volatile("")
#endif

// The fields of a double, and with the suffix f of a float.
#define $WIDTH 64
#define $WIDTHf 32
#define $DIGITS 52
#define $DIGITSf 23
#define $BIAS 1023
#define $BIASf 127
