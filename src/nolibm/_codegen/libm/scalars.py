"""Printing a graph as statements on C's own numbers."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from nolibm._codegen.libm.idioms import idioms
from nolibm._codegen.libm.pieces import SourcePieces, c_type
from nolibm._codegen.libm.tables import rows_of
from nolibm._codegen.source.c_family import OPERATIONS
from nolibm._codegen.source.printer import decimal, indent
from nolibm._core.formats import BOOL, FLOAT32, Type
from nolibm._core.ir import Graph, Node
from nolibm._core.ir.schedule import Branch, ancestors, schedule

_NESTED_WIDTH = 60  # characters; a longer expression gets a name even if it is used only once
SIGNED = frozenset({"cmplt", "cmple", "min", "max", "shr", "idiv", "cast"})  # the operations that depend on a sign
_SPELLINGS = {op: f"({text})" for op, text in OPERATIONS.items()} | {
    "min": "({0} < {1} ? {0} : {1})",
    "max": "({1} < {0} ? {0} : {1})",
    "abs": "__builtin_fabs@({0})",
    "fma": "__builtin_fma@({0}, {1}, {2})",
    "sqrt": "$square_root@({0})",
    "rint": "$nearest@({0})",
    **{name: f"${name}({{0}}, {{1}})" for name in idioms()},
}


class Statements:
    """The lines of one function, which grow as values are asked for."""

    def __init__(self, graph: Graph, pieces: SourcePieces) -> None:
        self.graph, self.pieces = graph, pieces
        self.live = ancestors(graph, graph.outputs, frozenset(), repairs=True)
        self.rows = rows_of(graph, self.live)
        self.lines: list[str] = []

    def declare(self, type: str, value: str) -> str:
        """Each name is that of its line."""
        self.lines.append(f"const {type} v{len(self.lines)} = {value};")
        return f"v{len(self.lines) - 1}"


class Scalars(Statements):
    def __init__(self, graph: Graph, pieces: SourcePieces, inputs: Sequence[str]) -> None:
        super().__init__(graph, pieces)
        nodes = graph.nodes
        self._values = {i: inputs[node.position] for i, node in enumerate(nodes) if node.op == "input"}
        # The arms of a selection are named, or a compiler would branch round them. Minima spell theirs twice.
        self._uses = Counter(graph.outputs)
        for i in self.live:
            self._uses.update(nodes[i].args * (2 if nodes[i].op in ("where", "min", "max") else 1))

    def value(self, i: int) -> str:
        known = frozenset(self._values)
        self._run(schedule(self.graph, [i], known))
        return self._values[i]

    test = value

    def _run(self, steps: Iterable[int | Branch]) -> None:
        for step in steps:
            if isinstance(step, Branch):
                self._branch(step)
                continue
            node = self.graph.nodes[step]
            text = self._expression(step, node)
            nestable = self._uses[step] == 1 and node.op != "where" and node.type is not BOOL
            is_short = nestable and len(text) <= _NESTED_WIDTH
            is_simple = node.op == "const" or text.isidentifier()
            self._values[step] = text if is_short or is_simple else self.declare(c_type(node.type), _bare(text))

    def _branch(self, branch: Branch) -> None:
        merges = [self.graph.nodes[i] for i in branch.merges]
        for i, node in zip(branch.merges, merges, strict=True):
            self._values[i] = self.declare(c_type(node.type), self._values[node.args[2]])
            self.lines[-1] = self.lines[-1].removeprefix("const ")
        self.lines.append(f"if ({self._values[branch.condition]}) {{")
        start, outside = len(self.lines), dict(self._values)
        self._run(branch.steps)
        self.lines += [f"{outside[i]} = {self._values[x.args[1]]};" for i, x in zip(branch.merges, merges, strict=True)]
        self.lines[start:] = [*indent(self.lines[start:]), "}"]
        self._values = outside

    def _expression(self, i: int, node: Node) -> str:
        if node.op == "const":
            return literal(node.type, node.bits)
        source, args = self.graph.nodes[node.args[0]].type, [self._values[arg] for arg in node.args]
        if source.kind == "int" and node.op in SIGNED:
            args = [f"({source}_t){arg}" for arg in args]
        match node.op:
            case "lookup":
                rows = self.rows[i]
                entry = f"{rows.declare(self.pieces)}[{args[0]} & {rows.length - 1}][{rows.columns.index(node)}]"
                return _from_bits(node.type, entry)
            case "bitcast":
                return (
                    f"$bits{_suffix(source)}({args[0]})" if source.kind == "float" else _from_bits(node.type, args[0])
                )
            case "cast":
                assert source.kind != "float" or node.type.kind == "float", "out of range, that would be undefined"
                return f"({c_type(node.type)}){args[0]}"
            case "neg" if source.kind == "float":
                may_be_fused = self.graph.nodes[node.args[0]].op in ("fma", "where")
                return f"$negated{_suffix(source)}({args[0]})" if may_be_fused else f"(-{args[0]})"
        spelling = _SPELLINGS.get(f"{node.op} {source}") or _SPELLINGS[node.op]
        text = spelling.replace("@", _suffix(source)).format(*args)
        return f"({c_type(node.type)}){text}" if node.type.kind == "int" and node.op in SIGNED else text


def literal(type: Type, bits: int) -> str:
    if type is BOOL:
        return ("false", "true")[bits]
    if type.is_integer:
        return (str(bits) if bits < 256 else hex(bits)) + ("u" if type.bits == 32 else "ull")
    if not math.isfinite(type.decode(bits)):
        return _from_bits(type, literal(type.unsigned, bits))
    digits = decimal(type, bits) + _suffix(type)
    return f"({digits})" if bits & type.sign_bit else digits


def _suffix(type: Type) -> str:
    return "f" * (type is FLOAT32)


def _from_bits(type: Type, bits: str) -> str:
    return f"$real{_suffix(type)}({bits})" if type.kind == "float" else bits


def _bare(text: str) -> str:
    """Without the parentheses round an operator. Those of a cast stay."""
    return text[1:-1] if text.startswith("(") and not text.startswith(("(uint", "(float)", "(double)")) else text
