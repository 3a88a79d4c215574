"""What one measurement is asked to be, and what it finds."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nolibm._analysis.bench import isa
from nolibm._analysis.bench.arguments import KINDS
from nolibm._analysis.bench.peers import COPIES, PEERS, comparable
from nolibm._analysis.plural import plural
from nolibm._codegen.llvm.machine import host
from nolibm._core.errors import RequestError
from nolibm._core.formats import FORMATS, parse_format
from nolibm._core.ir import Accuracy, Graph, parse_ops
from nolibm._math import catalog
from nolibm._math.functions import parse_function

OURS = "nolibm"
USUAL_SIZE = 32_768
MAX_SIZE = 10**8
MAX_OFFSET = 4095


@dataclass(frozen=True)
class Case:
    """A case is one public call. `arguments` is a kind, or "file" when they come from `inputs`."""

    function: str
    format: str
    ulp: float = 1.0
    arguments: str = "ordinary"
    size: int = USUAL_SIZE
    offset: int = 0
    threads: int = 1
    ops: str = "standard"
    isa: str = field(default_factory=lambda: isa.choose().name)
    inputs: str | None = None
    rounding: str | None = None

    def __post_init__(self) -> None:
        if self.inputs is None and self.arguments not in KINDS:
            raise RequestError(f"unknown kind of arguments {self.arguments!r}; the kinds are {', '.join(KINDS)}")
        if not 1 <= self.size <= MAX_SIZE:
            raise RequestError(f"the size must be from 1 to {MAX_SIZE:,} elements, not {self.size:,}")
        if not 0 <= self.offset <= MAX_OFFSET:
            raise RequestError(f"the offset must be from 0 to {MAX_OFFSET} bytes, not {self.offset}")
        if self.threads < 1:
            raise RequestError(f"the number of threads must be at least 1, not {self.threads}")

    def graph(self) -> Graph:
        """Returns the graph that the call runs in this process."""
        function, fmt = parse_function(self.function), parse_format(self.format)
        ops = catalog.suited(function, fmt, Accuracy.parse(self.ulp), parse_ops(self.ops), host().kind)
        return catalog.graph(self.function, self.format, ulp=self.ulp, ops=ops, rounding=self.rounding)

    def reading(self, path: Path) -> "Case":
        """Returns this case with its arguments read from a file, or from FUNCTION.txt in a folder."""
        return replace(self, arguments="file", inputs=str(path / f"{self.function}.txt" if path.is_dir() else path))

    def phrases(self) -> dict[str, str]:
        """Returns each setting in words, by the name of its field."""
        return {
            "function": self.function,
            "format": self.format,
            "ulp": f"rounding {self.rounding}" if self.rounding else f"ulp={self.ulp:g}",
            "arguments": f"from {Path(self.inputs).name}" if self.inputs else self.arguments,
            "size": plural(self.size, "element"),
            "offset": f"offset {self.offset}" if self.offset else "aligned",
            "threads": plural(self.threads, "thread"),
            "ops": self.ops,
            "isa": isa.ISAS[self.isa].title,
        }

    def differences(self, other: "Case") -> str:
        """Returns in words each of this case's settings that the other does not share."""
        theirs = other.phrases()
        return " ".join(phrase for name, phrase in self.phrases().items() if phrase != theirs[name])

    def __str__(self) -> str:
        """Returns the function, the format, and each setting that is not the usual one."""
        return self.differences(Case("", ""))


def varying(cases: Iterable[Case]) -> list[str]:
    """Returns the settings in which the cases differ."""
    phrases = [case.phrases() for case in cases]
    return [name for name in phrases[0] if len({each[name] for each in phrases}) > 1]


def title(library: str) -> str:
    return library if library == OURS else PEERS[library].title


@dataclass(frozen=True)
class Entry:
    """One library's time in nanoseconds per element, and its largest error on a sample of the same arguments."""

    ns: float
    max_ulp: float | None
    symbol: str


@dataclass(frozen=True)
class Measurement:
    """The entries by library, nolibm first, and the share of such arguments that take its rare path."""

    case: Case
    entries: dict[str, Entry]
    rare_share: float

    @property
    def ns(self) -> float:
        return self.entries[OURS].ns

    def fastest(self, peers: Iterable[str]) -> str | None:
        return min((name for name in peers if name in self.entries), key=lambda n: self.entries[n].ns, default=None)

    def peer_to_beat(self) -> str | None:
        """Returns the fastest peer of like accuracy, or failing that of any."""
        like = comparable(FORMATS[self.case.format], self.case.ulp)
        return self.fastest(like) or self.fastest(PEERS.keys() - COPIES)

    def rows(self) -> list[dict[str, Any]]:
        """Returns one JSON object for each library. `ratio` is its time over nolibm's."""
        return [
            asdict(self.case)
            | {
                "threads": self.case.threads if library == OURS else PEERS[library].threads,
                "library": library,
                "version": version("nolibm") if library == OURS else PEERS[library].version(),
                "symbol": entry.symbol,
                "ns_per_element": entry.ns,
                "ratio": entry.ns / self.ns,
                "max_ulp": "inf" if entry.max_ulp == float("inf") else entry.max_ulp,
                "rare_share": self.rare_share if library == OURS else None,
            }
            for library, entry in self.entries.items()
        ]


Plan = dict[Case, tuple[str, ...]]
"""A plan holds the cases to measure, each with the peers to time beside it."""
