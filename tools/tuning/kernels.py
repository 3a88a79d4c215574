"""A kernel's usual loop, to be timed on this processor or put to llvm-mca's model of any."""

import ctypes
import json
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations, pairwise, product
from typing import Any, NamedTuple

import numpy as np

from nolibm._analysis.bench import arguments, isa
from nolibm._analysis.bench.cases import USUAL_SIZE
from nolibm._codegen.llvm import loops
from nolibm._codegen.llvm.machine import Machine, native
from nolibm._codegen.llvm.shapes import Interleaving
from nolibm._codegen.native.modules import assembly
from nolibm._codegen.native.processors import choose_machine
from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT32, FLOAT64, Array, Format
from nolibm._core.ir import Accuracy, OpSet
from nolibm._core.ir.accuracy import Direction
from nolibm._core.ir.opset import PROCESSORS
from nolibm._core.locking import cached_property
from nolibm._math import catalog
from nolibm._math.functions import FUNCTIONS
from nolibm._runtime import kernels as runtime

MODELLED = {"sapphirerapids": "x86_64", "neoverse-v2": "aarch64", "znver4": "x86_64"}
_VECTOR_PORTS = re.compile(r"Zn\dFP[0-3]|SPRPort0[015]|V2UnitV[0-3]")
_VECTOR_REGISTER = re.compile(r"%[xyz]mm|%k\d|\b[vqdsbh]\d")  # on Intel, scalar work has other ports to go to
_MARKS = np.zeros(USUAL_SIZE, np.uint8)
_PASSES = 100
_LINKS = 1 << 16  # of the chain that measures the clock


class Modelled(NamedTuple):
    """These are llvm-mca's figures for a kernel, in cycles for each element."""

    limit: float  # what the vector ports need, if each operation goes to the best of those that can take it
    cycles: float  # in the simulation


class Kernel:
    def __init__(self, function: str, fmt: Format, ulp: float, rounding: Direction | None = None) -> None:
        self.function, self.format, self.ulp, self.rounding = function, fmt, ulp, rounding
        graph = partial(catalog.graph, function, fmt, ulp=ulp, rounding=rounding)
        self.graph = graph()
        suit = partial(catalog.suited, FUNCTIONS[function], fmt, Accuracy(ulp), OpSet.STANDARD)
        self.by_kind = {kind: graph(ops=suit(kind)) for kind in ("", *PROCESSORS)}

    def __str__(self) -> str:
        accuracy = f"rounding {self.rounding}" if self.rounding else f"ulp={self.ulp:g}"
        return f"{self.function} {self.format} {accuracy}"

    @cached_property
    def arrays(self) -> tuple[Array, ...]:
        columns = arguments.draw(self.function, self.format, "ordinary", USUAL_SIZE)
        placed = arguments.Operands.place(columns, self.graph.output_types, USUAL_SIZE)
        return placed.inputs + placed.outputs

    def call(self, machine: Machine, how: Interleaving | None = None) -> Callable[[], object]:
        text = str(loops.array_module(self.by_kind[machine.kind], machine, "array", how))
        return _bind(text, machine, *(array.ctypes.data for array in self.arrays), USUAL_SIZE)

    def usual_call(self, machine: Machine, how: Interleaving) -> tuple[Callable[[], object], int]:
        """Returns a call of the usual loop alone, which is quick to compile, and the elements that it takes."""
        module, unit = loops.usual_module(self.by_kind[machine.kind], machine, how)
        count, unsaved = USUAL_SIZE // unit * unit, [0] * len(self.graph.input_types)
        words = *(array.ctypes.data for array in self.arrays), count, _MARKS.ctypes.data, False, *unsaved
        return _bind(str(module), machine, *words, entry="array.usual"), count

    def model(self, machine: Machine, how: Interleaving | None = None, *, like: str | None = None) -> Modelled:
        """Models the usual loop.

        With `like`, it uses that processor's ports, taken to be as wide as this machine's registers.
        """
        module, elements = loops.usual_module(self.by_kind[machine.kind], machine, how, bare=True)
        text = assembly(str(module), machine)
        loop = _longest_loop(text)
        run = partial(_llvm_mca, _halved(loop) if like else loop, machine.triple, like or machine.cpu)
        cycles = run(f"-iterations={_PASSES}")["CodeRegions"][0]["SummaryView"]["TotalCycles"] / _PASSES
        return Modelled(_port_limit(run("-instruction-tables")) / elements, cycles / elements)


