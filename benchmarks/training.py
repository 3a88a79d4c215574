"""Trains two small models from a seed, with stock PyTorch and under nolibm's switch.

python benchmarks/training.py speed         # the time of a step, as CSV
python benchmarks/training.py operations    # the times of single operations on one thread, as CSV
python benchmarks/training.py bits          # a hash of the weights after 30 steps, and what the audit counted
"""

import hashlib
import math
import sys
import time
from collections import defaultdict
from contextlib import nullcontext
from itertools import product

import torch
from torch import nn
from torch.nn import functional

import nolibm.torch
from nolibm._analysis.bench.timing import fastest

STEPS = 30


class Transformer(nn.Module):
    """It learns to give each token the one before it."""

    def __init__(self, width, layers, tokens, batch, words=256):
        super().__init__()
        self.shape = batch, tokens
        self.words, self.places = nn.Embedding(words, width), nn.Embedding(tokens, width)
        options = {"activation": "gelu", "batch_first": True, "norm_first": True}
        self.layers = nn.ModuleList(nn.TransformerEncoderLayer(width, 4, 4 * width, **options) for _ in range(layers))
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, words))

    def forward(self):
        words, tokens = torch.randint(self.words.num_embeddings, self.shape), self.shape[1]
        x, mask = self.words(words) + self.places(torch.arange(tokens)), torch.ones(tokens, tokens, dtype=bool).triu(1)
        for layer in self.layers:
            x = layer(x, mask, is_causal=True)
        return functional.cross_entropy(self.head(x)[:, 1:].flatten(0, 1), words[:, :-1].flatten())


class Convolutional(nn.Module):
    """It learns which of three colours is the brightest in an image of noise."""

    def __init__(self, width, side, batch):
        super().__init__()
        self.shape = batch, 3, side, side

        def block(before, after):
            return nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after), nn.ReLU()

        self.layers = nn.Sequential(
            *(*block(3, width), nn.MaxPool2d(2), *block(width, 2 * width), nn.AvgPool2d(2)),
            *(*block(2 * width, 4 * width), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(0.2)),
            nn.Linear(4 * width, 3),
        )

    def forward(self):
        colours = torch.rand(*self.shape[:2], 1, 1)
        return functional.cross_entropy(self.layers(torch.randn(self.shape) + colours), colours.flatten(1).argmax(1))


# The first two are just large enough for their operations to use threads.
PINNED = {"small transformer": lambda: Transformer(48, 2, 24, 8), "small network": lambda: Convolutional(8, 20, 8)}
MODELS = PINNED | {"transformer": lambda: Transformer(256, 4, 128, 8), "network": lambda: Convolutional(32, 32, 64)}


def trainer(make):
    """A new model, and a function that takes one step and returns the loss."""
    torch.manual_seed(0)
    model = make()
    optimiser = torch.optim.AdamW(model.parameters(), lr=3e-3)

    def step():
        optimiser.zero_grad()
        (loss := model()).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        return loss.item()

    return model, step


def digest(make, audited_steps=0):
    """The hash of the trained weights, and what the audit counted while they were made and in the first steps."""
    with nolibm.torch.audit() if audited_steps else nullcontext({}) as outside:
        model, step = trainer(make)
        losses = [step() for _ in range(audited_steps)]
    losses += [step() for _ in range(STEPS - audited_steps)]
    assert sum(losses[-5:]) < sum(losses[:5]), "the model must learn"
    weights = b"".join(x.numpy().tobytes() for x in model.state_dict().values())
    return hashlib.sha256(weights).hexdigest()[:16], dict(outside)


def bits():
    for name, make in PINNED.items():
        stock = digest(make)[0]
        with nolibm.torch.install():
            print(f"{name}: stock {stock}, nolibm", *digest(make, STEPS))


