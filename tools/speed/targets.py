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
from nolibm._analysis.bench.request import COMMON, CORE, WIDE
from nolibm._core.errors import RequestError
from nolibm._core.formats import FORMATS
from nolibm._math.functions import FAMILIES, FUNCTIONS
from tools.speed.judge import Comparison, Relative, SpeedTarget, Startup, Versus

ROUNDED = ("sin", "cos", "exp2", "exp", "log2", "log")
SPECIAL = (
    *("asinh", "acosh", "atanh", "erfc", "lgamma", "tgamma", "hypot", "tanpi", "asinpi", "acospi", "atanpi", "atan2pi"),
    *("exp2m1", "log2p1", "erfinv", "ndtr", "ndtri"),
)
ACTIVATIONS = ("gelu", "silu", "softplus")
EXACT = [function.name for family in FAMILIES.values() if family.title == "Exact" for function in family.functions]
_UNMATCHED = (*ACTIVATIONS, "gelu_tanh", "logaddexp", "exp10m1", "log10p1")  # by any vector library
INEXACT = [name for name in FUNCTIONS if name not in EXACT]
NARROW = ("float16", "bfloat16")

_ACCURATE = ("mkl-ha", "svml-ha", "sleef-u10")
_FAST = ("mkl-la", "svml", "sleef-u35", "libmvec")
_PYTHON = ("numpy", "torch")


