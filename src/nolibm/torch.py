"""nolibm under PyTorch's own operations. Import this, too, to load a saved program that uses nolibm."""

from collections import Counter as _Counter
from collections.abc import Iterable as _Iterable
from collections.abc import Iterator as _Iterator
from contextlib import AbstractContextManager as _Context
from contextlib import contextmanager as _contextmanager

from nolibm._frontends.program import switches as _switches
from nolibm._frontends.torch import operator as _operator  # noqa: F401 (it defines nolibm::elementwise)
from nolibm._frontends.torch import switch as _switch  # noqa: F401 (it defines the operators of exported programs)
from nolibm._frontends.torch.audit import Audit as _Audit

__all__ = ["audit", "install", "uninstall"]


def install(*, ulp: float = 1, exclude: str | _Iterable[str] = ()) -> _Context[None]:
    """From now on CPU tensors use nolibm's functions, products, sums, norms and attention, in every thread.

    `ulp` is the error bound of each function. At 0.5, one that has no correctly rounded kernel keeps its default,
    and a warning names those. `exclude` names operations that are left to PyTorch. A second call replaces the
    first. Used in a `with` statement, it restores what held before. Worker processes follow the switch.
    Call it while no other thread is inside PyTorch.
    """
    return _switches.turn_on("torch", ulp=ulp, exclude=exclude)


def uninstall() -> None:
    """Give PyTorch its own kernels back. Harmless if not installed."""
    _switches.turn_off("torch")


@_contextmanager
def audit() -> _Iterator[_Counter[str]]:
    """Count this thread's operations that run outside nolibm and whose bits may differ by machine, by ATen's names.

    >>> with nolibm.torch.install(), nolibm.torch.audit() as outside:
    ...     y = torch.eye(2).softmax(-1).cumsum(0)
    >>> dict(outside)
    {'cumsum': 1}
    """
    with _Audit() as mode:
        yield mode.outside
