"""From the words on a command line to cases."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from nolibm._analysis.bench import isa, peers
from nolibm._analysis.bench.cases import MAX_SIZE, Agenda, Case
from nolibm._core.errors import RequestError
from nolibm._core.formats import FORMATS, parse_format
from nolibm._core.ir import OpSet
from nolibm._math.functions import FUNCTIONS, parse_function

MAX_CASES = 2000
CORE, WIDE = ("sin", "log2", "exp2"), ("float32", "float64")  # what is timed unless others are named
_SWEEP = [str(10**power) for power in range(len(str(MAX_SIZE)))]

OptionWords = Iterable[str] | None


def split_words(words: OptionWords) -> list[str]:
    return [part.strip().lower() for word in words or () for part in word.split(",")]


def _number(word: str) -> float:
    if not math.isfinite(value := float(word)):
        raise ValueError(word)
    return value


def _whole(word: str) -> int:
    if not (value := _number(word)).is_integer():
        raise ValueError(word)
    return int(value)


def _values(option: str, words: list[str], parse: Callable[[str], Any]) -> list[Any]:
    try:
        return list(dict.fromkeys(map(parse, words)))
    except RequestError:
        raise
    except ValueError:
        wanted = "whole numbers" if parse is _whole else "numbers"
        raise RequestError(f"--{option} takes {wanted}, with commas between them, not {','.join(words)!r}") from None


@dataclass(frozen=True)
class BenchRequest:
    """What was asked for. `settings` has the values given for each field of a case, and none of the defaults."""

    functions: list[str]
    settings: dict[str, list[Any]]
    peers: list[str]
    inputs: Path | None

    @classmethod
    def parse(
        cls,
        functions: OptionWords,
        settings: Mapping[str, OptionWords],
        ops: OpSet,
        peers: OptionWords,
        inputs: Path | None,
    ) -> BenchRequest:
        parsers: dict[str, Callable[[str], Any]] = {
            "format": lambda word: parse_format(word).name,
            "ulp": _number,
            "arguments": str,
            "isa": lambda word: isa.choose(word).name,
        }
        words = {name: split_words(given) for name, given in settings.items()}
        words["size"] = [size for word in words["size"] for size in (_SWEEP if word == "sweep" else [word])]
        values = {name: _values(name, given, parsers.get(name, _whole)) for name, given in words.items() if given}
        if inputs and "arguments" in values:
            raise RequestError("give --inputs or --arguments, not both")
        named = [name for word in split_words(functions) for name in (FUNCTIONS if word == "all" else [word])]
        names = [parse_function(name).name for name in named]
        return cls(list(dict.fromkeys(names)), values | {"ops": [str(ops)]}, split_words(peers), inputs)

    def plan(self) -> Agenda:
        """Every combination of the settings."""
        axes: dict[str, Sequence[Any]] = {
            "function": self.functions or CORE,
            "format": WIDE,
            **self.settings,
        }
        if (count := math.prod(map(len, axes.values()))) > MAX_CASES:
            raise RequestError(f"these settings make {count:,} cases, and one run takes at most {MAX_CASES:,}")
        cases = [Case(**dict(zip(axes, values, strict=True))) for values in product(*axes.values())]
        if self.inputs:
            cases = [replace(case, **case.reading(self.inputs)) for case in cases]
        return {case: peers.select(self.peers or ["default"], FORMATS[case.format], case.ulp) for case in cases}
