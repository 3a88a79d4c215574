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
#undef _mm512_i32gather_ps
#undef _mm512_i64gather_pd
#define _mm512_roundscale_ps(a, how) LANEWISE(__m512, _mm_round_ps(_mm_set1_ps((a)[l]), how)[0])
#define _mm512_roundscale_pd(a, how) LANEWISE(__m512d, _mm_round_pd(_mm_set1_pd((a)[l]), how)[0])
#define _mm512_set1_pd(x) LANEWISE(__m512d, x)
#define _mm512_test_epi32_mask(a, b) ({ int m_ = 0; for (int l = 0; l < 16; ++l) m_ |= !!(WORDS(a)[l] & WORDS(b)[l]) << l; m_; })
#define _mm512_extracti64x4_epi64(a, half) ({ __m512i e_ = a; LANEWISE(__m256i, e_[l + 4 * half]); })
#define _mm512_castsi512_si256(a) _mm512_extracti64x4_epi64(a, 0)
#define _mm512_castsi256_si512(a) ({ __m256i c_ = a; LANEWISE(__m512i, l < 4 ? c_[l % 4] : -1); })
#define _mm512_inserti64x4(a, b, half) ({ __m512i i_ = a; __m256i j_ = b; LANEWISE(__m512i, l / 4 == half ? j_[l % 4] : i_[l]); })
#define _mm512_cvtps_pd(a) __builtin_convertvector(a, __m512d)
#define _mm512_cvtpd_ps(a) __builtin_convertvector(a, __m256)
#define _mm512_cvtepi32_epi64(a) __builtin_convertvector((__v8si)(a), __m512i)
#define _mm512_cvtepi64_epi32(a) __builtin_convertvector(a, __v8si)
#define _mm512_permutex2var_ps(a, index, b) LANEWISE(__m512, (WORDS(index)[l] & 16 ? b : a)[WORDS(index)[l] & 15])
#define _mm512_permutex2var_pd(a, index, b) LANEWISE(__m512d, ((index)[l] & 8 ? b : a)[(index)[l] & 7])
#define _mm512_i32gather_ps(index, base, scale) LANEWISE(__v16si, *(const int *)((const char *)(base) + WORDS(index)[l] * scale))
#define _mm512_i64gather_pd(index, base, scale) LANEWISE(__m512i, *(const long long *)((const char *)(base) + (index)[l] * scale))
