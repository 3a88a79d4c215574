"""Whole models under nolibm.torch.install(): the audit, other machines' settings, compiling and exporting."""

import json
import shutil
from importlib.util import find_spec

import pytest
from array_checks import run_python
from selection import SLOW, slow

import nolibm

pytest.importorskip("torch")

import torch
from integrations import exact_operations
from integrations.torch_checks import random, with_gradients
from torch import nn
from torch.nn import functional

from nolibm._frontends.torch.audit import _EXACT
from nolibm.torch import audit, install

RUN_SCRIPT = "import runpy, sys; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
needs_avx2 = pytest.mark.skipif("AVX" not in torch.backends.cpu.get_cpu_capability(), reason="needs AVX2")


@pytest.fixture(autouse=True)
def _one_thread():
    """PyTorch's threads spin while they wait, which is very slow on a busy machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def test_audit_names_what_may_differ():
    layer, x = torch.nn.TransformerEncoderLayer(8, 2, 16, activation="gelu", batch_first=True).eval(), random(1, 4, 8)
    for mode in (torch.no_grad, torch.inference_mode):
        with install(), mode(), audit() as outside:
            z = functional.elu(layer(x)).add(x, alpha=3).cumsum(0).sum(0).cfloat()
            z @ z.T
        assert outside.keys() - {"_to_copy"} == {"elu", "cumsum", "mm"}
    with install(exclude=["matmul", "attention"]), torch.no_grad(), audit() as outside:
        layer(x)
    assert outside.keys() - {"mm"} == {"addmm", "_scaled_dot_product_flash_attention_for_cpu"}
    with audit() as outside:
        x.sin().softmax(0) * nolibm.sin(x)
    assert outside == {"sin": 1, "_softmax": 1}


@needs_avx2
def test_what_the_audit_passes_has_the_same_bits_with_any_vector_code_and_threads():
    def elsewhere(capability, threads):
        settings = {"ATEN_CPU_CAPABILITY": capability, "OMP_NUM_THREADS": threads, "OMP_WAIT_POLICY": "passive"}
        return json.loads(run_python(RUN_SCRIPT, exact_operations.__file__, **settings))

    first, counted, ran = exact_operations.audited()
    others = [elsewhere("default", "2"), *([elsewhere("avx2", "3")] if SLOW else [])]
    assert ran >= _EXACT
    differing = {case for case in first for other in others if other[case] != first[case]}
    assert counted["maximum, zeros, float32"] == ["maximum"] and "maximum, zeros, float32" in differing
    assert not [case for case in differing if not counted[case]]
    ordinary = {name for case, names in counted.items() if "ordinary" in case for name in names}
    assert ordinary <= {"sort", "topk", "_to_copy", "copy", "clamp", "clamp_min", "clamp_max"}  # ties, uint8 and -0


@slow
@needs_avx2
@pytest.mark.skipif(not find_spec("transformers"), reason="needs transformers")
def test_an_unedited_model_has_one_hash_on_a_poorer_machine(capsys):
    """Each run takes a sequence alone, in a batch and with padding."""
    from benchmarks import models

    name = "sentence-transformers/all-MiniLM-L6-v2"
    poorer = models.SSE | {"NOLIBM_ISA": "avx2", "OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    models.digest(name)
    stock, ours, outside = capsys.readouterr().out.split()
    other_stock, *others = run_python(RUN_SCRIPT, models.__file__, "digest", name, **poorer).split()
    assert "/" not in ours and [ours, outside] == others == [ours, "empty"]
    assert stock != other_stock


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.up = nn.Conv2d(2, 8, 3, padding="same"), nn.ConvTranspose2d(8, 8, 2, 2, groups=2)
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, 0, "gelu", batch_first=True)
        self.norm = nn.RMSNorm(8)

    def forward(self, x):
        tokens = self.layer(self.up(self.first(x)).flatten(2).mT)
        return (self.norm(tokens) @ tokens.mT).sin_().log_softmax(-1)


def test_an_exported_program_keeps_eager_modes_bits_in_a_process_without_the_switch(tmp_path):
    model, x, paths = Model(), random(2, 2, 3, 4), (tmp_path / "model.pt2", tmp_path / "tensors.pt")
    with install():
        torch.export.save(torch.export.export(model, (x,)), paths[0])
        torch.save((x, model(x)), paths[1])
    code = """
    import sys, torch, nolibm.torch
    x, right = torch.load(sys.argv[2])
    y = torch.export.load(sys.argv[1]).module()(x)
    print(y.requires_grad, torch.equal(y, right))
    """
    assert run_python(code, *paths, ATEN_CPU_CAPABILITY="default").split() == ["True", "True"]


def test_a_compiled_function_keeps_eager_modes_bits(monkeypatch):
    def small(x, w):
        y = functional.conv3d(x, w, padding=1).flatten(2) @ x.flatten(2).mT
        return functional.rms_norm(functional.gelu(y).sin_(), [3]).softmax(1) ** 2.5

    monkeypatch.setattr("torch._inductor.config.cpp.vec_isa_ok", True)  # or it compiles programs to find that out
    x = random(2, 3, 4, 4, 4, dtype=torch.float64).contiguous(memory_format=torch.channels_last_3d)
    operands = x, random(5, 3, 3, 3, 3, dtype=torch.float64) / 100
    traced = torch.compile(small, fullgraph=True, backend="aot_eager")
    stock = with_gradients(traced, *operands)
    with install():
        right = with_gradients(small, *operands)
        for compiled in (traced, *([torch.compile(small, fullgraph=True)] if SLOW and shutil.which("g++") else [])):
            torch.testing.assert_close(with_gradients(compiled, *operands), right, rtol=0, atol=0)
    assert not torch.equal(stock[0], right[0])
