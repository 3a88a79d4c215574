"""Replacing the inner loops of the ufuncs of `scipy.special`, as the NumPy switch does with NumPy's."""

from functools import cache, partial
from typing import Any

import numpy as np
from scipy import special

from nolibm._codegen.llvm.machine import host
from nolibm._core.formats import OPERAND_TYPES
from nolibm._core.ir import Graph
from nolibm._core.locking import COMPILE_LOCK
from nolibm._core.ufunc import Loop
from nolibm._frontends.fuse.scipy_names import function_of
from nolibm._frontends.numpy.lazy import keep_for_ever, lazy_loop, probed
from nolibm._frontends.scipy.reporting import reporting_loop
from nolibm._frontends.setting import Setting
from nolibm._frontends.switch import parse_exclude, parse_tier
from nolibm._math.functions import Function
from nolibm._runtime.kernels import Kernel

_originals: dict[Loop, int] = {}


@cache
def served() -> dict[Loop, Function]:
    """Returns each loop that the switch replaces, with the function that it is made of."""
    ufuncs = {each for each in vars(special._ufuncs).values() if isinstance(each, np.ufunc)}
    found: dict[Loop, Function] = {}
    for ufunc in sorted(ufuncs, key=lambda each: each.__name__):
        if function := function_of(ufunc.__name__):
            real = [types for types in ufunc.types if types[-1] in "fd" and "g" not in types.lower()]
            # Beside a loop for integers, the others are deprecated: they truncate their arguments, with a warning.
            with_integers = [types for types in real if not set(types) <= set("fd->")]
            found |= {Loop(ufunc, types): function for types in with_integers or real}
    return found


def install(ulp: Any, exclude: Any = ()) -> None:
    """The name of one of nolibm's functions excludes every ufunc that is made of it."""
    names: dict[str, list[str]] = {}
    for loop, function in served().items():
        for name in (loop.ufunc.__name__, function.name):
            names.setdefault(name, []).append(loop.ufunc.__name__)
    excluded = parse_exclude(exclude, names)
    functions = {(f.name_in("scipy"), f) for loop, f in served().items() if loop.ufunc.__name__ not in excluded}
    switch_to(Setting(parse_tier(ulp, functions), excluded))


def switch_to(setting: Setting | None) -> None:
    """Install the switch, or remove it for None."""
    with COMPILE_LOCK:
        if setting and not _originals:
            for ufunc in (special.erf, special.erfinv):  # SciPy makes its ufuncs in two ways
                probed(Loop(ufunc, "d->d"))
            _originals.update({loop: loop.address() for loop in served()})
        for loop, original in _originals.items():
            if setting and loop.ufunc.__name__ not in setting.excluded:
                loop.replace(_replacement(loop, setting.ulp))
            else:
                loop.replace(original)


@cache
def _replacement(loop: Loop, ulp: float) -> int:
    return lazy_loop(partial(_compile, loop, ulp))


def _compile(loop: Loop, ulp: float) -> int:
    def graph() -> Graph:
        from nolibm._frontends.fuse.scipy_vocabulary import apply_special
        from nolibm._frontends.fuse.switched import switched_graph

        types = [OPERAND_TYPES[dtype.name] for dtype in loop.dtypes[:-1]]
        return switched_graph(lambda t, *operands: apply_special(t, loop.ufunc, operands), types, ulp)

    kernel = Kernel.find(("scipy", loop.ufunc.__name__, loop.types, ulp), lambda: reporting_loop(graph(), host()))
    code = kernel.place({"original": _originals[loop]})
    return keep_for_ever(code)
