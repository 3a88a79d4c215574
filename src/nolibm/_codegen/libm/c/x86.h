#ifdef $X86
#if defined(NOLIBM_FREESTANDING) || defined(_WIN32)  // or the intrinsics would bring in <stdlib.h>
#define _MM_MALLOC_H_INCLUDED
#define __MM_MALLOC_H
#endif
// With this macro, clang-cl declares only the intrinsics that the whole file may use.
#pragma push_macro("_MSC_VER")
#undef _MSC_VER
#include <immintrin.h>
#pragma pop_macro("_MSC_VER")
#ifndef __OPTIMIZE__  // where some of gcc's intrinsics are macros, which draw this warning
#pragma GCC diagnostic ignored "-Wsign-conversion"
#endif
#define $ARITHMETIC(Target, Real, mm, type) \
    Target $INLINE $##Real $fma_##Real($##Real a, $##Real b, $##Real c) { return mm##_fmadd_##type(a, b, c); } \
    Target $INLINE $##Real $fms_##Real($##Real a, $##Real b, $##Real c) { return mm##_fmsub_##type(a, b, c); } \
    Target $INLINE $##Real $fnma_##Real($##Real a, $##Real b, $##Real c) { return mm##_fnmadd_##type(a, b, c); } \
    Target $INLINE $##Real $fnms_##Real($##Real a, $##Real b, $##Real c) { return mm##_fnmsub_##type(a, b, c); } \
    Target $INLINE $##Real $min_##Real($##Real a, $##Real b) { return mm##_min_##type(a, b); } \
    Target $INLINE $##Real $max_##Real($##Real a, $##Real b) { return mm##_max_##type(a, b); } \
    Target $INLINE $##Real $sqrt_##Real($##Real a) { return mm##_sqrt_##type(a); }
$ARITHMETIC($AVX2, f32x4, _mm, ps)
$ARITHMETIC($AVX2, f64x2, _mm, pd)
$ARITHMETIC($AVX2, f32x8, _mm256, ps)
$ARITHMETIC($AVX2, f64x4, _mm256, pd)
$ARITHMETIC($AVX512, f32x16, _mm512, ps)
$ARITHMETIC($AVX512, f64x8, _mm512, pd)
$AVX2 $INLINE bool $vectors_round_to_nearest(void) { $PROBE("vcvtps2dq"); }

// b takes a's lanes where the mask's sign bit is set. gcc would turn the intrinsic into a comparison with zero, and
// then a blend.
#ifdef __clang__
#define $BLEND_INTO(b, a, mask, mm, type) b = mm##_blendv_##type(b, a, mask)
#else
#define $BLEND_INTO(b, a, mask, mm, type) __asm__("vblendv" #type " %3, %2, %1, %0" : "=x"(b) : "x"(b), "xm"(a), "x"(mask))
#endif
#define $BEFORE_AVX512(Real, Mask, mm, type) \
    $AVX2 $INLINE $##Real $rint_##Real($##Real a) { return mm##_round_##type(a, 8); } \
    $AVX2 $INLINE int $any_##Real($##Mask mask) { return mm##_movemask_##type(($##Real)mask); } \
    $AVX2 $INLINE $##Real $select_##Real($##Mask mask, $##Real a, $##Real b) { \
        $BLEND_INTO(b, a, ($##Real)mask, mm, type); \
        return b; \
    }
$BEFORE_AVX512(f32x4, u32x4, _mm, ps)
$BEFORE_AVX512(f64x2, u64x2, _mm, pd)
$BEFORE_AVX512(f32x8, u32x8, _mm256, ps)
$BEFORE_AVX512(f64x4, u64x4, _mm256, pd)

// One number in every lane.
#define $any_f32x1(mask) (_mm_movemask_ps((__m128)(mask)) & 1)
#define $any_f64x1(mask) (_mm_movemask_pd((__m128d)(mask)) & 1)
#define $entry_f32x1(entry) _mm_broadcast_ss((const float *)&(entry))
#define $entry_f64x1(entry) _mm_set1_pd($real(entry))
#define $narrow_float_f32x1(a, b) _mm_cvtpd_ps(a)
#define $narrow_uint_f32x1(a, b) ($u32x4)(a)
#define $narrow_mask_f32x1 $narrow_uint_f32x1

// 128 bits.
#define $low_float_f32x4(a) _mm_cvtps_pd(a)
#define $high_float_f32x4(a) _mm_cvtps_pd(_mm_movehl_ps(a, a))
#define $low_mask_f32x4(a) ($u64x2)_mm_unpacklo_epi32((__m128i)(a), (__m128i)(a))
#define $high_mask_f32x4(a) ($u64x2)_mm_unpackhi_epi32((__m128i)(a), (__m128i)(a))
#define $narrow_float_f32x4(a, b) _mm_movelh_ps(_mm_cvtpd_ps(a), _mm_cvtpd_ps(b))
#define $narrow_uint_f32x4(a, b) ($u32x4)_mm_shuffle_ps((__m128)(a), (__m128)(b), 0x88)
#define $narrow_mask_f32x4 $narrow_uint_f32x4
#define $permute_f64x2(column, length, index) _mm_permutevar_pd(*(const $f64x2 *)(column), (__m128i)((index) << 1))
$AVX2 $INLINE $f32x4 $permute_f32x4(const uint32_t *column, int length, $u32x4 index) {
    const $f32x4 *table = (const $f32x4 *)column, low = _mm_permutevar_ps(table[0], (__m128i)index);
    return length <= 4 ? low : $select_f32x4(index << 29, _mm_permutevar_ps(table[1], (__m128i)index), low);
}

// 256 bits.
#define $low_float_f32x8(a) _mm256_cvtps_pd(_mm256_castps256_ps128(a))
#define $high_float_f32x8(a) _mm256_cvtps_pd(_mm256_extractf128_ps(a, 1))
#define $low_mask_f32x8(a) ($u64x4)_mm256_cvtepi32_epi64(_mm256_castsi256_si128((__m256i)(a)))
#define $high_mask_f32x8(a) ($u64x4)_mm256_cvtepi32_epi64(_mm256_extracti128_si256((__m256i)(a), 1))
#define $narrow_float_f32x8(a, b) _mm256_set_m128(_mm256_cvtpd_ps(b), _mm256_cvtpd_ps(a))
#define $narrow_uint_f32x8(a, b) \
    ($u32x8)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps((__m256)(a), (__m256)(b), 0x88), 0xd8)
