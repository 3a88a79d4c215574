import numpy as np
import pytest
from array_checks import assert_same_bits, mixed

from nolibm._core.formats import BOOL, FLOAT32, FLOAT64, INT32, INT64, NARROW_FORMATS, UINT32, UINT64
from nolibm._core.ir import OpSet, fma, lookup, maximum, minimum, rint, trace
from nolibm._core.ir.interpreter import interpret
from nolibm._core.legalize import expand_narrow_casts
from nolibm._math.emulation import legalize

NINE = {"and", "or", "add", "mul", "idiv", "neg", "cmpne", "cmplt", "where"}


def on_any(a, b):
    return a - b, a - b * 3, minimum(a, b), maximum(a, b), a == b, a <= b, (a < b) ^ (a == 0)


def on_floats(a, b):
    return *on_any(a, b), abs(a), rint(a), rint(b * 0.5)


def on_integers(a, b):
    shifts = [shifted for count in (0, 5, a.type.bits - 1) for shifted in (a << count, a >> count)]
    return *on_any(a, b), *shifts, a ^ b, lookup([3, 1, 4, 1, 5, 9, 2, -0.0], a, FLOAT32)


@pytest.mark.parametrize("type", [FLOAT32, FLOAT64, INT32, UINT32, INT64, UINT64], ids=str)
def test_the_nine_operations_give_the_same_bits(type):
    graph = trace("f", on_integers if type.is_integer else on_floats, [type, type])
    minimal = legalize(graph, OpSet.MINIMAL)
    assert {node.op for node in minimal.nodes} <= NINE | {"input", "const", "cast", "bitcast"}
    a, b = mixed(type.dtype, 3000, 1), mixed(type.dtype, 3000, 2)
    a[::5] = b[::5]
    a[:8], b[:8] = np.arange(-4, 4).astype(type.dtype), np.arange(-4, 4).astype(type.dtype)
    for actual, expected in zip(interpret(minimal, a, b), interpret(graph, a, b), strict=True):
        assert_same_bits(*(y.view(np.uint8) if y.dtype == BOOL.dtype else y for y in (actual, expected)))


def test_the_wide_types_have_no_spelling():
    with pytest.raises(ValueError, match="needs float64"):
        legalize(trace("f", fma, [FLOAT64] * 3), OpSet.STANDARD.without("fma", "float64"))


@pytest.mark.parametrize("fmt", NARROW_FORMATS, ids=str)
def test_narrow_casts_are_numpy_s(fmt):
    def cast(x, source, target):
        graph = expand_narrow_casts(trace("f", lambda value: value.cast(target), [source]))
        assert not any(node.op == "cast" and fmt in (node.type, graph.nodes[node.args[0]].type) for node in graph.nodes)
        return interpret(graph, x)[0]

    every = np.arange(1 << fmt.bits, dtype=fmt.unsigned.dtype).view(fmt.dtype)
    with np.errstate(all="ignore"):
        wide = every.astype(np.float32)
        assert_same_bits(cast(every, fmt, FLOAT32), wide)
        top = np.float32(fmt.largest + 2.0 ** (fmt.emax - fmt.precision))
        midpoints = np.append(wide[:-1] / 2 + wide[1:] / 2, top).view(np.uint32)
        x = np.concatenate([midpoints - 1, midpoints, midpoints + 1, mixed(np.uint32, 50_000)]).view(np.float32)
        assert_same_bits(cast(x, FLOAT32, fmt), x.astype(fmt.dtype))
