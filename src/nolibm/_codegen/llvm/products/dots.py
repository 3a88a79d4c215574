"""The way for a stack of dot products.

Each lane of a vector holds one chain. The chains are the runs of one product if it is long, and else those of several.
"""

from nolibm._codegen.llvm.products.plan import RUN, inner_stride, list_offsets, read_header
from nolibm._codegen.llvm.products.vectors import Vectors
from nolibm._codegen.llvm.text import Module, Register
from nolibm._codegen.llvm.words import Word, both, carrying, choose, chunks, each, invoke, on_stack, procedure


def write_dots(module: Module, vectors: Vectors) -> None:
    """Define `dots`, for a range of the stack."""
    _write_chains(module, vectors)
    size, lanes = vectors.size, vectors.lanes
    with procedure(module, "dots", "plan a b out first count") as (code, (plan, a, b, out, first, count)):
        lefts, rights, outs, a_runs, b_runs, sums = (on_stack(code, 8 * lanes) for _ in range(6))
        header = read_header(plan)
        a_step, b_step, depth = inner_stride(header.a_depth), inner_stride(header.b_depth), header.depth
        alone = choose(code, depth < count.at_most(lanes) * RUN, 0, depth & -RUN)  # terms from one product at a time

        def deposit(chain: Word, at: Word, adds: str) -> None:
            total = vectors.load_number(sums + chain * size)
            added = code.binary("fadd", vectors.load_number(at), total)
            vectors.store(code.select(Register("i1", 0, adds), added, total), at)

        with chunks(count, lanes) as (start, products):
            for axis, table in ((header.a_matrices, lefts), (header.b_matrices, rights), (header.out_matrices, outs)):
                list_offsets(axis, first + start, products, table)
            with each(products) as i, chunks(alone, lanes * RUN) as (k, terms):
                runs = terms // RUN
                with each(runs) as run:
                    a_runs[run], b_runs[run] = lefts[i] + run * RUN * a_step, rights[i] + run * RUN * b_step
                invoke(code, "chains", sums, runs, RUN, a + k * a_step, a_runs, a_step, b + k * b_step, b_runs, b_step)
                with each(runs) as run:
                    deposit(run, out + outs[i], k + run > 0)
            with chunks(depth - alone, RUN) as (later, terms):
                k = alone + later
                operands = a + k * a_step, lefts, a_step, b + k * b_step, rights, b_step
                invoke(code, "chains", sums, products, terms, *operands)
                with each(products) as i:
                    deposit(i, out + outs[i], k > 0)


def _write_chains(module: Module, vectors: Vectors) -> None:
    """Define `chains`. Tables hold the offset at which each of so many chains starts in a and in b.

    Contiguous terms are transposed a square at a time, and any others are gathered one by one.
    """
    with procedure(module, "chains", "sums count length a lefts a_step b rights b_step") as (code, words):
        sums, count, length, a, lefts, a_step, b, rights, b_step = words
        lanes, size, total = vectors.lanes, vectors.stored_size, [vectors.zero]
        with each(Word(code, lanes) - count) as spare:
            lefts[count + spare], rights[count + spare] = lefts[0], rights[0]

        def gather(start: Word, table: Word) -> Register:
            terms = vectors.zero
            for lane in range(lanes):
                number = vectors.read_number(start + table.reload(lane))
                terms = terms._replace(name=code.let(f"insertelement {terms}, {number}, i32 {lane}"))
            return terms

        whole = choose(code, both(code, a_step.equals(size), b_step.equals(size)), length & -lanes, 0)
        with carrying(whole, lanes, total) as k:
            starts = (a + k * size, lefts), (b + k * size, rights)
            squares = [[vectors.read(start + table.reload(lane)) for lane in range(lanes)] for start, table in starts]
            for left, right in zip(*(vectors.transpose(code, square) for square in squares), strict=True):
                total[0] = vectors.fma(code, left, right, total[0])
        with carrying(length - whole, 1, total) as later:
            k = whole + later
            total[0] = vectors.fma(code, gather(a + k * a_step, lefts), gather(b + k * b_step, rights), total[0])
        vectors.store(total[0], sums)
