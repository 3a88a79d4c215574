"""A handler for XLA's foreign function interface, around a ufunc's loop. The offsets are those of its C API."""

from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.memory import Code
from nolibm._codegen.llvm.operations import stored_size
from nolibm._codegen.llvm.text import Builder, Module, foreign_call
from nolibm._runtime.kernels import Kernel

_EXTENSIONS, _ARGUMENTS, _RESULTS = 8, 72, 112  # of a call frame
_KIND, _METADATA, _ASKS_FOR_METADATA = 8, 24, 1  # of an extension
_VERSION, _TRAITS = 8, 32  # of the metadata
_DATA, _RANK, _LENGTHS = 24, 32, 40  # of a buffer
MAJOR = 0  # of the interface. A later minor version only adds fields, so the handler claims whichever XLA has.


def make_handler(kernel: Kernel, minor: int) -> Code:
    """Every result has one shape. An argument has that shape too, or no axis. The kernel must outlive the handler."""
    module, (inputs, outputs, *_) = Module(host().triple, "nounwind"), kernel.signature
    code, types = module.function("ptr @handler(ptr %frame)"), [*inputs, *outputs]
    pointers, strides, count = (code.let(f"alloca [{size} x i64]") for size in (len(types), len(types), 1))
    _describe_if_asked(code, minor)
    arguments, results = code.field("%frame", _ARGUMENTS), code.field("%frame", _RESULTS)
    buffers = [code.word(arguments, k, "ptr") for k in range(len(inputs))]
    buffers += [code.word(results, k, "ptr") for k in range(len(outputs))]
    for k, (buffer, type) in enumerate(zip(buffers, types, strict=True)):
        scalar = code.let(f"icmp eq i64 {code.field(buffer, _RANK, 'i64')}, 0")
        code.set_word(pointers, k, code.field(buffer, _DATA), "ptr")
        code.set_word(strides, k, code.let(f"select i1 {scalar}, i64 0, i64 {stored_size(type)}"))
    code.store_product(count, code.field(buffers[-1], _LENGTHS), code.field(buffers[-1], _RANK, "i64"))
    foreign_call(code, code.address("loop"), "void", *(f"ptr {each}" for each in (pointers, count, strides, "null")))
    code.do("ret ptr null")
    return Kernel.of_text(module, "handler").place({"loop": kernel.address})


def _describe_if_asked(code: Builder, minor: int) -> None:
    """XLA calls a handler once to learn which version of the interface it was written for."""
    extension = code.field("%frame", _EXTENSIONS)
    code.require(code.let(f"icmp ne ptr {extension}, null"), "run")
    code.require(code.let(f"icmp eq i32 {code.field(extension, _KIND, 'i32')}, {_ASKS_FOR_METADATA}"), "run")
    metadata = code.field(extension, _METADATA)
    version = {0: "i64 24", 8: "ptr null", 16: f"i32 {MAJOR}", 20: f"i32 {minor}"}  # it starts with its own size
    for offset, value in ({_VERSION + k: value for k, value in version.items()} | {_TRAITS: "i32 0"}).items():
        code.do(f"store {value}, ptr {code.offset(metadata, 'i8', offset)}")
    code.do("ret ptr null")
    code.start("run")
