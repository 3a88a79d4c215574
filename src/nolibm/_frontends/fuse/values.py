"""What a fused function receives in place of its arguments."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from nolibm._core.errors import OperandError
from nolibm._core.formats import BOOL, OPERAND_TYPES, Complex, Type, parse_format
from nolibm._frontends.fuse.torch_vocabulary import apply_method, apply_torch, is_known
from nolibm._frontends.fuse.vocabulary import apply_function, apply_named, apply_ufunc, from_numpy
from nolibm._frontends.ufunc_view import UfuncView
from nolibm._runtime.operands import Kind

if TYPE_CHECKING:
    from nolibm._frontends.fuse.trace import Trace


_METHODS = (
    "dtype",
    "real",
    "imag",
    "astype",
    "view",
    "copy",
    "conj",
    "clip",
    "round",
    "sum",
    "mean",
    "max",
    "min",
    "var",
    "std",
)
_OF_SHAPES = ("shape", "size", "ndim", "T", "reshape", "ravel", "flatten")
_REDUCERS = {np.add: "sum", np.maximum: "max", np.minimum: "min"}
_REAL, _IMAG, _CONJUGATE = operator.attrgetter("real"), operator.attrgetter("imag"), operator.methodcaller("conjugate")


class OperandForm(StrEnum):
    """What the plain function would hold. `+=` changes an array in place but replaces a scalar."""

    ARRAY = "a"
    ZERO_DIMENSIONAL = "0"
    SCALAR = "s"


def _operator(step: str, python: Callable[..., Any], *, swapped: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        trace, operands = operands[0].trace, operands[::-1] if swapped else operands
        if all(map(is_python_number, operands)):
            return trace.compute(python, *operands)
        trace.refuse_if_redefined(f"__{python.__name__.rstrip('_')}__", operands)
        return trace.power(*operands, as_operator=True) if step == "power" else from_numpy(trace, step, *operands)

    return method


def _forms(step: str, python: Callable[..., Any]) -> tuple[Callable[..., Any], ...]:
    """An operator, its reflection, and its augmented assignment."""
    forward = _operator(step, python)
    return forward, _operator(step, python, swapped=True), lambda self, other: self.assign(forward(self, other))


def form_of(operands: Sequence[Any]) -> OperandForm:
    """The form of a ufunc's result."""
    has_array = any(isinstance(x, Element) and x.form is OperandForm.ARRAY for x in operands)
    return OperandForm.ARRAY if has_array else OperandForm.SCALAR


def is_python_number(x: Any) -> bool:
    return type(x) in (Number, int, float, complex, bool)


