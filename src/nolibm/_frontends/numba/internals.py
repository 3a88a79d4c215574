"""The parts of Numba that nolibm extends, although Numba offers no hook for them."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any

import numba

_OLDEST = (0, 62)


def find(path: str) -> Any:
    """A path such as "core.caching:Cache.save_overload" names a module of Numba's, and something in it."""
    try:
        return pkgutil.resolve_name(f"numba.{path}")
    except (ImportError, AttributeError):
        raise _refusal(f"it has no numba.{path.replace(':', '.')}") from None


def extend(methods: Mapping[str, Callable[..., Any]], also_needed: Iterable[str] = ()) -> None:
    """Replace each method by a function that takes the method as its first argument. An error changes nothing."""
    if numba.version_info.short < _OLDEST:
        raise _refusal(f"it is older than {_OLDEST[0]}.{_OLDEST[1]}")
    originals = {path: find(path) for path in (*methods, *also_needed)}
    for path, extension in methods.items():
        owner, _, name = path.rpartition(".")
        setattr(find(owner), name, _extended(originals[path], extension))


def _extended(original: Callable[..., Any], extension: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(original)(lambda *arguments, **options: extension(original, *arguments, **options))


def _refusal(reason: str) -> RuntimeError:
    return RuntimeError(
        f"nolibm cannot put its kernels into Numba {numba.__version__}, because {reason}. Nothing was changed; "
        "use another version of Numba, or call nolibm's functions in the compiled code"
    )
