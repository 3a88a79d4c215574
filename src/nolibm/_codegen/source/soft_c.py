"""C that computes with 32-bit integers alone, and needs none of the compiler's runtime even on a Cortex-M0."""

from collections.abc import Sequence
from dataclasses import replace

from nolibm._codegen.routine import Routine
from nolibm._codegen.source.c_file import array_head, if_defined, write_file
from nolibm._codegen.source.definitions import Definitions
from nolibm._codegen.source.dialect import C_TYPES, OPERATIONS, Dialect
from nolibm._codegen.source.printer import Printer, Text
from nolibm._codegen.source.soft import SoftPrinter, on_patterns, soft_dialect
from nolibm._codegen.target import Options
from nolibm._core.ir.nodes import LEAVES

_INSTRUCTIONS = {
    "leading_zeros": (
        "defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__) || defined(__aarch64__) || \\\n"
        "    defined(__thumb2__) || defined(__riscv_zbb) || defined(__wasm__))",
        "(uint32_t)__builtin_clz(x | 1u)",
    ),
} | dict.fromkeys(
    ("high_product", "rough_product"),
    (
        "defined(__x86_64__) || defined(__i386__) || defined(_M_X64) || defined(__aarch64__) || \\\n"
        "    defined(__thumb2__) || defined(__riscv_mul) || defined(__wasm__)",
        "(uint32_t)((uint64_t)x0 * x1 >> 32)",
    ),
)

_LONGEST_INLINED = 40  # operations

_NOTES = (
    "Soft-float: every operation is on 32-bit integers, so no compiler flag or floating-point mode changes a bit.",
    "NAME takes one element, and NAME_bits its bit pattern. NAME_array takes the inputs, the outputs and a count;",
    "an output may be an input's array. It needs no library, nor the compiler's runtime.",
)

_ATTRIBUTES = """\
// The attributes keep out calls of memcpy and of the stack protector.
#if defined(__clang__) && __clang_major__ >= 10
#define $SOFT __attribute__((unused, no_builtin, no_stack_protector))
#elif defined(__GNUC__) && __GNUC__ >= 11
#define $SOFT __attribute__((unused, no_stack_protector))
#elif defined(__GNUC__)
#define $SOFT __attribute__((unused))
#else
#define $SOFT
#endif
#if defined(__GNUC__) && !defined(__clang__)
#define $SOFT_LOOP __attribute__((optimize("no-tree-loop-distribute-patterns")))
#else
#define $SOFT_LOOP
#endif
#if defined(__clang__) && defined(__thumb__) && !defined(__thumb2__)
// clang would compute both sides, and then branch once more for each result.
__attribute__((always_inline, unused)) static inline bool $taken(void) { __asm__ volatile(""); return true; }
#define $BRANCH(condition) ((condition) && $taken())
#else
#define $BRANCH(condition) (condition)
#endif
#ifdef __GNUC__
#define $RARE(condition) $BRANCH(__builtin_expect(condition, 0))
#define $ALIASING __attribute__((may_alias))
#define $CALLED __attribute__((noinline))
#else
#define $RARE(condition) (condition)
#define $ALIASING
#define $CALLED
#endif"""

_PASSING = """\
// A compiler that is told to use no floating-point register refuses a function that takes a float.
#if !(defined(__x86_64__) && !defined(__SSE2__)) && !(defined(__aarch64__) && !defined(__ARM_FP))
#define $PASSES_FLOATS
#endif"""


_OUTSIDE = Dialect(C_TYPES, OPERATIONS)
_INSIDE = soft_dialect(
    replace(
        _OUTSIDE,
        helpers={"SOFT": _ATTRIBUTES},
        instructions=_INSTRUCTIONS,
        conditions=("$BRANCH({})", "$RARE({})"),
        callee_attributes="$SOFT static ",
    ),
    "uint64_t",
    {"pair": "(uint64_t){1} << 32 | {0}", "low": "(uint32_t){0}", "high": "(uint32_t)({0} >> 32)"},
)


class SoftC(SoftPrinter):
    is_scalar = True

    def __init__(self, definitions: Definitions | None = None) -> None:
        super().__init__(_INSIDE, definitions)

    def callee(self, routine: Routine) -> str:
        """A long subroutine stays a call. Inlined in its shortcut, it would take the registers that keep that quick."""
        is_long = sum(node.op not in LEAVES for node in routine.graph.nodes) > _LONGEST_INLINED
        return ("$CALLED " if is_long else "") + super().callee(routine)


def emit_soft_c(routines: Sequence[Routine], options: Options) -> str:
    """Write a soft-float C file. With `header_only` every function is static inline, behind an include guard."""
    inside, outside = SoftC(), Printer(_OUTSIDE)
    linkage = "$SOFT static inline " if options.header_only else "$SOFT "
    prototypes, scalars, functions = [], [], []
    for routine in routines:
        patterns, scalar, array = on_patterns(routine), outside.signature(routine), array_head(outside, routine)
        prototypes += [f"{inside.signature(patterns)};", f"{array};"]
        scalars.append(f"{scalar};")
        functions += [
            inside.function(patterns, linkage),
            if_defined("$PASSES_FLOATS", inside.compose(linkage + scalar, _scalar(inside, routine))),
            inside.compose(f"{linkage}$SOFT_LOOP {array}", _array_loop(inside, patterns)),
        ]
    prototypes.append(if_defined("$PASSES_FLOATS", *scalars))
    return write_file(inside, routines, options, _NOTES, _PASSING, prototypes, functions)


def _scalar(printer: Printer, routine: Routine) -> list[str]:
    """Each operand passes through a union, which is no floating-point operation."""
    lines = [
        f"union {{ {_OUTSIDE.stored_name(type)} value; {_INSIDE.stored_name(type)} bits; }} as_{name};"
        for name, type in routine.operands
    ]
    lines += [f"as_{x}.value = {x};" for x in routine.inputs]
    lines += printer.element(on_patterns(routine), "as_{}.bits")
    outputs = routine.operands[len(routine.inputs) :]
    return lines + printer.give(routine, [Text(f"as_{y}.value", _INSIDE.stored(type)) for y, type in outputs])


def _array_loop(printer: Printer, routine: Routine) -> list[str]:
    lines = []
    for name, type in routine.operands:
        qualifier = "const " if name in routine.inputs else ""
        lines.append(f"typedef {qualifier}{_INSIDE.stored_name(type)} $ALIASING {name}_pattern;")
        lines.append(f"{name}_pattern *const {name}_bits = ({name}_pattern *){name};")
    return lines + printer.block("for (size_t i = 0; i < n; ++i)", printer.element(routine, "{}_bits[i]"))