def targets(hard_cases: Path | None = None, **settings: Any) -> list[SpeedTarget]:
    """Returns every target. `settings` go to each case. One with neither `mean` nor `worst` is only reported."""

    def cases(functions: Iterable[str] = CORE, formats: Iterable[str] = WIDE, **own: Any) -> list[Case]:
        return [Case(function, fmt, **settings | own) for function, fmt in product(functions, formats)]

    def versus(peers: tuple[str, ...], chosen: Iterable[Case]) -> tuple[Comparison, ...]:
        return tuple(Versus(case, peers) for case in chosen)

    def relative(chosen: Iterable[Case], **usual: Any) -> tuple[Comparison, ...]:
        return tuple(Relative(case, replace(case, **usual)) for case in chosen)

    in_intel = [name for name in INEXACT if name not in _UNMATCHED]
    others = [name for name in in_intel if name not in COMMON]

    def tiers(**own: Any) -> list[SpeedTarget]:
        huge = cases(["sin"], arguments="huge", **own)
        return [
            SpeedTarget("ulp1", "sin, log2, exp2 at ulp=1", versus(_ACCURATE, cases(**own)), 1.15, 0.9),
            SpeedTarget("ulp3.5", "sin, log2, exp2 at ulp=3.5", versus(_FAST, cases(ulp=3.5, **own)), 1.1, 0.9),
            SpeedTarget("common", "15 common functions at ulp=1", versus(_ACCURATE, cases(COMMON, **own)), 1.65, 1.15),
            SpeedTarget(
                "common-ulp3.5", "15 common functions at ulp=3.5", versus(_FAST, cases(COMMON, ulp=3.5, **own)), 1.4, 1
            ),
            SpeedTarget("others", "the other functions at ulp=1", versus(_ACCURATE, cases(others, **own)), worst=0.95),
            SpeedTarget(
                "others-ulp3.5",
                "the other functions at ulp=3.5",
                versus(_FAST, cases(others, ulp=3.5, **own)),
                worst=0.95,
            ),
            SpeedTarget(
                "rounded-sleef",
                "15 common functions at ulp=0.5",
                versus(("sleef-u10",), cases(COMMON, ulp=0.5, **own)),
                1.3,
                0.7,
            ),
            SpeedTarget("huge", "sin of huge arguments", versus(_ACCURATE, huge), 2, 2),
            SpeedTarget("narrow", "float16 and bfloat16", versus(_PYTHON, cases(formats=NARROW, **own)), 1.7, 1),
        ]

    on_avx2 = [
        replace(target, name=f"avx2-{target.name}", title=f"{target.title}, on AVX2", **_on_avx2(target))
        for target in (tiers(isa="avx2") if isa.AVX2 in isa.supported() else [])
    ]
    every_tier = cases() + cases(ulp=3.5) + cases(formats=NARROW)
    shifted = [replace(case, offset=FORMATS[case.format].bits // 8) for case in every_tier]
    special = [replace(c, arguments=kind) for c in every_tier for kind in ("nan", "zeros", "negatives", "subnormals")]
    threaded = cases(["sin"], ["float64"], size=MAX_SIZE, threads=2)
    sizes = [case for power in range(0, 9, 2) for case in cases(["sin"], ["float32"], size=10**power)]
    rounded = cases(ROUNDED, ulp=0.5)
    hard = [c.reading(hard_cases) for c in cases(ROUNDED, ["float64"], ulp=0.5)] if hard_cases else []
    hard = [case for case in hard if Path(case.inputs or "").exists()]
    sparse = [c for kind in ("mixed", "sprinkled") for c in cases(COMMON, arguments=kind)]
    large = [c for ulp in (1, 3.5) for c in cases(["sin", "cos"], ["float32"], ulp=ulp, arguments="large")]
    in_numpy = [name for name in FUNCTIONS if FUNCTIONS[name].find_in("numpy", np)]
    activations = partial(cases, ACTIVATIONS, ("float32", "bfloat16"))
    cost = partial(SpeedTarget, unit="cost")
    return [
        SpeedTarget(
            "defaults", "sin, log2, exp2 as called by default", versus(("sleef-u10", *_PYTHON), cases()), 1.3, 1
        ),
        *tiers(),
        *on_avx2,
        SpeedTarget("library", "every function at ulp=1", versus(_ACCURATE, cases(in_intel)), 1, 0.7),
        SpeedTarget(
            "special-functions", "the rest of C23, and statistics", versus(_ACCURATE, cases(SPECIAL)), 1.3, 0.8
        ),
        SpeedTarget("activations", "gelu, silu, softplus at ulp=1", versus(("torch",), activations()), worst=1),
        SpeedTarget(
            "activations-ulp3.5", "gelu, silu, softplus at ulp=3.5", versus(("torch",), activations(ulp=3.5)), worst=1.5
        ),
        SpeedTarget(
            "exact", "the exact functions", versus(("numpy",), cases(n for n in EXACT if n in in_numpy)), worst=1
        ),
        SpeedTarget(
            "library-python",
            "every inexact function of NumPy's",
            versus(_PYTHON, cases(n for n in INEXACT if n in in_numpy)),
        ),
        SpeedTarget("library-ulp3.5", "every function at ulp=3.5", versus(_FAST, cases(in_intel, ulp=3.5))),
        SpeedTarget("rounded", "sin, cos, exp, exp2, log, log2 at ulp=0.5", versus(("glibc",), rounded), 5, 2),
        SpeedTarget(
            "rounded-svml", "correctly rounded float32", versus(("svml-cr",), cases(ROUNDED, WIDE[:1], ulp=0.5))
        ),
        SpeedTarget("hard-cases", "correctly rounded, only hard cases", versus(("glibc",), hard)),
        SpeedTarget("mixed", "sin with 1% huge arguments", versus(_ACCURATE, cases(["sin"], arguments="mixed"))),
        SpeedTarget("sizes", "float32 sin from 1 to 10^8 elements", versus(_PYTHON, sizes)),
        SpeedTarget("threads", "float64 sin on two threads", relative(threaded, threads=1), worst=1.7),
        cost("memory", "log2, exp2 on 10^8 elements", versus(("copy",), cases(CORE[1:], size=MAX_SIZE)), worst=1.25),
        cost(
            "memory-threads",
            "sin, log2, exp2 on 10^8 elements and two threads",
            versus(("copy-2",), cases(size=MAX_SIZE, threads=2)),
            worst=1.15,
        ),
        cost("large", "float32 sin, cos up to 2^20", relative(large, arguments="ordinary"), worst=1.1),
        cost("sparse", "1% huge or special arguments", relative(sparse, arguments="ordinary"), worst=1.5),
        cost("unaligned", "arrays one element off a cache line", relative(shifted, offset=0), worst=1.2),
        cost("odd-address", "arrays one byte off", relative(cases(offset=1), offset=0), worst=1.2),
        cost("special", "all NaN, zeros, negatives or subnormals", relative(special, arguments="ordinary"), worst=3),
        SpeedTarget("startup", "import and first call", tuple(map(Startup, cases())), worst=0.3, unit="seconds"),
    ]


def _on_avx2(target: SpeedTarget) -> dict[str, Any]:
    """Returns a target's limits on AVX2.

    Those for the whole library hold under each instruction set. The others need only be level there.
    """
    return {} if target.name.startswith(("common", "others", "rounded")) else {"mean": 1, "worst": None}


def select(available: Sequence[SpeedTarget], names: Sequence[str], functions: Sequence[str] = ()) -> list[SpeedTarget]:
    """Returns the targets named, or all, cut down to some functions."""
    known = [target.name for target in available]
    for name in names:
        if name not in (*known, "all"):
            raise RequestError(f"unknown target {name!r}; the targets are {', '.join(known)}, or all")
    chosen = [target for target in available if target.name in names or "all" in names]
    if functions:
        cut = (replace(t, comparisons=tuple(c for c in t.comparisons if c.case.function in functions)) for t in chosen)
        chosen = [target for target in cut if target.comparisons]
    if not chosen:
        raise RequestError(f"no case of {', '.join(names)} is about {', '.join(functions)}")
    return chosen
