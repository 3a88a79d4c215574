"""tinygrad's kernels with and without the plug-in: speed, and the time to lower and compile them.

python benchmarks/tinygrad_kernels.py                 # sin, log2 and exp2 on the CPU device
DEV=CPU:LLVM python benchmarks/tinygrad_kernels.py tanh pow --size 1001
"""

import argparse
import os
import statistics
import time

os.environ.setdefault("DEV", "CPU")
os.environ.update(CACHELEVEL="0", THREADS="0")  # every compilation is real, and every kernel runs on one core

import numpy as np
from tinygrad import Device, Tensor, codegen
from tinygrad.engine.realize import get_runtime

import nolibm.tinygrad

RANGES = {"sin": (-100, 100), "cos": (-100, 100), "tan": (-100, 100), "log2": (1e-3, 1e3), "log": (1e-3, 1e3)}
RANGES |= {"exp2": (-20, 20), "exp": (-20, 20), "tanh": (-5, 5), "sigmoid": (-10, 10), "pow": (0.1, 10)}


class Kernel:
    """This holds one function's kernel, as tinygrad compiles it in its present state."""

    def __init__(self, function, operands, compilations):
        result = getattr(Tensor, function)(*operands)
        (call,) = result.schedule_linear().src
        renderer = Device[result.device].renderer
        self.compile_seconds = float("inf")
        for _ in range(compilations):
            start = time.perf_counter()
            program = codegen.do_to_program(call.src[0], renderer)
            self.compile_seconds = min(self.compile_seconds, time.perf_counter() - start)
            binary, info = get_runtime(result.device, program, cache=False), program.arg
            del program  # tinygrad interns nodes, so a live program would speed up the next compilation
        self.keep = [call.src[1 + i].buffer.ensure_allocated() for i in info.globals]
        buffers = [buffer.get_buf(result.device) for buffer in self.keep]
        self.run = lambda: binary(*buffers, vals=info.vals({}), wait=True)


def measure(function, dtype, options):
    """Returns the nanoseconds for each element and the seconds to compile, each as (stock, plug-in)."""
    random = np.random.default_rng(0)
    arrays = random.uniform(*RANGES[function], (2 if function == "pow" else 1, options.size)).astype(dtype)
    operands = [Tensor(array).realize() for array in arrays]
    stock = Kernel(function, operands, options.compilations)
    nolibm.tinygrad.install(ulp=options.ulp)
    ours = Kernel(function, operands, options.compilations)
    nolibm.tinygrad.uninstall()
    rounds = [(stock.run(), ours.run()) for _ in range(options.rounds)]
    return np.min(rounds, axis=0) * 1e9 / options.size, (stock.compile_seconds, ours.compile_seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("functions", nargs="*", default=["sin", "log2", "exp2"], help=f"of {', '.join(RANGES)}")
    parser.add_argument("--size", type=int, default=1 << 17, help="elements in each array")
    parser.add_argument("--ulp", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=30, help="runs of each kernel; the fastest counts")
    parser.add_argument("--compilations", type=int, default=3, help="of each kernel; the fastest counts")
    options = parser.parse_args()
    if unknown := set(options.functions) - set(RANGES):
        parser.error(f"unknown function {', '.join(sorted(unknown))}; the choices are {', '.join(RANGES)}")
    print("| Function | Format | Stock, ns | Plug-in, ns | Speed-up | Stock, ms | Plug-in, ms | Compile time |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    ratios = []
    for function in options.functions:
        for dtype in ("float32", "float64"):
            (stock, ours), (before, after) = measure(function, dtype, options)
            ratios.append((stock / ours, after / before))
            speed = f"{stock:.2f} | {ours:.2f} | {stock / ours:.2f}x"
            print(
                f"| {function} | {dtype} | {speed} | {before * 1e3:.0f} | {after * 1e3:.0f} | {after / before:.2f}x |"
            )
    speed_up, compile_time = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print(f"| geometric mean | | | | **{speed_up:.2f}x** | | | **{compile_time:.2f}x** |")


if __name__ == "__main__":
    main()
