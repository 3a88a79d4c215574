"""Printing a graph as statements on vectors, in the primitives of c/x86.h and c/neon.h.

A truth value is a mask as wide as what was compared, or with AVX-512 a bit for each lane. In a float32 function, a
64-bit value takes two registers.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nolibm._codegen.libm.pieces import SourcePieces
from nolibm._codegen.libm.scalars import SIGNED, Statements
from nolibm._codegen.libm.tables import declare_column
from nolibm._codegen.source.c_family import OPERATIONS
from nolibm._codegen.source.printer import indent
from nolibm._core.formats import BOOL, Format, Type
from nolibm._core.ir import Graph, Node
from nolibm._core.ir.schedule import ancestors

# By the bits of a register and of an entry, the longest table for which permutes beat loads.
_PERMUTED = {(128, 32): 8, (128, 64): 2, (256, 32): 32, (256, 64): 8, (512, 32): 32, (512, 64): 16}
_LOGIC = {"and": "{0} & {1}", "or": "{0} | {1}", "xor": "{0} ^ {1}", "cmpne": "{0} ^ {1}", "cmpeq": "~({0} ^ {1})"}
_LOGIC["where"] = "({0} & {1}) | (~{0} & {2})"
# AVX-512's names for each comparison: of floats, and of integers.
_PREDICATES = {"cmplt": ("LT_OQ", "lt"), "cmple": ("LE_OQ", "le"), "cmpeq": ("EQ_OQ", "eq"), "cmpne": ("NEQ_UQ", "neq")}


class Registers(NamedTuple):
    bits: int
    alike: bool = False
    """Whether all lanes hold one number. That spares x86-64 its moves between kinds of register, and its branches."""

    def of(self, kind: str, bits: int) -> str:
        """The name of a vector type, which also ends those of its primitives."""
        return f"{kind[0]}{bits}x{self.bits // bits}"

    @property
    def has_bit_masks(self) -> bool:
        return self.bits == 512


class Held(NamedTuple):
    bits: int  # of a lane
    parts: Sequence[str]


class Pool:
    """A function's constants, each as wide as a register. Compilers would make them anew at every use."""

    def __init__(self, type: str, name: str) -> None:
        self.type, self.name = type, name
        self._entries: dict[int, str] = {}

    def place(self, type: Type, bits: int) -> int:
        word = bits if type.bits == 64 else bits << 32 | bits
        self._entries.setdefault(word, f"$ALL_{self.type}({word:#x}u),  // {type.decode(bits)!r}")
        return list(self._entries).index(word)

    def opening(self) -> str:
        """The statement that sets `k`."""
        return f"$POOL(${self.type}, {self.name});"

    def definition(self) -> str:
        return "\n".join([f"static const ${self.type} {self.name}[] = {{", *indent(self._entries.values()), "};"])


