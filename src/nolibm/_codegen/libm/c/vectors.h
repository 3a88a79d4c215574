// Vectors, and the primitives in which their functions are printed. A primitive's name ends with its vector of floats.
// One that ends with x1 is for a vector whose lanes all hold one number.
#if defined($X86_ABI) || defined($NEON_ABI) || defined($X86)
#define $VECTOR(bits, lanes, Real) \
    typedef Real $f##bits##x##lanes __attribute__((vector_size(bits * lanes / 8), may_alias)); \
    typedef int##bits##_t $i##bits##x##lanes __attribute__((vector_size(bits * lanes / 8), may_alias)); \
    typedef uint##bits##_t $u##bits##x##lanes __attribute__((vector_size(bits * lanes / 8), may_alias));
$VECTOR(32, 4, float)
$VECTOR(64, 2, double)
#ifdef __x86_64__
$VECTOR(32, 8, float)
$VECTOR(64, 4, double)
$VECTOR(32, 16, float)
$VECTOR(64, 8, double)
#define $AVX __attribute__((target("avx")))
#define $AVX2 __attribute__((target("avx2,fma")))
#define $AVX512 __attribute__((target("avx512f,avx2,fma")))
#define $BASELINE
#else
typedef int32_t $i32x2 __attribute__((vector_size(8)));
typedef float $f32x2 __attribute__((vector_size(8)));
#define $BASELINE __attribute__((aarch64_vector_pcs))
#endif
#endif

#ifdef $VECTORS
// A constant fills 128 bits, or for the vector variants the widest register.
typedef struct { uint64_t words[2]; } __attribute__((aligned(16), may_alias)) $Constant;
#define $ALL_Constant(bits) {{bits, bits}}
#ifdef $X86
typedef struct { uint64_t words[8]; } __attribute__((aligned(64), may_alias)) $Wide_Constant;
#define $ALL_Wide_Constant(bits) {{bits, bits, bits, bits, bits, bits, bits, bits}}
#else
#define $Wide_Constant $Constant
#define $ALL_Wide_Constant $ALL_Constant
#endif
// Hidden from the compiler, constants stay operands in memory.
#define $POOL(Type, constants) \
    const Type *k = constants; \
    __asm__("" : "+r"(k))
#define $BLEND(Real, Mask, mask, a, b) (Real)(((mask) & (Mask)(a)) | (~(mask) & (Mask)(b)))

// Where each lane's row starts. Through memory is the quickest way out of a vector.
#define $PLACES(Target, bits, lanes) \
    typedef union { $u##bits##x##lanes all; uint##bits##_t lane[lanes]; } $Places_f##bits##x##lanes; \
    Target $INLINE $Places_f##bits##x##lanes $places_f##bits##x##lanes($u##bits##x##lanes starts) { \
        $Places_f##bits##x##lanes places; \
        places.all = starts; \
        __asm__("" : "+m"(places)); \
        return places; \
    }
$PLACES($FUSED, 32, 4)
$PLACES($FUSED, 64, 2)
#define $ENTRY(bits, rows, at, k, column) ((const uint##bits##_t *)(rows))[(size_t)(at).lane[k] + (size_t)(column)]
#define $PAIR(rows, at, k, column) *(const $f64x2 *)&$ENTRY(64, rows, at, k, (column) & ~1)
#define $FOUR(rows, at, k, c) \
    $ENTRY(32, rows, at, k, c), $ENTRY(32, rows, at, k + 1, c), $ENTRY(32, rows, at, k + 2, c), $ENTRY(32, rows, at, k + 3, c)
#define $gather_f32x4(rows, stride, at, column) ($u32x4){$FOUR(rows, at, 0, column)}
#define $gather_f64x2(rows, stride, at, column) ($u64x2){$ENTRY(64, rows, at, 0, column), $ENTRY(64, rows, at, 1, column)}
#endif

// A vector with a lane that the usual path cannot take goes through the scalar function.
#define $BY_LANES(Target, Real, vector) \
    Target $APART $##vector $by_lanes1_##vector($##vector x, Real (*scalar)(Real)) { \
        for (size_t k = 0; k < sizeof x / sizeof x[0]; ++k) x[k] = scalar(x[k]); \
        return x; \
    } \
    Target $APART $##vector $by_lanes2_##vector($##vector x, $##vector y, Real (*scalar)(Real, Real)) { \
        for (size_t k = 0; k < sizeof x / sizeof x[0]; ++k) x[k] = scalar(x[k], y[k]); \
        return x; \
    }
