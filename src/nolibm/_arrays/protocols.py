"""Operands other than plain arrays: lists, subclasses, and the arrays of other libraries.

NumPy's own protocols serve most of them. `__array_ufunc__` keeps the labels of pandas and xarray, and is how a fused
function's traced values see a call; `__array_wrap__` keeps masks and subclasses.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from itertools import count, product
from typing import TYPE_CHECKING, Any, ClassVar, Self
from weakref import WeakValueDictionary

import numpy as np
from numpy import ndarray

from nolibm._arrays.mode import default_mode
from nolibm._arrays.operands import Kind, as_operand, check_holds
from nolibm._errors import OperandError
from nolibm._formats import BOOL, FLOAT64, TYPES, Type

if TYPE_CHECKING:
    from nolibm._arrays.call import Call

_PLAIN = frozenset({ndarray, float, int})


class Adapters:
    """The ways into `_integrations`, which sets them."""

    # For each class that NumPy's protocols cannot serve: its module, its name, and what applies a call to it.
    arrays: ClassVar[list[tuple[str, str, Callable[..., Any]]]] = []
    # For an exact class: what may serve a call of one such operand at once, and otherwise returns None.
    short_ways: ClassVar[dict[type, Callable[..., Any]]] = {}
    record_for_torch: ClassVar[Callable[..., Any]]


class Caller:
    """A function that keeps a call for each combination of options. torch.compile knows it by its key."""

    _key: str
    _calls: dict[Any, Call]
    _compiled_calls: list[Any]  # those that a compiled graph refers to

    def __new__(cls, *arguments: Any, **named: Any) -> Self:
        self = super().__new__(cls)
        self._key, self._calls, self._compiled_calls = str(next(_serial)), {}, []
        CALLERS[self._key] = self
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Machine code stays behind: the process that unpickles this compiles its own."""
        return {name: value for name, value in vars(self).items() if name not in Caller.__annotations__}

    def _find_call(self, *options: Any) -> Call:
        raise NotImplementedError


CALLERS: WeakValueDictionary[str, Caller] = WeakValueDictionary()
_serial = count()


class UfuncView:
    """A call, with the attributes that other libraries read from a ufunc.

    It keeps the Python numbers among the operands to itself, since pandas and Dask would make float64 arrays of them.
    """

    signature = None

    def __init__(self, call: Call, operands: Sequence[Any], outs: Sequence[Any] = ()) -> None:
        self.call = call
        self.__name__ = f"nolibm.{call.function.name}"  # given NumPy's name, pandas would run NumPy's function
        self._numbers = {k: x for k, x in enumerate(operands) if is_number(x)}
        self._kinds = [likely_kind(x) for x in operands]
        self._outs = [_types_in(y) for y in outs]
        self.nin = len(operands) - len(self._numbers)

    def with_numbers(self, arrays: Sequence[Any]) -> list[Any]:
        operands = list(arrays)
        for position, number in self._numbers.items():
            operands.insert(position, number)
        return operands

    def __call__(self, *arrays: Any, out: Any = None, where: Any = True) -> Any:
        results = self.call.elementwise().run(self.with_numbers(arrays), out, where)
        if out is None:  # pandas keeps out to itself, and would round the results into it
            for targets, y in zip(self._outs, results if isinstance(results, tuple) else (results,), strict=False):
                for target, result in product(targets, _types_in(y)):
                    check_holds(self.call.function.name, target.dtype, result)
        return results

    def __repr__(self) -> str:
        return self.__name__

    @property
    def nout(self) -> int:
        with default_mode():
            return self.call.function._count_results(self.call.operand_kinds(self._kinds))


def is_number(x: Any) -> bool:
    return type(x) in (int, float)


def _types_in(x: Any) -> list[Type]:
    """Those of an array, or of a table's columns."""
    dtypes = [x.dtype] if hasattr(type(x), "dtype") else x.dtypes if hasattr(type(x), "dtypes") else []
    names = (str(getattr(dtype, "numpy_dtype", dtype)).removeprefix("torch.") for dtype in dtypes)
    return [TYPES[name] for name in names if name in TYPES]


