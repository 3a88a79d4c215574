"""The graph's operations as LLVM instructions. None carries a fast-math flag, so LLVM may change no bit."""

from collections.abc import Callable, Sequence
from itertools import chain, count
from typing import TypeAlias

from nolibm._codegen.llvm.choices import add_as_xor, cast_in_mode, is_of_class, suspect
from nolibm._codegen.llvm.lookups import Columns, is_read_in_pairs
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.roots import estimated_roots, roots_by_estimate
from nolibm._codegen.llvm.text import RARE_ODDS, Builder, Register, element_type, literal, splat, vector_type
from nolibm._core.formats import BOOL, FLOAT16, NARROW_FORMATS, Type, parse_format
from nolibm._core.ir import Graph, Node, OpSet, Value, call, rewrite
from nolibm._core.ir.graph import body_of
from nolibm._core.ir.schedule import Branch, schedule, usual_conditions, usual_nodes
from nolibm._core.legalize import expand_narrow_casts, lower
from nolibm._math.emulation import subroutine

Copies: TypeAlias = Sequence[Sequence[Register]]  # for each of the vectors that are interleaved, some values

# The instruction for floats, for signed integers, and for unsigned integers and bools.
_BINARY = {
    "add": ("fadd", "add", "add"),
    "sub": ("fsub", "sub", "sub"),
    "mul": ("fmul", "mul", "mul"),
    "div": ("fdiv", "", ""),
    "idiv": ("", "sdiv", "udiv"),
    "and": ("", "and", "and"),
    "or": ("", "or", "or"),
    "xor": ("", "xor", "xor"),
    "shl": ("", "shl", "shl"),
    "shr": ("", "ashr", "lshr"),
    "cmpeq": ("fcmp oeq", "icmp eq", "icmp eq"),
    "cmpne": ("fcmp une", "icmp ne", "icmp ne"),
    "cmplt": ("fcmp olt", "icmp slt", "icmp ult"),
    "cmple": ("fcmp ole", "icmp sle", "icmp ule"),
}
_COLUMN = {"float": 0, "int": 1, "uint": 2, "bool": 2}
_INTRINSICS = {"fma": "fma", "sqrt": "sqrt", "abs": "fabs", "rint": "roundeven"}


def prepare(graph: Graph, machine: Machine) -> Graph:
    """Spell out what LLVM would turn into a library call on this machine."""
    if not machine.has_fma:
        graph = rewrite(graph, _fma_as_call)
    graph = expand_narrow_casts(graph, [f for f in NARROW_FORMATS if not (f is FLOAT16 and machine.has_float16_casts)])
    return lower(rewrite(graph, add_as_xor), ["min", "max"] if machine.has_rint else ["min", "max", "rint"])


def _fma_as_call(node: Node, args: list[Value]) -> Value | None:
    """One function serves every fma of a module, so that a graph with hundreds stays small."""
    if node.op != "fma":
        return None
    return call(subroutine("fma", args[0].format, OpSet.STANDARD, branches=True), *args)[0]


