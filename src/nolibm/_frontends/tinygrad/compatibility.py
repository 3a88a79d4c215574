"""Refusing a tinygrad that the plug-in would not reach, before anything in it is changed."""

import ast
import inspect
from functools import cache
from importlib import import_module, metadata, util
from pathlib import Path
from types import ModuleType

HOOKS = "nolibm._frontends.tinygrad.hooks"
_SERIES = "0.14"
_ADVICE = f'install one that fits with: pip install "tinygrad=={_SERIES}.*"'

# Replacing a global has an effect only while tinygrad still reads it: (module, reader, the globals that it reads).
_READERS = (
    ("tinygrad.codegen", "do_to_program", {"full_rewrite_to_sink", "pm_to_program"}),
    ("tinygrad.codegen", "full_rewrite_to_sink", {"get_transcendental_patterns"}),
    ("tinygrad.codegen", "to_program", {"to_program_cache", "do_to_program"}),
    ("tinygrad.engine.realize", "lower_and_compile", {"to_program_cache", "get_worker_pool"}),
    ("tinygrad.mixin.gradient", "compute_gradient", {"pm_gradient"}),
)


def load_hooks() -> ModuleType:
    """The module that does the installing. It and the modules below it import tinygrad's internals."""
    if (spec := util.find_spec("tinygrad")) is None:
        raise ImportError(f"nolibm.tinygrad needs tinygrad {_SERIES}; {_ADVICE}")
    try:
        version = metadata.version("tinygrad")
    except metadata.PackageNotFoundError:  # a source tree on the path, which only its contents can vouch for
        version = _SERIES
    # A clone's version number lags behind its code, so it too is judged by its contents.
    is_clone = spec.origin and (Path(spec.origin).parents[1] / "pyproject.toml").exists()
    if version.split(".")[:2] != _SERIES.split(".") and not is_clone:
        raise _mismatch(f"its version is {version}")
    try:
        for name, reader, read in _READERS:
            module = import_module(name)
            if unread := read - (_names_read(module).get(reader, set()) & vars(module).keys()):
                raise _mismatch(f"{name}.{reader} does not use {', '.join(sorted(unread))}")
        return import_module(HOOKS)
    except (ImportError, AttributeError, OSError) as error:
        raise _mismatch(str(error)) from error


def _mismatch(cause: str) -> RuntimeError:
    return RuntimeError(f"nolibm.tinygrad is written for tinygrad {_SERIES}, and this one differs: {cause}; {_ADVICE}")


@cache
def _names_read(module: ModuleType) -> dict[str, set[str]]:
    """The names that each function of a module reads.

    They come from the source, since tinygrad's decorators hide the functions that they wrap.
    """
    functions = (node for node in ast.parse(inspect.getsource(module)).body if isinstance(node, ast.FunctionDef))
    return {f.name: {node.id for node in ast.walk(f) if isinstance(node, ast.Name)} for f in functions}
