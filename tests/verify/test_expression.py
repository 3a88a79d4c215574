"""The parser reads arithmetic and nothing else, and evaluation survives cancellation."""

import math

import gmpy2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nolibm._analysis.check.expression import FUNCTION_NAMES, MAX_LENGTH, parse_expression
from nolibm._core.errors import OperandError, RequestError

seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "x", "value"),
    [
        ("1 + 2*x^2", 3, 19),
        ("-x**2", 3, -9),
        ("2^-x^2", 1, 0.5),
        (" \tLN( e )\n+ +x ", 1, 2),
        ("\N{MINUS SIGN}2·x \N{MULTIPLICATION SIGN} cos(π)", 4, 8),
        ("0x10 + 1_000.5e0 + max(x, 2) + arctan2(0, 1)", 1, 1018.5),
        ("(0.1 - x) * 2^55", 0.1, -0.2),  # the digits are a real number, not the nearest float64
        ("sin(x)/x", 0, 1),
        ("x*log(x)", 0, 0),
        ("(1 - cos(x))/x^2", 5e-324, 0.5),
        ("log(1 + x)/x + 1", 1e-300, 2),
        ("sin(pi*x)", 1, 0),
    ],
)
def test_values(text, x, value):
    assert float(parse_expression(text)(gmpy2.mpfr(x))) == value


@pytest.mark.parametrize("text", ["abs(x)/x", "sqrt(x - 1)", "x/x^2", "min(sqrt(x - 1), 0)", "sin(2^2000)"])
def test_no_limit_is_invented(text):
    assert gmpy2.is_nan(parse_expression(text)(gmpy2.mpfr(0)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "cannot read"),
        ("2x", "cannot read"),
        ("sin(x", "cannot read"),
        ("y + 1", "the variable is x"),
        ("np.sin(x)", "unknown function 'np.sin'"),
        ("open(x)", "unknown function 'open'"),
        ("x.real", "not arithmetic"),
        ("x // 2", "not arithmetic"),
        ("1j", "not arithmetic"),
        ("True", "not arithmetic"),
        ("1,5*x", "not arithmetic"),
        ("x if x else 1", "not arithmetic"),
        ("sin(*x)", "not arithmetic"),
        ("sin(x, 1)", "takes 1 argument"),
        ("x # note", "cannot hold '#'"),
        ("x\0", "cannot hold"),
        ("'x'", "cannot hold"),
        ("-" * 500 + "x", "nested"),
        ("(" * 400 + "x" + ")" * 400, "cannot read"),
        ("x+" * MAX_LENGTH + "x", "the limit is"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_refusals(text, message):
    with pytest.raises(RequestError, match=message):
        parse_expression(text)


def test_only_text_is_an_expression():
    with pytest.raises(OperandError, match="must be text"):
        parse_expression(math.sin)


def formulas():
    """Draws pairs of a text and the same formula in Python's floats, of moderate size and without cancellation."""

    def grow(parts):
        def binary(sign, operation):
            return st.builds(lambda a, b: (f"({a[0]}){sign}({b[0]})", operation(a[1], b[1])), parts, parts)

        def call(name):
            return parts.map(lambda a: (f"{name}({a[0]})", getattr(math, name)(a[1])))

        sums = binary(" + ", float.__add__), binary("*", float.__mul__), binary("/", float.__truediv__)
        return st.one_of(*sums, *map(call, ["sqrt", "log1p", "atan", "tanh", "cbrt", "erf"]))

    numbers = st.floats(0.125, 8).map(lambda value: (repr(value), value))
    return st.recursive(numbers | st.sampled_from([("x", 0.75), ("pi", math.pi)]), grow, max_leaves=12)


@seeded
@given(formulas())
def test_a_formula_means_what_it_means_in_python(formula):
    text, value = formula
    assert float(parse_expression(text)(gmpy2.mpfr(0.75))) == pytest.approx(value, rel=1e-13)


WORDS = "x pi e ( ( ) ) , + - * / ** ^ . 0 1 2.5 1e400 1e-400 if else lambda not _"
TOKENS = [*FUNCTION_NAMES, *WORDS.split(), " "]


@seeded
@given(st.lists(st.sampled_from(TOKENS), max_size=8).map("".join) | st.text(max_size=12), st.floats())
def test_any_text_is_refused_or_evaluates(text, x):
    try:
        expression = parse_expression(text)
    except RequestError:
        return
    assert isinstance(expression(gmpy2.mpfr(x)), gmpy2.mpfr)
    assert parse_expression(expression.text) == expression


@pytest.mark.parametrize("x", [5, 30, 40, 60, 85])
def test_a_tail_beside_one_keeps_its_digits(x):
    with gmpy2.context(precision=200):
        tail = gmpy2.erfc(x / gmpy2.sqrt(2))
        for text, right in [("log(ndtr(x))", gmpy2.log1p(-tail / 2)), ("1 + erf(-x / sqrt(2))", tail)]:
            assert abs(parse_expression(text)(gmpy2.mpfr(x)) / right - 1) < 2.0**-100
