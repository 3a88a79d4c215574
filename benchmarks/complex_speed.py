"""The complex functions beside NumPy's and MKL's, as CSV: nanoseconds for each element, on one thread."""

import argparse
import statistics
import sys
from ctypes import c_void_p
from functools import partial

import numpy as np

import nolibm
from nolibm._analysis.bench import libraries
from nolibm._analysis.bench.timing import fastest
from nolibm._codegen.llvm.machine import host
from nolibm._core.formats import COMPLEX64, COMPLEX_TYPES
from nolibm._math.functions import COMPLEX

IN_NUMPY = {"cis": lambda x, out: np.exp(1j * x, out=out), "angle": lambda z, out: np.arctan2(z.imag, z.real, out=out)}


def aligned(values, dtype):
    memory = np.empty(len(values) * dtype.itemsize + 64, np.uint8)
    array = memory[-memory.ctypes.data % 64 :][: len(values) * dtype.itemsize].view(dtype)
    array[:] = values if dtype.kind == "c" else values.real
    return array


def in_mkl(function, type, arrays):
    """Finds MKL's most accurate kernel for this processor. Most are written for an older instruction set."""
    has_avx512 = host().vector_bits == 512
    library = libraries.mkl("avx512" if has_avx512 else "avx2") if function.mkl else None
    for tag in ("Z0", "L9", "EX") if library else ():
        if kernel := getattr(
            library.handle, f"mkl_vml_kernel_{'c' if type is COMPLEX64 else 'z'}{function.mkl}_{tag}HAynn", None
        ):
            return [partial(kernel, len(arrays[0]), *(c_void_p(x.ctypes.data) for x in arrays))]
    return []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", default=list(COMPLEX), help="all of them, unless named")
    parser.add_argument("--size", type=int, default=8192)
    parser.add_argument("--seconds", type=float, default=0.15, help="for each timing")
    options = parser.parse_args()
    rng, gains = np.random.default_rng(0), []
    print("function,type,nolibm,at ulp=3.5,NumPy,MKL HA")
    for function in map(COMPLEX.get, options.functions):
        for type in COMPLEX_TYPES.values():
            inputs, outputs = function.types(type)
            *operands, out = arrays = [
                aligned(rng.uniform(-4, 4, 2 * options.size).view(complex), each.dtype) for each in (*inputs, *outputs)
            ]
            own = partial(getattr(nolibm, function.name), *operands, out, threads=1)
            stock = partial(IN_NUMPY.get(function.name) or getattr(np, function.name), *operands, out=out)
            is_looser = not function.bound and nolibm.graph(function.name, type, ulp=3.5).accuracy.ulp > 1
            calls = [own, partial(own, ulp=3.5) if is_looser else own, stock, *in_mkl(function, type, arrays)]
            for call in calls * 8:  # the first calls compile
                call()
            times = [seconds * 1e9 / options.size for seconds in fastest(calls, options.seconds)]
            gains.append(times[2] / times[0])
            cells = [f"{time:.3g}" for time in times] + [""]
            print(function.name, type, cells[0], cells[1] if is_looser else "", *cells[2:4], sep=",", flush=True)
    print(f"{statistics.geometric_mean(gains):.1f} times NumPy's speed in the geometric mean", file=sys.stderr)


if __name__ == "__main__":
    main()
