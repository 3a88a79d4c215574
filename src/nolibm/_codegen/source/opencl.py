"""OpenCL C 1.2."""

from collections.abc import Sequence

from nolibm._codegen.routine import Routine, header
from nolibm._codegen.source.dialect import OPERATIONS, Dialect
from nolibm._codegen.source.printer import Printer
from nolibm._codegen.target import Options, Target
from nolibm._core.formats import FLOAT32, FLOAT64

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long"}

_DIALECT = Dialect(
    types={"bool": "bool", "float32": "float", "float64": "double"}
    | {f"{sign}int{bits}": sign + name for sign in ("", "u") for bits, name in _INTEGERS.items()},
    operations=OPERATIONS
    | {
        "fma": "fma({0}, {1}, {2})",
        "sqrt": "sqrt({0})",
        "to_bits float32": "as_uint({0})",
        "to_bits float64": "as_ulong({0})",
        "from_bits float32": "as_float({0})",
        "from_bits float64": "as_double({0})",
    },
    table="__constant {type} {name}[{length}] = {{\n{rows}\n}};",
    suffixes={"float32": "f", "uint32": "u", "uint64": "ul"},
    preamble=("#pragma OPENCL FP_CONTRACT OFF",),
)

_NOTES = (
    "NAME takes one element. The kernel NAME_array takes the inputs, the outputs and a count, on any 1-D range.",
    "The device must keep float32 subnormals (CL_FP_DENORM). Build without -cl-mad-enable and -cl-denorms-are-zero.",
)
_ROUNDING_NOTE = "Build with -cl-fp32-correctly-rounded-divide-sqrt: this op set divides or takes roots in float32."
_GUARD = """\
#if defined(__FAST_RELAXED_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "nolibm needs exact IEEE arithmetic: build without -cl-fast-relaxed-math and -cl-finite-math-only"
#endif"""


def emit_opencl(routines: Sequence[Routine], options: Options) -> str:
    """Write an OpenCL file. With `header_only` there are no kernels."""
    printer, notes, before = Printer(_DIALECT), list(_NOTES), [_GUARD]
    functions = [printer.function(routine) for routine in routines]
    kernels = [] if options.header_only else [_kernel(printer, routine) for routine in routines]
    nodes = [node for routine in routines for node in routine.graph.every_node()]
    if any(node.op in ("div", "sqrt") and node.type is FLOAT32 for node in nodes):
        notes.append(_ROUNDING_NOTE)
    if any(node.type is FLOAT64 for node in nodes):
        before.append("#pragma OPENCL EXTENSION cl_khr_fp64 : enable")
    return printer.assemble(options.prefix, header(routines, notes, "//"), before, functions + kernels)


def _kernel(printer: Printer, routine: Routine) -> str:
    parameters = printer.parameters(routine, "__global const {type} *{name}", "__global {type} *{name}")
    body = printer.block("for (ulong i = get_global_id(0); i < n; i += get_global_size(0))", printer.element(routine))
    return printer.compose(f"__kernel void {routine.array_name}({parameters}, ulong n)", body)


# OpenCL's rules are loose only for float32.
TARGETS = [Target("opencl", emit_opencl, optional=("div", "sqrt", "float64"), forms=("header-only",))]
