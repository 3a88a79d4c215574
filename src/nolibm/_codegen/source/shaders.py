"""What WGSL and GLSL share. A graph that needs more than a shader can do exactly is written in soft-float."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from nolibm._codegen.routine import Routine, header
from nolibm._codegen.source.c_family import element, operands
from nolibm._codegen.source.printer import Dialect, Printer, indent
from nolibm._codegen.source.soft import SoftPrinter, on_patterns
from nolibm._codegen.target import Options, Target
from nolibm._core.formats import FLOAT32
from nolibm._core.ir import OpSet
from nolibm._core.ir.opset import NUMERIC_FEATURES
from nolibm._core.legalize import missing_features

WORKGROUP = 64
_NATIVE = OpSet.STANDARD.without(*NUMERIC_FEATURES)

_SOFT_NOTES = (
    "Soft-float{}: every operation is on 32-bit integers, so every device gives the same bits.",
    "There NAME_bits takes bit patterns, and a 64-bit value is a vector of two words, the low one first.",
)


class ShaderKernel(NamedTuple):
    """What an entry point over arrays is made of."""

    routine: Routine
    position: int  # among those of its file
    arrays: list[tuple[str, str, bool]]  # in the order of binding: the name, an element's type, whether it is only read
    element: list[str]  # the statements for element i
    is_soft: bool

    @property
    def first_output(self) -> str:
        return self.arrays[len(self.routine.inputs)][0]


class Shading(NamedTuple):
    """A shader language."""

    native: Dialect
    reference: str  # an argument that takes a result
    bitcasts: tuple[str, str]  # from a float, and to one
    kernel: Callable[[ShaderKernel], str]
    notes: tuple[str, ...]  # of functions that use the device's floats
    kernel_notes: tuple[str, ...]
    opening: str  # of those functions too
    soft_printer: Callable[[str], SoftPrinter]  # given the prefix


def is_normal(value: float) -> bool:
    """Only these floats are written as literals: x + 0 and x * 0 would be simplified away."""
    return FLOAT32.smallest_normal <= abs(value) <= FLOAT32.largest


def write_shader(language: Shading, routines: Sequence[Routine], options: Options, *, soft_float: bool) -> str:
    """With `header_only` there are no bindings and no entry points."""
    native, soft = Printer(language.native, options.prefix), language.soft_printer(options.prefix)
    softened = [routine.name for routine in routines if soft_float or missing_features(routine.graph, _NATIVE)]
    functions: dict[bool, list[str]] = {False: [], True: []}
    kernels = []
    for position, routine in enumerate(routines):
        is_soft = routine.name in softened
        printer, called = (soft, on_patterns(routine)) if is_soft else (native, routine)
        functions[is_soft] += [printer.function(called), *[_with_floats(language, soft, routine)] * is_soft]
        if not options.header_only:
            arrays = [
                (f"{routine.name}_{name}", printer.dialect.stored(type), name in routine.inputs)
                for name, type in operands(routine)
            ]
            statements = element(printer, called, f"{routine.name}_{{}}[i]", soft.unset, language.reference)
            kernels.append(language.kernel(ShaderKernel(routine, position, arrays, statements, is_soft)))
    notes = [*language.notes * bool(functions[False]), *language.kernel_notes * bool(kernels)]
    if softened:
        notes += [note.format(f" for {', '.join(softened)}" * bool(functions[False])) for note in _SOFT_NOTES]
        functions[False].append(soft.assemble("", [], [*soft.subroutines.values(), *functions[True]]).strip())
    before = [language.opening] * (len(softened) < len(routines))
    head = header(routines, [note.replace("$", options.prefix) for note in notes], "//")
    return native.assemble(head, before, [*functions[False], *kernels])


def _with_floats(language: Shading, soft: SoftPrinter, routine: Routine) -> str:
    """The soft function under its plain name, where a float32 is the language's own."""
    d = replace(soft.dialect, types={**soft.dialect.types, "float32": language.native.types["float32"]})
    types = dict(operands(routine))

    def converted(name: str, value: str) -> str:
        return language.bitcasts[name in routine.outputs].format(value) if types[name] is FLOAT32 else value

    results = {y: f"{y}_bits" for y in routine.outputs} if len(routine.outputs) > 1 else {}
    arguments = [*(converted(x, x) for x in routine.inputs), *map(language.reference.format, results.values())]
    call = f"{on_patterns(routine).name}({', '.join(arguments)})"
    if results and d.pointer:
        lines = [soft.unset.format(type=soft.dialect.stored(types[y]), name=name) for y, name in results.items()]
        lines += [
            call + ";",
            *soft.assign(d.pointer[1], routine.outputs, [converted(*pair) for pair in results.items()]),
        ]
    else:
        lines = [d.give.format(converted(routine.outputs[0], call))]
    return "\n".join([d.block[0].format(Printer(d, soft.prefix).signature(routine)), *indent(lines), d.block[1]])


def shader_targets(name: str, write: Callable[..., str]) -> tuple[list[Target], list[Target]]:
    """A language's `TARGETS` and `SOFT_TARGETS`. float64 is soft anyway, and then the whole op set is the fastest."""
    plain = Target(
        name,
        partial(write, soft_float=False),
        optional=NUMERIC_FEATURES,
        optional_in_float64=False,
        has_header_form=True,
    )
    return [plain], [Target(name, partial(write, soft_float=True), has_header_form=True)]
