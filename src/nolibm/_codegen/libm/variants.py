"""The C of one function that comes from graphs.

Its usual path is printed several times: without FMA and with it, and for each width of vector. Each copy starts with
tests of the argument and of the rounding direction. Whatever fails those, or meets a rare condition, starts again at
the function's edge, which runs the whole graph, or the directed one, `$carefully`. A vector gets there lane by lane.
"""

from collections.abc import Sequence

from nolibm._codegen.libm.kernels import Reach, standard_for
from nolibm._codegen.libm.lanes import Pool, Registers, VectorPrinter
from nolibm._codegen.libm.pieces import SUFFIXES, c_type, in_format
from nolibm._codegen.libm.scalars import FUSED, PLAIN, ScalarPrinter, padded
from nolibm._codegen.libm.slow_paths import calling, slow_path_of
from nolibm._codegen.libm.usual import out_of_reach, usual_path, without_single_stage
from nolibm._codegen.routine import Routine
from nolibm._codegen.source.c_file import if_defined
from nolibm._codegen.source.definitions import Definitions
from nolibm._codegen.source.dialect import Dialect
from nolibm._codegen.source.printer import Body, Printer, Text, indent
from nolibm._core.formats import BOOL, FLOAT32, Format
from nolibm._core.ir import Graph, OpSet, trace
from nolibm._core.locking import cached_property
from nolibm._math import catalog
from nolibm._math.functions import FUNCTIONS

UNVECTORISED = ("lgamma", "sincos")  # they store a second result, so gcc would call no vector variant
_TINY = {32: -28, 64: -57}  # below 2**this, x is under a quarter of an ULP of 1, and so is x**2 beside x


def define(head: str, lines: Sequence[str]) -> str:
    return "\n".join([head + " {", *indent(["$EXACT", *lines]), "}"])


def _leave_if(condition: str, leave: str) -> str:
    return f"if ($UNLIKELY({condition})) {leave} else $NOT_BEFORE;"


