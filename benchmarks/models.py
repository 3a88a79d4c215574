"""Unedited pretrained models under nolibm.torch.install(): `python benchmarks/models.py bits|speed [MODEL ...]`."""

import hashlib
import os
import statistics
import subprocess
import sys
from contextlib import nullcontext
from functools import partial

import torch
import transformers

import nolibm.torch
from nolibm._analysis.bench.timing import fastest

MODELS = ("distilbert/distilgpt2", "sentence-transformers/all-MiniLM-L6-v2", "timm/resnet18.a1_in1k")
SECONDS = 0.02  # of each turn, unless three calls take longer
# Settings under which every library behaves as on an older processor.
AVX2 = {"ATEN_CPU_CAPABILITY": "avx2", "MKL_CBWR": "AVX2", "ONEDNN_MAX_CPU_ISA": "AVX2", "NOLIBM_ISA": "avx2"}
SSE = {"ATEN_CPU_CAPABILITY": "default", "MKL_CBWR": "COMPATIBLE", "ONEDNN_MAX_CPU_ISA": "SSE41", "NOLIBM_ISA": "sse2"}
SSE["GLIBC_TUNABLES"] = "glibc.cpu.hwcaps=-AVX2,-FMA"
SETTINGS = [("native", {}, 1), ("native", {}, 2), ("AVX2", AVX2, 2), ("SSE", SSE, 1)]


def load(name):
    if name.startswith("timm/"):
        import timm

        return timm.create_model(f"hf_hub:{name}", pretrained=True).eval()
    transformers.logging.disable_progress_bar()
    kind = transformers.AutoModel if "MiniLM" in name else transformers.AutoModelForCausalLM
    return kind.from_pretrained(name, dtype=os.environ.get("DTYPE", "float32")).eval()


def inputs(name, batch=1, length=128):
    """Tokens or images, made of whole numbers so that they are the same everywhere."""
    if name.startswith("timm/"):
        return (torch.arange(batch * 3 * 224 * 224) * 7919 % 509 - 254).view(batch, 3, 224, 224) / 128
    return (torch.arange(batch * length) * 7919 % 20000 + 1000).view(batch, length)


def result(model, x, **options):
    y = model(x, **options)
    return y if isinstance(y, torch.Tensor) else y[0]


def ways(name, model):
    """The first input's result, computed in several ways that ought to agree."""
    x = inputs(name, batch=3, length=24)
    yield result(model, x[:1])
    yield result(model, x)[:1]
    if name.startswith("timm/"):
        return
    padded, seen = torch.cat([x[:1], x[1:2]], 1), (torch.arange(48) < 24)[None]
    yield result(model, padded, attention_mask=seen.long())[:, :24]
    if model.can_generate():
        places = (torch.arange(48) % 24)[None]
        yield result(model, padded.roll(24, 1), attention_mask=(~seen).long(), position_ids=places)[:, 24:]
        cache = transformers.DynamicCache()
        yield torch.cat([result(model, part, past_key_values=cache) for part in x[:1].split([20, 1, 1, 2], 1)], 1)


@torch.no_grad()
def digest(name):
    """Prints the hashes that the ways give with PyTorch's kernels, then those with nolibm's, and then the audit."""
    model = load(name)

    def hashes():
        return "/".join({hashlib.sha256(y.float().numpy().tobytes()).hexdigest()[:8]: 0 for y in ways(name, model)})

    stock = hashes()
    with nolibm.torch.install():
        ours = hashes()
        with nolibm.torch.audit() as outside:
            result(model, inputs(name, length=24))
    print(stock, ours, "/".join(outside) or "empty")


def bits(name):
    for title, settings, threads in SETTINGS:
        environment = os.environ | settings | {"OMP_NUM_THREADS": str(threads)}
        printed = subprocess.check_output([sys.executable, __file__, "digest", name], env=environment, text=True)
        print(name, title, threads, *printed.split(), sep=",", flush=True)


def compare(title, theirs, ours, switch=nolibm.torch.install, rounds=15):
    """Prints the median time of each call, and the median ratio. They take turns, and ours runs under the switch."""
    turns = []
    for _ in range(rounds):
        (stock,) = fastest([theirs], SECONDS)
        with switch():
            turns.append((stock, *fastest([ours], SECONDS)))
    stock, switched = map(statistics.median, zip(*turns, strict=True))
    ratio, (scale, unit) = statistics.median(b / a for a, b in turns), (1e3, "ms") if stock > 1e-3 else (1e6, "µs")
    print(f'"{title}",{stock * scale:.1f} {unit},{switched * scale:.1f} {unit},{ratio:.2f}', flush=True)


def tasks(name, model):
    x = inputs(name)

    def one_token():
        model(x[:, :1], past_key_values=cache)
        cache.crop(-1)

    @torch.enable_grad()
    def training_step():
        loss = model(x).logsumexp(1).mean() if name.startswith("timm/") else model(x, labels=x).loss
        torch.autograd.grad(loss, list(model.parameters()))

    yield "one image" if name.startswith("timm/") else "128 tokens", partial(model, x)
    if "MiniLM" in name:
        yield "one token", partial(model, x[:, :1])
        return
    if not name.startswith("timm/"):
        cache = model(x).past_key_values
        yield "one more token", one_token
    yield "forward and backward", training_step


@torch.no_grad()
def speed(name):
    for title, task in tasks(name, load(name)):
        compare(f"{name.partition('/')[2]}, {title}", task, task, rounds=3 if "backward" in title else 9)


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
