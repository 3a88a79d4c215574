"""The plug-in as a switch like the others. It loads tinygrad's internals only once they have been checked."""

import sys
from typing import Any

from nolibm._core.ir import Accuracy
from nolibm._frontends.tinygrad.compatibility import HOOKS, load_hooks


def install(ulp: Any, exclude: Any, atol: Any = None, rtol: Any = None, force: bool = False) -> None:
    load_hooks().install(Accuracy.parse(ulp, atol, rtol), force, exclude)


def switch_to(setting: None) -> None:
    if hooks := sys.modules.get(HOOKS):
        hooks.switch_to(setting)
