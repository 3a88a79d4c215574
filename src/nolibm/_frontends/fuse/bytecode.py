"""The names that a Python function's code uses, with those of the functions defined inside it."""

import dis
from collections.abc import Iterator, Sequence
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

_READS_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
_READS_CELL = ("LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF")
_READS_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")


class Names(NamedTuple):
    globals: frozenset[str]  # those that it reads
    cells: frozenset[str]
    attributes: frozenset[str]
    modules: frozenset[str]  # those that it imports
    assigned: frozenset[str]  # globals
    tallies: frozenset[str]  # variables that occur only as in `n += 1` or `log.append(x)`
    matches_classes: bool  # such a pattern reads attributes that no instruction names


@lru_cache(maxsize=1024)
def names_in(code: CodeType) -> Names:
    steps = list(_instructions(code))

    def named(*kinds: str) -> frozenset[str]:
        return frozenset(step.argval for step in steps if step.opname in kinds)

    reads = [k for k, step in enumerate(steps) if step.opname in (*_READS_GLOBAL, *_READS_CELL)]
    used = {steps[k].argval for k in reads if not _only_tallies(steps[k : k + 4])}
    return Names(
        named(*_READS_GLOBAL),
        named(*_READS_CELL),
        named(*_READS_ATTRIBUTE),
        named("IMPORT_NAME"),
        named("STORE_GLOBAL"),
        named(*_READS_GLOBAL, *_READS_CELL) - used,
        bool(named("MATCH_CLASS")),
    )


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _only_tallies(steps: Sequence[dis.Instruction]) -> bool:
    """Whether these instructions, of which the first reads a variable, do no more than add to it."""
    match [(step.opname, step.argval) for step in steps]:
        case [_, ("LOAD_ATTR" | "LOAD_METHOD", "append"), *_]:
            return True
        case [
            (_, name),
            ("LOAD_CONST" | "LOAD_SMALL_INT", _),
            ("BINARY_OP", _),
            ("STORE_GLOBAL" | "STORE_DEREF", stored),
        ]:
            return bool(name == stored)
    return False
