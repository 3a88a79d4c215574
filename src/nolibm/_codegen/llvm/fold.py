"""Summing rows of float64 in place, by halves. No element's partner depends on the vector width."""

import ctypes
from collections.abc import Callable
from functools import cache

from nolibm._codegen.llvm.jit import load
from nolibm._codegen.llvm.loops import new_module
from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.text import Builder, vector_type
from nolibm._core.formats import Array

RUN = 1 << 15  # elements; longer rows are summed run by run
_LANES = 16


def fold_rows(rows: Array, sums: Array) -> None:
    """Both are contiguous, and no row is empty. The rows are overwritten."""
    fold, _code = _compiled()  # held here, since threads that race to compile leave only one in the cache
    fold(rows.ctypes.data, *rows.shape, sums.ctypes.data)


@cache
def _compiled() -> tuple[Callable[..., None], object]:
    module = new_module(host())
    code = module.function("void @fold(ptr %rows, i64 %count, i64 %length, ptr %sums)")
    left = code.let("alloca i64")
    module.declarations["ctlz"] = "declare i64 @llvm.ctlz.i64(i64, i1)"
    leading = code.let(f"call i64 @llvm.ctlz.i64(i64 {code.let('sub i64 %length, 1')}, i1 false)")
    levels, top = code.let(f"sub i64 64, {leading}"), code.let(f"sub i64 63, {leading}")

    def fold_row(k: str) -> int:
        row = code.offset("%rows", "double", code.let(f"mul i64 {k}, %length"))
        code.do(f"store i64 %length, ptr {left}")

        def halve(level: str) -> int:
            half = code.let(f"shl i64 1, {code.let(f'sub i64 {top}, {level}')}")
            pairs = code.let(f"sub i64 {code.let(f'load i64, ptr {left}')}, {half}")
            whole = code.let(f"and i64 {pairs}, {-_LANES}")
            code.loop(whole, lambda i: _add(code, row, i, half, _LANES))
            rest = code.offset(row, "double", whole)
            code.loop(code.let(f"sub i64 {pairs}, {whole}"), lambda i: _add(code, rest, i, half, 0))
            code.do(f"store i64 {half}, ptr {left}")
            return 1

        code.loop(levels, halve)
        code.do(f"store double {code.let(f'load double, ptr {row}')}, ptr {code.offset('%sums', 'double', k)}")
        return 1

    code.loop("%count", fold_row)
    code.do("ret void")
    loaded = load(str(module), "fold", host())
    return ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(loaded.address), loaded


def _add(code: Builder, row: str, i: str, distance: str, lanes: int) -> int:
    type, here = vector_type("double", lanes), code.offset(row, "double", i)
    a, b = (code.let(f"load {type}, ptr {at}, align 8") for at in (here, code.offset(here, "double", distance)))
    code.do(f"store {type} {code.let(f'fadd {type} {a}, {b}')}, ptr {here}, align 8")
    return max(lanes, 1)
