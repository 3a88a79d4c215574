"""The names that a library can define, and those that a request asks for."""

import re
from functools import cache
from typing import NamedTuple

from nolibm._codegen.libm.kernels import STANDARDS
from nolibm._codegen.libm.pieces import SUFFIXES, in_format, templates
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import FLOAT64, Format, parse_format
from nolibm._math.functions import ALIASES, FUNCTIONS

# Before C23 a program was free to give these names another meaning. exp10 is new too, but GNU C has long had it.
NEW_IN_C23 = frozenset(
    """
    acospi asinpi atanpi atan2pi cospi sinpi tanpi exp10m1 exp2m1 log10p1 log2p1 logp1 compoundn pown powr rootn rsqrt
    llogb roundeven fromfp ufromfp fromfpx ufromfpx nextup nextdown canonicalize totalorder totalordermag getpayload
    setpayload setpayloadsig fmaximum fminimum fmaximum_mag fminimum_mag fmaximum_num fminimum_num fmaximum_mag_num
    fminimum_mag_num fadd fsub fmul fdiv ffma fsqrt
    """.split()
)


class Export(NamedTuple):
    function: str  # its name for double
    format: Format  # of its arguments


@cache
def exports() -> dict[str, Export]:
    """All that a library can export, by C's name. The functions that narrow a double to a float have only one."""
    fixed = [names[0] for names, _ in templates() if not names[0].startswith("$")]
    return {
        in_format(name, fmt): Export(in_format(name, FLOAT64), fmt)
        for name in sorted({*fixed, *(f"{function}@" for function in STANDARDS)})
        for fmt in (reversed(SUFFIXES) if "@" in name else [FLOAT64])
    }


def is_approximate(name: str) -> bool:
    """Whether an export comes from a graph of ours, so that another library may give it other bits."""
    function = exports()[name].function
    return function in STANDARDS or bool(re.search(r"\w+@_(general|scalar)", fixed_pieces().get(function, "")))


@cache
def fixed_pieces() -> dict[str, str]:
    """The template of each fixed piece, by its name for double."""
    return {in_format(names[0], FLOAT64): text for names, text in templates()}


def choose_names(functions: list[object], formats: list[object] | None) -> list[str]:
    """`sin` stands for itself and sinf, as far as the formats allow, and `sinf` for itself alone."""
    formats = list(SUFFIXES if formats is None else map(parse_format, formats))
    if others := [fmt for fmt in formats if fmt not in SUFFIXES]:
        raise RequestError(f"libm has float32 and float64, not {others[0]}; --to c has every format")
    chosen: list[str] = []
    for word in map(_word, functions):
        known = [name for name, export in exports().items() if word in ("all", name, export.function)]
        if not known:
            raise _unknown(word)
        if not (fitting := [name for name in known if exports()[name].format in formats]):
            raise RequestError(f"{word} takes {exports()[known[0]].format}, which is not among the formats asked for")
        chosen += fitting
    if not chosen:
        raise RequestError("libm needs at least one function, or all")
    return [name for name in exports() if name in chosen]


def _word(function: object) -> str:
    if not isinstance(function, str):
        raise OperandError(f"libm takes the names of C's functions, not {type(function).__name__}; --to c takes graphs")
    word = function.strip().lower()
    return ALIASES.get(word, word)


def _unknown(word: str) -> RequestError:
    if word in FUNCTIONS:
        return RequestError(f"{word} is not in C's <math.h>; --to c emits it")
    if word.removesuffix("l") in exports() or re.fullmatch("[jy]nf?", word):
        return RequestError(f"libm leaves out long double and the Bessel functions of any order, and so {word}")
    offered = dict.fromkeys(export.function for name, export in exports().items() if not name.startswith("_"))
    return RequestError(f"libm has no function {word[:80]!r}; it has {', '.join(offered)}")
