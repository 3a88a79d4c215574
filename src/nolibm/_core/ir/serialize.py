"""Graph JSON. What a released version wrote must load for ever, so keys are only ever added."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, TypeVar

from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import FLOAT32, FLOAT64, TYPES, Type
from nolibm._core.ir.accuracy import Accuracy
from nolibm._core.ir.graph import Graph, Pairs
from nolibm._core.ir.nodes import STRUCTURES, Node
from nolibm._core.ir.operations import check_node
from nolibm._core.ir.opset import parse_ops
from nolibm._core.ir.structure import MAX_FLAT

FORMAT = "nolibm-graph"
VERSION = 2  # it adds calls and loops, so a graph without those is written as version 1
MAX_BODIES, MAX_DEPTH = 1000, 16
MAX_BYTES = 16 << 20
MAX_NODES = 50_000  # the library's largest graph, correctly rounded tgamma without lookup, has 28,000

T = TypeVar("T")


def to_json(graph: Graph) -> str:
    head: dict[str, Any] = {"format": FORMAT, "version": VERSION if graph.bodies else 1, "function": graph.function}
    if graph.accuracy:
        stated = {key: value for key, value in asdict(graph.accuracy).items() if value is not None}
        if graph.accuracy.domain:  # as hex floats, since JSON has no infinity
            stated["domain"] = [end.hex() for end in graph.accuracy.domain]
        head["accuracy"] = stated
    if graph.ops:
        head["ops"] = str(graph.ops)
    if any(graph.pairs):
        head["complex"] = graph.pairs._asdict()
    places = {body: k for k, body in enumerate(graph.bodies)}

    def whole(head: dict[str, Any], graph: Graph, bodies: str = "") -> str:
        nodes = ",\n  ".join(json.dumps(_write_node(node, places)) for node in graph.nodes)
        return f'{json.dumps(head)[:-1]},{bodies}\n "nodes": [\n  {nodes}],\n "outputs": {list(graph.outputs)}}}'

    bodies = ",\n".join(whole({"function": body.function}, body) for body in graph.bodies)
    return whole(head, graph, f'\n "bodies": [\n{bodies}],' if bodies else "") + "\n"


def _write_node(node: Node, places: dict[Any, int]) -> dict[str, Any]:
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
    if node.callee is not None:
        entry |= {"body": places[node.callee], "index": node.position} | ({"limit": node.limit} if node.limit else {})
    return entry


def _write_bits(bits: int, type: Type) -> str:
    return f"0x{bits:0{type.bits // 4}x}"


def from_json(text: str | bytes) -> Graph:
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
    if not 1 <= version <= VERSION:
        advice = "; it is newer, so upgrade nolibm" if version > VERSION else ""
        raise RequestError(f"the graph has format version {version} and this release reads 1 to {VERSION}{advice}")
    bodies = _read_bodies(_field(document, "bodies", list)) if version > 1 and "bodies" in document else []
    graph = _read_graph(document, bodies)
    accuracy = _read_accuracy(_field(document, "accuracy", dict)) if "accuracy" in document else None
    if "complex" in document:
        stated = _field(document, "complex", dict)
        sides = ("inputs", graph.input_types), ("outputs", graph.output_types)
        graph = replace(graph, pairs=Pairs(*(_read_real_parts(stated, *side) for side in sides)))
    return replace(graph, accuracy=accuracy, ops=parse_ops(document["ops"]) if "ops" in document else None)


def _read_real_parts(stated: dict[str, Any], side: str, types: Sequence[Type]) -> tuple[int, ...]:
    positions, end = _indices(stated, side), 0
    for k in positions:
        if k < end or tuple(types[k : k + 2]) not in ((FLOAT32, FLOAT32), (FLOAT64, FLOAT64)):
            raise RequestError(f"the graph's complex {side} must be pairs of float32 or float64, in order and apart")
        end = k + 2
    return tuple(positions)


def _read_bodies(entries: list[Any]) -> list[Graph]:
    """Read the bodies, each of which may use only those before it."""
    if len(entries) > MAX_BODIES:
        raise RequestError(f"the graph has {len(entries)} bodies; the limit is {MAX_BODIES}")
    bodies: list[Graph] = []
    depths: dict[Any, int] = {None: 0}
    for entry in entries:
        try:
            bodies.append(body := _read_graph(entry, bodies))
        except RequestError as error:
            raise RequestError(f"body {len(bodies)}: {error}") from None
        depths[body] = 1 + max(depths[node.callee] for node in body.nodes)
        if depths[body] > MAX_DEPTH:
            raise RequestError(f"the graph's calls and loops are nested more than {MAX_DEPTH} deep, which is the limit")
    return bodies


def _read_graph(entry: Any, bodies: Sequence[Graph]) -> Graph:
    if not isinstance(entry, dict):
        raise RequestError("a body must be a JSON object")
    nodes, outputs = _read_nodes(_field(entry, "nodes", list), bodies), _indices(entry, "outputs")
    if not outputs or not all(0 <= output < len(nodes) for output in outputs):
        raise RequestError(f'"outputs" must name one or more of the {len(nodes)} nodes')
    graph = Graph(_field(entry, "function", str), nodes, outputs)
    if graph.operations > MAX_FLAT:
        raise RequestError(
            f"with every call and pass counted, it has {graph.operations} operations; the limit is {MAX_FLAT}"
        )
    return graph


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers disagree on which of two equal keys counts, so neither is guessed at."""
    entry = dict(pairs)
    if len(entry) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {key[:40]!r} twice")
    return entry


def _read_nodes(entries: list[Any], bodies: Sequence[Graph]) -> tuple[Node, ...]:
    if len(entries) > MAX_NODES:
        raise RequestError(f"the graph has {len(entries)} nodes; the limit is {MAX_NODES}")
    nodes: list[Node] = []
    for entry in entries:
        try:
            node = _read_node(entry, bodies)
            check_node(node, nodes)
        except RequestError as error:
            raise RequestError(f"node {len(nodes)}: {error}") from None
        nodes.append(node)
    positions = sorted(node.position for node in nodes if node.op == "input")
    if not positions or positions != list(range(len(positions))):
        raise RequestError("the graph needs one or more inputs, with indices 0, 1, ... each used once")
    return tuple(nodes)


def _read_node(entry: Any, bodies: Sequence[Graph]) -> Node:
    if not isinstance(entry, dict):
        raise RequestError("a node must be a JSON object")
    op, name = _field(entry, "op", str), _field(entry, "type", str)
    if name not in TYPES:
        raise RequestError(f"unknown type {name[:40]!r}; the types are {', '.join(TYPES)}")
    if op in STRUCTURES and not 0 <= _field(entry, "body", int) < len(bodies):
        raise RequestError(f'"body" must name one of the {len(bodies)} earlier bodies')
    return Node(
        op,
        TYPES[name],
        _indices(entry, "args") if "args" in entry else (),
        bits=_read_bits(entry.get("bits")) if op == "const" else 0,
        position=_field(entry, "index", int) if op == "input" or op in STRUCTURES else 0,
        table=tuple(map(_read_bits, _field(entry, "table", list))) if op == "lookup" else (),
        rare=_field(entry, "rare", bool) if "rare" in entry else False,
        callee=bodies[entry["body"]] if op in STRUCTURES else None,
        limit=_field(entry, "limit", int) if op == "loop" else 0,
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
    return Accuracy.parse(entry.get("ulp"), entry.get("atol"), entry.get("rtol"), domain, entry.get("rounding"))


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
