"""MLIR in the func, arith and scf dialects, on scalars and on vectors.

No operation carries a fast-math flag. arith has neither fma nor sqrt, and those of the math dialect may become calls
of libm, so both are spelled. Nor can it test whether any lane is set, so only the scalar form has branches.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import count

from nolibm._codegen.routine import Routine, header
from nolibm._codegen.source.portable import make_portable
from nolibm._codegen.source.printer import decimal, indent
from nolibm._codegen.source.subroutines import subroutines
from nolibm._codegen.target import Options, Target
from nolibm._core.formats import BOOL, Type
from nolibm._core.ir import Node
from nolibm._core.ir.schedule import Branch, schedule
from nolibm._core.legalize import lower

_LACKING = ("fma", "sqrt")
_SHAPE = "vector<8x{}>"
_ELEMENTS = ("i1", "i8", "i16", "i32", "i64", "f32", "f64")

# Looked up as "op kind", by the operands' kind, and then as "op".
_OPERATIONS = {
    **{f"{op} float": f"{op}f" for op in ("add", "sub", "mul", "div", "neg")},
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


def emit_mlir(routines: Sequence[Routine], options: Options) -> str:
    """There is no enclosing module, so the text can be put in front of other functions."""
    aliases = "\n".join(f"!{options.prefix}{element} = {_SHAPE.format(element)}" for element in _ELEMENTS)
    definitions = [aliases]
    for vectors in (False, True):
        definitions += [
            _Function(each, vectors).define("private ")
            for each in subroutines(routines, _LACKING, branches=not vectors)
        ]
        definitions += [_Function(routine, vectors).define() for routine in routines]
    return header(routines, _NOTES, "//") + "\n" + "\n\n".join(definitions).replace("$", options.prefix) + "\n"


def _element(type: Type) -> str:
    return f"{'f' if type.kind == 'float' and not type.is_narrow else 'i'}{type.bits}"


def _literal(type: Type, bits: int) -> str:
    if type is BOOL:
        return ("false", "true")[bits]
    if type.is_integer:
        return str(type.signed.decode(bits))
    if not math.isfinite(type.decode(bits)):
        return f"0x{bits:X}"
    digits = decimal(type, bits)
    return digits if "." in digits else digits.replace("e", ".0e")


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


class _Function:
    def __init__(self, routine: Routine, vectors: bool) -> None:
        self.routine, self.vectors, self.suffix = routine, vectors, "_vector" * vectors
        self.graph = lower(make_portable(routine.graph), ["lookup"] * vectors)
        self.values: dict[int, str] = {}
        self.lines: list[str] = []
        self._numbers = count()

    def define(self, visibility: str = "") -> str:
        routine, graph = self.routine, self.graph
        self._run(range(len(graph)) if self.vectors else schedule(graph))
        outputs = zip(graph.outputs, graph.output_types, routine.graph.output_types, strict=True)
        results = ", ".join([self._convert(self.values[i], inner, outer) for i, inner, outer in outputs])
        inputs = zip(routine.inputs, routine.graph.input_types, strict=True)
        parameters = ", ".join(f"%{name}: {self._types(type)}" for name, type in inputs)
        types = self._types(*routine.graph.output_types)
        head = f"func.func {visibility}@{routine.name}{self.suffix}({parameters}) -> ({types}) {{"
        return "\n".join([head, *indent([*self.lines, f"return {results} : {types}"]), "}"])

    def _types(self, *types: Type) -> str:
        return ", ".join("!$" * self.vectors + _element(type) for type in types)

    def _let(self, operation: str) -> str:
        name = f"%{next(self._numbers)}"
        self.lines.append(f"{name} = {operation}")
        return name

    def _constant(self, type: Type, bits: int) -> str:
        value = f"dense<{_literal(type, bits)}>" if self.vectors else _literal(type, bits)
        return self._let(f"arith.constant {value}" + f" : {self._types(type)}" * (self.vectors or type is not BOOL))

    def _convert(self, value: str, source: Type, type: Type, operation: str | None = None) -> str:
        if _element(source) == _element(type):
            return value
        operation = operation or _conversion(source, type)
        return self._let(f"arith.{operation} {value} : {self._types(source)} to {self._types(type)}")

    def _run(self, steps: Iterable[int | Branch]) -> None:
        for step in steps:
            if isinstance(step, Branch):
                self._branch(step)
            else:
                self.values[step] = self._operation(self.graph.nodes[step])

    def _branch(self, branch: Branch) -> None:
        merges, outer, self.lines = [self.graph.nodes[i] for i in branch.merges], self.lines, []
        self._run(branch.steps)
        types = self._types(*(node.type for node in merges))
        repaired, usual = (
            f"scf.yield {', '.join(self.values[node.args[side]] for node in merges)} : {types}" for side in (1, 2)
        )
        self.values |= {i: f"%{next(self._numbers)}" for i in branch.merges}
        names = ", ".join(self.values[i] for i in branch.merges)
        opening = f"{names} = scf.if {self.values[branch.condition]} -> ({types}) {{  // rare"
        self.lines = [*outer, opening, *indent([*self.lines, repaired]), "} else {", *indent([usual]), "}"]

    def _operation(self, node: Node) -> str:
        if node.op == "const":
            return self._constant(node.type, node.bits)
        if node.op == "input":
            passed = self.routine.graph.input_types[node.position]
            return self._convert(f"%{self.routine.inputs[node.position]}", passed, node.type)
        args, source = [self.values[arg] for arg in node.args], self.graph.nodes[node.args[0]].type
        match node.op:
            case "cast" | "bitcast":
                return self._convert(args[0], source, node.type, "bitcast" if node.op == "bitcast" else None)
            case "where":
                return self._let(f"arith.select {', '.join(args)} : {self._types(BOOL, node.type)}")
            case "lookup":
                return self._lookup(node, args[0], source)
            case "neg" if source.is_integer:
                return self._let(f"arith.subi {self._constant(source, 0)}, {args[0]} : {self._types(source)}")
            case op if op in _LACKING:
                signature = f"({self._types(*[source] * len(args))}) -> {self._types(source)}"
                return self._let(f"func.call @${op}_f{source.bits}{self.suffix}({', '.join(args)}) : {signature}")
        operation = _OPERATIONS.get(f"{node.op} {source.kind}") or _OPERATIONS[node.op]
        return self._let(f"arith.{operation} {', '.join(args)} : {self._types(source)}")

    def _lookup(self, node: Node, index: str, source: Type) -> str:
        """A switch among constants, which LLVM's optimiser turns back into a table."""
        index = self._let(f"arith.andi {index}, {self._constant(source, len(node.table) - 1)} : {self._types(source)}")
        index, type = self._let(f"arith.index_cast {index} : {self._types(source)} to index"), self._types(node.type)
        result = self._let(f"scf.index_switch {index} -> {type}")
        labels = [*(f"case {k}" for k in range(len(node.table) - 1)), "default"]
        self.lines += [
            f"{label} {{ %entry = arith.constant {_literal(node.type, bits)} : {type} scf.yield %entry : {type} }}"
            for label, bits in zip(labels, node.table, strict=True)
        ]
        return result


TARGETS = [Target("mlir", emit_mlir, lacking=_LACKING)]
