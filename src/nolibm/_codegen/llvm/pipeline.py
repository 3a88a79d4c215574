"""A loop that runs several other loops, one after another, on each of its elements.

What passes between them lies in the thread's scratch space, and so stays in its cache. A program is an array of words:
the number of arrays, the number of stages, the place of each array's axis, and the place of each stage. An axis, as in
products/plan.py, gives each element's offset in its array. A stage is the address of its loop, that loop's count, the
length of its rows, the number of its operands, and then each operand's base, each one's offset and each one's stride.
"""

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.products.plan import list_offsets, write_offsets
from nolibm._codegen.llvm.products.vectors import CACHE_LINE
from nolibm._codegen.llvm.strided import LOOP_PARAMETERS
from nolibm._codegen.llvm.text import Module, foreign_call
from nolibm._codegen.llvm.words import Word, each, on_stack

NOWHERE, SCRATCH, FIRST_ARRAY = range(3)  # the bases, of which the first is 0
_MOST = 16  # bases, or operands of a stage


def pipeline_module(machine: Machine) -> Module:
    """A module whose function `pipeline` is a loop for jobs.py.

    Its operands are the number of the first element, the address of the program, the bytes of scratch space that pass
    between the stages, and the address of each array. The stages have the rest of the space for themselves.
    """
    module = Module(machine.triple, 'nounwind "no-builtins"')
    code = module.function(f"void @pipeline({LOOP_PARAMETERS})")
    bases, pointers, data = (on_stack(code, 8 * words) for words in (_MOST, _MOST, 2))
    first, program, passed = (Word(code, code.word("%pointers", k)) for k in range(3))
    scratch = (Word(code, code.word("%data", 1)) + (CACHE_LINE - 1)) & -CACHE_LINE
    arrays, stages = program[0], program[1]
    bases[NOWHERE], bases[SCRATCH], data[1] = 0, scratch, scratch + passed
    with each(Word(code, code.word("%count"))) as element:
        with each(arrays) as k:
            base = bases + (k + FIRST_ARRAY) * 8
            list_offsets(program + program[k + 2], first + element, 1, base)
            base[0] = base[0] + Word(code, code.word("%pointers", (k + 3).name))
        with each(stages) as k:
            stage = program + program[arrays + k + 2]
            data[0], operands = stage[2], stage[3]
            with each(operands) as i:
                pointers[i] = bases[stage[i + 4]] + stage[operands + i + 4]
            arguments = pointers, stage + 8, stage + (operands * 2 + 4) * 8, data
            foreign_call(code, stage[0].name, "void", *(f"ptr {argument.pointer}" for argument in arguments))
    code.do("ret void")
    write_offsets(module)
    return module
