"""Shapes, layouts, types and promotion, as in NumPy."""

import itertools
import pickle
import warnings

import ml_dtypes
import numpy as np
import pytest
from array_checks import assert_same_bits, mixed

import nolibm
from nolibm._core.formats import FLOAT32, FORMATS
from nolibm._core.ir.interpreter import interpret
from nolibm._math.functions import ALIASES, FUNCTIONS

NATIVE = [np.dtype(code) for code in ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_public_function_runs_its_graph(name):
    inputs = [mixed(type.dtype, 200, seed) for seed, type in enumerate(FUNCTIONS[name].types(FLOAT32)[0])]
    expected = interpret(nolibm.graph(name, "float32"), *inputs)
    for _ in range(2):  # the first call goes the long way
        assert_same_bits(getattr(nolibm, name)(*inputs), expected if len(expected) > 1 else expected[0])
    assert pickle.loads(pickle.dumps(getattr(nolibm, name))) is getattr(nolibm, name)


def test_numpy_names():
    assert all(getattr(nolibm, alias) is getattr(nolibm, name) for alias, name in ALIASES.items())


@pytest.mark.parametrize("fmt", FORMATS)
def test_the_result_has_the_operands_format_and_raises_no_floating_point_error(fmt):
    x = mixed(FORMATS[fmt].dtype)
    with np.errstate(all="raise"):
        y = nolibm.log2(x)
    assert_same_bits(y, interpret(nolibm.graph("log2", fmt), x)[0])


@pytest.mark.parametrize("options", [{"ulp": 3.5}, {"ops": "minimal"}, {"ops": nolibm.OpSet.STANDARD.without("fma")}])
def test_options_choose_the_graph(options):
    x = mixed("float32")
    for chosen in ({}, options, {}, options):
        assert_same_bits(nolibm.sin(x, **chosen), interpret(nolibm.graph("sin", "float32", **chosen), x)[0])


def test_a_tolerance_replaces_the_default_ulp_but_not_an_explicit_one():
    x = np.linspace(-3, 3, 1000, dtype=np.float32)
    for domain in ((-3, 3), [-3, 3]):
        expected = interpret(nolibm.graph("sin", "float32", atol=1e-3, domain=domain), x)[0]
        assert_same_bits(nolibm.sin(x, atol=1e-3, domain=domain), expected)
    with pytest.raises(ValueError, match="not both"):
        nolibm.sin(x, ulp=1, atol=1e-3, domain=(-3, 3))


LAYOUTS = {
    "transposed": lambda x: x.T,
    "reversed": lambda x: x[::-1, ::-1],
    "stepped": lambda x: x[1::2, ::3],
    "broadcast": lambda x: np.broadcast_to(x[:, :1], (5, *x.shape)),
    "empty": lambda x: x[:0],
    "0-d": lambda x: x[0, 0, ...],
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "unaligned": lambda x: np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1),
    "field": lambda x: np.rec.fromarrays([np.zeros(x.shape, "u1"), x]).view(np.ndarray)["f1"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_layout_changes_no_bit(layout, dtype):
    x = LAYOUTS[layout](mixed(dtype, 7 * 900).reshape(7, 900))
    assert_same_bits(nolibm.sin(x), nolibm.sin(np.array(x, dtype).ravel()).reshape(x.shape))


@pytest.mark.parametrize("x", [2, 2.0, True, [2], [[2.0]], (), range(3), np.float32(2), np.array(2.0), np.int8(2)])
def test_scalars_and_sequences_give_what_numpy_gives(x):
    for _ in range(2):
        assert type(nolibm.sqrt(x)) is type(np.sqrt(x))
        assert_same_bits(nolibm.sqrt(x), np.sqrt(x))


def test_python_integers_beyond_int64():
    assert nolibm.sin(10**22) == nolibm.sin([10**22, 0.5])[0] == -0.8522008497671888
    with pytest.raises(ValueError, match="too large"):
        nolibm.sin(10**400)


def test_promotion_is_numpys():
    operands = [*(np.ones(2, dtype) for dtype in NATIVE), np.float64(1), 1, 1.0, True]
    for a, b in itertools.product(operands, repeat=2):
        assert nolibm.atan2(a, b).dtype == np.arctan2(a, b).dtype, (a, b)


@pytest.mark.parametrize(
    ("a", "b", "result"),
    [("bfloat16", "float16", "float32"), ("bfloat16", "int8", "bfloat16"), ("float8_e4m3fn", "float8_e5m2", "float16")],
)
def test_narrow_formats_promote_to_one_that_holds_both(a, b, result):
    x, y = mixed(a), mixed(b, seed=1)
    with np.errstate(all="ignore"):
        wide = x.astype(result), y.astype(result)
    assert_same_bits(nolibm.atan2(x, y), nolibm.atan2(*wide))


def test_python_numbers_are_weak_and_rounded_once():
    above_a_tie = 1 + 2.0**-8 + 2.0**-40  # by way of float32 it would round down, to 1
    assert_same_bits(nolibm.pow(above_a_tie, np.ones(1, "bfloat16")), np.array([1 + 2.0**-7], ml_dtypes.bfloat16))
    assert nolibm.pow(2**60 + 2**36 + 1, np.float32(1)) == 2.0**60 + 2.0**37


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_python_number_that_overflows_the_format_warns(dtype):
    with pytest.warns(RuntimeWarning, match=f"overflows {dtype}"):
        assert nolibm.pow(1e300, np.ones(1, dtype)) == np.inf


def test_two_arguments_broadcast():
    a, b = mixed("float32", 300)[:, None], mixed("float32", 7, 1)
    assert_same_bits(nolibm.pow(a, b), nolibm.pow(*(x.copy() for x in np.broadcast_arrays(a, b))))
    with pytest.raises(ValueError, match=r"shapes \(3,\) and \(7,\)"):
        nolibm.pow(b[:3], b)


def test_dtype_converts_the_operands_first():
    x = mixed("float16")
    with warnings.catch_warnings(action="error"):
        assert_same_bits(nolibm.sin(x, dtype=np.float64), nolibm.sin(x.astype(np.float64)))
        assert_same_bits(nolibm.sin(np.arange(9), dtype="bf16"), nolibm.sin(np.arange(9).astype("bfloat16")))
        assert_same_bits(nolibm.sin(0.1, dtype="f4"), nolibm.sin(np.float32(0.1)))


def test_dtype_warns_where_it_changes_an_operand():
    with pytest.warns(UserWarning, match="rounds sin's float64 operand") as caught:
        assert_same_bits(nolibm.sin([1e22], dtype=np.float32), nolibm.sin(np.float32([1e22])))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("x", "options", "error", "message"),
    [
        ("1.0", {}, TypeError, "not text"),
        ([b"1"], {}, TypeError, "not text"),
        (None, {}, TypeError, "not Python objects"),
        ([[1], [1, 2]], {}, TypeError, "cannot make an array"),
        (np.zeros(1, "M8[s]"), {}, TypeError, "datetime64"),
        (np.zeros(1, "i4,i4"), {}, TypeError, "real numbers"),
        (np.ones(1), {"casting": "no"}, TypeError, "no option 'casting'; it has out"),
        (np.ones(1), {"ulp": 0.4}, ValueError, "0.5"),
        (np.ones(1), {"ulp": "1"}, ValueError, "must be a number"),
        (np.ones(1), {"ops": "tiny"}, ValueError, "minimal, standard"),
        (np.ones(1), {"ops": []}, ValueError, "minimal, standard"),
        (np.ones(1), {"dtype": int}, ValueError, "formats are"),
        (np.ones(1), {"dtype": "float33"}, ValueError, "formats are"),
        (np.ones(1), {"threads": 0}, ValueError, "from 1 to"),
        (np.ones(1), {"threads": 2.5}, ValueError, "whole number"),
        (np.ones(1), {"where": np.ones(1)}, TypeError, "bools"),
    ],
)
def test_bad_calls_name_the_cause(x, options, error, message):
    with pytest.raises(error, match=message):
        nolibm.sin(x, **options)


def test_masked_arrays_keep_their_masks():
    x = np.ma.array([1.0, 2.0, 4.0], mask=[0, 1, 0], fill_value=7)
    y = nolibm.log2(x)
    assert (y.tolist(), y.fill_value) == ([0, None, 2], 7)
    y[0] = np.ma.masked
    assert not x.mask[0]
    assert nolibm.pow(x, np.ma.array([[1], [2]], mask=[[1], [0]])).tolist() == [[None] * 3, [1, None, 16]]
    assert [part.mask.tolist() for part in nolibm.sincos(x)] == [x.mask.tolist()] * 2
    out = np.ma.zeros((2, 3))
    assert nolibm.log2(x, out=out) is out
    assert out.tolist() == [[0, None, 2]] * 2
    assert nolibm.sin(np.ma.masked) is np.ma.masked


def test_subclasses_are_kept():
    class Tagged(np.ndarray):
        pass

    assert type(nolibm.pow(2.0, np.ones(3).view(Tagged))) is Tagged


def test_a_fixed_graph_is_callable_and_refuses_what_it_cannot_hold():
    function, x = nolibm.graph("exp2", "float32"), mixed("float32")
    assert_same_bits(function(x), nolibm.exp2(x))
    assert_same_bits(pickle.loads(pickle.dumps(function))(3), np.float32(8))
    with pytest.raises(TypeError, match="made for float32, which cannot hold float64"):
        function(np.ones(2))
    with pytest.raises(TypeError, match="takes 1 operand, not 2"):
        function(x, x)
    with pytest.raises(TypeError, match="no option 'ulp'"):
        function(x, ulp=3.5)
