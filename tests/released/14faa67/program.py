"""A program written against 14faa67. It prints what it sees, and seen.json is what it printed there. Do not edit it.

With a folder as its argument it first saves its graphs there, which is how those beside it were made.
"""

import contextlib
import hashlib
import inspect
import io
import json
import pickle
import re
import runpy
import sys
from pathlib import Path

import numpy as np

import nolibm

UNARY = "sin cos tan sinpi cospi asin acos atan exp exp2 exp10 expm1 log log2 log10 log1p sinh cosh tanh sigmoid erf "
UNARY += "sqrt rsqrt cbrt sincos arcsin arccos arctan"
TOOLS = "Graph OpSet canary check emit fit fuse graph where"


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


def graphs():
    unfused = nolibm.OpSet.STANDARD.without("fma")
    fused = nolibm.fuse(lambda a, b: (nolibm.where(a < b, a * nolibm.sin(b), nolibm.tanh(a)), a > 1))
    return {
        "sin": nolibm.graph("sin", "float32"),
        "log2_minimal": nolibm.graph("log2", "float64", ops="minimal"),
        "exp2_bfloat16": nolibm.graph("exp2", "bfloat16"),
        "sqrt_float8": nolibm.graph("sqrt", "float8_e4m3fn"),
        "sincos": nolibm.graph("sincos", "float16", ops=unfused),
        "atan2": nolibm.graph("atan2", "float64", ulp=3.5),
        "exp_rounded": nolibm.graph("exp", "float32", ulp=0.5, ops=unfused),
        "tanh_tolerance": nolibm.graph("tanh", "float32", atol=1e-4),
        "fit": nolibm.fit("log1p(exp(x))", domain=(-4, 4), rtol=1e-5),
        "fused": fused.graph("float32"),
    }


def saved_graphs():
    for path in sorted(Path(__file__).with_name("graphs").glob("*.json")):
        graph = nolibm.Graph.from_json(path.read_text())
        inputs = [numbers(type.dtype, k) for k, type in enumerate(graph.input_types)]
        if graph.accuracy and graph.accuracy.domain:
            inputs = [x[::2] for x in inputs]
        facts = [graph.function, str(graph.accuracy), str(graph.ops), graph.operations, len(graph), graph.digest]
        yield path.stem, [*facts, nolibm.Graph.from_json(graph.to_json()) == graph, bits(graph(*inputs))]


def arrays():
    """Only correctly rounded bits are promised from one release to the next."""
    x, y = numbers("float16", 0), numbers("float16", 1)
    yield from ((name, bits(getattr(nolibm, name)(x))) for name in UNARY.split())
    yield from ((name, bits(getattr(nolibm, name)(x1=x, x2=y))) for name in ("atan2", "arctan2", "pow", "power"))
    wide, out = numbers("float64", 2), np.zeros(2048)
    nolibm.sin(wide, out, ulp=0.5, ops=nolibm.OpSet.MINIMAL, threads=2, where=wide > 0)
    yield "options", bits(out)
    yield "dtype", bits(nolibm.exp(x, dtype=np.float32, ulp=0.5))
    yield "tolerance", bool(abs(nolibm.exp2(0.5, rtol=1e-4, atol=1e-9, domain=(0, 1)) - 2**0.5) < 2e-4)
    yield "pickle", pickle.loads(pickle.dumps(nolibm.log2)) is nolibm.log2
    yield "fuse", bits(nolibm.fuse(lambda a, b=2: nolibm.where(a < 0, -a, b * nolibm.log(a, ulp=0.5)))(wide))


def signatures():
    for name in [*UNARY.split(), "atan2", "pow", *TOOLS.split()]:
        parameters = inspect.signature(getattr(nolibm, name)).parameters.values()
        yield name, {p.name: k if p.kind is p.POSITIONAL_OR_KEYWORD else "keyword" for k, p in enumerate(parameters)}


def tools():
    report = nolibm.check("exp2", "float8_e5m2", of="nolibm", exhaustive=True, seed=1, threads=1)
    yield "check", [report.passed, report.inputs, report.correctly_rounded, report.bound.ulp, report.failures]
    yield "report", dict.fromkeys([*report.to_dict(), *(name for name in dir(report) if name[0] != "_")])
    yield "canary", nolibm.canary(lambda graph, *columns: graph(*columns))
    for to in ("c", "cuda", "opencl", "wgsl", "llvm", "asm", "ptx", "obj", "wasm"):
        code = nolibm.emit(["exp2", "sincos"], "float32", to=to, prefix="my")
        text = code if isinstance(code, str) else code.decode("latin-1")
        yield to, dict.fromkeys(re.findall(r"my_[a-z0-9]+_float32(?:_array)?", text))
    yield "prototypes", dict.fromkeys(re.findall(r"(?m)^\w+ nolibm_\w+\(.*\);$", nolibm.emit("pow", "f16", to="c")))
    yield "bin", type(nolibm.emit("log2", "float32", to="bin", target="aarch64", cpu="neoverse-n1")).__name__


def command(words):
    printed, sys.argv = io.StringIO(), ["nolibm", *words.split()]
    with contextlib.redirect_stdout(printed):
        try:
            runpy.run_module("nolibm", run_name="__main__")
        except SystemExit as stop:
            assert not stop.code, words
    return printed.getvalue()


def commands():
    yield "eval", command("eval sin 1e22 -1 --ulp 0.5 --format float64 --ops minimal --hex")
    yield "hashes", command("hashes sqrt --format float8_e5m2").split()[:3]
    for name in ("eval", "list", "emit", "check", "hashes", "bench", "fit"):
        yield f"{name} --help", dict.fromkeys(re.findall(r"--[a-z][a-z-]+", command(f"{name} --help")))
    for words in (
        "list exp2 --json",
        "check exp2 float8_e5m2 --json",
        "fit exp(x) --domain 0 1 --atol 1e-3 --json",
        "bench exp2 --format float32 --peers numpy --seconds 0 --json",
    ):
        printed = json.loads(command(words))
        yield words, dict.fromkeys(printed[0] if isinstance(printed, list) else printed)


if __name__ == "__main__":
    for name, graph in graphs().items() if sys.argv[1:] else ():
        Path(sys.argv[1], f"{name}.json").write_text(graph.to_json())
    seen = {part.__name__: dict(part()) for part in (saved_graphs, arrays, signatures, tools, commands)}
    print(json.dumps(seen | {"names": dict.fromkeys(nolibm.__all__)}, sort_keys=True))
