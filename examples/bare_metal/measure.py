"""Builds emitted C for three microcontrollers, runs it under qemu, and counts instructions and bytes beside newlib's.

apt install gcc-arm-none-eabi libnewlib-arm-none-eabi gcc-riscv64-unknown-elf qemu-system-arm qemu-user
python examples/bare_metal/measure.py sin exp log
"""

import csv
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import nolibm

HERE = Path(__file__).resolve().parent
RANGES = {"exp": (-10, 10), "log": (0.01, 100), "sqrt": (0.01, 100), "pow": (0.1, 10)}  # otherwise -pi to pi


class Chip(NamedTuple):
    gcc: str
    clang: str
    flags: str
    qemu: str
    options: dict  # of nolibm.emit


BOARD = "qemu-system-arm -nodefaults -display none -semihosting -kernel program -machine"
CHIPS = {
    "Cortex-M0": Chip(
        "arm-none-eabi-gcc",
        "clang --target=thumbv6m-none-eabi",
        "-mcpu=cortex-m0 -mthumb",
        f"{BOARD} microbit -global nrf51-soc.sram-size=0x400000 -global nrf51-soc.flash-size=0x400000",
        {"soft_float": True},
    ),
    "Cortex-M4F": Chip(
        "arm-none-eabi-gcc",
        "clang --target=thumbv7em-none-eabihf",
        "-mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=hard",
        f"{BOARD} mps2-an386",
        {"ops": "standard without float64, int64"},
    ),
    "RV32IMC": Chip(
        "riscv64-unknown-elf-gcc",
        "clang --target=riscv32-unknown-elf",
        "-march=rv32imc -mabi=ilp32 -mno-relax",
        "qemu-riscv32 -cpu rv32,a=off,f=off,d=off,zba=off,zbb=off,zbc=off,zbs=off program",
        {"soft_float": True},
    ),
}


def command(line, folder):
    done = subprocess.run(shlex.split(line), cwd=folder, capture_output=True, text=True, timeout=3000)
    if done.returncode:
        raise RuntimeError(f"{line} ended with {done.returncode}:\n{done.stderr[:3000]}")
    return done.stdout


def link(chip, compiler, folder, main, libraries):
    """Writes `program` from the text of main.c, and only the objects and libraries that are named."""
    (folder / "main.c").write_text((HERE / "start.h").read_text() + main)
    driver = f"{getattr(chip, compiler)} {chip.flags}"
    command(f"{driver} -O1 -ffreestanding -c main.c", folder)
    layout = f"-T {shlex.quote(str(HERE / 'cortex-m.ld'))}" * ("arm" in chip.gcc) + " -fuse-ld=lld" * (
        compiler == "clang"
    )
    command(f"{driver} {layout} -nostdlib -static -Wl,--gc-sections main.o {libraries} -o program", folder)


def run(chip, folder, arrays, options=""):
    """What the program sends, once it has received these arrays."""
    (folder / "input").write_bytes(b"".join(array.tobytes() for array in arrays))
    command(chip.qemu.replace(" ", f" {options} ", 1), folder)
    return (folder / "output").read_bytes()


def measure(chip, folder, symbol, libraries, inputs):
    """The results, the mean count of instructions in a call, and the bytes that the function adds to a program."""
    type, arity, calls = "float" if inputs[0].dtype == np.float32 else "double", len(inputs), len(inputs[0])
    main = f"""
        {type} {symbol}({", ".join([type] * arity)}), x[{arity}][{calls}], y[{calls}];
        void work(long input, long output) {{
            receive(x);
            for (int i = 0; i < {calls}; ++i) y[i] = {symbol}({", ".join(f"x[{k}][i]" for k in range(arity))});
            send(y);
        }}"""
    link(chip, "gcc", folder, main, libraries)
    is_old = re.search(r"version [1-7]\.", command(f"{chip.qemu.split()[0]} --version", folder))
    stepping = (
        "-singlestep" if is_old else "-accel tcg,one-insn-per-tb=on" if "system" in chip.qemu else "-one-insn-per-tb"
    )
    results = run(chip, folder, inputs, f"{stepping} -d exec,nochain -D trace")
    steps = re.findall(r"^Trace .*\] (?!work$|_start$|host)", (folder / "trace").read_text(), re.MULTILINE)
    sizes = command(f"{chip.gcc.replace('gcc', 'size')} -A program main.o", folder).split("main.o")
    whole, own = (
        sum(map(int, re.findall(r"^\.(?:text|s?rodata|vectors)\S* +(\d+)", part, re.MULTILINE))) for part in sizes
    )
    return results, len(steps) / calls, whole - own


def compare(chip, folder, name, fmt, compiler="gcc", level="-O2", calls=200):
    """Instructions and bytes for nolibm, whose bits are checked, and then for newlib where Debian has it."""
    random, arity = np.random.default_rng(0), len(nolibm.graph(name, fmt).input_types)
    inputs = [random.uniform(*RANGES.get(name, (-np.pi, np.pi)), calls).astype(fmt) for _ in range(arity)]
    (folder / "code.c").write_text(nolibm.emit(name, fmt, to="c", **chip.options))
    command(f"{getattr(chip, compiler)} {chip.flags} {level} -ffreestanding -ffunction-sections -c code.c", folder)
    results, *ours = measure(chip, folder, f"nolibm_{name}_{fmt}", "code.o", inputs)
    if results != getattr(nolibm, name)(*inputs, ops=chip.options.get("ops", "standard")).tobytes():
        raise RuntimeError(f"{name} has other bits than in Python")
    if "arm" not in chip.gcc:
        return ours, []
    return ours, measure(chip, folder, name + "f" * (fmt == "float32"), "-lm -lc_nano -lgcc", inputs)[1:]


def main(names):
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["Processor", "Function", "Instructions", "newlib's instructions", "Bytes", "newlib's bytes"])
    with tempfile.TemporaryDirectory() as folder:
        for title, chip in CHIPS.items():
            for fmt in ["float32", "float64"] if "soft_float" in chip.options else ["float32"]:
                for name in names:
                    ours, theirs = compare(chip, Path(folder), name, fmt)
                    cells = [f"{side[k]:,.0f}" if side else "" for k in (0, 1) for side in (ours, theirs)]
                    table.writerow([title, f"{name} {fmt}", *cells])


if __name__ == "__main__":
    main(sys.argv[1:] or ["sin", "exp", "log"])
