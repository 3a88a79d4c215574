"""Triton: `@triton.jit` functions, and element-wise kernels.

By default Triton fuses any product with a sum, and the option that stops it belongs to whoever launches the kernel. So
every product has -0.0 added to it, which the compiler cannot see. That changes no bit, fused or not, and once fused it
costs nothing and leaves no product to fuse with anything else.
"""

import math
from collections.abc import Sequence

from nolibm._codegen.routine import Routine, header
from nolibm._codegen.source.dialect import OPERATIONS, Dialect
from nolibm._codegen.source.portable import make_portable
from nolibm._codegen.source.printer import Printer, Text
from nolibm._codegen.target import Options, Target
from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT64, TYPES, Type
from nolibm._core.ir import Graph, Node, Value
from nolibm._core.ir.nodes import COMPARISONS, LEAVES, STRUCTURES
from nolibm._core.ir.schedule import without_short_branches
from nolibm._core.ir.structure import retrace, transform_each
from nolibm._core.legalize import lower

_WORTH_A_BRANCH = 48  # operations; testing whether any element of a block is rare is a reduction across its threads
_OWN_TYPES = {"float16": "float16", "bfloat16": "bfloat16", "float8_e4m3fn": "float8e4nv", "float8_e5m2": "float8e5"}

_FMA = """\
@triton.jit
def $fma{bits}(a, b, c):
    if $SPLITS_FMA:
        result = $fma_f{bits}(a, b, c)
    else:
        result = tl.fma(a, b, c)
    return result"""

_SPLITS_FMA = """\
# Earlier interpreters round tl.fma twice.
$SPLITS_FMA = tl.constexpr(
    not isinstance($operand, triton.JITFunction) and tuple(map(int, triton.__version__.split(".")[:2])) < (3, 9)
)"""

_HELPERS = {
    **{f"fma{bits}": _FMA.format(bits=bits) for bits in (32, 64)},
    "SPLITS_FMA": _SPLITS_FMA,
    "minus_zero": '''
@triton.jit
def $minus_zero(bits: tl.constexpr, real: tl.constexpr):
    """Added to each product, so that none can be fused with a later sum. The compiler cannot know its value."""
    never = (tl.program_id(0) == tl.num_programs(0)).to(bits)
    return (never | tl.full((), 1 << (bits.primitive_bitwidth - 1), bits)).to(real, bitcast=True)
''',
    "any": """
@triton.jit
def $any(condition):
    if len(condition.shape) == 0:
        found = condition
    else:
        found = tl.max(condition.to(tl.int32)) != 0
    return found
""",
    "operand": '''
@triton.jit
def $operand(x, passed: tl.constexpr, own: tl.constexpr):
    """A tensor of either type, or a Python number."""
    if isinstance(x, tl.tensor):
        tl.static_assert((x.dtype == passed) | (x.dtype == own), "wrong dtype for this nolibm function; use .to()")
        result = x
    else:
        result = tl.full((), x, own)
    return result
''',
}

_DIALECT = Dialect(
    types={name: f"tl.{name}" for name in TYPES} | {"bool": "tl.int1"},
    operations=OPERATIONS
    | {f"{op} float": OPERATIONS[op] for op in ("add", "sub")}
    | {op: f"tl.{op}({{0}}, {{1}}, sanitize_overflow=False)" for op in ("add", "sub", "mul")}
    | {f"mul float{bits}": f"{{0}} * {{1}} + zero{bits}" for bits in (32, 64)}
    | {f"to_bits float{bits}": f"{{0}}.to(tl.uint{bits}, bitcast=True)" for bits in (32, 64)}
    | {f"from_bits float{bits}": f"{{0}}.to(tl.float{bits}, bitcast=True)" for bits in (32, 64)}
    | {f"fma_f{bits}": f"$fma{bits}({{0}}, {{1}}, {{2}})" for bits in (32, 64)}
    | {
        "neg": "tl.sub(0, {0}, sanitize_overflow=False)",
        "div float32": "tl.div_rn({0}, {1})",
        "sqrt float32": "tl.sqrt_rn({0})",
        "sqrt float64": "tl.sqrt({0})",
        "idiv": "{0} // {1}",
        "shr": "{0} >> {1}.to({0}.dtype)",
        "shr uint": "{0} >> {1}",
        "not": "~{0}",
        "where": "tl.where({0}, {1}, {2})",
        "cast": "{0}.to({type})",
        "retype": "{0}.to({type})",
    },
    emulated=("fma",),
    on_vectors=True,
    suffixes={},
    truths=("tl.full((), 0, tl.int1)", "tl.full((), 1, tl.int1)"),
    function="@triton.jit\ndef {name}({parameters})",
    parameter="{name}",
    pointers=None,
    opening="{}:",
    end="",
    branch="if $any({})",
    loop="while $any({})",
    constant="{name} = {value}",
    variable="{name} = tl.broadcast({value}, shape)[0]",
    assign="{name} = tl.where({condition}, {value}, {name})",
    give="return {}",
    discard="# {} is unused",
    guard="{text}",
    helpers=_HELPERS,
    has_literal=lambda value: math.isfinite(value) and value != 0,  # a constant -0.0 may lose its sign
)

_IMPORTS = """\
import triton
import triton.language as tl

if tuple(map(int, triton.__version__.split(".")[:2])) < (3, 6):
    raise ImportError(
        f"this file needs Triton 3.6 or later; {triton.__version__} flushes subnormals in div_rn and sqrt_rn"
    )"""

