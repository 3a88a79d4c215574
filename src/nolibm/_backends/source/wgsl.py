"""WGSL, for WebGPU.

WGSL lets a compiler reassociate and fuse, which would delete every compensated sum and every rounding by addition. So
each float result passes through `keep`, an xor with a zero that is known only when the shader runs.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from nolibm._backends.routine import Routine, header
from nolibm._backends.source.c_family import C_FAMILY, OPERATIONS, element
from nolibm._backends.source.printer import Printer, indent
from nolibm._backends.target import Options, Target
from nolibm._errors import RequestError
from nolibm._ir.opset import NUMERIC_FEATURES

_WORKGROUP = 64

_DIALECT = replace(
    C_FAMILY,
    types={"bool": "bool", "float32": "f32"}
    | {f"{kind}{bits}": f"{kind[0]}32" for kind in ("int", "uint") for bits in (8, 16, 32)},
    operations=OPERATIONS
    | {
        "add float": "$keep({0} + {1})",
        "sub float": "$keep({0} - {1})",
        "mul float": "$keep({0} * {1})",
        "neg float": "$f32(bitcast<u32>({0}) ^ 0x80000000u)",  # -x may become 0 - x, which loses a zero's sign
        # Hidden from the compiler, x == x is not taken as true, nor a selection as a minimum. != may be false for NaN.
        "cmpeq float": "$keep({0}) == {1}",
        "cmpne float": "!($keep({0}) == {1})",
        "cmplt float": "$keep({0}) < {1}",
        "cmple float": "$keep({0}) <= {1}",
        "where": "select({2}, {1}, {0})",
        "cast": "{type}({0})",
        "resign": "bitcast<{type}>({0})",
        "to_bits": "bitcast<u32>({0})",
        "from_bits": "$f32({0})",
    },
    function="fn {name}({parameters}){result}",
    table="const {name} = array<{type}, {length}>(\n{rows}\n);",
    helpers={
        "f32": "// A function, since a constant expression may be neither infinite nor NaN.\n"
        "fn $f32(bits: u32) -> f32 { return bitcast<f32>(bits ^ $zero); }",
        "keep": "// Hides where a value came from, so that the compiler cannot reassociate or fuse across it.\n"
        "fn $keep(x: f32) -> f32 { return $f32(bitcast<u32>(x)); }",
    },
    constant="let {name}: {type} = {value};",
    variable="var {name}: {type} = {value};",
    parameter="{name}: {type}",
    pointer=("{name}: ptr<function, {type}>", "*{}"),
    returns=(" -> {}", ""),
    has_literal=lambda value: 2.0**-126 <= abs(value) < math.inf,  # x + 0 and x * 0 would be simplified away
    discard="_ = {};",
)

_NOTES = (
    "WGSL lets a device reorder, flush subnormals and drop infinities and NaN, so the bound and the bits are not",
    "promised: test the device with nolibm's canary shader.",
    f"NAME_array has workgroups of {_WORKGROUP}, on any 1-D grid. Group 0 binds the inputs and then the outputs, as",
    "storage arrays of one 32-bit word for each element.",
    "Before you call NAME from your own entry point, set {prefix}zero to a 0 that the compiler cannot know.",
)


def emit_wgsl(routines: Sequence[Routine], options: Options) -> str:
    """With `header_only` there are no bindings and no entry points."""
    prefix, header_only, _ = options
    if prefix.startswith("__"):
        raise RequestError(f"WGSL reserves names that begin with two underscores, as the prefix {prefix!r} does")
    printer = Printer(_DIALECT, prefix)
    definitions = printer.functions(routines, None if header_only else _kernel)
    notes = [note.format(prefix=prefix) for note in _NOTES]
    return printer.assemble(header(routines, notes, "//"), ["var<private> $zero: u32;"], definitions)


def _kernel(printer: Printer, routine: Routine) -> str:
    graph, scope = routine.graph, f"{routine.name}_"
    operands = zip([*routine.inputs, *routine.outputs], (*graph.input_types, *graph.output_types), strict=True)
    bindings = [
        f"@group(0) @binding({k}) var<storage, {'read' if name in routine.inputs else 'read_write'}> "
        f"{scope}{name}: array<{_DIALECT.stored(type)}>;"
        for k, (name, type) in enumerate(operands)
    ]
    builtins = "@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>"
    body = [
        "$zero = u32(groups.x == 0u);",
        f"for (var i = id.x; i < arrayLength(&{scope}{routine.outputs[0]}); i += groups.x * {_WORKGROUP}u) {{",
        *indent(element(printer, routine, f"{scope}{{}}[i]")),
        "}",
    ]
    entry = [f"@compute @workgroup_size({_WORKGROUP})", f"fn {routine.array_name}({builtins}) {{", *indent(body), "}"]
    return "\n".join([*bindings, "", *entry])


TARGETS = [Target("wgsl", emit_wgsl, lacking=NUMERIC_FEATURES, has_header_form=True)]