#define $narrow_mask_f32x8 $narrow_uint_f32x8
$AVX2 $INLINE $f32x8 $permute_f32x8(const uint32_t *column, int length, $u32x8 index) {
#define $EIGHT(k) _mm256_permutevar8x32_ps(((const $f32x8 *)column)[k], (__m256i)index)
    if (length <= 4) return _mm256_permutevar_ps(*(const $f32x8 *)column, (__m256i)index);
    if (length <= 8) return $EIGHT(0);
    const $f32x8 low = $select_f32x8(index << 28, $EIGHT(1), $EIGHT(0));
    return length <= 16 ? low : $select_f32x8(index << 27, $select_f32x8(index << 28, $EIGHT(3), $EIGHT(2)), low);
}
// Each entry is moved as two floats.
$AVX2 $INLINE $f64x4 $permute_f64x4(const uint64_t *column, int length, $u64x4 index) {
    if (length <= 2) return _mm256_permutevar_pd(*(const $f64x4 *)column, (__m256i)(index << 1));
    const $u32x8 halves = ($u32x8)_mm256_shuffle_epi32((__m256i)(index << 1), 0xa0) | ($u32x8){0, 1, 0, 1, 0, 1, 0, 1};
#define $FOUR_OF(k) ($f64x4)_mm256_permutevar8x32_ps(((const $f32x8 *)column)[k], (__m256i)halves)
    return length <= 4 ? $FOUR_OF(0) : $select_f64x4(index << 61, $FOUR_OF(1), $FOUR_OF(0));
}
$PLACES($FUSED, 32, 8)
$PLACES($FUSED, 64, 4)
#define $gather_f32x8(rows, stride, at, column) ($u32x8){$FOUR(rows, at, 0, column), $FOUR(rows, at, 4, column)}
// Two neighbouring columns come from the same loads.
#define $PAIRS(rows, at, k, column) _mm256_set_m128d($PAIR(rows, at, k + 2, column), $PAIR(rows, at, k, column))
#define $gather_f64x4(rows, stride, at, c) \
    (stride == 1 ? (__m256d)($u64x4){$ENTRY(64, rows, at, 0, 0), $ENTRY(64, rows, at, 1, 0), $ENTRY(64, rows, at, 2, 0), \
                                     $ENTRY(64, rows, at, 3, 0)} \
     : c % 2     ? _mm256_unpackhi_pd($PAIRS(rows, at, 0, c), $PAIRS(rows, at, 1, c)) \
                 : _mm256_unpacklo_pd($PAIRS(rows, at, 0, c), $PAIRS(rows, at, 1, c)))

