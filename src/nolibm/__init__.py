"""A math library built from nine primitive operations: no libm, the whole range, the same bits everywhere."""

import typing as _typing
from importlib import import_module as _import_module

from nolibm._core.ir import OpSet
from nolibm._core.locking import COMPILE_LOCK as _COMPILE_LOCK
from nolibm._frontends.api import functions as _functions
from nolibm._frontends.api.functions import *  # noqa: F403
from nolibm._frontends.api.graphs import Graph, graph
from nolibm._runtime.mode import default_mode as _default_mode

__all__ = ["Graph", "OpSet", "canary", "check", "emit", "fit", "fuse", "graph", "where"]
__all__ += ["audit", "install", "matmul", "mean", "sum", "uninstall"]
__all__ += _functions.__all__

# Tools, and the module that is imported when each is first used.
_TOOLS = {
    "audit": "_frontends.program.audit",
    "canary": "_frontends.canary",
    "check": "_analysis.check",
    "emit": "_frontends.emit",
    "fit": "_frontends.api.fitted",
    "fuse": "_frontends.api.fused",
    "install": "_frontends.program.switches",
    "matmul": "_frontends.api.products",
    "mean": "_frontends.api.sums",
    "sum": "_frontends.api.sums",
    "uninstall": "_frontends.program.switches",
    "where": "_frontends.api.fused",
}

if _typing.TYPE_CHECKING:
    from nolibm import numpy as numpy
    from nolibm import scipy as scipy
    from nolibm._analysis.check import check
    from nolibm._frontends.api.fitted import fit
    from nolibm._frontends.api.fused import fuse, where
    from nolibm._frontends.api.products import matmul
    from nolibm._frontends.api.sums import mean, sum
    from nolibm._frontends.canary import canary
    from nolibm._frontends.emit import emit
    from nolibm._frontends.program.audit import audit
    from nolibm._frontends.program.switches import install, uninstall
else:

    def __getattr__(name):
        if name in ("numpy", "scipy"):
            with _COMPILE_LOCK:
                return _import_module(f"nolibm.{name}")
        if name not in _TOOLS:
            raise AttributeError(f"module 'nolibm' has no attribute {name!r}")
        with _COMPILE_LOCK, _default_mode():
            tool = getattr(_import_module(f"nolibm.{_TOOLS[name]}"), name)
        if name in ("canary", "check", "emit"):  # they round in Python, which another library's mode would disturb
            tool = _default_mode()(tool)
            tool.__module__ = __name__  # where pickle finds it
        return globals().setdefault(name, tool)

    def __dir__():
        return sorted({*globals(), *_TOOLS})
