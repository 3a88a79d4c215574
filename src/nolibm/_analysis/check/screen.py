"""The compiled inner loop of a sweep: count the unremarkable results, and set the others aside for the tally.

It only saves time. Whatever might be a fault, a new maximum or beyond its reference's accuracy is a suspect.
"""

import ctypes
import math
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from nolibm._analysis.check.tally import MAXIMA, Tally
from nolibm._analysis.check.wide import Reference
from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.operations import Evaluator
from nolibm._codegen.llvm.text import RARE_ODDS, Builder, Module, Register, splat, vector_type
from nolibm._core.formats import FLOAT32, FLOAT64, Array
from nolibm._core.ir import Graph, Value, trace, where
from nolibm._core.ir.schedule import schedule
from nolibm._core.locking import COMPILE_LOCK
from nolibm._runtime.kernels import Kernel

LANES = 4
MARGIN = 2.0**-17
"""The error in ULP that the screen grants its reference values."""

_ALL_LANES = (1 << LANES) - 1
_SHIFTER = 1.5 * 2.0**52  # adding it rounds to an integer
_TOTALS = ("error", "special", "wrong", "over", "backward")
_SUSPECT = np.dtype([("position", np.int64), ("lanes", np.int64), ("results", np.float32, LANES)])


class _Findings(NamedTuple):
    """The findings about one result. All but the errors are flags."""

    error: Value
    plain: Value
    """The result is plainly the right one, so it only adds to the sum of the errors. Most results are."""
    ordinary: Value
    """The true value is neither NaN nor beyond overflow."""
    special: Value
    """The result is NaN for NaN, or an infinity of the right sign beyond overflow."""
    counted: Value
    """The result is unremarkable, though it may be wrongly rounded or over the bound."""
    counted_error: Value
    wrong: Value
    over: Value
    backward: Value
    """The results step one way while the true values step the other."""


def _judge(t: Value, t_before: Value, result: Value, result_before: Value, limits: SimpleNamespace) -> _Findings:
    """Judges a float32 result against its float64 true value t, given those of the input before it too."""
    y, size = result.cast(FLOAT64), abs(t)
    normal = where(size < limits.smallest_normal, limits.smallest_normal, size)
    ulp = (normal.bits & FLOAT64.overflow_bits).bitcast(FLOAT64) * limits.ulp_of_one
    per_ulp = (2 * FLOAT64.encode(1) - ulp.bits).bitcast(FLOAT64)  # exact, since ulp is a power of two
    gap = abs(y - t)
    error, units = gap * per_ulp, t * per_ulp
    offset = abs(units - (units + _SHIFTER - _SHIFTER))  # from t to the nearest float
    allowed = limits.bound_ulp * ulp + limits.bound_abs + limits.bound_rel * size
    same_sign = (y.signed_bits ^ t.signed_bits) >= 0
    wrong = error > limits.near_tie
    trusted = (size >= limits.least) & (size <= limits.most)

    # A result is counted if it is no new maximum,
    counted = (error <= limits.max_ulp) & (gap <= limits.max_abs)
    counted &= (gap <= limits.max_rel * normal) & (gap <= limits.used * allowed)
    # if the reference is trusted here, and decides both the rounding and the bound,
    counted &= trusted & (offset < limits.near_tie) & (abs(allowed - gap) > MARGIN * ulp)
    # and if it is in range, and no missed exact case, flushed result or lost sign.
    counted &= (y >= limits.low) & (y <= limits.high)
    counted &= (where(y == 0, 0, offset) > limits.near_exact) | (~wrong & same_sign)
    return _Findings(
        error,
        plain=(error <= limits.plain_error) & (gap <= limits.max_abs) & trusted & same_sign,
        ordinary=size < limits.overflow,
        special=((t != t) & (y != y)) | ((abs(y) == math.inf) & (size >= limits.overflow) & same_sign),
        counted=counted,
        counted_error=where(counted, error, 0),
        wrong=counted & wrong,
        over=counted & (gap > allowed),
        backward=(t - t_before) * (result - result_before).cast(FLOAT64) < 0,
    )


