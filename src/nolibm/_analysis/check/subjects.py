"""The implementations under test: ours, a known library's, or anyone's array function."""

import importlib
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from nolibm._analysis import user_code
from nolibm._analysis.check.reference import widen
from nolibm._analysis.check.samples import Batch
from nolibm._analysis.check.symbols import is_symbol, load_symbol
from nolibm._analysis.check.wide import Reference
from nolibm._core.errors import NolibmError, OperandError, RequestError
from nolibm._core.formats import FLOAT64, INT32, Array, Format, Type
from nolibm._core.ir import Graph, OpSet
from nolibm._core.ir.accuracy import Accuracy
from nolibm._math.functions import FUNCTIONS
from nolibm._runtime.elementwise import Elementwise
from nolibm._runtime.kernels import compile_graph

_SMALLEST_CALL = 1 << 12


@dataclass(frozen=True)
class Subject:
    """A subject is an array function under test, with the bound that it is held to."""

    name: str
    function: Callable[..., Any]
    fmt: Format
    bound: Accuracy
    results: tuple[Type | None, ...] = (None,)
    """Each result has its type here, or None if that is the format."""
    constants: tuple[float, ...] = ()
    """The function may change its method at these inputs."""
    one_thread: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock, compare=False)

    def __call__(self, batch: Batch) -> list[Array]:
        """Calls the function, and returns one array for each result."""
        with np.errstate(all="ignore"):
            if isinstance(self.function, np.ufunc):
                values = self._guarded(batch)
            else:
                with self.lock:  # nothing says that it is safe in threads, or leaves its arguments alone
                    values = self._guarded(tuple(x.copy() for x in batch))
        if len(self.results) == 1:
            values = [values]
        elif not isinstance(values, tuple | list) or len(values) != len(self.results):
            raise OperandError(f"{self.name} must return a tuple of {len(self.results)} arrays")
        return [self._accept(value, type, batch[0].shape) for value, type in zip(values, self.results, strict=True)]

    def _guarded(self, batch: Batch) -> Any:
        try:
            return self.function(*batch)
        except NolibmError:
            raise
        except Exception as error:
            arrays = " and ".join(f"a {self.fmt} array" for _ in batch)
            raise RequestError(f"{self.name} failed on {arrays}: {type(error).__name__}: {error}") from error

    def _accept(self, value: Any, type: Type | None, shape: tuple[int, ...]) -> Array:
        array = np.asarray(value)
        if array.shape != shape:
            raise OperandError(f"{self.name} returned shape {array.shape} for arguments of shape {shape}")
        if array.dtype.kind != "i" if type and type.is_integer else array.dtype != (type or self.fmt).dtype:
            raise OperandError(
                f"{self.name} returned {array.dtype} for {self.fmt} arguments; "
                f"round its result with .astype, or check it in another format"
            )
        return array


def from_graph(graph: Graph, fmt: Format, bound: Accuracy, name: str) -> Subject:
    if {*graph.input_types, *graph.output_types} - {INT32} != {fmt}:
        raise RequestError(f"{graph!r} is not a function from {fmt} to {fmt}")
    results = tuple(None if type is fmt else type for type in graph.output_types)
    return Subject(name, compile_graph(graph), fmt, bound, results, _constants(graph, fmt))


def _constants(graph: Graph, fmt: Format) -> tuple[float, ...]:
    """Returns the graph's possible thresholds. Each is a float constant, or the bit pattern of one."""
    constants = [node for node in graph.every_node() if node.op == "const"]
    floats = [node.type.decode(node.bits) for node in constants if node.type.kind == "float"]
    return (*floats, *(fmt.decode(node.bits) for node in constants if node.type.bits == fmt.bits))


Finder = Callable[[object], Any]
"""A finder finds a library's function in one of its modules."""


def _numpy(find: Finder, fmt: Format) -> Any:
    return find(np)


