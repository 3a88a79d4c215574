"""The compiled inner loop of a sweep: count the unremarkable results, and set the others aside for the tally.

It only saves time. Whatever might be a fault, a new maximum or beyond its reference's accuracy is a suspect.
"""

import ctypes
import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from nolibm._analysis.check.tally import Tally
from nolibm._analysis.check.wide import Reference
from nolibm._codegen.llvm.jit import load
from nolibm._codegen.llvm.machine import host
from nolibm._core.formats import Array
from nolibm._core.locking import COMPILE_LOCK

LANES = 4
MARGIN = 2.0**-17
"""The error in ULP that the screen grants its reference values."""

_LIMITS = (
    "plain_error", "ulp_of_one", "smallest_normal", "least", "most", "overflow", "near_tie", "near_exact",
    "low", "high", "max_ulp", "max_abs", "max_rel", "used", "bound_ulp", "bound_abs", "bound_rel", "margin",
)  # fmt: skip

# V is a vector of doubles, M of flags and W of 64-bit integers. t is the true value and y the result.
_SOURCE = """
attributes #0 = { nounwind }
define i64 @screen(ptr %ts, ptr %ys, i64 %length, i64 %first, ptr %limits, ptr %totals, ptr %suspects, i64 %known) #0 {
start:
  LOAD_LIMITS
  br label %loop
loop:
  %i = phi i64 [0, %start], [%i.next, %next]
  %after_right = phi i8 [16, %start], [%last_right, %next]
  %found = phi i64 [%known, %start], [%found.next, %next]
  %sum = phi V [zeroinitializer, %start], [%sum.next, %next]
  %specials = phi W [zeroinitializer, %start], [%specials.next, %next]
  %wrongs = phi W [zeroinitializer, %start], [%wrongs.next, %next]
  %overs = phi W [zeroinitializer, %start], [%overs.next, %next]
  %breaks = phi W [zeroinitializer, %start], [%breaks.next, %next]
  %t.at = getelementptr double, ptr %ts, i64 %i
  %y.at = getelementptr float, ptr %ys, i64 %i
  %t = load V, ptr %t.at, align 8
  %y.narrow = load <4 x float>, ptr %y.at, align 4
  %y = fpext <4 x float> %y.narrow to V
  %size = call V @llvm.fabs.v4f64(V %t)
  %y.bits = bitcast V %y to W
  %t.bits = bitcast V %t to W
  ; The spacing of the format at t, and the error.
  %subnormal = fcmp olt V %size, %smallest_normal
  %normal = select M %subnormal, V %smallest_normal, V %size
  %normal.bits = bitcast V %normal to W
  %binade.bits = and W %normal.bits, splat (i64 u0x7FF0000000000000)
  %binade = bitcast W %binade.bits to V
  %ulp = fmul V %binade, %ulp_of_one
  %ulp.bits = bitcast V %ulp to W
  %per_ulp.bits = sub W splat (i64 u0x7FE0000000000000), %ulp.bits
  %per_ulp = bitcast W %per_ulp.bits to V
  %gap.signed = fsub V %y, %t
  %gap = call V @llvm.fabs.v4f64(V %gap.signed)
  %error = fmul V %gap, %per_ulp
  %signs = xor W %y.bits, %t.bits
  %same_sign = icmp sge W %signs, zeroinitializer

  ; Most results are plainly the right ones, and follow one that is. They only add to the sum.
  %small = fcmp ole V %error, %plain_error
  %b = fcmp ole V %gap, %max_abs
  %e = fcmp oge V %size, %least
  %f = fcmp ole V %size, %most
  %plainly_right.1 = and M %small, %b
  %plainly_right.2 = and M %e, %f
  %plainly_right.3 = and M %plainly_right.1, %plainly_right.2
  %plainly_right = and M %plainly_right.3, %same_sign
  %plainly_right.mask = bitcast M %plainly_right to i4
  %plainly_right.lanes = zext i4 %plainly_right.mask to i8
  %last_right = shl i8 %plainly_right.lanes, 1
  %before = and i8 %after_right, 16
  %plainly_right.five = or i8 %plainly_right.lanes, %before
  %sum.plainly_right = fadd V %sum, %error
  %all_plainly_right = icmp eq i8 %plainly_right.five, 31
  br i1 %all_plainly_right, label %next, label %sort, !prof !0

sort:
  %ordinary = fcmp olt V %size, %overflow
  %ordinary.mask = bitcast M %ordinary to i4
  %none = icmp eq i4 %ordinary.mask, 0
  br i1 %none, label %special, label %measure

measure:
  ; The distance from t to the nearest float.
  %units = fmul V %t, %per_ulp
  %shifted = fadd V %units, splat (double 0x4338000000000000)
  %whole = fsub V %shifted, splat (double 0x4338000000000000)
  %offset.signed = fsub V %units, %whole
  %offset = call V @llvm.fabs.v4f64(V %offset.signed)
  %wrong = fcmp ogt V %error, %near_tie

  ; What the bound allows.
  %allowed.ulp = fmul V %bound_ulp, %ulp
  %allowed.rel = fmul V %bound_rel, %size
  %allowed.part = fadd V %allowed.ulp, %bound_abs
  %allowed = fadd V %allowed.part, %allowed.rel
  %over = fcmp ogt V %gap, %allowed
  %slack.signed = fsub V %allowed, %gap
  %slack = call V @llvm.fabs.v4f64(V %slack.signed)
  %doubt = fmul V %margin, %ulp

  ; No new maximum.
  %known.rel = fmul V %max_rel, %normal
  %known.used = fmul V %used, %allowed
  %a = fcmp ole V %error, %max_ulp
  %c = fcmp ole V %gap, %known.rel
  %d = fcmp ole V %gap, %known.used
  ; The reference is trusted here, and decides both the rounding and the bound.
  %g = fcmp olt V %offset, %near_tie
  %h = fcmp ogt V %slack, %doubt
  ; In range, and no missed exact case, flushed result or lost sign.
  %j = fcmp oge V %y, %low
  %k = fcmp ole V %y, %high
  %is_zero = fcmp oeq V %y, zeroinitializer
  %offset.if = select M %is_zero, V zeroinitializer, V %offset
  %inexact = fcmp ogt V %offset.if, %near_exact
  %not_wrong = xor M %wrong, splat (i1 true)
  %right = and M %not_wrong, %same_sign
  %l = or M %inexact, %right
  CONJOIN

  %error.counted = select M %counted, V %error, V zeroinitializer
  %sum.more = fadd V %sum, %error.counted
  %wrong.counted = and M %wrong, %counted
  %wrong.ones = sext M %wrong.counted to W
  %wrongs.more = sub W %wrongs, %wrong.ones
  %over.counted = and M %over, %counted
  %over.ones = sext M %over.counted to W
  %overs.more = sub W %overs, %over.ones

  ; The results step one way while the true values step the other.
  %t.before.at = getelementptr double, ptr %t.at, i64 -1
  %y.before.at = getelementptr float, ptr %y.at, i64 -1
  %t.before = load V, ptr %t.before.at, align 8
  %y.before = load <4 x float>, ptr %y.before.at, align 4
  %y.step.narrow = fsub <4 x float> %y.narrow, %y.before
  %y.step = fpext <4 x float> %y.step.narrow to V
  %t.step = fsub V %t, %t.before
  %agreement = fmul V %t.step, %y.step
  %break = fcmp olt V %agreement, zeroinitializer
  %break.ones = sext M %break to W
  %breaks.more = sub W %breaks, %break.ones
  %counted.mask = bitcast M %counted to i4
  %all = icmp eq i4 %counted.mask, -1
  br i1 %all, label %next, label %special

special:
  ; NaN for NaN, or an infinity of the right sign beyond overflow.
  %done = phi M [zeroinitializer, %sort], [%counted, %measure]
  %sum.kept = phi V [%sum, %sort], [%sum.more, %measure]
  %wrongs.kept = phi W [%wrongs, %sort], [%wrongs.more, %measure]
  %overs.kept = phi W [%overs, %sort], [%overs.more, %measure]
  %breaks.kept = phi W [%breaks, %sort], [%breaks.more, %measure]
  %t.nan = fcmp uno V %t, %t
  %y.nan = fcmp uno V %y, %y
  %nan = and M %t.nan, %y.nan
  %y.size = call V @llvm.fabs.v4f64(V %y)
  %y.infinite = fcmp oeq V %y.size, splat (double 0x7FF0000000000000)
  %beyond = fcmp oge V %size, %overflow
  %infinite.either = and M %y.infinite, %beyond
  %infinite = and M %infinite.either, %same_sign
  %fine = or M %nan, %infinite
  %fine.ones = sext M %fine to W
  %specials.more = sub W %specials, %fine.ones
  ; Write the position, the suspect lanes and the results. The entry is kept only if there is a suspect.
  %settled = or M %fine, %done
  %suspect = xor M %settled, splat (i1 true)
  %suspect.mask = bitcast M %suspect to i4
  %lanes = zext i4 %suspect.mask to i64
  %position = add i64 %first, %i
  %entry.at = getelementptr {i64, i64, [4 x float]}, ptr %suspects, i64 %found
  %lanes.at = getelementptr i64, ptr %entry.at, i64 1
  %results.at = getelementptr i64, ptr %entry.at, i64 2
  store i64 %position, ptr %entry.at
  store i64 %lanes, ptr %lanes.at
  store <4 x float> %y.narrow, ptr %results.at, align 4
  %any = icmp ne i64 %lanes, 0
  %one = zext i1 %any to i64
  %found.more = add i64 %found, %one
  br label %next

next:
  %found.next = phi i64 [%found, %loop], [%found, %measure], [%found.more, %special]
  %specials.next = phi W [%specials, %loop], [%specials, %measure], [%specials.more, %special]
  %sum.next = phi V [%sum.plainly_right, %loop], [%sum.more, %measure], [%sum.kept, %special]
  %wrongs.next = phi W [%wrongs, %loop], [%wrongs.more, %measure], [%wrongs.kept, %special]
  %overs.next = phi W [%overs, %loop], [%overs.more, %measure], [%overs.kept, %special]
  %breaks.next = phi W [%breaks, %loop], [%breaks.more, %measure], [%breaks.kept, %special]
  %i.next = add i64 %i, 4
  %more = icmp ult i64 %i.next, %length
  br i1 %more, label %loop, label %end
end:
  %sum.total = bitcast V %sum.next to V
  %specials.total = sitofp W %specials.next to V
  %wrongs.total = sitofp W %wrongs.next to V
  %overs.total = sitofp W %overs.next to V
  %breaks.total = sitofp W %breaks.next to V
  ADD_TOTALS
  ret i64 %found.next
}
declare V @llvm.fabs.v4f64(V)
!0 = !{!"branch_weights", i32 10, i32 1}
"""
_TOTALS = ("sum", "specials", "wrongs", "overs", "breaks")
_SUSPECT = np.dtype([("position", np.int64), ("lanes", np.int64), ("results", np.float32, LANES)])


