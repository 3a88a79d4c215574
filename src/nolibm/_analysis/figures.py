"""The style and the files of every chart. Drawing needs matplotlib, which is optional."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from nolibm._core.errors import RequestError
from nolibm._core.files import write_atomically

INK = "#444444"
_SUFFIXES = (".png", ".svg", ".pdf")
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "axes.titleweight": "bold",
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "nolibm",
}


def require_plotting(path: Path) -> None:
    """Refuses before a long run what would fail after it."""
    if path.suffix.lower() not in _SUFFIXES:
        raise RequestError(f"cannot draw {path}; end its name in {', '.join(_SUFFIXES)}")
    if not path.parent.is_dir():
        raise RequestError(f"cannot write {path}: there is no folder {path.parent}")
    if not find_spec("matplotlib"):
        raise RequestError('plots need matplotlib; install it, or the extra: pip install ".[plot]"')


@contextmanager
def drawing(path: Path, width: float, height: float) -> Iterator[Any]:
    """Yields a figure of that many inches, and writes it to the file when the block ends."""
    require_plotting(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    kind, content = path.suffix.lower().lstrip("."), io.BytesIO()
    with rc_context(_STYLE):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        figure.savefig(content, format=kind, dpi=130, metadata={"Date": None} if kind == "svg" else None)
    write_atomically(path, content.getvalue())