def kernels(functions: Iterable[str], bounds: Sequence[float] = (1.0, 3.5)) -> Iterator[Kernel]:
    """Yields each graph for these bounds in float32 and float64, once."""
    for function, fmt in product(functions, (FLOAT32, FLOAT64)):
        found: dict[str, Kernel] = {}
        for kernel in (Kernel(function, fmt, ulp) for ulp in bounds):
            found.setdefault(kernel.graph.digest, kernel)
        yield from found.values()


def own_machines() -> dict[str, Machine]:
    """Returns this processor under each of its instruction sets."""
    return {each.title: native().capped(each.name) if each.svml else native() for each in isa.supported()}


def modelled_machine(cpu: str) -> Machine:
    return choose_machine(MODELLED[cpu], cpu)


def clock() -> tuple[Callable[[], object], int]:
    """Returns a call, and the cycles that it takes: a chain of integer operations of one cycle each."""
    chain = (f"%v{k + 1} = {('add', 'xor')[k % 2]} i64 %v{k}, %{'ab'[k % 2]}" for k in range(64))
    lines = [
        *("define i64 @array(i64 %a, i64 %b) {", "start:", "br label %loop", "loop:"),
        *("%i = phi i64 [0, %start], [%next, %loop]", "%v0 = phi i64 [0, %start], [%v64, %loop]", *chain),
        *("%next = add i64 %i, 64", f"%more = icmp ult i64 %next, {_LINKS}", "br i1 %more, label %loop, label %end"),
        *("end:", "ret i64 %v64", "}"),
    ]
    return _bind("\n".join(lines), native(), 3, 5), _LINKS


def _bind(text: str, machine: Machine, *words: int, entry: str = "array") -> Callable[[], object]:
    function = runtime.Kernel.of_text(text, entry, machine).function(None, *[ctypes.c_size_t] * len(words))
    return partial(function, *words)


def _longest_loop(text: str) -> str:
    lines, labels, loops = text.splitlines(), {}, []
    for k, line in enumerate(lines):
        if label := re.fullmatch(r"(\.LBB\w+):", line):
            labels[label[1]] = k
        elif (jump := re.search(r"\s(\.LBB\w+)$", line)) and jump[1] in labels:
            loops.append(lines[labels[jump[1]] : k + 1])
    return "\n".join(line for line in max(loops, key=len) if not line.startswith("\t."))


def _halved(loop: str) -> str:
    """Rewrites AVX-512's instructions for registers of half the width. Those that have no such form keep theirs."""

    def halve(line: str) -> str:
        if "%zmm" not in line or re.search("%[xy]mm|64x4|32x8", line):
            return line
        return re.sub(r"\{1to(\d+)\}", lambda lanes: f"{{1to{int(lanes[1]) // 2}}}", line.replace("%zmm", "%ymm"))

    return "\n".join(map(halve, loop.splitlines()))


def _port_limit(tables: Any) -> float:
    """Returns the most work that is confined to any set of ports, for each port of it."""
    names, (region,) = tables["TargetInfo"]["Resources"], tables["CodeRegions"]
    ports = [k for k, name in enumerate(names) if _VECTOR_PORTS.fullmatch(name)]
    counted = {k for k, line in enumerate(region["Instructions"]) if _VECTOR_REGISTER.search(line)}
    shares: dict[int, dict[int, float]] = defaultdict(dict)
    for entry in region["ResourcePressureView"]["ResourcePressureInfo"]:
        if entry["ResourceIndex"] in ports and entry["InstructionIndex"] in counted:
            shares[entry["InstructionIndex"]][entry["ResourceIndex"]] = entry["ResourceUsage"]
    work: dict[frozenset[int], float] = defaultdict(float)
    for share in shares.values():  # each of an instruction's operations is spread evenly over its ports
        for below, level in pairwise([0, *sorted(set(share.values()))]):
            group = frozenset(port for port, usage in share.items() if usage >= level)
            work[group] += (level - below) * len(group)
    sets = (set(some) for size in range(len(ports)) for some in combinations(ports, size + 1))
    return max(sum(cycles for group, cycles in work.items() if group <= some) / len(some) for some in sets)


def _llvm_mca(loop: str, triple: str, cpu: str, option: str) -> Any:
    if not (program := shutil.which("llvm-mca-19") or shutil.which("llvm-mca")):
        raise RequestError("the model needs llvm-mca, which is in Debian's llvm-19")
    command = [program, f"-mtriple={triple}", f"-mcpu={cpu}", option, "-json"]
    return json.loads(subprocess.run(command, input=loop, text=True, stdout=subprocess.PIPE, check=True).stdout)
