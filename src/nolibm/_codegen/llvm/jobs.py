"""The scheduler's machine code: threads take parts of a job, one after another, and run a loop on each."""

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.text import Builder, Module, foreign_call

# A job is these 64-bit words, then each operand's address, then each one's stride in bytes. `loop` has the signature of
# a ufunc's. Its last argument points at two words: `length`, and where the thread has `room` bytes of `scratch`.
# `team` is the address of OpenMP's GOMP_parallel, which then starts the `threads`. Without one, `board` is the address
# of a board that the pool's threads watch, or 0 for a lone thread.
HEADER = ("loop", "operands", "count", "part", "length", "scratch", "room", "threads", "team", "board")
# A board is these words. Its owner posts a function and its argument, and so many seats, which watchers take.
# `pause` is the address of the system's function that lets another thread run.
BOARD = ("pause", "watchers", "is_owned", "function", "argument", "seats", "finished")
_PATIENCE = 1000  # the pauses after which a watcher gives up, which take a millisecond or less


def job_module(machine: Machine) -> Module:
    """A module whose function `run` takes a job."""
    module = Module(machine.triple, 'nounwind "no-builtins"')
    code = module.function("void @run(ptr %job)")
    shared = code.let("alloca [3 x i64], align 64")  # the job, and the counts of the parts taken and of the threads
    job = _read_header(code, "%job")
    for k, value in enumerate(("ptr %job", "i64 0", "i64 0")):
        code.do(f"store {value}, ptr {code.offset(shared, 'i64', k)}")
    with code.when(code.let(f"icmp ne i64 {job['team']}, 0")):
        threads = code.let(f"trunc i64 {job['threads']} to i32")
        foreign_call(code, job["team"], "void", "ptr @work", f"ptr {shared}", f"i32 {threads}", "i32 0")
    with code.when(code.let(f"icmp ne i64 {job['board']}, 0")):
        _post(code, _Board(code, code.let(f"inttoptr i64 {job['board']} to ptr")), shared, job["threads"])
    code.do(f"call void @work(ptr {shared})")  # after several threads, it finds nothing left
    code.do("ret void")
    _write_worker(module.function("internal void @work(ptr %shared)"))
    return module


def watcher_module(machine: Machine) -> Module:
    """A module whose function `watch` helps with a board's jobs until none has come for a while.

    It returns at once if the board has as many watchers as are wanted.
    """
    module = Module(machine.triple, 'nounwind "no-builtins"')
    code = module.function("void @watch(ptr %board, i64 %wanted)")
    board = _Board(code, "%board")
    with code.when(code.let(f"icmp ult i64 {board.change('watchers', 'add', 1)}, %wanted")):
        code.enter("wait")
        with code.each(_PATIENCE):
            seats = board.read("seats")
            with code.when(code.let(f"icmp ne i64 {seats}, 0")):
                with code.when(board.replace("seats", seats, code.let(f"sub i64 {seats}, 1"))):
                    function, argument = (code.field(board.place(name), 0) for name in ("function", "argument"))
                    code.call("void", function, f"ptr {argument}")
                    board.change("finished", "add", 1)
                code.require("false", "wait")
            board.pause()
    board.change("watchers", "sub", 1)
    code.do("ret void")
    return module


class _Board:
    """Atomic operations on a board's words."""

    def __init__(self, code: Builder, address: str) -> None:
        self.code, self.address = code, address

    def place(self, name: str) -> str:
        return self.code.offset(self.address, "i64", BOARD.index(name))

    def read(self, name: str) -> str:
        return self.code.let(f"load atomic i64, ptr {self.place(name)} acquire, align 8")

    def write(self, name: str, value: str | int) -> None:
        self.code.do(f"store atomic i64 {value}, ptr {self.place(name)} release, align 8")

    def change(self, name: str, operation: str, operand: int) -> str:
        """Returns the word as it was before."""
        return self.code.let(f"atomicrmw {operation} ptr {self.place(name)}, i64 {operand} acq_rel")

    def replace(self, name: str, old: str | int, new: str | int) -> str:
        """Returns whether the word was `old`, and so has been replaced."""
        outcome = self.code.let(f"cmpxchg ptr {self.place(name)}, i64 {old}, i64 {new} acq_rel acquire")
        return self.code.let(f"extractvalue {{i64, i1}} {outcome}, 1")

    def pause(self) -> None:
        foreign_call(self.code, self.read("pause"), "void")


def _post(code: Builder, board: _Board, shared: str, threads: str) -> None:
    """Offer the job to the watchers, work on it, and wait for those who came. A board that is in use is passed over."""
    with code.when(board.replace("is_owned", 0, 1)):
        for name, value in (("function", "@work"), ("argument", shared)):
            code.do(f"store ptr {value}, ptr {board.place(name)}")
        board.write("finished", 0)
        board.write("seats", seats := code.let(f"sub i64 {threads}, 1"))
        code.do(f"call void @work(ptr {shared})")
        came = code.let(f"sub i64 {seats}, {board.change('seats', 'xchg', 0)}")
        code.enter("wait")
        with code.when(code.let(f"icmp ne i64 {board.read('finished')}, {came}")):
            board.pause()
            code.require("false", "wait")
        board.write("is_owned", 0)


def _read_header(code: Builder, job: str) -> dict[str, str]:
    return {name: code.word(job, k) for k, name in enumerate(HEADER)}


def _write_worker(code: Builder) -> None:
    start = code.field("%shared", 0)
    job, addresses = _read_header(code, start), code.offset(start, "i64", len(HEADER))
    strides = code.offset(addresses, "i64", job["operands"])
    pointers, count, data = (code.let(f"alloca i64, i64 {size}") for size in (job["operands"], 1, 2))
    thread = code.let(f"atomicrmw add ptr {code.offset('%shared', 'i64', 2)}, i64 1 monotonic")
    scratch = code.let(f"add i64 {job['scratch']}, {code.let(f'mul i64 {thread}, ' + job['room'])}")
    code.enter("take")
    number = code.let(f"atomicrmw add ptr {code.offset('%shared', 'i64', 1)}, i64 1 monotonic")
    first = code.let(f"mul i64 {number}, {job['part']}")
    code.require(code.let(f"icmp ult i64 {first}, {job['count']}"), "finish")
    with code.each(job["operands"]) as k:
        code.set_word(pointers, k, code.stepped(code.word(addresses, k, "ptr"), first, code.word(strides, k)), "ptr")
    size = code.smaller(code.let(f"sub i64 {job['count']}, {first}"), job["part"])
    for value, place in ((size, count), (job["length"], data), (scratch, code.offset(data, "i64", 1))):
        code.do(f"store i64 {value}, ptr {place}")
    foreign_call(code, job["loop"], "void", *(f"ptr {each}" for each in (pointers, count, strides, data)))
    code.do("br label %take")
    code.start("finish")
    code.do("ret void")
