"""Tests this machine's WebGPU device: runs the canary shader, then compares emitted WGSL with nolibm on the CPU.

pip install wgpu
python examples/wgsl_device.py sin exp2 log2
"""

import sys
from pathlib import Path

import numpy as np
import wgpu
from device_samples import FORMS, differing, sample

import nolibm

PROPERTIES = ("rounding", "no reassociation", "no fusing", "subnormals", "infinities and NaN", "signed zeros")
OPS = nolibm.OpSet.STANDARD.without("fma", "div", "sqrt", "float64", "int64")  # the default of --to wgsl


def dispatch(device, source, entry, arrays, workgroups):
    """Bind arrays of 32-bit words in order, run an entry point, and return what they then hold."""
    usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
    buffers = [device.create_buffer_with_data(data=array, usage=usage) for array in arrays]
    stage = {"module": device.create_shader_module(code=source), "entry_point": entry}
    pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
    entries = [{"binding": k, "resource": {"buffer": buffer}} for k, buffer in enumerate(buffers)]
    encoder = device.create_command_encoder()
    compute = encoder.begin_compute_pass()
    compute.set_pipeline(pipeline)
    compute.set_bind_group(0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries))
    compute.dispatch_workgroups(workgroups)
    compute.end()
    device.queue.submit([encoder.finish()])
    return [np.frombuffer(device.queue.read_buffer(b), a.dtype) for a, b in zip(arrays, buffers, strict=True)]


def canary(device):
    source = Path(__file__).with_name("canary.wgsl").read_text()
    (passed,) = dispatch(device, source, "canary", [np.zeros(len(PROPERTIES), np.uint32)], 1)
    return dict(zip(PROPERTIES, map(bool, passed), strict=True))


def compare(device, name, count=1 << 18, fmt="float32", soft_float=False):
    graph = nolibm.graph(name, fmt, ops="standard" if soft_float else OPS)
    inputs, wanted = sample(graph, count)
    source = nolibm.emit(graph, to="wgsl", soft_float=soft_float)
    got = dispatch(device, source, f"nolibm_{graph.function}_{fmt}_array", [*inputs, *map(np.zeros_like, wanted)], 64)
    wrong = differing(got[len(inputs) :], wanted)
    tiny = np.any([(x != 0) & (abs(x) < np.finfo(fmt).smallest_normal) for x in (*inputs, *wanted)], axis=0)
    return f"{wrong.sum()} of {count} differ, {(wrong & ~tiny).sum()} of them with no subnormal input or result"


if __name__ == "__main__":
    adapter = wgpu.gpu.request_adapter_sync()
    device = adapter.request_device_sync()
    print(adapter.summary)
    for name, passed in canary(device).items():
        print(f"{name}: {'yes' if passed else 'NO'}")
    for name in sys.argv[1:]:
        for fmt, soft_float in FORMS:
            print(f"{name} {fmt}{' soft-float' * soft_float}: {compare(device, name, fmt=fmt, soft_float=soft_float)}")
