"""The printer of soft-float functions, whose values are bools, 32-bit words and pairs of words.

Its dialect names a pair's type as `uint64`, and spells "pair", "low" and "high". It may also spell any subroutine.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from nolibm._codegen.routine import Routine
from nolibm._codegen.source.forks import Fork, forked
from nolibm._codegen.source.portable import make_portable
from nolibm._codegen.source.printer import Dialect, Printer, Text, indent
from nolibm._core.formats import BOOL, INT32, UINT32
from nolibm._core.ir import Graph, Node
from nolibm._core.ir.nodes import LEAVES

_NESTED_WIDTH = 60  # characters; a longer expression gets a name even if it is used only once
_FREE = LEAVES | {"bitcast", "low", "high", "pair"}

SOFT_OPERATIONS = {
    "and bool": "{0} && {1}",
    "or bool": "{0} || {1}",
    "shift_left": "{0} << ({1} & 31u)",
    "shift_right": "{0} >> ({1} & 31u)",
}
"""What the languages with C's operators spell alike."""


def on_patterns(routine: Routine) -> Routine:
    """The entry point that takes and gives bit patterns."""
    return routine._replace(name=f"{routine.name}_bits")


class SoftPrinter(Printer):
    """`unset` declares a variable without a value.

    `lean` is for a processor that runs one element at a time: it takes shortcuts, and branches to skip any operation.
    """

    branch = "if ({}) {{"  # one that is not rare

    def __init__(self, dialect: Dialect, prefix: str, unset: str, *, lean: bool = False) -> None:
        super().__init__(dialect, prefix)
        self.unset, self.lean = unset, lean
        self.subroutines: dict[str, str] = {}
        """The definitions of those that have been called, each after those that it calls."""

    def function(self, routine: Routine, head: str | None = None) -> str:
        """The function on bit patterns, under the routine's name."""
        from nolibm._core.soft import soften

        body = _SoftBody(self, routine, soften(make_portable(routine.graph), quick=self.lean))
        return body.define(self.signature(routine, head), self.dialect.stored)

    def call(self, node: Node, args: Sequence[Text]) -> Text:
        from nolibm._core.soft import SUBROUTINES

        if node.op not in self.subroutines:
            self.subroutines[node.op] = self.subroutine(Routine(f"$soft_{node.op}", SUBROUTINES[node.op]))
        return Text(f"$soft_{node.op}({', '.join(arg.code for arg in args)})")

    def subroutine(self, routine: Routine) -> str:
        return _SoftBody(self, routine, routine.graph).define(self.subroutine_head(routine), self.dialect.held)

    def subroutine_head(self, routine: Routine) -> str:
        d, graph = self.dialect, routine.graph
        operands = zip(routine.inputs, graph.input_types, strict=True)
        parameters = ", ".join(d.parameter.format(type=d.held(type), name=name) for name, type in operands)
        result = d.returns[0].format(d.held(graph.output_types[0]))
        return d.function.format(result=result, name=routine.name, parameters=parameters)


class GuardedPrinter(SoftPrinter):
    """For a language with C's preprocessor. Guards let several emitted files be included together.

    `instructions` has, for some subroutines, a test of whether there is an instruction, and an expression that uses it.
    """

    def __init__(
        self, dialect: Dialect, prefix: str, instructions: Mapping[str, tuple[str, str]], *, lean: bool = False
    ) -> None:
        super().__init__(dialect, prefix, "{type} {name};", lean=lean)
        self.instructions = instructions

    def subroutine(self, routine: Routine) -> str:
        name, lines = routine.graph.function, super().subroutine(routine).splitlines()
        if name in self.instructions:
            test, expression = self.instructions[name]
            lines = [lines[0], f"#if {test}", f"    return {expression};", "#else", *lines[1:-1], "#endif", lines[-1]]
        return "\n".join([f"#ifndef $HAS_soft_{name}", f"#define $HAS_soft_{name}", *lines, "#endif"])


