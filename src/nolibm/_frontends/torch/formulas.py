"""What the switch computes in place of ATen's kernels. `m` has the library's functions, as in a derivative.

A narrow format is widened to float32, and the caller rounds the result once.
"""

import math
from collections.abc import Callable
from typing import Any

from nolibm._core.formats import FLOAT32
from nolibm._math.functions import FUNCTIONS

Body = Callable[..., Any]


def wide(x: Any) -> Any:
    return x.astype("float32") if x.kind.is_narrow else x


def function(name: str) -> Body:
    return lambda m, *operands: getattr(m, name)(*operands)


def backward(name: str) -> Body:
    """A backward kernel that takes the gradient and the argument, for a derivative that does not use the result."""
    return lambda m, g, x: wide(g) * FUNCTIONS[name].outputs[0].derivative(m, wide(x), None)


def power_for(exponent: Any) -> Body:
    """As in PyTorch, three constant exponents are exact operations."""
    return _EXACT_POWERS.get(exponent, _power)


_power = function("pow")
_EXACT_POWERS: dict[Any, Body] = {
    2: lambda m, x, y: x * x,
    0.5: lambda m, x, y: m.sqrt(x),
    -1: lambda m, x, y: 1 / x,
}


def plain_softplus(m: Any, x: Any, beta: Any, threshold: Any) -> Any:
    return m.where(x > threshold, x, m.softplus(x))


def softplus(m: Any, x: Any, beta: Any, threshold: Any) -> Any:
    return m.where((scaled := wide(x) * beta) > threshold, x, m.softplus(scaled) / beta)


def softplus_backward(m: Any, g: Any, x: Any, beta: Any, threshold: Any) -> Any:
    return m.where((scaled := wide(x) * beta) > threshold, g, g * m.sigmoid(scaled))


logit, POLYGAMMAS = function("logit"), (function("digamma"), function("trigamma"))


def clamped_logit(m: Any, x: Any, eps: Any) -> Any:
    return m.logit(m.where(x < eps, eps, m.where(x > 1 - eps, 1 - eps, x)))


def logit_backward(m: Any, g: Any, x: Any, eps: Any, outside: Any) -> Any:
    return m.where((x < eps) | (x > 1 - eps), outside, g / (x * (1 - wide(x))))


def entropy(m: Any, x: Any) -> Any:
    return m.where(x < 0, -math.inf, m.where(x == 0, 0, -m.xlogy(x, x)))


def tanh_backward(m: Any, g: Any, y: Any) -> Any:
    return g * ((1 - wide(y)) * (1 + wide(y)))


def sigmoid_backward(m: Any, g: Any, y: Any) -> Any:
    return g * (1 - wide(y)) * y


# The functions of rows. Each returns a list, whose first result is rounded to the format of the first operand.

PER_ROW: dict[Body, tuple[int, ...]] = {}


def per_row(*positions: int) -> Callable[[Body], Body]:
    """Declare the operands that have one number for each row."""

    def declare(body: Body) -> Body:
        PER_ROW[body] = positions
        return body

    return declare


def softmax(m: Any, x: Any) -> list[Any]:
    e = m.exp(x - wide(x).max())
    return [e * (1 / e.sum())]


def masked_softmax(m: Any, x: Any) -> list[Any]:
    """The softmax, with zeros for a row that is all -inf."""
    x = wide(x)
    top = x.max()
    top = m.where(top == -math.inf, 0, top)
    vanishes = x - top < (-110 if top.kind is FLOAT32 else -750)  # so that masks keep off exp's rare path
    e = m.where(vanishes, 0, m.exp(m.where(vanishes, 0, x - top)))
    total = e.sum()
    total = m.where(total == 0, 1, total)
    return [e * (1 / total)]


def _log_of_sum(m: Any, d: Any) -> Any:
    """log(sum(exp(d))) where the greatest d is 0. That term is kept apart, since its 1 would absorb a small rest."""
    rest, ties = m.where(d == 0, 0, m.exp(d)).sum(), (d == 0).astype(d.dtype).sum()
    return m.log1p(rest + (ties - 1))


def log_softmax(m: Any, x: Any) -> list[Any]:
    d = wide(x) - wide(x).max()
    return [d - _log_of_sum(m, d)]


def logsumexp(m: Any, x: Any) -> list[Any]:
    top = wide(x).max()
    top = m.where(abs(top) == math.inf, 0, top)
    return [top + _log_of_sum(m, x - top)]


def softmax_backward(m: Any, g: Any, y: Any) -> list[Any]:
    return [y * (g - (wide(g) * y).sum())]


def log_softmax_backward(m: Any, g: Any, y: Any) -> list[Any]:
    """Only the greatest of a row can have a probability above 1/2, where g and its share of the sum may cancel."""
    top, total = wide(y).max(), wide(g).sum()
    return [m.where(y > -0.69, (g - total) - m.expm1(top) * total, g - m.exp(wide(y)) * total)]


@per_row(1)
def layer_norm(m: Any, x: Any, eps: Any, weight: Any, bias: Any) -> list[Any]:
    d = x - (mean := wide(x).mean())
    scale = m.rsqrt((d * d).mean() + eps)
    return [affine(d * scale, weight, bias), mean, scale]


@per_row(1)
def rms_norm(m: Any, x: Any, eps: Any, weight: Any) -> list[Any]:
    scale = m.rsqrt((wide(x) * x).mean() + eps)
    return [affine(x * scale, weight, None), scale]


@per_row(2)
def layer_norm_backward(m: Any, g: Any, x: Any, scale: Any, weight: Any) -> list[Any]:
    """The input's gradient, and the terms of the weight's.

    The mean is taken again, since PyTorch saves it in a narrow format.
    """
    normal, h = (x - wide(x).mean()) * scale, affine(wide(g), weight, None)
    by_input = scale * (h - h.mean() - normal * (h * normal).mean())
    return [by_input] if weight is None else [by_input, g * normal]


@per_row(2)
def rms_norm_backward(m: Any, g: Any, x: Any, scale: Any, weight: Any) -> list[Any]:
    normal, h = wide(x) * scale, affine(wide(g), weight, None)
    by_input = scale * (h - normal * (h * normal).mean())
    return [by_input] if weight is None else [by_input, g * normal]


def affine(y: Any, weight: Any, bias: Any) -> Any:
    y = y if weight is None else y * weight
    return y if bias is None else y + bias
