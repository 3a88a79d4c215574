"""Reverse-mode differentiation of a formula. The result is itself a formula: one kernel, and differentiable.

It repeats the forward steps in their own types, so it takes the branches that they took. Its own arithmetic is in
float32 at least, so the gradient of a narrow format is rounded only once. That by a complex value x + iy is
d/dx + i d/dy, as in PyTorch.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT32, Type
from nolibm._core.ir import Accuracy, Graph, OpSet
from nolibm._core.ir import trace as trace_graph
from nolibm._frontends.fuse.formula import Applied, Formula, Step, step_of
from nolibm._frontends.fuse.parts import called
from nolibm._frontends.fuse.trace import Trace
from nolibm._frontends.fuse.values import Element, OperandForm
from nolibm._math.emulation import legalize
from nolibm._math.functions import FUNCTIONS, ComplexFunction


class Calculus:
    """What a derivative is written in: the library's functions under their names, and the operations below."""

    def __init__(self, trace: Trace) -> None:
        self._trace, self.where = trace, trace.select

    def __getattr__(self, function: str) -> Callable[..., Any]:
        return partial(self._trace.call, function)

    def complex(self, real: Any, imag: Any) -> Element:
        own = real.kind if isinstance(real, Element) else imag.kind
        return self._trace.complex.join(self._trace.element(real, own), self._trace.element(imag, own))

    def times(self, a: Element, b: Element) -> Element:
        """a * b, but 0 if either is 0, even beside an infinity."""
        return self._trace.add("times", a.kind, [a, b])

    def held(self, x: Element) -> Element:
        """x, taken as a constant by further differentiation."""
        return self._trace.add("held", x.kind, [x])

    def kernel(self, body: Callable[..., Any], *arguments: Element) -> Element:
        """A family's own kernel, on arguments of one format. It cannot be differentiated again."""
        graph = _graph_of(body, arguments[0].kind, len(arguments), self._trace.ops)
        return self._trace.add("call", arguments[0].kind, arguments, Applied(graph, None, self._trace.ops))

    def number(self, value: Element | float, like: Element) -> Element:
        """A constant in the type of `like`."""
        return self._trace.element(value, like.kind)

    def chain(self, g: Element, d: Element) -> Element:
        """g * d, but 0 if g is 0: what was not used, or not selected, contributes nothing."""
        return self._trace.add("chain", g.kind, [g, d])

    def chain_with_slope(self, g: Element, d: Element) -> Element:
        """`chain` for a function's derivative, which may be a quotient c / x that overflows on its own."""
        nodes, node = self._trace.tracer.nodes, self._trace.tracer.nodes[d.index]
        if (step := step_of(node)) and step.name == "divide" and nodes[node.args[0]].op == "const":
            top, bottom = (Element(self._trace, arg, OperandForm.ARRAY) for arg in node.args)
            return self.share(g * top, bottom)
        return self.chain(g, d)

    def share(self, g: Element, d: Element) -> Element:
        """g / d, but 0 if g is 0."""
        return self._trace.add("share", g.kind, [g, d])


@lru_cache(maxsize=32)
def _graph_of(body: Callable[..., Any], type: Type, arity: int, ops: OpSet) -> Graph:
    return legalize(trace_graph("slope", body, [type] * arity, ops), ops)


def _larger(m: Calculus, g: Any, a: Any, b: Any) -> Any:
    return m.where(a == b, g * 0.5, m.where(a < b, 0, g))


# For each step but a call: from the result's gradient g and the operands, each operand's gradient.
_RULES: dict[str, Callable[..., tuple[Any, ...]]] = {
    "astype": lambda m, g, x: (g,),
    "real": lambda m, g, z: (m.complex(g, 0),),
    "imag": lambda m, g, z: (m.complex(0, g),),
    "complex": lambda m, g, x, y: (g.real, g.imag),
    "positive": lambda m, g, x: (g,),
    "negative": lambda m, g, x: (-g,),
    "absolute": lambda m, g, x: (m.where(x == 0, 0, m.where(x < 0, -g, g)),),
    "square": lambda m, g, x: (m.chain(g, 2 * x),),
    "rint": lambda m, g, x: (None,),
    "held": lambda m, g, x: (None,),
    "view": lambda m, g, x: (None,),
    "like": lambda m, g, model, x: (None, g),
    "add": lambda m, g, a, b: (g, g),
    "subtract": lambda m, g, a, b: (g, -g),
    "multiply": lambda m, g, a, b: (m.chain(g, b), m.chain(g, a)),
    "divide": lambda m, g, a, b: (m.share(g, b), m.chain(g, -(a / b / b))),
    "maximum": lambda m, g, a, b: (_larger(m, g, a, b), _larger(m, g, b, a)),
    "minimum": lambda m, g, a, b: (_larger(m, g, b, a), _larger(m, g, a, b)),
    "where": lambda m, g, condition, a, b: (None, m.where(condition, g, 0), m.where(condition, 0, g)),
    "exact_power": lambda m, g, base, exponent, root, power: (None, None, None, g),
    "times": lambda m, g, a, b: (m.times(g, b), m.times(g, a)),
    "chain": lambda m, g, a, d: (m.chain(g, d), m.times(g, a)),
    "share": lambda m, g, a, d: (m.share(g, d), -m.share(m.times(g, m.share(a, d)), d)),
}


