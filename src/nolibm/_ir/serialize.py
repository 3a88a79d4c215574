"""Graph JSON. What a released version wrote must load for ever, so keys are only ever added."""

from __future__ import annotations

import json
import re
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TypeVar

from nolibm._errors import OperandError, RequestError
from nolibm._formats import TYPES, Type
from nolibm._ir.accuracy import Accuracy
from nolibm._ir.nodes import Node, check_node
from nolibm._ir.opset import OpSet, parse_ops

if TYPE_CHECKING:
    from nolibm._ir.graph import Graph

FORMAT = "nolibm-graph"
VERSION = 1
MAX_BYTES = 16 << 20
MAX_NODES = 50_000  # the library's largest graph, correctly rounded tgamma without lookup, has 28,000

T = TypeVar("T")


def to_json(graph: Graph) -> str:
    head: dict[str, Any] = {"format": FORMAT, "version": VERSION, "function": graph.function}
    if graph.accuracy:
        stated = {key: value for key, value in asdict(graph.accuracy).items() if value is not None}
        if graph.accuracy.domain:  # as hex floats, since JSON has no infinity
            stated["domain"] = [end.hex() for end in graph.accuracy.domain]
        head["accuracy"] = stated
    if graph.ops:
        head["ops"] = str(graph.ops)
    nodes = ",\n  ".join(json.dumps(_write_node(node)) for node in graph.nodes)
    return f'{json.dumps(head)[:-1]},\n "nodes": [\n  {nodes}],\n "outputs": {list(graph.outputs)}}}\n'


def _write_node(node: Node) -> dict[str, Any]:
    entry: dict[str, Any] = {"op": node.op, "type": node.type.name}
    if node.op == "input":
        entry["index"] = node.position
    elif node.op == "const":
        entry["bits"] = _write_bits(node.bits, node.type)
    else:
        entry["args"] = node.args
    if node.table:
        entry["table"] = [_write_bits(bits, node.type) for bits in node.table]
    if node.rare:
        entry["rare"] = True
    return entry


def _write_bits(bits: int, type: Type) -> str:
    return f"0x{bits:0{type.bits // 4}x}"


def from_json(text: str | bytes) -> tuple[str, tuple[Node, ...], tuple[int, ...], Accuracy | None, OpSet | None]:
    """The fields of a graph."""
    if not isinstance(text, str | bytes):
        raise OperandError(f"graph JSON must be text or bytes, not {type(text).__name__}")
    if len(text) > MAX_BYTES:
        raise RequestError(f"graph JSON is limited to {MAX_BYTES >> 20} MiB")
    try:
        document = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text, object_pairs_hook=_object)
    except (ValueError, RecursionError) as error:
        raise RequestError(f"the graph is not valid JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise RequestError(f'this JSON is no nolibm graph: it lacks "format": "{FORMAT}"')
    version = _field(document, "version", int)
    if version != VERSION:
        advice = "; it is newer, so upgrade nolibm" if version > VERSION else ""
        raise RequestError(f"the graph has format version {version} and this release reads version {VERSION}{advice}")
    nodes = _read_nodes(_field(document, "nodes", list))
    outputs = _indices(document, "outputs")
    if not outputs or not all(0 <= output < len(nodes) for output in outputs):
        raise RequestError(f'"outputs" must name one or more of the {len(nodes)} nodes')
    accuracy = _read_accuracy(_field(document, "accuracy", dict)) if "accuracy" in document else None
    ops = parse_ops(document["ops"]) if "ops" in document else None
    return _field(document, "function", str), nodes, outputs, accuracy, ops


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers disagree on which of two equal keys counts, so neither is guessed at."""
    entry = dict(pairs)
    if len(entry) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {key[:40]!r} twice")
    return entry


def _read_nodes(entries: list[Any]) -> tuple[Node, ...]:
    if len(entries) > MAX_NODES:
        raise RequestError(f"the graph has {len(entries)} nodes; the limit is {MAX_NODES}")
    nodes: list[Node] = []
    for entry in entries:
        try:
            node = _read_node(entry)
            check_node(node, nodes)
        except RequestError as error:
            raise RequestError(f"node {len(nodes)}: {error}") from None
        nodes.append(node)
    positions = sorted(node.position for node in nodes if node.op == "input")
    if not positions or positions != list(range(len(positions))):
        raise RequestError("the graph needs one or more inputs, with indices 0, 1, ... each used once")
    return tuple(nodes)


def _read_node(entry: Any) -> Node:
    if not isinstance(entry, dict):
        raise RequestError("a node must be a JSON object")
    op, name = _field(entry, "op", str), _field(entry, "type", str)
    if name not in TYPES:
        raise RequestError(f"unknown type {name[:40]!r}; the types are {', '.join(TYPES)}")
    return Node(
        op,
        TYPES[name],
        _indices(entry, "args") if "args" in entry else (),
        bits=_read_bits(entry.get("bits")) if op == "const" else 0,
        position=_field(entry, "index", int) if op == "input" else 0,
        table=tuple(map(_read_bits, _field(entry, "table", list))) if op == "lookup" else (),
        rare=_field(entry, "rare", bool) if "rare" in entry else False,
    )


def _read_bits(text: Any) -> int:
    if not isinstance(text, str) or not re.fullmatch("0[xX][0-9a-fA-F]{1,16}", text):
        raise RequestError('a bit pattern must be hexadecimal text, such as "0x3f800000"')
    return int(text, 16)


def _read_accuracy(entry: dict[str, Any]) -> Accuracy:
    if all(entry.get(bound) is None for bound in ("ulp", "atol", "rtol")):
        raise RequestError('"accuracy" must state "ulp", "atol" or "rtol"')
    try:
        domain = [float.fromhex(end) for end in _field(entry, "domain", list)] if "domain" in entry else None
    except (TypeError, ValueError, OverflowError):
        raise RequestError('"domain" must be a list of two hex floats') from None
    return Accuracy.parse(entry.get("ulp"), entry.get("atol"), entry.get("rtol"), domain)


def _indices(entry: dict[str, Any], key: str) -> tuple[int, ...]:
    indices = tuple(_field(entry, key, list))
    if any(type(index) is not int for index in indices):
        raise RequestError(f'"{key}" must be a list of node numbers')
    return indices


def _field(entry: dict[str, Any], key: str, kind: type[T]) -> T:
    value = entry.get(key)
    if type(value) is not kind:
        raise RequestError(f'"{key}" is missing or not of type {kind.__name__}')
    return value
