"""The self-test of emitted C. It draws arguments, hashes the results, and compares with the interpreter's hash."""

from collections.abc import Iterator, Sequence

import numpy as np

from nolibm._codegen.routine import Routine
from nolibm._codegen.source.portable import make_portable
from nolibm._codegen.source.printer import Printer, indent
from nolibm._core.formats import BOOL, Format, Type
from nolibm._core.ir import Graph
from nolibm._core.ir.interpreter import interpret

SAMPLES = 256
_BLOCK = 64  # elements, which is enough for the array function's vector loop
_SEED, _WORD = 0x9E3779B97F4A7C15, (1 << 64) - 1

HELPERS = {
    "draw": """
// Marsaglia's xorshift. The mask and the offset shape its bits into an argument.
$HELPER uint64_t $draw(uint64_t *state, uint64_t mask, uint64_t offset) {
    *state ^= *state << 13, *state ^= *state >> 7, *state ^= *state << 17;
    return (*state & mask) + offset;
}
""",
    "mix": """
// A float whose bits under the mask reach `nan` is a NaN, and all those hash alike.
$HELPER uint64_t $mix(uint64_t hash, uint64_t bits, uint64_t mask, uint64_t nan) {
    return (hash << 7 | hash >> 57) + (hash >> 29) + ((bits & mask) >= nan ? 1 : bits);
}
""",
    "is_inexact": """
// Whether a product is fused with a sum, subnormals are flushed, or rounding is not to nearest. Samples may miss those.
$INLINE bool $is_inexact(void) {
    $EXACT
    volatile float near_one = 1.000244140625f, square = 1.00048828125f, least = 1.4e-45f;
    volatile float one = 1, quarter = 2.9802322e-8f;  // of its ULP
    const float product = near_one * near_one;
    return product - square != 0 || least + least == 0 || one + quarter != one || one + 3 * quarter == one;
}
""",
}


def drawn(type: Type, state: str, is_wide: str) -> str:
    """The C for the next argument's bits."""
    (mask, offset), (wide_mask, _) = _shape(type, wide=False), _shape(type, wide=True)
    return f"$draw({state}, {is_wide} ? {wide_mask:#x}u : {mask:#x}u, {is_wide} ? 0 : {offset:#x}u)"


def mixed(type: Type, bits: str) -> str:
    """The C that takes a result's bits into `hash`."""
    mask, nan = _nan_test(type)
    return f"hash = $mix(hash, {bits}, {mask:#x}u, {nan:#x}u);"


def opening() -> list[str]:
    """The first statements. The seed is volatile, or a compiler might work out the results exactly by itself."""
    return [f"volatile uint64_t seed = {_SEED:#x}u;", "uint64_t state = seed, hash = 0;"]


def expected_hash(graph: Graph) -> int:
    """The hash of the right results. The first half of the samples is of moderate size, and the second of any."""
    words = np.fromiter(_words(), np.uint64, SAMPLES * len(graph.input_types)).reshape(SAMPLES, -1)
    converts = any(node.op == "cast" and node.type.is_integer for node in graph.every_node())
    run, inputs = make_portable(graph) if converts else graph, []  # which defines a conversion that is out of range
    for k, (type, held) in enumerate(zip(graph.input_types, run.input_types, strict=True)):
        mask, offset = np.repeat(np.array([_shape(type, wide) for wide in (False, True)], np.uint64), SAMPLES // 2, 0).T
        inputs.append(((words[:, k] & mask) + offset).astype(f"u{held.dtype.itemsize}").view(held.dtype))
    columns = [y.view(f"u{y.itemsize}").tolist() for y in interpret(run, *inputs)]
    tests = [(_nan_test(type), (1 << type.bits) - 1) for type in graph.output_types]
    hash = 0
    for row in zip(*columns, strict=True):
        for bits, ((mask, nan), whole) in zip(row, tests, strict=True):
            hash = ((hash << 7 | hash >> 57) + (hash >> 29) + (1 if bits & mask >= nan else bits & whole)) & _WORD
    return hash


def self_test(printer: Printer, routine: Routine, linkage: str) -> str:
    """Print NAME_self_test, in which blocks go through the scalar and the array function in turn."""
    graph, stored = routine.graph, printer.dialect.stored_name
    inputs, outputs = routine.operands[: len(routine.inputs)], routine.operands[len(routine.inputs) :]

    def is_native(type: Type) -> bool:
        return type.kind == "float" and not type.is_narrow

    def argument(type: Type) -> str:
        bits = drawn(type, "&state", "wide")
        return f"$f{type.bits}((uint{type.bits}_t){bits})" if is_native(type) else f"({stored(type)}){bits}"

    def result(y: str, type: Type) -> str:
        return mixed(type, f"$bits_f{type.bits}({y}[i])" if is_native(type) else f"(uint{max(type.bits, 8)}_t){y}[i]")

    def each(lines: Sequence[str]) -> list[str]:
        return printer.block(f"for (size_t i = 0; i < {_BLOCK}; ++i)", lines)

    blocks = SAMPLES // _BLOCK
    block = [
        f"const bool wide = block >= {blocks // 2};",
        *(f"{stored(type)} {name}[{_BLOCK}];" for name, type in routine.operands),
        *each([f"{x}[i] = {argument(type)};" for x, type in inputs]),
        f"if (block % 2) {routine.array_name}({', '.join([*routine.inputs, *routine.outputs])}, {_BLOCK});",
        "else",
        *indent(each(printer.element(routine))),
        *each([result(*output) for output in outputs]),
    ]
    lines = [*opening(), *printer.block(f"for (int block = 0; block < {blocks}; ++block)", block)]
    verdict = f"return $is_inexact() || hash != {expected_hash(graph):#x}u;"
    return printer.compose(f"{linkage}int {routine.name}_self_test(void)", [*lines, verdict])


def _words() -> Iterator[int]:
    state = _SEED
    while True:
        state ^= state << 13 & _WORD
        state ^= state >> 7
        state ^= state << 17 & _WORD
        yield state


def _shape(type: Type, wide: bool) -> tuple[int, int]:
    """The mask and the offset that make an argument of random bits.

    A moderate float is from 1/16 to 16 in size. No float has an exponent of all ones.
    """
    if not isinstance(type, Format):
        return 1 if type is BOOL else (1 << type.bits) - 1 if wide else 7, 0
    binade = 1 << type.mantissa_bits
    return (2 * type.sign_bit - 1 - binade, 0) if wide else (type.sign_bit | 8 * binade - 1, (type.bias - 4) * binade)


def _nan_test(type: Type) -> tuple[int, int]:
    return (type.sign_bit - 1, type.overflow_bits + type.has_infinity) if isinstance(type, Format) else (0, 1)
