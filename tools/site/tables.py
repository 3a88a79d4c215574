"""The generated blocks that are committed inside the written pages, so that those read well as Markdown.

A block lies between `<!-- generated: NAME ARGUMENT... -->` and `<!-- end -->`. `python -m tools.refresh` rewrites it.
"""

import csv
import inspect
import pkgutil
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median

from nolibm._analysis.check.expression import FUNCTION_NAMES
from nolibm._analysis.prove import ASSUMPTIONS
from nolibm._math.functions import FAMILIES, Function
from tools.refresh import proofs

ROOT = Path(__file__).parents[2]
DATA = ROOT / "docs" / "data"

# The sets of cases in `speed.csv`, and the peers that each is timed against. The README shows the first three.
SPEED_SETS = {
    "Under 1 ULP": "MKL and SVML at high accuracy, SLEEF u10",
    "Under 3.5 ULP": "MKL at low accuracy, SVML's default, SLEEF u35, libmvec",
    "Correctly rounded": "SLEEF u10, which is only under 1 ULP",
    "float16 and bfloat16": "NumPy, PyTorch",
    "Activations under 1 ULP": "PyTorch",
    "Exact functions": "NumPy",
}


def written_pages() -> list[Path]:
    return [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def pages() -> Iterator[tuple[Path, str]]:
    """Yields each written page, with the text that it has when its blocks are up to date."""

    def block(found: re.Match[str]) -> str:
        name, *arguments = found[2].split()
        return found[1] + _BLOCKS[name](*arguments) + found[3]

    marked = r"(?s)(<!-- generated: (.*?) -->\n).*?(<!-- end -->)"
    for page in written_pages():
        yield page, re.sub(marked, block, page.read_text(encoding="utf-8"))


def table(header: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in (header, *rows)]
    return "".join([lines[0], "|---" * len(header) + "|\n", *lines[1:]])


def measured(name: str) -> list[dict[str, str]]:
    """Reads the rows of a file in `docs/data/`."""
    return list(csv.DictReader((DATA / name).read_text(encoding="utf-8").splitlines()))


def families() -> dict[str, list[Function]]:
    """Groups the functions by their family's title, which several folders may share."""
    groups: dict[str, list[Function]] = {}
    for family in FAMILIES.values():
        groups.setdefault(family.title, []).extend(family.functions)
    return groups


def functions(spelling: str = "`{0}`") -> str:
    def named(function: Function) -> str:
        return spelling.format(function.name) + "".join(f" (`{alias}`)" for alias in function.aliases)

    return table(["Family", "Functions"], [[title, ", ".join(map(named, fs))] for title, fs in families().items()])


def vocabulary() -> str:
    return f"It may call `{' '.join(sorted(FUNCTION_NAMES))}`.\n"


def assumptions() -> str:
    """The record of a margin assumes the slow path, which has a proof of its own, so that row is left out."""

    def users(name: str) -> str:
        if all(name in record["assumptions"] for record in records):
            return "every proof"
        names = {record["function"] for record in records if name in record["assumptions"]}
        if name == "the portable graph":
            return "every first stage"
        if name == "the outward shift":
            return "first stages that round in a direction"
        return f"`ulp=1` of {', '.join(sorted(names))}" if name == "overflow" else "every proof of a slow path"

    records = proofs.load().values()
    rows = [[name, text, users(name)] for name, text in ASSUMPTIONS.items() if name != "the slow path"]
    return table(["Assumed", "Meaning", "By"], rows)


def speed_summary(count: str | None = None) -> str:
    """Summarises the sets of cases, or only the first few. An outlier would carry a mean, so it gives medians."""
    rows = []
    for name, peers in list(SPEED_SETS.items())[: int(count) if count else None]:
        speeds = [float(row["speed"]) for row in measured("speed.csv") if row["set"] == name]
        lost = sum(speed <= 1 for speed in speeds)
        rows.append([name, peers, f"{median(speeds):.1f}x", f"{min(speeds):.2f}x", f"{lost} of {len(speeds)}"])
    return table(["Cases", "Peers", "Median", "Worst", "Lost or level"], rows)


def losses() -> str:
    lost: dict[str, list[str]] = {}
    for row in measured("speed.csv"):
        if row["set"] == "Under 1 ULP" and float(row["speed"]) < 0.9:
            lost.setdefault(row["format"], []).append(f"`{row['function']}` ({row['speed']}x)")
    return "".join(f"- In {fmt}: {', '.join(cases)}.\n" for fmt, cases in sorted(lost.items()))


def source(*names: str) -> str:
    """Quotes functions of the package `_math`, which are named as in `blocks.bits:round_to_step`."""
    texts = (inspect.getsource(pkgutil.resolve_name(f"nolibm._math.{name}")) for name in names)
    return "```py\n" + "\n".join(texts) + "```\n"


_BLOCKS: dict[str, Callable[..., str]] = {
    block.__name__: block for block in (functions, vocabulary, assumptions, speed_summary, losses, source)
}
