"""The graph that every function is traced into, and that every back end consumes."""

from nolibm._core.ir.accuracy import Accuracy
from nolibm._core.ir.graph import Graph
from nolibm._core.ir.nodes import Node
from nolibm._core.ir.opset import OpSet, parse_ops
from nolibm._core.ir.structure import call, flatten, loop, rewrite
from nolibm._core.ir.tracer import Operand, Tracer, Value, fma, lookup, maximum, minimum, rare, rint, sqrt, trace, where

__all__ = [
    "Accuracy",
    "Graph",
    "Node",
    "OpSet",
    "Operand",
    "Tracer",
    "Value",
    "call",
    "flatten",
    "fma",
    "lookup",
    "loop",
    "maximum",
    "minimum",
    "parse_ops",
    "rare",
    "rewrite",
    "rint",
    "sqrt",
    "trace",
    "where",
]
