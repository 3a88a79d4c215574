"""`nolibm.audit()` and `nolibm run --audit`: what ran outside nolibm, and may therefore differ by machine."""

import atexit
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from _nolibm_start import inside
from _nolibm_start.imports import after_import, is_imported
from _nolibm_start.pins import say
from nolibm._core.errors import RequestError
from nolibm._frontends.program import loops
from nolibm._frontends.program.calls import profile
from nolibm._frontends.program.findings import Finding, listeners, report

_UNSEEN = (
    "The audit cannot see what compiled extensions do inside, such as scikit-learn's calls of BLAS, nor code that was "
    "compiled before it began"
)
_UNSEEN_WITHOUT_LIBM = "nor the system's libm under np.random and ** on numbers"

_spies = ExitStack()  # they serve every open audit, in all threads
_whole_process = ExitStack()  # `atexit` alone would not keep it alive, since a forked worker clears that
_this_thread = threading.local()  # `hooks` is the ExitStack of the thread's outermost audit


class Findings(list[Finding]):
    """Each library, operation, file and line once, in the order in which they were met. It prints as a report."""

    def __str__(self) -> str:
        return "\n".join([*map(str, self), _conclusion(len(self))])


@contextmanager
def audit() -> Iterator[Findings]:
    """List what runs outside nolibm and may differ by machine, each as (library, operation, file, line).

    It sees NumPy's and SciPy's transforms, linear algebra and ufuncs, sorts whose order is unspecified, `math`, this
    thread's PyTorch operations, and what JAX, Numba and tinygrad compile. It does not see into compiled extensions,
    np.random, other processes, or the calls of threads that are running already. Python code runs several times as
    slowly meanwhile, and no other profiler can be active.

    >>> with nolibm.install(), nolibm.audit() as outside:
    ...     y = np.fft.rfft(np.exp(np.ones(4)))
    >>> [finding.operation for finding in outside]
    ['fft.rfft']
    """
    outside = Findings()
    with _listening(outside.append):
        yield outside


def audit_process(is_first: bool) -> None:
    """Report each finding at once, since a worker may never exit in an orderly way."""
    found: list[Finding] = []

    def tell(finding: Finding) -> None:
        found.append(finding)
        say(f"audit: {finding}")

    _whole_process.enter_context(_listening(tell))
    if is_first:
        _whole_process.callback(lambda: say(f"audit: {_conclusion(len(found))}"))
    atexit.register(_whole_process.close)


def _conclusion(count: int) -> str:
    unseen = _UNSEEN if "libm" in inside.pinned else f"{_UNSEEN}, {_UNSEEN_WITHOUT_LIBM}"
    text = f"{count} finding{'s' * (count != 1)} in this process. {unseen}."
    if count and {"libm", "blas", "simd"} <= set(inside.pinned):
        text += " The pins make NumPy and SciPy agree among machines that share an architecture and their builds."
    return text


@contextmanager
def _listening(hear: Callable[[Finding], None]) -> Iterator[None]:
    if sys.getprofile() not in (None, profile):
        raise RequestError("an audit needs Python's profiling hook, and a profiler has it; stop that first")
    seen: set[Finding] = set()

    def listener(finding: Finding) -> None:
        if finding not in seen:
            seen.add(finding)
            hear(finding)

    with ExitStack() as hooks:
        listeners.append(listener)
        hooks.callback(_stop, listener)
        _spy_on_ufuncs()
        if not getattr(_this_thread, "hooks", None):
            _this_thread.hooks = hooks
            hooks.callback(delattr, _this_thread, "hooks")
            _when_imported("torch", _watch_torch)
            threading.setprofile(profile)
            hooks.callback(sys.setprofile, sys.getprofile())
            sys.setprofile(profile)
        yield


def _stop(listener: Callable[[Finding], None]) -> None:
    listeners.remove(listener)
    if not listeners:
        threading.setprofile(None)
        _spies.close()


def _spy_on_ufuncs() -> None:
    _spies.enter_context(loops.spying("numpy", loops.numpys()))
    _when_imported("scipy.special", _spy_on_scipy)


def _spy_on_scipy() -> None:
    if listeners:
        _spies.enter_context(loops.spying("scipy", loops.scipys()))


def _when_imported(module: str, action: Callable[[], None]) -> None:
    if is_imported(module):
        action()
    else:
        _wait_for(module, action)


_wait_for = cache(after_import)  # however many audits begin before the import, it acts once


def _watch_torch() -> None:
    if hooks := getattr(_this_thread, "hooks", None):
        from nolibm._frontends.torch.audit import Audit

        hooks.enter_context(Audit()).outside = _TorchFindings()


class _TorchFindings(Counter[str]):
    """PyTorch's own audit counts into this."""

    def __setitem__(self, operation: str, count: Any) -> None:
        report("torch", operation, sys._getframe())
