"""The entry points of Arm's vector function ABI that have no code of their own.

A compiler calls these in any loop that it vectorises, so a program would not link without them. Each hands its lanes to
the function for a whole NEON register or, where there is none, to the scalar function.
"""

from nolibm._codegen.libm.lanes import Registers
from nolibm._codegen.libm.pieces import c_type
from nolibm._codegen.libm.variants import define
from nolibm._codegen.source.c_file import only_if
from nolibm._core.formats import FLOAT32, Format

# The functions that clang's -fveclib=SLEEF knows and that have no vector code here. For each, the result and the
# parameters: a vector of reals or of ints, or a pointer to a real for each lane.
LANEWISE = {
    "fdim": ("real", "real", "real"),
    "fmod": ("real", "real", "real"),
    "ilogb": ("int", "real"),
    "ldexp": ("real", "real", "int"),
    "lgamma": ("real", "real"),
    "modf": ("real", "real", "pointer"),
    "nextafter": ("real", "real", "real"),
    "sincos": ("void", "real", "pointer", "pointer"),
}
_LONGEST = 2048  # bits of an SVE register


def _letters(kinds: list[str], fmt: Format) -> str:
    return "".join(f"l{fmt.bits // 8}" if kind == "pointer" else "v" for kind in kinds)


def lanewise(name: str, function: str, fmt: Format) -> str:
    (result, *kinds), lanes = LANEWISE[function], 128 // fmt.bits
    reals = Registers(128).of("float", fmt.bits)
    types = {"real": f"${reals} ", "int": f"$i32x{lanes} ", "pointer": f"{c_type(fmt)} *", "void": "void "}
    named = list(zip(kinds, "xyz", strict=False))
    head = (
        f"{types[result]}_ZGVnN{lanes}{_letters(kinds, fmt)}_{name}({', '.join(types[kind] + x for kind, x in named)})"
    )
    call = f"{name}({', '.join(f'{x} + k' if kind == 'pointer' else f'{x}[k]' for kind, x in named)});"
    each = f"for (int k = 0; k < {lanes}; ++k)"
    collected = [f"{types[result]}all = {{0}};", f"{each} all[k] = {call}", "return all;"]
    lines = [f"{each} {call}"] if result == "void" else collected
    neon = only_if("defined($NEON_ABI)", define(f"$BASELINE $PUBLIC {head}", lines))
    return f"{neon}\n{_scalable_by_lanes(name, result, kinds, fmt)}"


def _scalable_by_lanes(name: str, result: str, kinds: list[str], fmt: Format) -> str:
    """Define the SVE entry point that calls the scalar function for each lane.

    An int fills a lane as wide as the reals'. Only a function with no pointer takes a mask.
    """
    elements = {"real": f"float{fmt.bits}_t", "int": f"int{fmt.bits}_t"}
    types = {kind: f"sv{element} " for kind, element in elements.items()} | {
        "pointer": f"{c_type(fmt)} *",
        "void": "void ",
    }
    named, masked, most = list(zip(kinds, "xyz", strict=False)), "pointer" not in kinds, _LONGEST // fmt.bits
    parameters = [types[kind] + x for kind, x in named] + (["svbool_t active"] if masked else [])
    head = f"{types[result]}_ZGVs{'M' if masked else 'N'}x{_letters(kinds, fmt)}_{name}({', '.join(parameters)})"
    lines = [f"const svbool_t all = svptrue_b{fmt.bits}();"]
    for kind, x in named:
        if kind != "pointer":
            spared = f"svsel(active, {x}, svdup_{'f' if kind == 'real' else 's'}{fmt.bits}(1))" if masked else x
            lines += [f"{elements[kind]} {x}s[{most}];", f"svst1(all, {x}s, {spared});"]
    arguments = {"real": "{}s[k]", "int": "(int){}s[k]", "pointer": "{} + k"}
    call = f"{name}({', '.join(arguments[kind].format(x) for kind, x in named)});"
    each = f"for (uint64_t k = 0; k < svcntb() / {fmt.bits // 8}; ++k)"
    if result == "void":
        lines.append(f"{each} {call}")
    else:
        lines += [f"{elements[result]} results[{most}];", f"{each} results[k] = {call}", "return svld1(all, results);"]
    return only_if("defined($SVE_ABI)", define(f"$SVE $PUBLIC {head}", lines))


def other_widths(name: str, count: int, fmt: Format) -> str:
    """Define the entry points that wrap NEON's for `count` arguments: SVE's, and in float32 that of half a register."""
    names, suffix = "xy"[:count], f"f{fmt.bits}"
    whole, real = f"_ZGVnN{128 // fmt.bits}{'v' * count}_{name}", f"svfloat{fmt.bits}_t"
    head = (
        f"$SVE $PUBLIC {real} _ZGVsMx{'v' * count}_{name}({', '.join(f'{real} {x}' for x in names)}, svbool_t active)"
    )
    parts = [
        only_if(
            "defined($SVE_ABI)",
            define(head, [f"return $by_neon{count}_{suffix}({', '.join(names)}, active, {whole});"]),
        )
    ]
    if fmt is FLOAT32:
        head = f"$BASELINE $PUBLIC $f32x2 _ZGVnN2{'v' * count}_{name}({', '.join(f'$f32x2 {x}' for x in names)})"
        doubled = ", ".join(f"($f32x4){{{x}[0], {x}[1], {x}[0], {x}[1]}}" for x in names)
        lines = [f"const $f32x4 all = {whole}({doubled});", "return ($f32x2){all[0], all[1]};"]
        parts.append(only_if("defined($NEON_ABI)", define(head, lines)))
    return "\n".join(parts)
