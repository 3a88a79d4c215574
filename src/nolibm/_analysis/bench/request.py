"""Turns the words on a command line into cases."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from nolibm._analysis.bench import isa
from nolibm._analysis.bench.cases import MAX_SIZE, Case, Plan
from nolibm._analysis.bench.peers import select
from nolibm._core.errors import RequestError
from nolibm._core.formats import FORMATS, parse_format
from nolibm._core.ir import OpSet
from nolibm._math.catalog import best_ulp
from nolibm._math.functions import FUNCTIONS, parse_function

MAX_CASES = 2000
CORE, WIDE = ("sin", "log2", "exp2"), ("float32", "float64")  # what is timed unless others are named
COMMON = "sin cos tan asin atan exp exp2 expm1 log log2 log1p sinh tanh erf cbrt".split()
_SWEEP = [str(10**power) for power in range(len(str(MAX_SIZE)))]

OptionWords = Iterable[str] | None


def split_words(words: OptionWords) -> list[str]:
    return [part.strip().lower() for word in words or () for part in word.split(",")]


def parse_functions(words: OptionWords) -> list[str]:
    named = [name for word in split_words(words) for name in (FUNCTIONS if word == "all" else [word])]
    return list(dict.fromkeys(parse_function(name).name for name in named))


def plan(
    functions: OptionWords, settings: Mapping[str, OptionWords], ops: OpSet, peers: OptionWords, inputs: Path | None
) -> Plan:
    """Returns a case for every combination of the settings, which are keyed by the fields of `Case`."""
    words = {name: split_words(given) for name, given in settings.items()}
    words["size"] = [size for word in words["size"] for size in (_SWEEP if word == "sweep" else [word])]
    if inputs and words["arguments"]:
        raise RequestError("give --inputs or --arguments, not both")
    axes: dict[str, Sequence[Any]] = {"function": parse_functions(functions) or CORE, "format": WIDE, "ops": [str(ops)]}
    axes |= {name: _values(name, given) for name, given in words.items() if given}
    if (count := math.prod(map(len, axes.values()))) > MAX_CASES:
        raise RequestError(f"these settings make {count:,} cases, and one run takes at most {MAX_CASES:,}")
    cases = [Case(**dict(zip(axes, values, strict=True))) for values in product(*axes.values())]
    if not words.get("ulp"):  # the default is a function's own bound, if it has one
        cases = [replace(case, ulp=best_ulp(FUNCTIONS[case.function], FORMATS[case.format], 1.0)) for case in cases]
    if inputs:
        cases = [case.reading(inputs) for case in cases]
    return {case: select(split_words(peers) or ["default"], FORMATS[case.format], case.ulp) for case in cases}


def _values(option: str, words: list[str]) -> list[Any]:
    """Returns the distinct values that an option's words stand for."""
    parsers: dict[str, Callable[[str], Any]]
    parsers = {
        "format": lambda word: parse_format(word).name,
        "isa": lambda word: isa.choose(word).name,
        "arguments": str,
    }
    return list(dict.fromkeys(map(parsers.get(option, partial(_number, option)), words)))


def _number(option: str, word: str) -> float:
    with suppress(ValueError):
        if option == "ulp" and math.isfinite(float(word)):
            return float(word)
        if float(word).is_integer():
            return int(float(word))
    wanted = "numbers" if option == "ulp" else "whole numbers"
    raise RequestError(f"--{option} takes {wanted}, with commas between them, not {word!r}")
