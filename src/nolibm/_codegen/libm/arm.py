"""The entry points of Arm's vector function ABI that have no code of their own.

A compiler calls these in any loop that it vectorises, so a program would not link without them. Each hands its lanes to
the function for a whole NEON register or, where there is none, to the scalar function.
"""

from nolibm._codegen.libm.pieces import c_type
from nolibm._codegen.libm.variants import define
from nolibm._codegen.source.c_file import if_defined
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

Parameters = list[tuple[str, str]]  # the kind and the name of each


def lanewise(name: str, function: str, fmt: Format) -> str:
    """Define the entry points of NEON and SVE that call the scalar function for each lane."""
    result, *kinds = LANEWISE[function]
    named = list(zip(kinds, "xyz", strict=False))
    return f"{_neon_by_lanes(name, result, named, fmt)}\n{_scalable_by_lanes(name, result, named, fmt)}"


def other_widths(name: str, count: int, fmt: Format) -> str:
    """Define the entry points that wrap NEON's for `count` arguments: SVE's, and in float32 that of half a register."""
    names, whole = "xy"[:count], f"_ZGVnN{128 // fmt.bits}{'v' * count}_{name}"
    named = [("real", x) for x in names]
    call = f"return $by_neon{count}_f{fmt.bits}({', '.join(names)}, active, {whole});"
    parts = [_entry("sMx", name, "real", named, fmt, [call])]
    if fmt is FLOAT32:
        doubled = ", ".join(f"($f32x4){{{x}[0], {x}[1], {x}[0], {x}[1]}}" for x in names)
        lines = [f"const $f32x4 all = {whole}({doubled});", "return ($f32x2){all[0], all[1]};"]
        parts.append(_entry("nN2", name, "real", named, fmt, lines))
    return "\n".join(parts)


def _entry(shape: str, name: str, result: str, named: Parameters, fmt: Format, lines: list[str]) -> str:
    """Define an entry point. Its `shape` is three letters of the ABI.

    They are n for NEON or s for SVE; M if it takes a mask, or else N; and the number of lanes, or x if that varies.
    In SVE an int fills a lane as wide as the reals'.
    """
    if shape.startswith("s"):
        abi, target, real, integer = "$SVE_ABI", "$SVE", f"svfloat{fmt.bits}_t", f"svint{fmt.bits}_t"
    else:
        abi, target, real, integer = "$NEON_ABI", "$BASELINE", f"$f{fmt.bits}x{shape[-1]}", f"$i32x{shape[-1]}"
    types = {"real": f"{real} ", "int": f"{integer} ", "pointer": f"{c_type(fmt)} *", "void": "void "}
    letters = "".join(f"l{fmt.bits // 8}" if kind == "pointer" else "v" for kind, _ in named)
    parameters = [types[kind] + x for kind, x in named] + (["svbool_t active"] if "M" in shape else [])
    head = f"{target} $PUBLIC {types[result]}_ZGV{shape}{letters}_{name}({', '.join(parameters)})"
    return if_defined(abi, define(head, lines))


def _neon_by_lanes(name: str, result: str, named: Parameters, fmt: Format) -> str:
    lanes = 128 // fmt.bits
    call = f"{name}({', '.join(f'{x} + k' if kind == 'pointer' else f'{x}[k]' for kind, x in named)});"
    each, vector = f"for (int k = 0; k < {lanes}; ++k)", "$i32" if result == "int" else f"$f{fmt.bits}"
    collected = [f"{vector}x{lanes} all = {{0}};", f"{each} all[k] = {call}", "return all;"]
    return _entry(f"nN{lanes}", name, result, named, fmt, [f"{each} {call}"] if result == "void" else collected)


def _scalable_by_lanes(name: str, result: str, named: Parameters, fmt: Format) -> str:
    """Only a function with no pointer takes a mask."""
    elements = {"real": f"float{fmt.bits}_t", "int": f"int{fmt.bits}_t"}
    masked, most = all(kind != "pointer" for kind, _ in named), _LONGEST // fmt.bits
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
    return _entry("sMx" if masked else "sNx", name, result, named, fmt, lines)