def differentiate(formula: Formula, used: Sequence[int], wanted: Sequence[tuple[int, Type]]) -> Formula:
    """The formula for the gradients of some inputs. It takes the inputs, and the gradients of the `used` outputs.

    `wanted` has the position of each of those inputs, and the type to round its gradient to.
    """
    inputs = formula.input_types
    trace = Trace(f"{formula.function}_gradient", [*inputs, *(formula.output_types[k] for k in used)])
    arguments: list[Any] = trace.arguments
    values: list[Element] = []
    varying: set[int] = set()
    for i, node in enumerate(formula.nodes):
        if node.op == "input":
            values.append(arguments[node.position])
            varies = any(position == node.position for position, _ in wanted)
        else:
            values.append(trace.record(node, [values[arg] for arg in node.args]))
            varies = not varying.isdisjoint(node.args)
        if varies and node.type.kind in ("float", "complex"):
            varying.add(i)
    gradients: dict[int, Element] = {}

    def accumulate(targets: Sequence[int], parts: Sequence[Element | None]) -> None:
        for i, part in zip(targets, parts, strict=True):
            if part is not None and i in varying:
                part = trace.element(part, _working(formula.nodes[i].type))
                gradients[i] = gradients[i] + part if i in gradients else part

    accumulate([formula.outputs[k] for k in used], arguments[len(inputs) :])
    for i, node in reversed(list(enumerate(formula.nodes))):
        if i in gradients and (step := step_of(node)):
            operands = [trace.element(values[arg], _working(values[arg].kind)) for arg in node.args]
            accumulate(node.args, _parts(trace, step, gradients[i], operands))
    places = {node.position: i for i, node in enumerate(formula.nodes) if node.op == "input"}
    return trace.finish([trace.element(gradients.get(places[k], 0), type) for k, type in wanted]).formula


def _working(type: Type) -> Type:
    return FLOAT32 if type.is_narrow else type


def _complex_parts(
    trace: Trace, function: ComplexFunction, side: int, g: Element, parts: list[Element]
) -> Sequence[Element]:
    """By the equations of Cauchy and Riemann, a derivative a + ib gives the slopes of either side by either part."""
    m = Calculus(trace)
    arguments = parts if function.real == "argument" else list(map(m.complex, parts[::2], parts[1::2]))
    slopes = function.derivative(m, *arguments, trace.call(function.name, *arguments))
    found = []
    for a, b in map(trace.complex.parts, slopes if isinstance(slopes, tuple) else (slopes,)):
        if function.real:
            found += [a, b] if function.real == "result" else [(a, b)[side]]
        else:
            found += [b, a] if side else [a, -b]
    return [m.chain(g, slope) for slope in found]


def _parts(trace: Trace, step: Step, g: Element, operands: list[Element]) -> Sequence[Element | None]:
    m = Calculus(trace)
    if step.name in _RULES:
        return _RULES[step.name](m, g, *operands)
    applied = step.applied
    assert applied is not None
    if not isinstance(applied.function, str):
        name, accuracy = applied.function.function, applied.function.accuracy
        subject = f"{name}, {accuracy}," if accuracy and accuracy.rounding else f"the graph {name}"
        raise RequestError(f"{subject} has no derivative; detach its operands")
    if function := called(applied.function):
        trace.ops = applied.ops
        return _complex_parts(trace, function, applied.result, g, operands)
    inputs, output = FUNCTIONS[applied.function].inputs, FUNCTIONS[applied.function].outputs[applied.result]
    if step.output_types[0].is_narrow:  # the result is taken again, with float32's accuracy
        applied = applied._replace(accuracy=Accuracy.parse())
    trace.ops = applied.ops
    if step.name == "call":  # an integer of 64 bits enters a call as it is
        operands = [x if input.type else trace.element(x, g.kind) for x, input in zip(operands, inputs, strict=True)]
    if step.name == "slope" and output.second_derivative:  # a first derivative, whose own is given
        x = operands[0]
        y, d = trace.add("call", x.kind, [x], applied), trace.add("slope", x.kind, operands, applied)
        return m.times(g, output.second_derivative(m, x, y, d)), None
    slopes = output.derivative(m, *operands, trace.add("call", g.kind, operands, applied))
    if output.second_derivative:
        slopes = trace.add("slope", g.kind, [*operands, slopes], applied)
    return [
        None if slope is None else m.chain_with_slope(g, m.number(slope, g))
        for slope in (slopes if isinstance(slopes, tuple) else (slopes,))
    ]
