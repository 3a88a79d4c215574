"""The dialect of the C library's functions on vectors, in the primitives of c/x86.h and c/neon.h.

A graph is first rewritten so that each node fills one register. A truth value becomes a mask as wide as what was
compared, or with AVX-512 a bit for each lane. In a float32 function, a 64-bit value takes two registers.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from nolibm._codegen.libm.tables import RowArray, declare_column, rows_of
from nolibm._codegen.source.definitions import Definitions
from nolibm._codegen.source.dialect import OPERATIONS, Dialect
from nolibm._codegen.source.printer import Printer, Text, indent
from nolibm._core.formats import BOOL, TYPES, Type
from nolibm._core.ir import Graph, Node, Tracer, Value, rewrite
from nolibm._core.ir.nodes import COMPARISONS
from nolibm._core.legalize import SPELLINGS

# By the bits of a register and of an entry, the longest table for which permutes beat loads.
_PERMUTED = {(128, 32): 8, (128, 64): 2, (256, 32): 32, (256, 64): 8, (512, 32): 32, (512, 64): 16}

# The types that only this dialect has, by the bits of a lane: a mask, and where each lane's row of a table starts.
_MASKS = {bits: Type(f"mask{bits}", "bool", bits) for bits in (32, 64)}
_PLACES = {bits: Type(f"places{bits}", "bool", bits) for bits in (32, 64)}

# In a template, @ ends the name of a primitive for the operands' width, and # does so for lanes that may be alike.
_LOGIC = {"cmpne": "{0} ^ {1}", "cmpeq": "~({0} ^ {1})", "where": "({0} & {1}) | (~{0} & {2})"}
_OPERATIONS = {
    **OPERATIONS,
    **{op: f"({{type}})({OPERATIONS[op]})" for op in (*COMPARISONS, "neg")},
    **{f"{op} bool": f"({{type}})({_LOGIC.get(op) or OPERATIONS[op]})" for op in ("and", "or", "xor", *_LOGIC)},
    **{op: f"${op}_@({{0}})" for op in ("sqrt", "rint")},
    **{op: f"${op}_@({{0}}, {{1}})" for op in ("min", "max")},
    **{op: f"${op}_@({{0}}, {{1}}, {{2}})" for op in ("fma", "fms", "fnma", "fnms")},
    **dict.fromkeys(("to_bits", "from_bits"), "({type}){0}"),
    "neg float": "({type})(({source}){0} ^ {1})",  # the second operand is the sign bit
    "where": "({type})$select_@({0}, ($@){1}, ($@){2})",
    "cast": "__builtin_convertvector({0}, {type})",
    "any": "$any_#({0})",
}
# AVX-512's names for each comparison: of floats, and of integers.
_PREDICATES = {"cmplt": ("LT_OQ", "lt"), "cmple": ("LE_OQ", "le"), "cmpeq": ("EQ_OQ", "eq"), "cmpne": ("NEQ_UQ", "neq")}
_INTO_BIT_MASKS = {
    f"{op} {kind}{bits}": f"_mm512_cmp_p{letter}_mask({{0}}, {{1}}, _CMP_{of_floats})"
    if kind == "float"
    else f"_mm512_cmp{of_integers}_ep{kind[0]}{bits}_mask((__m512i){{0}}, (__m512i){{1}})"
    for op, (of_floats, of_integers) in _PREDICATES.items()
    for kind in ("float", "int", "uint")
    for bits, letter in ((32, "s"), (64, "d"))
}


class Registers(NamedTuple):
    bits: int
    alike: bool = False
    """Whether all lanes hold one number. That spares x86-64 its moves between kinds of register, and its branches."""

    def of(self, kind: str, bits: int) -> str:
        """The name of a vector type, which also ends those of its primitives."""
        return f"{kind[0]}{bits}x{self.bits // bits}"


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
        entries = self._entries.values() or [f"$ALL_{self.type}(0)"]  # C has no empty array
        return "\n".join([f"static const ${self.type} {self.name}[] = {{", *indent(entries), "};"])


class VectorPrinter(Printer):
    """This printer takes a graph without rare paths, calls or loops.

    Its statements read the pool through a pointer `k`.

    An output that is a truth value tells whether it holds in any lane.
    """

    def __init__(self, definitions: Definitions, registers: Registers, pool: Pool) -> None:
        types = {name: "$" + registers.of(type.kind, type.bits) for name, type in TYPES.items()} | {"bool": "bool"}
        for bits in (32, 64):
            types[f"mask{bits}"] = f"__mmask{512 // bits}" if registers.bits == 512 else types[f"uint{bits}"]
            types[f"places{bits}"] = f"$Places_{registers.of('float', bits)}"
        operations = _OPERATIONS | _INTO_BIT_MASKS if registers.bits == 512 else _OPERATIONS
        super().__init__(Dialect(types, operations, nested_width=1), definitions)
        self.registers, self.pool = registers, pool

    def template(self, op: str, source: Type, result: Type) -> str:
        whole = self.registers.of("float", source.bits)
        alike = f"f{source.bits}x1" if self.registers.alike else whole
        return super().template(op, source, result).replace("@", whole).replace("#", alike)

    def literal(self, type: Type, bits: int) -> Text:
        name = self.type_names([type])
        if type.kind == "bool":
            return Text(f"({name}){'~' if bits else ''}({name}){{0}}", type)
        return Text(f"({name})*(const ${self.registers.of('uint', 64)} *)(k + {self.pool.place(type, bits)})", type)

    def prepare(self, graph: Graph) -> Graph:
        graph, tracer = rewrite(graph, _in_vector_operations), Tracer()
        rows, narrowest = rows_of(graph), graph.input_types[0].bits

        def step(node: Node, args: list[list[Value]]) -> list[Value]:
            """Record a node as one value for each of its registers."""
            if node.type is BOOL and not args:
                return [tracer.add(node._replace(type=_MASKS[narrowest]))]
            if not args:
                return [tracer.add(node)] * (1 if self.registers.alike else node.type.bits // narrowest)
            bits = min(arg[0].type.bits for arg in args) if args[-1][0].type.kind == "bool" else args[-1][0].type.bits
            if node.op == "cast" and node.type.bits != bits:
                assert node.type.kind == args[0][0].type.kind and (bits == 64 or node.type.kind == "float")
                return self._resized(args[0], node.type)
            args = [arg if arg[0].type.bits == bits else self._resized(arg, _MASKS[bits]) for arg in args]
            if node.op == "lookup":
                assert node.type.bits == bits
                return self._lookup(node, rows[node], args[0])
            type = _MASKS[bits] if node.type is BOOL else node.type
            return [self._operation(node.op, type, operands) for operands in zip(*args, strict=True)]

        outputs = [
            tracer.intrinsic("any", BOOL, reduce(lambda a, b: tracer.intrinsic("or", a.type, a, b), parts))
            if type is BOOL
            else parts[0]
            for parts, type in zip(graph.evaluate(step), graph.output_types, strict=True)
        ]
        return tracer.finish(graph.function, outputs)

    def _resized(self, parts: Sequence[Value], type: Type) -> list[Value]:
        """Bring the same lanes to the other width."""
        tracer, kind = parts[0].tracer, "mask" if type.kind == "bool" else type.kind
        if type.bits == 32:
            suffix = "f32x1" if self.registers.alike else self.registers.of("float", 32)
            return [tracer.intrinsic(f"$narrow_{kind}_{suffix}({{0}}, {{1}})", type, parts[0], parts[-1])]
        halves = ("low",) if self.registers.alike else ("low", "high")
        return [tracer.intrinsic(f"${half}_{kind}_@({{0}})", type, *parts) for half in halves]

    def _operation(self, op: str, type: Type, args: Sequence[Value]) -> Value:
        """A shift's count is an immediate, and an FMA takes in the negations of its operands."""
        if op in ("shl", "shr"):
            op, args = (
                f"({{type}})({OPERATIONS[op].format(f'({self.type_names([type])}){{0}}', args[1].node.bits)})",
                args[:1],
            )
        elif op == "fma":
            negated = [arg.node.op == "neg" for arg in args]
            args = [arg.operands[0] if arg.node.op == "neg" else arg for arg in args]
            op = ("fnm" if negated[0] != negated[1] else "fm") + ("s" if negated[2] else "a")
        elif op == "neg" and type.kind == "float":
            args = [*args, args[0].const(-0.0).bits]
        return args[0].tracer.intrinsic(op, type, *args)

    def _lookup(self, node: Node, rows: RowArray, indices: list[Value]) -> list[Value]:
        tracer, bits, length = indices[0].tracer, node.type.bits, len(node.table)
        if not self.registers.alike and length <= _PERMUTED[self.registers.bits, bits]:
            read = f"$permute_@({declare_column(self.definitions, node)}, {length}, {{0}})"
        elif self.registers.alike:
            read = f"$entry_#({rows.declare(self.definitions)}[({{0}})[0] & {length - 1}][{rows.columns.index(node)}])"
        else:  # all the places come first, since a compiler shares no loads across the barrier in each
            places = f"$places_@({{0}} << {rows.stride.bit_length() - 1})"
            indices = [tracer.intrinsic(places, _PLACES[bits], index & (length - 1)) for index in indices]
            read = f"$gather_@({rows.declare(self.definitions)}, {rows.stride}, {{0}}, {rows.columns.index(node)})"
        return [tracer.intrinsic("({type})" + read, node.type, index) for index in indices]


def _in_vector_operations(node: Node, args: list[Value]) -> Value | None:
    """Spell what has no primitive. Adding a sign bit becomes an xor, which merges with the mask that made the bit."""
    if node.op == "abs" or (node.op in ("min", "max") and node.type.is_integer):
        return SPELLINGS[node.op](node, *args)
    if node.op != "add" or not node.type.is_integer:
        return None
    mask = args[1].operands[1] if args[1].node.op == "and" else args[1]
    return args[0] ^ args[1] if mask.node == Node("const", node.type, bits=node.type.sign_bit) else None
