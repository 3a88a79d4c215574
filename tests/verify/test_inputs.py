import io
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nolibm._analysis.check import inputs
from nolibm._analysis.check.inputs import parse_text, read_cases
from nolibm._core.errors import NolibmError, RequestError
from nolibm._core.formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64

pytestmark = pytest.mark.filterwarnings("ignore:.*as a header")


@pytest.fixture
def read(tmp_path):
    def read(content, arity=1, fmt=FLOAT64, name="inputs.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [column.astype(float).tolist() for column in read_cases(tmp_path / name, arity).rounded(fmt)]

    return read


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "1.5\n-2\n",
        "0x1.8p+0\n-0X1P1",
        "# a comment\n\n  1.5  # another\n\n-2 // and one\n",
        "x\r\n1.5\r\n-2\r\n",
        "1.5\r-2\r",
        "```csv\nx\n1.5\n-2\n```\n",
        "\ufeff1.5\n-2\n",
        "Hard cases\n\nvalue (radians)\n15e-1\n\N{MINUS SIGN}2.\n",
        'sep=;\n"x";\n"+1.5";\n"-2";\n;\n',
        "1.5f,\n-0x1p1f,\n",
        "x\n1.5\n-2\n".encode("utf-16"),
        "\ufeff1.5\r\n-2\r\n".encode("utf-16-be"),
        "1.5\r\n-2\r\n".encode("utf-32"),
        "größe\n1.5\n-2\n".encode("latin-1"),
        npy([1.5, -2]),
        npy(np.array([[1.5], [-2]], ">f4")),
    ],
)
def test_one_list_in_many_forms(read, content):
    assert read(content) == [[1.5, -2]]


@pytest.mark.parametrize(
    "content",
    ["1 5\n-2 0.5", "x,y\n1,5\n-2,0.5", "1, 5\n-2, 0.5", "1;5\n-2;0.5", "1\t5\n-2\t.5", npy([[1, 5], [-2, 0.5]])],
)
def test_two_arguments(read, content):
    assert read(content, 2) == [[1, -2], [5, 0.5]]


def test_special_values_and_extremes(read):
    values = read("-0\ninf\n-Infinity\nNaN\n1e999999999999\n-0x1p99999\n1e-999999999999\n0x1p-1074\n")
    assert repr(values) == repr([[-0.0, math.inf, -math.inf, math.nan, math.inf, -math.inf, 0.0, 5e-324]])


def test_text_is_rounded_once(read):
    assert read("1.00000005960464477539062500001\n1.000000059604644775390625", fmt=FLOAT32) == [[1 + 2**-23, 1]]
    assert read("0x1.00000100000000001p0", fmt=FLOAT32) == [[1 + 2**-23]]
    assert read("65519.99999999999999999999\n65520", fmt=FLOAT16) == [[65504, math.inf]]
    assert read(npy([1 + 2**-8 + 2**-40]), fmt=BFLOAT16) == [[1 + 2**-7]]


@pytest.mark.parametrize(
    ("content", "arity", "message"),
    [
        ("1.0\n\n# note\n2,5\n", 1, "line 4: '2,5' has a comma that could be a decimal comma"),
        ("1,5\n", 1, "line 1: .*decimal comma"),
        ("1,234.5\n", 1, "line 1: .*decimal comma"),
        ("1,5;2,5\n", 2, "line 1: .*decimal comma"),
        ("1,5 2\n", 2, "line 1: .*decimal comma"),
        ('"1,5"\n', 2, "line 1: .*decimal comma"),
        ("1 2\n", 1, "line 1: .*has 2 values, and the function takes 1"),
        ("1 2\n3\n", 2, "line 2: .*has 1 value, and the function takes 2"),
        ("1.5x\n2\n", 1, "line 1: .*is not a number"),
        ("1\nx\n", 1, "line 2: .*is not a number"),
        ("x\ny\n1\n", 1, "line 2: .*is not a number"),
        ("1\n#NUM!\n", 1, "line 2: .*is not a number"),
        *((f"{first}\n2\n", 1, "line 1: .*is not a number") for first in ("np.float64(1.5)", "[1.5]", "x=3", "f(nan)")),
        *((line, 2, "line 1: .*empty cell") for line in ("1.5,,2", "1.5; ;2", ",1.5,2", '1.5,"",2', "| 1 | | 2 |")),
        (",1.5\n", 1, "line 1: .*empty cell"),
        ("1 " * 300_000, 1, "a line of over"),
        ("1_000\n", 1, "line 1: .*is not a number"),
        ("0x3f800000\n", 1, "line 1: .*bit pattern"),
        ("1" * 5000, 1, "line 1: .*over 2048 characters"),
        ("x\n# nothing\n", 1, "holds no inputs"),
        (b"\0\1\2", 1, "neither text"),
        (npy([1.0, 2.0])[:-3], 1, "not a .npy file"),
        (npy(np.array([{}], object)), 1, "not a .npy file of numbers"),
        (npy([1j]), 1, "not real numbers"),
        (npy([1.0, 2.0, 3.0]), 2, r"give shape \(n, 2\)"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_what_is_wrong_or_ambiguous_is_named(read, content, arity, message):
    with pytest.raises(NolibmError, match=message):
        read(content, arity)


def test_a_skipped_header_is_named(read):
    with pytest.warns(UserWarning, match="line 2: skipped 'angle' as a header"):
        assert read("\nangle\n2\n") == [[2]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_is_not_kept_in_memory(encoding, tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "_BLOCK", 1001)
    x = np.random.default_rng(0).normal(size=20_000)
    (tmp_path / "x.txt").write_bytes("\r\n".join(map(repr, x.tolist())).replace("-", "\N{MINUS SIGN}").encode(encoding))
    tracemalloc.start()
    try:
        (column,) = read_cases(tmp_path / "x.txt", 1).rounded(FLOAT32)
        assert tracemalloc.get_traced_memory()[1] < 20 * x.size
    finally:
        tracemalloc.stop()
    assert np.array_equal(column, x.astype(np.float32))


def test_a_missing_or_oversized_file(read, tmp_path, monkeypatch):
    with pytest.raises(RequestError, match="cannot read"):
        read_cases(tmp_path / "absent", 1)
    monkeypatch.setattr(inputs, "MAX_BYTES", 8)
    with pytest.raises(RequestError, match="over the limit"):
        read("1.0\n" * 3)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.floats(), min_size=1), st.sampled_from([repr, float.hex]))
def test_every_float_reads_back(values, spell):
    (column,) = parse_text(map(spell, values), 1, "text").rounded(FLOAT64)
    assert repr(column.tolist()) == repr(values)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("0123456789.,+-epxfinab #;\n", max_size=14), st.sampled_from([1, 2]))
def test_any_text_is_read_or_refused_by_line(text, arity):
    try:
        assert len(parse_text(text.split("\n"), arity, "text").rounded(FLOAT16)) == arity
    except RequestError as error:
        assert ", line " in str(error) or "holds no inputs" in str(error)
