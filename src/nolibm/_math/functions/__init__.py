"""The functions. Each folder here is a family, whose `__init__.py` holds their records.

The family `complex` has records of another kind, and `COMPLEX` lists those.
"""

from importlib import import_module
from pathlib import Path

from nolibm._core.errors import RequestError
from nolibm._math.functions.complex import COMPLEX, ComplexFunction
from nolibm._math.functions.record import Family, Function

__all__ = [
    "ALIASES",
    "COMPLEX",
    "FAMILIES",
    "FUNCTIONS",
    "ComplexFunction",
    "Function",
    "folder_of",
    "parse_function",
    "parse_name",
]

_FOLDERS = [
    path for path in Path(__file__).parent.iterdir() if (path / "__init__.py").exists() and path.name != "complex"
]
_FOUND: dict[Path, Family] = {folder: import_module(f"{__name__}.{folder.name}").FAMILY for folder in _FOLDERS}

FAMILIES = dict(sorted(_FOUND.items(), key=lambda item: (item[1].place, item[0])))
FUNCTIONS = {function.name: function for family in FAMILIES.values() for function in family.functions}
ALIASES = {alias: function.name for function in FUNCTIONS.values() for alias in function.aliases}


def parse_name(name: object) -> str:
    """Returns the library's own name for a real or a complex function."""
    key = name.strip().lower() if isinstance(name, str) else ""
    if (key := ALIASES.get(key, key)) in FUNCTIONS or key in COMPLEX:
        return key
    raise RequestError(f"unknown function {name!r}; the functions are {', '.join({**FUNCTIONS, **COMPLEX})}")


def parse_function(name: object) -> Function:
    if (key := parse_name(name)) not in FUNCTIONS:
        raise RequestError(f"{key} is a complex function, whose formats are complex64 and complex128")
    return FUNCTIONS[key]


def folder_of(function: Function) -> Path:
    return Path(__file__).with_name(function.package.rpartition(".")[2])
