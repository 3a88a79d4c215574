"""Runs emitted Triton in its interpreter, or compiles it to PTX, in a process that has not loaded another LLVM.

    python run_triton.py interpret|compile FOLDER

FOLDER holds emitted.py, and calls.json, which lists each kernel with its arrays' dtypes and files.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np

mode, folder = sys.argv[1], Path(sys.argv[2])
os.environ |= {"TRITON_INTERPRET": str(int(mode == "interpret")), "TRITON_CACHE_DIR": str(folder / "cache")}
sys.path.insert(0, str(folder))

import emitted  # noqa: E402
import triton  # noqa: E402
from triton.backends.compiler import GPUTarget  # noqa: E402


def interpret(name, operands):
    import torch

    arrays = [torch.from_numpy(np.fromfile(folder / file, np.uint8)).view(getattr(torch, t)) for t, file in operands]
    count = len(arrays[0])
    with np.errstate(all="ignore"):
        getattr(emitted, name)[(triton.cdiv(count, 1 << 17),)](
            *arrays, count, triton.next_power_of_2(min(count, 1 << 17))
        )
    for array, (_, file) in zip(arrays, operands, strict=True):
        array.view(torch.uint8).numpy().tofile(folder / file)


def compile_to_ptx(name, operands):
    """With Triton's default options, which allow contraction."""
    kernel = getattr(emitted, name)
    short = {"float": "fp", "bfloat": "bf", "int": "i", "uint": "u"}
    pointers = [f"*{short[t.rstrip('0123456789')]}{t.lstrip('bfloatuin')}" for t, _ in operands]
    signature = dict(zip(kernel.arg_names, [*pointers, "i32", "constexpr"], strict=True))
    compiled = triton.compile(triton.compiler.ASTSource(kernel, signature, {"BLOCK": 128}), GPUTarget("cuda", 80, 32))
    for stage in ("ttir", "ptx"):
        (folder / f"{name}.{stage}").write_text(compiled.asm[stage])


for call in json.loads((folder / "calls.json").read_text()):
    (interpret if mode == "interpret" else compile_to_ptx)(*call)
