"""Plain WGSL promises too little for its bits to hold on every device. Those tests record what lavapipe does."""

import numpy as np
import pytest
from emit.shaders import EXAMPLES, check_on_device, load_example, plain_graphs, soft_graphs

import nolibm
from nolibm._core.formats import FLOAT32
from nolibm._core.ir import fma, sqrt, trace

wgpu = pytest.importorskip("wgpu")
example = load_example("wgsl_device.py")


@pytest.fixture(scope="module")
def device():
    for adapter in wgpu.gpu.enumerate_adapters_sync():
        if "llvmpipe" in adapter.summary and "Vulkan" in adapter.summary:
            limit = "max-storage-buffers-per-shader-stage"
            return adapter.request_device_sync(required_limits={limit: adapter.limits[limit]})
    pytest.skip("lavapipe is not installed")


def check(device, graph, **options):
    def dispatch(part, arrays):
        source = nolibm.emit(part, to="wgsl", **options)
        return example["dispatch"](device, source, source.rpartition("\nfn ")[2].partition("(")[0], arrays, 3)

    check_on_device(graph, dispatch, device.limits["max-storage-buffers-per-shader-stage"])


def test_wgsl_gives_the_jits_bits_on_lavapipe(device):
    for graph in plain_graphs("wgsl", share=2):
        check(device, graph)


def test_soft_wgsl_gives_the_jits_bits_on_lavapipe(device):
    for graph in soft_graphs("wgsl"):
        check(device, graph, soft_float=True)


def test_a_graph_that_needs_more_than_wgsl_has_is_soft_unasked(device):
    graph = trace("exact", lambda a, b: [fma(a, b, a), a / b, sqrt(a)], [FLOAT32] * 2)
    assert nolibm.emit(graph, to="wgsl") == nolibm.emit(graph, to="wgsl", soft_float=True)
    for fmt, options in (("float32", {"ops": "standard"}), ("float64", {})):
        assert nolibm.emit("exp", fmt, to="wgsl", **options) == nolibm.emit("exp", fmt, to="wgsl", soft_float=True)
    check(device, graph)


def test_a_soft_function_serves_an_entry_point_of_ones_own(device):
    source = nolibm.emit("frexp", "float32", to="wgsl", soft_float=True, header_only=True)
    source += """
        @group(0) @binding(0) var<storage, read_write> x: array<f32>;
        @compute @workgroup_size(1) fn main() {
            var mantissa: f32;
            var exponent: i32;
            nolibm_frexp_float32(x[0], &mantissa, &exponent);
            x[0] = mantissa;
            x[1] = f32(exponent);
        }"""
    assert example["dispatch"](device, source, "main", [np.float32([-0.1875, 0])], 1)[0].tolist() == [-0.75, -2]


def test_the_canary_passes(device):
    assert example["canary"](device) == dict.fromkeys(example["PROPERTIES"], True)
    assert example["compare"](device, "exp2", 4096).startswith("0 of 4096 differ")
    assert example["compare"](device, "ldexp", 4096, "float64", True).startswith("0 of 4096 differ")


def test_the_canary_notices_reassociation(device):
    source = (
        (EXAMPLES / "canary.wgsl").read_text().replace("keep(keep(1.25f) + 12582912.0f)", "(keep(1.25f) + 12582912.0f)")
    )
    (passed,) = example["dispatch"](device, source, "canary", [np.zeros(6, np.uint32)], 1)
    assert list(passed) == [1, 0, 1, 1, 1, 1]
