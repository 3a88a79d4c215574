"""A WebAssembly module with SIMD128 and no imports.

LLVM's object is already a valid module, with its data placed from address 0, but it imports its memory and stack
pointer. Defining the two in place of the imports leaves every index and address as it is, so nothing is relocated.
"""

from collections.abc import Sequence
from io import BytesIO

from nolibm._codegen.llvm.loops import array_module
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import Evaluator, prepare, stored_type
from nolibm._codegen.llvm.text import Module, Register, element_type
from nolibm._codegen.native.modules import join, static_object
from nolibm._codegen.routine import Routine, header
from nolibm._codegen.target import Options, Target
from nolibm._core.errors import RequestError
from nolibm._core.formats import BOOL, Type
from nolibm._core.ir.schedule import schedule

MACHINE = Machine("wasm32-unknown-unknown", "mvp", frozenset({"simd128", "sign-ext", "nontrapping-fptoint"}))
NOTES = (
    "Exports: memory; __heap_base, the address from which it is free; NAME_array(input..., output..., n), which takes",
    "addresses in that memory; and NAME, for one element, which stores several results at addresses that follow.",
)

_PAGE = 1 << 16
_CUSTOM, _TYPE, _IMPORT, _FUNCTION, _MEMORY, _GLOBAL, _EXPORT, _CODE, _DATA = 0, 1, 2, 3, 5, 6, 7, 10, 11  # sections
_A_MEMORY, _A_GLOBAL = b"\2", b"\3"  # kinds of export
_I32, _I32_CONST, _END = b"\x7f", b"\x41", b"\x0b"
_STACK = 3 << 14  # bytes, for the marks of rare lanes and for mending them
_STACK_PER_ARRAY = 4096  # and for some blocks of each array
_STACK_PER_RESULT = 64  # and each result of each call, which is at most that wide


def emit_wasm(routines: Sequence[Routine], options: Options) -> bytes:
    # With this attribute LLVM writes the export section's entry, and so tells each function's index.
    text = join(map(_module, routines))
    for name in (name for routine in routines for name in (routine.name, routine.array_name)):
        start = text.index(" {\n", text.index(f" @{name}("))
        text = f'{text[:start]} "wasm-export-name"="{name}"{text[start:]}'
    code = static_object(text, MACHINE)
    sections = _read_sections(code)
    _check_imports(sections[_IMPORT])

    arrays = max(len(routine.inputs) + len(routine.outputs) for routine in routines)
    stack = _STACK + arrays * _STACK_PER_ARRAY + text.count(" extractvalue ") * _STACK_PER_RESULT
    pages = (_data_end(sections.get(_DATA, b"\0")) + stack) // _PAGE + 1
    boundary = _I32_CONST + _number(pages * _PAGE, signed=True) + _END  # the stack grows down from it, the heap up
    exports = BytesIO(sections[_EXPORT])
    count = _read_number(exports)
    added = _sized(b"memory") + _A_MEMORY + _number(0) + _sized(b"__heap_base") + _A_GLOBAL + _number(1)
    linked = {
        _CUSTOM: _sized(b"nolibm") + header(routines, NOTES).encode(),
        _MEMORY: _number(1) + b"\0" + _number(pages + 1),
        _GLOBAL: _number(2) + _I32 + b"\1" + boundary + _I32 + b"\0" + boundary,
        _EXPORT: _number(count + 2) + exports.read() + added,
    } | {kind: sections[kind] for kind in (_TYPE, _FUNCTION, _CODE, _DATA) if kind in sections}
    return code[:8] + b"".join(bytes([kind]) + _sized(content) for kind, content in sorted(linked.items()))


def _module(routine: Routine) -> Module:
    """The array function, and the scalar one. WebAssembly passes whatever is narrower than 32 bits in an i32."""
    module, graph = array_module(routine.by_parts, MACHINE, routine.array_name), prepare(routine.graph, MACHINE)
    passed = [Register(_passed(type), 0, f"%{x}") for x, type in zip(routine.inputs, graph.input_types, strict=True)]
    pointers = [f"ptr %{y}" for y in routine.outputs] if len(graph.outputs) > 1 else []
    returned = "void" if pointers else _passed(graph.output_types[0])
    code = module.function(f"{returned} @{routine.name}({', '.join([*map(str, passed), *pointers])})")
    inputs = [
        code.binary("icmp ne", x, 0) if type is BOOL else code.convert("trunc", x, element_type(type))
        for x, type in zip(passed, graph.input_types, strict=True)
    ]
    evaluator = Evaluator(code, graph, MACHINE, [inputs])
    evaluator.run(schedule(graph))
    (results,) = evaluator.outputs()
    for pointer, type, y in zip(pointers, graph.output_types, results, strict=False):
        code.do(f"store {code.convert('zext', y, stored_type(type))}, {pointer}, align 1")
    extension = "sext" if graph.output_types[0].kind == "int" else "zext"
    code.do("ret void" if pointers else f"ret {code.convert(extension, results[0], returned)}")
    return module


def _passed(type: Type) -> str:
    return element_type(type) if type.bits >= 32 else "i32"


def _read_sections(code: bytes) -> dict[int, bytes]:
    stream, sections = BytesIO(code[8:]), {}
    while kind := stream.read(1):
        sections[kind[0]] = stream.read(_read_number(stream))
    return sections


def _check_imports(section: bytes) -> None:
    stream = BytesIO(section)
    for _ in range(_read_number(stream)):
        _, name = (stream.read(_read_number(stream)).decode() for _ in range(2))
        if name not in ("__linear_memory", "__stack_pointer"):
            raise RequestError(f"in WebAssembly this kernel would import {name}; choose a smaller op set")
        stream.read(2)  # the kind, then the memory's flags or the global's type
        _read_number(stream)  # its size, or its mutability


def _data_end(section: bytes) -> int:
    stream, end = BytesIO(section), 0
    for _ in range(_read_number(stream)):
        stream.read(2)  # the flags, and i32.const
        address = _read_number(stream)
        stream.read(1)
        end = max(end, address + len(stream.read(_read_number(stream))))
    return end


def _read_number(stream: BytesIO) -> int:
    """Read a number that is not negative, in LEB128."""
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte - 0x80 | _read_number(stream) << 7


def _number(value: int, *, signed: bool = False) -> bytes:
    if value < (0x40 if signed else 0x80):
        return bytes([value])
    return bytes([value & 0x7F | 0x80]) + _number(value >> 7, signed=signed)


def _sized(content: bytes) -> bytes:
    return _number(len(content)) + content


TARGETS = [Target("wasm", emit_wasm, lacking=("fma",))]
