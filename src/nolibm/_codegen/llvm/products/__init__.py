"""Matrix products in the one order of summation.

An element of the result is cut into runs of RUN terms. Each run is a chain of fused multiply-adds that starts from +0,
and the runs' totals are added in order. Vectors lie across the result's elements and never along a sum, so neither
their width nor the tiles, the threads or the other rows can change a bit.
"""

from nolibm._codegen.llvm.control import in_default_mode
from nolibm._codegen.llvm.loops import new_module
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.products.dots import write_dots
from nolibm._codegen.llvm.products.few_rows import write_along_columns, write_along_rows
from nolibm._codegen.llvm.products.packing import write_pack
from nolibm._codegen.llvm.products.plan import Way, list_offsets, read_header, write_offsets
from nolibm._codegen.llvm.products.tiles import write_tiles
from nolibm._codegen.llvm.products.vectors import CACHE_LINE, Vectors
from nolibm._codegen.llvm.strided import LOOP_PARAMETERS
from nolibm._codegen.llvm.text import Builder, Module, Register
from nolibm._codegen.llvm.words import Word, each, invoke, on_stack, procedure

ENTRY = "product"
_BLOCK_WAYS = {Way.TILES: "tiles", Way.ALONG_ROWS: "along_rows", Way.ALONG_COLUMNS: "along_columns"}


def product_module(vectors: Vectors) -> Module:
    """A module whose function `product` is a loop for jobs.py, whose elements are the parts of a plan.

    Its operands are the number of the first part, and then the addresses of the plan, a, b, out and the addend.
    The last is 0, or the address of a word of suspicion, which becomes 1 if a sum may have overflowed or been invalid.
    The scratch space needs a cache line more than the way asks for.
    """
    module = new_module(vectors.machine)
    code = module.function(f"void @{ENTRY}({LOOP_PARAMETERS})")
    control = on_stack(code, 8)
    control[0] = 0
    with in_default_mode(code, vectors.machine):
        first, *operands, suspicion = (Word(code, code.word("%pointers", k)) for k in range(7))
        scratch = (Word(code, code.word("%data", 1)) + (CACHE_LINE - 1)) & -CACHE_LINE
        with each(Word(code, code.word("%count"))) as k:
            invoke(code, "part", first + k, *operands, scratch)
        with code.when(suspicion.differs(0)), code.when(_may_have_failed(code, vectors.machine, control)):
            code.do(f"store atomic i64 1, ptr {suspicion.pointer} monotonic, align 8")
    code.do("ret void")
    write_offsets(module)
    for write in (
        _write_part,
        _write_finish,
        write_pack,
        write_tiles,
        write_along_rows,
        write_along_columns,
        write_dots,
    ):
        write(module, vectors)
    return module


def _may_have_failed(code: Builder, machine: Machine, control: Word) -> str:
    """Whether the processor has flagged an invalid operation or an overflow, perhaps in a lane that is not used."""
    if not machine.has_fma:  # the emulation's flags mean nothing
        return "true"
    if machine.arch == "aarch64":
        return (Word(code, code.intrinsic("llvm.aarch64.get.fpsr", "i64")) & 0b101).differs(0)
    code.intrinsic("llvm.x86.sse.stmxcsr", "void", Register("ptr", 0, control.pointer))
    return (control[0] & 0b1001).differs(0)


def _write_part(module: Module, vectors: Vectors) -> None:
    """Parts are numbered by their columns first, then by their rows, and last by their matrices."""
    with procedure(module, "part", "number plan a b out addend scratch") as (code, (number, plan, *operands, scratch)):
        offset, header, ranges = on_stack(code, 8), read_header(plan), []
        for size, most in (
            (header.columns, header.part_columns),
            (header.rows, header.part_rows),
            (header.matrices, header.part_matrices),
        ):
            parts = (size + most - 1) // most
            first, number = number % parts * most, number // parts
            ranges.append((first, (size - first).at_most(most)))
        (first_column, columns), (first_row, rows), (first_matrix, matrices) = ranges
        with code.when(header.way.equals(Way.DOTS.value)):
            invoke(code, "dots", plan, *operands[:3], first_matrix, matrices)
            code.give("void")

        def located(start: Word, axis: Word) -> Word:
            list_offsets(axis, first_matrix + matrix, 1, offset)
            return start + offset[0]

        with each(matrices) as matrix:
            a, b, out = map(located, operands, (header.a_matrices, header.b_matrices, header.out_matrices))
            out += first_row * header.out_row_stride + first_column * vectors.size
            for way, name in _BLOCK_WAYS.items():
                with code.when(header.way.equals(way.value)):
                    invoke(code, name, plan, a, b, out, first_row, rows, first_column, columns, scratch)
            with code.when(header.finishes.differs(0)):
                corner = first_row * header.addend_row_stride + first_column * header.addend_column_stride
                addend = located(operands[3], header.addend_matrices) + corner
                invoke(code, "finish", plan, out, addend, rows, columns)


def _write_finish(module: Module, vectors: Vectors) -> None:
    """Define `finish`, which multiplies a block by the scale and then adds the addend, rounding each time."""
    with procedure(module, "finish", "plan out addend rows columns") as (code, (plan, out, addend, rows, columns)):
        header, lanes, size = read_header(plan), vectors.lanes, vectors.size
        scale = code.convert("bitcast", Register("i64", 0, header.scale.name), "double")
        scale, whole = code.spread(code.convert("fptrunc", scale, vectors.element), lanes), columns & -lanes

        def finish(j: Word, count: Word | None) -> None:
            at = row + j * size
            term = vectors.broadcast(terms) if is_constant else vectors.load(terms + j * size, count)
            vectors.store(code.binary("fadd", code.binary("fmul", vectors.load(at, count), scale), term), at, count)

        for is_constant in (True, False):
            with code.when(header.addend_column_stride.equals(0 if is_constant else size)), each(rows) as i:
                row, terms = out + i * header.out_row_stride, addend + i * header.addend_row_stride
                with each(whole, lanes) as j:
                    finish(j, None)
                with code.when(whole < columns):
                    finish(whole, columns - whole)
