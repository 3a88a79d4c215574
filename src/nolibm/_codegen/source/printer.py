"""The printer that all source languages share.

Every integer is held unsigned, where overflow is defined. The few operations that depend on a sign convert first.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from nolibm._codegen.routine import Routine
from nolibm._codegen.source.portable import make_portable
from nolibm._core.formats import BOOL, FLOAT32, Type
from nolibm._core.ir import Graph, Node
from nolibm._core.ir.schedule import Branch, schedule, usual_nodes

_NESTED_WIDTH = 40  # characters; a longer expression gets a name even if it is used only once

_SIGNED = frozenset({"idiv", "cmplt", "cmple"})
_CALL = re.compile(r"(\{0\}\.)?[\w$<>:.]+[(\[].*[)\]]")


@dataclass(frozen=True)
class Dialect:
    """How a language spells things. `$` stands for the prefix of the names that are emitted."""

    types: Mapping[str, str]  # by NumPy's name
    # Looked up as "op type", "op kind", then "op". {0}, {1}, {2} are the operands and {type} is the result's type.
    operations: Mapping[str, str]  # also "not", "resign", and by the float's type "to_bits" and "from_bits"
    suffixes: Mapping[str, str]  # of literals, by type
    truths: tuple[str, str]
    function: str  # its head
    returns: tuple[str, str]  # in the head: the result's type, and what stands there for several, given their types
    parameter: str
    block: tuple[str, str]  # a function's first and last line, given its head
    branch: tuple[str, str]  # the same for an `if`, given its condition
    constant: str
    variable: str
    assign: str
    give: str  # one result, or several with commas between
    discard: str  # marks an input as unused
    table: str
    pointer: tuple[str, str] | None = None  # for several results: the parameter that takes one, and its target
    helpers: Mapping[str, str] = field(default_factory=dict)  # definitions by name; each may use earlier ones
    has_literal: Callable[[float], bool] = math.isfinite  # other floats are made from their bits
    preamble: tuple[str, ...] = ()  # opens every function that computes
    tight_casts: bool = True  # whether a cast can be an operand without parentheses

    def stored(self, type: Type) -> str:
        """How an input or output is passed: a bool as a byte, a narrow float as its bit pattern."""
        return self.types["uint8" if type is BOOL else type.unsigned.name if type.is_narrow else type.name]

    def held(self, type: Type) -> str:
        return self.types[type.unsigned.name if type.is_integer else type.name]


class Text(NamedTuple):
    """An expression, and whether it can be an operand without parentheses."""

    code: str
    atomic: bool = True


def indent(lines: Iterable[str]) -> list[str]:
    return ["    " + line for line in lines]


def decimal(type: Type, bits: int) -> str:
    """Digits that read back as this finite float, even through a double. C++ has hex floats only since 2017."""
    value = type.decode(bits)
    if type is not FLOAT32 or abs(value) == FLOAT32.largest:  # Tint refuses digits above it, though they round to it
        return repr(value)
    shortest = float(str(np.float32(value)))
    return repr(shortest) if FLOAT32.round(shortest) == value else f"{value:.8e}"


class Printer:
    """Prints the functions of one file, collecting the tables that they share."""

    def __init__(self, dialect: Dialect, prefix: str) -> None:
        self.dialect, self.prefix = dialect, prefix
        self._tables: dict[tuple[Type, tuple[int, ...]], str] = {}

    def prepare(self, graph: Graph) -> Graph:
        """What is printed for a graph. It may hold operations that only the dialect's table knows."""
        return make_portable(graph)

    def repair(self, condition: str, merged: Sequence[str], repaired: Sequence[str]) -> list[str]:
        """The last statements of a rare path."""
        return self.assign("{}", merged, repaired)

    def signature(self, routine: Routine, template: str | None = None) -> str:
        """One result is returned. Several are stored through pointers, in a language that has them."""
        d, types = self.dialect, routine.graph.output_types
        result = d.returns[len(types) > 1].format(", ".join(map(d.stored, types)))
        parameters = self.parameters(routine, d.parameter, d.pointer[0] if d.pointer and len(types) > 1 else None)
        return (template or d.function).format(result=result, name=routine.name, parameters=parameters)

    def parameters(self, routine: Routine, input: str, output: str | None) -> str:
        """The inputs and then the outputs, each through its template."""
        operands = [(input, *pair) for pair in zip(routine.inputs, routine.graph.input_types, strict=True)]
        if output:
            operands += [(output, *pair) for pair in zip(routine.outputs, routine.graph.output_types, strict=True)]
        return ", ".join(form.format(type=self.dialect.stored(type), name=name) for form, name, type in operands)

    def functions(self, routines: Sequence[Routine], kernel: "Callable[[Printer, Routine], str] | None") -> list[str]:
        """Each scalar function, followed by its kernel if one is wanted."""
        writers = [Printer.function, kernel] if kernel else [Printer.function]
        return [write(self, routine) for routine in routines for write in writers]

    def function(self, routine: Routine) -> str:
        """The scalar function, with each rare path behind an `if`."""
        body = _Body(self, routine)
        lines = body.run(schedule(body.graph))
        results, pointer = body.results(), self.dialect.pointer
        if pointer and len(results) > 1:
            lines += self.assign(pointer[1], routine.outputs, results)
        else:
            lines.append(self.dialect.give.format(", ".join(results)))
        return body.define(self.signature(routine), lines)

    def usual_function(self, routine: Routine, signature: str, place: str) -> str:
        """Without branches: stores the results in `place` as if no rare condition held. Returns whether one does."""
        body = _Body(self, routine)
        lines, conditions = body.run_usual()
        lines += self.assign(place, routine.outputs, body.results())
        test = " | ".join(conditions)
        return body.define(signature, [*lines, self.dialect.give.format(test or self.dialect.truths[0])])

    def deferring_function(self, routine: Routine, escape: str) -> str:
        """The scalar function's usual path. The statement `escape`, given the rare conditions, leaves it."""
        body = _Body(self, routine)
        lines, conditions = body.run_usual()
        lines += [escape.format(" || ".join(conditions))] * bool(conditions)
        return body.define(self.signature(routine), [*lines, self.dialect.give.format(", ".join(body.results()))])

    def assign(self, place: str, names: Sequence[str], values: Sequence[str]) -> list[str]:
        pairs = zip(names, values, strict=True)
        return [self.dialect.assign.format(name=place.format(name), value=value) for name, value in pairs]

    def assemble(self, head: str, before: Sequence[str], definitions: Sequence[str], after: Sequence[str] = ()) -> str:
        """The file: `before`, the helpers and tables that the definitions use, the definitions, `after`."""
        parts = [*(self._table(name, *content) for content, name in self._tables.items()), *definitions]
        for name, helper in reversed(list(self.dialect.helpers.items())):
            if any(f"${name}(" in part for part in parts):
                parts.insert(0, helper.strip())
        return head + "\n" + "\n\n".join([*before, *parts, *after]).replace("$", self.prefix) + "\n"

    def table_name(self, routine: Routine, node: Node) -> str:
        return self._tables.setdefault((node.type, node.table), f"{routine.name}_table{len(self._tables)}")

    def literal(self, type: Type, bits: int, *, in_table: bool = False) -> Text:
        if type is BOOL:
            return Text(self.dialect.truths[bits])
        if type.is_integer:
            return Text((str(bits) if bits < 256 else hex(bits)) + self.dialect.suffixes[type.unsigned.name])
        if in_table or self.dialect.has_literal(type.decode(bits)):
            return Text(decimal(type, bits) + self.dialect.suffixes[type.name])
        return self.apply("from_bits", type, [self.literal(type.unsigned, bits)])

    def apply(self, op: str, type: Type, args: Sequence[Text], result: str = "") -> Text:
        """Spell an operation on operands of this type."""
        table = self.dialect.operations
        template = next(table[key] for key in (f"{op} {type}", f"{op} {type.kind}", op) if key in table)

        def operand(match: re.Match[str]) -> str:
            arg, before, after = args[int(match[1])], template[: match.start()], template[match.end() :]
            delimited = before.endswith(("(", ", ")) and after.startswith((")", ","))
            return arg.code if arg.atomic or delimited else f"({arg.code})"

        code = re.sub(r"\{(\d)\}", operand, template).replace("{type}", result)
        tight = self.dialect.tight_casts and op in ("cast", "resign")
        return Text(code, tight or bool(_CALL.fullmatch(template.replace("{type}", "type"))))

    def _table(self, name: str, type: Type, table: tuple[int, ...]) -> str:
        entries, width = [self.literal(type, bits, in_table=True).code + "," for bits in table], 192 // type.bits
        rows = "\n".join(indent(" ".join(entries[k : k + width]) for k in range(0, len(entries), width)))
        return self.dialect.table.format(type=self.dialect.held(type), name=name, length=len(table), rows=rows)


