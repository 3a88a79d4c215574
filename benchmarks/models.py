"""Unedited Hugging Face models under nolibm.torch.install(): `python benchmarks/models.py bits|speed [MODEL ...]`."""

import hashlib
import os
import subprocess
import sys
import time
import timeit
from contextlib import nullcontext
from functools import partial

import torch
import transformers

import nolibm.torch

MODELS = ("distilbert/distilgpt2", "sentence-transformers/all-MiniLM-L6-v2", "HuggingFaceTB/SmolLM2-135M-Instruct")
TOKENS = (torch.arange(128) * 7919 % 20000 + 1000)[None]
SETTINGS = [(capability, threads) for capability in ("default", "avx2", "avx512") for threads in ("1", "2")]


def load(name):
    transformers.logging.disable_progress_bar()
    kind = transformers.AutoModel if "MiniLM" in name else transformers.AutoModelForCausalLM
    return kind.from_pretrained(name, dtype=os.environ.get("DTYPE", "float32")).eval()


def digest(name):
    """Of the logits, with PyTorch's kernels and then with nolibm's."""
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


def speed(name, rounds=12):
    """The least of interleaved times, in ms."""
    model = load(name)

    def forward():
        start = time.perf_counter()
        model(TOKENS)
        return time.perf_counter() - start

    def one_token():
        cache, times = model(TOKENS).past_key_values, []
        for _ in range(5):
            start = time.perf_counter()
            model(TOKENS[:, :1], past_key_values=cache)
            times.append(time.perf_counter() - start)
        return min(times)

    def training_step():
        start = time.perf_counter()
        with torch.enable_grad():
            torch.autograd.grad(model(TOKENS, labels=TOKENS).loss, list(model.parameters()))
        return time.perf_counter() - start

    tasks = {"128 tokens": forward}
    if model.can_generate():
        tasks |= {"one more token": one_token, "forward and backward": training_step}
    for title, task in tasks.items():
        best = {nullcontext: 1e9, nolibm.torch.install: 1e9}
        for switch in [*best] * rounds:
            with switch(), torch.no_grad():
                best[switch] = min(best[switch], task())
        stock, ours = (1e3 * seconds for seconds in best.values())
        print(f"| {name}, {title} | {stock:.1f} ms | {ours:.1f} ms | {ours / stock:.2f} |", flush=True)


def with_gradient(function, x):
    leaf = x.detach().requires_grad_()
    return torch.autograd.grad(function(leaf), leaf, x)


def operations():
    """Single calls, in microseconds."""
    rows, weight, few, many = torch.randn(512, 1024), torch.randn(1024), torch.randn(8), torch.randn(32768)
    leaf = few.clone().requires_grad_()
    for title, task in {
        "softmax, 512 x 1024": partial(torch.softmax, rows, -1),
        "log_softmax, 512 x 1024": partial(torch.log_softmax, rows, -1),
        "tanh, forward and backward, 512 x 1024": partial(with_gradient, torch.tanh, rows),
        "tanh, forward and backward, 8 elements": partial(with_gradient, torch.tanh, few),
        "layer_norm, 512 x 1024": partial(torch.layer_norm, rows, [1024], weight, weight),
    }.items():
        compare(title, task, nolibm.torch.install, task)
    for title, x in {"8 elements": few, "8 elements, recording a gradient": leaf, "32,768 elements": many}.items():
        compare(f"`nolibm.sin`, {title}", partial(torch.sin, x), nullcontext, partial(nolibm.sin, x))


def compare(title, theirs, switch, ours, rounds=100):
    best = [1e9, 1e9]
    for k, (context, task) in [*enumerate([(nullcontext, theirs), (switch, ours)])] * rounds:
        with context():
            best[k] = min(best[k], *timeit.repeat(task, number=10, repeat=3))
    print(f"| {title} | {best[0] * 1e5:.1f} µs | {best[1] * 1e5:.1f} µs | {best[1] / best[0]:.2f} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["speed"]:
        operations()
    for each in sys.argv[2:] or MODELS:
        {"bits": bits, "digest": digest, "speed": speed}[sys.argv[1]](each)