def _torch(find: Finder, fmt: Format) -> Any:
    import torch

    function, dtype = find(torch), getattr(torch, fmt.name)

    def tensor(x: Array) -> Any:
        return torch.from_numpy(x) if x.dtype.kind in "ic" else torch.from_numpy(x.view(fmt.signed.dtype)).view(dtype)

    def array(y: Any) -> Any:
        return y.view(getattr(torch, fmt.signed.name)).numpy().view(fmt.dtype) if y.dtype is dtype else y.numpy()

    def call(*arrays: Array) -> Any:
        result = function(*map(tensor, arrays))
        return tuple(map(array, result)) if isinstance(result, tuple) else array(result)

    return function and call


def _jax(find: Finder, fmt: Format) -> Any:
    import jax
    import jax.numpy
    import jax.scipy.special

    function = find(jax.numpy) or find(jax.lax) or find(jax.scipy.special) or find(jax.nn)

    def call(*arrays: Array) -> Any:
        with jax.enable_x64(fmt is FLOAT64):
            return function(*arrays)

    return function and _padded(call)


def _tinygrad(find: Finder, fmt: Format) -> Any:
    from tinygrad import Tensor, dtypes

    function = find(Tensor)
    dtype = getattr(dtypes, {"float8_e4m3fn": "fp8e4m3", "float8_e5m2": "fp8e5m2"}.get(fmt.name, fmt.name))

    def call(*arrays: Array) -> Any:
        result = function(*(Tensor(x.view(fmt.unsigned.dtype)).bitcast(dtype) for x in arrays))
        return result.bitcast(getattr(dtypes, fmt.unsigned.name)).numpy().view(fmt.dtype)

    return function and _padded(call)


def _padded(function: Callable[..., Any]) -> Callable[..., Any]:
    """Pads the arguments to few distinct lengths, for a library that compiles anew for each length."""

    def call(*arrays: Array) -> Any:
        count = len(arrays[0])
        length = max(_SMALLEST_CALL, 1 << (count - 1).bit_length())
        results = function(*(np.resize(x, length) for x in arrays))
        return [np.asarray(y)[:count] for y in results] if isinstance(results, tuple) else np.asarray(results)[:count]

    return call


LIBRARIES = {"numpy": _numpy, "torch": _torch, "jax": _jax, "tinygrad": _tinygrad}


def foreign(
    of: object,
    function: str,
    fmt: Format,
    bound: Accuracy,
    references: Sequence[Reference],
    ops: OpSet = OpSet.STANDARD,
) -> Subject:
    """Returns the subject for a library's name, MODULE:NAME, LIBRARY:SYMBOL, or a callable."""
    results = tuple(y.type for y in references)

    def subject(name: str, found: Callable[..., Any]) -> Subject:
        fused = isinstance(found, Elementwise) and ops != OpSet.STANDARD
        return Subject(name, partial(found, ops=ops) if fused else found, fmt, bound, results)

    if callable(of):
        return subject(getattr(of, "__name__", type(of).__name__), of)
    if isinstance(of, str) and (library := of.strip().lower()) in LIBRARIES:
        record = FUNCTIONS.get(function)
        find: Finder = partial(record.find_in, library) if record else lambda module: getattr(module, function, None)
        try:
            found = LIBRARIES[library](find, fmt)
        except ImportError as error:
            raise RequestError(f"cannot import {library} ({error}); install it to check it") from error
        if found is None:
            raise RequestError(f"{library} has no {function}; name another function of it as MODULE:NAME")
        if library == "tinygrad":  # some of its devices bring their own functions
            device = importlib.import_module("tinygrad").Device.DEFAULT
            return Subject(f"tinygrad {device}", found, fmt, bound, one_thread=True)
        return subject(library, found)
    if isinstance(of, str) and ":" in of:
        return subject(of, load_symbol(of, fmt, references) if is_symbol(of) else user_code.load(of))
    raise RequestError(
        f"cannot check {of!r}; give nolibm, {', '.join(LIBRARIES)}, MODULE:NAME for any other, "
        "or a shared library's symbol, as in libm.so.6:sinf"
    )


def shuffled(subject: Subject, batch: Batch, order: Array) -> list[Array]:
    """Returns the results in the batch's order, computed in another, so that unlike magnitudes share a vector."""
    results = [np.empty(len(order)) for _ in subject.results]
    values = subject(tuple(x[order] for x in batch))
    for result, value in zip(results, values, strict=True):
        result[order] = widen(value)
    return results