class _SoftBody:
    """The statements of one function. `routine` has the types that are passed, and `graph` the words that hold them."""

    def __init__(self, printer: SoftPrinter, routine: Routine, graph: Graph) -> None:
        self.printer, self.dialect, self.routine, self.graph = printer, printer.dialect, routine, graph
        self.values: dict[int, Text] = {}
        self.uses = Counter([*graph.outputs, *(arg for node in graph.nodes for arg in node.args)])
        self._names = 0

    def define(self, head: str, passed: Callable[..., str]) -> str:
        d, routine, graph = self.dialect, self.routine, self.graph
        lines = []
        for i, node in enumerate(graph.nodes):
            if node.op == "input":
                name = routine.inputs[node.position]
                self.values[i] = self._as(
                    Text(name), passed(routine.graph.input_types[node.position]), d.held(node.type)
                )
                lines += [] if self.uses[i] else [d.discard.format(name)]
        lines += self._run(forked(graph, self._is_worth_a_fork))
        results = [
            self._as(self.values[i], d.held(graph.nodes[i].type), passed(type)).code
            for i, type in zip(graph.outputs, routine.graph.output_types, strict=True)
        ]
        if d.pointer and len(results) > 1:
            lines += self.printer.assign(d.pointer[1], routine.outputs, results)
        else:
            lines.append(d.give.format(*results))
        return "\n".join([d.block[0].format(head), *indent(lines), d.block[1]])

    def _is_worth_a_fork(self, node: Node) -> bool:
        return node.op not in _FREE if self.printer.lean else self._is_call(node)

    def _is_call(self, node: Node) -> bool:
        return node.op not in self.dialect.operations and node.op not in _FREE

    def _run(self, steps: Sequence[int | Fork]) -> list[str]:
        lines: list[str] = []
        for step in steps:
            if isinstance(step, Fork):
                lines += self._fork(step)
            elif (node := self.graph.nodes[step]).op != "input":
                value = self.values[step] = self._expression(node)
                nested = self.uses[step] == 1 and len(value.code) <= _NESTED_WIDTH and not self._is_call(node)
                if not (nested or node.op == "const" or value.code.isidentifier()):
                    type = self.dialect.held(node.type)
                    lines.append(self.dialect.constant.format(type=type, name=self._name(step), value=value.code))
        return lines

    def _name(self, i: int) -> str:
        self._names += 1
        self.values[i] = Text(f"v{self._names}")
        return self.values[i].code

    def _fork(self, fork: Fork) -> list[str]:
        nodes, condition = self.graph.nodes, self.values[fork.condition].code
        names = [self._name(i) for i in fork.merges]
        types = [self.dialect.held(nodes[i].type) for i in fork.merges]
        then, otherwise = (
            indent(
                self._run(steps)
                + self.printer.assign("{}", names, [self.values[nodes[i].args[side]].code for i in fork.merges])
            )
            for side, steps in enumerate(fork.arms, 1)
        )
        opening = (self.dialect.branch[0] if fork.rare else self.printer.branch).format(condition)
        declarations = [self.printer.unset.format(type=t, name=name) for t, name in zip(types, names, strict=True)]
        return [*declarations, opening, *then, "} else {", *otherwise, "}"]

    def _as(self, value: Text, source: str, target: str) -> Text:
        return value if source == target else self.printer.apply("resign", BOOL, [value], target)

    def _signed(self, i: int) -> Text:
        node, types = self.graph.nodes[i], self.dialect.types
        if node.op == "const" and node.bits != INT32.sign_bit:
            return Text(str(INT32.decode(node.bits)))
        return self._as(self.values[i], types["uint32"], types["int32"])

    def _expression(self, node: Node) -> Text:
        printer, types = self.printer, self.dialect.types
        if node.op == "const":
            return printer.literal(node.type, node.bits)
        args, source = [self.values[arg] for arg in node.args], self.graph.nodes[node.args[0]].type
        match node.op:
            case "bitcast":
                return args[0]
            case "lookup":
                index = printer.apply("and", UINT32, [args[0], printer.literal(UINT32, len(node.table) - 1)])
                return Text(f"{printer.table_name(self.routine, node)}[{index.code}]")
            case "cmpne" if source is BOOL and args[1].code == self.dialect.truths[1]:
                return printer.apply("not", BOOL, args)
            case "cmplt" | "cmple" if source is INT32:
                return printer.apply(node.op, source, [self._signed(arg) for arg in node.args])
            case "shr" if source is INT32:
                shifted = printer.apply("shr", source, [self._signed(node.args[0]), args[1]])
                return self._as(shifted, types["int32"], types["uint32"])
        if self._is_call(node):
            return printer.call(node, args)
        return printer.apply(node.op, source, args, types["uint32"])
