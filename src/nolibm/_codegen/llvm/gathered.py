"""The array function for a graph whose lanes take different long branches, such as the regimes of `betainc`.

A vector pays for every branch that any of its lanes takes. So each chunk of elements is first sorted by the branches
that they need, and the general loop then finds most vectors of one kind. No bit changes.
"""

from dataclasses import replace
from functools import reduce
from operator import or_

from nolibm._codegen.llvm.accesses import arguments, move_element
from nolibm._codegen.llvm.loops import Loops
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import stored_size
from nolibm._codegen.llvm.text import Builder, Module
from nolibm._codegen.llvm.words import Word, chunks, each
from nolibm._core.formats import UINT32
from nolibm._core.ir import Graph, Value, trace, where
from nolibm._core.ir.graph import Pairs, body_of
from nolibm._core.ir.schedule import ancestors, usual_nodes

_LONG = 100  # operations of a callee, from which sorting costs less than running it for other lanes
_MOST_BRANCHES = 8  # each is one bit of an element's key
_ROOM = 1 << 15  # bytes of stack for a chunk's operands
_COPIES = 2  # vectors that are interleaved, since each pass of a loop waits for the one before


def branches(graph: Graph) -> list[int]:
    """Returns the rare conditions that choose among long calls, and that need no such call themselves."""
    nodes = graph.nodes
    long = {i for i, node in enumerate(nodes) if node.callee is not None and body_of(node).operations >= _LONG}
    usual = (nodes[i] for i in usual_nodes(graph, graph.outputs)) if long else ()
    conditions = dict.fromkeys(node.args[0] for node in usual if node.rare and node.args[1] in long)
    found = [i for i in conditions if long.isdisjoint(ancestors(graph, [i], frozenset(), repairs=True))]
    return found[:_MOST_BRANCHES] if len(found) > 1 else []


def chunk_size(graph: Graph) -> int:
    """Returns how many elements are sorted together."""
    size = sum(map(stored_size, (*graph.operand_types, *graph.result_types)))
    return max(1, min(_ROOM // size, 1024) // 64) * 64


def gathered_module(graph: Graph, machine: Machine, name: str) -> Module:
    """Returns a module with the array function of a graph that has `branches`."""
    conditions = branches(graph)

    def key(*inputs: Value) -> Value:
        taken = replace(graph, outputs=tuple(conditions)).expand(*inputs)
        return reduce(or_, (where(condition, 1 << k, 0, UINT32) for k, condition in enumerate(taken)))

    keys = replace(trace("key", key, graph.input_types), pairs=Pairs(graph.pairs.inputs))
    loops = Loops(graph, machine, name, None)
    entry = loops.module.function(f"void @{name}{arguments(loops.arrays.pointers, '%n')}")
    block = loops.write_general(loops.module, _COPIES)
    key_block = Loops(keys, machine, f"{name}.key", None).write_general(loops.module, 2)
    _write_entry(entry, loops, chunk_size(graph), 1 << len(conditions), max(block, key_block))
    return loops.module


def _write_entry(code: Builder, loops: Loops, room: int, buckets: int, block: int) -> None:
    """Writes a counting sort. Every input of a chunk is read before any result is written, since they may overlap."""
    types, arity = loops.arrays.types, loops.arrays.arity
    buffers = loops.arrays.buffers(code, room + block)
    keys, order, starts = (code.let(f"alloca [{size} x i32], align 64") for size in (room + block, room, buckets))

    def read(array: str, k: Word) -> Word:
        value = code.let(f"load i32, ptr {code.offset(array, 'i32', k.name)}")
        return Word(code, code.let(f"zext i32 {value} to i64"))

    def write(array: str, k: Word, value: Word) -> None:
        code.do(f"store i32 {code.let(f'trunc i64 {value} to i32')}, ptr {code.offset(array, 'i32', k.name)}")

    def copy_inputs(sources: list[str], here: Word, there: Word) -> None:
        for type, source, buffer in zip(types[:arity], sources, buffers, strict=False):
            move_element(code, type, source, here, buffer, there)

    total, zero = code.let("alloca i32"), Word(code, 0)
    with chunks(Word(code, "%n"), room) as (start, count):
        arrays, whole = loops.arrays.at(code, start.name), count & -block
        padded = (count + (block - 1)) & -block
        code.do(f"call void @{loops.name}.key.general{arguments([*arrays[:arity], keys], whole.name)}")
        with each(padded - whole) as i:  # the last elements go through the buffers, so that no access passes the end
            copy_inputs(arrays, (whole + i).at_most(count - 1), i)
        last = [*buffers[:arity], code.offset(keys, "i32", whole.name)]
        code.do(f"call void @{loops.name}.key.general{arguments(last, (padded - whole).name)}")

        with each(Word(code, buckets)) as key:
            write(starts, key, zero)
        with each(count) as i:
            key = read(keys, i)
            write(starts, key, read(starts, key) + 1)
        write(total, zero, zero)
        with each(Word(code, buckets)) as key:
            before, size = read(total, zero), read(starts, key)
            write(starts, key, before)
            write(total, zero, before + size)
        with each(count) as i:
            key = read(keys, i)
            place = read(starts, key)
            write(starts, key, place + 1)
            write(order, i, place)
            copy_inputs(arrays, i, place)
        with each(padded - count) as i:
            copy_inputs(buffers, count - 1, count + i)

        code.do(f"call void @{loops.name}.general{arguments(buffers, padded.name)}")
        with each(count) as i:
            for type, buffer, array in list(zip(types, buffers, arrays, strict=True))[arity:]:
                move_element(code, type, buffer, read(order, i), array, i)
    code.do("ret void")
