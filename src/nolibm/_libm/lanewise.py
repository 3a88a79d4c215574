"""NEON entry points that only call the scalar function for each lane.

On aarch64, clang's -fveclib=SLEEF calls these in any loop that it vectorises, so a program would not link without them.
"""

from nolibm._formats import Format
from nolibm._libm.lanes import Registers
from nolibm._libm.pieces import c_type
from nolibm._libm.variants import define, only_if

# The result, and the parameters: a vector of reals or of ints, or a pointer to a real for each lane.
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


def lanewise(name: str, function: str, fmt: Format) -> str:
    (result, *kinds), lanes = LANEWISE[function], 128 // fmt.bits
    reals = Registers(128).of("float", fmt.bits)
    types = {"real": f"${reals} ", "int": f"$i32x{lanes} ", "pointer": f"{c_type(fmt)} *", "void": "void "}
    named = list(zip(kinds, "xyz", strict=False))
    letters = "".join(f"l{fmt.bits // 8}" if kind == "pointer" else "v" for kind in kinds)
    head = f"{types[result]}_ZGVnN{lanes}{letters}_{name}({', '.join(types[kind] + x for kind, x in named)})"
    call = f"{name}({', '.join(f'{x} + k' if kind == 'pointer' else f'{x}[k]' for kind, x in named)});"
    each = f"for (int k = 0; k < {lanes}; ++k)"
    collected = [f"{types[result]}all = {{0}};", f"{each} all[k] = {call}", "return all;"]
    lines = [f"{each} {call}"] if result == "void" else collected
    return only_if("defined($NEON_ABI)", define(f"$BASELINE $PUBLIC {head}", lines))
