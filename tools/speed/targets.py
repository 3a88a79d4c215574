"""The speed targets: which cases, against what, and how fast."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from nolibm._analysis.bench import isa
from nolibm._analysis.bench.cases import MAX_SIZE, Case
from nolibm._analysis.bench.peers import comparable
from nolibm._analysis.bench.request import COMMON, CORE, WIDE
from nolibm._core.errors import RequestError
from nolibm._core.formats import FORMATS
from nolibm._core.ir.accuracy import DIRECTIONS
from nolibm._math.functions import FAMILIES, FUNCTIONS
from tools.speed.judge import Relative, SpeedTarget, Startup, Versus

ROUNDED = ("sin", "cos", "exp2", "exp", "log2", "log")
SPECIAL = (
    *("asinh", "acosh", "atanh", "erfc", "lgamma", "tgamma", "hypot", "tanpi", "asinpi", "acospi", "atanpi", "atan2pi"),
    *("exp2m1", "log2p1", "erfinv", "ndtr", "ndtri"),
)
ACTIVATIONS = ("gelu", "silu", "softplus")
EXACT = [function.name for family in FAMILIES.values() if family.title == "Exact" for function in family.functions]
_UNMATCHED = (*ACTIVATIONS, "gelu_tanh", "logaddexp", "exp10m1", "log10p1")  # by any vector library
# A special function that SVML lacks has a benchmark of its own.
INEXACT = [name for name, f in FUNCTIONS.items() if name not in EXACT and (not f.special or f.called.get("svml"))]
_ROUND_ONCE = ("sqrt", "fma", "ldexp", "remainder")  # these have directions and no formula
NARROW = ("float16", "bfloat16")

_PYTHON = ("numpy", "torch")
_GLIBC, _SLEEF, _NUMPY, _TORCH = (Versus((peer,)) for peer in ("glibc", "sleef-u10", "numpy", "torch"))
_ONE_ULP = Versus(comparable(FORMATS["float64"], 1))
# The limits on the mean and on the worst case with AVX2. Any other target need only be level there.
_AVX2_LIMITS = {
    "common": (1.9, 1.2),
    "common-ulp3.5": (1.5, 1.05),
    "others": (None, 1),
    "others-ulp3.5": (None, 0.95),
    "rounded-sleef": (1.3, 0.7),
    "rounded-mkl": (0.95, 0.5),
}


def targets(hard_cases: Path | None = None, **settings: Any) -> list[SpeedTarget]:
    """Returns every target. `settings` go to each case.

    A target that names no comparison is against the peers of like accuracy. One with no limit is only reported.
    """

    def cases(functions: Iterable[str] = CORE, formats: Iterable[str] = WIDE, **own: Any) -> list[Case]:
        return [Case(function, fmt, **settings | own) for function, fmt in product(functions, formats)]

    in_intel = [name for name in INEXACT if name not in _UNMATCHED]
    others = [name for name in in_intel if name not in COMMON]
    tiers = [
        SpeedTarget("ulp1", "sin, log2, exp2 at ulp=1", cases(), mean=1.15, worst=0.9),
        SpeedTarget("ulp3.5", "sin, log2, exp2 at ulp=3.5", cases(ulp=3.5), mean=1.1, worst=0.9),
        SpeedTarget("common", "15 common functions at ulp=1", cases(COMMON), mean=1.45, worst=1),
        SpeedTarget("common-ulp3.5", "15 common functions at ulp=3.5", cases(COMMON, ulp=3.5), mean=1.3, worst=1),
        SpeedTarget("others", "the other functions at ulp=1", cases(others), worst=0.95),
        SpeedTarget("others-ulp3.5", "the other functions at ulp=3.5", cases(others, ulp=3.5), worst=0.95),
        SpeedTarget(
            "rounded-sleef", "15 common functions at ulp=0.5", cases(COMMON, ulp=0.5), _SLEEF, mean=1.3, worst=0.7
        ),
        SpeedTarget(
            "rounded-mkl", "15 common functions at ulp=0.5", cases(COMMON, ulp=0.5), _ONE_ULP, mean=0.8, worst=0.5
        ),
        SpeedTarget("huge", "sin of huge arguments", cases(["sin"], arguments="huge"), mean=2, worst=2),
        SpeedTarget("narrow", "float16 and bfloat16", cases(formats=NARROW), mean=1.7, worst=1),
    ]
    every_tier = cases() + cases(ulp=3.5) + cases(formats=NARROW)
    shifted = [replace(case, offset=FORMATS[case.format].bits // 8) for case in every_tier]
    special = [replace(c, arguments=kind) for c in every_tier for kind in ("nan", "zeros", "negatives", "subnormals")]
    threaded = cases(["sin"], ["float64"], size=MAX_SIZE, threads=2)
    sizes = [case for power in range(0, 9, 2) for case in cases(["sin"], ["float32"], size=10**power)]
    rounded = partial(cases, ROUNDED, ulp=0.5)
    hard = [c.reading(hard_cases) for c in rounded(["float64"])] if hard_cases else []
    hard = [case for case in hard if Path(case.inputs or "").exists()]
    sparse = [c for kind in ("mixed", "sprinkled") for c in cases(COMMON, arguments=kind)]
    large = [c for ulp in (1, 3.5) for c in cases(["sin", "cos"], ["float32"], ulp=ulp, arguments="large")]
    rounding = [name for name, f in FUNCTIONS.items() if f.formula and name not in COMMON]
    directed = [
        ("directed", "15 common functions in a direction", cases(COMMON, ulp=0.5)),
        ("directed-narrow", "the same in float16 and bfloat16", cases(COMMON, NARROW, ulp=0.5)),
        ("directed-others", "the other functions in a direction", cases([*rounding, *_ROUND_ONCE], ulp=0.5)),
    ]
    activations = partial(cases, ACTIVATIONS, ("float32", "bfloat16"))
    cost, ordinary, aligned = partial(SpeedTarget, unit="cost"), Relative(arguments="ordinary"), Relative(offset=0)
    return [
        SpeedTarget(
            "defaults",
            "sin, log2, exp2 as called by default",
            cases(),
            Versus(("sleef-u10", *_PYTHON)),
            mean=1.3,
            worst=1,
        ),
        *tiers,
        *(map(_on_avx2, tiers) if isa.AVX2 in isa.supported() else []),
        SpeedTarget("library", "every function at ulp=1", cases(in_intel), mean=1, worst=0.7),
        SpeedTarget("special-functions", "the rest of C23, and statistics", cases(SPECIAL), mean=1.3, worst=0.8),
        SpeedTarget("activations", "gelu, silu, softplus at ulp=1", activations(), _TORCH, worst=1),
        SpeedTarget("activations-ulp3.5", "gelu, silu, softplus at ulp=3.5", activations(ulp=3.5), _TORCH, worst=1.5),
        SpeedTarget("exact", "the exact functions", cases(_in_numpy(EXACT)), _NUMPY, worst=1),
        SpeedTarget("library-python", "every inexact function of NumPy's", cases(_in_numpy(INEXACT)), Versus(_PYTHON)),
        SpeedTarget("library-ulp3.5", "every function at ulp=3.5", cases(in_intel, ulp=3.5)),
        SpeedTarget("rounded", "sin, cos, exp, exp2, log, log2 at ulp=0.5", rounded(), _GLIBC, mean=5, worst=2),
        SpeedTarget("rounded-svml", "correctly rounded float32", rounded(["float32"]), Versus(("svml-cr",))),
        SpeedTarget("hard-cases", "correctly rounded, only hard cases", hard, _GLIBC),
        SpeedTarget("mixed", "sin with 1% huge arguments", cases(["sin"], arguments="mixed")),
        SpeedTarget("sizes", "float32 sin from 1 to 10^8 elements", sizes, Versus(_PYTHON)),
        SpeedTarget("threads", "float64 sin on two threads", threaded, Relative(threads=1), worst=1.7),
        cost("memory", "log2, exp2 on 10^8 elements", cases(CORE[1:], size=MAX_SIZE), Versus(("copy",)), worst=1.25),
        cost(
            "memory-threads",
            "sin, log2, exp2 on 10^8 elements and two threads",
            cases(size=MAX_SIZE, threads=2),
            Versus(("copy-2",)),
            worst=1.15,
        ),
        cost("large", "float32 sin, cos up to 2^20", large, ordinary, worst=1.1),
        cost("sparse", "1% huge or special arguments", sparse, ordinary, worst=1.5),
        cost("unaligned", "arrays one element off a cache line", shifted, aligned, worst=1.2),
        cost("odd-address", "arrays one byte off", cases(offset=1), aligned, worst=1.2),
        cost("special", "all NaN, zeros, negatives or subnormals", special, ordinary, worst=3),
        *(
            cost(
                name,
                title,
                [replace(c, rounding=way) for c in nearest for way in DIRECTIONS],
                Relative(rounding=None),
                worst=1.25,
            )
            for name, title, nearest in directed
        ),
        SpeedTarget("startup", "import and first call", cases(), Startup(), worst=0.3, unit="seconds"),
    ]


def _in_numpy(functions: Iterable[str]) -> list[str]:
    return [name for name in functions if FUNCTIONS[name].find_in("numpy", np)]


def _on_avx2(target: SpeedTarget) -> SpeedTarget:
    cases = [replace(case, isa="avx2") for case in target.cases]
    mean, worst = _AVX2_LIMITS.get(target.name, (1, None))
    return replace(
        target, name=f"avx2-{target.name}", title=f"{target.title}, on AVX2", cases=cases, mean=mean, worst=worst
    )


def select(available: Sequence[SpeedTarget], names: Sequence[str], functions: Sequence[str] = ()) -> list[SpeedTarget]:
    """Returns the targets named, or all, cut down to some functions."""
    known = [target.name for target in available]
    for name in names:
        if name not in (*known, "all"):
            raise RequestError(f"unknown target {name!r}; the targets are {', '.join(known)}, or all")
    chosen = [target for target in available if target.name in names or "all" in names]
    if functions:
        cut = (replace(t, cases=[case for case in t.cases if case.function in functions]) for t in chosen)
        chosen = [target for target in cut if target.cases]
    if not chosen:
        raise RequestError(f"no case of {', '.join(names)} is about {', '.join(functions)}")
    return chosen
