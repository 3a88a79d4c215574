"""What a fused function receives in place of its arguments."""

from __future__ import annotations

import operator
from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from nolibm._arrays.operands import Kind, kind_of
from nolibm._arrays.protocols import UfuncView
from nolibm._errors import OperandError
from nolibm._formats import BOOL, Type, parse_format
from nolibm._fuse.steps import result_type

if TYPE_CHECKING:
    from nolibm._fuse.trace import Trace


class OperandForm(StrEnum):
    """What the plain function would hold. `+=` changes an array in place but replaces a scalar; True + True is 2."""

    ARRAY = "a"
    ZERO_DIMENSIONAL = "0"
    SCALAR = "s"
    PYTHON_BOOL = "b"


def _operator(step: str, python: Callable[..., Any], *, swapped: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        trace, operands = operands[0].trace, operands[::-1] if swapped else operands
        if all(map(is_python_number, operands)):
            return trace.compute(python, *operands)
        return trace.step(step, *operands)

    return method


def _forms(step: str, python: Callable[..., Any]) -> tuple[Callable[..., Any], ...]:
    """An operator, its reflection, and its augmented assignment."""
    forward = _operator(step, python)
    return forward, _operator(step, python, swapped=True), lambda self, other: self._assign(forward(self, other))


def is_python_number(x: Any) -> bool:
    return type(x) in (Number, int, float, bool)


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
    __lt__, __le__ = _operator("less", operator.lt), _operator("less_equal", operator.le)
    __gt__, __ge__ = _operator("greater", operator.gt), _operator("greater_equal", operator.ge)
    __eq__, __ne__ = _operator("equal", operator.eq), _operator("not_equal", operator.ne)
    __neg__, __pos__ = _operator("negative", operator.neg), _operator("positive", operator.pos)
    __abs__, __invert__ = _operator("absolute", operator.abs), _operator("invert", operator.invert)

    def _assign(self, result: Traced) -> Traced:
        return result

    def __bool__(self) -> NoReturn:
        raise OperandError(
            "a fused function cannot test a traced value with if, while, and, or, not, min or max; "
            "use nolibm.where(condition, a, b), and & | ~ between conditions"
        )

    def _refuse(self, *args: Any, **options: Any) -> NoReturn:
        raise OperandError(
            "a traced value is no number or array yet, so it cannot be converted, indexed or reduced; "
            "a fused function may use arithmetic, comparisons, nolibm.where and nolibm's functions"
        )

    def __getattr__(self, name: str) -> NoReturn:
        """`hasattr` must not answer no where the plain function would hear yes."""
        real = not name.startswith("_") and hasattr(self.__class__, name)
        message = f"a traced value has no attribute {name!r}; a fused function works element by element"
        raise (OperandError if real else AttributeError)(message)

    __float__ = __index__ = __round__ = __array__ = __getitem__ = __setitem__ = __iter__ = __len__ = _refuse

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__":
            self._refuse()
        if options:
            raise OperandError(f"inside a fused function, {ufunc.__name__} takes no {' or '.join(options)}")
        if isinstance(ufunc, UfuncView):
            return self.trace.inline(ufunc.call, ufunc.with_numbers(operands))
        return self.trace.step(ufunc.__name__, *operands)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function is np.where and len(args) == 3:
            chosen = self.trace.select(args[0], args[1], args[2], result_type)
            return chosen.alias(OperandForm.ZERO_DIMENSIONAL if chosen.form is OperandForm.SCALAR else chosen.form)
        if function is np.clip and len(args) == 3 and not options:
            return self.trace.clip(*args)
        raise OperandError(f"a fused function cannot use numpy.{function.__name__}; it works element by element")


class Element(Traced):
    """An array or a NumPy scalar. It names the step that gives its elements, which augmented assignment replaces."""

    kind: Type

    def __init__(self, trace: Trace, index: int, form: OperandForm) -> None:
        self.trace, self.index, self.form, self.kind = trace, index, form, trace.steps[index].type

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

    def __copy__(self) -> Element:
        return self.alias()

    def astype(self, dtype: Any) -> Element:
        try:
            type = kind_of("astype", np.dtype(dtype))
        except TypeError:
            type = parse_format(dtype)
        return self.trace.element(self, type).alias(self.form)  # type: ignore[arg-type]

    def _assign(self, result: Any) -> Any:
        if self.form is OperandForm.SCALAR:
            return result
        if not np.can_cast(result.dtype, self.dtype, "same_kind"):
            raise OperandError(f"augmented assignment cannot put {result.kind} into {self.kind}; write a = a + b")
        self.index = self.trace.element(result, self.kind).index
        return self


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

    def __copy__(self) -> Number:
        return self
