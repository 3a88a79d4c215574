"""Plain GLSL promises too little for its bits to hold on every device. Those tests record what lavapipe does."""

import numpy as np
import pytest
from emit.cases import program, run
from emit.shaders import check_on_device, load_example, plain_graphs, soft_graphs

import nolibm
from nolibm._core.errors import RequestError


@pytest.fixture(scope="module")
def example():
    program("glslangValidator")
    pytest.importorskip("vulkan", exc_type=(ImportError, OSError))
    return load_example("glsl_device.py")


@pytest.fixture(scope="module")
def device(example):
    try:
        return example["Device"]("llvmpipe")
    except (LookupError, example["vk"].VkErrorIncompatibleDriver):
        pytest.skip("lavapipe is not installed")


@pytest.mark.parametrize("soft_float", [False, True])
def test_glsl_gives_the_jits_bits_on_lavapipe(soft_float, example, device):
    def dispatch(graph, arrays):
        return device.dispatch(example["spirv"](nolibm.emit(graph, to="glsl", soft_float=soft_float)), arrays, 3)

    for graph in soft_graphs("glsl") if soft_float else plain_graphs("glsl", share=99):
        check_on_device(graph, dispatch, 16)


def test_the_example_counts_differences(example, device):
    assert example["compare"](device, "frexp", 4096, "float64", True) == "0 of 4096 differ"
    got, wanted = np.float32([0, np.nan, np.nan, 1]), np.float32([-0.0, -np.nan, 1, 1])
    assert example["differing"]([got], [wanted]).tolist() == [True, False, True, False]


def test_a_macro_picks_the_kernel_and_plain_and_soft_functions_mix(example, device):
    graphs = [nolibm.graph("exp2", "float32", ops=example["PLAIN_OPS"]), nolibm.graph("sqrt", "float64")]
    source = nolibm.emit(graphs, to="glsl", prefix="my")
    assert "Soft-float for my_sqrt_float64:" in source
    for graph, flags in zip(graphs, ([], ["-Dmy_KERNEL=1"]), strict=True):
        x = np.linspace(0, 9, 100, dtype=graph.input_types[0].dtype)
        assert device.dispatch(example["spirv"](source, *flags), [x, 0 * x], 1)[1].tobytes() == graph(x).tobytes()


@pytest.mark.parametrize("version", ["300 es", "310 es", "330", "460"])
def test_headers_combine_in_a_fragment_shader(version, tmp_path):
    requests = [
        ("sincos", "float32", True),
        ("exp", "float64", False),
        ("log", "float32", False),
        ("sin", "float32", False),
    ]
    headers = [nolibm.emit(name, fmt, to="glsl", header_only=True, soft_float=soft) for name, fmt, soft in requests]
    main = """
        out vec4 colour;
        void main() {
            nolibm_sincos_float32(gl_FragCoord.x, colour.r, colour.g);
            colour.b = nolibm_log_float32(nolibm_sin_float32(gl_FragCoord.y));
            colour.a = float(nolibm_exp_float64(uvec2(gl_FragCoord.xy)).y);
        }"""
    opening = f"#version {version}\nprecision highp float;\nprecision highp int;\n"
    (tmp_path / "a.frag").write_text(opening + "".join(headers) + main)
    assert b"WARNING" not in run(program("glslangValidator"), "-l", tmp_path / "a.frag").stdout


@pytest.mark.parametrize("prefix", ["gl", "GL_a", "a__b", "a__"])
def test_reserved_prefixes_are_refused(prefix):
    with pytest.raises(RequestError, match="GLSL reserves"):
        nolibm.emit("exp2", "float32", to="glsl", prefix=prefix)
