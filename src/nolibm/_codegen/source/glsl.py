"""GLSL: a compute shader for Vulkan or OpenGL, or functions for any shader from GLSL 3.30 and GLSL ES 3.00 on.

Each sum and product is `precise`, which forbids reassociating and fusing. Older versions lack that word and some
translators drop it, so each also passes through `keep`, an xor with a zero that is known only when the shader runs.
"""

from collections.abc import Sequence
from dataclasses import replace

from nolibm._codegen.routine import Routine
from nolibm._codegen.source.c_family import C_FAMILY, OPERATIONS
from nolibm._codegen.source.printer import indent
from nolibm._codegen.source.shaders import WORKGROUP, ShaderKernel, Shading, is_normal, shader_targets, write_shader
from nolibm._codegen.source.soft import SOFT_OPERATIONS, GuardedPrinter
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

_DIALECT = replace(
    C_FAMILY,
    types={"bool": "bool", "float32": "float"}
    | {f"{kind}{bits}": kind for kind in ("int", "uint") for bits in (8, 16, 32)},
    operations=OPERATIONS
    | {f"{op} float": f"${op}({{0}}, {{1}})" for op in _ARITHMETIC}
    | {
        "neg float": "$f32(floatBitsToUint({0}) ^ 0x80000000u)",
        "cmpeq float": "$keep({0}) == {1}",
        "cmpne float": "!($keep({0}) == {1})",
        "cmplt float": "$keep({0}) < {1}",
        "cmple float": "$keep({0}) <= {1}",
        "and bool": "{0} && {1}",
        "or bool": "{0} || {1}",
        "cast": "{type}({0})",
        "resign": "{type}({0})",
        "to_bits": "floatBitsToUint({0})",
        "from_bits": "$f32({0})",
    },
    table="const {type} {name}[{length}] = {type}[](\n{rows}\n);",
    helpers={name: f"#ifndef $HAS_{name}\n#define $HAS_{name}\n{text}\n#endif" for name, text in _HELPERS.items()},
    constant="{type} {name} = {value};",
    pointer=("out {type} {name}", "{}"),
    has_literal=is_normal,
    discard="// {} is not used",
)

_SOFT_DIALECT = replace(
    _DIALECT,
    types={**_DIALECT.types, "float32": "uint"} | dict.fromkeys(("int64", "uint64", "float64"), "uvec2"),
    operations={**_DIALECT.operations, **SOFT_OPERATIONS, "pair": "uvec2({0}, {1})", "low": "{0}.x", "high": "{0}.y"},
    helpers={},
)

_INSTRUCTIONS = {
    "leading_zeros": ("__VERSION__ >= 400 || __VERSION__ == 310 || __VERSION__ == 320", "uint(31 - findMSB(x | 1u))")
}

_OPENING = """\
#ifndef $PRECISE
#if __VERSION__ >= 400 || __VERSION__ == 320
#define $PRECISE precise
#else
#define $PRECISE
#endif
uint $zero = 0u;
#endif"""


def _kernel(kernel: ShaderKernel) -> str:
    bindings = [
        f"layout(std430, binding = {k}) {'readonly ' * is_input}buffer {name}_block {{ {type} {name}[]; }};"
        for k, (name, type, is_input) in enumerate(kernel.arrays)
    ]
    loop = (
        f"for (uint i = gl_GlobalInvocationID.x; i < uint({kernel.first_output}.length()); "
        f"i += gl_NumWorkGroups.x * {WORKGROUP}u) {{"
    )
    body = [*["$zero = uint(gl_NumWorkGroups.x == 0u);"] * (not kernel.is_soft), loop, *indent(kernel.element), "}"]
    name = kernel.routine.array_name
    definition = [f"void {name}() {{", *indent(body), "}", f"void main() {{ {name}(); }}"]
    default = ["#ifndef $KERNEL", "#define $KERNEL 0", "#endif", f"layout(local_size_x = {WORKGROUP}) in;", ""]
    return "\n".join(
        [*default * (kernel.position == 0), f"#if $KERNEL == {kernel.position}", *bindings, *definition, "#endif"]
    )


_GLSL = Shading(
    native=_DIALECT,
    soft_printer=lambda prefix: GuardedPrinter(_SOFT_DIALECT, prefix, _INSTRUCTIONS),
    reference="{}",
    bitcasts=("floatBitsToUint({})", "uintBitsToFloat({})"),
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


def emit_glsl(routines: Sequence[Routine], options: Options, *, soft_float: bool) -> str:
    """With `header_only` there is no #version either."""
    if "__" in (prefix := options.prefix) or prefix.startswith(("gl_", "GL_")):
        raise RequestError(
            f"GLSL reserves names that begin with gl_ or hold two underscores, as the prefix {prefix!r} does"
        )
    text = write_shader(_GLSL, routines, options, soft_float=soft_float)
    return "#version 450\n" * (not options.header_only) + text.replace(",\n);", "\n);")  # a table's last comma


TARGETS, SOFT_TARGETS = shader_targets("glsl", emit_glsl)