class Evaluator:
    """Writes a prepared graph into a function, for several vectors at once so that their latencies overlap.

    `inputs` has a list of registers for each copy. With `lanes` 0 the code is scalar.
    """

    def __init__(self, code: Builder, graph: Graph, machine: Machine, inputs: Sequence[Sequence[Register]]) -> None:
        self.code, self.graph, self.machine, self.inputs = code, graph, machine, inputs
        self.lanes = inputs[0][0].lanes
        self.values: list[dict[int, Register]] = [{} for _ in inputs]
        self.is_crowded = len(inputs) > 1 and machine.registers <= 16  # whether constants are too many to keep
        self.tables: dict[tuple[int, ...], Columns] = {}
        self.estimated = 0  # how many copies take their square roots without the divider

    def outputs(self) -> list[list[Register]]:
        return [[values[output] for output in self.graph.outputs] for values in self.values]

    def run_all(self) -> Copies:
        """Evaluate the whole graph, and return its outputs."""
        self.run(schedule(self.graph))
        return self.outputs()

    def run_usual(self, divert: Callable[[str], None]) -> Copies:
        """Evaluate as if no rare condition held, and return the outputs.

        As early as can be, `divert` gets for each one a test that holds if it may in some lane.
        """
        nodes, order = self.graph.nodes, usual_nodes(self.graph, self.graph.outputs)
        self.estimated = estimated_roots([nodes[i] for i in order], self.machine, self.lanes, len(self.values))
        for goal in [*usual_conditions(self.graph), None]:
            for i in order if goal is None else usual_nodes(self.graph, [goal]):
                if nodes[i].rare:
                    self.know(i, [values[nodes[i].args[2]] for values in self.values])
                else:
                    self.evaluate(i, order)
            if goal is not None:
                divert(self.suspect(goal))
        return self.outputs()

    def run(self, steps: list[int | Branch]) -> None:
        """Evaluate a schedule, entering each branch when any lane needs it."""
        plain = [step for step in steps if isinstance(step, int)]
        for step in steps:
            if isinstance(step, Branch):
                self._branch(step)
            else:
                self.evaluate(step, plain)

    def _branch(self, branch: Branch) -> None:
        code, usual = self.code, self.values
        test, before, repair, after = self._any(branch.condition), code.block, code.fresh("rare"), code.fresh("join")
        code.branch(test, repair, after, odds=RARE_ODDS)
        code.start(repair)
        self.values, tables, self.tables = [dict(values) for values in usual], self.tables, {}
        self.run([*branch.steps, *branch.merges])
        repaired, self.values, self.tables, end = self.values, usual, tables, code.block
        code.enter(after)
        for i in branch.merges:
            for values, merged in zip(usual, repaired, strict=True):
                plain = values[self.graph.nodes[i].args[2]]
                phi = f"phi {plain.type} [{plain.name}, %{before}], [{merged[i].name}, %{end}]"
                values[i] = plain._replace(name=code.let(phi))

    def suspect(self, condition: int) -> str:
        """Returns a test that holds if the condition may hold in some lane."""
        node = self.graph.nodes[condition]
        if node.op == "or" and all(argument in self.values[0] for argument in node.args):
            return self.code.any([Register("i1", 0, self.suspect(argument)) for argument in node.args])
        return suspect(self.code, self.machine, self.graph, condition, self.values) or self._any(condition)

    def _any(self, condition: int) -> str:
        return self.code.any([values[condition] for values in self.values])

    def know(self, i: int, copies: Sequence[Register]) -> None:
        for values, value in zip(self.values, copies, strict=True):
            values[i] = value

    def evaluate(self, i: int, neighbours: list[int]) -> None:
        """Writes one node. Those of its `neighbours` that share its call or its table's rows come with it."""
        nodes = self.graph.nodes
        node = nodes[i]
        if i in self.values[0]:
            return
        in_pairs = node.op == "lookup" and is_read_in_pairs(self.machine.vector_bits, node.type, len(node.table))
        if in_pairs and self.lanes and len(self.values) > 1:
            self._look_up_together(i)
            return
        if node.callee is not None:
            operands = [[values[arg] for arg in node.args] for values in self.values]
            results = (self._loop if node.op == "loop" else self._call)(node, operands)
            for j in (i, *(j for j in neighbours if nodes[j].callee is not None and nodes[j].site == node.site)):
                for values, found in zip(self.values, results, strict=True):
                    values[j] = found[nodes[j].position]
            return
        if node.op == "sqrt" and self.estimated:
            chosen = self.values[-self.estimated :]
            roots = roots_by_estimate(self.code, [values[node.args[0]] for values in chosen], parse_format(node.type))
            for values, root in zip(chosen, roots, strict=True):
                values[i] = root
        fresh = self._reload_constants(node) if self.is_crowded else {}
        for copy, (values, inputs) in enumerate(zip(self.values, self.inputs, strict=True)):
            if node.op == "input":
                values[i] = inputs[node.position]
            elif node.op == "lookup":  # tables that share an index are read together, as rows
                shape = (node.op, node.type, node.args, len(node.table))
                group = [j for j in neighbours if (*nodes[j][:3], len(nodes[j].table)) == shape]
                key, index = (copy, *group), values[node.args[0]]
                if key not in self.tables:
                    self.tables[key] = Columns(self.code, self.machine, [nodes[j] for j in group], index)
                values.update((group[k], column) for k, column in self.tables[key].read(group.index(i)).items())
            elif i not in values:
                values[i] = self._instruction(node, [fresh.get(arg) or values[arg] for arg in node.args])

    def _look_up_together(self, i: int) -> None:
        node = self.graph.nodes[i]
        indices = self.code.concatenate([values[node.args[0]] for values in self.values])
        entries = Columns(self.code, self.machine, [node], indices).read(0)[0]
        for copy, values in enumerate(self.values):
            values[i] = self.code.shuffle(entries, entries, range(copy * self.lanes, (copy + 1) * self.lanes))

    def _call(self, node: Node, operands: Copies) -> Copies:
        """The callee is one function of the module, which takes all the copies at once."""
        module, body = self.code.module, body_of(node)
        name = f"@own.{body.digest}.{len(operands)}x{self.lanes}"
        shapes = [Register(element_type(type), self.lanes, "") for type in body.output_types]
        returned = f"{{{', '.join(shape.type for shape in shapes * len(operands))}}}"
        if name not in module.subroutines:
            module.subroutines.add(name)
            inputs = [[x._replace(name=f"%x{k}.{j}") for j, x in enumerate(copy)] for k, copy in enumerate(operands)]
            parameters = ", ".join(map(str, chain(*inputs)))
            code = module.function(f"internal fastcc {returned} {name}({parameters})", "noinline")
            answer = "poison"
            for k, result in enumerate(chain(*Evaluator(code, body, self.machine, inputs).run_all())):
                answer = code.let(f"insertvalue {returned} {answer}, {result}, {k}")
            code.do(f"ret {returned} {answer}")
        answer = self.code.call(returned, name, *chain(*operands), convention="fastcc ")
        results = (self.code.let(f"extractvalue {returned} {answer}, {k}") for k in count())
        return [[shape._replace(name=next(results)) for shape in shapes] for _ in operands]

    def _loop(self, node: Node, operands: Copies) -> Copies:
        """Write a loop that goes on while any lane of any copy has not stopped.

        A lane that has stopped keeps its state.
        """
        code, size, before = self.code, len(body_of(node).outputs) - 1, self.code.block
        head, tail, after = (code.fresh(stem) for stem in ("pass", "again", "passed"))
        code.enter(head)

        def carried(first: Register) -> Register:
            """A register that passes from one pass to the next. The loop must define its name with `.next` added."""
            name = code.fresh("%carried")
            code.do(f"{name} = phi {first.type} [{first.name}, %{before}], [{name}.next, %{tail}]")
            return first._replace(name=name)

        passes = carried(Register("i32", 0, "0"))
        going = [carried(splat("i1", self.lanes, 1)) for _ in operands]
        states = [[carried(x) for x in copy[:size]] for copy in operands]
        inputs = [[*state, *copy[size:]] for state, copy in zip(states, operands, strict=True)]
        results = Evaluator(code, body_of(node), self.machine, inputs).run_all()
        code.enter(tail)
        for goes, state, (stop, *following) in zip(going, states, results, strict=True):
            for old, new in zip(state, following, strict=True):
                code.do(f"{old.name}.next = select {goes}, {new}, {old}")
            code.do(f"{goes.name}.next = and {goes}, {code.binary('xor', stop, 1).name}")
        code.do(f"{passes.name}.next = add {passes}, 1")
        unfinished = code.any([goes._replace(name=f"{goes.name}.next") for goes in going])
        again = code.let(f"and i1 {unfinished}, {code.let(f'icmp ult {passes}.next, {node.limit}')}")
        code.branch(again, head, after)
        code.start(after)
        return [[x._replace(name=f"{x.name}.next") for x in state] for state in states]

    def _reload_constants(self, node: Node) -> dict[int, Register]:
        """Load a step's float constants just before it, once for all copies, rather than keep them in scarce registers.

        The loads are volatile, which also stops LLVM from running the copies one after another.
        """
        loaded = {}
        for arg in node.args if node.op in ("add", "sub", "mul", "fma") and node.type.kind == "float" else ():
            if (constant := self.graph.nodes[arg]).op == "const" and node.type.decode(constant.bits) not in (0, 1, -1):
                element = element_type(node.type)
                table = self.code.module.table(element, [literal(node.type, constant.bits)] * self.lanes)
                name = self.code.let(f"load volatile {vector_type(element, self.lanes)}, ptr {table}")
                loaded[arg] = Register(element, self.lanes, name)
        return loaded

    def _instruction(self, node: Node, args: list[Register]) -> Register:
        code, element = self.code, element_type(node.type)
        if node.op == "const":
            return splat(element, self.lanes, literal(node.type, node.bits))
        source = self.graph.nodes[node.args[0]].type
        match node.op:
            case "where":
                return code.select(*args)
            case "class":
                return is_of_class(code, args[0], node.bits)
            case "bitcast":
                return code.convert("bitcast", args[0], element)
            case "cast" if node.bits:
                return cast_in_mode(code, args[0], node.bits)
            case "cast":
                return self._cast(args[0], source, node.type)
            case "neg" if source.is_integer:
                return code.binary("sub", splat(element, self.lanes, 0), args[0])
            case "neg":
                return self._negate(args[0], source)
            case op if op in _INTRINSICS:
                return code.math(_INTRINSICS[op], *args)
        result = code.binary(_BINARY[node.op][_COLUMN[source.kind]], *args)
        if self.machine.arch == "aarch64" and source.kind == "float" and node.op in ("cmplt", "cmple"):
            # A second use stops LLVM from turning comparisons into fmaxnm, which is wrong for a signalling NaN. Other
            # blocks must see only the mask, or they would each get a copy of the comparison without that use.
            code.use(mask := code.convert("sext", result, f"i{source.bits}"))
            return code.binary("icmp slt", mask, 0)
        return result

    def _negate(self, x: Register, type: Type) -> Register:
        """On aarch64 LLVM makes `fnmadd` of a negated scalar FMA, which would leave an exact +0 as it is."""
        code, negated = self.code, x._replace(name=self.code.let(f"fneg {x}"))
        if self.machine.arch != "aarch64" or x.lanes > 1:
            return negated
        is_zero = code.binary("icmp eq", code.convert("bitcast", x, f"i{type.bits}"), 0)
        return code.select(is_zero, splat(x.element, x.lanes, "-0.0"), negated)

    def _cast(self, x: Register, source: Type, target: Type) -> Register:
        code, element = self.code, element_type(target)
        if source is FLOAT16:
            return code.convert("fpext", code.convert("bitcast", x, "half"), element)
        if target is FLOAT16:
            return code.convert("bitcast", code.convert("fptrunc", x, "half"), element)
        if source.kind == target.kind == "float":
            return code.convert("fpext" if target.bits > source.bits else "fptrunc", x, element)
        if source.kind == "float":  # frozen, so that an operand out of range gives some integer rather than poison
            whole = code.convert("fptosi" if target.kind == "int" else "fptoui", x, element)
            return whole._replace(name=code.let(f"freeze {whole}"))
        signed = source.kind == "int"
        if target.kind == "float":
            return code.convert("sitofp" if signed else "uitofp", x, element)
        return code.convert("trunc" if target.bits < source.bits else "sext" if signed else "zext", x, element)


def stored_type(type: Type) -> str:
    """How an element lies in memory: a bool takes a byte, and a complex number is one integer of its width."""
    return "i8" if type is BOOL else element_type(type)


def stored_size(type: Type) -> int:
    return max(type.bits // 8, 1)