class Lanes(Statements):
    """The lines read the pool through a pointer `k`."""

    def __init__(
        self, graph: Graph, pieces: SourcePieces, inputs: Sequence[str], registers: Registers, pool: Pool, fmt: Format
    ) -> None:
        super().__init__(graph, pieces)
        self.registers, self.pool, self.fmt = registers, pool, fmt
        self._held = {i: Held(fmt.bits, [inputs[x.position]]) for i, x in enumerate(graph.nodes) if x.op == "input"}
        self._places: dict[tuple[int, int], list[str]] = {}

    def follow(self, graph: Graph, inputs: Sequence[str]) -> "Lanes":
        """The statements of another graph, which continue these."""
        following = Lanes(graph, self.pieces, inputs, self.registers, self.pool, self.fmt)
        following.lines = self.lines
        return following

    def value(self, i: int) -> str:
        (whole,) = self._compute(i).parts
        return whole

    def test(self, i: int) -> str:
        """Whether a condition holds in any lane."""
        mask = self._compute(i)
        return self._primitive("any", mask.bits, " | ".join(mask.parts), alike=True)

    def _compute(self, root: int) -> Held:
        for i in sorted(ancestors(self.graph, [root], frozenset(self._held), repairs=True)):
            node = self.graph.nodes[i]
            if node.op != "const":
                bits, parts = self._evaluate(i, node)
                is_free = node.op in ("bitcast", "neg")  # and a negation may yet go into an FMA
                type = self._type(node.type, bits)
                self._held[i] = Held(bits, parts if is_free else [self.declare(type, part) for part in parts])
        return self._held[root]

    def _type(self, type: Type, bits: int) -> str:
        if type is BOOL and self.registers.has_bit_masks:
            return f"__mmask{512 // bits}"
        return "$" + self.registers.of("float" if type.kind == "float" else "uint", bits)

    def _primitive(self, name: str, bits: int, *args: object, alike: bool = False) -> str:
        suffix = f"f{bits}x1" if alike and self.registers.alike else self.registers.of("float", bits)
        return f"${name}_{suffix}({', '.join(map(str, args))})"

    def _constant(self, type: Type, bits: int) -> str:
        return f"({self._type(type, type.bits)})" + self._primitive(
            "constant", 64, f"k + {self.pool.place(type, bits)}"
        )

    def _operand(self, i: int, bits: int) -> Sequence[str]:
        """A mask is brought to lanes of that width."""
        node, count = self.graph.nodes[i], 1 if self.registers.alike else bits // self.fmt.bits
        if node.op == "const":
            if node.type is BOOL:
                type = self._type(BOOL, bits)
                return [f"({type}){'~' * node.bits}({type}){{0}}"] * count
            return [self._constant(node.type, node.bits)] * count
        held = self._held[i]
        return held.parts if held.bits == bits else self._resized("mask", held)

    def _resized(self, kind: str, held: Held) -> list[str]:
        if held.bits == 64:
            return [self._primitive(f"narrow_{kind}", 32, held.parts[0], held.parts[-1], alike=True)]
        halves = ("low",) if self.registers.alike else ("low", "high")
        return [self._primitive(f"{half}_{kind}", 32, held.parts[0]) for half in halves]

    def _evaluate(self, i: int, node: Node) -> Held:
        nodes = self.graph.nodes
        source = nodes[node.args[-1]].type
        bits = min(self._held[a].bits for a in node.args if a in self._held) if source is BOOL else source.bits
        if node.op == "lookup":
            return Held(bits, self._lookup(i, node))
        if node.op == "cast" and node.type.bits != bits:
            assert node.type.kind == source.kind and (bits == 64 or source.kind == "float")
            return Held(node.type.bits, self._resized(source.kind, self._held[node.args[0]]))
        op, args = node.op, list(node.args)
        if op in ("shl", "shr"):
            operands = [[part, str(nodes[args[1]].bits)] for part in self._operand(args[0], bits)]
            return Held(bits, [self._spell(op, node, bits, each) for each in operands])
        if op == "add" and self._is_sign_bit(args[1]):  # which then merges with the mask that made the bit
            op = "xor"
        if op == "fma":
            negations = [nodes[arg].op == "neg" for arg in args]
            args = [nodes[arg].args[0] if negated else arg for arg, negated in zip(args, negations, strict=True)]
            op = f"f{'n' * (negations[0] != negations[1])}m{'s' if negations[2] else 'a'}"
        columns = zip(*(self._operand(arg, bits) for arg in args), strict=True)
        return Held(bits, [self._spell(op, node, bits, list(each)) for each in columns])

    def _is_sign_bit(self, i: int) -> bool:
        node = self.graph.nodes[i]
        mask = self.graph.nodes[node.args[1]] if node.op == "and" else node
        return mask.op == "const" and mask.type.is_integer and mask.bits == mask.type.sign_bit

    def _compare(self, op: str, source: Type, a: str, b: str) -> str:
        """The mask of a comparison of numbers."""
        if not self.registers.has_bit_masks:
            cast = f"(${self.registers.of('int', source.bits)})" * (source.kind == "int" and op in SIGNED)
            return f"({self._type(BOOL, source.bits)})({OPERATIONS[op].format(cast + a, cast + b)})"
        if source.kind == "float":
            return f"_mm512_cmp_p{'s' if source.bits == 32 else 'd'}_mask({a}, {b}, _CMP_{_PREDICATES[op][0]})"
        return f"_mm512_cmp{_PREDICATES[op][1]}_ep{source.kind[0]}{source.bits}_mask((__m512i){a}, (__m512i){b})"

    def _spell(self, op: str, node: Node, bits: int, args: list[str]) -> str:
        source = self.graph.nodes[node.args[-1]].type
        type, words = self._type(node.type, bits), "$" + self.registers.of("uint", bits)
        if source is BOOL:
            return f"({type})({_LOGIC[op].format(*args)})"
        if op in _PREDICATES:
            return self._compare(op, source, *args)
        if op == "where":
            floats = "$" + self.registers.of("float", bits)
            arms = args[1:] if source.kind == "float" else [f"({floats}){arm}" for arm in args[1:]]
            return f"({type})" + self._primitive("select", bits, args[0], *arms)
        if source.kind == "float" and op in ("neg", "abs"):
            sign = self._constant(source.unsigned, source.sign_bit - (op == "abs"))
            return f"({type})(({words}){args[0]} {'&' if op == 'abs' else '^'} {sign})"
        if source.kind == "float" and op not in OPERATIONS and op != "bitcast":
            return self._primitive(op, bits, *args)
        compared = [f"(${self.registers.of('int', bits)}){arg}" for arg in args] if source.kind == "int" else args
        match op:
            case "bitcast":
                return f"({type}){args[0]}"
            case "cast":
                return f"__builtin_convertvector({compared[0]}, {type})"
            case "min" | "max":
                first_wins = self._compare("cmplt", source, *(args if op == "min" else args[::-1]))
                return self._spell("where", node, bits, [first_wins, *args])
            case "shr":
                return f"({type})({compared[0]} >> {args[1]})"
        text = OPERATIONS[op].format(*(compared if op in SIGNED else args))
        return f"({type})({text})" if op == "neg" else text

    def _lookup(self, i: int, node: Node) -> list[str]:
        rows, bits, type = self.rows[i], node.type.bits, self._type(node.type, node.type.bits)
        indices = self._held[node.args[0]].parts
        assert self._held[node.args[0]].bits == bits
        if not self.registers.alike and rows.length <= _PERMUTED[self.registers.bits, bits]:
            column = declare_column(self.pieces, node)
            return [f"({type})" + self._primitive("permute", bits, column, rows.length, index) for index in indices]
        if (key := (node.args[0], id(rows))) not in self._places:
            if self.registers.alike:
                self._places[key] = [self.declare("size_t", f"({indices[0]})[0] & {rows.length - 1}")]
            else:
                last, shift = self._constant(node.type.unsigned, rows.length - 1), rows.stride.bit_length() - 1
                starts = [self._primitive("places", bits, f"({index} & {last}) << {shift}") for index in indices]
                self._places[key] = [self.declare(f"$Places_{self.registers.of('float', bits)}", x) for x in starts]
        table, position = rows.declare(self.pieces), rows.columns.index(node)
        if self.registers.alike:
            return [
                f"({type})" + self._primitive("entry", bits, f"{table}[{self._places[key][0]}][{position}]", alike=True)
            ]
        return [
            f"({type})" + self._primitive("gather", bits, table, rows.stride, at, position) for at in self._places[key]
        ]