def _enclose(ends: tuple[str, str], head: str, lines: Sequence[str]) -> list[str]:
    return [ends[0].format(head), *indent(lines), *filter(None, ends[1:])]


def _nestable(graph: Graph) -> set[int]:
    """The nodes that may be written inside their only user. A selection's arms may not: that would be a branch."""
    uses = Counter([*graph.outputs, *(arg for node in graph.nodes for arg in node.args)])
    named = {
        arg for node in graph.nodes if node.op == "where" for arg in node.args[::2] + node.args[1:2] * (not node.rare)
    }
    return {i for i, node in enumerate(graph.nodes) if uses[i] == 1 and i not in named and node.type is not BOOL}


class _Body:
    """The statements of one function."""

    def __init__(self, printer: Printer, routine: Routine) -> None:
        self.printer, self.dialect, self.routine = printer, printer.dialect, routine
        self.graph = printer.prepare(routine.graph)
        self.values: dict[int, Text] = {}
        self._nestable = _nestable(self.graph)
        self._names = 0

    def define(self, signature: str, lines: list[str]) -> str:
        read = {self.graph.nodes[i].position for i in self.values if self.graph.nodes[i].op == "input"}
        unused = [self.dialect.discard.format(x) for k, x in enumerate(self.routine.inputs) if k not in read]
        return "\n".join(_enclose(self.dialect.block, signature, [*self.dialect.preamble, *unused, *lines]))

    def results(self) -> list[str]:
        outputs = zip(self.graph.outputs, self.graph.output_types, self.routine.graph.output_types, strict=True)
        stored, held = self.dialect.stored, self.dialect.held
        return [self._resign(self.values[i], held(inner), stored(outer)).code for i, inner, outer in outputs]

    def run(self, steps: Sequence[int | Branch], *, repaired: bool = True) -> list[str]:
        lines: list[str] = []
        for step in steps:
            if isinstance(step, Branch):
                lines += self._branch(step)
                continue
            node = self.graph.nodes[step]
            value = self.values[node.args[2]] if node.rare and not repaired else self._expression(node)
            nested = step in self._nestable and len(value.code) <= _NESTED_WIDTH and node.op != "where"
            if nested or node.op == "const" or value.code.isidentifier():
                self.values[step] = value
            else:
                lines.append(self._declare(self.dialect.constant, step, value))
        return lines

    def run_usual(self) -> tuple[list[str], list[str]]:
        """The statements, and the rare conditions that they take to be false."""
        nodes, order = self.graph.nodes, usual_nodes(self.graph, self.graph.outputs)
        lines = self.run(order, repaired=False)
        return lines, [self.values[i].code for i in dict.fromkeys(nodes[i].args[0] for i in order if nodes[i].rare)]

    def _declare(self, template: str, i: int, value: Text) -> str:
        self._names += 1
        self.values[i] = Text(f"v{self._names}")
        type = self.dialect.held(self.graph.nodes[i].type)
        return template.format(type=type, name=self.values[i].code, value=value.code)

    def _branch(self, branch: Branch) -> list[str]:
        nodes = self.graph.nodes
        lines = [self._declare(self.dialect.variable, i, self.values[nodes[i].args[2]]) for i in branch.merges]
        repair = self.run(branch.steps)
        merged, repaired = (
            [self.values[i].code for i in ids] for ids in (branch.merges, [nodes[i].args[1] for i in branch.merges])
        )
        condition = self.values[branch.condition].code
        repair += self.printer.repair(condition, merged, repaired)
        return [*lines, *_enclose(self.dialect.branch, condition, repair)]

    def _resign(self, value: Text, source: str, target: str) -> Text:
        return value if source == target else self.printer.apply("resign", BOOL, [value], target)

    def _signed(self, i: int) -> Text:
        """An operand in its true type."""
        node = self.graph.nodes[i]
        if node.op == "const" and node.type.kind == "int" and abs(node.type.decode(node.bits)) < 1 << 31:
            return Text(str(node.type.decode(node.bits)))
        return self._resign(self.values[i], self.dialect.held(node.type), self.dialect.types[node.type.name])

    def _expression(self, node: Node) -> Text:
        printer, held, true = self.printer, self.dialect.held(node.type), self.dialect.types[node.type.name]
        if node.op == "const":
            return printer.literal(node.type, node.bits)
        if node.op == "input":
            stored = self.dialect.stored(self.routine.graph.input_types[node.position])
            return self._resign(Text(self.routine.inputs[node.position]), stored, held)
        args, source = [self.values[arg] for arg in node.args], self.graph.nodes[node.args[0]].type
        match node.op:
            case "lookup":
                index = printer.apply("and", source, [args[0], printer.literal(source, len(node.table) - 1)])
                table = Text(printer.table_name(self.routine, node))
                return Text(printer.apply("lookup", source, [table, Text(index.code)]).code)
            case "bitcast" if source.kind == "float":
                return printer.apply("to_bits", source, args)
            case "bitcast":
                return printer.apply("from_bits", node.type, args) if node.type.kind == "float" else args[0]
            case "cast" if source.is_integer and node.type.is_integer:
                resized = source.bits != node.type.bits
                return printer.apply("cast", source, [self._signed(node.args[0])], held) if resized else args[0]
            case "cast":
                return self._resign(printer.apply("cast", source, [self._signed(node.args[0])], true), true, held)
            case "cmpne" if source is BOOL and args[1].code == self.dialect.truths[1]:
                return printer.apply("not", source, args)
            case "shr" if source.kind == "int":
                return self._resign(printer.apply("shr", source, [self._signed(node.args[0]), args[1]]), true, held)
            case op if op in _SIGNED:
                return self._resign(printer.apply(op, source, [self._signed(arg) for arg in node.args]), true, held)
        return printer.apply(node.op, source, args)
