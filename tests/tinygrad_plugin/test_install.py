"""Installing, the settings, and the places where tinygrad could lose the plug-in."""

import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest

import nolibm
import nolibm.tinygrad
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._core.errors import RequestError
from nolibm._frontends.tinygrad import compatibility
from nolibm.tinygrad import install, uninstall

pytest.importorskip("tinygrad")

from tinygrad import Context, Device, Tensor, TinyJit, codegen, dtypes, function
from tinygrad.engine import worker
from tinygrad.uop.ops import Ops

from nolibm._frontends.tinygrad import lowering
from nolibm._frontends.tinygrad.dialects import dialect_of

HUGE = np.float32([1e8, -3e20, 0.5, 1e-30, 7e37])
COS = np.cos(HUGE.astype(np.float64)).astype(np.float32)


def graph(name, **accuracy):
    ops = dialect_of(Device["CPU"].renderer).ops("float32")
    return nolibm.graph(name, "float32", ops=ops, **accuracy)


def is_accurate(cosines):
    return bool(np.all(abs(cosines - COS) <= np.spacing(abs(COS))))


def compiled_ops(tensor):
    *_, call = tensor.schedule_linear().src
    return {u.op for u in codegen.do_to_program(call.src[0], Device.default.renderer).src[1].src}


def test_only_install_and_uninstall_are_public():
    assert [name for name in dir(nolibm.tinygrad) if not name.startswith("_")] == ["install", "uninstall"]


def test_uninstall_restores_stock_after_any_number_of_installs():
    stock, methods = Tensor(HUGE).cos().numpy(), dict(vars(Tensor))
    assert not is_accurate(stock)
    install(ulp=3.5)
    install()
    assert is_accurate(Tensor(HUGE).cos().numpy())
    pending = Tensor(HUGE).cos()
    uninstall()
    uninstall()
    assert dict(vars(Tensor)) == methods
    np.testing.assert_array_equal(pending.numpy(), stock)


def test_kernels_compiled_before_install_are_not_reused(assert_bits):
    stock = Tensor(HUGE).sin().numpy()
    install()
    assert_bits(Tensor(HUGE).sin().numpy(), graph("sin"), HUGE)
    uninstall()
    np.testing.assert_array_equal(Tensor(HUGE).sin().numpy(), stock)


@pytest.mark.parametrize(
    "accuracy", [{"ulp": 3.5}, {"ulp": 0.5}, {"rtol": 1e-3}, {"atol": 1e-4, "rtol": 1e-4}], ids=str
)
def test_accuracy_picks_the_graph(accuracy, operands, assert_bits):
    install(**accuracy)
    (x,) = operands("log2", "float32")
    assert graph("log2", **accuracy).digest != graph("log2").digest
    assert_bits(Tensor(x).log2().numpy(), graph("log2", **accuracy), x)


def test_excluded_functions_keep_tinygrads_bits_and_gradients():
    def results():
        x = Tensor(HUGE)
        tensors = [x.sin(), x.cos(), x.sin().sum().gradient(x)[0], x % 3.0, x.round()]
        return [y.numpy().tobytes() for y in tensors]

    stock = results()
    install(exclude=["sin", "cos", "mod", "rint"])
    assert results() == stock
    np.testing.assert_array_equal(Tensor(HUGE).tan().numpy(), nolibm.tan(HUGE))


def test_an_excluded_method_is_composed_from_the_functions_that_are_not():
    x = np.float32([0.3, 1e-6, -2])
    install(exclude=["gelu_tanh", "swish"])
    np.testing.assert_array_equal(Tensor(x).gelu("none").numpy(), nolibm.gelu(x))
    np.testing.assert_array_equal(Tensor(x).silu().numpy(), x * nolibm.sigmoid(x))
    assert "nolibm:tanh:" in {u.arg for u in Tensor(x).gelu().uop.toposort()}


@pytest.mark.parametrize("device", ["CL"], indirect=True)
def test_correct_rounding_uses_float64_on_a_gpu_that_has_it(device, operands):
    if dtypes.float64 not in device.supported_dtypes():
        pytest.skip("the device has no float64")
    install(ulp=0.5, force=True)
    (x,) = operands("exp2", "float32", 201)
    np.testing.assert_array_equal(Tensor(x).exp2().numpy(), correctly_rounded("exp2", "float32", x))


def test_a_request_that_cannot_be_met_warns_and_keeps_the_default(operands, assert_bits):
    install(atol=1e-7)
    (x,) = operands("exp2", "float32")
    with pytest.warns(RuntimeWarning, match="exp2 in float32 is under 1 ULP, not within atol 1e-07"):
        assert_bits(Tensor(x).exp2().numpy(), graph("exp2"), x)


