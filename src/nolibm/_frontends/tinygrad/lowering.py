"""The two steps around tinygrad's lowering of a kernel: claim functions before it, and expand them after it.

tinygrad's simplifier reorders float arithmetic. It never sees an expansion, so it neither harms one nor spends time
on it.
"""

import warnings
from dataclasses import replace
from functools import lru_cache

from tinygrad.dtype import dtypes
from tinygrad.helpers import TRANSCENDENTAL
from tinygrad.renderer import Renderer
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.uop.ops import Ops, UOp

from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT32, FORMATS
from nolibm._core.ir import Accuracy, Graph, OpSet, trace
from nolibm._core.ir.interpreter import interpret
from nolibm._core.legalize import expand_narrow_casts
from nolibm._frontends.tinygrad.builder import DTYPES, Expansion, rewrite_once
from nolibm._frontends.tinygrad.calls import CallNode, constant, is_call
from nolibm._frontends.tinygrad.dialects import dialect_of
from nolibm._math.catalog import graph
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
_renderers: dict[object, Renderer] = {}  # one of each kind, as a cache key: a worker gets a new copy with every kernel


def claim(kernel: UOp, renderer: Renderer, force: bool) -> UOp:
    """Make each function that the plug-in serves on this device a call with a format; give the others back."""

    def rule(node: UOp) -> UOp:
        if node.op in _PRIMITIVES and node.dtype in dtypes.floats:
            call = CallNode(node.op.name.lower(), node.src)
        elif not is_call(node) or (call := CallNode.of(node)).format:
            return node
        if node.dtype == dtypes.float64 and (folded := _fold(call)) is not None:
            return node.const_like(folded)
        if call.function in _MADE_FROM and not _is_served(_MADE_FROM[call.function], node, renderer, force):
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
    """Replace each call in a lowered kernel by its graph."""
    first = _renderers.setdefault((type(renderer), renderer.target), renderer)

    def rule(node: UOp) -> UOp:
        if not is_call(node):
            return node
        function, operands, format = CallNode.of(node)
        return expansion(function, format, accuracy, first).apply(operands)

    return rewrite_once(kernel.toposort(), rule)


@lru_cache(maxsize=256)
def expansion(function: str, format: str, accuracy: Accuracy, renderer: Renderer) -> Expansion:
    dialect = dialect_of(renderer)
    if accuracy.ulp and accuracy.ulp < 1 and format == "float32" and dtypes.float64 in renderer.supported_dtypes():
        dialect = replace(dialect, wide=True)  # correct rounding needs float64, however slow it is
    return Expansion(_graph(function, format, accuracy, dialect.ops(format)), dialect, renderer)


def _graph(function: str, format: str, accuracy: Accuracy, ops: OpSet) -> Graph:
    """The smallest graph that meets the request; failing that the default one, with a warning."""
    if function == _ROUND:
        there_and_back = trace(_ROUND, lambda x: x.cast(FORMATS[format]).cast(FLOAT32), [FLOAT32])
        return legalize(expand_narrow_casts(there_and_back), ops)
    default = default_graph(function, format, ops)
    ulp_as_rtol = 2.0 ** -FORMATS[format].mantissa_bits
    default_serves = (accuracy.ulp or 0) >= 1 or (accuracy.rtol or 0) >= ulp_as_rtol
    try:
        asked = graph(function, format, ulp=accuracy.ulp, atol=accuracy.atol, rtol=accuracy.rtol, ops=ops)
    except RequestError as refusal:
        if not default_serves:
            message = f"nolibm.tinygrad: {function} in {format} is {default.accuracy}, not {accuracy}: {refusal}"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
        return default
    return default if default_serves and default.operations <= asked.operations else asked


def default_graph(function: str, format: str, ops: OpSet) -> Graph:
    """Recipes are ranked by their usual path, but here rare paths run in line: float32 sin is shorter without FMA."""
    return min((graph(function, format, ops=each) for each in (ops, ops.without("fma"))), key=lambda g: g.operations)
