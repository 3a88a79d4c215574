"""Freestanding C99 that is also C++."""

from collections.abc import Sequence

from nolibm._codegen.routine import Routine
from nolibm._codegen.source import c_inline, c_self_test
from nolibm._codegen.source.c_file import array_head, if_defined, write_file
from nolibm._codegen.source.c_helpers import HELPERS, emulate_in_integers
from nolibm._codegen.source.dialect import C_TYPES, OPERATIONS, Dialect
from nolibm._codegen.source.portable import usual_routine
from nolibm._codegen.source.printer import Printer
from nolibm._codegen.source.soft_c import emit_soft_c
from nolibm._codegen.target import Options, Target
from nolibm._core.ir import OpSet

_BLOCK = 64  # elements; a fixed count in local buffers needs no aliasing test and no remainder, so -O2 vectorises it

DIALECT = Dialect(
    types=C_TYPES,
    operations=OPERATIONS
    | {f"to_bits float{bits}": f"$bits_f{bits}({{0}})" for bits in (32, 64)}
    | {f"from_bits float{bits}": f"$f{bits}({{0}})" for bits in (32, 64)}
    | {f"fma_f{bits}": f"$quickest_fma_f{bits}({{0}}, {{1}}, {{2}})" for bits in (32, 64)}
    | {f"sqrt_f{bits}": f"$quickest_sqrt_f{bits}({{0}})" for bits in (32, 64)},
    helpers=HELPERS | c_inline.HELPERS | c_self_test.HELPERS,
    emulated=("fma", "sqrt"),
    preamble=("$EXACT",),
    callee_attributes="$HELPER ",
)

_NOTES = (
    "NAME takes one element. NAME_array takes the inputs, the outputs and a count; an output may be an input's array.",
    "It needs no library, and the default floating-point mode: round to nearest, subnormals kept.",
    "Do not give clang -ffp-contract=fast, which overrides the pragma below. Only NAME_self_test can reveal that.",
    "It returns 0 if the results are right. A header always has it, and a source file with -DNOLIBM_SELF_TEST.",
)

OPENING = """\
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \\
    defined(__NO_SIGNED_ZEROS__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(_M_FP_FAST)
#error "nolibm needs exact IEEE arithmetic: compile this file without fast-math (-ffast-math, -Ofast, /fp:fast)"
#endif
#if defined(__FLT_EVAL_METHOD__) && __FLT_EVAL_METHOD__ != 0 && __FLT_EVAL_METHOD__ != 16 && __FLT_EVAL_METHOD__ != 32
#error "nolibm needs each operation rounded to its own type: on 32-bit x86, compile with -msse2 -mfpmath=sse"
#endif

// A product must not be fused with a sum. To vectorise, gcc must compute both arms of a selection and not turn it into
// a branch. The other options and attributes keep out calls of memcpy and of the stack protector.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC push_options
#pragma GCC optimize("fp-contract=off", "no-trapping-math", "no-tree-pre")
#pragma GCC optimize("no-tree-loop-distribute-patterns", "no-stack-protector")
#endif
#ifndef $EXACT
#if defined(__clang__) && __clang_major__ >= 14 && defined(__OPTIMIZE__)
// clang has no macro for the parts of fast-math, so this sees whether it simplifies what IEEE arithmetic does not.
__attribute__((error("nolibm needs exact IEEE arithmetic: compile this file without fast-math"))) void $refuse(void);
__attribute__((always_inline, unused)) static inline void $require_ieee(void) {
    float x;
    __asm__("" : "=r"(x));
    if (__builtin_constant_p((x + 1.0f) - x) || __builtin_constant_p(x != x)) $refuse();
}
#define $EXACT _Pragma("clang fp contract(off)") $require_ieee();
#elif defined(__clang__)
#define $EXACT _Pragma("clang fp contract(off)")
#elif defined(__GNUC__)
#define $EXACT
#elif defined(_MSC_VER)
#pragma fp_contract(off)
#define $EXACT
#else
#define $EXACT _Pragma("STDC FP_CONTRACT OFF")
#endif
#if defined(__clang__) && __clang_major__ >= 10
#define $BARE __attribute__((unused, no_builtin, no_stack_protector))
#elif defined(__GNUC__)
#define $BARE __attribute__((unused))
#else
#define $BARE
#endif
#define $HELPER $BARE static inline
#ifdef __GNUC__
#define $INLINE __attribute__((always_inline)) $HELPER
#else
#define $INLINE $HELPER
#endif
#if defined(__FMA__) || defined(__aarch64__) || (defined(__riscv_flen) && __riscv_flen >= 64)
#define $HAS_FMA
#endif
#if defined(__cplusplus) && defined(__has_builtin)
#if __has_builtin(__builtin_bit_cast)
#define $RETURN_PUN(From, To, x) return __builtin_bit_cast(To, x)
#endif
#endif
#ifndef $RETURN_PUN
#define $RETURN_PUN(From, To, x) union { From from; To to; } pun; pun.from = x; return pun.to
#endif
#endif"""