class Traced:
    """A value that is known only when the kernel runs. To `isinstance` it is also what it stands for."""

    trace: Trace
    kind: Kind

    __add__, __radd__, __iadd__ = _forms("add", operator.add)
    __sub__, __rsub__, __isub__ = _forms("subtract", operator.sub)
    __mul__, __rmul__, __imul__ = _forms("multiply", operator.mul)
    __truediv__, __rtruediv__, __itruediv__ = _forms("divide", operator.truediv)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _forms("floor_divide", operator.floordiv)
    __mod__, __rmod__, __imod__ = _forms("remainder", operator.mod)
    __pow__, __rpow__, __ipow__ = _forms("power", operator.pow)
    __and__, __rand__, __iand__ = _forms("bitwise_and", operator.and_)
    __or__, __ror__, __ior__ = _forms("bitwise_or", operator.or_)
    __xor__, __rxor__, __ixor__ = _forms("bitwise_xor", operator.xor)
    __lshift__, __rlshift__, __ilshift__ = _forms("left_shift", operator.lshift)
    __rshift__, __rrshift__, __irshift__ = _forms("right_shift", operator.rshift)
    __lt__, __le__ = _operator("less", operator.lt), _operator("less_equal", operator.le)
    __gt__, __ge__ = _operator("greater", operator.gt), _operator("greater_equal", operator.ge)
    __eq__, __ne__ = _operator("equal", operator.eq), _operator("not_equal", operator.ne)
    __neg__, __pos__ = _operator("negative", operator.neg), _operator("positive", operator.pos)
    __abs__, __invert__ = _operator("absolute", operator.abs), _operator("invert", operator.invert)

    def assign(self, result: Traced) -> Traced:
        return result

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return other // self, other % self

    def __bool__(self) -> NoReturn:
        raise OperandError(
            "a fused function cannot test a traced value with if, while, and, or, not, min or max; "
            "use np.where or nolibm.where(condition, a, b), and & | ~ between conditions. An argument that is a bool, "
            "a string or None can be tested"
        )

    def __float__(self) -> NoReturn:
        raise OperandError(
            "a traced value is not known yet, so float() and int() cannot convert it, nor can math's functions outside "
            "the fused function's own module; use it as it is, with NumPy's functions"
        )

    def __array__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise OperandError(
            "a traced value is not known yet, so it cannot be converted to an array or a NumPy scalar here; use "
            ".astype, or np.asarray in the fused function's own module, and keep it out of lists"
        )

    def __getitem__(self, *arguments: Any) -> NoReturn:
        raise OperandError(
            "a traced value has no length, and cannot be indexed or iterated, since a fused function works element by "
            "element; index the arguments before the call, and use np.where for a mask"
        )

    __index__ = __float__
    __setitem__ = __iter__ = __len__ = __getitem__

    def __getattr__(self, name: str) -> Any:
        """`hasattr` must not answer no where the plain function would hear yes."""
        if isinstance(self, Element) and "torch" in sys.modules and is_known(name.removesuffix("_")):
            return partial(apply_method, self.trace, name, self)
        real = not name.startswith("_") and hasattr(self.__class__, name)
        reason = "one kernel serves every shape" if name in _OF_SHAPES else f"it has {', '.join(_METHODS)}"
        raise (OperandError if real else AttributeError)(f"a traced value has no attribute {name!r}; {reason}")

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        if method == "reduce" and ufunc in _REDUCERS:
            return apply_named(self.trace, _REDUCERS[ufunc], operands, {"axis": 0} | options)
        if method != "__call__":
            raise OperandError(f"a fused function cannot use {ufunc.__name__}.{method}, since it mixes elements")
        if options:
            raise OperandError(f"inside a fused function, {ufunc.__name__} takes no {' or '.join(options)}")
        if isinstance(ufunc, UfuncView):
            return self.trace.inline(ufunc.call, ufunc.with_numbers(operands))
        return apply_ufunc(self.trace, ufunc, operands)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return apply_function(self.trace, function, args, options)

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Sequence[Any] = (), options: Any = None) -> Any:
        given = [x for x in (*args, *(options or {}).values()) if isinstance(x, Traced)]
        if not given:
            raise OperandError(f"a fused function cannot use PyTorch's {function.__name__}, since it mixes elements")
        return apply_torch(given[0].trace, function.__name__, args, options or {})


def _method(name: str) -> Callable[..., Any]:
    return lambda self, *arguments, **options: apply_named(self.trace, name, (self, *arguments), options)


def _part(side: str) -> property:
    def read(z: Element) -> Any:
        if isinstance(z.kind, Complex):
            return z.trace.complex.part(z, side) if z.form is OperandForm.SCALAR else _Part(z, side)
        return z if side == "real" else z.trace.add("like", z.kind, [z, z.trace.element(0, z.kind)]).alias(z.form)

    def write(z: Element, value: Any) -> None:
        if z.form is OperandForm.SCALAR or (side == "imag" and not isinstance(z.kind, Complex)):
            raise OperandError(f"the {side} part of a scalar or of a real array cannot be assigned")
        part = read(z)
        part.assign(z.trace.add("like", part.kind, [z, z.trace.element(value, part.kind)]))

    return property(read, write)


