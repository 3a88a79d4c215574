"""A user's own inputs: text with one case a line, a .npy file, or arrays."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from nolibm._analysis.check.reference import round_parts, widen
from nolibm._analysis.check.samples import Batch
from nolibm._analysis.check.text_cases import parse_lines
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import FORMATS, Array, Format

MAX_BYTES = 1 << 28
_LONGEST_LINE = 1 << 18  # characters
_BLOCK = 1 << 18  # numbers rounded at a time, which bounds the temporary arrays

Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class Cases:
    """The cases have one column for each argument, and are not yet rounded to a format."""

    columns: Sequence[Array]
    sides: Sequence[Array] | None = None
    """For text, these are the signs of what float64 lost of each number. They decide ties."""

    def rounded(self, fmt: Format, integers: Sequence[int] = ()) -> Batch:
        """Rounds each column once to the format. `integers` are the positions of the arguments that are int32."""
        return tuple(self._whole(k) if k in integers else self._round(k, fmt) for k in range(len(self.columns)))

    def _whole(self, index: int) -> Array:
        values = widen(self.columns[index])
        if (wrong := ~((values == np.rint(values)) & (values >= -(2**31)) & (values < 2**31))).any():
            raise RequestError(f"argument {index + 1} must be an int32, and {float(values[wrong][0])!r} is none")
        return values.astype(np.int32)

    def _round(self, index: int, fmt: Format) -> Array:
        column = self.columns[index]
        if column.dtype == fmt.dtype:
            return np.ascontiguousarray(column)
        rounded = np.empty(len(column), fmt.dtype)
        for part in (slice(start, start + _BLOCK) for start in range(0, len(column), _BLOCK)):
            mantissa, exponent = np.frexp(widen(column[part]))
            lost = self.sides[index][part] * 2.0**-80 if self.sides else 0.0
            rounded[part] = round_parts(fmt, mantissa, lost, exponent).right
        return rounded


def read_cases(source: Any, arity: int) -> Cases:
    """Reads the cases from a path, "-" for standard input, an array with a column for each argument, or a tuple of
    arrays.
    """
    if isinstance(source, Cases):
        return source
    if not isinstance(source, str | os.PathLike):
        if isinstance(source, tuple) and len(source) == arity:
            return _from_arrays(source, "inputs")
        return _from_table(np.asarray(source), arity, "inputs")
    found = read_source(source, lambda lines, name: parse_text(lines, arity, name))
    return found if isinstance(found, Cases) else _from_table(found, arity, _name_of(source))


def _name_of(source: str | os.PathLike[str]) -> str:
    return "standard input" if source == "-" else os.fspath(source)


def read_source(source: str | os.PathLike[str], parse: Callable[[Iterator[str], str], Parsed]) -> Parsed | Array:
    """Returns the array in a .npy file, or else what `parse` makes of the file's lines and its name."""
    name = _name_of(source)
    try:
        with open(sys.stdin.fileno() if source == "-" else source, "rb", closefd=source != "-") as file:
            _check_size(os.fstat(file.fileno()).st_size, name)
            if file.peek().startswith(np.lib.format.MAGIC_PREFIX) or name.lower().endswith(".npy"):
                return _load_npy(file.read(MAX_BYTES + 1), name)
            return parse(_lines(file, name), name)
    except OSError as error:
        raise RequestError(f"cannot read {name}: {error.strerror}") from error


def _load_npy(content: bytes, name: str) -> Array:
    _check_size(len(content), name)
    try:
        return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # a damaged header raises whatever Python's parser does
        raise RequestError(f"{name} is not a .npy file of numbers: {error}") from error


def _from_table(table: Array, arity: int, name: str) -> Cases:
    if arity == 1:
        return _from_arrays([table], name)
    if table.ndim != 2 or table.shape[1] != arity:
        raise RequestError(f"{name} has shape {table.shape}; give shape (n, {arity}), with one case in each row")
    return _from_arrays(list(table.T), name)


def _from_arrays(arrays: Sequence[Any], name: str) -> Cases:
    try:
        columns = [column.ravel() for column in np.broadcast_arrays(*arrays)]
    except ValueError as error:
        raise RequestError(f"the arguments in {name} do not broadcast: {error}") from None
    for column in columns:
        if column.dtype.kind not in "fiu" and column.dtype.name not in FORMATS:
            raise OperandError(f"{name} holds {column.dtype}, not real numbers; save narrow floats as float32")
    if not columns[0].size:
        raise RequestError(f"{name} holds no inputs")
    return Cases(columns)


def _lines(file: io.BufferedReader, name: str) -> Iterator[str]:
    """Yields the file's lines. Numbers are ASCII, so a header or comment that cannot be decoded does no harm."""
    size = 0
    with io.TextIOWrapper(file, json.detect_encoding(file.peek()), errors="replace") as text:
        while line := text.readline(_LONGEST_LINE + 1):
            _check_size(size := size + len(line), name)  # a pipe has no size to ask for
            if "\0" in line:
                raise RequestError(f"{name} is neither text (UTF-8 or UTF-16) nor a .npy file")
            if len(line) > _LONGEST_LINE:
                raise RequestError(f"{name} has a line of over {_LONGEST_LINE:,} characters; give one case a line")
            yield line.rstrip("\n")


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise RequestError(f"{name} is over the limit of {MAX_BYTES >> 20} MiB; split it")


def parse_text(lines: Iterable[str], arity: int, name: str) -> Cases:
    values, sides = (np.asarray(numbers).reshape(-1, arity).T for numbers in parse_lines(lines, arity, name))
    return Cases(list(values), list(sides))
