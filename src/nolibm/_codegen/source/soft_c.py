"""C that computes with 32-bit integers alone, and needs none of the compiler's runtime even on a Cortex-M0."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from nolibm._codegen.routine import Routine, header
from nolibm._codegen.source.c_family import C_FAMILY, OPERATIONS, element, operands
from nolibm._codegen.source.printer import Printer, indent
from nolibm._codegen.source.soft import SOFT_OPERATIONS, GuardedPrinter, on_patterns
from nolibm._codegen.target import Options, Target

_INTEGERS = {f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)}
_OUTSIDE = replace(C_FAMILY, types=_INTEGERS | {"bool": "bool", "float32": "float", "float64": "double"})
_INSIDE = replace(
    C_FAMILY,
    types=_INTEGERS | {"bool": "bool", "float32": "uint32_t", "float64": "uint64_t"},
    operations=OPERATIONS
    | SOFT_OPERATIONS
    | {"pair": "(uint64_t){1} << 32 | {0}", "low": "(uint32_t){0}", "high": "(uint32_t)({0} >> 32)"},
    function="$SOFT static " + C_FAMILY.function,
    branch=("if ($RARE({})) {{", "}"),
    table="static const {type} {name}[{length}] = {{\n{rows}\n}};",
)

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

_INCLUDES = "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>"

ATTRIBUTES = """\
// The attributes keep out calls of memcpy and of the stack protector.
#ifndef $SOFT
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
#endif
#endif"""

# A compiler that is told to use no floating-point register refuses a function that takes a float.
_PASSING = """\
#if !(defined(__x86_64__) && !defined(__SSE2__)) && !(defined(__aarch64__) && !defined(__ARM_FP))
#define $PASSES_FLOATS
#endif"""


class SoftC(GuardedPrinter):
    branch = "if ($BRANCH({})) {{"

    def __init__(self, prefix: str) -> None:
        super().__init__(_INSIDE, prefix, _INSTRUCTIONS, lean=True)

    def subroutine_head(self, routine: Routine) -> str:
        """A long one stays a call. Inlined in its shortcut, it would take the registers that make that quick."""
        return "$CALLED " * (routine.graph.operations > _LONGEST_INLINED) + super().subroutine_head(routine)


def emit_soft_c(routines: Sequence[Routine], options: Options) -> str:
    """With `header_only` every function is static inline, behind an include guard."""
    inside, outside = SoftC(options.prefix), Printer(_OUTSIDE, options.prefix)
    linkage = "$SOFT static inline " if options.header_only else "$SOFT "
    prototypes, scalars, definitions = [], [], []
    for routine in routines:
        patterns, scalar = on_patterns(routine), outside.signature(routine)
        arrays = outside.parameters(routine, "const {type} *{name}", "{type} *{name}")
        array = f"void {routine.array_name}({arrays}, size_t n)"
        prototypes += [inside.signature(patterns, C_FAMILY.function) + ";", array + ";"]
        scalars.append(scalar + ";")
        definitions += [
            inside.function(patterns, linkage + C_FAMILY.function),
            "\n".join(["#ifdef $PASSES_FLOATS", f"{linkage}{scalar} {{", *indent(_scalar(routine)), "}", "#endif"]),
            "\n".join([f"$SOFT_LOOP {linkage}{array} {{", *indent(_array_loop(inside, patterns)), "}"]),
        ]
    before, after = [_INCLUDES, _PASSING], []
    if options.header_only:
        content = repr([(name, graph.digest) for name, graph in routines])
        guard = f"$INCLUDED_SOFT_{hashlib.sha256(content.encode()).hexdigest()[:16]}"
        before, after = [f"#ifndef {guard}\n#define {guard}", *before], ["#endif"]
    else:
        declarations = [*prototypes, "#ifdef $PASSES_FLOATS", *scalars, "#endif"]
        before += [
            "\n".join(['#ifdef __cplusplus\nextern "C" {\n#endif', *declarations, "#ifdef __cplusplus\n}\n#endif"])
        ]
    definitions = [*inside.subroutines.values(), *definitions]
    return inside.assemble(header(routines, _NOTES, "//"), [*before, ATTRIBUTES], definitions, after)


def _scalar(routine: Routine) -> list[str]:
    """Each operand passes through a union, which is no floating-point operation."""
    lines = [
        f"union {{ {_OUTSIDE.stored(type)} value; {_INSIDE.stored(type)} bits; }} as_{name};"
        for name, type in operands(routine)
    ]
    lines += [f"as_{x}.value = {x};" for x in routine.inputs]
    arguments, name = [f"as_{x}.bits" for x in routine.inputs], on_patterns(routine).name
    if len(routine.outputs) == 1:
        return [*lines, f"as_y.bits = {name}({', '.join(arguments)});", "return as_y.value;"]
    arguments += [f"&as_{y}.bits" for y in routine.outputs]
    return [*lines, f"{name}({', '.join(arguments)});", *(f"*{y} = as_{y}.value;" for y in routine.outputs)]


def _array_loop(printer: Printer, routine: Routine) -> list[str]:
    lines = []
    for name, type in operands(routine):
        lines.append(f"typedef {'const ' * (name in routine.inputs)}{_INSIDE.stored(type)} $ALIASING {name}_pattern;")
        lines.append(f"{name}_pattern *const {name}_bits = ({name}_pattern *){name};")
    return [*lines, "for (size_t i = 0; i < n; ++i) {", *indent(element(printer, routine, "{}_bits[i]")), "}"]


SOFT_TARGETS = [Target("c", emit_soft_c, has_header_form=True)]