// 512 bits, with AVX-512F alone.
#define $rint_f32x16(a) _mm512_roundscale_ps(a, 8)
#define $rint_f64x8(a) _mm512_roundscale_pd(a, 8)
#define $select_f32x16(mask, a, b) _mm512_mask_blend_ps(mask, b, a)
#define $select_f64x8(mask, a, b) _mm512_mask_blend_pd(mask, b, a)
#define $any_f32x16(mask) (mask)
#define $any_f64x8 $any_f32x16
#define $LOW(a) _mm512_castsi512_si256((__m512i)(a))
#define $HIGH(a) _mm512_extracti64x4_epi64((__m512i)(a), 1)
#define $JOIN(a, b) _mm512_inserti64x4(_mm512_castsi256_si512((__m256i)(a)), (__m256i)(b), 1)
#define $low_float_f32x16(a) _mm512_cvtps_pd((__m256)$LOW(a))
#define $high_float_f32x16(a) _mm512_cvtps_pd((__m256)$HIGH(a))
#define $low_mask_f32x16(a) (__mmask8)(a)
#define $high_mask_f32x16(a) (__mmask8)((a) >> 8)
#define $narrow_float_f32x16(a, b) ($f32x16)$JOIN(_mm512_cvtpd_ps(a), _mm512_cvtpd_ps(b))
#define $narrow_uint_f32x16(a, b) \
    ($u32x16)_mm512_permutex2var_ps((__m512)(a), (__m512i)($u32x16){0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30}, (__m512)(b))
#define $narrow_mask_f32x16(a, b) _mm512_kunpackb(b, a)
#define $PERMUTE(Real, type, lanes) \
    $AVX512 $INLINE $##Real $permuted_##Real(const $##Real *table, int length, __m512i index) { \
        if (length <= lanes) return _mm512_permutexvar_##type(index, table[0]); \
        return _mm512_permutex2var_##type(table[0], index, table[1]); \
    }
$PERMUTE(f32x16, ps, 16)
$PERMUTE(f64x8, pd, 8)
#define $permute_f32x16(column, length, index) $permuted_f32x16((const $f32x16 *)(column), length, (__m512i)(index))
#define $permute_f64x8(column, length, index) $permuted_f64x8((const $f64x8 *)(column), length, (__m512i)(index))
typedef $u32x16 $Places_f32x16;
#define $places_f32x16(starts) (starts)
#define $gather_f32x16(rows, stride, at, column) _mm512_i32gather_ps((__m512i)(at), (rows)[0] + (column), 4)
// Neighbouring columns share their loads and shuffles, which on AMD's cores take half the time of gathers.
$PLACES($AVX512, 64, 8)
$AVX512 $INLINE $f64x8 $column_f64x8(const void *rows, int stride, const $Places_f64x8 *at, int c) {
#define $QUAD(k) _mm256_load_pd((const double *)&$ENTRY(64, rows, *at, k, c & ~3))
#define $QUADS(k) (__m512d)$JOIN($QUAD(k), $QUAD(k + 2))
#define $UNPACK(a, b) (c % 2 ? _mm512_unpackhi_pd(a, b) : _mm512_unpacklo_pd(a, b))
#define $INSERT(all, k, place) _mm512_insertf32x4(all, (__m128)$PAIR(rows, *at, k + 2 * place, c), place)
#define $FOUR_PAIRS(k) \
    (__m512d)$INSERT($INSERT($INSERT(_mm512_castps128_ps512((__m128)$PAIR(rows, *at, k, c)), k, 1), k, 2), k, 3)
    if (stride == 1) return _mm512_i64gather_pd((__m512i)at->all, rows, 8);
    if (stride == 2) return $UNPACK($FOUR_PAIRS(0), $FOUR_PAIRS(1));
    const __m512d low = $UNPACK($QUADS(0), $QUADS(1)), high = $UNPACK($QUADS(4), $QUADS(5));
    return c & 2 ? _mm512_shuffle_f64x2(low, high, 0xdd) : _mm512_shuffle_f64x2(low, high, 0x88);
}
#define $gather_f64x8(rows, stride, at, column) $column_f64x8(rows, stride, &at, column)
#else
#define $vectors_round_to_nearest $rounds_to_nearest
#endif
