"""What WGSL and GLSL share. A graph that needs more than a shader can do exactly is written in soft-float."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from nolibm._codegen.routine import Routine, header
from nolibm._codegen.source.dialect import OPERATIONS, Dialect
from nolibm._codegen.source.printer import Printer, Text
from nolibm._codegen.source.soft import SoftPrinter, on_patterns
from nolibm._codegen.target import Options, Target
from nolibm._core.formats import FLOAT32
from nolibm._core.ir import OpSet
from nolibm._core.ir.opset import NUMERIC_FEATURES
from nolibm._core.legalize import missing_features

WORKGROUP = 64
_NATIVE = OpSet.STANDARD.without(*NUMERIC_FEATURES)

# Both languages define `keep`, which hides a float's origin from the compiler. Then x == x is not taken as true, nor a
# selection as a minimum. != may be false for NaN.
SHADER_OPERATIONS = OPERATIONS | {
    "cmpeq float": "$keep({0}) == {1}",
    "cmpne float": "!($keep({0}) == {1})",
    "cmplt float": "$keep({0}) < {1}",
    "cmple float": "$keep({0}) <= {1}",
    "cast": "{type}({0})",
    "from_bits": "$f32({0})",
}

_SOFT_NOTES = (
    "Soft-float{}: every operation is on 32-bit integers, so every device gives the same bits.",
    "There NAME_bits takes bit patterns, and a 64-bit value is a vector of two words, the low one first.",
)


class Shading(NamedTuple):
    """A shader language."""

    native: Dialect
    soft: Dialect
    from_bits: str  # a plain conversion, where the native dialect's hides its result from the compiler
    kernel: Callable[[Printer, Routine, list[str], int], str]
    """This prints the entry point over arrays, given the statements for element i and its position in the file."""
    notes: tuple[str, ...]  # on the functions that use the device's floats
    kernel_notes: tuple[str, ...]
    opening: str  # of a file that has such functions


def is_normal(value: float) -> bool:
    """Only these floats are written as literals: x + 0 and x * 0 would be simplified away."""
    return FLOAT32.smallest_normal <= abs(value) <= FLOAT32.largest


def write_shader(language: Shading, routines: Sequence[Routine], options: Options) -> str:
    """Write a shader's file. With `header_only` there are no bindings and no entry points."""
    native = Printer(language.native)
    soft = SoftPrinter(language.soft, native.definitions)
    softened = [name for name, graph in routines if options.soft_float or missing_features(graph, _NATIVE)]
    functions, kernels = [], []
    for position, routine in enumerate(routines):
        printer, called = (soft, on_patterns(routine)) if routine.name in softened else (native, routine)
        functions.append(printer.function(called))
        if printer is soft:
            functions.append(_with_floats(language, soft, routine))
        if not options.header_only:
            element = printer.element(called, f"{routine.name}_{{}}[i]")
            kernels.append(language.kernel(printer, routine, element, position))
    has_native = len(softened) < len(routines)
    notes = [*(language.notes if has_native else ()), *(language.kernel_notes if kernels else ())]
    if softened:
        notes += [note.format(f" for {', '.join(softened)}" if has_native else "") for note in _SOFT_NOTES]
    head = header(routines, [note.replace("$", options.prefix) for note in notes], "//")
    return native.assemble(options.prefix, head, [language.opening] if has_native else [], functions + kernels)


def _with_floats(language: Shading, soft: SoftPrinter, routine: Routine) -> str:
    """Print the soft function under its plain name, where a float32 is the language's own."""
    outer = Printer(replace(soft.dialect, types={**soft.dialect.types, "float32": language.native.types["float32"]}))

    def converted(template: str, values: Sequence[Text]) -> list[Text]:
        return [x._replace(code=template.format(x.code)) if x.type is FLOAT32 else x for x in values]

    results = [Text(f"r{k}", soft.dialect.stored(type)) for k, type in enumerate(routine.graph.output_types)]
    arguments = converted(language.native.operations["to_bits"], outer.inputs(routine, outer.dialect.stored))
    lines = soft.call(on_patterns(routine).name, arguments, results)
    return outer.compose(outer.signature(routine), lines + outer.give(routine, converted(language.from_bits, results)))


def shader_target(name: str, write: Callable[[Sequence[Routine], Options], str]) -> Target:
    """In a shader float64 is soft anyway, and then the whole op set is the fastest."""
    return Target(name, write, optional=NUMERIC_FEATURES, forms=("header-only", "soft-float"))
