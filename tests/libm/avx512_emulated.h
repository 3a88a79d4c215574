// The AVX-512 intrinsics that a library uses, lane by lane, for processors that have only AVX2. This replaces its
// <immintrin.h>. The compiler itself splits the rest of the 512-bit arithmetic.
#include <immintrin.h>

#define LANEWISE(Type, value) ({ Type r_; for (int l = 0; l < (int)(sizeof r_ / sizeof r_[0]); ++l) r_[l] = value; r_; })
#define WORDS(a) ((__v16si)(a))
#define FUSED(Type, fma, a, b, c) LANEWISE(Type, fma((a)[l], (b)[l], (c)[l]))
#define _mm512_fmadd_ps(a, b, c) FUSED(__m512, __builtin_fmaf, a, b, c)
#define _mm512_fmadd_pd(a, b, c) FUSED(__m512d, __builtin_fma, a, b, c)
#define _mm512_fmsub_ps(a, b, c) _mm512_fmadd_ps(a, b, -c)
#define _mm512_fmsub_pd(a, b, c) _mm512_fmadd_pd(a, b, -c)
#define _mm512_fnmadd_ps(a, b, c) _mm512_fmadd_ps(-a, b, c)
#define _mm512_fnmadd_pd(a, b, c) _mm512_fmadd_pd(-a, b, c)
#define _mm512_fnmsub_ps(a, b, c) _mm512_fmadd_ps(-a, b, -c)
#define _mm512_fnmsub_pd(a, b, c) _mm512_fmadd_pd(-a, b, -c)
#define _mm512_min_ps(a, b) LANEWISE(__m512, a[l] < b[l] ? a[l] : b[l])
#define _mm512_min_pd(a, b) LANEWISE(__m512d, a[l] < b[l] ? a[l] : b[l])
#define _mm512_max_ps(a, b) LANEWISE(__m512, a[l] > b[l] ? a[l] : b[l])
#define _mm512_max_pd(a, b) LANEWISE(__m512d, a[l] > b[l] ? a[l] : b[l])
#define _mm512_sqrt_ps(a) LANEWISE(__m512, _mm_sqrt_ps(_mm_set1_ps(a[l]))[0])
#define _mm512_sqrt_pd(a) LANEWISE(__m512d, _mm_sqrt_pd(_mm_set1_pd(a[l]))[0])
#undef _mm512_roundscale_ps
#undef _mm512_roundscale_pd
#undef _mm512_extracti64x4_epi64
#undef _mm512_inserti64x4
#undef _mm512_insertf32x4
#undef _mm512_shuffle_f64x2
#undef _mm512_i32gather_ps
#undef _mm512_i64gather_pd
#define _mm512_roundscale_ps(a, how) LANEWISE(__m512, _mm_round_ps(_mm_set1_ps((a)[l]), how)[0])
#define _mm512_roundscale_pd(a, how) LANEWISE(__m512d, _mm_round_pd(_mm_set1_pd((a)[l]), how)[0])
#define _mm512_cvtps_pd(a) __builtin_convertvector(a, __m512d)
#define _mm512_cvtpd_ps(a) __builtin_convertvector(a, __m256)
#define _mm512_i32gather_ps(index, base, scale) LANEWISE(__m512, *(const float *)((const char *)(base) + WORDS(index)[l] * scale))
#define _mm512_i64gather_pd(index, base, scale) LANEWISE(__m512d, *(const double *)((const char *)(base) + (index)[l] * scale))

// Moves between lanes. These nest, so each is a function. What an intrinsic leaves undefined is filled with ones.
#define MOVE(Type, name, parameters, value) \
    __attribute__((target("avx2"))) static Type moved_##name parameters { return LANEWISE(Type, value); }