def _source() -> str:
    limits = [
        f"%{name}.at = getelementptr V, ptr %limits, i64 {i}\n%{name} = load V, ptr %{name}.at, align 8"
        for i, name in enumerate(_LIMITS)
    ]
    tests = "abcdefghjkl"
    partial = ["a", *(f"all.{test}" for test in tests[1:-1]), "counted"]
    conjunction = [f"%{partial[i + 1]} = and M %{partial[i]}, %{test}" for i, test in enumerate(tests[1:])]
    totals = [
        f"%{name}.at = getelementptr V, ptr %totals, i64 {i}\n%{name}.old = load V, ptr %{name}.at, align 8\n"
        f"%{name}.new = fadd V %{name}.old, %{name}.total\nstore V %{name}.new, ptr %{name}.at, align 8"
        for i, name in enumerate(_TOTALS)
    ]
    source = _SOURCE
    for mark, lines in (("LOAD_LIMITS", limits), ("CONJOIN", conjunction), ("ADD_TOTALS", totals)):
        source = source.replace(mark, "\n".join(lines))
    return re.sub(r"\b[VMW]\b", lambda m: {"V": "<4 x double>", "M": "<4 x i1>", "W": "<4 x i64>"}[m[0]], source)


@cache
def _compiled() -> tuple[Callable[..., int], Any]:
    """Returns the loop, and the code that it runs. The caller holds LLVM's lock, so that there is only one."""
    code = load(_source(), "screen", host())
    return ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 8)(code.address), code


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
            **{name: getattr(tally, name) * grace for name in ("max_ulp", "max_abs", "max_rel")},
            "used": tally.worst_cases[0][0] * grace if tally.worst_cases else 0,
            "bound_ulp": bound.ulp or 0,
            "bound_abs": 0 if bound.ulp else (bound.atol or 0) + fmt.smallest,
            "bound_rel": bound.rtol or 0,
            "margin": MARGIN,
        }
        self._tally = tally
        self._limits = np.repeat(np.array([limits[name] for name in _LIMITS], dtype=np.float64), LANES)
        self._totals = np.zeros((len(_TOTALS), LANES))
        self._suspects = np.empty(capacity // LANES + 1, _SUSPECT)
        self._addresses = [array.ctypes.data for array in (self._limits, self._totals, self._suspects)]
        with COMPILE_LOCK:
            self._loop = _compiled()[0]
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
        tally.finite += counted - int(totals["specials"])
        tally.sum_ulp += totals["sum"]
        tally.misrounded += int(totals["wrongs"])
        tally.count("over_bound", int(totals["overs"]))
        tally.count("monotonicity_breaks", int(totals["breaks"]))
        return entries["position"][row] + lane, entries["results"][row, lane]
