"""Splitting a CPU kernel's loops round its calls of helpers, so that each call takes some hundreds of elements.

    for i < n:                          for each batch of passes:
        y[i] = exp(x[i] - m) / s            for j in the batch: arguments[j] = x[j] - m
                                            exp(arguments, results, size)
                                            for j in the batch: y[j] = results[j] / s

The loops of a batch are its stages. A call whose argument needs another call's result comes a stage later. No sum
changes its order, and tinygrad's own choice of loops stands, whatever their length.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from tinygrad.dtype import dtypes
from tinygrad.uop.ops import AxisType, Ops, UOp

from nolibm._codegen.llvm.loops import PADDING
from nolibm._frontends.tinygrad.helpers import is_helper_call, run
from nolibm._frontends.tinygrad.listing import Listing, definition_of, statements
from nolibm._frontends.tinygrad.stages import Plan, plan_stages

_BATCH = 256  # elements for one call; fewer pay more for the call, and more overlap less with the wait for memory
_STORED = 4096  # values in all the arrays of one loop, which must stay in the first-level cache
_SHORT = 24  # elements; an inner loop with fewer is unrolled, so that its calls join those of the loop around it
_ADDRESSING = (Ops.ADD, Ops.MUL, Ops.SHL, Ops.INDEX, Ops.SHRINK)


def write_batches(uops: list[UOp]) -> list[UOp]:
    if not any(map(is_helper_call, uops)):
        return uops
    listing = Listing(uops)
    if not any(map(_has_hidden_effects, uops)):
        uops = _block(listing, uops, nested=False)
    return listing.finish(list(_call_singly(listing, uops)))


def _has_hidden_effects(u: UOp) -> bool:
    """Only a user's own kernel has these."""
    is_foreign_text = u.op in (Ops.CUSTOM, Ops.CUSTOMI) and definition_of(u) is None
    is_open_loop = u.op is Ops.RANGE and u.dtype == dtypes.void
    return is_foreign_text or is_open_loop or u.op in (Ops.CALL, Ops.BARRIER) or (u.op is Ops.PARAM and u.arg.volatile)


def _block(listing: Listing, uops: list[UOp], *, nested: bool) -> list[UOp]:
    lines: list[UOp] = []
    for statement in statements(uops):
        head, body, end = statement[0], statement[1:-1], statement[-1]
        if head.op is not Ops.RANGE or not any(map(is_helper_call, body)):
            lines += statement
            continue
        inner = list(statements(_block(listing, body, nested=True)))
        calls, bound = sum(is_helper_call(each[0]) for each in inner), head.src[0]
        is_innermost = all(each[0].op is not Ops.RANGE for each in inner)
        if nested and is_innermost and bound.vmin == bound.vmax and 0 < calls * bound.vmax < _SHORT:
            lines += _unrolled(listing, head, list(chain(*inner)))
        elif calls and (plan := plan_stages(inner, independent=head.arg[-1] is AxisType.WEAK)):
            lines += _Batch(listing, head, plan).write()
        else:
            lines += [head, *chain(*inner), end]
    return lines


def _unrolled(listing: Listing, head: UOp, body: list[UOp]) -> Iterator[UOp]:
    for k in range(head.vmax + 1):
        values, tag = {head: listing.constant(k, head.dtype)}, listing.tag()
        for u in body:
            values[u] = listing.copy(u, values, tag)
            yield values[u]


def _call_singly(listing: Listing, uops: list[UOp]) -> Iterator[UOp]:
    """The calls that are left lie outside any loop, or in one whose passes depend on each other through them."""
    values: dict[UOp, UOp] = {}
    for u in uops:
        values[u] = listing.copy(u, values, u.tag)
        if is_helper_call(u):
            places = [listing.array(u.dtype, 1 + PADDING).index(listing.constant(0)) for _ in range(len(u.src) + 1)]
            yield from places
            yield from (place.store(x) for place, x in zip(places, values[u].src, strict=False))
            yield run(u, places, listing.constant(1), places[-1:] * 2)
            values[u] = places[-1].load()
        yield values[u]


class _Place(NamedTuple):
    """Pass j of a batch has its value at `array[j * lanes + lane]`."""

    array: UOp
    lanes: int
    lane: int


