"""Recording what a function does to its arguments, as a formula."""

import operator
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nolibm._core.errors import OperandError
from nolibm._core.formats import BOOL, COMPLEX128, FLOAT32, FLOAT64, INT64, OPERAND_TYPES, UINT64, Complex, Format, Type
from nolibm._core.ir import Accuracy, Node, OpSet, Tracer, Value
from nolibm._core.ir.schedule import usual_nodes
from nolibm._frontends.fuse.complex import ComplexSteps
from nolibm._frontends.fuse.formula import Applied, Formula, Step, check_size, restrict
from nolibm._frontends.fuse.numbers import Feed
from nolibm._frontends.fuse.stages import Evaluation, FormulaFunction, LastStage, Reduction
from nolibm._frontends.fuse.steps import COMPARISONS, ML_DTYPES, common_type, operand_type, ufunc_type
from nolibm._frontends.fuse.values import Element, Number, OperandForm, Traced, form_of, is_python_number
from nolibm._frontends.fuse.varying import History
from nolibm._math.catalog import best_ulp
from nolibm._runtime.call import Call
from nolibm._runtime.elementwise import (
    CatalogFunction,
    ComplexCatalogFunction,
    Elementwise,
    GraphFunction,
    library_function,
)
from nolibm._runtime.exact_integers import refuse_large_types
from nolibm._runtime.hoisting import part
from nolibm._runtime.operands import Kind, convert_number, is_complex, is_rounded, promote, too_many_digits
from nolibm._runtime.reduction import Reducer


class Recording(NamedTuple):
    formula: Formula
    feed: Feed | None  # None where the operands are the formula's inputs
    scalars: tuple[int, ...] = ()  # the inputs that have one element
    stages: Sequence[LastStage] = ()  # where the function reduces, these run in place of the formula
    signature: Any = None  # equal for two traces that took the same steps with the same constants

    def elementwise(self) -> "Recording":
        if self.stages:
            raise OperandError(
                f"{self.formula.function} takes a sum, mean, max or min, so it is no single graph and takes only NumPy "
                "and Dask arrays; convert the operands, or reduce outside it"
            )
        return self


