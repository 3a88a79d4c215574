"""A call of a nolibm function, as one node that tinygrad's scheduler and simplifier carry along unchanged.

tinygrad's operations are a closed set, and its rewrites may drop a node's `arg`. So a call is `MULACC(x, y, label)`:
an elementwise operation that no simplification matches. The label is an opaque scalar, which also stops constant
folding. A function of one argument has it as both x and y.
"""

from typing import NamedTuple

from tinygrad.dtype import dtypes
from tinygrad.uop.ops import Ops, UOp, UPat

from nolibm._math.functions import FUNCTIONS

CALL = UPat(Ops.MULACC, src=(UPat(), UPat(), UPat(Ops.CUSTOM)), name="node")


class CallNode(NamedTuple):
    """`format` is empty until the device is known. From then on, a narrow format's operands are float32."""

    function: str
    operands: tuple[UOp, ...]
    format: str = ""

    @classmethod
    def of(cls, node: UOp) -> "CallNode":
        _, function, format = node.src[2].arg.split(":")
        return cls(function, node.src[: FUNCTIONS[function].arity if function in FUNCTIONS else 1], format)

    def node(self) -> UOp:
        x, y = self.operands[0], self.operands[-1]
        label = UOp(Ops.CUSTOM, x.dtype, (UOp.const(False),), arg=f"nolibm:{self.function}:{self.format}")
        return x.alu(Ops.MULACC, y, label)

    def stock(self) -> UOp:
        """tinygrad's own formula. The plug-in replaces methods of Tensor only, so UOp still has them."""
        if self.function == "ndtr":  # only gelu's gradient has it
            return (1 + (self.operands[0] * 0.5**0.5).erf()) * 0.5
        return FUNCTIONS[self.function].find_in("tinygrad", UOp)(*self.operands)


def is_call(node: UOp) -> bool:
    return node.op is Ops.MULACC and node.src[2].op is Ops.CUSTOM


def constant(x: UOp) -> float | None:
    """The value of a constant, even one that was broadcast or cast."""
    if (x := x.base).op is Ops.CAST and dtypes.is_float(x.dtype) and (value := constant(x.src[0])) is not None:
        return float(x.dtype.const(value))
    return float(x.val) if x.op is Ops.CONST and not x.is_invalid else None
