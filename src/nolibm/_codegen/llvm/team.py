"""Running a loop on bare addresses, alone or in the threads of the host's OpenMP team.

Those threads spin for a while after each of the host's operations, so a pool of our own would compete with them.
"""

import ctypes
from collections.abc import Callable
from functools import cache

from nolibm._codegen.llvm.jit import load
from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.text import Builder, Module, foreign_call

# A job is these 64-bit words, then each operand's address, then each one's stride in bytes. `loop` has the signature of
# a ufunc's. Its last argument points at two words: `length`, and where the part has `room` bytes of `scratch`.
HEADER = ("loop", "operands", "count", "part", "threads", "parallel", "length", "scratch", "room")
_MAX_OPERANDS = 64


@cache
def job_runner() -> Callable[[bytes], None]:
    """`parallel` is the address of GOMP_parallel. It is used only if there is more than one thread."""
    module = Module(host().triple, 'nounwind "no-builtins"')
    code = module.function("void @run(ptr %job)")
    shared = code.let("alloca [2 x i64]")  # the job, and how many parts have been taken
    code.do(f"store ptr %job, ptr {shared}")
    code.do(f"store i64 0, ptr {code.offset(shared, 'i64', 1)}")
    job = _read_header(code, "%job")
    with code.when(code.let(f"icmp ugt i64 {job['threads']}, 1")):
        threads = code.let(f"trunc i64 {job['threads']} to i32")
        foreign_call(code, job["parallel"], "void", "ptr @work", f"ptr {shared}", f"i32 {threads}", "i32 0")
    code.do(f"call void @work(ptr {shared})")  # after a team, it finds nothing left
    code.do("ret void")
    _write_worker(module.function("internal void @work(ptr %shared)"))
    loaded = load(str(module), "run", host())
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(loaded))  # threads that race to compile leave only one in the cache
    return ctypes.CFUNCTYPE(None, ctypes.c_char_p)(loaded.address)


def _read_header(code: Builder, job: str) -> dict[str, str]:
    return {name: code.field(job, 8 * k, "i64") for k, name in enumerate(HEADER)}


def _write_worker(code: Builder) -> None:
    pointers, count, data = (code.let(f"alloca [{size} x i64]") for size in (_MAX_OPERANDS, 1, 2))
    start = code.field("%shared", 0)
    job, addresses = _read_header(code, start), code.offset(start, "i64", len(HEADER))
    strides = code.offset(addresses, "i64", job["operands"])
    code.do("br label %take")
    code.start("take")
    number = code.let(f"atomicrmw add ptr {code.offset('%shared', 'i64', 1)}, i64 1 monotonic")
    first = code.let(f"mul i64 {number}, {job['part']}")
    code.do(f"br i1 {code.let(f'icmp ult i64 {first}, ' + job['count'])}, label %part, label %finish")
    code.start("part")

    def advance(k: str) -> int:
        address, stride = (code.let(f"load i64, ptr {code.offset(words, 'i64', k)}") for words in (addresses, strides))
        moved = code.let(f"add i64 {address}, {code.let(f'mul i64 {first}, {stride}')}")
        code.do(f"store i64 {moved}, ptr {code.offset(pointers, 'i64', k)}")
        return 1

    code.loop(job["operands"], advance)
    size = code.smaller(code.let(f"sub i64 {job['count']}, {first}"), job["part"])
    scratch = code.let(f"add i64 {job['scratch']}, {code.let(f'mul i64 {number}, ' + job['room'])}")
    for value, place in ((size, count), (job["length"], data), (scratch, code.offset(data, "i64", 1))):
        code.do(f"store i64 {value}, ptr {place}")
    foreign_call(code, job["loop"], "void", *(f"ptr {each}" for each in (pointers, count, strides, data)))
    code.do("br label %take")
    code.start("finish")
    code.do("ret void")