class Trace:
    """Python numbers reach the kernel as further inputs, already converted to the type that each step needs."""

    def __init__(self, name: str, kinds: Sequence[Kind], forms: str = "", history: History | None = None) -> None:
        self.subclass: type | None = None  # of an argument, if it gives operators a meaning of its own
        self.loosened: set[str] = set()  # the functions that could not be correctly rounded, as was asked
        self._history = history
        self.name, self.ops, self.accuracy = name, OpSet.STANDARD, Accuracy.parse()
        self._reduces = False
        self._scalars: set[int] = set()
        self.tracer, self.complex = Tracer(), ComplexSteps(self)
        self._feed = Feed(len(kinds))
        self._fed: dict[tuple[int, Type], int] = {}
        self._computed: dict[tuple[Any, ...], int] = {}
        self.arguments = [
            self._argument(k, kind, OperandForm(forms[k] if forms else OperandForm.ARRAY))
            for k, kind in enumerate(kinds)
        ]

    def _argument(self, position: int, kind: Kind, form: OperandForm) -> Traced:
        if not isinstance(kind, Type):
            return Number(self, position, kind)
        return self._input(position, kind, form)  # every array is an input, in order

    def finish(self, returned: Any) -> Recording:
        outputs = [y.index for y in self.results(returned)]
        if not self._feed.inputs:  # a kernel takes its length from an input
            self._input(self._feed.constant(0), BOOL, OperandForm.SCALAR)
        formula = self._formula(outputs)
        if not self._reduces:
            signature = formula, [(_label(python), *operands) for python, *operands in self._computed]
            formula, values, scalars = self._generalised(formula, range(len(self._feed.inputs)))
            self._feed.inputs = values
            return Recording(formula, self._feed if self._feed.is_needed else None, scalars, signature=signature)
        groups: dict[frozenset[int], list[int]] = {}
        for k, output in enumerate(outputs):
            positions = self._part([output])[1]
            groups.setdefault(frozenset(positions) - self._scalars, []).append(k)
        stages = [LastStage(*self._stage([outputs[k] for k in group]), group) for group in groups.values()]
        return Recording(formula, self._feed, stages=stages)

    def _formula(self, outputs: Sequence[int]) -> Formula:
        return self.tracer.finish(self.name, [Value(self.tracer, i) for i in outputs])

    def _part(self, outputs: Sequence[int]) -> tuple[Formula, list[int]]:
        """The formula of these steps, with only the inputs that they need, and the positions that those had."""
        formula = self._formula(outputs)
        inputs = [i for i in usual_nodes(formula, formula.outputs) if formula.nodes[i].op == "input"]
        return part(formula, inputs, formula.outputs), [formula.nodes[i].position for i in inputs]

    def _stage(self, outputs: Sequence[int], widened: bool = False) -> tuple[FormulaFunction, list[int]]:
        """These steps as a function, and the values of the feed that it takes."""
        formula, positions = self._part(outputs)
        if not positions:
            anchor = self._input(self._feed.constant(0), BOOL, OperandForm.SCALAR)
            like = [
                self.add("like", self.tracer.nodes[i].type, [anchor, Element(self, i, anchor.form)]) for i in outputs
            ]
            return self._stage([y.index for y in like], widened)
        formula, values, scalars = self._generalised(formula, positions)
        return FormulaFunction(formula, scalars, widened), values

    def _generalised(self, formula: Formula, positions: Sequence[int]) -> tuple[Formula, list[int], tuple[int, ...]]:
        """The formula with inputs for the constants that vary, each input's value in the feed, and the scalars."""
        formula, numbers = self._history.generalised(formula) if self._history else (formula, [])
        values = [*(self._feed.inputs[position] for position in positions), *map(self._feed.constant, numbers)]
        scalars = (k for k in range(len(values)) if k >= len(positions) or positions[k] in self._scalars)
        return formula, values, tuple(scalars)

    def refuse_if_redefined(self, method: str, operands: Sequence[Any]) -> None:
        """Which values are of the subclass is not known, so every array is taken to be."""
        if self.subclass and getattr(self.subclass, method, None) is not getattr(np.ndarray, method, None):
            arrays = sum(isinstance(x, Element) and x.form is OperandForm.ARRAY for x in operands)
            if arrays > (self.subclass is np.matrix and method == "__mul__"):  # a matrix times a number is element-wise
                raise OperandError(
                    f"{self.name} uses {method}, to which {self.subclass.__name__} gives a meaning of its own; "
                    "convert the argument with np.asarray to work element by element"
                )

    def reduce(self, x: Element, how: Reducer, axes: Sequence[Any] | None, keepdims: bool, ddof: Any = 0) -> Element:
        """Floats are reduced in float64, which the caller rounds. Integers are summed in 64 bits, as by NumPy."""
        self.refuse_if_redefined(how, [x])
        self._reduces, own = True, x.kind
        in_floats = own.kind in ("float", "complex") or how == "mean"
        inner = FLOAT64 if in_floats else own if how != "sum" else UINT64 if own.kind == "uint" else INT64
        if isinstance(own, Complex):
            if how in ("max", "min"):
                raise OperandError(f"complex numbers have no {how}; take their .real or their abs")
            inner = COMPLEX128
        function, values = self._stage([(x if in_floats else self.element(x, inner)).index], widened=in_floats)
        values += [k.index if isinstance(k, Number) else self._feed.constant(k) for k in (ddof, *(axes or ()))]
        value = self._feed.apply(Reduction(function, how, axes is None, keepdims), values)
        return self._input(value, inner, OperandForm.SCALAR if axes is None and not keepdims else OperandForm.ARRAY)

    def as_number(self, x: Any) -> Any:
        """A scalar as a Python number, which is computed before the kernel starts."""
        if not isinstance(x, Element):
            return x
        if x.form is OperandForm.ARRAY:
            raise OperandError("math's functions take scalars, and this value is an array; use NumPy's")
        function, values = self._stage([x.index])
        python_type = {"float": float, "complex": complex, "bool": bool}.get(x.kind.kind, int)
        return Number(self, self._feed.apply(Evaluation(function), values), python_type)

    def results(self, returned: Any) -> list[Element]:
        several = returned if isinstance(returned, tuple | list) else [returned]
        if not several or any(y is None or isinstance(y, tuple | list | dict) for y in several):
            raise OperandError(f"{self.name} must return a value or a flat tuple of values, not {returned!r}")
        return [self.element(y, common_type([self.kind(y)])) for y in several]

    def kind(self, x: Any) -> Kind:
        if isinstance(x, Traced):
            if x.trace is not self:
                raise OperandError("a traced value was used outside the call of the fused function that made it")
            return x.kind
        if type(x) in (int, float, complex):
            return type(x)
        if np.ndim(x):
            raise OperandError(f"{self.name} uses an array that is not among its arguments; pass it as one")
        if np.asarray(x).dtype.name not in OPERAND_TYPES:
            raise OperandError(f"{self.name} computes with {x!r:.60}, which is no number of a type that nolibm has")
        return OPERAND_TYPES[np.asarray(x).dtype.name]

    def add(self, name: str, type: Type, operands: Sequence[Element], applied: Applied | None = None) -> Element:
        """Record a step whose operands have the types that it needs."""
        if isinstance(type, Complex) and name != "complex":
            return self.complex.part_by_part(name, operands)
        step = Step(name, tuple(x.kind for x in operands), (type,), applied)
        return self.record(Node("call", type, callee=step), operands)

    def record(self, node: Node, operands: Sequence[Element] = ()) -> Element:
        """Record a node on these operands. Equal ones are recorded once."""
        value = self.tracer.add(node._replace(args=tuple(x.index for x in operands)))
        check_size(self.name, len(self.tracer.nodes))
        return Element(self, value.id, form_of(operands))

    def element(self, x: Any, type: Type) -> Element:
        """Any operand, converted to a type. A Python number is rounded once."""
        kind = self.kind(x)
        if is_complex(kind) or isinstance(type, Complex):
            return self.complex.convert(x, type)
        if isinstance(x, Element):
            return x if kind is type else self.add("astype", type, [x])
        if isinstance(x, Number):
            return self._input(x.index, type, OperandForm.SCALAR)
        if isinstance(kind, Type) and kind is not type:
            return self.element(self.element(x, kind), type)
        constant = convert_number(np.asarray(x).item() if kind is type else x, type)
        return self.record(Node("const", type, bits=constant.view(f"u{constant.itemsize}").item()))

    def compute(self, python: Callable[..., Any], *operands: Any, result: type[Any] | None = None) -> Any:
        """A Python function of Python numbers, put off until the call if any of them is an argument."""
        if not any(isinstance(x, Number) for x in operands):
            return python(*operands)
        key = python, *((self.kind(x), x.index if isinstance(x, Number) else _spelling(x)) for x in operands)
        if key not in self._computed:
            values = [x.index if isinstance(x, Number) else self._feed.constant(x) for x in operands]
            self._computed[key] = self._feed.apply(python, values)
            check_size(self.name, len(self._computed))
        result = result or type(python(*(x.python_type(1) if isinstance(x, Number) else type(x)(1) for x in operands)))
        inverts = python is operator.pow and result is int and not isinstance(operands[1], Number) and operands[1] < 0
        number = Number(self, self._computed[key], float if inverts else result)
        self.complex.note(python, operands, number)
        return number

    def step(self, name: str, *operands: Any) -> Any:
        """One of `STEPS`, with NumPy's promotion."""
        kinds = [self.kind(x) for x in operands]
        type = operand_type(name, kinds)
        if name in COMPARISONS and type.is_integer and kinds.count(int) == 1:
            return self._compare_with_int(name, type, operands, kinds.index(int))
        return self.add(name, BOOL if name in (*COMPARISONS, "isnan") else type, self.as_numpy_does(operands, type))

    def select(
        self, condition: Any, then: Any, otherwise: Any, promotion: Callable[..., Type] = common_type
    ) -> Element:
        type = promotion([self.kind(then), self.kind(otherwise)])
        return self.add("where", type, [self.element(condition, BOOL), *self.as_numpy_does((then, otherwise), type)])

    def clip(self, x: Any, low: Any, high: Any) -> Any:
        """Clip as NumPy does, which promotes all three together, and x as an array.

        An integer bound beyond x's type is no bound.
        """
        own = common_type([self.kind(x)])
        type = ufunc_type([own, *(self.kind(bound) for bound in (low, high) if bound is not None)])
        if type in ML_DTYPES and low is not None and high is not None:  # they have maximum and minimum, but no clip
            type = FLOAT32
        x = self.element(self.element(x, own), type).alias(form_of([x]))
        for name, bound, limit, end in (("maximum", low, max, 0), ("minimum", high, min, 1)):
            if bound is not None:
                loose = type.is_integer and self.kind(bound) is int
                x = self.step(name, x, self.compute(limit, bound, _ends(type)[end]) if loose else bound)
        return x

    def call(self, name: str, *operands: Any) -> Any:
        """One of the library's functions, at the accuracy that `fuse` was given."""
        return self.apply(library_function(name, self.accuracy, stated=False), self.ops, operands)

    def inline(self, call: Call, operands: Sequence[Any]) -> Any:
        """A call of one of nolibm's functions, or of another fused one. Both op sets restrict it."""
        kinds = call.operand_kinds([self.kind(x) for x in operands])
        if call.format:
            operands = [
                self.element(x, kind) if isinstance(kind, Type) else x for x, kind in zip(operands, kinds, strict=True)
            ]
        return self.apply(call.function, restrict(call.ops, self.ops), operands)

    def apply(self, function: Elementwise, ops: OpSet, operands: Sequence[Any]) -> Any:
        if isinstance(function, CatalogFunction | ComplexCatalogFunction) and function.accuracy.rounding:
            function, operands = self._directed(function, ops, operands)
        if isinstance(function, CatalogFunction):
            function = function.on_complex([self.kind(x) for x in operands]) or function
        if isinstance(function, ComplexCatalogFunction):
            results = self.complex.call(function, ops, operands)
        elif isinstance(function, GraphFunction) and any(function.fixed.pairs):
            results = self.complex.call_graph(function, ops, operands)
        elif isinstance(function, CatalogFunction | GraphFunction):
            results = self._call(function, ops, operands)
        else:  # its steps are recorded here, so they can be differentiated
            # It cannot change its arguments, as it could not when called on arrays.
            arguments = [x.alias() if isinstance(x, Element) else x for x in operands]
            outer, self.ops = self.ops, ops
            try:
                results = self.results(function._run_body(self, arguments))  # type: ignore[attr-defined]
            finally:
                self.ops = outer
        results = [y.alias(form_of(operands)) for y in results]
        return tuple(results) if len(results) > 1 else results[0]

    def _directed(
        self, function: CatalogFunction | ComplexCatalogFunction, ops: OpSet, operands: Sequence[Any]
    ) -> tuple[Elementwise, list[Any]]:
        """A call that rounds in a direction is a plain graph, so that nothing simplifies or differentiates it."""
        kinds = tuple(map(self.kind, operands))
        refuse_large_types(function.name, [kind for k, kind in enumerate(kinds) if k not in function.integers])
        graph = function.specialise(kinds, ops).graph
        held = [
            self.compute(partial(_held, function.name, type), x) if kind is int and isinstance(type, Format) else x
            for x, kind, type in zip(operands, kinds, graph.input_types, strict=True)
        ]
        return GraphFunction(graph), held

    def _call(self, function: CatalogFunction | GraphFunction, ops: OpSet, operands: Sequence[Any]) -> list[Element]:
        kinds = [self.kind(x) for x in operands]
        inputs, outputs = function.types_for(kinds)
        if promote(kinds) is not promote([float if kind is int else kind for kind in kinds]):
            # 2 ** n is taken for an integer. Here the format would differ if a negative n made it a float.
            operands = [self.compute(operator.index, x) if self.kind(x) is int else x for x in operands]
        if isinstance(function, CatalogFunction):
            applied = Applied(function.name, self._accuracy_of(function, function.format_for(kinds)), ops)
            operands = list(operands)
            for k in function.record.needs_every_digit:
                if kinds[k] is int and not any(isinstance(kind, Format) and kind is not FLOAT64 for kind in kinds):
                    operands[k] = self.compute(partial(_held, function.name, inputs[k]), operands[k])
        else:
            applied = Applied(function.fixed, None, ops)
        elements = [self.element(x, type) for x, type in zip(operands, inputs, strict=True)]
        return [self.add("call", type, elements, applied._replace(result=k)) for k, type in enumerate(outputs)]

    def _accuracy_of(self, function: CatalogFunction, fmt: Format) -> Accuracy:
        """A call that states none has the trace's, or the nearest that the function offers."""
        if function.stated:
            return function.accuracy
        asked = self.accuracy.ulp or 1.0
        offered = best_ulp(function.record, fmt, asked)
        if asked < 1 <= offered:
            self.loosened.add(f"{function.name} in {fmt}")
        return Accuracy(offered)

    def as_numpy_does(self, operands: Sequence[Any], type: Type) -> list[Element]:
        """NumPy takes a Python integer to a float by way of float64, and ml_dtypes any number by way of float32."""
        rounded: dict[Kind, Callable[..., float]] = {int: float} if type.kind in ("float", "complex") else {}
        if type in ML_DTYPES:
            rounded = dict.fromkeys((int, float), FLOAT32.round)
        first = (self.compute(rounded[kind], x) if (kind := self.kind(x)) in rounded else x for x in operands)
        return [self.element(x, type) for x in first]

    def _compare_with_int(self, name: str, type: Type, operands: Sequence[Any], position: int) -> Element:
        """A Python integer beyond the type compares with every element as it does with the type's nearest value."""
        number, (low, high) = operands[position], _ends(type)
        nearest = self.compute(min, self.compute(max, self.compute(operator.index, number), low), high)
        inside = [nearest if k == position else x for k, x in enumerate(operands)]
        beyond = self.compute(COMPARISONS[name], *(number if k == position else nearest for k in range(2)))
        compared = self.add(name, BOOL, self.as_numpy_does(inside, type))
        return self.select(self.compute(operator.eq, number, nearest), compared, beyond)

    def power(self, base: Any, exponent: Any, *, as_operator: bool = False) -> Any:
        """A power as NumPy takes it under the switch.

        Its `**` makes a square root of an array to the Python number 0.5.
        """
        if self.complex.involves(base, exponent):
            return self.complex.power(base, exponent, as_operator=as_operator)
        kinds = [self.kind(base), self.kind(exponent)]
        common = common_type(kinds)
        constant = None if isinstance(exponent, Traced) else exponent
        if constant == 2:
            return self.step("square", self.element(base, common))
        if not isinstance(common, Format):
            raise OperandError(
                "a fused function has no powers of integers but squares; multiply, or convert with astype"
            )
        if constant == -1:
            return self.step("divide", 1, self.element(base, common))
        x, y = self.as_numpy_does((base, exponent), promote(kinds))
        if constant is not None and constant != 0.5:
            return self.call("pow", x, y)
        if as_operator and is_python_number(exponent) and x.form is not OperandForm.SCALAR:
            root = self.call("sqrt", x)
        else:
            root = self.select(x < -common.largest, abs(x), self.call("sqrt", x + 0.0))
        return root if constant == 0.5 else self.add("exact_power", common, [x, y, root, self.call("pow", x, y)])

    def _input(self, value: int, type: Type, form: OperandForm) -> Element:
        """One of the feed's values, entering as this type."""
        if (value, type) not in self._fed:
            if form is not OperandForm.ARRAY:
                self._scalars.add(len(self._feed.inputs))
            self._fed[value, type] = self.tracer.input(type, len(self._feed.inputs)).id
            self._feed.inputs.append(value)
        return Element(self, self._fed[value, type], form)


def _held(name: str, fmt: Any, number: float) -> float:
    """A Python number that is an argument has one format for every call, so it cannot be widened to suit its value."""
    if is_rounded(number, fmt):
        raise too_many_digits(name)
    return number


def _label(python: Any) -> str:
    """A name for a Python function, which is the same in every process."""
    return re.sub(r" at 0x\w+", "", repr(python))


def _spelling(number: Any) -> str:
    """A number as text that tells 0.0 from -0.0, and has no limit on an integer's length."""
    if isinstance(number, complex):
        return f"{number.real.hex()} {number.imag.hex()}"
    return number.hex() if isinstance(number, float) else hex(number)


def _ends(type: Type) -> tuple[int, int]:
    limits = np.iinfo(type.dtype)
    return int(limits.min), int(limits.max)
