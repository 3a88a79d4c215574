import numpy as np
import pytest
from emit.cases import (
    assert_same_bits,
    batches,
    blank_outputs,
    differences,
    emit_all,
    expected,
    functions,
    inputs,
    routines,
)

import nolibm
from nolibm._frontends.emit.routines import name_routines

wasmtime = pytest.importorskip("wasmtime")


def test_wasm_gives_the_jits_bits():
    graphs = [*(routine.graph for routine in routines("wasm")), *functions("wasm", "standard", 25)]
    for chosen in batches(name_routines(graphs, "nolibm_")):
        store = wasmtime.Store()
        module = wasmtime.Module(store.engine, emit_all(chosen, "wasm"))
        assert module.imports == []
        exports = wasmtime.Instance(store, module, []).exports(store)
        exports["memory"].grow(store, 64)
        for routine in chosen:
            check_array(store, exports, routine)
            check_scalar(store, exports, routine)


def check_array(store, exports, routine):
    memory, outputs, addresses = exports["memory"], blank_outputs(routine.graph), [exports["__heap_base"].value(store)]
    for array in (*inputs(routine.graph), *outputs):
        memory.write(store, array.tobytes(), addresses[-1])
        addresses.append(addresses[-1] + (array.nbytes + 7) // 8 * 8)
    exports[routine.array_name](store, *addresses[:-1], len(outputs[0]))
    places = zip(outputs, addresses[-1 - len(outputs) :], strict=False)
    assert_same_bits(routine, [np.frombuffer(memory.read(store, at, at + y.nbytes), y.dtype) for y, at in places])


def check_scalar(store, exports, routine, count=24):
    """On a sample, since each call from Python is slow."""
    graph, heap = routine.graph, exports["__heap_base"].value(store)
    sample = np.random.default_rng(0).choice(len(inputs(graph)[0]), count)
    passed = [
        (x if type.kind == "float" and not type.is_narrow else x.view(f"i{x.itemsize}"))[sample].tolist()
        for x, type in zip(inputs(graph), graph.input_types, strict=True)
    ]
    addresses = [heap + 8 * k for k in range(len(graph.outputs))] if len(graph.outputs) > 1 else []
    for i, arguments in zip(sample, zip(*passed, strict=True), strict=True):
        returned = exports[routine.name](store, *arguments, *addresses)
        stored = exports["memory"].read(store, heap, heap + 8 * len(graph.outputs))
        for k, wanted in enumerate(expected(graph)):
            if addresses:
                got = np.frombuffer(stored, wanted.dtype, 1, 8 * k)
            else:
                got = np.array([returned]).astype(wanted.dtype if type(returned) is float else f"i{wanted.itemsize}")
            assert not differences(got.view(wanted.dtype), wanted[i : i + 1]).any(), (routine.name, k, arguments)


def test_the_module_uses_simd128():
    config = wasmtime.Config()
    config.wasm_relaxed_simd = config.wasm_simd = False
    with pytest.raises(wasmtime.WasmtimeError, match="SIMD"):
        wasmtime.Module.validate(wasmtime.Engine(config), nolibm.emit("exp2", "float32", to="wasm"))
