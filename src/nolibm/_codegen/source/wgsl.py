"""WGSL, for WebGPU.

WGSL lets a compiler reassociate and fuse, which would delete every compensated sum and every rounding by addition. So
each float result passes through `keep`, an xor with a zero that is known only when the shader runs.
"""

from collections.abc import Sequence

from nolibm._codegen.routine import Routine
from nolibm._codegen.source.dialect import Dialect, Pointers
from nolibm._codegen.source.printer import Printer
from nolibm._codegen.source.shaders import SHADER_OPERATIONS, WORKGROUP, Shading, is_normal, shader_target, write_shader
from nolibm._codegen.source.soft import soft_dialect
from nolibm._codegen.target import Options
from nolibm._core.errors import RequestError

_DIALECT = Dialect(
    types={"bool": "bool", "float32": "f32"}
    | {f"{kind}{bits}": f"{kind[0]}32" for kind in ("int", "uint") for bits in (8, 16, 32)},
    operations=SHADER_OPERATIONS
    | {
        "add float": "$keep({0} + {1})",
        "sub float": "$keep({0} - {1})",
        "mul float": "$keep({0} * {1})",
        "neg float": "$f32(bitcast<u32>({0}) ^ 0x80000000u)",  # -x may become 0 - x, which loses a zero's sign
        "where": "select({2}, {1}, {0})",
        "retype": "bitcast<{type}>({0})",
        "to_bits": "bitcast<u32>({0})",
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
    unset="var {name}: {type};",
    parameter="{name}: {type}",
    pointers=Pointers("{name}: ptr<function, {type}>"),
    returns=(" -> {}", ""),
    has_literal=is_normal,
    discard="_ = {};",
    guard="{text}",
)

_ON_WORDS = {"pair": "vec2({0}, {1})", "low": "{0}.x", "high": "{0}.y", "leading_zeros": "countLeadingZeros({0} | 1u)"}


def _kernel(printer: Printer, routine: Routine, element: list[str], position: int) -> str:
    bindings = [
        f"@group(0) @binding({k}) var<storage, {'read' if name in routine.inputs else 'read_write'}> "
        f"{routine.name}_{name}: array<{printer.dialect.stored_name(type)}>;"
        for k, (name, type) in enumerate(routine.operands)
    ]
    builtins = "@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>"
    loop = f"for (var i = id.x; i < arrayLength(&{routine.name}_{routine.outputs[0]}); i += groups.x * {WORKGROUP}u)"
    zero = ["$zero = u32(groups.x == 0u);"] if printer.dialect is _DIALECT else []
    head = f"@compute @workgroup_size({WORKGROUP})\nfn {routine.array_name}({builtins})"
    return "\n".join([*bindings, "", printer.compose(head, zero + printer.block(loop, element))])


_WGSL = Shading(
    native=_DIALECT,
    soft=soft_dialect(_DIALECT, "vec2<u32>", _ON_WORDS),
    from_bits="bitcast<f32>({})",
    opening="var<private> $zero: u32;",
    kernel=_kernel,
    notes=(
        "WGSL lets a device reorder, flush subnormals and drop infinities and NaN, so the bound and the bits are not",
        "promised: test the device with nolibm's canary shader, or emit with --soft-float.",
        "Before you call NAME from your own entry point, set $zero to a 0 that the compiler cannot know.",
    ),
    kernel_notes=(
        f"NAME_array has workgroups of {WORKGROUP}, on any 1-D grid. Group 0 binds the inputs and then the outputs, as",
        "storage arrays of one 32-bit word for each element, or two for one of 64 bits.",
    ),
)


def emit_wgsl(routines: Sequence[Routine], options: Options) -> str:
    if (prefix := options.prefix).startswith("__"):
        raise RequestError(f"WGSL reserves names that begin with two underscores, as the prefix {prefix!r} does")
    return write_shader(_WGSL, routines, options)


TARGETS = [shader_target("wgsl", emit_wgsl)]
