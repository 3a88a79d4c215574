"""Every renderer gives the bits of nolibm's graph."""

import platform
import shutil
import subprocess

import numpy as np
import pytest
from emit.cases import calls_and_loops

import nolibm
from nolibm._core.formats import FLOAT32
from nolibm._core.ir import trace
from nolibm._core.ir.interpreter import interpret
from nolibm._math.emulation import legalize
from nolibm._math.functions import FUNCTIONS as RECORDS
from nolibm.tinygrad import install

pytest.importorskip("tinygrad")

from tinygrad import Context, Tensor, codegen, dtypes
from tinygrad.device import Compiler
from tinygrad.helpers import Target
from tinygrad.renderer.wgsl import WGSLRenderer
from tinygrad.uop.ops import Ops

from nolibm._frontends.tinygrad import hooks, lowering
from nolibm._frontends.tinygrad.builder import Expansion, prepare
from nolibm._frontends.tinygrad.dialects import RendererDialect, dialect_of

FUNCTIONS = ["sin", "cos", "tan", "exp", "exp2", "log", "log2", "pow", "tanh", "sigmoid"]
TAKEN = [name for name, function in RECORDS.items() if function.tinygrad] + ["floor", "ceil", "trunc"]
CORE = ["sin", "log2", "exp2"]


def on_tensors(function):
    return lambda *arrays: RECORDS[function].find_in("tinygrad", Tensor)(*map(Tensor, arrays)).numpy()


def graph_on(renderer, function, format):
    return nolibm.graph(function, format, ops=dialect_of(renderer).ops(format))


@pytest.mark.parametrize(
    ("function", "format"),
    [(name, "float32") for name in TAKEN] + [(name, ("float16", "float64")[k % 2]) for k, name in enumerate(TAKEN)],
)
def test_cpu_keeps_the_contract_against_mpfr(function, format):
    def padded(*arrays):
        """One length, so one kernel."""
        size, compute = 1 << 16, on_tensors(function)
        starts = range(0, arrays[0].size, size)
        return np.concatenate([compute(*(np.resize(x[i : i + size], size) for x in arrays)) for i in starts])[
            : arrays[0].size
        ]

    install()
    report = nolibm.check(function, format, of=padded, samples=4000, threads=1)
    assert report.passed, report


@pytest.mark.parametrize("format", ["float16", "float32", "float64"])
@pytest.mark.parametrize("device", ["CPU:LLVM", "CPU:X86", "PYTHON", "CL"], indirect=True)
def test_other_devices_give_the_graphs_bits(device, format, operands, assert_bits):
    native = getattr(dtypes, format) in device.supported_dtypes()
    if format == "float64" and not native:
        pytest.skip("the device has no float64")
    install(force=True)
    for function in FUNCTIONS if format == "float32" else CORE:
        inputs, graph = operands(function, format, 201), graph_on(device, function, format)
        # tinygrad flushes subnormals as it loads and stores a format that it emulates.
        subnormal = [
            (x != 0) & (abs(x) < np.finfo(format).smallest_normal) for x in (*inputs, *interpret(graph, *inputs))
        ]
        assert_bits(on_tensors(function)(*inputs), graph, *inputs, where=native | ~np.any(subnormal, axis=0))


@pytest.mark.parametrize("device", ["CPU", "CPU:LLVM", "PYTHON"], indirect=True)
def test_bfloat16(device, operands, assert_bits, monkeypatch):
    if type(device).__name__ == "ClangRenderer":
        if not (clang := shutil.which("clang-19")):
            pytest.skip("tinygrad's bfloat16 needs clang 19")
        monkeypatch.setattr("tinygrad.runtime.support.compiler_cpu.getenv", lambda key, default: clang)
    install(force=True)
    for function in CORE:
        (x,) = operands(function, "bfloat16", 256)
        result = getattr(Tensor(x.view(np.uint16)).bitcast(dtypes.bfloat16).contiguous().realize(), function)()
        assert_bits(result.bitcast(dtypes.uint16).numpy().view(x.dtype), graph_on(device, function, "bfloat16"), x)


@pytest.mark.parametrize("device", ["CPU:CLANG:x86_64,x86-64-v2"], indirect=True)
def test_a_processor_without_fma_gets_a_graph_without(device, operands, assert_bits):
    if "x86" not in platform.machine():
        pytest.skip("needs an x86 processor")
    install()
    inputs = operands("sin", "float64")
    assert_bits(on_tensors("sin")(*inputs), nolibm.graph("sin", "float64", ops="standard without fma"), *inputs)


