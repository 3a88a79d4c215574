"""What must work on every system. `run` starts this under wine and under qemu; it needs no test tools."""

import platform
import runpy
import sys
import threading
from pathlib import Path

import numpy as np

import nolibm
from nolibm._cli import main
from nolibm._runtime.mode import _exchanger


def widest_frame():
    """Sixty strided operands are staged on the stack, 30 pages of it, here in a thread whose stack is still small."""
    x = np.arange(600.0)[::2]
    assert np.array_equal(nolibm.fuse(lambda *terms: sum(terms))(*[x] * 60), 60 * x)
    done.append(True)


assert nolibm.sin(1e22) == -0.8522008497671888
assert nolibm.exp2(np.float32([-149, 10])).tolist() == [2.0**-149, 1024]
assert (nolibm.log2(np.full(1 << 20, 8.0), threads=2) == 3).all()
assert all(nolibm.fuse(lambda a, k=k: a * k + 0.5)(2.0) == 2 * k + 0.5 for k in range(80))  # some are freed again
assert "nolibm_sin_float32" in nolibm.emit("sin", "float32", to="c")
assert nolibm.check("exp2", "float32", domain=(1, 1.25), exhaustive=True).passed

for _ in range(30):  # the later calls take shortcuts
    assert nolibm.exp2(3.0) == 8
    assert nolibm.pow(np.full(600, 3, np.float32), 2.0).tolist() == [9] * 600
    assert [y.tolist() for y in nolibm.frexp(np.array([12.0]))] == [[0.75], [4]]
assert nolibm.fuse(lambda a: np.exp2(a).sum())(np.arange(40.0)) == 2**40 - 1
with nolibm.numpy.install(), np.errstate(all="raise"):
    assert np.sin(1e22) == -0.8522008497671888
    assert np.power(np.full(3, 3.0), 2).tolist() == [9] * 3
    raised = []
    with np.errstate(all="call", call=lambda kind, _: raised.append(kind)):
        np.log([0.0]), np.log([-1.0]), np.exp([1e3]), np.tanh([1e300])
    assert raised == ["divide by zero", "invalid value", "overflow"]

check_products = runpy.run_path(str(Path(__file__).parents[1] / "products" / "pinned.py"))["check"]
check_products(["float32", "float16"], lambda a, b: nolibm.matmul(a, b, threads=2))
with nolibm.numpy.install(), np.errstate(all="call", call=lambda kind, _: raised.append(kind)):
    check_products(["float64"], np.dot)
    raised = []
    np.array([1e300]) @ np.array([1e300]), np.array([np.inf]) @ np.ones(1)
    assert raised == ["overflow"]

exchange = _exchanger()
flushing = 0x9FC0 if platform.machine().lower() in ("x86_64", "amd64") else 1 << 24
usual = exchange(flushing)
subnormal = nolibm.exp2(-1074.0)
assert exchange(usual) & flushing == flushing and subnormal == 5e-324

done = []
thread = threading.Thread(target=widest_frame)
thread.start()
thread.join()
assert done

print(f"smoke test passed on {sys.platform}, {platform.machine()}", flush=True)
main(["hashes", *(sys.argv[1:] or ["sin", "exp2", "log2", "pow"])])