#if defined($X86_ABI) || defined($NEON_ABI)
$BY_LANES($BASELINE, float, f32x4)
$BY_LANES($BASELINE, double, f64x2)
#endif
#ifdef $SVE_ABI
// An SVE register goes through the NEON function piece by piece. Its inactive lanes first take the value of an active
// one, so that they raise nothing of their own.
#define $BY_NEON(bits, lanes) \
    $SVE $INLINE size_t $spill_f##bits($f##bits##x##lanes *pieces, svfloat##bits##_t x, svbool_t active) { \
        svst1(svptrue_b##bits(), (float##bits##_t *)pieces, svsel(active, x, svdup_f##bits(svlastb(active, x)))); \
        return svptest_any(svptrue_b##bits(), active) ? svcntb() / 16 : 0; \
    } \
    $SVE $APART svfloat##bits##_t $by_neon1_f##bits( \
        svfloat##bits##_t x, svbool_t active, $BASELINE $f##bits##x##lanes (*neon)($f##bits##x##lanes)) { \
        $f##bits##x##lanes a[16]; \
        for (size_t k = $spill_f##bits(a, x, active); k--;) a[k] = neon(a[k]); \
        return svld1(svptrue_b##bits(), (float##bits##_t *)a); \
    } \
    $SVE $APART svfloat##bits##_t $by_neon2_f##bits(svfloat##bits##_t x, svfloat##bits##_t y, svbool_t active, \
        $BASELINE $f##bits##x##lanes (*neon)($f##bits##x##lanes, $f##bits##x##lanes)) { \
        $f##bits##x##lanes a[16], b[16]; \
        $spill_f##bits(b, y, active); \
        for (size_t k = $spill_f##bits(a, x, active); k--;) a[k] = neon(a[k], b[k]); \
        return svld1(svptrue_b##bits(), (float##bits##_t *)a); \
    }
$BY_NEON(32, 4)
$BY_NEON(64, 2)
#endif
#ifdef $X86_ABI
$BY_LANES($AVX, float, f32x8)
$BY_LANES($AVX, double, f64x4)
$BY_LANES($AVX512, float, f32x16)
$BY_LANES($AVX512, double, f64x8)

// AVX has no wide integers, so its entry points take two halves through the 128-bit function.
#define $BY_HALVES(whole, half) \
    typedef union { $##whole all; $##half halves[2]; } $Halves_##whole; \
    $AVX $APART $##whole $by_halves1_##whole($##whole x, $##half (*narrow)($##half)) { \
        $Halves_##whole a = {x}; \
        a.halves[0] = narrow(a.halves[0]), a.halves[1] = narrow(a.halves[1]); \
        return a.all; \
    } \
    $AVX $APART $##whole $by_halves2_##whole($##whole x, $##whole y, $##half (*narrow)($##half, $##half)) { \
        $Halves_##whole a = {x}, b = {y}; \
        a.halves[0] = narrow(a.halves[0], b.halves[0]), a.halves[1] = narrow(a.halves[1], b.halves[1]); \
        return a.all; \
    }
$BY_HALVES(f32x8, f32x4)
$BY_HALVES(f64x4, f64x2)

// Unless the whole file is compiled for AVX, clang looks for wide parameters in memory, whatever a function's target.
#ifdef __clang__
#define $WIDE(...) void
#define $RECEIVE1(Vector, kind) \
    register Vector first __asm__(kind "0"); \
    __asm__ volatile("" : "=v"(first)); \
    const Vector x = first;
#define $RECEIVE2(Vector, kind) \
    register Vector first __asm__(kind "0"), second __asm__(kind "1"); \
    __asm__ volatile("" : "=v"(first), "=v"(second)); \
    const Vector x = first, y = second;
#else
#define $WIDE(...) __VA_ARGS__
#define $RECEIVE1(Vector, kind)
#define $RECEIVE2(Vector, kind)
#endif
#endif