def _load(code: Builder, pointer: str, element: str, index: int) -> Register:
    address = code.offset(pointer, element, index)
    return Register(element, LANES, code.let(f"load {vector_type(element, LANES)}, ptr {address}, align 4"))


def _bits(code: Builder, flags: Register) -> Register:
    """Returns an i64 that has a bit for each lane."""
    return code.convert("zext", code.convert("bitcast", flags, f"i{LANES}", 0), "i64")


def _write_loop(code: Builder, graph: Graph) -> None:
    """Writes the loop around the graph of `_judge`. Each finding is computed only in the block that needs it."""

    def find(name: str) -> Register:
        node = graph.outputs[_Findings._fields.index(name)]
        evaluator.run(schedule(graph, [node]))
        return evaluator.values[0][node]

    def add_to_total(name: str, amount: Register) -> None:
        total = code.offset("%totals", amount.type, _TOTALS.index(name))
        code.do(f"store {code.binary('fadd', _load(code, total, 'double', 0), amount)}, ptr {total}, align 8")

    def count(name: str) -> None:
        add_to_total(name, code.select(find(name), splat("double", LANES, "1.0"), zeros))

    zeros = splat("double", LANES, "0.0")
    limits = [_load(code, "%limits", "double", LANES * k) for k in range(len(graph.input_types) - 4)]
    code.do("br label %loop")

    code.start("loop")
    code.do("%i = phi i64 [0, %entry], [%i.next, %next]")
    code.do("%found = phi i64 [%known, %entry], [%found.next, %next]")
    code.do("%after_plain = phi i64 [1, %entry], [%last_plain, %next]")
    code.do(f"%sum = phi {zeros.type} [{zeros.name}, %entry], [%sum.next, %next]")
    arrays = {kind: code.offset(array, kind, "%i") for kind, array in (("double", "%ts"), ("float", "%ys"))}
    t, t_before, y, y_before = (_load(code, at, kind, k) for kind, at in arrays.items() for k in (0, -1))
    evaluator = Evaluator(code, graph, host(), [[t, t_before, y, y_before, *limits]])
    error, plain = find("error"), _bits(code, find("plain"))
    code.do(f"%last_plain = lshr {plain}, {LANES - 1}")
    # Plain results that follow a plain one cannot step backward.
    code.do(f"%plain = add {plain}, %after_plain")
    code.branch(code.let(f"icmp ne i64 %plain, {1 << LANES}"), "sort", "next", odds=RARE_ODDS)

    code.start("sort")
    code.do(f"br i1 {code.any([find('ordinary')])}, label %measure, label %special")

    code.start("measure")
    counted, counted_error = _bits(code, find("counted")), find("counted_error")
    for name in ("wrong", "over", "backward"):
        count(name)
    code.do(f"br i1 {code.binary('icmp eq', counted, _ALL_LANES).name}, label %next, label %special")

    code.start("special")
    code.do(f"%counted = phi i64 [0, %sort], [{counted.name}, %measure]")
    code.do(f"%kept = phi {zeros.type} [{zeros.name}, %sort], [{counted_error.name}, %measure]")
    count("special")
    code.do(f"%settled = or {_bits(code, find('special'))}, %counted")
    code.do(f"%lanes = xor i64 %settled, {_ALL_LANES}")
    # The entry is always written, but it is kept only if there is a suspect.
    entry = code.offset("%suspects", f"[{_SUSPECT.itemsize} x i8]", "%found")
    for k, field in enumerate([f"i64 {code.let('add i64 %first, %i')}", "i64 %lanes", y]):
        code.do(f"store {field}, ptr {code.offset(entry, 'i64', k)}, align 8")
    code.do(f"%found.more = add i64 %found, {code.smaller('%lanes', 1)}")
    code.do("br label %next")

    code.start("next")
    code.do("%found.next = phi i64 [%found, %loop], [%found, %measure], [%found.more, %special]")
    code.do(f"%added = phi {zeros.type} [{error.name}, %loop], [{counted_error.name}, %measure], [%kept, %special]")
    code.do(f"%sum.next = fadd {zeros.type} %sum, %added")
    code.do(f"%i.next = add i64 %i, {LANES}")
    code.do(f"br i1 {code.let('icmp ult i64 %i.next, %length')}, label %loop, label %end")

    code.start("end")
    add_to_total("error", zeros._replace(name="%sum.next"))
    code.do("ret i64 %found.next")


