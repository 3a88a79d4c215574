"""A program written against 2f8052a. It prints what it sees, and seen.json is what it printed there. Do not edit it.

With a folder as its argument it first saves its graphs and its exported program there, as those beside it were saved.
A part that needs a library which is absent is left out.
"""

import contextlib
import hashlib
import inspect
import io
import json
import re
import runpy
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import nolibm

HERE = Path(__file__).parent
warnings.filterwarnings("ignore", "nolibm has no correctly rounded")


def numbers(dtype, salt):
    """Arbitrary bit patterns, with ordinary values between them."""
    dtype = np.dtype(dtype)
    x = np.frombuffer(hashlib.shake_128(bytes([salt])).digest(2048 * dtype.itemsize), dtype).copy()
    x[::2] = np.roll(np.arange(-512, 512) / 128, 100 * salt)
    return x


def bits(results):
    digest = hashlib.sha256()
    for y in results if isinstance(results, tuple) else (results,):
        with np.errstate(all="ignore"):
            wide = np.asarray(y).astype("<f8")
        digest.update(str(y.dtype).encode() + np.where(wide != wide, 12345.678, wide).tobytes())
    return digest.hexdigest()[:16]


X = numbers("float32", 0)
ORDINARY = X[::2].copy()


def graphs():
    fused = nolibm.fuse(lambda a, n: (np.clip(a**n, -9, 9) // 0.3, (a.view(np.int32) >> 3) % 7))
    return {
        "pow": nolibm.graph("pow", "float32"),
        "logaddexp_minimal": nolibm.graph("logaddexp", "float64", ops="minimal"),
        "ldexp": nolibm.graph("ldexp", "float16"),
        "frexp": nolibm.graph("frexp", "float64"),
        "gelu_bfloat16": nolibm.graph("gelu", "bfloat16"),
        "log_domain": nolibm.graph("log", "float32", rtol=1e-4, domain=(0.5, 4)),
        "fused": fused.graph("float32"),
    }


def saved_graphs():
    for path in sorted((HERE / "graphs").glob("*.json")):
        graph = nolibm.Graph.from_json(path.read_text())
        inputs = [numbers(type.dtype, k) for k, type in enumerate(graph.input_types)]
        if graph.accuracy and graph.accuracy.domain:
            inputs = [np.linspace(*graph.accuracy.domain, 64).astype(x.dtype) for x in inputs]
        facts = [graph.function, str(graph.accuracy), str(graph.ops), graph.operations, len(graph), graph.digest]
        yield path.stem, [*facts, graph.to_json() == path.read_text(), bits(graph(*inputs))]


def arrays():
    """Only correctly rounded bits, and the order of sums, are promised from one release to the next."""
    for name in nolibm.__all__:
        parameters = inspect.signature(function := getattr(nolibm, name)).parameters
        if "threads" in parameters and "out" in parameters and name != "ldexp":
            operands = [numbers("float16", k) for k, x in enumerate(parameters) if re.fullmatch(r"x\d?", x)]
            yield name, bits(function(*operands))
    spread = nolibm.fuse(lambda a: (np.exp(a - a.mean(axis=-1, keepdims=True)).sum(), a.max(axis=-1)), ulp=0.5)
    yield "reductions", bits(spread(np.resize(ORDINARY, (3, 40001)).astype("f8") / 3))


def with_numpy():
    with nolibm.numpy.install(ulp=0.5), np.errstate(all="ignore"):
        yield "switch", bits((np.sin(X), np.log1p(X), X**1.7, X**2, np.hypot.accumulate(ORDINARY)))
    nolibm.numpy.uninstall()


def torch_model():
    import torch

    fitted = nolibm.fit("log1p(exp(x))", domain=(-4, 4), rtol=1e-5)

    @nolibm.fuse(ulp=0.5)
    def steps(a, scale, power):
        sine, cosine = nolibm.sincos(a * scale)
        whole = (a * 5).astype("i4") // 3
        return np.where(a > 0, np.maximum(sine, 0.1), abs(cosine) ** power) + whole.astype("f4") + np.zeros_like(a)

    class Model(torch.nn.Module):
        def forward(self, x):
            y = steps(x, 0.75, 1.5) + nolibm.fuse(lambda a: fitted(a))(x.detach())
            return torch.nn.functional.gelu(y).sin() + nolibm.exp(x, ulp=0.5), x.view(-1, 32).softmax(-1)

    return Model()


def with_torch():
    import torch

    import nolibm.torch

    x = torch.from_numpy(ORDINARY).requires_grad_()
    y, weights = torch.export.load(HERE / "exported" / "model.pt2").module()(x)
    yield "exported", bits((y.detach().numpy(), weights.detach().numpy()))
    yield "its gradient", round(torch.autograd.grad(y.sum(), x)[0].double().sum().item(), 1)
    with nolibm.torch.install(ulp=0.5), nolibm.torch.audit() as outside:
        yield "switch", bits((x.detach().tanh() @ torch.eye(len(x))[:, :64]).numpy())
    yield "audit", sorted(outside)
    nolibm.torch.uninstall()
    yield "tensors", bits(nolibm.log(x.detach(), ulp=0.5).numpy())


def with_tinygrad():
    from tinygrad import Tensor

    import nolibm.tinygrad

    with nolibm.tinygrad.install(ulp=0.5):
        yield "switch", bits((Tensor(ORDINARY[:16] * 1e6, device="PYTHON").cos()).numpy())
    nolibm.tinygrad.uninstall()


def with_numba():
    import numba

    import nolibm.numba

    sine, logarithm = nolibm.numba.simd(nolibm.sin, ulp=0.5), nolibm.numba.inline(nolibm.log, ulp=0.5)
    halved = nolibm.fuse(lambda a: nolibm.floor(a) / 2)

    @numba.njit
    def each(x):
        y = np.empty_like(x)
        for i in range(x.size):
            y[i] = sine(x[i]) + logarithm(x[i]) + halved(x[i]) + nolibm.sqrt(x[i])
        return y

    yield "loop", bits(each(X))


def tools():
    for to in ("rust", "js", "mlir", "triton", "glsl", "libm"):
        code = nolibm.emit(["exp2", "hypot"], "float32", to=to, prefix="my")
        yield (
            to,
            dict.fromkeys(
                re.findall(r"\b(?:my_[a-z0-9]+_float32(?:_array|_vector)?|exp2f|hypotf|my_self_test)\b", code)
            ),
        )
    soft = nolibm.emit("exp2", "float32", to="c", soft_float=True)
    yield "soft", dict.fromkeys(re.findall(r"(?m)^\w+ nolibm_exp2\w+\(.*\);$", soft))


def commands():
    for name in ("eval", "list", "emit", "check", "hashes", "fit", "prove"):
        printed, sys.argv = io.StringIO(), ["nolibm", name, "--help"]
        with contextlib.redirect_stdout(printed), contextlib.suppress(SystemExit):
            runpy.run_module("nolibm", run_name="__main__")
        yield name, dict.fromkeys(re.findall(r"--[a-z][a-z-]+", printed.getvalue()))


def save(folder):
    import torch

    import nolibm.torch

    for name, graph in graphs().items():
        (folder / "graphs" / f"{name}.json").write_text(graph.to_json())
    with nolibm.torch.install(ulp=0.5):
        program = torch.export.export(torch_model(), (torch.from_numpy(ORDINARY),))
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)  # it holds the paths of the machine that saves it
    torch.export.save(program, folder / "exported" / "model.pt2")


if __name__ == "__main__":
    if sys.argv[1:]:
        save(Path(sys.argv[1]))
    hosts = [part for part in (with_torch, with_tinygrad, with_numba) if find_spec(part.__name__[5:])]
    seen = {part.__name__: dict(part()) for part in (saved_graphs, arrays, with_numpy, *hosts, tools, commands)}
    print(json.dumps(seen | {"names": dict.fromkeys(nolibm.__all__)}, sort_keys=True))
