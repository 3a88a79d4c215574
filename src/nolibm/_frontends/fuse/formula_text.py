"""A formula as one line of JSON, which is how it travels through PyTorch and JAX, and lies in an exported program.

It is a list of the version, the name, the nodes and the outputs' numbers. A node is a list of its step's name (or
"input" or "const"), its type, its arguments' numbers, and a position, a bit pattern, a function or null.
"""

import json
from dataclasses import asdict
from typing import Any

from nolibm._core.errors import RequestError
from nolibm._core.formats import OPERAND_TYPES
from nolibm._core.ir import Accuracy, Graph, Node, parse_ops
from nolibm._core.ir.serialize import from_json, to_json
from nolibm._frontends.fuse.formula import Applied, Formula, Step, step_of

_VERSION = 1


def to_text(formula: Formula) -> str:
    return json.dumps(
        [_VERSION, formula.function, [*map(_entry, formula.nodes)], formula.outputs], separators=(",", ":")
    )


def from_text(text: str) -> Formula:
    nodes: list[Node] = []
    try:
        version, name, entries, outputs = json.loads(text)
        for entry in entries:
            nodes.append(_node(nodes, *entry))
    except (ValueError, TypeError, LookupError):
        version = None
    if version != _VERSION:
        raise RequestError(f"this nolibm cannot read the formula {text[:40]!r}; export the program again")
    return Graph(name, tuple(nodes), tuple(outputs))


def _entry(node: Node) -> list[Any]:
    if not (step := step_of(node)):
        return [node.op, node.type.name, (), node.position if node.op == "input" else node.bits]
    detail = None
    if step.applied:
        function, accuracy, ops, result = step.applied
        function = function if isinstance(function, str) else json.loads(to_json(function))
        detail = [function, accuracy and asdict(accuracy), str(ops), result]
    return [step.name, node.type.name, node.args, detail]


def _node(earlier: list[Node], name: str, type: str, args: list[int], detail: Any) -> Node:
    own = OPERAND_TYPES[type]
    if name in ("input", "const"):
        return Node(name, own, position=detail) if name == "input" else Node(name, own, bits=detail)
    if detail is not None:
        function, accuracy, ops, result = detail
        function = function if isinstance(function, str) else from_json(json.dumps(function))
        detail = Applied(function, accuracy and Accuracy.parse(**accuracy), parse_ops(ops), result)
    step = Step(name, tuple(earlier[arg].type for arg in args), (own,), detail)
    return Node("call", own, tuple(args), callee=step)
