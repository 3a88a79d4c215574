"""An inner loop that stands in for one of SciPy's own, and keeps `scipy.special.errstate` working.

SciPy reports an error from inside its scalar functions, by settings that only they can read. So the arguments whose
result is no normal number also pass through SciPy's loop, for the sake of its reports. Its results are dropped.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import or_

from nolibm._codegen.llvm.accesses import copy_elements
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import stored_size
from nolibm._codegen.llvm.strided import LOOP, LOOP_PARAMETERS, loop_module
from nolibm._codegen.llvm.text import Builder, foreign_call
from nolibm._core.formats import UINT8, parse_format
from nolibm._core.ir import Graph, Value, trace, where
from nolibm._frontends.numpy.flagged import chunk_length
from nolibm._math.blocks.bits import is_outside
from nolibm._runtime.kernels import Source

_CHUNK = 1024  # elements whose results wait on the stack, since the output may be one of the inputs


def reporting_loop(graph: Graph, machine: Machine) -> Source:
    """SciPy's own loop has the address that is named `original`."""
    module = loop_module(_with_marks(graph), machine)
    code, types = module.function(f"void @reporting({LOOP_PARAMETERS})"), (*graph.input_types, *graph.output_types)
    sizes = [str(stored_size(type)) for type in types]
    results, marks, *picked = (code.let(f"alloca [{_CHUNK} x i64], align 64") for _ in range(len(types) + 2))
    ours, theirs = (_Arguments(code, len(types) + 1) for _ in range(2))
    pointers = [code.word("%pointers", k, "ptr") for k in range(len(types))]
    strides = [code.word("%strides", k) for k in range(len(types))]
    with code.chunks(code.word("%count"), chunk_length(code, len(types), _CHUNK)) as (i, length):
        *inputs, output = (code.stepped(pointer, i, stride) for pointer, stride in zip(pointers, strides, strict=True))
        code.set_word(ours.count, 0, length)
        code.call("void", f"@{LOOP}", *ours.of([*inputs, results, marks], [*strides[:-1], sizes[-1], "1"]))
        code.set_word(theirs.count, 0, 0)
        with _each_marked(code, marks, length) as j:
            n = code.word(theirs.count)
            for k, array in enumerate(inputs):
                source, place = code.stepped(array, j, strides[k]), code.stepped(picked[k], n, sizes[k])
                copy_elements(code, types[k], 1, (source, "0"), (place, "0"))
            code.set_word(theirs.count, 0, code.let(f"add i64 {n}, 1"))
        with code.either(code.let(f"icmp eq i64 {strides[-1]}, {sizes[-1]}")) as otherwise:
            copy_elements(code, types[-1], length, (results, sizes[-1]), (output, sizes[-1]))  # this becomes vectors
            otherwise()
            copy_elements(code, types[-1], length, (results, sizes[-1]), (output, strides[-1]))
        with code.when(code.let(f"icmp ne i64 {code.word(theirs.count)}, 0")):
            foreign_call(code, code.address("original"), "void", *theirs.of(picked, sizes))
    code.do("ret void")
    return Source(str(module), "reporting")


@contextmanager
def _each_marked(code: Builder, marks: str, length: str) -> Iterator[str]:
    """Run the block's code for the index of each byte that is not 0. It skips eight at a time."""
    code.do(f"store i64 0, ptr {code.offset(marks, 'i8', length)}, align 1")
    with (
        code.each(length, 8) as first,
        code.when(code.let(f"icmp ne i64 {code.field(marks, first, 'i64')}, 0")),
        code.each(8) as rest,
    ):
        j = code.let(f"add i64 {first}, {rest}")
        with code.when(code.let(f"icmp ne i8 {code.field(marks, j, 'i8')}, 0")):
            yield j


class _Arguments:
    """The room for the arguments of a call of an inner loop."""

    def __init__(self, code: Builder, operands: int) -> None:
        self._code = code
        self._pointers, self.count, self._strides = (code.let(f"alloca [{operands} x i64]") for _ in range(3))

    def of(self, pointers: list[str], strides: list[str]) -> list[str]:
        for k, (pointer, stride) in enumerate(zip(pointers, strides, strict=True)):
            self._code.set_word(self._pointers, k, pointer, "ptr")
            self._code.set_word(self._strides, k, stride)
        return [f"ptr {each}" for each in (self._pointers, self.count, self._strides, "%data")]


def _with_marks(graph: Graph) -> Graph:
    """Adds a result that marks what SciPy may want to report. A zero that comes from a zero is never an error."""

    def body(*inputs: Value) -> tuple[Value, Value]:
        (y,) = graph.expand(*inputs)
        fmt, is_exact = parse_format(y.type), (y == 0) & reduce(or_, (x == 0 for x in inputs))
        return y, where(is_outside(abs(y), fmt.smallest_normal, fmt.largest) & ~is_exact, 1, 0, UINT8)

    return trace(graph.function, body, graph.input_types)
