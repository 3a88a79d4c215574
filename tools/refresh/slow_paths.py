"""The proved errors of the slow paths. Each is kept by a digest that a change of the fast path leaves alone."""

import json
from pathlib import Path
from typing import Any

from nolibm._analysis.prove import require_provers
from nolibm._analysis.prove.traces import slow_digests, trace_of
from nolibm._core.files import write_atomically
from nolibm._core.formats import FLOAT64
from nolibm._core.ir import OpSet
from nolibm._math.functions import FUNCTIONS

PATH = Path(__file__).parents[2] / "evidence" / "slow_paths.json"


def load() -> dict[str, dict[str, Any]]:
    records: dict[str, dict[str, Any]] = json.loads(PATH.read_text(encoding="utf-8"))
    return records


def save(records: dict[str, dict[str, Any]]) -> None:
    lines = (f"{json.dumps(name)}: {json.dumps(records[name])}" for name in sorted(records))
    write_atomically(PATH, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def is_stale(name: str) -> bool:
    wanted = slow_digests(FUNCTIONS[name]) if FUNCTIONS[name].formula else None
    return bool(load().get(name, {}).get("digests") != wanted)


def refresh(name: str, *, quick: bool = False) -> None:
    """A failing proof raises. With `quick`, an old record only goes."""
    if not is_stale(name):
        return
    save({other: entry for other, entry in load().items() if other != name})
    if not quick and FUNCTIONS[name].formula:
        digests = slow_digests(FUNCTIONS[name])
        entry = {"digests": digests} | _bound(name, digests)
        save(load() | {name: entry})


def _bound(name: str, digests: list[str]) -> dict[str, float]:
    """Results that other functions have too, as those of sincos, need no second proof."""
    known = {digest: entry["error"] for entry in load().values() for digest in entry["digests"]}
    if all(digest in known for digest in digests):
        return {"error": max(known[digest] for digest in digests)}
    require_provers()
    from nolibm._analysis.prove.proof import slow_path_error
    from nolibm._analysis.prove.statements import STATEMENTS

    print(f"{name}: proving the slow path", flush=True)
    error = slow_path_error(trace_of(FUNCTIONS[name], FLOAT64, 0.5, OpSet.STANDARD), [])
    floor = STATEMENTS[name][0].slow.floor
    return {"error": error, "floor": floor} if floor else {"error": error}
