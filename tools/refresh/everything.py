"""Refreshing each kind of derived file, in the order in which they depend on one another."""

import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from nolibm._analysis import hashes
from nolibm._analysis.check.records import SUMMARY, complex_key
from nolibm._core.files import write_atomically
from nolibm._core.formats import COMPLEX_TYPES
from nolibm._math.catalog.narrow import tuning_file
from nolibm._math.constants import read
from nolibm._math.functions import COMPLEX, FUNCTIONS, folder_of
from tools import evidence
from tools.refresh import complex as complex_records
from tools.refresh import margins, narrow, narrow_directed, proofs, records, slow_paths
from tools.refresh.api import api_text
from tools.refresh.constants import PACKAGE, as_text, constants_text, folders
from tools.site.tables import pages


def refresh(names: Sequence[str], *, check: bool, quick: bool = False, hard_cases: Path | None = None) -> bool:
    """Refreshes these functions, both real and complex.

    With `check` nothing is written. Returns whether all is now up to date, and every graph keeps its bound.
    """
    names, complex_names = ([name for name in names if name in known] for known in (FUNCTIONS, COMPLEX))
    stale = _write(_sources(names, bool(complex_names)), check)
    for name in () if check or quick else names:  # a graph that has its proof has its margin
        for request in proofs.stale(name)[0].values():
            if request.ulp < 1 and not request.rounding:
                margins.refresh(request)
    faults = sum(_evidence(name, check, quick, hard_cases) for name in names)
    faults += sum(_complex_evidence(name, check, quick) for name in complex_names)
    stale += _write([(SUMMARY, evidence.summary_text())], check)
    faults += sum(_proofs(name, check, quick) for name in names)
    stale += _write(pages(), check)
    return not faults and not (check and stale)


def _sources(names: Sequence[str], has_complex: bool) -> Iterator[tuple[Path, str]]:
    """Yields each generated source file with its text.

    Each is made only once those before it are written, since tuning needs the constants.
    """
    own = {folder_of(FUNCTIONS[name]) for name in names}
    for folder in folders():
        if folder in own or (has_complex and folder.name == "complex") or len(names) == len(FUNCTIONS):
            yield folder / "constants.json", constants_text(folder)
    for function in (FUNCTIONS[name] for name in names):
        if found := narrow.tunings(function) | narrow_directed.tunings(function):
            yield tuning_file(function), as_text(found)
    yield PACKAGE / "_frontends" / "api" / "functions.py", api_text()


def _write(files: Iterable[tuple[Path, str]], check: bool) -> int:
    """Writes each file whose text differs, or with `check` names it. Returns how many differed."""
    differed = 0
    for path, text in files:
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            print(f"{'stale' if check else 'wrote'}: {path}", flush=True)
            differed += 1
            if not check:
                path.parent.mkdir(exist_ok=True)
                write_atomically(path, text.encode())
                read.cache_clear()
    return differed


def _evidence(name: str, check: bool, quick: bool, hard_cases: Path | None) -> int:
    """Refreshes a function's pinned hashes and accuracy records. Returns 0 if they are current, and no graph fails."""
    graphs, known = records.shipped(name), evidence.load(name)
    stale = records.stale(name, graphs, known)
    behind = bool(stale) or known.requests != records.listed(graphs)
    if behind and check:
        print(f"stale: the records of {name}", *(offering for offering, _ in stale.values()), sep="\n  ")
    elif behind:
        start, changed = time.process_time(), hashes.refresh_pins(hashes.cases([name]))
        print(f"{name}: {changed} pinned hashes changed; measuring {len(stale)} graphs", flush=True)
        for report in records.refresh(name, hard_cases, quick):
            if not report.passed:
                print(report, flush=True)
        print(f"{name}: took {time.process_time() - start:.0f} CPU s", flush=True)
    failed = sum(not findings["passed"] for findings in evidence.load(name).graphs.values())
    return failed + 1 if check and behind else failed


def _complex_evidence(name: str, check: bool, quick: bool) -> int:
    """Does for a complex function what `_evidence` does for a real one."""
    graphs, known = complex_records.shipped(name), evidence.load(complex_key(name))
    stale = complex_records.stale(graphs, known)
    behind = bool(stale) or known.requests != records.listed(graphs)
    if behind and check:
        print(f"stale: the records of complex {name}", *stale.values(), sep="\n  ")
    elif behind:
        changed = hashes.refresh_pins(hashes.cases([name], COMPLEX_TYPES.values()))
        print(f"complex {name}: {changed} pinned hashes changed; measuring {len(stale)} graphs", flush=True)
        for report in complex_records.refresh(name, quick):
            if not report.passed:
                print(report, flush=True)
    failed = sum(not findings["passed"] for findings in evidence.load(complex_key(name)).graphs.values())
    return failed + 1 if check and behind else failed


def _proofs(name: str, check: bool, quick: bool) -> int:
    """Refreshes or checks a function's proofs. Returns 0 if they are current."""
    if not check:
        proofs.refresh(name, quick=quick)
        slow_paths.refresh(name, quick=quick)
        return 0
    missing, unused = proofs.stale(name)
    if is_stale := slow_paths.is_stale(name):
        print(f"stale: the proof of {name}'s slow path")
    if missing or unused:
        print(f"stale: the proofs of {name}", *missing.values(), sep="\n  ")
    return bool(missing or unused or is_stale)
