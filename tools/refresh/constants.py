"""The generator: it runs a `fits.py`, and gives the text of the `constants.json` beside it."""

import json
from importlib import import_module
from pathlib import Path
from typing import Any

import gmpy2

from nolibm._math.constants.minimax import PRECISION

PACKAGE = Path(__file__).parents[2] / "src" / "nolibm"


def folders() -> list[Path]:
    """Returns the folders with a `fits.py`: the blocks', and then the families'."""
    return sorted(path.parent for path in PACKAGE.glob("_math/*/*/fits.py"))


def constants_text(folder: Path) -> str:
    fits = import_module(f"nolibm._math.{folder.parent.name}.{folder.name}.fits")
    with gmpy2.context(precision=PRECISION):
        return as_text({key: record._asdict() for key, record in sorted(fits.constants())})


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
