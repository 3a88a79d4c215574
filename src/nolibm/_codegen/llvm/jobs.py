"""The scheduler's machine code: threads take parts of a job, one after another, and run a loop on each."""

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.text import Builder, Module, foreign_call

# A job is these 64-bit words, then each operand's address, then each one's stride in bytes. `loop` has the signature of
# a ufunc's. Its last argument points at two words: `length`, and where the part has `room` bytes of `scratch`.
# `team` is the address of OpenMP's GOMP_parallel, which then starts the `threads`. Without one, each of the
# caller's threads calls `run`, and `taken` is the address of their shared count of parts, or 0 for a lone thread.
HEADER = ("loop", "operands", "count", "part", "length", "scratch", "room", "threads", "team", "taken")


def job_module(machine: Machine) -> Module:
    """A module whose function `run` takes a job."""
    module = Module(machine.triple, 'nounwind "no-builtins"')
    code = module.function("void @run(ptr %job)")
    shared, own = code.let("alloca [2 x i64]"), code.let("alloca i64")  # the job, and the address of the count
    job = _read_header(code, "%job")
    given = code.let(f"inttoptr i64 {job['taken']} to ptr")
    taken = code.let(f"select i1 {code.let(f'icmp eq ptr {given}, null')}, ptr {own}, ptr {given}")
    for value, place in (("i64 0", own), ("ptr %job", shared), (f"ptr {taken}", code.offset(shared, "i64", 1))):
        code.do(f"store {value}, ptr {place}")
    with code.when(code.let(f"icmp ne i64 {job['team']}, 0")):
        threads = code.let(f"trunc i64 {job['threads']} to i32")
        foreign_call(code, job["team"], "void", "ptr @work", f"ptr {shared}", f"i32 {threads}", "i32 0")
    code.do(f"call void @work(ptr {shared})")  # after a team, it finds nothing left
    code.do("ret void")
    _write_worker(module.function("internal void @work(ptr %shared)"))
    return module


def _read_header(code: Builder, job: str) -> dict[str, str]:
    return {name: code.word(job, k) for k, name in enumerate(HEADER)}


def _write_worker(code: Builder) -> None:
    start = code.field("%shared", 0)
    job, addresses = _read_header(code, start), code.offset(start, "i64", len(HEADER))
    strides = code.offset(addresses, "i64", job["operands"])
    pointers, count, data = (code.let(f"alloca i64, i64 {size}") for size in (job["operands"], 1, 2))
    code.enter("take")
    number = code.let(f"atomicrmw add ptr {code.field('%shared', 8)}, i64 1 monotonic")
    first = code.let(f"mul i64 {number}, {job['part']}")
    code.require(code.let(f"icmp ult i64 {first}, {job['count']}"), "finish")
    with code.each(job["operands"]) as k:
        code.set_word(pointers, k, code.stepped(code.word(addresses, k, "ptr"), first, code.word(strides, k)), "ptr")
    size = code.smaller(code.let(f"sub i64 {job['count']}, {first}"), job["part"])
    scratch = code.let(f"add i64 {job['scratch']}, {code.let(f'mul i64 {number}, ' + job['room'])}")
    for value, place in ((size, count), (job["length"], data), (scratch, code.offset(data, "i64", 1))):
        code.do(f"store i64 {value}, ptr {place}")
    foreign_call(code, job["loop"], "void", *(f"ptr {each}" for each in (pointers, count, strides, data)))
    code.do("br label %take")
    code.start("finish")
    code.do("ret void")
