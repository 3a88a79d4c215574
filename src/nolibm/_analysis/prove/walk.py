"""Running a graph on a box. Only what a result needs is run, so a rare path costs nothing where it is not taken."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TypeAlias, cast

import numpy as np

from nolibm._analysis.prove.cases import EmptyBoxError
from nolibm._analysis.prove.floats import COARSE, FINE, Finite, Float, RoundingFact
from nolibm._analysis.prove.integers import Integer, Integers
from nolibm._analysis.prove.traces import Tracing
from nolibm._core.formats import BOOL, Format
from nolibm._core.ir import Node
from nolibm._core.ir.claims import Counts, Exact, Within
from nolibm._math.enclosures.balls import ZERO, floor_log2, to_float, two_to
from nolibm._math.enclosures.boxes import Box, UndecidedError, ValueKey
from nolibm._math.enclosures.forms import Form, Truncation

Known: TypeAlias = Float | Integer | bool
"""A NaN also stands for the pattern of any NaN."""
_IN_NUMPY = {"sub": "subtract", "mul": "multiply", "div": "divide", "neg": "negative"}
_ARITHMETIC = frozenset({"add", "sub", "mul", "div", "fma", "sqrt", "neg", "abs", "rint"})


class Walk(Integers):
    def __init__(self, trace: Tracing, box: Box, truncation: Truncation, facts: set[RoundingFact]) -> None:
        super().__init__(box, truncation)
        self.trace, self.facts, self.quotients = trace, facts, {}
        self.values: dict[int, Known] = {}
        self.inexact = set()
        self.add_rounding = lambda z, error, span, node: z.widened(error, span)
        self.inputs = box.inputs(self.space)

    def __getitem__(self, i: int) -> Known:
        if i not in self.values:
            try:
                value = self._evaluate(i, self.trace.nodes[i])
                if isinstance(value, Finite) and self.trace.uses[i] > 1 and not value.form.noise.is_zero():
                    value = replace(value, form=value.form.with_noise_as_symbol())
                if isinstance(value, Finite) and i in self.trace.magnitudes:
                    value = self._limited(value, self.trace.magnitudes[i])
                self._check(i, value)
            except UndecidedError as error:
                error.node = i if error.node is None else error.node
                raise
            self.values[i] = value
        return self.values[i]

    def _limited(self, x: Finite, magnitude: int) -> Finite:
        """Narrows x by what the box knows of its magnitude."""
        known = self.box.known.get(ValueKey(magnitude, x.form.scale))
        return replace(x, form=self.narrowed(x.form, -known[1], known[1])) if known else x

    def argument(self, x: Form, i: int) -> Finite:
        if not x.scale and to_float(x.span[0], self.trace.format, 1) > x.span[1]:
            raise EmptyBoxError  # it holds no float
        return self.as_float(x, FINE, self.trace.format, i)

    def finite(self, i: int) -> Finite:
        if not isinstance(value := self[i], Finite):
            raise UndecidedError(f"a value is {value}")
        return value

    def integer(self, i: int) -> Integer:
        if not isinstance(value := self[i], Integer):
            raise UndecidedError("the bits of a NaN are used")
        return value

    def _check(self, i: int, value: Known) -> None:
        for claim in self.trace.claims_on.get(i, ()):
            if isinstance(claim, Exact) and i in self.inexact:
                raise UndecidedError("the claim that this step is exact is not met")
            if isinstance(claim, Within) and isinstance(value, Finite):
                low, high = self.known(value).bounds
                slack = two_to(-200)  # the balls' own
                if not (claim.low - slack <= low and high <= claim.high + slack):
                    raise UndecidedError(f"the claim that this lies in [{claim.low:g}, {claim.high:g}] is not met")

    def _evaluate(self, i: int, node: Node) -> Known:
        op, type = node.op, node.type
        if op == "input":
            if node.position >= len(self.inputs):
                raise UndecidedError("a block depends on more than its argument")
            return self.argument(self.inputs[node.position], i)
        if op in ("const", "lookup"):
            return self._entry(i, node)
        if op == "where":
            return self[node.args[1 if self[node.args[0]] else 2]]
        source = self.trace.nodes[node.args[0]].type
        if source is BOOL:
            return self._logic(op, *node.args)
        if source.is_integer:
            return self._on_integers(i, node)
        if op in _ARITHMETIC:
            return self._arithmetic(i, node)
        if op == "cmpeq" and self.trace.nodes[node.args[0]][:3] == ("rint", source, node.args[1:]):
            return self._is_whole(self.finite(node.args[1]), i)
        if op == "cmpne" and (half := self._rounded_half(*node.args)) is not None:
            return not self._is_whole(half, i)
        args = [cast(Float, self[arg]) for arg in node.args]
        match op, args:
            case "bitcast", [x]:
                return x if x != x else self.bits_of(x, cast(Format, source), type)
            case "cast", [x] if isinstance(type, Format):
                return self.round(replace(x, format=type), i) if isinstance(x, Finite) else x
            case "min" | "max", [a, b]:
                return self._extreme(a, b, op == "min")
            case "cmplt", [a, b]:
                return self.less(a, b)
            case _, [a, b] if a != a or b != b:
                return op == "cmpne"
            case "cmple", [a, b]:
                return not self.less(b, a)
            case "cmpeq" | "cmpne", [a, b]:
                return (a is b or not (self.less(a, b) or self.less(b, a))) == (op == "cmpeq")
        raise UndecidedError(f"{op} to {type} is beyond the prover")

    def _is_whole(self, x: Finite, i: int) -> bool:
        form = self.known(x).at_scale(0)
        is_fraction = 0 < form.least <= form.size < 1
        is_whole = self.quantum_at(0, x) >= 0 or (not is_fraction and bool(self.choose((i, "whole"))))
        self.space.wholes.append((form, is_whole))
        return is_whole

    def _rounded_half(self, twice: int, y: int) -> Finite | None:
        """Returns y / 2, if that is exact and the first node is 2 rint(y / 2)."""
        nodes = self.trace.nodes
        if nodes[twice].op != "mul" or nodes[whole := nodes[twice].args[0]].op != "rint":
            return None
        if nodes[half := nodes[whole].args[0]].op != "mul" or nodes[half].args[0] != y:
            return None
        factors = [self.finite(nodes[k].args[1]).form.point for k in (half, twice)]
        return x if factors == [0.5, 2] and (x := self.finite(half)) and half not in self.inexact else None

    def _extreme(self, a: Float, b: Float, least: bool) -> Float:
        first, second = (a, b) if self.less(*((a, b) if least else (b, a))) else (b, a)
        if isinstance(first, Finite) and isinstance(second, Finite) and not first.form.scale:
            low, high = self.known(second).bounds
            span = (first.form.span[0], high) if least else (low, first.form.span[1])
            return replace(first, form=self.known(first).within(*span).as_interval_if_loose())
        return first

    def _entry(self, i: int, node: Node) -> Known:
        bits = node.bits
        if node.op == "lookup":
            if (index := self.masked(node.args[0], self.integer(node.args[0]), len(node.table) - 1).value) is None:
                raise self.undecided("a table's index has several values")
            bits = node.table[index]
        if isinstance(node.type, Format):
            return self.constant(node.type.decode(bits), node.type, i)
        return bool(bits) if node.type is BOOL else Integer(node.type, bits)

    def _logic(self, op: str, *args: int) -> bool:
        """One operand may settle `and` or `or`, whatever the other is."""
        if op not in ("and", "or"):
            return (self[args[0]] == self[args[1]]) == (op == "cmpeq")
        pending = None
        for arg in reversed(args):
            try:
                if self[arg] == (op == "or"):
                    return op == "or"
            except UndecidedError as error:
                pending = pending if pending and pending.parts else error
        if pending:
            raise pending
        return op == "and"

    def _on_integers(self, i: int, node: Node) -> Known:
        op, type, operand = node.op, node.type, node.args[0]
        if not self.box.region.defined and self._stays_nan(node):
            return math.nan
        args = [self.integer(arg) for arg in node.args]
        if op in ("and", "or", "xor", "mul") and args[1].value is None:
            args, operand = args[::-1], node.args[1]
        a, b = args[0], args[-1]
        signed = a.type.kind == "int"
        match op, b.value:
            case "bitcast", _:
                return self.float_of(operand, a, type, i) if isinstance(type, Format) else replace(a, type=type)
            case "cast", _ if isinstance(type, Format):
                whole = self.true_value(a, signed=signed)
                return self.round(Finite(self.as_form(whole), whole.trailing_zeros, type, None), i)
            case "cast", _:
                return replace(self.linearised(self.true_value(a, signed=signed)), type=type)
            case "add" | "sub", _:
                return self.plus(a, b, 1 if op == "add" else -1)
            case "neg", _:
                return self.times(a, -1)
            case "shl", int(constant) if constant == type.bits - 1 and a.pattern and a.pattern.quantum >= 0:
                return Integer(type, self.choose((i, "odd")) << constant)  # each binade would be a case
            case "mul" | "shl", int(constant):
                return self.times(a, constant if op == "mul" else 1 << constant)
            case "shr", int(constant):
                return self.quotient(operand, self.true_value(a, signed=signed), constant)
            case "and", int(constant):
                return self.masked(operand, a, constant)
            case "or", int(constant):
                return self.plus(self.masked(operand, a, ~constant % (1 << type.bits)), b)
            case "xor", int(constant):
                return self.plus(self.plus(a, b), self.times(self.masked(operand, a, constant), 2), -1)
            case "cmplt" | "cmple", _:
                return self.is_less(a, b) if op == "cmplt" else not self.is_less(b, a)
            case "cmpeq" | "cmpne", _:
                return (self.is_less(a, b) or self.is_less(b, a)) == (op == "cmpne")
            case "min" | "max", _:
                return a if self.is_less(*((a, b) if op == "min" else (b, a))) else b
        raise self.undecided(f"{op} of these integers is beyond the prover")

    def _stays_nan(self, node: Node) -> bool:
        """Says whether an operation on a NaN's bits changes at most its sign."""
        values = [self[arg] for arg in node.args]
        others = [value.value for value in values if isinstance(value, Integer)]
        if len(others) != len(values) - 1:
            return False
        if node.op == "and":
            return others == [node.type.sign_bit - 1]
        return node.op == "bitcast" or (node.op in ("or", "xor", "add") and others[0] in (0, node.type.sign_bit))

    def _arithmetic(self, i: int, node: Node) -> Float:
        op, fmt = node.op, cast(Format, node.type)
        if (shortcut := self._error_free(i) or self._scaled_subnormal(i)) is not None:
            return shortcut
        args = self._operands(node)
        if any(isinstance(x, float) for x in args) or (op == "div" and cast(Finite, args[1]).form.size.is_zero()):
            return self._special(op, args, fmt, i)
        a, *others = cast(list[Finite], args)
        b = others[0] if others else a
        step = next((claim.step for claim in self.trace.claims_on.get(i, ()) if isinstance(claim, Counts)), None)
        match op:
            case "neg":
                return self.negated(a, i)
            case "abs":
                size = self.negated(a, i) if self.is_below(a, ZERO) else replace(a, form=self.known(a), node=i)
                return replace(size, form=size.form.as_interval_if_loose())
            case "add" | "sub":
                result = self.add(a, b if op == "add" else self.negated(b, (b.node, "negated")), i, step=step)
                if step and op == "add":
                    self._narrow_to_step(node.args[0], result, b, step)
                return self._first_difference(i, result)
            case "mul":
                return self.multiply(a, b, i)
            case "fma":
                return self.add(self.scaling_or_product(a, b, i), others[1], i, step=step)
            case "rint":
                return a if self.quantum_at(0, a) >= 0 else self.to_whole(a.form, 0, fmt, i)
            case "div":
                return self.divide(a, b, i)
        if self.is_below(a, ZERO):
            return math.nan
        if a.form.scale % 2:
            raise self.undecided("the root of an odd power")
        return self.round(Finite(self.known(a).sqrt(), FINE, fmt, None), i)

    def _operands(self, node: Node) -> list[Float]:
        """Outside the domain, a NaN settles the result whatever the other operands are."""
        if self.box.region.defined:
            for arg in node.args:  # finding one may narrow another
                self[arg]
            return [cast(Float, self.values[arg]) for arg in node.args]
        args, pending = [], None
        for arg in node.args:
            try:
                args.append(cast(Float, self[arg]))
            except UndecidedError as error:
                pending = error if pending is None or error.parts else pending
        if any(x != x for x in args):
            return [math.nan] * len(node.args)
        if pending:
            raise pending
        return args

    def _special(self, op: str, args: list[Float], fmt: Format, i: int) -> Float:
        """With an infinity or NaN, only the signs of the finite operands count."""
        if any(x != x for x in args):
            return math.nan
        if op == "div" and not isinstance(args[1], float) and args[1].form.size.is_zero():
            raise UndecidedError("a divisor is 0")

        def sign(x: Float) -> float:
            if isinstance(x, float) or op in ("add", "sub"):
                return x if isinstance(x, float) else 0.0
            return -1.0 if self.is_below(x, ZERO) else float(self.less(self.constant(0.0, fmt, -1), x))

        signs = [sign(x) for x in args]
        with np.errstate(all="ignore"):
            value = signs[0] * signs[1] + signs[2] if op == "fma" else getattr(np, _IN_NUMPY.get(op, op))(*signs)
        return self.constant(float(value), fmt, i)

    def _narrow_to_step(self, i: int, count: Float, shifter: Finite, step: float) -> None:
        """A number lies within half a step of its count, which may say more of its quantum."""
        x, centre = self.finite(i), (count.form - shifter.form).point if isinstance(count, Finite) else None
        if centre is not None and not x.form.scale:
            form = self.narrowed(x.form, centre - step / 2, centre + step / 2)
            self.values[i] = replace(x, quantum=self.as_float(form, x.quantum, x.format, x.node).quantum)

    def _scaled_subnormal(self, i: int) -> Finite | None:
        if i not in self.trace.scaled_subnormals or not isinstance(x := self[self.trace.scaled_subnormals[i]], Finite):
            return None
        low, high = self.known(x).bounds
        return self.scaled(x, two_to(-x.format.emin), 0, i) if 0 < low <= high < x.format.smallest_normal else None

    def _error_free(self, i: int) -> Finite | None:
        """Returns the low word of a sum or product, if the graph has a theorem's shape and meets its conditions."""
        if (word := self.trace.low_words.get(i)) is None or not self.box.region.defined:
            return None
        a, b, high = (self[k] for k in word.operands)
        if not (isinstance(a, Finite) and isinstance(b, Finite) and isinstance(high, Finite)):
            return None
        fmt = high.format
        if max(abs(end) for x in (a, b, high) for end in x.form.bounds) > fmt.largest / 4:
            return None
        if word.kind == "product":
            exact = self.product(a, b)
            if self.quantum_at(0, exact) < fmt.emin - fmt.mantissa_bits:
                return self._low_word_with_underflow(exact, high, i)
            if "fma" not in self.trace.ops and not (self._splits(a) and self._splits(b)):
                return None
            low, quantum = exact.form - self.known(high), exact.quantum
        elif word.operands[2] in self.inexact:
            larger, smaller = sorted((self.known(a), self.known(b)), key=lambda form: max(map(abs, form.bounds)))[::-1]
            low = (larger - self.known(high)) + smaller
            quantum = self.quantum_at(low.scale, a, b)
            if word.kind != "sum" and not self._is_ordered(a, b):  # were b the larger, every term would be near it
                low = low.widened(self.known(b).at_scale(low.scale).size * two_to(1 - fmt.precision))
                self.inexact.add(i)
        if word.operands[2] not in self.inexact:
            return self.as_float(self.space.constant(0), COARSE, fmt, i)
        return self.as_float(low, quantum, fmt, i)

    def _low_word_with_underflow(self, product: Finite, high: Finite, i: int) -> Finite | None:
        """With FMA, only underflow rounds a product's low word. Where that is not far less, any rounding will do."""
        fmt, low = high.format, product.form - self.known(high)
        underflow = two_to(fmt.emin - fmt.precision - self.space.exponents(low.scale)[0])
        if "fma" not in self.trace.ops or not underflow < low.size * two_to(-2 * fmt.precision):
            return None
        self.inexact.add(i)
        return self.as_float(low.widened(underflow), FINE, fmt, i)

    def _splits(self, x: Finite) -> bool:
        """Says whether x splits into halves by its pattern, as a normal number or 0 does."""
        return bool(self.least(x) >= x.format.smallest_normal or self.quantum_at(0, x) >= x.format.emin)

    def _is_ordered(self, a: Finite, b: Finite) -> bool:
        """Tests Dekker's condition: a is a multiple of b's ulp, as it is if it is the larger."""
        left, right = self.known(a), self.known(b).at_scale(a.form.scale)
        if left.size.is_zero() or right.size.is_zero():
            return True
        if a.quantum >= floor_log2(right.size) - a.format.mantissa_bits + self.has_real_scale(right):
            return True
        # Rounding keeps an order.
        return _is_larger(left, right) or bool(a.origin and b.origin and _is_larger(a.origin.value, b.origin.value))

    def _first_difference(self, i: int, result: Float) -> Float:
        """(a + b) - a is exact on Dekker's condition."""
        if i in self.inexact and isinstance(result, Finite) and result.origin and (pair := self.trace.sums.get(i)):
            a, b = (self[k] for k in pair)
            if isinstance(a, Finite) and isinstance(b, Finite) and self._is_ordered(a, b):
                self.inexact.remove(i)
                return self.as_float(result.origin.value, result.quantum, result.format, i)
        return result


def _is_larger(a: Form, b: Form) -> bool:
    if a.is_wide and b.ratio_bound(a) <= 1:
        return True
    size = a * a.span[0].sgn()
    return bool(a.least > 0 and (size - b).span[0] >= 0 and (size + b).span[0] >= 0)