@cache
def _compiled(names: tuple[str, ...]) -> Callable[..., int]:
    """Returns the loop for limits of these names. The caller holds LLVM's lock, so that there is only one."""

    def body(t: Value, t_before: Value, y: Value, y_before: Value, *limits: Value) -> _Findings:
        return _judge(t, t_before, y, y_before, SimpleNamespace(**dict(zip(names, limits, strict=True))))

    graph = trace("screen", body, [FLOAT64, FLOAT64, FLOAT32, FLOAT32, *(FLOAT64 for _ in names)])
    parameters = "ptr %ts, ptr %ys, i64 %length, i64 %first, ptr %limits, ptr %totals, ptr %suspects, i64 %known"
    module = Module(host().triple, "nounwind")
    _write_loop(module.function(f"i64 @screen({parameters})"), graph)
    return Kernel.of_text(module, "screen").function(ctypes.c_int64, *[ctypes.c_int64] * 8)


class Screen:
    """Screens up to `capacity` results against one reference, by the maxima that the tally holds at the start."""

    def __init__(self, tally: Tally, reference: Reference, trusted: tuple[float, float], capacity: int) -> None:
        fmt, bound = tally.fmt, tally.bound
        low, high = tally.range(reference)
        grace = 1 + 2.0**-30  # equal errors must not all count as new maxima
        # An error of e ULP is a relative error of at most e * 2**-mantissa_bits.
        plain_error = min(0.5 - MARGIN, tally.max_ulp, tally.max_rel * 2.0**fmt.mantissa_bits)
        limits = {
            "plain_error": -1 if bound.ulp is None else plain_error,
            "smallest_normal": fmt.smallest_normal,
            "ulp_of_one": 2.0**-fmt.mantissa_bits,
            "least": trusted[0],
            "most": min(trusted[1], fmt.largest),
            "overflow": math.ldexp(1.0, fmt.emax + 1),
            "near_tie": 0.5 - MARGIN,
            "near_exact": -1 if bound.ulp is None else MARGIN,
            "low": low,
            "high": high,
            **{name: getattr(tally, name) * grace for name in MAXIMA},
            "used": tally.worst_cases[0][0] * grace if tally.worst_cases else 0,
            "bound_ulp": bound.ulp or 0,
            "bound_abs": 0 if bound.ulp else (bound.atol or 0) + fmt.smallest,
            "bound_rel": bound.rtol or 0,
        }
        self._tally = tally
        self._limits = np.repeat(np.array(list(limits.values()), dtype=np.float64), LANES)
        self._totals = np.zeros((len(_TOTALS), LANES))
        self._suspects = np.empty(capacity // LANES + 1, _SUSPECT)
        self._addresses = [array.ctypes.data for array in (self._limits, self._totals, self._suspects)]
        with COMPILE_LOCK:
            self._loop = _compiled(tuple(limits))
        self._seen = self._found = 0

    def run(self, true_values: int, results: int, length: int) -> None:
        """Screens a chunk, given the addresses of its float64 true values and float32 results.

        Each array has a NaN just before it.
        """
        self._found = self._loop(true_values, results, length, self._seen, *self._addresses, self._found)
        self._seen += length

    def finish(self) -> tuple[Array, Array]:
        """Add the counts to the tally. Returns the suspects: their positions among all that was run, and results."""
        entries = self._suspects[: self._found]
        row, lane = np.nonzero(entries["lanes"][:, None] >> np.arange(LANES) & 1)
        totals = dict(zip(_TOTALS, self._totals.sum(axis=1).tolist(), strict=True))
        tally, counted = self._tally, self._seen - len(row)
        tally.results += counted
        tally.finite += counted - int(totals["special"])
        tally.sum_ulp += totals["error"]
        tally.misrounded += int(totals["wrong"])
        tally.count("over_bound", int(totals["over"]))
        tally.count("monotonicity_breaks", int(totals["backward"]))
        return entries["position"][row] + lane, entries["results"][row, lane]
