import json
from pathlib import Path

import numpy as np
import pytest
from emit.cases import assert_same_bits, batches, blank_outputs, emit_all, in_both_op_sets, inputs, probes, program, run
from selection import SLOW, slow

import nolibm
from nolibm._codegen.source.js import _array
from nolibm._core.formats import FLOAT64, UINT64
from nolibm._core.ir import trace, where
from nolibm._frontends.emit.routines import name_routines

RUNNER = Path(__file__).with_name("run_js.mjs")


def doubles_from_words(x, n):
    """Each has a spelling of its own. No NaN is cut, since its payload is free."""
    bits, sign = where(x == x, x, 1).bits, n << 63
    cut = [
        (bits + increment) & ((1 << 64) - step) for step in (2, 1 << 27, 1 << 32) for increment in (0, step // 2, step)
    ]
    return [
        each.bitcast(FLOAT64)
        for each in (*cut, n, bits ^ sign, bits + (sign + (sign ^ 1 << 63)), (7 << 52) - (n << 52))
    ]


# Some functions run long enough to be optimised in any case. The flags have it done at once, and for all.
@pytest.mark.parametrize(
    "flags", [pytest.param("--jitless", marks=slow), "--no-concurrent-recompilation --interrupt-budget=1000"]
)
def test_javascript_gives_the_jits_bits(flags, tmp_path):
    node = program("node")
    spelled = name_routines([trace("words", doubles_from_words, [FLOAT64, UINT64])], "nolibm_")
    for chosen in batches([*spelled, *in_both_op_sets("js", share=3 if SLOW and "jitless" not in flags else 25)]):
        (tmp_path / "emitted.mjs").write_text(emit_all(chosen, "js"))
        calls = []
        for routine in chosen:
            graph, operands = routine.graph, []
            arrays = [*inputs(graph), *blank_outputs(graph)]
            for k, (array, type) in enumerate(zip(arrays, (*graph.input_types, *graph.output_types), strict=True)):
                operands.append((_array(type), f"{routine.name}.{k}"))
                (tmp_path / operands[-1][1]).write_bytes(array.tobytes())
            calls.append((routine.array_name, operands))
        (tmp_path / "calls.json").write_text(json.dumps(calls))
        run(node, *flags.split(), RUNNER, "emitted.mjs", "calls.json", cwd=tmp_path)
        for routine, (_, operands) in zip(chosen, calls, strict=True):
            results = zip(operands[len(routine.inputs) :], routine.graph.output_types, strict=True)
            assert_same_bits(routine, [np.fromfile(tmp_path / file, type.dtype) for (_, file), type in results])


def test_scalar_calls_round_their_operands_and_arrays_check_their_lengths(tmp_path):
    (tmp_path / "math.mjs").write_text(nolibm.emit(["sincos", "ldexp"], "float32", to="js"))
    script = """
        import * as m from "./math.mjs";
        let refusal;
        try { m.nolibm_ldexp_float32_array(new Float32Array(2), new Int32Array(1), new Float32Array(2)); }
        catch (error) { refusal = error.name; }
        console.log(JSON.stringify([m.nolibm_sincos_float32(1e22), m.nolibm_ldexp_float32(0.1, -3), refusal]));
    """
    printed = json.loads(run(program("node"), "--input-type=module", "-e", script, cwd=tmp_path).stdout)
    pair = [float(y) for y in nolibm.sincos(np.float32(1e22), ops="standard without fma")]
    assert printed == [pair, float(np.float32(0.1)) / 8, "RangeError"]


def test_arguments_are_converted_as_maths_are(tmp_path):
    (tmp_path / "math.mjs").write_text(nolibm.emit(["log1p", "floor", "ldexp"], "float64", to="js"))
    script = """
        import * as m from "./math.mjs";
        const odd = ["1", " 0x10 ", "", null, undefined, true, [2.5], {}, { valueOf: () => 3 }];
        const all = (x) => [m.nolibm_log1p_float64(x), m.nolibm_floor_float64(x), m.nolibm_ldexp_float64(x, "2")];
        let refusal;
        try { m.nolibm_log1p_float64(1n); } catch (error) { refusal = error.name; }
        console.log(JSON.stringify([odd.map(all), odd.map((x) => all(Number(x))), refusal]));
    """
    got, wanted, refusal = json.loads(run(program("node"), "--input-type=module", "-e", script, cwd=tmp_path).stdout)
    assert (got, got[0], refusal) == (wanted, [0.6931471805599453, 1, 4], "TypeError")


def test_typescript_accepts_the_module_and_knows_its_types(tmp_path):
    tsc, graphs = program("tsc"), [nolibm.graph("sincos", "float64"), *probes()]
    (tmp_path / "math.mjs").write_text(nolibm.emit(graphs, to="js"))
    (tmp_path / "use.mts").write_text("""
        import { nolibm_sincos_float64, nolibm_sincos_float64_array } from "./math.mjs";
        export const pair: [number, number] = nolibm_sincos_float64(1);
        // @ts-expect-error
        nolibm_sincos_float64("1");
        // @ts-expect-error
        nolibm_sincos_float64_array(new Float32Array(1), new Float64Array(1), new Float64Array(1));
    """)
    options = "--strict --noEmit --allowJs --checkJs --skipLibCheck --target es2020 --lib es2020 --module node16"
    run(tsc, *options.split(), "use.mts", cwd=tmp_path)