@pytest.mark.parametrize("format", ["float32", "float64"])
@pytest.mark.parametrize(("device", "forced"), [("CPU:LLVM", 1), ("CPU", 2), ("PYTHON", 2)], indirect=["device"])
def test_sqrt_is_correctly_rounded_where_tinygrad_decomposes_it(device, forced, format, operands):
    install()
    (x,) = operands("sqrt", format, 128)
    with Context(TRANSCENDENTAL=forced):
        result = on_tensors("sqrt")(x)
    np.testing.assert_array_equal(result, np.sqrt(x))
    assert np.signbit(result[1])


@pytest.mark.parametrize("device", ["CPU", "CPU:LLVM", "CL"], indirect=True)
def test_a_product_or_sum_in_the_argument_is_rounded_first(device, operands, assert_bits):
    install(force=True)
    (x,) = operands("exp2", "float32", 64)
    y = np.roll(x, 2)
    for argument, rounded in ((Tensor(x) * Tensor(y), x * y), (Tensor(x) + Tensor(y), x + y)):
        assert_bits(argument.exp2().numpy(), graph_on(device, "exp2", "float32"), rounded)


@pytest.mark.parametrize("device", ["CPU", "CPU:LLVM"], indirect=True)
def test_a_float16_temporary_is_rounded_first(device, assert_bits):
    install()
    x = np.float16([0.3, 7.7, 101.3, 255.9, 256, 60000, -60000, 33.33])
    with np.errstate(over="ignore"):
        square = x * x
    assert_bits((Tensor(x) * Tensor(x.copy())).sin().numpy(), graph_on(device, "sin", "float16"), square)


def canary_faults(dialect, monkeypatch, ops):
    """The canaries as expansions, in place of a MULACC that nothing else makes."""

    def run(graph, *arrays):
        def expand(kernel, renderer, accuracy):
            expansion = Expansion(prepare(graph), dialect, renderer)
            return lowering.rewrite_once(
                kernel.toposort(), lambda u: expansion.apply(u.src) if u.op is Ops.MULACC else u
            )

        monkeypatch.setattr(hooks, "expand", expand)
        codegen.to_program_cache.clear()
        a, b, c = map(Tensor, arrays)
        return a.alu(Ops.MULACC, b, c).numpy()

    install()
    with Context(NOOPT=1):
        return nolibm.canary(run, ops=ops)


@pytest.mark.parametrize("device", ["CPU", "CPU:LLVM", "PYTHON"], indirect=True)
def test_a_graph_with_calls_and_loops(device, monkeypatch, operands, assert_bits):
    def total(x):
        return calls_and_loops(x, x.bits >> 3)[-1]

    graph = legalize(trace("exp2", total, [FLOAT32]), dialect_of(device).ops("float32"))
    monkeypatch.setattr(lowering, "_graph", lambda *request: graph)
    install(force=True)
    (x,) = operands("exp2", "float32", 64)
    assert_bits(Tensor(x).exp2().numpy(), graph, x)


@pytest.mark.parametrize("format", ["float32", "float64"])
@pytest.mark.parametrize("device", ["CPU", "CL"], indirect=True)
@pytest.mark.thinned(each_function=False)
def test_long_rare_paths_keep_their_bits(device, format, assert_bits):
    """Every other pair cancels in logaddexp, or lies next to the overflow of pow."""
    install(force=True)
    p, y = np.linspace(0.05, 0.95, 64), np.linspace(2, 90, 64)
    pairs = {"logaddexp": (np.log(p), np.log1p(-p)), "pow": (float(np.finfo(format).max) ** (1 / y), y)}
    for function, (a, b) in pairs.items():
        a, b = np.where(np.arange(64) % 2, a, 1.5).astype(format), b.astype(format)
        assert_bits(on_tensors(function)(a, b), graph_on(device, function, format), a, b)


@pytest.mark.parametrize("function", ["sin", "pow"])
def test_a_shader_keeps_its_rare_paths_behind_a_branch(function):
    install(force=True)
    renderer = WGSLRenderer(Target("WEBGPU"))
    with Context(NOOPT=1):
        lines = render(function, renderer).src[2].arg.splitlines()
    behind = sum(line.startswith("    ") for line in lines)
    assert behind > len(lines) / 2


