"""The Numba type of a fused or fitted function, which a cache on disk must be able to store and recognise."""

import hashlib
import uuid
from collections.abc import Callable
from typing import Any

from numba import cloudpickle
from numba.core import types
from numba.extending import NativeValue, models, register_model, unbox

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Graph
from nolibm._runtime.elementwise import Elementwise

_known: dict[str, Any] = {}  # Numba keeps whatever it has compiled, so these are not freed either


class FunctionType(types.Function):  # type: ignore[misc]
    """A function's type, identified by what it computes.

    So Numba's cache serves another process, and never a changed function.
    """

    def __init__(self, templates: tuple[Any, ...], identity: str) -> None:
        super().__init__(templates)
        self.identity, self.name = identity, f"nolibm({identity})"

    @property
    def key(self) -> str:
        return self.identity

    def __reduce__(self) -> tuple[Any, ...]:
        return _find, (self.identity,)


class _Absent(types.Opaque):  # type: ignore[misc]
    """A function in the index of Numba's cache that this process has not met. It is written back as it was."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _find, (self.name,)


register_model(FunctionType)(models.OpaqueModel)
unbox(FunctionType)(lambda type, function, unboxing: NativeValue(unboxing.context.get_dummy_value()))  # it has no data


def function_type(function: Elementwise | Graph, overloaded: Callable[[], Any]) -> Any:
    """`overloaded` returns the type that Numba gives to an overload which calls the function."""
    identity = _identify(function)
    return _known.get(identity) or _known.setdefault(identity, FunctionType(overloaded().templates, identity))


def _find(identity: str) -> Any:
    return _known.get(identity) or _Absent(identity)


def _identify(function: Any) -> str:
    if isinstance(function, Graph):
        return function.digest
    # Its pickle holds its code and what it captures. Its graphs show what helpers from other modules do.
    try:
        digests = [function.graph(fmt).digest for fmt in (FLOAT32, FLOAT64)]
        return hashlib.sha256(cloudpickle.dumps((function._function, digests))).hexdigest()[:16]
    except Exception:  # whatever it raises on such operands; it is then compiled anew in each process
        return uuid.uuid4().hex
