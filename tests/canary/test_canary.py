"""Each canary dies in a host that has its fault, and none in a sound one."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest

import nolibm
from nolibm import OpSet
from nolibm._core.ir.interpreter import interpret


class Sound:
    """A host that evaluates the minimal op set in NumPy, by the rules."""

    and_, or_, add, mul, neg = np.bitwise_and, np.bitwise_or, np.add, np.multiply, np.negative
    cmpne, cmplt, where = np.not_equal, np.less, staticmethod(np.where)

    def const(self, value, type):
        return np.array([value], type)

    def cast(self, x, type):
        return x.astype(type)

    def bitcast(self, x, type):
        return x.view(type)

    def idiv(self, a, b):
        return np.sign(a) * (abs(a) // b)


class Flushing(Sound):
    def mul(self, a, b):
        return np.where(abs(a * b) < np.finfo(a.dtype).smallest_normal, 0 * a * b, a * b)


class Flooring(Sound):
    idiv = np.floor_divide


class Signless(Sound):
    def bitcast(self, x, type):
        return x.view(type.removeprefix("u"))

    def const(self, value, type):
        return super().const(value, type.removeprefix("u"))


class Subtracting(Sound):
    def neg(self, x):
        return 0 - x


class OrderedNotEqual(Sound):
    def cmpne(self, a, b):
        return (a < b) | (b < a)


class Wide(Sound):
    def mul(self, a, b):
        return np.multiply(a, b, dtype=np.float64)


def evaluate(builder):
    def run(graph, *inputs):
        with np.errstate(all="ignore"):
            return graph.replay(builder, *inputs).astype(inputs[0].dtype)

    return run


@pytest.mark.parametrize("format", ["float32", "float64"])
def test_a_sound_host_has_no_faults(format):
    assert nolibm.canary(evaluate(Sound()), format) == {}


@pytest.mark.parametrize(
    ("host", "faults"),
    [
        (Flushing, {"subnormals"}),
        (Flooring, {"integers"}),
        (Signless, {"integers"}),
        (Subtracting, {"signed zeros"}),
        (OrderedNotEqual, {"finite math"}),
        (Wide, {"excess precision", "contraction", "reassociation"}),
    ],
)
def test_a_faulty_host_is_named(host, faults):
    assert nolibm.canary(evaluate(host())).keys() == faults


def test_the_example_shows_inputs_and_both_results():
    expected = "-a gave 0.0 in place of -0.0, for a, b, c = 0.0, 1.0, 1.0"
    assert nolibm.canary(evaluate(Subtracting())) == {"signed zeros": expected}


def test_standard_operations_are_tried_only_if_the_op_set_has_them():
    class Sloppy(Sound):
        sub, sqrt = np.subtract, np.sqrt

        def fma(self, a, b, c):
            return a * b + c

        def div(self, a, b):
            return a * (1 / b)

    assert nolibm.canary(evaluate(Sloppy()), ops="standard").keys() == {"unfused fma", "approximation"}
    assert nolibm.canary(evaluate(Sloppy()), ops=OpSet.STANDARD.without("fma", "div")) == {}


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
@pytest.mark.parametrize(
    ("flags", "faults"),
    [
        ("-fwrapv", set()),
        ("-fstrict-overflow", {"integers"}),
        ("-fwrapv -ffinite-math-only", {"finite math"}),
        ("-fwrapv -fassociative-math -fno-signed-zeros -fno-trapping-math", {"reassociation", "signed zeros"}),
    ],
)
def test_a_real_compilers_flags(flags, faults, tmp_path):
    names = {"float32": "float", "int32": "int", "uint32": "unsigned", "bool": "_Bool"}

    class Text:
        def __getattr__(self, op):
            symbol = {"add": "+", "mul": "*", "idiv": "/", "cmplt": "<", "cmpne": "!="}[op]
            return lambda a, b: f"({a} {symbol} {b})"

        def const(self, value, type):
            return f"({names[type]}){'__builtin_inff()' if value == np.inf else value + 0 if type == 'bool' else value}"

        def cast(self, x, type):
            return f"({names[type]}){x}"

        bitcast = cast  # only between int32 and uint32 here

        def neg(self, x):
            return f"(-{x})"

        def where(self, condition, a, b):
            return f"({condition} ? {a} : {b})"

    graphs = []
    nolibm.canary(lambda graph, *inputs: (graphs.append(graph), *interpret(graph, *inputs))[1])
    bodies = (graph.replay(Text(), "a", "b", "c") for graph in graphs)
    source = "".join(f"float f{i}(float a, float b, float c) {{ return {body}; }}\n" for i, body in enumerate(bodies))
    command = ["gcc", "-O2", "-ffp-contract=off", *flags.split(), "-shared", "-nostdlib", "-xc", "-", "-o", "host.so"]
    subprocess.run(command, input=source, text=True, cwd=tmp_path, check=True)
    library = ctypes.CDLL(str(tmp_path / "host.so"))

    def run(graph, *inputs):
        function = ctypes.CFUNCTYPE(*[ctypes.c_float] * 4)((f"f{graphs.index(graph)}", library))
        return np.float32(list(map(function, *inputs)))

    assert nolibm.canary(run).keys() == faults


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nolibm.canary(evaluate(Sound()), "float16"), ValueError, "float32 and float64"),
        (lambda: nolibm.canary(evaluate(Sound()), "f64", ops="minimal without float64"), ValueError, "no float64"),
        (lambda: nolibm.canary(Sound()), TypeError, "needs a function"),
        (lambda: nolibm.canary(lambda graph, a, b, c: None), TypeError, "must return 64 values of float32"),
    ],
)
def test_wrong_calls(call, error, message):
    with pytest.raises(error, match=message):
        call()
