"""Fuse N distinct functions beside a 3 GiB array. Prints the count, resident KiB and mappings at each quarter."""

import gc
import resource
import sys
from pathlib import Path

import numpy as np

import nolibm

if __name__ == "__main__":
    count, x, huge = int(sys.argv[1]), np.float32([1, 2, 3]), np.empty(3 << 30, np.uint8)
    for k in range(1, count + 1):
        assert (nolibm.fuse(lambda a, k=k: a * (k + 0.5) + 1.25)(x) == x * (k + 0.5) + 1.25).all()
        if k % (count // 4) == 0:
            gc.collect()
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            print(k, pages * resource.getpagesize() >> 10, Path("/proc/self/maps").read_text().count("\n"), flush=True)