class Element(Traced):
    """An array or a NumPy scalar. It names the step that gives its elements, which augmented assignment replaces."""

    kind: Type
    viewed = False

    def __init__(self, trace: Trace, index: int, form: OperandForm) -> None:
        self.trace, self.index, self.form, self.kind = trace, index, form, trace.tracer.nodes[index].type

    def __repr__(self) -> str:
        return f"<traced {self.kind}>"

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self.dtype.type if self.form is OperandForm.SCALAR else np.ndarray

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.kind.dtype

    def alias(self, form: OperandForm | None = None) -> Element:
        """The same values in another array."""
        return Element(self.trace, self.index, form or self.form)

    def fresh(self) -> Element:
        """The same values in the form in which a ufunc would return them."""
        return self.alias(form_of([self]))

    def as_array(self) -> Element:
        return self.alias(OperandForm.ZERO_DIMENSIONAL) if self.form is OperandForm.SCALAR else self

    def copy(self) -> Element:
        return self.alias()

    __copy__ = copy
    clip, round, sum, mean, max, min, var, std = map(_method, _METHODS[7:])

    def conjugate(self) -> Any:
        return from_numpy(self.trace, "conjugate", self)

    conj = conjugate
    real, imag = _part("real"), _part("imag")

    def __round__(self, digits: int | None = None) -> Any:
        if self.form is not OperandForm.SCALAR:
            raise OperandError("Python's round takes no array; use np.round")
        return round(self.trace.as_number(self)) if digits is None else self.round(digits)

    def astype(self, dtype: Any, *, copy: bool = True) -> Element:
        type = _parse_type(dtype)
        return self if type is self.kind and not copy else self.trace.element(self, type).alias(self.form)

    def view(self, dtype: Any) -> Element:
        type = _parse_type(dtype)
        if type.bits != self.kind.bits or not {type.kind, self.kind.kind}.isdisjoint(("bool", "complex")):
            raise OperandError(f"view needs two real number types of one width, not {self.kind} and {type}")
        viewed = self.trace.add("view", type, [self]).alias(self.form)
        self.viewed = viewed.viewed = True
        return viewed

    def assign(self, result: Any) -> Any:
        if self.form is OperandForm.SCALAR:
            return result
        if self.viewed:
            raise OperandError("augmented assignment would have to change a view and its array alike; write a = a + b")
        if not np.can_cast(result.dtype, self.dtype, "same_kind"):
            raise OperandError(f"augmented assignment cannot put {result.kind} into {self.kind}; write a = a + b")
        self.index = self.trace.element(result, self.kind).index
        return self


class _Part(Element):
    """The real or the imaginary part of a complex array. It is a view, so assigning to either changes the other."""

    def __init__(self, whole: Element, side: str) -> None:
        self._whole, self._side, self.trace, self.form = whole, side, whole.trace, whole.form
        self.kind = whole.trace.complex.part(whole, side).kind

    @property
    def index(self) -> int:
        return self.trace.complex.part(self._whole, self._side).index

    @index.setter
    def index(self, index: int) -> None:
        steps, own = self.trace.complex, Element(self.trace, index, self.form)
        parts = [own if side == self._side else steps.part(self._whole, side) for side in ("real", "imag")]
        self._whole.index = steps.join(*parts).index


def _parse_type(dtype: Any) -> Type:
    if type(dtype).__module__ == "torch":
        dtype = str(dtype).removeprefix("torch.")
    try:
        known = np.dtype(dtype)
    except TypeError:
        return parse_format(dtype)
    if known.name not in OPERAND_TYPES:
        raise OperandError(f"a fused function cannot convert to {known}; its types are {', '.join(OPERAND_TYPES)}")
    return OPERAND_TYPES[known.name]


class Number(Traced):
    """A Python number among the arguments, or arithmetic on such. It names a value of the trace's feed."""

    def __init__(self, trace: Trace, index: int, python_type: type[Any]) -> None:
        self.trace, self.index, self.python_type = trace, index, python_type
        self.kind = BOOL if python_type is bool else python_type

    def __repr__(self) -> str:
        return f"<traced Python {self.python_type.__name__}>"

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self.python_type

    @property
    def real(self) -> Any:
        return self.trace.compute(_REAL, self)

    @property
    def imag(self) -> Any:
        return self.trace.compute(_IMAG, self)

    def conjugate(self) -> Any:
        return self.trace.compute(_CONJUGATE, self)

    def __copy__(self) -> Number:
        return self

    def __round__(self, *digits: Any) -> Any:
        return self.trace.compute(round, self, *digits)