class Variants:
    def __init__(self, function: str, fmt: Format, ulp: float, ops: OpSet, definitions: Definitions) -> None:
        self.function, self.fmt, self.ulp, self.ops, self.definitions = function, fmt, ulp, ops, definitions
        self.owes_to_fma = ulp > 0.5 and "fma" in ops  # whether its bits depend on the processor
        self.standard, self.name = standard_for(function, ulp), function + SUFFIXES[fmt]
        self.inputs = ["x", "y"][: len(self.standard.reaches)]
        self.outputs = ["sine", "cosine"] if function == "sincos" else []
        self.arguments = ", ".join([*self.inputs, *self.outputs])

    @cached_property
    def plain(self) -> Graph:
        return catalog.graph(self.function, self.fmt, ulp=self.ulp, ops=self.ops.without("fma"))

    @cached_property
    def fused(self) -> Graph:
        """The graph for processors that have FMA, and for all vectors."""
        return catalog.graph(self.function, self.fmt, ulp=self.ulp, ops=self.ops)

    def define(self, attributes: str, name: str, lines: Sequence[str], type: str | None = None) -> str:
        """Define a C function with this one's parameters, which are numbers unless a vector's type is given."""
        type = type or c_type(self.fmt)
        parameters = [*(f"{type} {x}" for x in self.inputs), *(f"{type} *{y}" for y in self.outputs)]
        return define(f"{attributes} {'void' if self.outputs else type} {name}({', '.join(parameters)})", lines)

    def entry(self, linkage: str, name: str) -> str:
        """A function that only passes its arguments to the quickest variant."""
        fused, slower = (self._pass(f"${self.name}_{variant}") for variant in ("fused", "slower"))
        lines = ["#ifdef $FUSED", f"if ($KNOWN_FUSED) {fused}", "#endif", "#ifdef $PLAIN", slower, "#endif"]
        return self.define(linkage, name, lines)

    def scalars(self) -> str:
        """Define NAME_scalar, and the two functions that `entry` chooses between."""
        own, pool = f"${self.name}", Pool("Constant", f"${self.name}_constants")
        quick = without_single_stage(self.fused) if self.ulp == 0.5 else self.fused
        fused, plain = (usual_path(graph, self.standard, self.fmt) for graph in (quick, self.plain))
        on_x86 = self.define("$FUSED $HELPER", f"{own}_fused", self._in_alike_lanes(fused, pool))
        elsewhere = self.define("$HELPER", f"{own}_fused", self._in_scalars(fused))
        slower = self._pass(f"$CHOOSE({own}_fused, {own}_plain)")
        parts = [
            self._edge(),
            if_defined("$PLAIN", self.define("$INLINE", f"{own}_plain", self._in_scalars(plain))),
            if_defined("$X86", pool.definition(), on_x86, "#elif defined($FUSED)", elsewhere),
            if_defined("$PLAIN", self.define("$APART", f"{own}_slower", [slower])),
            self.entry("$BARE $SHARED", f"{own}_scalar"),
        ]
        return "\n\n".join(parts)

    def vectors(self) -> str:
        """The entry points of the vector function ABI."""
        standard = self.standard.in_single_stage()
        guard, usual = out_of_reach(standard.reaches, self.fmt), usual_path(self.fused, standard, self.fmt)
        guarded = trace(self.function, lambda *x: (*guard.expand(*x), *usual.expand(*x)), usual.input_types)
        pool = Pool("Wide_Constant", f"${self.name}_vector_constants")
        narrow, wide, widest = (self._in_lanes(guarded, Registers(bits), pool) for bits in (128, 256, 512))
        own, count = f"${self.name}_128", len(self.inputs)

        def entry(isa: str, target: str, bits: int, lines: Sequence[str]) -> str:
            """An entry point runs the lines if the processor has FMA, and goes lane by lane if not."""
            type, leave = "$" + self._vector(bits), self._by_lanes(bits)
            name = f"_ZGV{isa}N{bits // self.fmt.bits}{'v' * count}_{self.name}"
            lines = ["#ifdef $VECTORS", f"if (!$KNOWN_FUSED) {leave}", *lines, "#else", leave, "#endif"]
            if bits == 128:
                return self.define(f"{target} $PUBLIC", name, lines, type)
            parameters = ", ".join(f"{type} {x}" for x in self.inputs)
            received = f'$RECEIVE{count}({type}, "{"ymm" if bits == 256 else "zmm"}")'
            return define(f"{target} $PUBLIC {type} {name}($WIDE({parameters}))", [received, *lines])

        shared = self.define("$FUSED $BASELINE $HELPER", own, narrow, "$" + self._vector(128))
        entries = [
            entry("b", "$BASELINE", 128, [self._pass(own)]),
            entry("c", "$AVX", 256, [f"return $by_halves{count}_{self._vector(256)}({self.arguments}, {own});"]),
            entry("d", "$AVX2", 256, wide),
            entry("e", "$AVX512", 512, widest),
            "#elif defined($NEON_ABI)",
            entry("n", "$BASELINE", 128, [self._pass(own)]),
        ]
        in_vectors = if_defined("$VECTORS", pool.definition(), shared)
        return if_defined("__ELF__", in_vectors, if_defined("$X86_ABI", *entries))

    def _vector(self, bits: int) -> str:
        return Registers(bits).of("float", self.fmt.bits)

    def _pass(self, to: str) -> str:
        return f"{{ {to}({self.arguments}); return; }}" if self.outputs else f"return {to}({self.arguments});"

    def _edge(self) -> str:
        """Define NAME_edge, which takes any argument."""
        own, apart = f"${self.name}", "__attribute__((noinline)) $BARE $SHARED"
        if self.outputs:
            both = in_format("*sine = $sin@_edge(x), *cosine = $cos@_edge(x);", self.fmt)
            return self.define(apart, f"{own}_edge", [both])

        def whole(name: str, graph: Graph, dialect: Dialect) -> str:
            """`$carefully` passes two arguments to any function."""
            routine = Routine(name, padded(graph, 2))
            return ScalarPrinter(dialect, self.definitions).function(routine, dialect.callee_attributes)

        if not self.owes_to_fma:
            graph = calling(slow_path_of(self.function), self.plain) if self.ulp == 0.5 else self.plain
            general, parts = f"{own}_whole", [whole(f"{own}_whole", graph, PLAIN)]
        else:
            general = f"$CHOOSE({own}_whole_fused, {own}_whole)"
            parts = [
                if_defined("$PLAIN", whole(f"{own}_whole", self.plain, PLAIN)),
                if_defined("$FUSED", whole(f"{own}_whole_fused", self.fused, FUSED)),
            ]
        tiny = f"$power@({_TINY[self.fmt.bits]})"
        tiny_normal = f"$size@(x) - $LEAST_NORMAL@ < {tiny} - $LEAST_NORMAL@"
        shortcut = {
            "x": [f"if (!$size@(x) || ({tiny_normal} && $rounds_to_nearest())) return x;"],
            "1": [f"if (!$size@(x) || ($size@(x) < {tiny} && $rounds_to_nearest())) return 1;"],
            "zero": ["if (!$size@(x)) return x;"],
            None: [],
        }[self.standard.tiny]
        traits = " | ".join(f"${trait}" for trait in self.standard.traits) or 0
        directed = f"${self.function}_directed" if FUNCTIONS[self.function].formula else "NULL"
        lines = [*shortcut, f"return $carefully@({general}, {directed}, x, {self.inputs[-1]}, {traits});"]
        return "\n".join([*parts, self.define(apart, f"{own}_edge", [in_format(line, self.fmt) for line in lines])])

    def _guard(self, probe: str) -> str:
        tests = [test for pair in zip(self.inputs, self.standard.reaches, strict=True) for test in self._beyond(*pair)]
        return _leave_if(" || ".join([*tests, f"!{probe}()"]), self._pass(f"${self.name}_edge"))

    def _beyond(self, x: str, reach: Reach) -> list[str]:
        """The tests of whether x is out of reach. They read its top 32 bits, or without the sign the 32 after it."""
        bits, shift = f"$bits{SUFFIXES[self.fmt]}({x})", 0 if reach.floor == 0 else 1  # which drops the sign
        least, greatest = (size << shift >> self.fmt.bits - 32 for size in reach.sizes(self.fmt))
        top = f"{bits} * {1 << shift}" if self.fmt is FLOAT32 else f"(uint32_t)({bits} >> {32 - shift})"
        floor = [f"{bits} >= {self.fmt.encode(reach.floor):#x}u"] if reach.floor else []
        return [f"{top} - {least:#x}u >= {greatest - least:#x}u", *floor]

    def _path(self, printer: Printer, usual: Graph, leave: str, first: str = "{}", suffix: str = "") -> list[str]:
        """The statements of a usual path. `first` extends its first condition, and `suffix` the names of its inputs.

        Each condition is tested as soon as it can be, since what follows may raise flags where it holds.
        """
        graph, results = printer.prepare(usual), []
        body = Body(printer, graph, [Text(x + suffix, self.fmt) for x in self.inputs])
        for k, i in enumerate(graph.outputs):
            (value,) = body.compute([i])
            if value.type is BOOL:
                body.lines.append(_leave_if(value.code if k else first.format(value.code), leave))
            else:
                results.append(f"({value.code})[0]" if suffix else value.code)
        stores = [f"*{y} = {result};" for y, result in zip(self.outputs, results, strict=False)]
        return [*body.lines, *(stores or [f"return {results[0]};"])]

    def _in_scalars(self, usual: Graph) -> list[str]:
        path = self._path(ScalarPrinter(PLAIN, self.definitions), usual, self._pass(f"${self.name}_edge"))
        return [self._guard("$rounds_to_nearest"), *path]

    def _in_alike_lanes(self, usual: Graph, pool: Pool) -> list[str]:
        printer = VectorPrinter(self.definitions, Registers(128, alike=True), pool)
        type, lanes = printer.type_names([self.fmt]), 128 // self.fmt.bits
        return [
            self._guard("$vectors_round_to_nearest"),
            pool.opening(),
            *(f"const {type} {x}s = {{{', '.join([x] * lanes)}}};" for x in self.inputs),
            *self._path(printer, usual, self._pass(f"${self.name}_edge"), suffix="s"),
        ]

    def _in_lanes(self, guarded: Graph, registers: Registers, pool: Pool) -> list[str]:
        printer, leave = VectorPrinter(self.definitions, registers, pool), self._by_lanes(registers.bits)
        return [pool.opening(), *self._path(printer, guarded, leave, "{} || !$vectors_round_to_nearest()")]

    def _by_lanes(self, bits: int) -> str:
        return f"return $by_lanes{len(self.inputs)}_{self._vector(bits)}({self.arguments}, ${self.name}_scalar);"
