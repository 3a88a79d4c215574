"""CUDA C++: device functions and element-wise kernels. It includes no header, so NVRTC takes it too."""

from collections.abc import Sequence

from nolibm._codegen.routine import Routine, header
from nolibm._codegen.source.dialect import OPERATIONS, Dialect
from nolibm._codegen.source.printer import Printer
from nolibm._codegen.target import Options, Target

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long long"}

# Each intrinsic is one PTX instruction with explicit rounding, which is never fused or approximated.
_DIALECT = Dialect(
    types={"bool": "bool", "float32": "float", "float64": "double", "int8": "signed char"}
    | {f"int{bits}": name for bits, name in _INTEGERS.items() if bits > 8}
    | {f"uint{bits}": f"unsigned {name}" for bits, name in _INTEGERS.items()},
    operations=OPERATIONS
    | {f"{op} float32": f"__f{op}_rn({{0}}, {{1}})" for op in ("add", "sub", "mul", "div")}
    | {f"{op} float64": f"__d{op}_rn({{0}}, {{1}})" for op in ("add", "sub", "mul", "div")}
    | {
        "fma float32": "__fmaf_rn({0}, {1}, {2})",
        "fma float64": "__fma_rn({0}, {1}, {2})",
        "sqrt float32": "__fsqrt_rn({0})",
        "sqrt float64": "__dsqrt_rn({0})",
        "to_bits float32": "__float_as_uint({0})",
        "to_bits float64": "(unsigned long long)__double_as_longlong({0})",
        "from_bits float32": "__uint_as_float({0})",
        "from_bits float64": "__longlong_as_double((long long){0})",
    },
    function="static __device__ inline {result} {name}({parameters})",
    table="static __device__ const {type} {name}[{length}] = {{\n{rows}\n}};",
)

_NOTES = (
    "NAME is a device function. The kernel NAME_array takes the inputs, the outputs and a count, on any 1-D grid.",
    "Do not compile with -ftz=true or --use_fast_math, which flush float32 subnormals.",
)
_INDEX = _DIALECT.types["uint64"]


def emit_cuda(routines: Sequence[Routine], options: Options) -> str:
    """Write a CUDA file. With `header_only` there are only the device functions."""
    printer, before = Printer(_DIALECT), ["#pragma once"] if options.header_only else []
    functions = [printer.function(routine) for routine in routines]
    kernels = [] if options.header_only else [_kernel(printer, routine) for routine in routines]
    return printer.assemble(options.prefix, header(routines, _NOTES, "//"), before, functions + kernels)


def _kernel(printer: Printer, routine: Routine) -> str:
    parameters = printer.parameters(routine, "const {type} *{name}", "{type} *{name}")
    loop = f"for ({_INDEX} i = blockIdx.x * width + threadIdx.x; i < n; i += gridDim.x * width)"
    body = [f"const {_INDEX} width = blockDim.x;", *printer.block(loop, printer.element(routine))]
    return printer.compose(f'extern "C" __global__ void {routine.array_name}({parameters}, {_INDEX} n)', body)


TARGETS = [Target("cuda", emit_cuda, forms=("header-only",))]
