"""Times `nolibm emit --to libm`: scalar calls against the system's libm, and loops that gcc vectorises against the JIT.

python benchmarks/c_library.py [--ulp 1] [--cc clang] [FUNCTION...]

Both libraries are shared objects, called through pointers. The calls take turns, and each one's least time counts.
"""

import argparse
import ctypes
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import nolibm
from nolibm._analysis.bench.arguments import draw
from nolibm._analysis.bench.request import COMMON
from nolibm._analysis.bench.timing import fastest
from nolibm._core.formats import parse_format

COUNT, SECONDS = 1 << 15, 0.05
FORMATS = {"float32": ("float", "f"), "float64": ("double", "")}
# For latency, each argument waits for the last result. The time of that chain alone is taken off.
CALLERS = """
{real} same{f}({real} x) {{ return x; }}
void independent{f}({real} (*f)({real}), const {real} *x, {real} *y, long n) {{
    for (long i = 0; i < n; ++i) y[i] = f(x[i]);
}}
void dependent{f}({real} (*f)({real}), const {real} *x, {real} *y, long n) {{
    {real} last = 0;
    for (long i = 0; i < n; ++i) last = f(x[i] + 0 * last);
    *y = last;
}}
"""
LOOP = "void loop_{name}(const {real} *x, {real} *y, long n) {{ for (long i = 0; i < n; ++i) y[i] = {name}(x[i]); }}\n"


def build(folder, name, source, compiler, *flags):
    Path(folder, f"{name}.c").write_text(source)
    subprocess.run([compiler, "-fPIC", "-shared", f"{name}.c", *flags, "-o", f"lib{name}.so"], cwd=folder, check=True)
    return ctypes.CDLL(f"{folder}/lib{name}.so", mode=ctypes.DEFAULT_MODE | 8)  # RTLD_DEEPBIND: not Python's libm


def measure(function, fmt, ulp, ours, theirs, callers):
    """Returns nanoseconds for each element: throughput, ours and theirs; latency likewise; the loop and the JIT."""
    (x,), f = draw(function, parse_format(fmt), "ordinary", COUNT), FORMATS[fmt][1]
    y = np.empty_like(x)
    arrays = ctypes.c_void_p(x.ctypes.data), ctypes.c_void_p(y.ctypes.data), ctypes.c_long(COUNT)
    scalars = ours[function + f], theirs[function + f]
    calls = [partial(callers[way + f], scalar, *arrays) for way in ("independent", "dependent") for scalar in scalars]
    calls.append(partial(callers[f"loop_{function}{f}"], *arrays))
    calls.append(partial(getattr(nolibm, function), x, y, ulp=ulp, threads=1))
    calls.append(partial(callers[f"dependent{f}"], callers[f"same{f}"], *arrays))
    *times, chain = np.array(fastest(calls, SECONDS)) / COUNT * 1e9
    return np.array(times) - [0, 0, chain, chain, 0, 0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", default=COMMON, help="of one argument, and in the system's libm")
    parser.add_argument("--ulp", type=float, default=0.5)
    parser.add_argument("--cc", default="gcc", help="the compiler of the library")
    options = parser.parse_args()
    emit = partial(nolibm.emit, list(options.functions), to="libm", ulp=options.ulp)
    source = emit(header_only=True)
    for real, f in FORMATS.values():
        source += CALLERS.format(real=real, f=f)
        source += "".join(LOOP.format(name=function + f, real=real) for function in options.functions)
    with tempfile.TemporaryDirectory() as folder:
        ours = build(folder, "nolibm", emit(), options.cc, "-O2")
        callers = build(folder, "callers", source, "gcc", "-O3", "-march=native", f"{folder}/libnolibm.so")
    print(f"{'ns':16}{'throughput':>24}{'latency':>24}{'vectorised loop':>24}")
    print(f"{'':16}" + "".join(f"{word:>8}" for word in "ours libm speed ours libm time ours JIT speed".split()))
    ratios = {fmt: [] for fmt in FORMATS}
    for function in options.functions:
        for fmt in FORMATS:
            a, b, c, d, e, f = measure(function, fmt, options.ulp, ours, ctypes.CDLL("libm.so.6"), callers)
            ratios[fmt].append((b / a, c / d, f / e))
            print(f"{function:8}{fmt:8}" + "".join(f"{t:8.2f}" for t in (a, b, b / a, c, d, c / d, e, f, f / e)))
    for title, rows in (*ratios.items(), ("both", [row for some in ratios.values() for row in some])):
        print(f"{'mean':8}{title:8}" + "".join(f"{geometric_mean(column):24.2f}" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
