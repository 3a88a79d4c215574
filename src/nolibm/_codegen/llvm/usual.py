"""The usual loop, which holds no rare code. It marks the lanes that need some, and stores wrong results in them."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

from nolibm._codegen.llvm.accesses import Arrays
from nolibm._codegen.llvm.deferred import Marks
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import Evaluator
from nolibm._codegen.llvm.roots import estimated_roots
from nolibm._codegen.llvm.shapes import Interleaving
from nolibm._codegen.llvm.stages import Stages
from nolibm._codegen.llvm.text import RARE_ODDS, Builder, Register, element_type, splat
from nolibm._codegen.llvm.words import Word, both, carrying, choose, each
from nolibm._core.formats import BOOL
from nolibm._core.ir import Graph

_SELDOM = 1000  # odds against a block with rare lanes, so that its code lies outside the loop
_LAG = 8  # vectors from one stage to the next in the cache; a load that closely follows its store is slow


class Options(NamedTuple):
    """The first two name parameters of the loop. Without one, the code for it is left out."""

    saved: Sequence[str]  # where to copy each input, unless the first is null
    stream: str | None  # whether the result is to pass by the caches
    is_model: bool  # whether rare lanes end the loop, so that a model sees only its usual cycle


class Place(NamedTuple):
    """This is where a block lies in each array, and the number of its first lane among the marks."""

    pointers: Sequence[str]
    first: Word


def pass_size(how: Interleaving, lanes: int) -> int:
    """Returns the elements in one pass of the loop. Its count must be a multiple of that."""
    return lanes * how.copies * (how.stages - 1 if how.in_registers else 1)


class UsualLoop:
    def __init__(
        self, code: Builder, graph: Graph, machine: Machine, arrays: Arrays, how: Interleaving, options: Options
    ) -> None:
        self.code, self.graph, self.machine, self.arrays, self.how = code, graph, machine, arrays, how
        self.options, self.stages = options, Stages(graph, how)
        self.block, self.count = arrays.width * how.copies, Word(code, "%n")
        self.estimated = estimated_roots([graph.nodes[i] for i in self.stages.order], machine, arrays.lanes, how.copies)

    def write(self) -> None:
        (self._in_registers if self.how.in_registers else self._through_cache)()
        self.code.do("ret void")

    def _through_cache(self) -> None:
        """Each stage in turn works on a block some way behind that of the stage before, if there is such a block.

        Each value that passes on has a ring in memory. So a stage has all the registers to itself.
        """
        code, stages, width = self.code, self.stages, self.arrays.width
        lag = max(_LAG * width, self.block)
        behind = lag * (stages.count - 1)
        length = 1 << (behind + self.block - 1).bit_length()
        passed = [i for i in stages.order if stages.last[i] > stages.stage[i]]
        rings = {i: code.on_stack(f"[{length + width} x {self.carrier(i).element}]") for i in passed}

        def slots(i: int, position: Word) -> list[str]:
            element = self.carrier(i).element
            return [code.offset(rings[i], element, (position + k).name) for k in range(0, self.block, width)]

        def fetch(position: Word, i: int) -> list[Register]:
            empty = self.carrier(i)
            return [empty._replace(name=code.let(f"load {empty.type}, ptr {slot}")) for slot in slots(i, position)]

        with each(self.count + behind, self.block) as first:
            for stage in range(stages.count):
                index = first - stage * lag
                with code.when(code.let(f"icmp ult i64 {index}, {self.count}") if behind else "true"):
                    place, position = Place(self.arrays.at(code, index), index), index & (length - 1)
                    work = Work(self, stage, place, partial(fetch, position))
                    if stage == 0:
                        self._begin(place, self.block)
                    for i in (i for i in stages.order if stages.stage[i] == stage):
                        work.perform(i)
                        for value, slot in zip(work.give(i), slots(i, position), strict=True) if i in rings else ():
                            code.do(f"store {value}, ptr {slot}")
                    if stage == stages.count - 1:
                        work.store(self.options.stream)

    def _in_registers(self) -> None:
        """The stages' operations are interleaved, and each stage is one block behind the stage before.

        A pass is unrolled until it loads a group of blocks and stores the group before, which spares copying registers.
        The first pass stores nonsense on the stack. One more pass at the end reads the last group again. No branch may
        come among the stages, or LLVM would part them. So a streamed result goes by the stack too, and one pass later.
        """
        code, stages, arrays = self.code, self.stages, self.arrays
        group, steps = pass_size(self.how, arrays.width), stages.count - 1
        crossing = [(stage, i) for stage in range(1, stages.count) for i in stages.carried_into(stage)]
        stream, buffers = self.options.stream, arrays.buffers(code, group, arrays.types[arrays.arity :])
        carried = [self.carrier(i) for _, i in crossing for _ in range(self.how.copies)]
        carried += [
            Register("i64", 0, "0"),
            *(Register("ptr", 0, pointer) for pointer in (*arrays.pointers[: arrays.arity], *buffers)),
        ]

        def within(place: Place, block: int) -> Place:
            return Place(arrays.at(code, block * self.block, place.pointers), place.first + block * self.block)

        def pass_on(is_due: str, index: Word) -> None:
            with code.when(is_due, odds=RARE_ODDS):
                arrays.stream(code, buffers[0], arrays.at(code, index)[-1], group)

        with carrying(self.count + group, group, carried) as index:
            given = iter(carried)
            values = {key: [next(given) for _ in range(self.how.copies)] for key in crossing}
            before = Word(code, next(given).name)
            previous = Place([pointer.name for pointer in given], before)
            current = Place(arrays.at(code, choose(code, index < self.count, index, before)), index)
            self._begin(current, group)
            following = list(current.pointers)
            if stream:
                pass_on(both(code, stream, index > group), index - 2 * group)
                following[-1] = code.let(f"select i1 {stream}, ptr {buffers[0]}, ptr {following[-1]}")
            for step in range(steps):
                places = (within(current if step >= k else previous, (step - k) % steps) for k in range(stages.count))
                works = [Work(self, k, at, partial(_of_stage, values, k)) for k, at in enumerate(places)]
                for i in stages.order:
                    works[stages.stage[i]].perform(i)
                    if self.how.passing == "pinned":
                        code.use(f"i64 {index}")
                works[-1].store(None)
                values = {
                    (k, i): works[k - 1].give(i) if stages.stage[i] == k - 1 else values[k - 1, i] for k, i in values
                }
            carried[:] = [value for key in crossing for value in values[key]]
            carried += [Register("i64", 0, index.name), *(Register("ptr", 0, at) for at in following)]
        if stream:
            pass_on(stream, self.count - group)

    def _begin(self, place: Place, count: int) -> None:
        code, saved = self.code, self.options.saved
        if self.machine.arch == "x86_64":
            self.arrays.prefetch(code, place.pointers, count)
        if saved:
            with code.when(code.let(f"icmp ne ptr {saved[0]}, null"), odds=RARE_ODDS):
                self.arrays.copy_inputs(code, place.pointers, self.arrays.at(code, place.first, saved), count)

    def carrier(self, i: int) -> Register:
        """Returns a zero of the type in which a value passes on. Unless it stays in a mask register, a bool is wide."""
        type, lanes, bits = self.graph.nodes[i].type, self.arrays.lanes, self.machine.vector_bits
        is_wide = type is BOOL and (bits < 512 or not self.how.in_registers)
        return Register(f"i{bits // lanes}" if is_wide else element_type(type), lanes, "zeroinitializer")


def _of_stage(values: dict[tuple[int, int], list[Register]], stage: int, i: int) -> list[Register]:
    return values[stage, i]


class Work:
    """This writes one stage for one block. `fetch` gives the values of earlier stages."""

    def __init__(self, loop: UsualLoop, stage: int, place: Place, fetch: Callable[[int], list[Register]]) -> None:
        self.loop, self.code, self.stage, self.place, self.fetch = loop, loop.code, stage, place, fetch
        self.unloaded = [[splat("i1", loop.arrays.lanes, 0)]] * loop.how.copies
        self.evaluator = Evaluator(loop.code, loop.graph, loop.machine, self.unloaded)
        self.evaluator.estimated = loop.estimated
        self.evaluator.is_crowded &= loop.how.stages == 1

    def perform(self, i: int) -> None:
        self._need(i)
        if i == self.loop.stages.tested:
            self.mark()

    def give(self, i: int) -> list[Register]:
        return [self.code.convert("sext", value, self.loop.carrier(i).element) for value in self._need(i)]

    def mark(self) -> None:
        """Storing each vector's marks is cheap only from mask registers. Elsewhere a test of the block comes first."""
        loop, code, conditions = self.loop, self.code, self.loop.stages.conditions
        rare = [reduce(partial(code.binary, "or"), lanes) for lanes in zip(*map(self._need, conditions), strict=True)]
        marks = Marks(loop.machine, loop.arrays.lanes)
        if loop.machine.vector_bits == 512 or loop.how.in_registers:
            marks.set(code, "%marks", self.place.first, rare)
            return
        marks.clear(code, "%marks", self.place.first, len(rare))
        suspected = code.any([Register("i1", 0, self.evaluator.suspect(condition)) for condition in conditions])
        with code.when(suspected, odds=_SELDOM):
            marks.set(code, "%marks", self.place.first, rare)
            if loop.options.is_model:
                code.give("void")

    def store(self, stream: str | None) -> None:
        loop = self.loop
        if loop.stages.tested is None and loop.stages.conditions:  # the conditions are inputs or constants
            self.mark()
        outputs = list(zip(*map(self._need, loop.graph.outputs), strict=True))
        store = partial(loop.arrays.store, self.code, self.place.pointers, outputs)
        if stream:
            with self.code.either(stream, odds=RARE_ODDS) as otherwise:
                store(streamed=True)
                otherwise()
                store()
        else:
            store()

    def _need(self, i: int) -> list[Register]:
        loop, evaluator, node = self.loop, self.evaluator, self.loop.graph.nodes[i]
        if i not in evaluator.values[0]:
            if loop.stages.stage.get(i, self.stage) < self.stage:
                found = self.fetch(i)
                is_wide = node.type is BOOL and found[0].element != "i1"
                evaluator.know(i, [self.code.binary("icmp slt", x, 0) for x in found] if is_wide else found)
            elif node.rare:
                evaluator.know(i, self._need(node.args[2]))
            else:
                if node.op == "input" and evaluator.inputs is self.unloaded:
                    evaluator.inputs = loop.arrays.load(self.code, self.place.pointers, loop.how.copies)
                for argument in node.args:
                    self._need(argument)
                evaluator.evaluate(i, loop.stages.members(self.stage))
        return [values[i] for values in evaluator.values]
