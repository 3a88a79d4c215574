"""Dividing a loop's body into stages, between which its calls of helpers can be made for many passes at once."""

from typing import NamedTuple

from tinygrad.dtype import AddrSpace, dtypes
from tinygrad.uop.ops import Ops, UOp

from nolibm._frontends.tinygrad.helpers import is_helper_call

# An order that these UOps state with their other sources is kept anyway, since one stage makes all uses of an array.
_DATA_SOURCES = {Ops.AFTER: 1, Ops.RANGE: 1, Ops.END: 0, Ops.GROUP: 0}


class Plan(NamedTuple):
    stages: list[list[UOp]]
    calls: list[list[list[UOp]]]  # those that follow each stage, grouped by their helper
    kept: set[UOp]  # the values that pass from one stage to a later one


def plan_stages(body: list[list[UOp]], *, independent: bool) -> Plan | None:
    """There is no plan if a call needs what an earlier pass has made from a call's result.

    `independent` says that tinygrad may run the passes in any order, so none reads what another writes to a tensor.
    """
    home = {u: k for k, statement in enumerate(body) for u in statement}
    needs = [
        {home[s] for u in statement for s in u.src[: _DATA_SOURCES.get(u.op)] if s in home} - {k}
        for k, statement in enumerate(body)
    ]
    written = {u.src[0].buf_uop for u in home if u.op is Ops.STORE}
    arrays = [{u.src[0].buf_uop for u in statement if _is_ordered(u, written, independent)} for statement in body]
    calls = [k for k, statement in enumerate(body) if is_helper_call(statement[0])]
    if (earliest := _earliest_stages(needs, arrays, calls)) is None:
        return None

    plan, done = Plan([], [], set()), set(calls)
    for stage in range(max(earliest[k] for k in calls) + 2):
        due = [k for k in calls if earliest[k] == stage]
        pending = [k for k in range(len(body)) if arrays[k] and earliest[k] == stage]
        pending += (need for k in due for need in needs[k])
        needed = set()
        while pending:
            if (k := pending.pop()) in done:
                plan.kept.add(body[k][0])
            elif k not in needed:
                needed.add(k)
                pending += needs[k]
        done |= {k for k in needed if arrays[k] or _is_computed_float(body[k][0])}
        groups: dict[str, list[UOp]] = {}
        for k in due:
            groups.setdefault(body[k][0].arg, []).append(body[k][0])
        plan.stages.append([u for k in sorted(needed) for u in body[k]])
        plan.calls.append(list(groups.values()))
    plan.kept.difference_update(body[k][0] for k in calls)
    return plan if all(u.max_numel() == 1 for u in plan.kept) else None


def _is_ordered(u: UOp, written: set[UOp], independent: bool) -> bool:
    """Whether it is a store, or a load whose value depends on when it is made."""
    if u.op is not Ops.LOAD or u.src[0].buf_uop not in written:
        return u.op is Ops.STORE
    return not (independent and u.src[0].src[0].op is Ops.PARAM)


def _is_computed_float(u: UOp) -> bool:
    """Indices and loads are made again by each stage. A float is not, since clang might contract it in another way."""
    return (
        dtypes.is_float(u.dtype)
        and u.op not in (Ops.LOAD, Ops.INDEX, Ops.SHRINK, Ops.AFTER, Ops.STACK)
        and (u.addrspace in (AddrSpace.ALU, None))
    )


def _earliest_stages(needs: list[set[int]], arrays: list[set[UOp]], calls: list[int]) -> list[int] | None:
    """A statement comes after the calls that it needs, and shares its stage with the other users of its arrays.

    Tensors are written last, so that any stage may load them again.
    """
    stages, of_array, is_call = [0] * len(needs), dict.fromkeys(set().union(*arrays), 0), set(calls).__contains__
    while True:
        before, last = list(stages), max(stages[k] for k in calls) + 1
        if last > len(calls):
            return None
        for k, used in enumerate(arrays):
            shared = (last if array.op is Ops.PARAM else of_array[array] for array in used)
            stages[k] = max([stages[k], *shared, *(stages[need] + is_call(need) for need in needs[k])])
            of_array.update(dict.fromkeys(used, stages[k]))
        if stages == before:
            return stages
