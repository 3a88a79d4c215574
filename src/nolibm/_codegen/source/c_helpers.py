"""The helper functions of emitted C. `$` is the prefix.

C offers fma and sqrt only through libm. So each is an instruction where the compiler is sure to emit one, and is
otherwise computed exactly, and slowly, from integers.
"""

from collections.abc import Mapping, Sequence

from nolibm._codegen.routine import Routine
from nolibm._codegen.source.soft_c import ATTRIBUTES, SoftC
from nolibm._core.formats import FLOAT32
from nolibm._core.ir import OpSet, fma, sqrt, trace

_PUN = "\n$INLINE {to} ${name}({source} x) {{ $RETURN_PUN({source}, {to}, x); }}\n"

_UNPACK = """
// |x| = result * 2^exponent, with the result in [2^52, 2^53). x is finite and not zero.
$HELPER uint64_t $unpack(double x, int *exponent) {
    const uint64_t one = (uint64_t)1 << 52, bits = $bits_f64(x);
    const int field = (int)((bits >> 52) & 0x7ff);
    uint64_t mantissa = (bits & (one - 1)) | (field ? one : 0);
    for (*exponent = (field ? field : 1) - 1075; mantissa < one; mantissa <<= 1) --*exponent;
    return mantissa;
}
"""

_SHIFT_STICKY = """
// Shifts a 128-bit number right. Its last bit records whether anything was lost.
$HELPER void $shift_sticky(uint64_t *high, uint64_t *low, int count) {
    for (; count > 0 && (*high || *low > 1); count -= 63) {
        const int step = count < 63 ? count : 63;
        *low = (*high << (64 - step)) | (*low >> step) | ((*low << (64 - step)) != 0);
        *high >>= step;
    }
}
"""

_FMA_F32 = """
$INLINE float $fma_f32(float a, float b, float c) {
    $EXACT
#if defined(__clang__) && defined(__arm__) && defined(__ARM_FEATURE_FMA)
    __asm__("vfma.f32 %0, %1, %2" : "+t"(c) : "t"(a), "t"(b));  // on bare metal, clang's built-in calls fmaf
    return c;
#elif defined(__clang__) && defined(__riscv_flen)
    __asm__("fmadd.s %0, %1, %2, %0" : "+f"(c) : "f"(a), "f"(b));
    return c;
#elif defined(__GNUC__) && (defined(__FP_FAST_FMAF) || defined($HAS_FMA))
    return __builtin_fmaf(a, b, c);
#else
OTHERWISE
#endif
}
"""

_FMA_IN_DOUBLES = """\
    // The product is exact. The sum is rounded to odd, which the second rounding does not disturb.
    const double product = (double)a * (double)b, sum = product + (double)c, part = sum - product;
    const double error = (product - (sum - part)) + ((double)c - part);
    const uint64_t bits = $bits_f64(sum), odd = (bits - ((bits ^ $bits_f64(error)) >> 63)) | 1;
    return (float)(error * error > 0 ? $f64(odd) : sum);"""

_FMA_F64 = """
#if defined(__clang__) && defined(__riscv_flen) && __riscv_flen >= 64
$INLINE double $fma_f64(double a, double b, double c) {
    __asm__("fmadd.d %0, %1, %2, %0" : "+f"(c) : "f"(a), "f"(b));
    return c;
}
#elif defined(__GNUC__) && (defined(__FP_FAST_FMA) || defined($HAS_FMA))
$INLINE double $fma_f64(double a, double b, double c) { return __builtin_fma(a, b, c); }
#else
$HELPER double $fma_f64(double a, double b, double c) {
    $EXACT
    if (a == 0 || b == 0 || a - a != 0 || b - b != 0) return a * b + c;  // the product is exact
    if (c - c != 0) return c;
    if (c == 0) return a * b;
    // Both terms as 128-bit integers near 2^125. Their low bits are clear, so whatever can cancel is aligned exactly.
    int ea, eb, ec;
    const uint64_t ma = $unpack(a, &ea) << 10, mb = $unpack(b, &eb) << 10, half = 0xffffffffu;
    const uint64_t cross = (ma >> 32) * (mb & half) + (ma & half) * (mb >> 32), bottom = (ma & half) * (mb & half);
    uint64_t low = bottom + (cross << 32), high = (ma >> 32) * (mb >> 32) + (cross >> 32) + (low < bottom);
    uint64_t c_low = 0, c_high = $unpack(c, &ec) << 9, sign = ($bits_f64(a) ^ $bits_f64(b)) >> 63;
    int exponent = ea + eb - 20 > ec - 73 ? ea + eb - 20 : ec - 73;
    $shift_sticky(&high, &low, exponent - (ea + eb - 20));
    $shift_sticky(&c_high, &c_low, exponent - (ec - 73));
    if (sign != $bits_f64(c) >> 63) c_high = ~c_high + (c_low == 0), c_low = 0 - c_low;
    low += c_low, high += c_high + (low < c_low);
    if (high >> 63) high = ~high + (low == 0), low = 0 - low, sign ^= 1;
    if (!high && !low) return 0;
    for (; !(high >> 62); --exponent) high = (high << 1) | (low >> 63), low <<= 1;
    // Keep 53 bits, or fewer in a subnormal, and two more to round by.
    const int field = exponent + 126 + 1023;
    if (field > 2046) return $f64((sign << 63) | ((uint64_t)0x7ff << 52));
    $shift_sticky(&high, &low, field > 0 ? 72 : 73 - field);
    low = (low + 1 + ((low >> 2) & 1)) >> 2;
    return $f64((sign << 63) | (((uint64_t)(field > 0 ? field - 1 : 0) << 52) + low));
}
#endif
"""

