"""Running one kernel: operands are converted, `out` is checked, and a large call is shared among threads."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy import ndarray

from nolibm._core.errors import RequestError
from nolibm._core.formats import OPERAND_TYPES, Array, Type
from nolibm._core.ir import Graph
from nolibm._core.locking import cached_property
from nolibm._runtime.hoisting import hoist
from nolibm._runtime.kernels import Kernel, compile_graph
from nolibm._runtime.mode import default_mode, mode_is_default
from nolibm._runtime.operands import as_mask, as_outputs, check_shapes, convert_number, holds, warn_if_rounded
from nolibm._runtime.scheduler import LARGE, default_threads, is_one_to_one, is_overwritten, run_in_parts

Feed: TypeAlias = Callable[[Sequence[Any]], list[Any]]

_MAX_OPERANDS = 63  # NumPy's limit on a ufunc's inputs and outputs together, less one for where=
_TILE = 8192  # elements, as in NumPy's buffers


class Program(NamedTuple):
    """A graph. Its inputs are the operands, unless `feed` makes them from the operands."""

    graph: Graph
    feed: Feed | None = None
    scalars: tuple[int, ...] = ()  # the inputs that always have one element

    def compiled(self) -> tuple[Kernel, Feed | None]:
        """The kernel and its feed, into which the work on those scalars has moved."""
        count = len(self.graph.operand_types) + len(self.graph.result_types)
        if (room := _MAX_OPERANDS - count) < 0:
            raise RequestError(f"{self.graph.function} has {count} operands and results; the limit is {_MAX_OPERANDS}")
        if not (self.scalars and room and (parts := hoist(self.graph, self.scalars, room))):
            return Kernel.of_graph(self.graph), self.feed
        prologue, kernel = parts[0], compile_graph(parts[0])

        def feed(operands: Sequence[Any]) -> list[Any]:
            inputs = self.feed(operands) if self.feed else list(operands)
            for k, type in zip(self.scalars, prologue.operand_types, strict=True):
                inputs[k] = as_input(inputs[k], type)
            results = kernel(*(inputs[k] for k in self.scalars))
            return [*inputs, *map(np.asarray, results if len(prologue.outputs) > 1 else [results])]

        return Kernel.of_graph(parts[1]), feed


def as_input(x: Any, type: Type) -> Array:
    """A Python number or an array with no axis, in the type that a kernel takes."""
    if x.__class__ is not ndarray:
        return convert_number(x, type)
    with np.errstate(all="ignore") if x.dtype is not type.dtype else nullcontext():
        return np.asarray(x, type.dtype)


class Runner(Protocol):
    """A runner serves a call once the operands' types are known."""

    converts: bool  # whether Python or NumPy computes anything, which needs the default floating-point mode

    def run(self, operands: Sequence[Any], out: Any, where: Any) -> Any: ...


