"""The generator: it runs a `fits.py`, and gives the text of the `constants.json` beside it."""

import json
from contextlib import suppress
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

import gmpy2

from nolibm._math.constants import Search, read
from nolibm._math.constants.minimax import PRECISION

PACKAGE = Path(__file__).parents[2] / "src" / "nolibm"
OUTCOMES = Path(__file__).parents[2] / "evidence" / "searches"  # written by `tools/tuning/search.py`

Point: TypeAlias = dict[str, Any]
"""This is a value for each axis of a search."""


def folders() -> list[Path]:
    """Returns the folders with a `fits.py`: the blocks', and then the families'."""
    return sorted(path.parent for path in PACKAGE.glob("_math/*/*/fits.py"))


def constants_text(folder: Path) -> str:
    return as_text(records(folder, entries(folder)))


def entries(folder: Path) -> dict[str, Any]:
    """Returns each record, or the `Search` that stands for it."""
    fits = import_module(f"nolibm._math.{folder.parent.name}.{folder.name}.fits")
    with gmpy2.context(precision=PRECISION):
        return dict(sorted(fits.constants()))


def records(folder: Path, found: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Returns the fields of each entry. One that is searched is fitted with the stored choice."""
    return {
        key: fitted(entry, choice(folder, key, entry)) if isinstance(entry, Search) else entry._asdict()
        for key, entry in found.items()
    }


def outcomes_file(folder: Path) -> Path:
    return OUTCOMES / folder.parent.name / f"{folder.name}.json"


def stored_choice(folder: Path, key: str) -> Point | None:
    stored: Point | None = read(outcomes_file(folder)).get(key, {}).get("choice")
    return stored


def choice(folder: Path, key: str, search: Search) -> Point:
    """Returns the stored choice if it still lies on the axes, and otherwise the first point that can be fitted."""
    points = [dict(zip(search.axes, values, strict=True)) for values in product(*search.axes.values())]
    if (stored := stored_choice(folder, key)) and stored in points:
        return stored
    for point in points:
        with suppress(ArithmeticError):
            fitted(search, point)
            return point
    raise ArithmeticError(f"{key} cannot be fitted at any point of its axes")


def fitted(search: Search, point: Point) -> dict[str, Any]:
    with gmpy2.context(precision=PRECISION):
        return dict(search.fit(**point)._asdict())


def as_text(entries: dict[str, dict[str, Any]]) -> str:
    """Writes JSON with one field a line, and floats in hexadecimal."""

    def entry(key: str, fields: dict[str, Any]) -> str:
        lines = (f"\n  {json.dumps(name)}: {json.dumps(_encode(value))}" for name, value in fields.items())
        return f" {json.dumps(key)}: {{{','.join(lines)}}}"

    return "{\n" + ",\n".join(entry(*item) for item in entries.items()) + "\n}\n"


def _encode(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_encode(item) for item in value]
    if isinstance(value, float):
        mantissa, mark, exponent = value.hex().partition("p")
        return mantissa.rstrip("0").rstrip(".") + mark + exponent
    if not isinstance(value, int):
        raise TypeError(f"a constant must be an int, a float or a list of them, not {value!r}; round it to its format")
    return value
