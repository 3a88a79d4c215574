"""Calls a function in a new process, for settings that libraries read only as they load."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from nolibm._core.errors import NolibmError

T = TypeVar("T")


def isolated(environment: dict[str, str], function: Callable[..., T], *arguments: Any) -> T:
    """Returns the function's result, or raises its refusal. It must belong to a module that can be imported."""
    command = [sys.executable, "-P", "-c", f"import {__name__} as m; m._serve()"]
    request = pickle.dumps((function, arguments))
    child = subprocess.run(command, input=request, stdout=subprocess.PIPE, env=os.environ | environment, check=True)
    answer: T | NolibmError = pickle.loads(child.stdout)
    if isinstance(answer, NolibmError):
        raise answer
    return answer


def _serve() -> None:
    with os.fdopen(os.dup(1), "wb") as parent:
        os.dup2(2, 1)  # whatever a library prints must not reach the answer
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            pickle.dump(function(*arguments), parent)
        except NolibmError as error:
            pickle.dump(error, parent)