@pytest.mark.parametrize("device", ["CPU", "CPU:LLVM"], indirect=True)
def test_canaries_survive_the_dialect(device, monkeypatch):
    dialect = dialect_of(device)
    assert canary_faults(dialect, monkeypatch, dialect.ops("float32")) == {}


@pytest.mark.parametrize("device", ["CPU:LLVM"], indirect=True)
def test_canaries_fall_to_plain_uops(device, monkeypatch):
    assert "signed zeros" in canary_faults(RendererDialect(), monkeypatch, "minimal")


def render(function, renderer, dtype=dtypes.float32):
    operands = (Tensor.empty(63, dtype=dtype) for _ in range(RECORDS[function].arity))
    (call,) = getattr(Tensor, function)(*operands).schedule_linear().src
    return codegen.do_to_program(call.src[0], renderer)


def run_shader(wgpu, gpu, program, inputs):
    """Bound as tinygrad does it: infinity as a uniform, the result, then the operands."""
    usage = wgpu.BufferUsage
    buffers = [gpu.create_buffer_with_data(data=np.float32([np.inf]), usage=usage.UNIFORM)]
    buffers += [gpu.create_buffer_with_data(data=x, usage=usage.STORAGE | usage.COPY_SRC) for x in inputs[:1] + inputs]
    kinds = ["uniform"] + ["storage"] * (1 + len(inputs))
    entries = [{"binding": i, "visibility": "COMPUTE", "buffer": {"type": kind}} for i, kind in enumerate(kinds)]
    layout = gpu.create_bind_group_layout(entries=entries)
    bindings = [{"binding": i, "resource": {"buffer": buffer}} for i, buffer in enumerate(buffers)]
    pipeline = gpu.create_compute_pipeline(
        layout=gpu.create_pipeline_layout(bind_group_layouts=[layout]),
        compute={"module": gpu.create_shader_module(code=program.src[2].arg)},
    )
    encoder = gpu.create_command_encoder()
    step = encoder.begin_compute_pass()
    step.set_pipeline(pipeline)
    step.set_bind_group(0, gpu.create_bind_group(layout=layout, entries=bindings))
    step.dispatch_workgroups(*program.arg.global_size)
    step.end()
    gpu.queue.submit([encoder.finish()])
    return np.frombuffer(gpu.queue.read_buffer(buffers[1]), np.float32)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_webgpu_shaders_give_the_graphs_bits(function, operands, assert_bits):
    install(force=True)
    renderer = WGSLRenderer(Target("WEBGPU"))
    program = render(function, renderer)
    uops = program.src[1].src
    assert not any(u.op in (Ops.SIN, Ops.LOG2, Ops.EXP2, Ops.MULACC) for u in uops)
    assert all(u.dtype.bitsize <= 32 for u in uops if u.op is not Ops.CONST)

    wgpu = pytest.importorskip("wgpu")
    try:
        gpu = wgpu.utils.get_default_device()
    except (RuntimeError, AttributeError) as error:
        pytest.skip(f"rendered, but there is no WebGPU adapter to run it: {error}")
    inputs, graph = operands(function, "float32", 63), graph_on(renderer, function, "float32")
    # WGSL may flush subnormals and need not keep infinities, NaN or the sign of zero.
    normal = [np.isfinite(x) & (abs(x) >= 2.0**-126) for x in (*inputs, *interpret(graph, *inputs))]
    assert_bits(run_shader(wgpu, gpu, program, inputs), graph, *inputs, where=np.all(normal, axis=0))


@pytest.mark.parametrize("dtype", [dtypes.float32, dtypes.float64], ids=str)
def test_ptx_assembles(dtype, monkeypatch, tmp_path):
    if not shutil.which("ptxas"):
        pytest.skip("needs ptxas")
    from tinygrad.renderer.ptx import PTXRenderer

    monkeypatch.setattr("tinygrad.runtime.support.compiler_cuda.PTXCompiler", lambda arch: Compiler())
    install(force=True)
    source = render("sin", PTXRenderer(Target("CUDA", "PTX", "sm_80")), dtype).src[2].arg
    assert "approx" not in source and "bra" in source
    (tmp_path / "sin.ptx").write_text(source.replace("TARGET", "sm_80").replace("VERSION", "7.5"))
    subprocess.run(["ptxas", "-arch=sm_80", "sin.ptx"], cwd=tmp_path, check=True)