def test_a_default_that_meets_the_tolerance_does_not_warn(monkeypatch, operands, assert_bits):
    def without_tolerances(*args, rtol=None, **kwargs):
        if rtol:
            raise RequestError("no tolerances")
        return nolibm.graph(*args, **kwargs)

    monkeypatch.setattr(lowering, "graph", without_tolerances)
    install(rtol=3e-3)
    (x,) = operands("tan", "float32")
    with warnings.catch_warnings(action="error"):
        assert_bits(Tensor(x).tan().numpy(), graph("tan"), x)


@pytest.mark.parametrize(
    "settings",
    [
        {"ulp": 0.1},
        {"ulp": "1"},
        {"ulp": 1, "atol": 1e-3},
        {"rtol": -1},
        {"force": "no"},
        {"exclude": ["matmul"]},
        {"exclude": 3},
    ],
)
def test_bad_settings_leave_the_installed_ones(settings):
    install()
    with pytest.raises((ValueError, TypeError), match=next(iter(settings))):
        install(**settings)
    assert is_accurate(Tensor(HUGE).cos().numpy())


@pytest.mark.parametrize("device", ["PYTHON"], indirect=True)
def test_built_ins_stay_unless_forced(device):
    install()
    assert Ops.SIN in compiled_ops(Tensor(HUGE).cos())
    with Context(TRANSCENDENTAL=2):
        assert is_accurate(Tensor(HUGE).cos().numpy())
    install(force=True)
    assert Ops.SIN not in compiled_ops(Tensor(HUGE).cos())
    assert Ops.SQRT in compiled_ops(Tensor(HUGE).sqrt())


def test_compile_workers_follow_install_and_uninstall(assert_bits):
    def together():
        x = Tensor(HUGE).realize()
        Tensor.realize(*(results := [x.log2(), x.cos()]))
        assert worker.worker_pool is not None
        return [result.numpy() for result in results]

    with Context(PARALLEL=1):
        install(rtol=1e-3)
        logarithms, cosines = together()
        assert_bits(logarithms, graph("log2", rtol=1e-3), HUGE)
        np.testing.assert_allclose(cosines, COS, rtol=1e-3)
        uninstall()
        assert not is_accurate(together()[1])
        worker.terminate_worker_pool()


def test_tinyjit_and_its_pickle(assert_bits):
    install()
    step = TinyJit(lambda x: x.cos().realize())
    for scale in (1, 2, 3):
        assert_bits(step(Tensor(HUGE / scale)).numpy(), graph("cos"), HUGE / scale)
    saved = pickle.dumps(step)
    uninstall()
    assert is_accurate(pickle.loads(saved)(Tensor(HUGE)).numpy())


def test_calls_survive_sharding_and_functions():
    install()
    sharded = Tensor(np.tile(HUGE, 2)).shard(("CPU:0", "CPU:1"), axis=0).cos()
    assert is_accurate(sharded.numpy().reshape(2, -1))
    assert is_accurate(function(lambda x: x.cos())(Tensor(HUGE)).numpy())


def test_another_version_is_refused(monkeypatch):
    monkeypatch.setattr(compatibility.metadata, "version", lambda name: "0.15.0")
    with pytest.raises(RuntimeError, match=r"written for tinygrad 0\.14.*its version is 0\.15\.0"):
        install()


def test_a_missing_hook_is_refused_before_any_change(monkeypatch):
    methods = dict(vars(Tensor))
    monkeypatch.delattr(codegen, "get_transcendental_patterns")
    with pytest.raises(RuntimeError, match="does not use get_transcendental_patterns"):
        install()
    assert dict(vars(Tensor)) == methods


def test_a_hook_that_tinygrad_no_longer_reads_is_refused(monkeypatch):
    source = compatibility.inspect.getsource
    monkeypatch.setattr(compatibility.inspect, "getsource", lambda m: source(m).replace("pm_gradient.", "other."))
    monkeypatch.setattr(compatibility, "_names_read", compatibility._names_read.__wrapped__)
    with pytest.raises(RuntimeError, match="compute_gradient does not use pm_gradient"):
        install()


def test_without_tinygrad_the_error_says_how_to_get_it():
    script = "import sys; sys.modules['tinygrad'] = None; import nolibm.tinygrad as t; t.uninstall(); t.install()"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "ImportError: nolibm.tinygrad needs tinygrad 0.14; install" in run.stderr
