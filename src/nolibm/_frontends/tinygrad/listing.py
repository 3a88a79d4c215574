"""A kernel as the list of UOps that a renderer takes, in which a loop or a branch lies between two of them."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count

from tinygrad.dtype import AddrSpace, DType, dtypes
from tinygrad.uop.ops import Ops, UOp

_OWNER = "nolibm"
_DEPTH = {Ops.RANGE: 1, Ops.IF: 1, Ops.END: -1, Ops.ENDIF: -1}


def statements(uops: Iterable[UOp]) -> Iterator[list[UOp]]:
    """Group a list into single UOps, whole loops and whole branches."""
    depth, statement = 0, []
    for u in uops:
        statement.append(u)
        if not (depth := depth + _DEPTH.get(u.op, 0)):
            yield statement
            statement = []


def is_constant(u: UOp) -> bool:
    return u.op is Ops.CONST or (u.op is Ops.CAST and u.src[0].op is Ops.CONST)


def own_text(dtype: DType, template: str, *operands: UOp, definition: str = "") -> UOp:
    """A UOp that is rendered from a template of ours. Its tag carries any definition that the kernel then needs."""
    return UOp(Ops.CUSTOM, dtype, operands, template, (_OWNER, definition))


def definition_of(u: UOp) -> str | None:
    """The definition that `own_text` was given, or None for any other UOp."""
    return u.tag[1] if isinstance(u.tag, tuple) and u.tag[0] == _OWNER else None


class Listing:
    """It makes the UOps that a pass adds to a kernel, and holds those that must stand at the kernel's top."""

    def __init__(self, uops: list[UOp]) -> None:
        self._top = dict.fromkeys(u for u in uops if is_constant(u) or u.op is Ops.PARAM)
        self._slots = count(max((u.arg.slot + 1 for u in uops if u.op is Ops.BUFFER), default=0))
        self._tags = count()

    def declare(self, u: UOp) -> UOp:
        self._top.update(dict.fromkeys(u.toposort()))
        return u

    def constant(self, value: int, dtype: DType = dtypes.int32) -> UOp:
        return self.declare(UOp.cconst(value, dtype))

    def array(self, dtype: DType, size: int) -> UOp:
        return self.declare(UOp.placeholder((size,), dtype, next(self._slots), AddrSpace.REG))

    def tag(self) -> int:
        """tinygrad keeps only one of equal UOps, and a renderer gives it one name. So each copy needs its own tag."""
        return next(self._tags)

    def copy(self, u: UOp, values: Mapping[UOp, UOp], tag: int | None) -> UOp:
        """The UOp on the new values of its sources."""
        if u in self._top:
            return u
        return u.replace(src=tuple(values.get(source, source) for source in u.src), tag=tag)

    def finish(self, uops: list[UOp]) -> list[UOp]:
        return [*self._top, *(u for u in uops if u not in self._top)]
