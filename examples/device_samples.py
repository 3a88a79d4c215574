"""What wgsl_device.py and glsl_device.py send to a device, and how they compare its results with the CPU's."""

import numpy as np

FORMS = [("float32", False), ("float32", True), ("float64", True)]  # the format, and whether it is in soft-float


def sample(graph, count):
    """Inputs and the CPU's results. Half the inputs are arbitrary bit patterns, and half are of ordinary size."""
    random = np.random.default_rng(0)
    inputs = [np.frombuffer(random.bytes(count * type.bits // 8), type.dtype).copy() for type in graph.input_types]
    for x in inputs:
        x[1::2] = random.normal(0, 8, count // 2)
    results = graph(*inputs)
    return inputs, results if isinstance(results, tuple) else (results,)


def differing(got, wanted):
    """Where any result has other bits. All NaNs count as one."""
    pairs = zip(got, wanted, strict=True)
    return np.any([(a.view(f"u{a.itemsize}") != b.view(f"u{b.itemsize}")) & ((a == a) | (b == b)) for a, b in pairs], 0)
