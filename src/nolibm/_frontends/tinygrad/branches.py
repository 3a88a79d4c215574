"""Rare paths as branches.

tinygrad's graphs cannot branch, but its renderers can. So a rare path is first a node that takes the values of both
arms, and after the kernel has been put in order, whatever only the rare arm needs moves behind an IF.
"""

from collections.abc import Iterable, Sequence

from tinygrad.dtype import dtypes
from tinygrad.uop.ops import GroupOp, Ops, UOp

from nolibm._frontends.tinygrad.listing import Listing, is_constant

_FORK, _MERGE = "nolibm:fork", "nolibm:merge:"
_PURE = {*GroupOp.ALU, Ops.CAST, Ops.BITCAST, Ops.CUSTOM}


def fork(condition: UOp, usual: Sequence[UOp], repaired: Sequence[UOp]) -> list[UOp]:
    """The repaired values where the condition holds, and the usual ones elsewhere."""
    both = UOp(Ops.CUSTOM, dtypes.bool, (condition, *usual, *repaired), arg=_FORK)
    return [UOp(Ops.CUSTOM, x.dtype, (both,), arg=f"{_MERGE}{k}") for k, x in enumerate(usual)]


def _is_fork(u: UOp) -> bool:
    return u.op is Ops.CUSTOM and u.arg == _FORK


def _arms(u: UOp) -> tuple[Sequence[UOp], Sequence[UOp]]:
    """The sources that a UOp always needs, and those that only its rare arm does."""
    middle = len(u.src) // 2 + 1 if _is_fork(u) else len(u.src)
    return u.src[:middle], u.src[middle:]


def write_branches(uops: list[UOp]) -> list[UOp]:
    if not any(map(_is_fork, uops)):
        return uops
    writer, used = _Writer(uops), {source for u in uops for source in u.src}
    writer.compute((u for u in uops if u.op not in _PURE or u not in used or is_constant(u)), {}, None)
    return writer.listing.finish(writer.lines)


class _Writer:
    def __init__(self, uops: list[UOp]) -> None:
        self.listing, self.order = Listing(uops), {u: k for k, u in enumerate(uops)}
        self.lines: list[UOp] = []
        self.variables: dict[UOp, list[UOp]] = {}  # for each fork, where its latest copy leaves its results

    def compute(self, roots: Iterable[UOp], values: dict[UOp, UOp], tag: int | None) -> None:
        """Write what the roots need and `values` lacks. A UOp that two rare arms need is written in both."""
        needed, pending = set(), list(roots)
        while pending:
            if (u := pending.pop()) not in needed and u not in values and u in self.order:
                needed.add(u)
                pending += _arms(u)[0]
        for u in sorted(needed, key=self.order.__getitem__):
            if _is_fork(u):
                values[u] = self._branch(u, values)
                continue
            if u.op is Ops.CUSTOM and u.arg.startswith(_MERGE):
                values[u] = self.variables[u.src[0]][int(u.arg.removeprefix(_MERGE))].load(tag=tag)
            else:
                values[u] = self.listing.copy(u, values, u.tag if tag is None else tag)
            self.lines.append(values[u])

    def _branch(self, u: UOp, values: dict[UOp, UOp]) -> UOp:
        (condition, *usual), repaired = _arms(u)
        listing, tag, inside = self.listing, self.listing.tag(), dict(values)
        variables = [listing.declare(listing.array(x.dtype, 1).index(listing.constant(0))) for x in usual]
        head = UOp(Ops.IF, src=(values[condition],), tag=tag)
        self.lines += [*(variable.store(values[x]) for variable, x in zip(variables, usual, strict=True)), head]
        self.compute(repaired, inside, tag)
        self.lines += [variable.store(inside[x], tag=tag) for variable, x in zip(variables, repaired, strict=True)]
        self.lines.append(UOp(Ops.ENDIF, src=(head,)))
        self.variables[u] = variables
        return head