@dataclass
class _Batch:
    listing: Listing
    head: UOp
    plan: Plan

    def __post_init__(self) -> None:
        groups = [group for stage in self.plan.calls for group in stage]
        stored = sum(len(group) * (len(group[0].src) + 1) for group in groups) + len(self.plan.kept)
        self.passes = max(min(_BATCH // max(map(len, groups)), _STORED // stored, self.head.vmax + 1), 1)
        self.lines: list[UOp] = []
        self.prefetched: set[UOp] = set()
        self.places: dict[UOp, _Place] = {}  # of what earlier stages have computed

    def write(self) -> list[UOp]:
        bound, passes = self.head.src[0], self.passes
        if is_fixed := bound.vmin == bound.vmax:
            batch = self._open(self.listing.constant(-(-bound.vmax // passes), bound.dtype), 0)
        else:
            batch = self._open(self._apply(Ops.CDIV, self._apply(Ops.ADD, bound, passes - 1), passes), 0)
        first = self._apply(Ops.MUL, batch, passes)
        if is_fixed and bound.vmax % passes == 0:
            size = self.listing.constant(passes, bound.dtype)
        else:
            left = self._apply(Ops.ADD, bound, self._apply(Ops.MUL, batch, -passes))
            size = self._apply(Ops.WHERE, self._apply(Ops.CMPLT, left, passes), left, passes)
        for number, (stage, calls) in enumerate(zip(self.plan.stages, self.plan.calls, strict=True), 1):
            self._stage(self._open(size, number), first, stage, calls)
        self.lines.append(batch.end(batch))
        return self.lines

    def _stage(self, j: UOp, first: UOp, stage: list[UOp], calls: list[list[UOp]]) -> None:
        """Write the loop over j, and then the calls whose arguments it has stored."""
        listing, tag, values = self.listing, self.listing.tag(), {self.head: self._apply(Ops.ADD, first, j)}

        def store(u: UOp, place: _Place) -> None:
            self._add(self._at(place, j).store(values.get(u, u)))
            if u in self.plan.kept:
                self.places.setdefault(u, place)

        for u in dict.fromkeys(source for user in chain(stage, *calls) for source in user.src):
            if u in self.places:
                values[u] = self._add(self._at(self.places[u], j).load())
        for u in stage:
            values[u] = self._add(listing.copy(u, values, tag))
        arrays = [[self._array(group[0], len(group)) for _ in range(len(group[0].src) + 1)] for group in calls]
        for group, (*arguments, results) in zip(calls, arrays, strict=True):
            for position, array in enumerate(arguments):
                for lane, call in enumerate(group):
                    store(call.src[position], _Place(array, len(group), lane))
            self.places |= {call: _Place(results, len(group), lane) for lane, call in enumerate(group)}
        for u in stage:
            if u in self.plan.kept and u not in self.places:
                store(u, _Place(self._array(u, 1), 1, 0))
        self.lines.append(j.end(j))
        for group, each in zip(calls, arrays, strict=True):
            length = self._apply(Ops.MUL, j.src[0], len(group))
            length = self._add(length.cast(dtypes.int32)) if length.dtype != dtypes.int32 else length
            addresses = [self._add(array.index(listing.constant(0))) for array in each]
            streams = [self._stream(op, first, addresses[-1]) for op in (Ops.LOAD, Ops.STORE)]
            self._add(run(group[0], addresses, length, streams))

    def _stream(self, op: Ops, first: UOp, results: UOp) -> UOp:
        """Where the batch starts to load or to store a tensor, which one call is to prefetch; or else `results`."""
        inside = set(chain(*self.plan.stages, *chain(*self.plan.calls)))
        for access in (u for u in chain(*self.plan.stages) if u.op is op and u not in self.prefetched):
            address = access.src[0]
            if address.src[0].op is not Ops.PARAM or address.dtype != results.dtype:
                continue
            steps = list(address.toposort(inside.__contains__))
            if steps and all(u.op in _ADDRESSING for u in steps):
                self.prefetched.add(access)
                values, tag = {self.head: first}, self.listing.tag()
                for u in steps:
                    values[u] = self._add(self.listing.copy(u, values, tag))
                return values[address]
        return results

    def _array(self, like: UOp, lanes: int) -> UOp:
        return self.listing.array(like.dtype, self.passes * lanes + PADDING)

    def _at(self, place: _Place, j: UOp) -> UOp:
        index = self._apply(Ops.ADD, self._apply(Ops.MUL, j, place.lanes), place.lane)
        return self._add(place.array.index(index))

    def _open(self, bound: UOp, number: int) -> UOp:
        """Start a loop. Its name comes from its `arg`, where tinygrad's own parts of a loop are never negative."""
        *name, kind = self.head.arg
        return self._add(UOp(Ops.RANGE, src=(bound,), arg=(*name, -1 - number, kind)))

    def _apply(self, op: Ops, *operands: UOp | int) -> UOp:
        sources = (self.listing.constant(x, self.head.dtype) if isinstance(x, int) else x for x in operands)
        return self._add(UOp(op, src=tuple(sources), tag=self.listing.tag()))

    def _add(self, u: UOp) -> UOp:
        self.lines.append(u)
        return u
