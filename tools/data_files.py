"""Writes the measurements that the manual's tables are made from."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from nolibm._core.files import write_atomically


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([header, *rows])
    write_atomically(path, text.getvalue().encode())
