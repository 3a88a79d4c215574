"""Inputs as text, with one case a line. It is read a line at a time, and only the numbers are kept."""

import math
import re
from array import array
from collections.abc import Iterable

from nolibm._analysis.numerals import MAX_LENGTH, is_numeral, value_of
from nolibm._analysis.plural import plural
from nolibm._core.errors import RequestError
from nolibm._runtime.operands import warn_caller

_BIT_PATTERN = re.compile(r"0x[\da-f]{4,}", re.ASCII)
_C_SUFFIX = re.compile(r"(?<=[\d.])f$")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A)|//|^```")  # a spreadsheet's #NUM! is a bad value, not a comment
_TYPOGRAPHY = str.maketrans({"\N{MINUS SIGN}": "-", "\N{INFINITY}": "inf", "\N{ZERO WIDTH NO-BREAK SPACE}": ""})
_EMPTY_CELL = re.compile(r"""(^\s*[,;]|[,;|]\s*[,;|]|(^|[\s,;|])(""|'')[\s,;|]).*[^\s,;|"']""")
_WRAPPED_NUMBER = re.compile(r"([({=:]|^\[|\(\[)([-+.\d]|inf\b|nan\b)")  # np.float64(1.5), [2] or x=3; but not x[0]


def parse_lines(lines: Iterable[str], arity: int, name: str) -> tuple["array[float]", "array[int]"]:
    """Returns the numbers as float64, case by case, and for each the side of it on which the text's own value lies."""
    values, sides = array("d"), array("b")
    may_be_header = True
    for number, raw in enumerate(lines, 1):
        line = _COMMENT.split(raw.translate(_TYPOGRAPHY).rstrip("\x1a"), maxsplit=1)[0].strip()
        fields = [_C_SUFFIX.sub("", f) if "x" not in f or "p" in f else f for f in _split(line)]
        if not fields or (not values and line.strip('"').startswith("sep=")):
            may_be_header = not values  # a title may stand above the header, with a blank line between
        elif may_be_header and _is_header(fields):
            warn_caller(f"{name}, line {number}: skipped {line[:60]!r} as a header")
            may_be_header = False
        elif problem := _problem(line, fields, arity):
            raise RequestError(f"{name}, line {number}: {line[:60]!r} {problem}")
        else:
            for field in fields:
                values.append(value := _value(field))
                sides.append(_side(field, value))
            may_be_header = False
    if not values:
        raise RequestError(
            f"{name} holds no inputs; give a .npy file, or one case a line, such as {' '.join(['1.5'] * arity)}"
        )
    return values, sides


def _split(line: str) -> list[str]:
    return re.findall(r"""[^\s,;|"']+""", line.lower())


def _is_header(fields: list[str]) -> bool:
    """A header starts with a word.

    A mistyped number, such as 1.5x or O.5, is no header, nor is one inside other text.
    """
    first = fields[0]
    return not (is_numeral(first) or re.match(r"[+\-.\d#]|.?\.\d|.\d+\.\d", first) or _WRAPPED_NUMBER.search(first))


def _problem(line: str, fields: list[str], arity: int) -> str | None:
    if _EMPTY_CELL.search(line):
        return "has an empty cell before a value; fill it, or remove its separator"
    # In "1,5 2" the comma could be either thing, and so could it in a quoted "1,5".
    separated_otherwise = re.search(r"[^\s,][\s;|]+[^\s,;|]|[\"']-?\d+,\d+[\"']", line)
    if re.search(r"\d,\d", line) and (len(fields) != arity or separated_otherwise) and all(map(is_numeral, fields)):
        return "has a comma that could be a decimal comma or a separator; write decimals with a point, as in 1.5"
    for field in fields:
        if len(field) > MAX_LENGTH:
            return f"has a number of over {MAX_LENGTH} characters"
        if _BIT_PATTERN.fullmatch(field):
            return "could be a bit pattern or an integer; write a hex float with its exponent, as in 0x1.8p+0"
        if not is_numeral(field):
            return "is not a number; write 1.5, 0x1.8p+0, inf or nan, or start a comment with #"
    if len(fields) != arity:
        return f"has {plural(len(fields), 'value')}, and the function takes {arity}"
    return None


def _value(field: str) -> float:
    try:
        return float.fromhex(field) if "x" in field else float(field)
    except OverflowError:
        return -math.inf if field.startswith("-") else math.inf


def _side(field: str, value: float) -> int:
    """Returns the sign of the text's value minus its float64.

    That matters only where the float64 is a tie of a shorter format, and so has at most 25 bits. Others get 0.
    """
    if not value or not (math.frexp(value)[0] * 2**25).is_integer():
        return 0
    exact = value_of(field)
    return int(exact > value) - int(exact < value)
