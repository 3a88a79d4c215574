"""A math library built from nine primitive operations: no libm, the whole range, the same bits everywhere."""

import typing as _typing
from importlib import import_module as _import_module

from nolibm import _integrations  # noqa: F401 (it tells the arrays of other libraries where to go)
from nolibm._arrays import api as _api
from nolibm._arrays.api import *  # noqa: F403
from nolibm._arrays.mode import default_mode as _default_mode
from nolibm._catalog import graph
from nolibm._ir import Graph, OpSet
from nolibm._locking import COMPILE_LOCK as _COMPILE_LOCK

__all__ = ["Graph", "OpSet", "canary", "check", "emit", "fit", "fuse", "graph", "where"]
__all__ += _api.__all__

# Tools, and the module that is imported when each is first used.
_TOOLS = {"canary": "_canary", "check": "_verify", "emit": "_emit", "fit": "_fit", "fuse": "_fuse", "where": "_fuse"}

if _typing.TYPE_CHECKING:
    from nolibm import numpy as numpy
    from nolibm._canary import canary
    from nolibm._emit import emit
    from nolibm._fit import fit
    from nolibm._fuse import fuse, where
    from nolibm._verify import check
else:

    def _in_default_mode(tool):
        """Constants are rounded in Python, which another library's floating-point mode would disturb."""
        guarded = _default_mode()(tool)
        guarded.__module__ = __name__  # where pickle finds it
        return guarded

    def __getattr__(name):
        if name == "numpy":
            with _COMPILE_LOCK:
                return _import_module("nolibm.numpy")
        if name not in _TOOLS:
            raise AttributeError(f"module 'nolibm' has no attribute {name!r}")
        with _COMPILE_LOCK, _default_mode():
            tool = getattr(_import_module(f"nolibm.{_TOOLS[name]}"), name)
        return globals().setdefault(name, tool if _TOOLS[name] == "_fuse" else _in_default_mode(tool))

    def __dir__():
        return sorted({*globals(), *_TOOLS})

    graph = _in_default_mode(graph)