_NOTES = (
    "Call NAME from a kernel, on tensors of its format or on Python numbers. It needs no option of the launch.",
    "The kernel NAME_array takes the inputs, the outputs and a count, on a 1-D grid of cdiv(count, BLOCK) programs.",
    "Narrow operands may also have Triton's own types, such as tl.float16, and the results then have them too.",
)


class _TritonPrinter(Printer):
    def prepare(self, graph: Graph) -> Graph:
        """Triton has no constant tables."""
        graph = lower(make_portable(graph), ["lookup"])
        return transform_each(graph, lambda each: without_short_branches(_fenced(each), _WORTH_A_BRANCH))

    def literal(self, type: Type, bits: int) -> Text:
        """Each literal has its type, since Triton would take a bare float through float32."""
        bare = super().literal(type, bits)
        return bare if bare.code.startswith("tl.") else Text(f"tl.full((), {bare.code}, tl.{type})", type)

    def preamble(self, routine: Routine) -> list[str]:
        """Make the hidden zeros, and give all inputs one shape, which is that of the tensor `shape`."""
        widths = (32, 64) if any(node.type is FLOAT64 for node in routine.graph.every_node()) else (32,)
        zeros = [f"zero{bits} = $minus_zero(tl.uint{bits}, tl.float{bits})" for bits in widths]
        first, *others = routine.inputs  # the first pass gives it the common shape, and the second the others
        shapes = [f"{first}, {x} = tl.broadcast({first}, {x})" for x in (*others, *others[:-1])]
        return [*zeros, *shapes, f"shape = {first}"]


def _fenced(graph: Graph) -> Graph:
    """An operand of a sum may be a product that another function made, or that LLVM makes of a quotient or an fma.

    Such an operand is multiplied by 1, and so gets the -0.0 too. Signs change through the bits, since -x may be taken
    as 0 - x.
    """
    exposed: set[int] = set()

    def rule(node: Node, args: list[Value]) -> Value | None:
        if node.op in LEAVES:
            return None
        tracer, is_float = args[0].tracer, node.type.kind == "float"
        loose = [arg.id in exposed or arg.node.op in ("input", *STRUCTURES) for arg in args]
        if is_float and node.op in ("add", "sub", "fma"):
            is_sum = node.op != "fma" or any(map(_is_unit, args[:2]))
            args = [arg * 1 if is_loose and is_sum else arg for arg, is_loose in zip(args, loose, strict=True)]
        if is_float and node.op == "neg":
            value = (args[0].bits ^ node.type.sign_bit).bitcast(node.type)
        else:
            value = tracer.copy(node, args)
        if is_float and node.op in ("div", "fma"):
            last = args[-1].node
            is_exposed = last.op == "const" and (node.op == "div" or last.type.decode(last.bits) == 0)
        else:
            rounds = is_float and node.op in ("add", "sub", "mul", "sqrt")
            is_exposed = any(loose) and not rounds and node.op not in COMPARISONS
        if is_exposed:
            exposed.add(value.id)
        return value

    return retrace(graph, rule)


def _is_unit(x: Value) -> bool:
    return x.node.op == "const" and abs(x.type.decode(x.node.bits)) == 1


def emit_triton(routines: Sequence[Routine], options: Options) -> str:
    if options.prefix.startswith("__"):
        raise RequestError(f"Python treats names that begin with two underscores specially, as {options.prefix!r} does")
    printer, functions = _TritonPrinter(_DIALECT), []
    for routine in routines:
        functions.append(printer.function(routine._replace(name=f"{routine.name}_body")))
        functions += [printer.compose(printer.signature(routine), _entry(routine)), _kernel(printer, routine)]
    return printer.assemble(options.prefix, header(routines, _NOTES, "#"), [_IMPORTS], functions)


def _entry(routine: Routine) -> list[str]:
    """The statements that check the operands' types, and pass narrow floats on as their bit patterns."""
    graph, lines, arguments = routine.graph, [], []
    for x, type in zip(routine.inputs, graph.input_types, strict=True):
        passed = _DIALECT.stored_name(type)
        own = f"tl.{_OWN_TYPES[type.name]}" if type.is_narrow else _DIALECT.types[type.name]
        lines.append(f"{x} = $operand({x}, {passed}, {own})")
        arguments.append(f"{x}.to({passed}, bitcast=True)" if type.is_narrow else x)
    lines.append(f"{', '.join(routine.outputs)} = {routine.name}_body({', '.join(arguments)})")
    like = {type: x for x, type in reversed([*zip(routine.inputs, graph.input_types, strict=True)]) if type.is_narrow}
    outputs = zip(routine.outputs, graph.output_types, strict=True)
    results = (f"{y}.to({like[t]}.dtype, bitcast=True)" if t in like else y for y, t in outputs)
    return [*lines, f"return {', '.join(results)}"]


def _kernel(printer: Printer, routine: Routine) -> str:
    loads = (f"tl.load({x} + i, mask=i < n, other=0)" for x in routine.inputs)
    results = [f"r{k}" for k in range(len(routine.outputs))]
    body = [
        "i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)",
        f"{', '.join(results)} = {routine.name}({', '.join(loads)})",
        *(f"tl.store({y} + i, {result}, mask=i < n)" for y, result in zip(routine.outputs, results, strict=True)),
    ]
    parameters = ", ".join([*routine.inputs, *routine.outputs, "n", "BLOCK: tl.constexpr"])
    return printer.compose(f"@triton.jit\ndef {routine.array_name}({parameters})", body)


TARGETS = [Target("triton", emit_triton)]
