"""Square roots from the processor's estimate, for the vectors that the divider has no time for."""

from collections import Counter
from collections.abc import Sequence

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.text import Builder, Register, literal, splat
from nolibm._core.formats import Format
from nolibm._core.ir import Node
from nolibm._core.ir.nodes import LEAVES

_ESTIMATED = {512: {(32, 16), (64, 8)}, 256: {(32, 8)}}  # by register width, the bits and lanes that have an estimate
# For 512 bits on Emerald Rapids: a root and a quotient in the divider, and `roots_by_estimate` on the two vector ports.
_INTEL_CYCLES = {32: (12, 11, 8), 64: (24, 16, 10)}


def estimated_roots(usual: Sequence[Node], machine: Machine, lanes: int, copies: int) -> int:
    """How many copies should take their square roots on the multipliers, which would stand idle beside the divider."""
    shapes = {(node.type.bits, lanes) for node in usual if node.op == "sqrt"}
    if not (machine.has_fma and shapes and shapes <= _ESTIMATED.get(machine.vector_bits, set())):
        return 0
    if machine.is_amd or machine.vector_bits < 512:
        eighths = 3 if machine.is_amd and (32, lanes) in shapes else 4  # AMD's divider is quick in float32
        return copies * eighths // 8 if sum(node.op in ("mul", "fma") for node in usual) <= 2 else 0
    counts = Counter(node.op for node in usual if node.op not in LEAVES and node.op != "bitcast" and not node.rare)
    root, quotient, estimate = _INTEL_CYCLES[512 // lanes]

    def cycles(estimated: int) -> float:
        divider = (copies - estimated) * counts["sqrt"] * root + copies * counts["div"] * quotient
        return max(divider, copies * counts.total() / 2 + estimated * counts["sqrt"] * estimate)

    return min(range(copies + 1), key=cycles)


def roots_by_estimate(code: Builder, xs: Sequence[Register], fmt: Format) -> list[Register]:
    """Returns correctly rounded roots, by Newton's steps from the processor's estimate. The vectors go in step.

    Nothing rests on the estimate. g is right if |x - g**2| < g ulp(g), and where that fails the divider is used.
    """
    half = splat(xs[0].element, xs[0].lanes, literal(fmt, fmt.encode(0.5)))
    halves = [half] * len(xs)

    def fma(*operands: Sequence[Register]) -> list[Register]:
        return [code.math("fma", *each) for each in zip(*operands, strict=True)]

    def minus(vectors: Sequence[Register]) -> list[Register]:
        return [a._replace(name=code.let(f"fneg {a}")) for a in vectors]

    ys = [_estimate(code, x, fmt) for x in xs]
    g, h = [code.binary("fmul", x, y) for x, y in zip(xs, ys, strict=True)], [code.binary("fmul", y, half) for y in ys]
    for step in range(fmt.bits // 32):
        r = fma(minus(g), h, halves)
        g, h = fma(g, r, g), fma(h, r, h) if step == 0 else h
    g = fma(fma(minus(g), g, xs), h, g)
    doubts = [_is_in_doubt(code, root, rest, fmt) for root, rest in zip(g, fma(minus(g), g, xs), strict=True)]
    before = code.block
    with code.when(code.any(doubts)):
        exact, inside = [code.math("sqrt", x) for x in xs], code.block
    return [
        root._replace(name=code.let(f"phi {root.type} [{root.name}, %{before}], [{other.name}, %{inside}]"))
        for root, other in zip(g, exact, strict=True)
    ]


def _estimate(code: Builder, x: Register, fmt: Format) -> Register:
    if x.lanes * fmt.bits < 512:
        return x._replace(name=code.intrinsic("llvm.x86.avx.rsqrt.ps.256", x.type, x))
    name = f"llvm.x86.avx512.rsqrt14.{'ps' if fmt.bits == 32 else 'pd'}.512"
    return x._replace(name=code.intrinsic(name, x.type, x, x, Register(f"i{x.lanes}", 0, "-1")))


def _is_in_doubt(code: Builder, g: Register, rest: Register, fmt: Format) -> Register:
    below = code.binary("sub", code.convert("bitcast", g, f"i{fmt.bits}"), 1)  # under a power of two, ulps are halved
    field = code.binary("sub", code.binary("and", below, fmt.overflow_bits), fmt.mantissa_bits << fmt.mantissa_bits)
    allowed = code.binary("fmul", g, code.convert("bitcast", field, g.element))
    return code.binary("fcmp uge", code.math("fabs", rest), allowed)
