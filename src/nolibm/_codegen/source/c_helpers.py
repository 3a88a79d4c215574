"""The helper functions of emitted C. `$` is the prefix.

C offers fma and sqrt only through libm. So each is an instruction where the compiler is sure to emit one, and is
otherwise a call of its exact emulation, `$fma_f32` and the like.
"""

from functools import partial

from nolibm._codegen.routine import Routine
from nolibm._codegen.source.definitions import Definitions
from nolibm._codegen.source.soft_c import SoftC
from nolibm._core.formats import FLOAT32
from nolibm._core.ir import Graph, fma, sqrt, trace

_PUN = "$INLINE {to} ${name}({source} x) {{ $RETURN_PUN({source}, {to}, x); }}"

_FMA = """
$INLINE {type} $quickest_fma_f{bits}({type} a, {type} b, {type} c) {{
// On bare metal, clang's built-in calls libm.
#if defined(__clang__) && defined(__arm__) && defined(__ARM_FEATURE_FMA) && __ARM_FP & {bytes}
    __asm__("vfma.f{bits} %{P}0, %{P}1, %{P}2" : "+{t}"(c) : "{t}"(a), "{t}"(b));
    return c;
#elif defined(__clang__) && defined(__riscv_flen) && __riscv_flen >= {bits}
    __asm__("fmadd.{s} %0, %1, %2, %0" : "+f"(c) : "f"(a), "f"(b));
    return c;
#elif defined(__GNUC__) && (defined(__FP_FAST_FMA{F}) || defined($HAS_FMA))
    return __builtin_fma{f}(a, b, c);
#else
    return $fma_f{bits}(a, b, c);
#endif
}}
"""

_SQRT = """
$INLINE {type} $quickest_sqrt_f{bits}({type} x) {{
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
    return $sqrt_f{bits}(x);
#endif
}}
"""

_FORMATS = (
    {"type": "float", "bits": 32, "bytes": 4, "f": "f", "F": "F", "s": "s", "P": "", "t": "t"},
    {"type": "double", "bits": 64, "bytes": 8, "f": "", "F": "", "s": "d", "P": "P", "t": "w"},
)

HELPERS = {
    "bits_f32": _PUN.format(name="bits_f32", source="float", to="uint32_t"),
    "f32": _PUN.format(name="f32", source="uint32_t", to="float"),
    "bits_f64": _PUN.format(name="bits_f64", source="double", to="uint64_t"),
    "f64": _PUN.format(name="f64", source="uint64_t", to="double"),
    **{f"quickest_fma_f{words['bits']}": _FMA.format(**words) for words in _FORMATS},
    **{f"quickest_sqrt_f{words['bits']}": _SQRT.format(**words) for words in _FORMATS},
}


def emulate_in_integers(definitions: Definitions) -> None:
    """For a file without float64, define the emulations in soft-float rather than in doubles."""
    printer = SoftC(definitions)

    def define(graph: Graph) -> str:
        routine = Routine(f"$soft_{graph.function}", graph)
        printer.share(routine.name, lambda: printer.function(routine, "$SOFT static "))
        parameters, patterns = (", ".join(map(form.format, routine.inputs)) for form in ("float {}", "$bits_f32({})"))
        return f"$INLINE float ${graph.function}({parameters}) {{ return $f32({routine.name}({patterns})); }}"

    for graph in (trace("fma_f32", fma, [FLOAT32] * 3), trace("sqrt_f32", sqrt, [FLOAT32])):
        printer.share(f"${graph.function}", partial(define, graph))
