"""GLSL: a compute shader for Vulkan or OpenGL, or functions for any shader from GLSL 3.30 and GLSL ES 3.00 on.

Each sum and product is `precise`, which forbids reassociating and fusing. Older versions lack that word and some
translators drop it, so each also passes through `keep`, an xor with a zero that is known only when the shader runs.
"""

from collections.abc import Sequence

from nolibm._codegen.routine import Routine
from nolibm._codegen.source.dialect import SHORT_CIRCUITS, Dialect, Pointers
from nolibm._codegen.source.printer import Printer
from nolibm._codegen.source.shaders import SHADER_OPERATIONS, WORKGROUP, Shading, is_normal, shader_target, write_shader
from nolibm._codegen.source.soft import soft_dialect
from nolibm._codegen.target import Options
from nolibm._core.errors import RequestError

_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*"}
_HELPERS = {
    "f32": "float $f32(uint bits) { return uintBitsToFloat(bits ^ $zero); }",
    "keep": "float $keep(float x) { return $f32(floatBitsToUint(x)); }",
} | {
    op: f"float ${op}(float a, float b) {{ $PRECISE float result = a {sign} b; return $keep(result); }}"
    for op, sign in _ARITHMETIC.items()
}

_INSTRUCTIONS = {
    "leading_zeros": ("__VERSION__ >= 400 || __VERSION__ == 310 || __VERSION__ == 320", "uint(31 - findMSB(x | 1u))")
}

_DIALECT = Dialect(
    types={"bool": "bool", "float32": "float"}
    | {f"{kind}{bits}": kind for kind in ("int", "uint") for bits in (8, 16, 32)},
    operations=SHADER_OPERATIONS
    | SHORT_CIRCUITS
    | {f"{op} float": f"${op}({{0}}, {{1}})" for op in _ARITHMETIC}
    | {
        "neg float": "$f32(floatBitsToUint({0}) ^ 0x80000000u)",
        "retype": "{type}({0})",
        "to_bits": "floatBitsToUint({0})",
    },
    table="const {type} {name}[{length}] = {type}[](\n{rows}\n);",
    helpers=_HELPERS,
    instructions=_INSTRUCTIONS,
    constant="{type} {name} = {value};",
    pointers=Pointers("out {type} {name}", "{}", "{}"),
    has_literal=is_normal,
    discard="// {} is not used",
)

_OPENING = """\
#ifndef $PRECISE
#if __VERSION__ >= 400 || __VERSION__ == 320
#define $PRECISE precise
#else
#define $PRECISE
#endif
uint $zero = 0u;
#endif"""


def _kernel(printer: Printer, routine: Routine, element: list[str], position: int) -> str:
    default = ["#ifndef $KERNEL", "#define $KERNEL 0", "#endif", f"layout(local_size_x = {WORKGROUP}) in;", ""]
    lines = [*(default if position == 0 else []), f"#if $KERNEL == {position}"]
    for k, (operand, type) in enumerate(routine.operands):
        name, access = f"{routine.name}_{operand}", "readonly " if operand in routine.inputs else ""
        member = f"{printer.dialect.stored_name(type)} {name}[];"
        lines.append(f"layout(std430, binding = {k}) {access}buffer {name}_block {{ {member} }};")
    length = f"uint({routine.name}_{routine.outputs[0]}.length())"
    loop = f"for (uint i = gl_GlobalInvocationID.x; i < {length}; i += gl_NumWorkGroups.x * {WORKGROUP}u)"
    zero = ["$zero = uint(gl_NumWorkGroups.x == 0u);"] if printer.dialect is _DIALECT else []
    lines += printer.block(f"void {routine.array_name}()", zero + printer.block(loop, element))
    return "\n".join([*lines, f"void main() {{ {routine.array_name}(); }}", "#endif"])


_GLSL = Shading(
    native=_DIALECT,
    soft=soft_dialect(_DIALECT, "uvec2", {"pair": "uvec2({0}, {1})", "low": "{0}.x", "high": "{0}.y"}),
    from_bits="uintBitsToFloat({})",
    opening=_OPENING,
    kernel=_kernel,
    notes=(
        "GLSL lets a device round as it likes, flush subnormals and drop infinities and NaN, so the bound and the bits",
        "are not promised: emit with --soft-float for that.",
        "Before you call NAME from your own main, set $zero to a 0 that the compiler cannot know.",
    ),
    kernel_notes=(
        "main runs NAME_array for one function: the macro $KERNEL counts them from 0, which is the default.",
        f"It has workgroups of {WORKGROUP}, on any 1-D grid. It binds the inputs and then the outputs, as storage",
        "buffers of one 32-bit word for each element, or two for one of 64 bits.",
    ),
)


def emit_glsl(routines: Sequence[Routine], options: Options) -> str:
    """Write a GLSL file. With `header_only` it has no bindings, no entry point and no #version."""
    if "__" in (prefix := options.prefix) or prefix.startswith(("gl_", "GL_")):
        raise RequestError(
            f"GLSL reserves names that begin with gl_ or hold two underscores, as the prefix {prefix!r} does"
        )
    text = write_shader(_GLSL, routines, options)
    return ("" if options.header_only else "#version 450\n") + text.replace(",\n);", "\n);")  # a table's last comma


TARGETS = [shader_target("glsl", emit_glsl)]
