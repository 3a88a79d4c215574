"""The two steps around tinygrad's lowering of a kernel: claim functions before it, and expand them after it.

tinygrad's simplifier reorders float arithmetic. It never sees an expansion, so it neither harms one nor spends time
on it.
"""

import warnings
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from tinygrad.dtype import dtypes
from tinygrad.helpers import TRANSCENDENTAL
from tinygrad.renderer import Renderer
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.uop.ops import Ops, UOp

from nolibm._codegen.llvm.machine import Machine
from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT32, FORMATS
from nolibm._core.ir import Accuracy, Graph, OpSet, trace
from nolibm._core.ir.interpreter import interpret
from nolibm._core.legalize import expand_narrow_casts
from nolibm._frontends.tinygrad.builder import DTYPES, Expansion, prepare, rewrite_once
from nolibm._frontends.tinygrad.calls import CallNode, constant, is_call
from nolibm._frontends.tinygrad.dialects import dialect_of
from nolibm._frontends.tinygrad.helpers import Helper, machine_for, passes
from nolibm._math.catalog import graph
from nolibm._math.catalog.fixed import with_constant
from nolibm._math.emulation import legalize
from nolibm._math.functions import FUNCTIONS

# The operation that tinygrad makes each function from. A function is claimed where that operation is decomposed,
# and everywhere if it has none.
_MADE_FROM = {
    name: Ops[function.tinygrad] for name, function in FUNCTIONS.items() if function.tinygrad not in (None, "always")
}
_PRIMITIVES = frozenset(_MADE_FROM.values())
_FORMAT_NAMES = {DTYPES[name]: name for name in FORMATS}
_ROUND = "round"  # the call that rounds a float32 to a narrow format's values
_IN_LINE = 10  # operations; a graph that has no more costs less than its helper's stores and loads would
_renderers: dict[object, Renderer] = {}  # one of each kind, as a cache key: a worker gets a new copy with every kernel


class Settings(NamedTuple):
    accuracy: Accuracy
    force: bool
    excluded: frozenset[str]  # the functions that are left to tinygrad


def claim(kernel: UOp, renderer: Renderer, settings: Settings) -> UOp:
    """Make each function that the plug-in serves on this device a call with a format; give the others back."""

    def rule(node: UOp) -> UOp:
        if node.op in _PRIMITIVES and node.dtype in dtypes.floats and node.op.name.lower() not in settings.excluded:
            call = CallNode(node.op.name.lower(), node.src)
        elif not is_call(node) or (call := CallNode.of(node)).format:
            return node
        if node.dtype == dtypes.float64 and (folded := _fold(call)) is not None:
            return node.const_like(folded)
        if call.function in _MADE_FROM and not _is_served(_MADE_FROM[call.function], node, renderer, settings.force):
            return call.stock()
        operands = tuple(_widen(x.cast(node.dtype)) for x in call.operands)
        format = _FORMAT_NAMES.get(node.dtype, "float32")
        if call.function == "copysign" and FORMATS[format].is_narrow:  # its own graph would want the narrow bits
            format = "float32"
        return CallNode(call.function, operands, format).node().cast(node.dtype)

    return rewrite_once(kernel.toposort(), rule)


def _fold(call: CallNode) -> float | None:
    """The float64 value of a call on constants."""
    if any(x.op_in_backward_slice_with_self(Ops.PARAM, Ops.RANGE) for x in call.operands):
        return None
    values = [constant(x.simplify()) for x in call.operands]
    return None if None in values else float(interpret(graph(call.function, "float64"), *values)[0])


def _widen(x: UOp) -> UOp:
    """Convert a narrow float to float32, rounded to its format unless it comes straight from memory.

    clang and tinygrad's emulation keep narrow temporaries in float32, and a narrow graph is right only on its format.
    """
    if x.dtype.bitsize >= 32:
        return x
    if x.dtype in _FORMAT_NAMES and (value := constant(x)) is not None:
        return x.const_like(FORMATS[_FORMAT_NAMES[x.dtype]].round(value), dtypes.float32)
    wide = x.cast(dtypes.float32)
    if x.op in (Ops.INDEX, Ops.LOAD, Ops.BITCAST) or x.dtype not in _FORMAT_NAMES:
        return wide
    return CallNode(_ROUND, (wide,), _FORMAT_NAMES[x.dtype]).node()


def _is_served(op: Ops, node: UOp, renderer: Renderer, force: bool) -> bool:
    if op not in renderer.code_for_op or TRANSCENDENTAL >= 2:
        return True
    if op is Ops.SQRT:  # an instruction, and no part of a math library
        return False
    return force or (isinstance(renderer, AMDLLVMRenderer) and node.dtype == dtypes.float64)  # no such intrinsics


def expand(kernel: UOp, renderer: Renderer, accuracy: Accuracy) -> UOp:
    """Replace each call in a lowered kernel by its graph, or by a call of its helper."""
    first = _renderers.setdefault((type(renderer), renderer.target), renderer)
    nodes, has_helpers = kernel.toposort(), dialect_of(first).helper
    busiest = cache(lambda: max((passes(node) for node in nodes if node.op is Ops.LOAD), default=0))

    def rule(node: UOp) -> UOp:
        if not is_call(node):
            return node
        function, operands, format = CallNode.of(node)
        varying, fixed = list(operands), None
        for position in (1, 0) if len(operands) == 2 else ():
            if (value := constant(operands[position])) is not None:
                fixed = position, FORMATS[format].encode(FORMATS[format].round(value))
                del varying[position]
                break
        machine = machine_for(node, busiest()) if has_helpers else None
        return expansion(function, format, accuracy, first, fixed, machine).apply(varying)

    return rewrite_once(nodes, rule)


@lru_cache(maxsize=256)
def expansion(
    function: str,
    format: str,
    accuracy: Accuracy,
    renderer: Renderer,
    fixed: tuple[int, int] | None,
    machine: Machine | None,
) -> Expansion | Helper:
    """`fixed` has the position of a constant argument, and its bits. `machine` is that of a helper, on a CPU."""
    dialect = dialect_of(renderer)
    if accuracy.ulp and accuracy.ulp < 1 and format == "float32" and dtypes.float64 in renderer.supported_dtypes():
        dialect = replace(dialect, wide=True)  # correct rounding needs float64, however slow it is
    chosen = _graph(function, format, accuracy, dialect.ops(format))
    if fixed:
        chosen = with_constant(chosen, fixed[0], FORMATS[format].decode(fixed[1]))
    chosen = prepare(chosen)
    if dialect.helper and machine and function != _ROUND and chosen.operations > _IN_LINE:
        return dialect.helper(chosen, DTYPES[chosen.input_types[0].name], machine)
    return Expansion(chosen, dialect, renderer)


def _graph(function: str, format: str, accuracy: Accuracy, ops: OpSet) -> Graph:
    """The graph that meets the request; failing that the default one, with a warning."""
    if function == _ROUND:
        there_and_back = trace(_ROUND, lambda x: x.cast(FORMATS[format]).cast(FLOAT32), [FLOAT32])
        return legalize(expand_narrow_casts(there_and_back), ops)
    try:
        return graph(function, format, ulp=accuracy.ulp, atol=accuracy.atol, rtol=accuracy.rtol, ops=ops)
    except RequestError as refusal:
        default = graph(function, format, ops=ops)
        if (accuracy.ulp or 0) < 1 and (accuracy.rtol or 0) < 2.0 ** -FORMATS[format].mantissa_bits:
            message = f"nolibm.tinygrad: {function} in {format} is {default.accuracy}, not {accuracy}: {refusal}"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
        return default
