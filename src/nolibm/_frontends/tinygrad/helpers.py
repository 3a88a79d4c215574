"""A helper is the JIT's vector code for one function, as bytes that a CPU kernel carries in its source.

So neither the version of tinygrad's compiler nor its choice of vectors matters, and the kernel imports nothing.
"""

from functools import cache
from math import prod
from typing import NamedTuple

from tinygrad.dtype import DType, dtypes
from tinygrad.renderer.llvmir import ldt
from tinygrad.uop.ops import Ops, UOp

from nolibm._codegen.llvm.loops import padded_module
from nolibm._codegen.llvm.machine import Machine, host
from nolibm._codegen.source.definitions import fingerprint
from nolibm._core.ir import Graph
from nolibm._frontends.tinygrad.listing import own_text
from nolibm._runtime.kernels import Kernel, Source

_PREFIX = "nolibm:helper:"
_LONG, _SHARE = 1 << 13, 16  # passes of a call's loops, and how many times as many the busiest loop may make


class Helper(NamedTuple):
    definition: str
    statement: str  # a template for the addresses of the inputs and of the result, their length, and two to prefetch

    def apply(self, operands: list[UOp]) -> UOp:
        """A call on one element, which `batches.py` later puts together with its neighbours."""
        return own_text(operands[0].dtype, _PREFIX + self.statement, *operands, definition=self.definition)


def is_helper_call(u: UOp) -> bool:
    return u.op is Ops.CUSTOM and u.arg.startswith(_PREFIX)


def run(call: UOp, addresses: list[UOp], length: UOp, streams: list[UOp]) -> UOp:
    """The statement that applies a call's helper to arrays."""
    return UOp(Ops.CUSTOM, dtypes.void, (*addresses, length, *streams), call.arg.removeprefix(_PREFIX))


def passes(u: UOp) -> int:
    """How many times a kernel evaluates this UOp."""
    return prod(loop.vmax + 1 for loop in u.ranges)


def machine_for(call: UOp, busiest: int) -> Machine:
    """A processor that slows down for 512-bit vectors gets them only where the calls are much of a long kernel.

    `busiest` is the greatest number of passes of any load in the kernel.
    """
    if host().slows_for_wide_vectors and passes(call) < max(_LONG, busiest // _SHARE):
        return _narrower()
    return host()


@cache
def _narrower() -> Machine:
    return host().capped("avx2")


def _compile(graph: Graph, machine: Machine) -> tuple[str, bytes, int]:
    """The helper's name, its code, which starts with its entry, and the alignment that it needs."""
    kernel = Kernel.find(
        ("padded", graph.digest), lambda: Source(str(padded_module(graph, machine, "run")), "run"), machine
    )
    assert kernel.image.entry == 0
    alignment = 4096 if machine.arch == "aarch64" else 64  # there, code finds its constants by their page
    return f"nolibm_{graph.function}_{fingerprint(kernel.image.content)}", kernel.image.content, alignment


# In both languages an empty `asm` hides the helper's address. tinygrad's loader takes a direct call for an import.


def c_helper(graph: Graph, dtype: DType, machine: Machine) -> Helper:
    name, code, alignment = _compile(graph, machine)
    text = "".join(f"\\{byte:o}" for byte in code)
    parameters = ", ".join(
        [f"{dtype.name} *"] * (len(graph.input_types) + 1) + ["long", "const void *", "const void *"]
    )
    arguments = ", ".join(f"{{{k}}}" for k in range(len(graph.input_types) + 4))
    return Helper(
        f'static const char {name}[] __attribute__((aligned({alignment}))) = "{text}";',
        f'{{{{ void (*run)({parameters}) = (void *){name}; __asm__("" : "+r"(run)); run({arguments}); }}}}',
    )


def llvm_helper(graph: Graph, dtype: DType, machine: Machine) -> Helper:
    name, code, alignment = _compile(graph, machine)
    text, array, count = "".join(f"\\{byte:02X}" for byte in code), f"[{len(code)} x i8]", len(graph.input_types) + 1
    types = [f"{ldt(dtype)}*"] * count + ["i64"] + [f"{ldt(dtype)}*"] * 2
    function = f"void ({', '.join(types)})*"
    arguments = ", ".join("i64 {out}_length" if k == count else f"{type} {{{k}}}" for k, type in enumerate(types))
    lines = (
        f'{{out}}_run = call {function} asm "", "=r,0"({array}* @{name})',
        f"{{out}}_length = zext i32 {{{count}}} to i64",
        f"call void {{out}}_run({arguments})",
    )
    return Helper(f'@{name} = private constant {array} c"{text}", align {alignment}', "\n  ".join(lines))
