"""The one printer of source text. It schedules a graph as statements, and spells them from a dialect's table.

`Body` walks the schedule of one function and names its values. `Printer` writes the text, and a language overrides
those of its methods for which a template is not enough.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np

from nolibm._codegen.routine import Routine, identifier
from nolibm._codegen.source.definitions import Definitions, fingerprint, mentioned
from nolibm._codegen.source.dialect import Dialect, held
from nolibm._codegen.source.portable import make_portable
from nolibm._core.formats import BOOL, FLOAT32, UINT32, Format, Type
from nolibm._core.ir import Graph, Node, OpSet, trace
from nolibm._core.ir.graph import body_of
from nolibm._core.ir.schedule import Branch, ancestors, schedule
from nolibm._core.ir.structure import replace_nodes, transform_each
from nolibm._math.emulation import subroutine

_CALL = re.compile(r"(\{0\}\.)?[\w$<>:.{}]+[(\[].*[)\]]")

Passing: TypeAlias = Callable[[Type], Type]  # from a value's type to that in which it is passed


class Text(NamedTuple):
    """An expression, its type in the language, and whether it can be an operand without parentheses."""

    code: str
    type: Type
    atomic: bool = True


class Block(NamedTuple):
    """The statements of a branch's arm or a loop's body, and the values that it then gives to some variables."""

    lines: list[str]
    values: Sequence[Text]


def indent(lines: Iterable[str]) -> list[str]:
    return ["    " + line for line in lines]


def listed(values: Iterable[Text]) -> str:
    return ", ".join(value.code for value in values)


def decimal(type: Type, bits: int) -> str:
    """Digits that read back as this finite float, even through a double. C++ has hex floats only since 2017."""
    value = type.decode(bits)
    if type is not FLOAT32 or abs(value) == FLOAT32.largest:  # Tint refuses digits above it, though they round to it
        return repr(value)
    shortest = float(str(np.float32(value)))
    return repr(shortest) if FLOAT32.round(shortest) == value else f"{value:.8e}"


class Printer:
    """A printer writes functions in one dialect. The printers of one file share their `definitions`."""

    def __init__(self, dialect: Dialect, definitions: Definitions | None = None) -> None:
        self.dialect, self.definitions = dialect, definitions or Definitions()
        for name, text in dialect.helpers.items():
            self.share(f"${name}", text.strip)

    # From a graph to what is printed.

    def prepare(self, graph: Graph) -> Graph:
        """Rewrite a graph into what the language has. The result may hold operations that only the dialect knows."""
        return make_portable(graph)

    def printed(self, graph: Graph) -> Graph:
        """The prepared graph, with its emulations as calls.

        Its own callees are renamed after their digests. So the names are identifiers, and none is in a dialect's table.
        """

        @cache
        def emulation(op: str, fmt: Format) -> Graph:
            ops = OpSet.STANDARD.without(*self.dialect.emulated)
            emulated = subroutine(op, fmt, ops, branches=not self.dialect.on_vectors)
            return replace(self.prepare(emulated), function=f"{op}_f{fmt.bits}")

        def as_call(node: Node, _: Graph) -> Node:
            is_emulated = node.op in self.dialect.emulated
            return node._replace(op="call", callee=emulation(node.op, node.type)) if is_emulated else node

        named = transform_each(graph, lambda each: replace(each, function=f"{identifier(each.function)}_{each.digest}"))
        return replace_nodes(self.prepare(named), as_call)

    def schedule(self, graph: Graph, roots: Sequence[int], known: frozenset[int]) -> Sequence[int | Branch]:
        return schedule(graph, roots, known)

    # Functions and files.

    def function(self, routine: Routine, attributes: str = "") -> str:
        """Print the entry point for one element. `attributes` stand before its head."""
        return self.define(routine, self.printed(routine.graph), attributes, self.dialect.stored)

    def callee(self, routine: Routine) -> str:
        return self.define(routine, routine.graph, self.dialect.callee_attributes, held)

    def define(self, routine: Routine, graph: Graph, attributes: str, passed: Passing) -> str:
        """Print a function that has the routine's name and types, and that computes the prepared `graph`."""
        body = Body(self, graph, self.inputs(routine, passed))
        outputs = zip(body.compute(graph.outputs), routine.graph.output_types, strict=True)
        results = [body.retyped(value, passed(type)) for value, type in outputs]
        lines = [*self.preamble(routine), *body.lines, *self.give(routine, results)]
        return self.compose(attributes + self.signature(routine, passed), lines)

    def preamble(self, routine: Routine) -> Sequence[str]:
        return self.dialect.preamble

    def inputs(self, routine: Routine, passed: Passing) -> list[Text]:
        inputs = zip(routine.inputs, routine.graph.input_types, strict=True)
        return [Text(self.dialect.local.format(name), passed(type)) for name, type in inputs]

    def signature(self, routine: Routine, passed: Passing | None = None) -> str:
        d, types = self.dialect, routine.graph.output_types
        result = d.returns[len(types) > 1].format(self.type_names(map(passed or d.stored, types)))
        output = d.pointers.parameter if d.pointers and len(types) > 1 else None
        parameters = self.parameters(routine, d.parameter, output, passed)
        return d.function.format(result=result, name=routine.name, parameters=parameters)

    def parameters(self, routine: Routine, input: str, output: str | None, passed: Passing | None = None) -> str:
        """The inputs and then the outputs, each through its template. Without a template the outputs are left out."""
        return ", ".join(
            form.format(type=self.type_names([(passed or self.dialect.stored)(type)]), name=name)
            for name, type in routine.operands
            if (form := input if name in routine.inputs else output)
        )

    def share(self, name: str, make: Callable[[], str]) -> str:
        """Offer a definition to every function of the file, and return its name."""
        self.definitions.add([name], lambda: self.dialect.guard.format(name=name[1:], text=make()))
        return name

    def table(self, type: Type, entries: Sequence[int], name: str) -> str:
        texts, width = [self.entry(type, bits) + "," for bits in entries], 192 // type.bits
        rows = "\n".join(indent(" ".join(texts[k : k + width]) for k in range(0, len(texts), width)))
        return self.dialect.table.format(type=self.type_names([type]), name=name, length=len(entries), rows=rows)

    def assemble(
        self, prefix: str, head: str, before: Sequence[str], functions: Sequence[str], after: Sequence[str] = ()
    ) -> str:
        """Join the file's parts: `before`, the definitions that the functions need, the functions, and `after`."""
        needed = self.definitions.gather(mentioned("\n".join(functions)))
        return head + "\n" + "\n\n".join([*before, *needed, *functions, *after]).replace("$", prefix) + "\n"

    # Statements.

    def block(self, head: str, lines: Sequence[str]) -> list[str]:
        return [self.dialect.opening.format(head), *indent(lines), *filter(None, [self.dialect.end])]

    def compose(self, head: str, lines: Sequence[str]) -> str:
        """The text of a function."""
        return "\n".join(self.block(head, lines))

    def statements(
        self, template: str, names: Sequence[Text], values: Sequence[Text], condition: str = ""
    ) -> list[str]:
        """Print one declaration or assignment for each name."""
        return [
            template.format(type=self.type_names([name.type]), name=name.code, value=value.code, condition=condition)
            for name, value in zip(names, values, strict=True)
        ]

    def give(self, routine: Routine, results: Sequence[Text]) -> list[str]:
        d = self.dialect
        if d.pointers and len(results) > 1:
            targets = zip(map(d.pointers.target.format, routine.outputs), results, strict=True)
            return [d.assign.format(name=target, value=value.code) for target, value in targets]
        return [d.give.format(self.together(results), types=self.type_names(x.type for x in results))]

    def call(self, name: str, args: Sequence[Text], results: Sequence[Text]) -> list[str]:
        """The statements that call a function, and declare its results."""
        d = self.dialect
        if d.pointers and len(results) > 1:
            places = ", ".join(d.pointers.argument.format(result.code) for result in results)
            return [*self.statements(d.unset, results, results), f"{name}({listed(args)}, {places});"]
        takes, gives = (self.type_names(x.type for x in values) for values in (args, results))
        value = d.call.format(name=name, arguments=listed(args), takes=takes, gives=gives)
        return [d.constant.format(type=gives, name=self.together(results), value=value)]

    def element(self, routine: Routine, place: str = "{}[i]") -> list[str]:
        """The statements that apply an entry point to one element of the arrays.

        Several results pass through locals, since a device's arrays lie in another address space.
        """
        operands = [Text(place.format(name), self.dialect.stored(type)) for name, type in routine.operands]
        inputs, outputs = operands[: len(routine.inputs)], operands[len(routine.inputs) :]
        if len(outputs) == 1:
            return [self.dialect.assign.format(name=outputs[0].code, value=f"{routine.name}({listed(inputs)})")]
        results = [Text(f"r{k}", y.type) for k, y in enumerate(outputs)]
        return self.call(routine.name, inputs, results) + self.statements(self.dialect.assign, outputs, results)

    def branch(self, condition: str, merged: Sequence[Text], then: Block, otherwise: Block, rare: bool) -> list[str]:
        """The statements that declare the `merged` variables, and give them the values of one arm."""
        d = self.dialect
        head = d.branch.format(d.conditions[rare].format(condition))
        first, second = (
            arm.lines + self.statements(d.assign, merged, arm.values, condition) for arm in (then, otherwise)
        )
        if not otherwise.lines:
            return self.statements(d.variable, merged, otherwise.values) + self.block(head, first)
        return self.statements(d.unset, merged, merged) + self.arms(head, first, second)

    def arms(self, head: str, then: Sequence[str], otherwise: Sequence[str]) -> list[str]:
        return [*self.block(head, then)[:-1], *self.block("} else", otherwise)]

    def loop(self, state: Sequence[Text], initial: Sequence[Text], body: Block) -> list[str]:
        """The statements that declare the `state`, and update it while the last of its variables is true."""
        d, going = self.dialect, state[-1].code
        updates = self.statements(d.assign, state, body.values, going)
        return self.statements(d.variable, state, initial) + self.block(d.loop.format(going), body.lines + updates)

    # Expressions.

    def type_names(self, types: Iterable[Type]) -> str:
        return ", ".join(self.dialect.types[type.name] for type in types)

    def together(self, values: Sequence[Text]) -> str:
        return self.dialect.several.format(listed(values)) if len(values) > 1 else values[0].code

    def entry(self, type: Type, bits: int) -> str:
        """The digits of an unsigned integer or a finite float, with their suffix."""
        digits = decimal(type, bits) if type.kind == "float" else str(bits) if bits < 256 else hex(bits)
        return digits + self.dialect.suffixes.get(type.name, "")

    def literal(self, type: Type, bits: int) -> Text:
        if type is BOOL:
            return Text(self.dialect.truths[bits], type)
        if type.kind == "int" and abs(type.decode(bits)) < 1 << 31:
            return Text(str(type.decode(bits)), type)
        if type.kind == "uint" or (type.kind == "float" and self.dialect.has_literal(type.decode(bits))):
            return Text(self.entry(type, bits), type)
        return self.apply("retype" if type.is_integer else "from_bits", type, self.literal(type.unsigned, bits))

    def template(self, op: str, source: Type, result: Type) -> str:
        """Find an operation's template. An intrinsic that a dialect's own pass has made may be its own template."""
        keys = (f"{op} {source} {result}", f"{op} {source}", f"{op} {source.kind}", op)
        table = self.dialect.operations
        return op if "{0}" in op else next(table[key] for key in keys if key in table)

    def apply(self, op: str, result: Type, *args: Text, source: Type | None = None) -> Text:
        """Spell an operation. `source` is the operands' type in the graph, where that is not the last one's own."""
        template = self.template(op, result if op == "from_bits" else source or args[-1].type, result)

        def operand(match: re.Match[str]) -> str:
            arg, before, after = args[int(match[1])], template[: match.start()], template[match.end() :]
            delimited = before.endswith(("(", "[", ", ")) and after.startswith((")", "]", ","))
            return arg.code if arg.atomic or delimited else f"({arg.code})"

        code = re.sub(r"\{(\d)\}", operand, template)
        code = code.replace("{type}", self.type_names([result])).replace("{source}", self.type_names([args[-1].type]))
        return Text(code, result, op in ("cast", "retype") or bool(_CALL.fullmatch(template)))


