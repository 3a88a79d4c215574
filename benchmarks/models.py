"""Unedited Hugging Face models under nolibm.torch.install(): `python benchmarks/models.py bits|speed [MODEL ...]`."""

import hashlib
import math
import os
import subprocess
import sys
from contextlib import nullcontext
from functools import partial

import torch
import transformers

import nolibm.torch
from nolibm._analysis.bench.timing import fastest

MODELS = ("distilbert/distilgpt2", "sentence-transformers/all-MiniLM-L6-v2", "HuggingFaceTB/SmolLM2-135M-Instruct")
TOKENS = (torch.arange(128) * 7919 % 20000 + 1000)[None]
SECONDS = 0.02  # of each turn, unless three calls take longer
SETTINGS = [(capability, threads) for capability in ("default", "avx2", "avx512") for threads in ("1", "2")]


def load(name):
    transformers.logging.disable_progress_bar()
    kind = transformers.AutoModel if "MiniLM" in name else transformers.AutoModelForCausalLM
    return kind.from_pretrained(name, dtype=os.environ.get("DTYPE", "float32")).eval()


def digest(name):
    """Prints a hash of the logits, with PyTorch's kernels and then with nolibm's."""
    model = load(name)
    for switch in (nullcontext, nolibm.torch.install):
        with switch(), torch.no_grad():
            print(hashlib.sha256(model(TOKENS)[0].float().numpy().tobytes()).hexdigest()[:8])


def bits(name):
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    for capability, threads in SETTINGS[: 6 if has_avx512 else 4]:
        settings = {
            "MKL_CBWR": "AUTO,STRICT",
            **os.environ,
            "ATEN_CPU_CAPABILITY": capability,
            "OMP_NUM_THREADS": threads,
        }
        stock, ours = subprocess.check_output(
            [sys.executable, __file__, "digest", name], env=settings, text=True
        ).split()
        print(f"| {name} | {capability} | {threads} | {stock} | {ours} |", flush=True)


def compare(title, theirs, ours, switch=nolibm.torch.install, rounds=10):
    """Prints the least time of each call. They take turns, and ours runs under the switch."""
    stock = switched = math.inf
    for _ in range(rounds):
        stock = min(stock, *fastest([theirs], SECONDS))
        with switch():
            switched = min(switched, *fastest([ours], SECONDS))
    scale, unit = (1e3, "ms") if stock > 1e-3 else (1e6, "µs")
    print(
        f"| {title} | {stock * scale:.1f} {unit} | {switched * scale:.1f} {unit} | {switched / stock:.2f} |", flush=True
    )


@torch.no_grad()
def speed(name):
    model = load(name)

    def one_token():
        model(TOKENS[:, :1], past_key_values=cache)
        cache.crop(-1)

    @torch.enable_grad()
    def training_step():
        torch.autograd.grad(model(TOKENS, labels=TOKENS).loss, list(model.parameters()))

    tasks = {"128 tokens": partial(model, TOKENS)}
    if model.can_generate():
        cache = model(TOKENS).past_key_values
        tasks |= {"one more token": one_token, "forward and backward": training_step}
    for title, task in tasks.items():
        compare(f"{name}, {title}", task, task, rounds=4)


def with_gradient(function, x):
    leaf = x.detach().requires_grad_()
    return torch.autograd.grad(function(leaf), leaf, x)


def operations():
    """Times single calls."""
    rows, weight, few, many = torch.randn(512, 1024), torch.randn(1024), torch.randn(8), torch.randn(32768)
    leaf = few.clone().requires_grad_()
    for title, task in {
        "softmax, 512 x 1024": partial(torch.softmax, rows, -1),
        "log_softmax, 512 x 1024": partial(torch.log_softmax, rows, -1),
        "tanh, forward and backward, 512 x 1024": partial(with_gradient, torch.tanh, rows),
        "tanh, forward and backward, 8 elements": partial(with_gradient, torch.tanh, few),
        "layer_norm, 512 x 1024": partial(torch.layer_norm, rows, [1024], weight, weight),
    }.items():
        compare(title, task, task)
    for title, x in {"8 elements": few, "8 elements, recording a gradient": leaf, "32,768 elements": many}.items():
        compare(f"`nolibm.sin`, {title}", partial(torch.sin, x), partial(nolibm.sin, x), nullcontext)


if __name__ == "__main__":
    if sys.argv[1:] == ["speed"]:
        operations()
    for each in sys.argv[2:] or MODELS:
        {"bits": bits, "digest": digest, "speed": speed}[sys.argv[1]](each)
