"""Run the unedited programs with and without `nolibm run`, and print their hashes or their times as CSV.

Each hash is taken here with one worker, here with two, and with two on a poorer machine, which is this x86-64 one with
every library told to ignore AVX and FMA, and to use one thread.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent
PROGRAMS = sorted(path.stem for path in FOLDER.glob("*.py") if path.stem != "compare")
STOCK = [sys.executable]
NOLIBM = [sys.executable, "-c", "from _nolibm_start.command import main; main()", "run"]  # the `nolibm` command's code
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
POORER = {
    "NPY_DISABLE_CPU_FEATURES": " ".join(np._core._multiarray_umath.__cpu_dispatch__),
    "OPENBLAS_CORETYPE": "Prescott",
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA",
    "NOLIBM_ISA": "sse2",
    "NUMBA_CPU_NAME": "nehalem",
    "NUMBA_CPU_FEATURES": "",
    "DEV": "CPU:CLANG:x86_64,core2",
    **ONE_THREAD,
}


def run(command, program, workers, machine=None):
    words = [*command, str(FOLDER / f"{program}.py"), str(workers)]
    environment = os.environ | {"DEV": "CPU"} | (machine or {})
    return subprocess.run(words, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def hashes(command, program):
    return [run(command, program, 1), run(command, program, 2), run(command, program, 2, POORER)]


def least_times(program, rounds):
    """CPU seconds on one thread. The runs are interleaved, and the first round only fills the caches."""
    times = np.empty((rounds + 1, 2))
    for k, side in np.ndindex(times.shape):
        start = sum(os.times()[2:4])
        run((STOCK, NOLIBM)[side], program, 1, ONE_THREAD)
        times[k, side] = sum(os.times()[2:4]) - start
    return times[1:].min(axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["hashes", "times"])
    parser.add_argument("programs", nargs="*", default=PROGRAMS)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.what == "hashes":
        print("Program,Run by,One worker,Two workers,Poorer machine")
        for program in options.programs:
            for name, command in (("python", STOCK), ("nolibm run", NOLIBM)):
                print(program, name, *hashes(command, program), sep=",", flush=True)
    else:
        print("Program,python (s),nolibm run (s)")
        for program in options.programs:
            print(program, *(f"{each:.1f}" for each in least_times(program, options.rounds)), sep=",", flush=True)


if __name__ == "__main__":
    main()
