"""Making Numba compile `math`, NumPy's ufuncs and `**` to nolibm's kernels. Only its JIT for the CPU is changed."""

from functools import cache
from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock

from nolibm._frontends.numba import caches, setting
from nolibm._frontends.numba.caches import Method
from nolibm._frontends.numba.calls import redirect
from nolibm._frontends.numba.functions import FORMULAS, KNOWN_NAMES, TAKEN
from nolibm._frontends.numba.internals import extend
from nolibm._frontends.setting import Setting
from nolibm._frontends.switch import parse_exclude, parse_tier
from nolibm._math.functions import FUNCTIONS


def install(ulp: Any, exclude: Any) -> None:
    excluded = parse_exclude(exclude, KNOWN_NAMES)
    tier = parse_tier(ulp, ((name, FUNCTIONS[name]) for name in TAKEN if name not in excluded))
    switch_to(Setting(tier, excluded))


def switch_to(new: Setting | None) -> None:
    """Install the switch, or remove it for None."""
    with global_compiler_lock:
        if new is not None:
            _extend_numba()
        caches.change_setting(new)


@cache
def _extend_numba() -> None:
    own = {"core.codegen:JITCodeLibrary.add_ir_module": _add_module, "core.cpu:CPUContext.get_ufunc_info": _ufunc_loops}
    extend(own | caches.EXTENSIONS, caches.ALSO_NEEDED)


def _add_module(add_ir_module: Method, library: Any, module: Any) -> None:
    entries = redirect(module, library, setting.current) if setting.current else []
    add_ir_module(library, module)
    for entry in entries:
        entry.add_to(library, "linkonce_odr")


def _ufunc_loops(get_ufunc_info: Method, context: Any, ufunc: Any) -> Any:
    """In place of a formula of Numba's, call the function by name. That call is then redirected like any other."""
    loops, name = get_ufunc_info(context, ufunc), ufunc.__name__
    if not setting.current or name not in FORMULAS or name in setting.current.excluded or context.aot_mode:
        return loops

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        prototype, symbol = ir.FunctionType(kind, [kind] * ufunc.nin), f"{name}f" if kind == ir.FloatType() else name
        return builder.call(cgutils.get_or_insert_function(builder.module, prototype, symbol), arguments)

    return loops | {f"{letter * ufunc.nin}->{letter}": call for letter in "fd"}
