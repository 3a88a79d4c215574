"""Tint, Chrome's compiler, accepts the WGSL. It comes with npm's `webgpu`, which NODE_PATH must lead to."""

import json
import subprocess
from contextlib import suppress

import pytest
from emit.cases import probes, program, run
from emit.shaders import plain_graphs
from selection import EVERYTHING, slow

import nolibm
from nolibm._core.errors import RequestError
from nolibm._math.functions import FUNCTIONS

SCRIPT = """
(async () => {
    const { create } = await import(require.resolve("webgpu"));
    globalThis.gpu = create(["backend=null"]);
    const device = await (await gpu.requestAdapter()).requestDevice(), found = {};
    for (const [name, code] of Object.entries(JSON.parse(require("fs").readFileSync(0)))) {
        device.pushErrorScope("validation");
        const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
        const error = await device.popErrorScope();
        if (messages.length || error) found[name] = messages[0]?.message ?? error.message;
    }
    process.stdout.write(JSON.stringify(found), () => process.exit(0));
})();
"""


def complaints(sources):
    node = program("node")
    if subprocess.run([node, "-e", "require.resolve('webgpu')"], capture_output=True).returncode:
        pytest.skip("npm's webgpu is not installed")
    return json.loads(run(node, "-e", SCRIPT, input=json.dumps(sources).encode()).stdout)


@slow
def test_tint_accepts_plain_and_soft_wgsl():
    assert list(complaints({"overflow": "const x = 1u << 32u;"})) == ["overflow"]
    names = FUNCTIONS if EVERYTHING else ["sincos", "pow"]
    soft = [*probes(), *(nolibm.graph(name, fmt) for name in names for fmt in ("bfloat16", "float32", "float64"))]
    for name in names:
        with suppress(RequestError):  # not all are correctly rounded in float64
            soft.append(nolibm.graph(name, "float64", ulp=0.5))
    sources = {f"soft {k}: {graph!r}": nolibm.emit(graph, to="wgsl", soft_float=True) for k, graph in enumerate(soft)}
    sources |= {f"{k}: {graph!r}": nolibm.emit(graph, to="wgsl") for k, graph in enumerate(plain_graphs("wgsl", 9))}
    sources["the largest float"] = nolibm.emit("modf", "float8_e5m2", to="wgsl")
    assert "3.4028234" in sources["the largest float"]
    assert complaints(sources) == {}
