"""Square roots from the processor's estimate, for the vectors that the divider has no time for."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.text import Builder, Register, literal, splat
from nolibm._core.formats import Format
from nolibm._core.ir import Node
from nolibm._core.ir.nodes import LEAVES

_ESTIMATED = {512: {(32, 16), (64, 8)}, 256: {(32, 8)}}  # by register width, the bits and lanes that have an estimate
# For 512 bits on Emerald Rapids: a root and a quotient in the divider, and `root_by_estimate` on the two vector ports.
_INTEL_CYCLES = {32: (12, 11, 8), 64: (24, 16, 10)}


def estimated_roots(usual: Sequence[Node], machine: Machine, lanes: int, copies: int) -> int:
    """How many copies should take their square roots on the multipliers, which would stand idle beside the divider."""
    shapes = {(node.type.bits, lanes) for node in usual if node.op == "sqrt"}
    if not (machine.has_fma and shapes and shapes <= _ESTIMATED.get(machine.vector_bits, set())):
        return 0
    if machine.is_amd or machine.vector_bits < 512:
        return copies // 2 if sum(node.op in ("mul", "fma") for node in usual) <= 2 else 0
    counts = Counter(node.op for node in usual if node.op not in LEAVES and node.op != "bitcast" and not node.rare)
    root, quotient, estimate = _INTEL_CYCLES[512 // lanes]

    def cycles(estimated: int) -> float:
        divider = (copies - estimated) * counts["sqrt"] * root + copies * counts["div"] * quotient
        return max(divider, copies * counts.total() / 2 + estimated * counts["sqrt"] * estimate)

    return min(range(copies + 1), key=cycles)


def root_by_estimate(code: Builder, x: Register, fmt: Format) -> Register:
    """The correctly rounded root, by Newton's steps from the processor's estimate.

    Nothing rests on the estimate. g is right if |x - g**2| < g ulp(g), and where that fails the divider is used.
    """
    fma = partial(code.math, "fma")

    def minus(a: Register) -> Register:
        return a._replace(name=code.let(f"fneg {a}"))

    half, name = splat(x.element, x.lanes, literal(fmt, fmt.encode(0.5))), "ps" if fmt.bits == 32 else "pd"
    every_lane = Register(f"i{x.lanes}", 0, "-1")
    if x.lanes * fmt.bits == 512:
        y = x._replace(name=code.intrinsic(f"llvm.x86.avx512.rsqrt14.{name}.512", x.type, x, x, every_lane))
    else:
        y = x._replace(name=code.intrinsic("llvm.x86.avx.rsqrt.ps.256", x.type, x))
    g, h = code.binary("fmul", x, y), code.binary("fmul", y, half)
    for step in range(fmt.bits // 32):
        r = fma(minus(g), h, half)
        g, h = fma(g, r, g), fma(h, r, h) if step == 0 else h
    g = fma(fma(minus(g), g, x), h, g)
    below = code.binary("sub", code.convert("bitcast", g, f"i{fmt.bits}"), 1)  # under a power of two, ulps are halved
    field = code.binary("sub", code.binary("and", below, fmt.overflow_bits), fmt.mantissa_bits << fmt.mantissa_bits)
    allowed = code.binary("fmul", g, code.convert("bitcast", field, x.element))
    doubt = code.binary("fcmp uge", code.math("fabs", fma(minus(g), g, x)), allowed)
    before = code.block
    with code.when(code.any([doubt])):
        exact, inside = code.math("sqrt", x), code.block
    return g._replace(name=code.let(f"phi {x.type} [{g.name}, %{before}], [{exact.name}, %{inside}]"))