class Plan:
    """How to run a kernel on operands of certain dtypes, or types of Python number. `fmt` is the call's `dtype=`."""

    def __init__(
        self,
        name: str,
        kernel: Kernel,
        feed: Feed | None,
        operands: Sequence[Any],
        threads: int | None,
        fmt: Type | None,
    ) -> None:
        self.name, self.threads, self.feed = name, threads, feed
        self.kernel, self.ufunc = kernel, kernel.ufunc(name)
        self.inputs, self.outputs, self.cost, _ = kernel.signature
        self.dtypes = tuple(type.dtype for type in (*self.inputs, *self.outputs))
        arrays = {k: OPERAND_TYPES[dtype.name] for k, dtype in enumerate(operands) if isinstance(dtype, np.dtype)}
        kept = [] if feed else [k for k, type in enumerate(self.inputs) if type.is_integer]
        self.rounded = [(k, fmt) for k, type in arrays.items() if fmt and not holds(fmt, type) and k not in kept]
        self._converts_numbers = feed is not None or len(arrays) < len(operands)
        given = [operands[k] for k in arrays]  # a feed passes the arrays on in order, before any numbers
        needed = [self.dtypes[k] for k in (range(len(arrays)) if feed else arrays)]
        self._converts_arrays = given != needed
        self.converts = self._converts_numbers or self._converts_arrays

    def run(self, operands: Sequence[Any], out: Any, where: Any) -> Any:
        """The first case is the common one: a small call that the kernel's ufunc can take as it stands."""
        arrays = self.kernel_inputs(operands) if self._converts_numbers else operands
        if where is True and not self._converts_arrays:
            try:
                if out is None:
                    if _is_small(arrays):
                        return self.ufunc(*arrays)
                elif self._takes(outs := out if type(out) is tuple else (out,)):
                    return self.ufunc(*arrays, *outs)
            except ValueError:  # the checks below name the cause
                pass
        outs = as_outputs(self.name, out, self.outputs)
        with nullcontext() if mode_is_default() else default_mode():
            for k, fmt in self.rounded:
                warn_if_rounded(self.name, operands[k], fmt)
            arrays = [*arrays] if where is True else [*arrays, as_mask(where)]
            try:
                if where is True and _is_small((*arrays, *outs)):
                    return self._apply(arrays, outs)
                return self._run_large_or_masked(arrays, outs)
            except ValueError:
                check_shapes(self.name, arrays, outs)
                raise

    def _takes(self, outs: tuple[Any, ...]) -> bool:
        """Whether these are one or two small arrays that can take the results as they are."""
        if len(outs) != len(self.outputs) or len(outs) > 2:
            return False
        for y, result in zip(outs, self.outputs):  # noqa: B905 (the keyword would double this loop's time)
            if type(y) is not ndarray or y.dtype is not result.dtype or y.size >= LARGE:
                return False
        return len(outs) == 1 or not np.may_share_memory(*outs)

    def kernel_inputs(self, operands: Sequence[Any]) -> list[Array]:
        arrays = self.feed(operands) if self.feed else list(operands)
        for k, x in enumerate(arrays):
            if type(x) is not ndarray:
                arrays[k] = convert_number(x, self.inputs[k])
        return arrays

    def _apply(self, arrays: Sequence[Array], outs: tuple[Array | None, ...]) -> Any:
        """`arrays` are the inputs, and then any mask."""
        count = len(self.inputs)
        if len(arrays) == count:
            for array, dtype in zip((*arrays, *outs), self.dtypes, strict=True):
                if array is not None and array.dtype is not dtype:
                    break
            else:
                given = [*arrays, *(out for out in outs if out is not None)]
                if len(given) < len(self.dtypes) or all(array.flags.aligned for array in given):
                    return self.ufunc(*arrays, out=outs)
                self._untyped_ufunc(*(x.view(f"V{x.itemsize}") for x in given))
                return outs if len(outs) > 1 else outs[0]
        mask = arrays[count] if len(arrays) > count else True
        with np.errstate(all="ignore"):  # converting a signalling NaN is no error
            return self.ufunc(*arrays[:count], out=outs, where=mask, signature=self.dtypes, casting="unsafe")

    @cached_property
    def _untyped_ufunc(self) -> np.ufunc:
        """NumPy copies unaligned numbers through buffers, which a kernel does not need. Bytes are never unaligned."""
        return self.kernel.ufunc(self.name, untyped=True)

    def _run_large_or_masked(self, arrays: list[Array], outs: tuple[Array | None, ...]) -> Any:
        """NumPy's iterator broadcasts, allocates results in the operands' order, and merges what axes it can."""
        count = len(arrays)
        dtypes = [None] * count + [None if o is not None else t.dtype for o, t in zip(outs, self.outputs, strict=True)]
        access: Any = [["readonly"]] * count + [["writeonly", "allocate", "no_broadcast"]] * len(outs)
        iterator = np.nditer([*arrays, *outs], ["zerosize_ok"], access, dtypes)  # type: ignore[list-item, arg-type, unused-ignore]
        results, views = iterator.operands[count:], list(iterator.itviews)
        if count > len(self.inputs):  # what a mask skips in a new array is zero, not stale memory
            for result, out in zip(results, outs, strict=True):
                if out is None:
                    result[...] = 0
        if iterator.itersize >= LARGE and all(map(is_one_to_one, views[count:])):
            views = [*(x.copy() if is_overwritten(x, views[count:]) else x for x in views[:count]), *views[count:]]

            def task(part: Sequence[Array]) -> None:
                with default_mode():  # a thread inherits its mode from whichever started it
                    for piece in _tile_repeated_rows(part):
                        self._apply(piece[:count], tuple(piece[count:]))

            run_in_parts(task, views, self.cost, self.threads or default_threads())
        else:
            self._apply(arrays, results)
        results = tuple(y[()] if out is None and not y.ndim else y for y, out in zip(results, outs, strict=True))
        return results if len(results) > 1 else results[0]


def _tile_repeated_rows(views: Sequence[Array]) -> list[Sequence[Array]]:
    """Regroup the work so that a short row which is broadcast comes as a whole tile of copies.

    NumPy would otherwise copy that row into its buffer again for every row of the result.
    """
    if views[0].ndim != 2:
        return [views]
    rows, length = views[0].shape
    height = _TILE // length
    repeated = [view.strides[0] == 0 != view.strides[1] for view in views]
    if not any(repeated) or not 4 <= height <= rows:
        return [views]
    tiled = rows - rows % height
    pairs = zip(views, repeated, strict=True)
    tiles = [view[:height].copy() if same else view[:tiled].reshape(-1, height, length) for view, same in pairs]
    return [tiles, [view[tiled:] for view in views]]


def _is_small(operands: Sequence[Any]) -> bool:
    """Whether the broadcast result is sure to be small. Each new shape can at most multiply its size by its own."""
    bound, shape = 1, None
    for x in operands:
        if type(x) is ndarray and x.ndim and x.shape != shape:
            bound, shape = bound * x.size, x.shape
    return bound < LARGE
