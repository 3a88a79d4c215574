"""The kernel that sums an array in memory over any of its axes, in the order of sums.py.

An item of its job is one run of one sum, whose terms then fill the vectors. Where neighbouring sums lie side by side in
memory, an item is one run of a band of such columns, and each lane has a sum of its own. Both have the same order,
because folding by halves adds the sum of the even terms to the sum of the odd ones.
"""

from collections.abc import Callable
from functools import partial

from nolibm._codegen.llvm.accesses import copy_elements
from nolibm._codegen.llvm.control import in_default_mode
from nolibm._codegen.llvm.loops import new_module
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.rows import scratch_space
from nolibm._codegen.llvm.strided import LOOP_PARAMETERS
from nolibm._codegen.llvm.sums import ABSENT, LANES, load, store, write_fold
from nolibm._codegen.llvm.text import Builder, Module, Register, element_type, splat
from nolibm._core.formats import Type

COLUMNS = 512  # the widest band: 2 kB of float32 from each row, which is enough for the prefetcher
_AT_ONCE = 8  # rows that are added in registers
# The operands are the terms, the results, the layout, and the item's number in place of an address.
# A layout is these 64-bit words. A sum has `length` terms, in segments of `segment` that lie `step` bytes apart.
WORDS = ("length", "run", "columns", "segment", "step", "divisor")
# Then come the places of these maps, in words from its start, and then the maps. A map takes a number apart into
# digits, and adds up each digit times a weight. It lists each base with its weight, and the last base is 0.
# From an item they give the offset of its sum's first term in bytes, the index of its result, and the numbers of its
# first term and first column. The last map gives a segment's offset in bytes from its number.
MAPS = ("source", "target", "first", "column", "segments")


def axes_module(terms: Type, results: Type, in_columns: bool, machine: Machine) -> Module:
    """A module whose function `sums` is a loop for jobs.py. The types are float32 or float64."""
    module = new_module(machine)
    code = module.function(f"void @sums({LOOP_PARAMETERS})")
    start, out, layout, number = (code.word("%pointers", k, "i64" if k == 3 else "ptr") for k in range(4))
    words = {name: code.word(layout, k, "double" if name == "divisor" else "i64") for k, name in enumerate(WORDS)}
    maps = {name: code.offset(layout, "i64", code.word(layout, k)) for k, name in enumerate(MAPS, len(WORDS))}
    scratch = scratch_space(code)
    with in_default_mode(code, machine), code.each(code.word("%count")) as i:
        item = code.let(f"add i64 {number}, {i}")
        source = code.offset(start, "i8", _look_up(code, maps["source"], item))
        target = code.offset(out, element_type(results), _look_up(code, maps["target"], item))
        first = _look_up(code, maps["first"], item)
        count = code.smaller(code.let(f"sub i64 {words['length']}, {first}"), words["run"])
        finish = partial(_finish, code, Register("double", 0, words["divisor"]), element_type(results))
        if in_columns:
            rest = code.let(f"sub i64 {words['columns']}, {_look_up(code, maps['column'], item)}")
            width = code.smaller(rest, COLUMNS)
            rows = f"ptr {source}", f"ptr {maps['segments']}", f"i64 {first}", "i64 1", f"i64 {count}"
            code.call("void", "@columns", *rows, f"i64 {width}", f"ptr {scratch}")
            _each_vector(code, width, lambda k, mask: store(code, finish(load(code, scratch, k)), target, k, mask))
        else:
            run = _gather(code, terms, source, maps["segments"], words, first, count, scratch)
            total = code.call("double", f"@fold.{element_type(terms)}", f"ptr {run}", f"i64 {count}", f"ptr {scratch}")
            code.do(f"store {finish(Register('double', 0, total))}, ptr {target}")
    code.do("ret void")
    _write_map(module)
    if in_columns:
        _write_columns(module, element_type(terms))
    else:
        for element in dict.fromkeys((element_type(terms), "double")):
            write_fold(module, element, machine)
    return module


def _finish(code: Builder, divisor: Register, element: str, total: Register) -> Register:
    """As in NumPy, a sum starts from +0. A mean is divided in float64, and either is then rounded once."""
    total, before = code.binary("fadd", total, splat("double", total.lanes, "0.0")), code.block
    with code.when(code.let(f"fcmp une {divisor}, 1.0")):
        mean, divided = code.binary("fdiv", total, code.spread(divisor, LANES) if total.lanes else divisor), code.block
    either = code.let(f"phi {total.type} [{total.name}, %{before}], [{mean.name}, %{divided}]")
    return code.convert("fptrunc", total._replace(name=either), element)


def _look_up(code: Builder, digits: str, number: str) -> str:
    """Apply a map. Most have one digit, which needs neither a call nor a division."""
    product, before = code.let(f"mul i64 {number}, {code.word(digits, 1)}"), code.block
    with code.when(code.let(f"icmp ne i64 {code.word(digits)}, 0")):
        total, called = code.call("i64", "@map", f"ptr {digits}", f"i64 {number}"), code.block
    return code.let(f"phi i64 [{product}, %{before}], [{total}, %{called}]")


