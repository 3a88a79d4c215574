"""Freestanding C99 that is also C++."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from nolibm._codegen.routine import Routine, header
from nolibm._codegen.source import c_inline, c_self_test
from nolibm._codegen.source.c_family import C_FAMILY, OPERATIONS, element
from nolibm._codegen.source.c_helpers import HELPERS, helpers_for
from nolibm._codegen.source.printer import Printer, indent
from nolibm._codegen.target import Options, Target

_BLOCK = 64  # elements; a fixed count in local buffers needs no aliasing test and no remainder, so -O2 vectorises it

_DIALECT = replace(
    C_FAMILY,
    types={"bool": "bool", "float32": "float", "float64": "double"}
    | {f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    operations=OPERATIONS
    | {
        "to_bits float32": "$bits_f32({0})",
        "to_bits float64": "$bits_f64({0})",
        "from_bits float32": "$f32({0})",
        "from_bits float64": "$f64({0})",
        "fma float32": "$fma_f32({0}, {1}, {2})",
        "fma float64": "$fma_f64({0}, {1}, {2})",
        "sqrt float32": "$sqrt_f32({0})",
        "sqrt float64": "$sqrt_f64({0})",
    },
    table="static const {type} {name}[{length}] = {{\n{rows}\n}};",
    helpers=HELPERS
    | {
        name: f"#ifndef $HAS_{name}\n#define $HAS_{name}{text}#endif"
        for name, text in (c_inline.HELPERS | c_self_test.HELPERS).items()
    },
    preamble=("$EXACT",),
)

_NOTES = (
    "NAME takes one element. NAME_array takes the inputs, the outputs and a count; an output may be an input's array.",
    "It needs no library, and the default floating-point mode: round to nearest, subnormals kept.",
    "Do not give clang -ffp-contract=fast, which overrides the pragma below. Only NAME_self_test can reveal that.",
    "It returns 0 if the results are right. A header always has it, and a source file with -DNOLIBM_SELF_TEST.",
)

OPENING = _OPENING = """\
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

CLOSING = _CLOSING = "#if defined(__GNUC__) && !defined(__clang__)\n#pragma GCC pop_options\n#endif"


def emit_c(routines: Sequence[Routine], options: Options) -> str:
    """With `header_only` every function is static inline, behind an include guard."""
    prefix, header_only, _ = options
    linkage = "$HELPER " if header_only else "$BARE "
    helpers = helpers_for(_DIALECT.helpers, routines)
    printer = Printer(replace(_DIALECT, function=linkage + _DIALECT.function, helpers=helpers), prefix)
    definitions, prototypes, tests = [], [], []
    for routine in routines:
        parameters = printer.parameters(routine, "const {type} *{name}", "{type} *{name}")
        array = f"void {routine.array_name}({parameters}, size_t n)"
        prototypes += [printer.signature(routine, _DIALECT.function) + ";", array + ";"]
        parameters = printer.parameters(routine, _DIALECT.parameter, "{type} *{name}")
        definitions += [
            printer.function(routine),
            "// The same without its rare paths. Returns whether one is needed.\n"
            + printer.usual_function(routine, f"$INLINE bool {routine.name}_usual({parameters})", "*{}"),
            "\n".join([f"{linkage}{array} {{", *indent(_array_loop(printer, routine)), "}"]),
        ]
        tests.append(c_self_test.self_test(printer, routine, linkage))
    if header_only:
        head = "$INLINE " + _DIALECT.function
        comment = "// The same without branches, for loops of your own that a compiler should vectorise.\n"
        definitions += [*(comment + c_inline.inline_function(printer, routine, head) for routine in routines), *tests]
        # Named after the content, so that another version of a function clashes rather than being skipped.
        guard = (
            "$INCLUDED_"
            + hashlib.sha256(repr([(name, graph.digest) for name, graph in routines]).encode()).hexdigest()[:16]
        )
        before, after = [f"#ifndef {guard}\n#define {guard}", _OPENING], [_CLOSING, "#endif"]
    else:
        prototypes += [f"int {routine.name}_self_test(void);" for routine in routines]
        definitions.append("\n".join(["#ifdef NOLIBM_SELF_TEST", "\n\n".join(tests), "#endif"]))
        includes, setup = _OPENING.split("\n\n", 1)
        declarations = ['#ifdef __cplusplus\nextern "C" {\n#endif', *prototypes, "#ifdef __cplusplus\n}\n#endif"]
        before, after = [includes, "\n".join(declarations), setup], [_CLOSING]
    return printer.assemble(header(routines, _NOTES, "//"), before, definitions, after)


def _array_loop(printer: Printer, routine: Routine) -> list[str]:
    """A block goes through the usual path, which vectorises. Then its rare elements are done again, one by one."""
    buffers = {y: f"block_{y}" for y in routine.outputs}
    types = map(printer.dialect.stored, routine.graph.output_types)
    arguments = [*(f"{x}[i + j]" for x in routine.inputs), *(f"&{buffer}[j]" for buffer in buffers.values())]
    if len(buffers) == 1:
        repair = f"block_y[j] = {routine.name}({', '.join(arguments[:-1])});"
    else:
        repair = f"{routine.name}({', '.join(arguments)});"
    each = f"for (size_t j = 0; j < {_BLOCK}; ++j)"
    block = [
        *(f"{type} {buffer}[{_BLOCK}];" for type, buffer in zip(types, buffers.values(), strict=True)),
        f"uint32_t rare[{_BLOCK}], any = 0;",
        f"{each} any |= rare[j] = {routine.name}_usual({', '.join(arguments)});",
        "if (any)",
        f"    {each}",
        f"        if (rare[j]) {repair}",
        *(f"{each} {y}[i + j] = {buffer}[j];" for y, buffer in buffers.items()),
    ]
    return [
        f"const size_t whole = n - n % {_BLOCK};",
        f"for (size_t i = 0; i < whole; i += {_BLOCK}) {{",
        *indent(block),
        "}",
        "for (size_t i = whole; i < n; ++i) {",
        *indent(element(printer, routine)),
        "}",
    ]


TARGETS = [Target("c", emit_c, optional=("fma", "sqrt"), has_header_form=True)]