def likely_kind(x: Any) -> Kind:
    """Enough to trace a fused function, and so to count its results."""
    return type(x) if is_number(x) else BOOL if type(x) is bool else [*_types_in(x), FLOAT64][0]


def torch_is_compiling() -> bool:
    """Whether torch.compile is reading this code, rather than Python running it."""
    return "torch.compiler" in sys.modules and sys.modules["torch.compiler"].is_dynamo_compiling()


def are_plain(operands: Sequence[Any], out: Any, where: Any) -> bool:
    for x in operands:
        if type(x) not in _PLAIN:
            return False
    if type(out) is tuple:
        for y in out:
            if type(y) is not ndarray:
                return False
    elif out is not None and type(out) is not ndarray:
        return False
    return where is True or type(where) is ndarray


def dispatch(call: Call, operands: Sequence[Any], out: Any, where: Any) -> Any:
    outs = out if isinstance(out, tuple) else () if out is None else (out,)
    everything = (*operands, *outs, where)
    overriding = [x for x in everything if _override(x) is not ndarray.__array_ufunc__]
    for module, name, adapter in Adapters.arrays:
        kind = getattr(sys.modules.get(module), name, ())
        # A container such as xarray's goes first, and calls again with what it holds.
        first = any(isinstance(x, kind) for x in everything) and all(isinstance(x, kind) for x in overriding)
        if first and (results := adapter(call, operands, outs, where)) is not NotImplemented:
            return results
    if overriding:
        options = ({"out": outs} if outs else {}) | ({} if where is True else {"where": where})
        if all(map(is_number, operands)):  # a ufunc needs an input
            operands = [np.asarray(x) for x in operands]
        return _defer(UfuncView(call, operands, outs), overriding, [x for x in operands if not is_number(x)], options)
    with default_mode():
        plain = [as_operand(call.function.name, x) for x in operands]
    bare = tuple(y.view(ndarray) if isinstance(y, ndarray) else y for y in outs)
    if any(isinstance(x, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())) for x in operands):
        call = call.elementwise()
    results = call.run_plain(plain, bare or None, where)
    if isinstance(results, tuple):
        return tuple(_wrap(call, operands, y, outs[k] if outs else None, k) for k, y in enumerate(results))
    return _wrap(call, operands, results, outs[0] if outs else None, 0)


def _override(x: Any) -> Any:
    return getattr(type(x), "__array_ufunc__", ndarray.__array_ufunc__)


def _defer(view: UfuncView, overriding: list[Any], operands: Sequence[Any], options: dict[str, Any]) -> Any:
    """Ask each operand in turn, subclasses before their parents, as NumPy does."""
    for x in sorted(overriding, key=lambda x: any(type(x) in type(other).__mro__[1:] for other in overriding)):
        method = _override(x)
        if method and (result := method(x, view, "__call__", *operands, **options)) is not NotImplemented:
            return result
    names = " and ".join(dict.fromkeys(type(x).__name__ for x in overriding))
    raise OperandError(f"{view} cannot take {names}; pass NumPy arrays")


def _wrap(call: Call, operands: Sequence[Any], result: Any, out: Any, position: int) -> Any:
    """Give a result the class of `out`, or else of the operand that ranks highest."""
    owners = [x for x in (operands if out is None else [out]) if isinstance(x, ndarray) and type(x) is not ndarray]
    if not owners:
        return result if out is None else out
    owner = max(owners, key=lambda x: x.__array_priority__)
    whole = np.asarray(result) if out is None else out
    # A masked array joins the masks of these arguments, and would keep a lone one uncopied and unbroadcast.
    arguments = (*operands, np.broadcast_to(False, whole.shape))
    context: Any = UfuncView(call, arguments), arguments, position
    return owner.__array_wrap__(whole, context, False)
