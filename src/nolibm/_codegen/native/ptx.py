"""PTX: element-wise kernels for NVIDIA's GPUs, made without the CUDA toolkit."""

from collections.abc import Sequence

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import Evaluator, prepare, stored_size, stored_type
from nolibm._codegen.llvm.text import Module, Register
from nolibm._codegen.native.modules import assembly, join
from nolibm._codegen.routine import Routine, header
from nolibm._codegen.target import Options, Target
from nolibm._core.formats import BOOL
from nolibm._core.ir import flatten
from nolibm._core.ir.schedule import schedule

# A driver compiles PTX for any later GPU. Turing is the oldest that CUDA 13 still takes.
MACHINE = Machine("nvptx64-nvidia-cuda", "sm_75", frozenset({"ptx63"}))
_NOTES = ("The kernel NAME_array takes the inputs, the outputs and a 64-bit count, on any 1-D grid.",)


def emit_ptx(routines: Sequence[Routine], options: Options) -> str:
    return header(routines, _NOTES, "//") + "\n" + assembly(join(map(kernel, routines)), MACHINE, "default")


def kernel(routine: Routine) -> Module:
    """Each thread starts at its own element, and strides by the size of the grid. Calls are inlined."""
    graph, module = prepare(flatten(routine.graph, ["call"]), MACHINE), Module(MACHINE.triple, "nounwind")
    parameters = "".join(f"ptr %{name}, " for name in (*routine.inputs, *routine.outputs))
    code = module.function(f"ptx_kernel void @{routine.array_name}({parameters}i64 %n)")
    thread, width, block, blocks = (
        code.convert("zext", Register("i32", 0, code.intrinsic(f"llvm.nvvm.read.ptx.sreg.{name}.x", "i32")), "i64")
        for name in ("tid", "ntid", "ctaid", "nctaid")
    )
    first = code.binary("add", code.binary("mul", block, width), thread).name
    stride = code.binary("mul", blocks, width).name
    with code.each(code.let(f"sub i64 %n, {code.smaller(first, '%n')}"), stride) as step:
        i, inputs = code.let(f"add i64 {first}, {step}"), []
        for name, type in zip(routine.inputs, graph.input_types, strict=True):
            element = stored_type(type)
            loaded = code.let(f"load {element}, ptr {code.offset(f'%{name}', element, i)}, align {stored_size(type)}")
            value = Register(element, 0, loaded)
            inputs.append(code.binary("icmp ne", value, 0) if type is BOOL else value)
        evaluator = Evaluator(code, graph, MACHINE, [inputs])
        evaluator.run(schedule(graph))
        for name, type, result in zip(routine.outputs, graph.output_types, evaluator.outputs()[0], strict=True):
            value = code.convert("zext", result, stored_type(type))
            code.do(f"store {value}, ptr {code.offset(f'%{name}', value.element, i)}, align {stored_size(type)}")
    code.do("ret void")
    return module


TARGETS = [Target("ptx", emit_ptx)]