_SQRT_BY_DIGITS = """
// A bit at a time. A square root is never halfway between two floats, so one extra bit decides the rounding.
$HELPER double $sqrt_by_digits(double x) {
    if (x < 0) return $f64((uint64_t)0xfff << 51);
    if (x == 0 || x - x != 0) return x;
    int exponent;
    uint64_t rest = $unpack(x, &exponent), root = 0;
    if (exponent % 2) rest <<= 1, --exponent;
    rest <<= 1;
    for (uint64_t bit = (uint64_t)1 << 53; bit; bit >>= 1, rest <<= 1)
        if (2 * root + bit <= rest) rest -= 2 * root + bit, root += bit;
    return $f64(((uint64_t)(exponent / 2 + 26 + 1022) << 52) + ((root + 1) >> 1));
}
"""

_SQRT = """
$INLINE {type} $sqrt_f{bits}({type} x) {{
#if defined(__GNUC__) && defined(__NO_MATH_ERRNO__) && (defined(__x86_64__) || defined(__aarch64__))
    return __builtin_sqrt{f}(x);
#elif defined(__GNUC__) && defined(__x86_64__) && defined(__AVX__)
    __asm__("vsqrts{s} %0, %0, %0" : "+x"(x));
    return x;
#elif defined(__GNUC__) && defined(__x86_64__)
    __asm__("sqrts{s} %0, %0" : "+x"(x));
    return x;
#elif defined(__GNUC__) && defined(__aarch64__)
    __asm__("fsqrt %{s}0, %{s}0" : "+w"(x));
    return x;
#elif defined(__GNUC__) && defined(__arm__) && defined(__ARM_FP) && __ARM_FP & {bytes}
    __asm__("vsqrt.f{bits} %{P}0, %{P}0" : "+{t}"(x));
    return x;
#elif defined(__GNUC__) && defined(__riscv_flen) && __riscv_flen >= {bits}
    __asm__("fsqrt.{s} %0, %0" : "+f"(x));
    return x;
#else
OTHERWISE
#endif
}}
"""

_SQRT_F32 = _SQRT.format(type="float", bits=32, bytes=4, f="f", s="s", P="", t="t")
_SQRT_F64 = _SQRT.format(type="double", bits=64, bytes=8, f="", s="d", P="P", t="w")

_DEFINITIONS = {
    "bits_f32": _PUN.format(name="bits_f32", source="float", to="uint32_t"),
    "f32": _PUN.format(name="f32", source="uint32_t", to="float"),
    "bits_f64": _PUN.format(name="bits_f64", source="double", to="uint64_t"),
    "f64": _PUN.format(name="f64", source="uint64_t", to="double"),
    "unpack": _UNPACK,
    "shift_sticky": _SHIFT_STICKY,
    "fma_f32": _FMA_F32.replace("OTHERWISE", _FMA_IN_DOUBLES),
    "fma_f64": _FMA_F64,
    "sqrt_by_digits": _SQRT_BY_DIGITS,
    "sqrt_f32": _SQRT_F32.replace("OTHERWISE", "    return (float)$sqrt_by_digits((double)x);"),
    "sqrt_f64": _SQRT_F64.replace("OTHERWISE", "    return $sqrt_by_digits(x);"),
}


def _guarded(name: str, text: str) -> str:
    """One by one, so that several emitted files can be included together."""
    return f"#ifndef $HAS_{name}\n#define $HAS_{name}{text}#endif"


HELPERS = {name: _guarded(name, text) for name, text in _DEFINITIONS.items()}


def helpers_for(helpers: Mapping[str, str], routines: Sequence[Routine]) -> Mapping[str, str]:
    """Where every op set lacks float64, what has no instruction is done in soft-float rather than in doubles."""
    if any("float64" in (routine.graph.ops or OpSet.STANDARD) for routine in routines):
        return helpers
    printer, changed = SoftC(""), {}
    for op, text, operands in ((fma, _FMA_F32, "abc"), (sqrt, _SQRT_F32, "x")):
        name = f"{op.__name__}_f32"
        call = f"$f32($soft_{name}({', '.join(f'$bits_f32({x})' for x in operands)}))"
        changed[name] = _guarded(name, text.replace("OTHERWISE", f"    return {call};"))
        function = printer.function(Routine(f"$soft_{name}", trace(name, op, [FLOAT32] * len(operands))))
        printer.subroutines[name] = _guarded(f"soft_{name}", f"\n{function}\n")
    soft = {f"soft_{name}": text for name, text in printer.subroutines.items()}
    return {"RARE": ATTRIBUTES, **soft, **helpers, **changed}