def _write_map(module: Module) -> None:
    code = module.function("internal i64 @map(ptr %digits, i64 %number)")
    digit, rest = (code.let(f"{operation} i64 %number, {code.word('%digits')}") for operation in ("urem", "udiv"))
    lowest = code.let(f"mul i64 {digit}, {code.word('%digits', 1)}")
    others = _look_up(code, code.offset("%digits", "i64", 2), rest)
    code.do(f"ret i64 {code.let(f'add i64 {lowest}, {others}')}")


def _gather(
    code: Builder, type: Type, source: str, segments: str, words: dict[str, str], first: str, count: str, scratch: str
) -> str:
    """The address of a run's terms side by side. Unless they lie so already, they are copied to the scratch space.

    `fold` writes partial sums from the start of that space. They may overwrite doubles, but floats are put beyond them.
    """
    element, size = element_type(type), type.bits // 8
    is_dense = code.let(f"icmp eq i64 {words['step']}, {size}")
    is_split = code.let(f"icmp ne i64 {words['segment']}, {words['length']}")
    is_scattered = code.let(f"select i1 {is_dense}, i1 {is_split}, i1 true")
    copy, taken = code.offset(scratch, "i8", code.let(f"mul i64 {count}, {8 - size}")), code.fresh("%taken")
    with code.when(is_scattered), code.each(count, taken) as done:
        term = code.let(f"add i64 {first}, {done}")
        inside, segment = (code.let(f"{operation} i64 {term}, {words['segment']}") for operation in ("urem", "udiv"))
        code.smaller(code.let(f"sub i64 {words['segment']}, {inside}"), code.let(f"sub i64 {count}, {done}"), taken)
        here = code.stepped(code.offset(source, "i8", _look_up(code, segments, segment)), inside, words["step"])
        there = code.offset(copy, element, done)
        with code.either(is_dense) as otherwise:
            _each_vector(code, taken, lambda k, mask: store(code, load(code, here, k, mask, element), there, k, mask))
            otherwise()
            copy_elements(code, type, taken, (here, words["step"]), (there, str(size)))
    return code.let(f"select i1 {is_scattered}, ptr {copy}, ptr {code.offset(source, element, first)}")


def _write_columns(module: Module, element: str) -> None:
    """`columns` sums `count` rows, whose numbers go up from `first` by `gap`, into `width` doubles at `sums`."""
    parameters = "ptr %source, ptr %rows, i64 %first, i64 %gap, i64 %count, i64 %width, ptr %sums"
    code = module.function(f"internal void @columns({parameters})")
    odd_sums, add = code.let(f"alloca [{COLUMNS} x double], align 64"), partial(code.binary, "fadd")
    with code.either(code.let(f"icmp ugt i64 %count, {_AT_ONCE}")) as otherwise:
        gap, odd = code.let("shl i64 %gap, 1"), code.let("lshr i64 %count, 1")
        evens = "%first", code.let(f"sub i64 %count, {odd}"), "%sums"
        for first, count, sums in (evens, (code.let("add i64 %first, %gap"), odd, odd_sums)):
            rows = "ptr %source", "ptr %rows", f"i64 {first}", f"i64 {gap}", f"i64 {count}"
            code.call("void", "@columns", *rows, "i64 %width", f"ptr {sums}")
        with code.each("%width", LANES) as k:
            store(code, add(load(code, "%sums", k), load(code, odd_sums, k)), "%sums", k)
        otherwise()
        absent, starts = module.table(element, [ABSENT] * COLUMNS), []
        for row in range(_AT_ONCE):
            number = code.let(f"add i64 %first, {code.let(f'mul i64 %gap, {row}')}")
            start = code.offset("%source", "i8", _look_up(code, "%rows", number))
            starts.append(code.let(f"select i1 {code.let(f'icmp ugt i64 %count, {row}')}, ptr {start}, ptr {absent}"))

        def add_rows(k: str, mask: Register | None) -> None:
            terms = [code.convert("fpext", load(code, start, k, mask, element), "double") for start in starts]
            while half := len(terms) // 2:
                terms = list(map(add, terms[:half], terms[half:]))
            store(code, terms[0], "%sums", k)

        _each_vector(code, "%width", add_rows)
    code.do("ret void")


def _each_vector(code: Builder, count: str, write: Callable[[str, Register | None], None]) -> None:
    """Write code for each whole vector of so many elements, and under a mask for the rest."""
    whole = code.let(f"and i64 {count}, {-LANES}")
    with code.each(whole, LANES) as k:
        write(k, None)
    with code.when(code.let(f"icmp ne i64 {whole}, {count}")):
        write(whole, code.first_lanes(code.let(f"sub i64 {count}, {whole}"), LANES))
