"""MLIR in the func, arith and scf dialects, on scalars and on vectors.

No operation carries a fast-math flag. arith has neither fma nor sqrt, and those of the math dialect may become calls
of libm, so both are spelled. Nor can it test whether any lane is set, so only the scalar form has branches
and loops.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from nolibm._codegen.routine import Routine, header
from nolibm._codegen.source.dialect import Dialect
from nolibm._codegen.source.portable import make_portable
from nolibm._codegen.source.printer import Block, Printer, Text, decimal, indent, listed
from nolibm._codegen.target import Options, Target
from nolibm._core.formats import BOOL, TYPES, UINT32, Type
from nolibm._core.ir import Graph, Node, Value, flatten, rewrite
from nolibm._core.ir.structure import replace_nodes
from nolibm._core.legalize import lower

_SHAPE = "vector<8x{}>"
_ELEMENTS = ("i1", "i8", "i16", "i32", "i64", "f32", "f64")

_BINARY = {
    **{f"{op} float": f"{op}f" for op in ("add", "sub", "mul", "div")},
    **{op: f"{op}i" for op in ("add", "sub", "mul", "and", "or", "xor", "shl")},
    "idiv int": "divsi",
    "idiv": "divui",
    "shr int": "shrsi",
    "shr": "shrui",
    "cmpeq float": "cmpf oeq,",
    "cmpne float": "cmpf une,",
    "cmplt float": "cmpf olt,",
    "cmple float": "cmpf ole,",
    "cmpeq": "cmpi eq,",
    "cmpne": "cmpi ne,",
    "cmplt int": "cmpi slt,",
    "cmple int": "cmpi sle,",
    "cmplt": "cmpi ult,",
    "cmple": "cmpi ule,",
}

_NOTES = (
    "NAME takes one element, and NAME_vector several. Give the type aliases below any one static shape of vector or",
    "tensor. Lower it without fast-math flags and without contraction.",
)


def _element(type: Type) -> str:
    return f"{'f' if type.kind == 'float' and not type.is_narrow else 'i'}{type.bits}"


def _conversion(source: Type, type: Type) -> str:
    sign = "s" if "int" in (source.kind, type.kind) else "u"
    match _element(source)[0], _element(type)[0]:
        case "f", "f":
            return "extf" if type.bits > source.bits else "truncf"
        case "f", _:
            return f"fpto{sign}i"
        case _, "f":
            return f"{sign}itofp"
    return "trunci" if type.bits < source.bits else "extsi" if source.kind == "int" else "extui"


_SCALARS = Dialect(
    types={name: _element(type) for name, type in TYPES.items()},
    operations={key: f"arith.{name} {{0}}, {{1}} : {{source}}" for key, name in _BINARY.items()}
    | {
        f"{op} {source} {type}": f"arith.{_conversion(source, type)} {{0}} : {{source}} to {{type}}"
        for op, source, type in product(("cast", "retype"), TYPES.values(), TYPES.values())
    }
    | dict.fromkeys(("to_bits", "from_bits"), "arith.bitcast {0} : {source} to {type}")
    | {
        "neg": "arith.negf {0} : {type}",
        "not": "arith.xori {0}, {1} : {type}",
        "where": "arith.select {0}, {1}, {2} : {type}",
        "lookup": "func.call @{0}({1}) : ({source}) -> {type}",
    },
    emulated=("fma", "sqrt"),
    nested_width=0,
    local="%{}",
    call="func.call @{name}({arguments}) : ({takes}) -> ({gives})",
    constant="{name} = {value}",
    give="return {} : {types}",
    discard="// {} is unused",
    function="@{name}({parameters}) -> ({result})",
    returns=("{}", "{}"),
    parameter="%{name}: {type}",
    pointers=None,
    stored_bool=BOOL,
    callee_attributes="func.func private ",
    guard="{text}",
)
_VECTORS = replace(
    _SCALARS,
    types={name: f"!${element}" for name, element in _SCALARS.types.items()},
    operations={**_SCALARS.operations, "where": "arith.select {0}, {1}, {2} : !$i1, {type}"},
    on_vectors=True,
    callee_name="${}_vector",
)


class _MlirPrinter(Printer):
    """MLIR has no variables. Its branches and loops yield their values."""

    def prepare(self, graph: Graph) -> Graph:
        if self.dialect.on_vectors:
            graph = lower(flatten(graph, ["loop"]), ["lookup"])
            graph = replace_nodes(graph, lambda node, _: node._replace(rare=False))
        return rewrite(make_portable(graph), _in_arith)

    def entry(self, type: Type, bits: int) -> str:
        if type.kind != "float":
            return self.dialect.truths[bits] if type is BOOL else str(type.signed.decode(bits))
        if not math.isfinite(type.decode(bits)):
            return f"0x{bits:X}"
        digits = decimal(type, bits)
        return digits if "." in digits else digits.replace("e", ".0e")

    def literal(self, type: Type, bits: int) -> Text:
        value = f"dense<{self.entry(type, bits)}>" if self.dialect.on_vectors else self.entry(type, bits)
        suffix = "" if value in self.dialect.truths else f" : {self.type_names([type])}"
        return Text(f"arith.constant {value}{suffix}", type)

    def table(self, type: Type, entries: Sequence[int], name: str) -> str:
        """A table is a function that switches among constants. LLVM's optimiser turns that back into a table."""
        element, labels = _element(type), [*(f"case {k}" for k in range(len(entries) - 1)), "default"]
        cases = [
            f"{label} {{ %entry = {self.literal(type, bits).code} scf.yield %entry : {element} }}"
            for label, bits in zip(labels, entries, strict=True)
        ]
        switch = ["%index = arith.index_cast %x : i32 to index", f"%y = scf.index_switch %index -> {element}", *cases]
        return self.compose(f"func.func private @{name}(%x: i32) -> {element}", [*switch, f"return %y : {element}"])

    def branch(self, condition: str, merged: Sequence[Text], then: Block, otherwise: Block, rare: bool) -> list[str]:
        head = f"{listed(merged)} = scf.if {condition} -> ({self.type_names(x.type for x in merged)})"
        return self.arms(head, self._yielding(then), self._yielding(otherwise))

    def loop(self, state: Sequence[Text], initial: Sequence[Text], body: Block) -> list[str]:
        names, types = listed(state), self.type_names(x.type for x in state)
        starts = ", ".join(self.statements("{name} = {value}", state, initial))
        return [
            f"{names} = scf.while ({starts}) : ({types}) -> ({types}) {{",
            *indent([f"scf.condition({state[-1].code}) {names} : {types}"]),
            f"}} do {{ ^pass({', '.join(self.statements('{name}: {type}', state, state))}):",
            *indent(self._yielding(body)),
            "}",
        ]

    def _yielding(self, block: Block) -> list[str]:
        return [*block.lines, f"scf.yield {listed(block.values)} : {self.type_names(x.type for x in block.values)}"]


def _in_arith(node: Node, args: list[Value]) -> Value | None:
    """arith cannot negate an integer, and a table's function takes a 32-bit index."""
    if node.op == "neg" and node.type.is_integer:
        return 0 - args[0]
    return args[0].tracer.copy(node, [args[0].cast(UINT32)]) if node.op == "lookup" else None


def emit_mlir(routines: Sequence[Routine], options: Options) -> str:
    """There is no enclosing module, so the text can be put in front of other functions."""
    scalars = _MlirPrinter(_SCALARS)
    vectors = _MlirPrinter(_VECTORS, scalars.definitions)
    functions = [scalars.function(routine, "func.func ") for routine in routines]
    functions += [vectors.function(Routine(f"{name}_vector", graph), "func.func ") for name, graph in routines]
    aliases = "\n".join(f"!${element} = {_SHAPE.format(element)}" for element in _ELEMENTS)
    return scalars.assemble(options.prefix, header(routines, _NOTES, "//"), [aliases], functions)


TARGETS = [Target("mlir", emit_mlir, lacking=_SCALARS.emulated)]
