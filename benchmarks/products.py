"""nolibm.matmul against MKL, through PyTorch, and OpenBLAS, through NumPy: `python benchmarks/products.py [WORD...]`.

It prints a CSV table in GFLOP/s. Words keep only the rows that contain them all.
"""

import os
import statistics
import sys
from functools import partial

os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "22")  # or its idle threads would spin through the others' turns

import numpy as np
import torch
from threadpoolctl import threadpool_limits

import nolibm
from nolibm._analysis.bench.timing import fastest

# Rows, terms and columns, and whether b is stored transposed, as the weight of a linear layer is.
SHAPES = [(n, n, n, False) for n in (256, 512, 1024)]
SHAPES += [(128, 384, 1536, True), (128, 768, 2304, False), (128, 3072, 768, True), (512, 768, 3072, True)]
SHAPES += [(1, 768, 2304, False), (1, 3072, 768, True), (1, 4096, 4096, True), (4, 768, 3072, True)]
ROUNDS, SECONDS = 9, 0.015


def rates(rows, terms, columns, is_transposed, dtype, threads):
    """The GFLOP/s of MKL, OpenBLAS and nolibm, which take turns, and the ratio of ours to the faster of the others.

    Each is a median over the rounds, since a shared machine's speed changes from one second to the next.
    """
    a = torch.randn(rows, terms, dtype=dtype)
    b = torch.randn(columns, terms, dtype=dtype).T if is_transposed else torch.randn(terms, columns, dtype=dtype)
    arrays = a.numpy(), b.numpy()
    calls = partial(torch.mm, a, b), partial(np.matmul, *arrays), partial(nolibm.matmul, *arrays, threads=threads)
    times = np.array([[fastest([call], SECONDS)[0] for call in calls] for _ in range(ROUNDS)])
    ratio = np.median(times[:, :2] / times[:, 2:], 0).min()
    return *(2e-9 * rows * terms * columns / np.median(times, 0)), ratio


if __name__ == "__main__":
    print("Shape,Format,Threads,MKL,OpenBLAS,nolibm,Ratio to the faster")
    ratios = []
    for dtype in ("float32", "float64"):
        for threads in (1, 2):
            torch.set_num_threads(threads)
            for shape in SHAPES:
                title = f"{shape[0]} x {shape[1]} x {shape[2]}{' transposed' * shape[3]},{dtype},{threads}"
                if all(word in title for word in sys.argv[1:]):
                    with threadpool_limits(threads, "blas"):
                        *speeds, ratio = rates(*shape, getattr(torch, dtype), threads)
                    ratios.append(ratio)
                    print(title, *(f"{rate:.1f}" for rate in speeds), f"{ratio:.2f}", sep=",", flush=True)
    print(f"geometric mean,,,,,,{statistics.geometric_mean(ratios):.2f}")