class Body:
    """The statements of one function, or of one loop in it. They grow as values are asked for."""

    def __init__(
        self, printer: Printer, graph: Graph, inputs: Sequence[Text], numbers: Iterator[int] | None = None
    ) -> None:
        self.printer, self.dialect, self.graph, self.inputs = printer, printer.dialect, graph, inputs
        self._numbers = numbers or count(1)
        self._values: dict[int, Text] = {}
        self._sites: dict[object, Sequence[Text]] = {}  # the results of each call and loop so far
        live = [graph.nodes[i] for i in ancestors(graph, graph.outputs, frozenset(), repairs=True)]
        self._nestable = _nestable(graph, live, self.dialect.nests_selections)
        read = {node.position for node in live if node.op == "input"}
        self.lines = [self.dialect.discard.format(x.code) for k, x in enumerate(inputs) if k not in read]

    def compute(self, roots: Sequence[int]) -> list[Text]:
        """Add the statements that these nodes need, and return their values."""
        self._run(self.printer.schedule(self.graph, roots, frozenset(self._values)))
        return [self._values[i] for i in roots]

    def retyped(self, value: Text, type: Type) -> Text:
        if self.dialect.types[value.type.name] == self.dialect.types[type.name]:
            return value._replace(type=type)
        return self._operand(self.printer.apply("retype", type, value))

    def _run(self, steps: Iterable[int | Branch]) -> None:
        for step in steps:
            if isinstance(step, Branch):
                self._branch(step)
                continue
            node = self.graph.nodes[step]
            value = self._expression(node)
            nested = step in self._nestable and len(value.code) <= self.dialect.nested_width
            self._values[step] = value if nested or node.op == "const" else self._named(value)

    def _fresh(self, type: Type) -> Text:
        return Text(self.dialect.local.format(f"v{next(self._numbers)}"), held(type))

    def _declared(self, value: Text) -> Text:
        name = self._fresh(value.type)._replace(type=value.type)
        self.lines += self.printer.statements(self.dialect.constant, [name], [value])
        return name

    def _named(self, value: Text) -> Text:
        return value if re.fullmatch(r"%?\w+", value.code) else self._declared(value)

    def _operand(self, value: Text) -> Text:
        """The value in a form that another expression may contain."""
        return value if self.dialect.nested_width else self._named(value)

    def _literal(self, type: Type, bits: int) -> Text:
        return self._operand(self.printer.literal(type, bits))

    def _arm(self, steps: Iterable[int | Branch], results: Iterable[int]) -> Block:
        """Run one arm of a branch. Whatever it computes is forgotten at its end."""
        outside = self.lines, self._values, self._sites
        self.lines, self._values, self._sites = [], dict(self._values), dict(self._sites)
        self._run(steps)
        arm = Block(self.lines, [self._values[i] for i in results])
        self.lines, self._values, self._sites = outside
        return arm

    def _branch(self, branch: Branch) -> None:
        merges = [self.graph.nodes[i] for i in branch.merges]
        merged, condition = [self._fresh(node.type) for node in merges], self._values[branch.condition].code
        then = self._arm(branch.steps, [node.args[1] for node in merges])
        otherwise = self._arm(branch.otherwise, [node.args[2] for node in merges])
        self.lines += self.printer.branch(condition, merged, then, otherwise, branch.rare)
        self._values.update(zip(branch.merges, merged, strict=True))

    def _call(self, callee: Graph, args: Sequence[Text]) -> Sequence[Text]:
        routine = Routine(self.dialect.callee_name.format(callee.function), callee)
        self.printer.share(routine.name, lambda: self.printer.callee(routine))
        if callee.function in self.dialect.operations:
            return [self._named(self.printer.apply(callee.function, held(callee.output_types[0]), *args))]
        results = [self._fresh(type) for type in callee.output_types]
        self.lines += self.printer.call(routine.name, args, results)
        return results

    def _loop(self, graph: Graph, limit: int, args: Sequence[Text]) -> Sequence[Text]:
        """The state gains two variables: the number of passes so far, and whether to make another."""
        size = len(graph.outputs) - 1
        initial = [*args[:size], self._literal(UINT32, 0), self._literal(BOOL, 1)]
        state = [self._fresh(x.type) for x in initial]
        body = Body(self.printer, graph, [*state[:size], *args[size:]], self._numbers)
        stop, *following = body.compute(graph.outputs)
        counting = trace("", lambda stop, passes: (passes + 1, ~stop & (passes < limit - 1)), [BOOL, UINT32])
        counter = Body(self.printer, counting, [stop, state[size]], self._numbers)
        following += counter.compute(counting.outputs)
        if self.dialect.nested_width:  # a next value may read any variable, so all are copied before one is assigned
            following = [counter._declared(x) for x in following]
        self.lines += self.printer.loop(state, initial, Block(body.lines + counter.lines, following))
        return state

    def _signed(self, i: int) -> Text:
        """An operand in its true type, for the few operations that depend on a sign."""
        node = self.graph.nodes[i]
        if node.op == "const" and node.type.kind == "int":
            return self._literal(node.type, node.bits)
        return self.retyped(self._values[i], node.type)

    def _expression(self, node: Node) -> Text:
        apply, type = self.printer.apply, held(node.type)
        if node.op == "const":
            return self._literal(type, node.bits)
        if node.op == "input":
            return self.retyped(self.inputs[node.position], type)
        args = [self._values[arg] for arg in node.args]
        source = node.type if node.op == "where" else self.graph.nodes[node.args[0]].type
        if node.callee is not None and node.site not in self._sites:
            body = body_of(node)
            self._sites[node.site] = self._loop(body, node.limit, args) if node.limit else self._call(body, args)
        match node.op:
            case "call" | "loop":
                return self._sites[node.site][node.position]
            case "lookup":
                name = f"$table_{fingerprint((type, node.table))}"
                table = Text(self.printer.share(name, lambda: self.printer.table(type, node.table, name)), type)
                index = self._operand(
                    apply("and", held(source), args[0], self._literal(held(source), len(node.table) - 1))
                )
                return apply("lookup", type, table, index)
            case "bitcast" | "cast" if held(source) is type:
                return args[0]
            case "bitcast":
                return apply("to_bits" if source.kind == "float" else "from_bits", type, *args)
            case "cast" if source.is_integer and type.is_integer:
                return apply("cast", type, self._signed(node.args[0]))
            case "cmpne" if source is BOOL and self.graph.nodes[node.args[1]] == Node("const", BOOL, bits=1):
                return apply("not", type, *args, source=source)
            case "cast" | "idiv" | "cmplt" | "cmple" | "shr":
                second = args[1:] if node.op == "shr" else map(self._signed, node.args[1:])
                signed = apply(node.op, node.type, self._signed(node.args[0]), *second, source=source)
                return self.retyped(self._operand(signed), type)
        return apply(node.op, type, *args, source=source)


def _nestable(graph: Graph, live: Sequence[Node], selections: bool) -> set[int]:
    """The nodes that may be written inside their only user. What a loop takes is computed once, before it."""
    uses = Counter([*graph.outputs, *(arg for node in live for arg in node.args)])
    named = {arg for node in live if node.op == "loop" for arg in node.args}
    if not selections:
        named |= {arg for node in live if node.op == "where" for arg in (node.args[::2] if node.rare else node.args)}
        named |= {i for i, node in enumerate(graph.nodes) if node.op == "where" or node.type is BOOL}
    return {i for i, count in uses.items() if count == 1} - named