CLOSING = "#if defined(__GNUC__) && !defined(__clang__)\n#pragma GCC pop_options\n#endif"


def emit_c(routines: Sequence[Routine], options: Options) -> str:
    """Write a C file. With `header_only` every function is static inline, behind an include guard."""
    if options.soft_float:
        return emit_soft_c(routines, options)
    printer, linkage = Printer(DIALECT), "$HELPER " if options.header_only else "$BARE "
    if not any("float64" in (routine.graph.ops or OpSet.STANDARD) for routine in routines):
        emulate_in_integers(printer.definitions)
    functions, prototypes = [], []
    for routine in routines:
        array = array_head(printer, routine)
        prototypes += [f"{printer.signature(routine)};", f"{array};", f"int {routine.name}_self_test(void);"]
        functions += [
            printer.function(routine, linkage),
            "// The same without its rare paths. The last result tells whether one is needed.\n"
            + printer.function(usual_routine(routine), "$INLINE "),
            printer.compose(linkage + array, _array_loop(printer, routine)),
        ]
    tests = [c_self_test.self_test(printer, routine, linkage) for routine in routines]
    if options.header_only:
        functions += [*(c_inline.inline_function(printer, routine) for routine in routines), *tests]
    else:
        functions.append(if_defined("NOLIBM_SELF_TEST", "\n\n".join(tests)))
    return write_file(printer, routines, options, _NOTES, OPENING, prototypes, [*functions, CLOSING])


def _array_loop(printer: Printer, routine: Routine) -> list[str]:
    """A block goes through the usual path, which vectorises. Then its rare elements are done again, one by one."""
    buffers = {y: f"block_{y}" for y in routine.outputs}
    types = map(printer.dialect.stored_name, routine.graph.output_types)
    arguments = [*(f"{x}[i + j]" for x in routine.inputs), *(f"&{buffer}[j]" for buffer in buffers.values())]
    if len(buffers) == 1:
        repair = f"block_y[j] = {routine.name}({', '.join(arguments[:-1])});"
    else:
        repair = f"{routine.name}({', '.join(arguments)});"
    each = f"for (size_t j = 0; j < {_BLOCK}; ++j)"
    block = [
        *(f"{type} {buffer}[{_BLOCK}];" for type, buffer in zip(types, buffers.values(), strict=True)),
        f"uint32_t rare[{_BLOCK}], any = 0;",
        f"{each} {routine.name}_usual({', '.join(arguments)}, &rare[j]), any |= rare[j];",
        "if (any)",
        f"    {each}",
        f"        if (rare[j]) {repair}",
        *(f"{each} {y}[i + j] = {buffer}[j];" for y, buffer in buffers.items()),
    ]
    return [
        f"const size_t whole = n - n % {_BLOCK};",
        *printer.block(f"for (size_t i = 0; i < whole; i += {_BLOCK})", block),
        *printer.block("for (size_t i = whole; i < n; ++i)", printer.element(routine)),
    ]


TARGETS = [Target("c", emit_c, optional=("fma", "sqrt"), optional_in_float64=True, forms=("header-only", "soft-float"))]