MOVE(__m256i, half, (__m512i a, int half), a[l + 4 * half])
MOVE(__m512i, from_half, (__m256i a), l < 4 ? a[l % 4] : -1)
MOVE(__v16si, from_quarter, (__v4si a), l < 4 ? a[l % 4] : -1)
MOVE(__m512i, into_half, (__m512i a, __m256i b, int half), l / 4 == half ? b[l % 4] : a[l])
MOVE(__m512, into_quarter, (__m512 a, __m128 b, int quarter), l / 4 == quarter ? b[l % 4] : a[l])
MOVE(__m512d, unpacked, (__m512d a, __m512d b, int high), (l % 2 ? b : a)[l / 2 * 2 + high])
MOVE(__m512d, pairs, (__m512d a, __m512d b, int choice), (l < 4 ? a : b)[(choice >> l / 2 * 2 & 3) * 2 + l % 2])
MOVE(__m512, floats, (__m512 a, __m512i index, __m512 b), (WORDS(index)[l] & 16 ? b : a)[WORDS(index)[l] & 15])
MOVE(__m512d, doubles, (__m512d a, __m512i index, __m512d b), (index[l] & 8 ? b : a)[index[l] & 7])
#define _mm512_extracti64x4_epi64 moved_half
#define _mm512_castsi512_si256(a) moved_half(a, 0)
#define _mm512_castsi256_si512 moved_from_half
#define _mm512_castps128_ps512(a) (__m512)moved_from_quarter((__v4si)(a))
#define _mm512_inserti64x4 moved_into_half
#define _mm512_insertf32x4 moved_into_quarter
#define _mm512_unpacklo_pd(a, b) moved_unpacked(a, b, 0)
#define _mm512_unpackhi_pd(a, b) moved_unpacked(a, b, 1)
#define _mm512_shuffle_f64x2 moved_pairs
#define _mm512_permutex2var_ps moved_floats
#define _mm512_permutex2var_pd moved_doubles
#define _mm512_permutexvar_ps(index, a) moved_floats(a, index, a)
#define _mm512_permutexvar_pd(index, a) moved_doubles(a, index, a)

// Masks, with a bit for each lane.
#undef _mm512_cmp_ps_mask
#undef _mm512_cmp_pd_mask
#undef _mm512_mask_blend_ps
#undef _mm512_mask_blend_pd
#define MASK(lanes, test) ({ int m_ = 0; for (int l = 0; l < lanes; ++l) m_ |= !!(test) << l; m_; })
#define _mm512_cmp_ps_mask(a, b, how) MASK(16, _mm_movemask_ps(_mm_cmp_ps(_mm_set1_ps((a)[l]), _mm_set1_ps((b)[l]), how)))
#define _mm512_cmp_pd_mask(a, b, how) MASK(8, _mm_movemask_pd(_mm_cmp_pd(_mm_set1_pd((a)[l]), _mm_set1_pd((b)[l]), how)))
#define _mm512_mask_blend_ps(mask, a, b) LANEWISE(__m512, ((mask) >> l & 1 ? b : a)[l])
#define _mm512_mask_blend_pd(mask, a, b) LANEWISE(__m512d, ((mask) >> l & 1 ? b : a)[l])
#define _mm512_kunpackb(high, low) (__mmask16)((high) << 8 | (__mmask8)(low))
#define COMPARED(Lanes, lanes, a, operator, b) MASK(lanes, ((Lanes)(a))[l] operator((Lanes)(b))[l])
#define _mm512_cmplt_epi32_mask(a, b) COMPARED(__v16si, 16, a, <, b)
#define _mm512_cmple_epi32_mask(a, b) COMPARED(__v16si, 16, a, <=, b)
#define _mm512_cmpeq_epi32_mask(a, b) COMPARED(__v16si, 16, a, ==, b)
#define _mm512_cmpneq_epi32_mask(a, b) COMPARED(__v16si, 16, a, !=, b)
#define _mm512_cmplt_epu32_mask(a, b) COMPARED(__v16su, 16, a, <, b)
#define _mm512_cmple_epu32_mask(a, b) COMPARED(__v16su, 16, a, <=, b)
#define _mm512_cmpeq_epu32_mask(a, b) COMPARED(__v16su, 16, a, ==, b)
#define _mm512_cmpneq_epu32_mask(a, b) COMPARED(__v16su, 16, a, !=, b)
#define _mm512_cmplt_epi64_mask(a, b) COMPARED(__v8di, 8, a, <, b)
#define _mm512_cmple_epi64_mask(a, b) COMPARED(__v8di, 8, a, <=, b)
#define _mm512_cmpeq_epi64_mask(a, b) COMPARED(__v8di, 8, a, ==, b)
#define _mm512_cmpneq_epi64_mask(a, b) COMPARED(__v8di, 8, a, !=, b)
#define _mm512_cmplt_epu64_mask(a, b) COMPARED(__v8du, 8, a, <, b)
#define _mm512_cmple_epu64_mask(a, b) COMPARED(__v8du, 8, a, <=, b)
#define _mm512_cmpeq_epu64_mask(a, b) COMPARED(__v8du, 8, a, ==, b)
#define _mm512_cmpneq_epu64_mask(a, b) COMPARED(__v8du, 8, a, !=, b)
