"""The functions. Each folder here is a family, whose `__init__.py` holds their records."""

from importlib import import_module
from pathlib import Path

from nolibm._core.errors import RequestError
from nolibm._math.functions.record import Family, Function

__all__ = ["ALIASES", "FAMILIES", "FUNCTIONS", "Function", "folder_of", "parse_function"]

_FOLDERS = [path for path in Path(__file__).parent.iterdir() if (path / "__init__.py").exists()]
_FOUND: dict[Path, Family] = {folder: import_module(f"{__name__}.{folder.name}").FAMILY for folder in _FOLDERS}

FAMILIES = dict(sorted(_FOUND.items(), key=lambda item: (item[1].place, item[0])))
FUNCTIONS = {function.name: function for family in FAMILIES.values() for function in family.functions}
ALIASES = {alias: function.name for function in FUNCTIONS.values() for alias in function.aliases}


def parse_function(name: object) -> Function:
    key = name.strip().lower() if isinstance(name, str) else ""
    if function := FUNCTIONS.get(ALIASES.get(key, key)):
        return function
    raise RequestError(f"unknown function {name!r}; the functions are {', '.join(FUNCTIONS)}")


def folder_of(function: Function) -> Path:
    return Path(__file__).with_name(function.package.rpartition(".")[2])