def speed():
    """The least time of interleaved steps, in milliseconds."""
    print("Model,Parameters,Threads,PyTorch (ms),nolibm (ms),Ratio")
    for name, make in MODELS.items():
        for threads in (1, 2):
            torch.set_num_threads(threads)
            (model, step), times = trainer(make), ([], [])
            for _ in range(12 if name in PINNED else 4):
                for setting, found in zip((nullcontext, nolibm.torch.install), times, strict=True):
                    with setting():
                        for _ in range(4 if name in PINNED else 2):
                            start = time.perf_counter()
                            step()
                            found.append(1e3 * (time.perf_counter() - start))
            (stock, ours), size = map(min, times), sum(p.numel() for p in model.parameters())
            print(f"{name},{size},{threads},{stock:.1f},{ours:.1f},{ours / stock:.2f}", flush=True)


def calls(size):
    """Each operation of training that the switch takes over, on `size` elements."""
    x, y, z = torch.rand(3, 4, 4, size // 64, 4).unbind()
    rows, channels, leaf = x.view(-1, 16), torch.ones(4), x.clone().requires_grad_()
    last, labels = x.contiguous(memory_format=torch.channels_last), torch.randint(16, [len(rows)])

    def both_ways(function, *operands, first=leaf, **options):
        return lambda: torch.autograd.grad(result := function(first, *operands, **options), first, result.detach())

    table, statistics = rows.clone().requires_grad_(), (channels.clone(), channels.clone(), channels, channels)
    bags = torch.randint(len(rows), (len(rows) // 4, 4))
    return {
        "x + y": lambda: x + y,
        "x + 1": lambda: x + 1,
        "add_ with alpha": lambda: z.add_(y, alpha=0.001),
        "lerp_": lambda: z.lerp_(y, 0.1),
        "addcmul_": lambda: z.addcmul_(x, y, value=0.001),
        "sum": x.sum,
        "sum of columns": lambda: rows.sum(0),
        "mean of rows": lambda: rows.mean(1),
        "var": x.var,
        "vector_norm": lambda: torch.linalg.vector_norm(x),
        "batch_norm, inference": lambda: functional.batch_norm(x, *statistics),
        "batch_norm, both ways": both_ways(functional.batch_norm, *statistics, True),
        "batch_norm, both ways, channels last": both_ways(
            functional.batch_norm, *statistics, True, first=last.requires_grad_()
        ),
        "group_norm, both ways": both_ways(functional.group_norm, 2, channels, channels),
        "nll_loss with weights": lambda: functional.nll_loss(rows, labels, rows[0]),
        "binary_cross_entropy": lambda: functional.binary_cross_entropy(x, y),
        "logsigmoid, both ways": both_ways(functional.logsigmoid),
        "xlogy": lambda: x.xlogy(y),
        "huber_loss, both ways": both_ways(functional.huber_loss, y),
        "embedding_bag, both ways": both_ways(lambda t: functional.embedding_bag(bags, t), first=table),
        "uniform_": lambda: z.uniform_(-1, 1),
        "normal_": z.normal_,
        "bernoulli_": z.bernoulli_,
    }


def operations():
    """The least time of interleaved calls, in microseconds."""
    torch.set_num_threads(1)
    sizes, times = (64, 1 << 20), defaultdict(lambda: math.inf)
    tasks = {size: calls(size) for size in sizes}
    for _, setting in product(range(3), settings := (nullcontext, nolibm.torch.install)):
        with setting():
            for size, name in product(sizes, tasks[sizes[0]]):
                times[name, size, setting] = min(times[name, size, setting], *fastest([tasks[size][name]], 0.02))
    print(
        "Operation", *(f'"{who}, {size:,} elements (µs)"' for size in sizes for who in ("PyTorch", "nolibm")), sep=","
    )
    for name in tasks[sizes[0]]:
        print(f'"{name}"', *(f"{1e6 * times[name, *case]:.0f}" for case in product(sizes, settings)), sep=",")


if __name__ == "__main__":
    if sys.argv[1:] not in (["speed"], ["operations"], ["bits"]):
        sys.exit(__doc__)
    globals()[sys.argv[1]]()
