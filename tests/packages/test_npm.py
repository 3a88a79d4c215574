"""The npm package, as a project that has installed it sees it."""

import json
import math

import gmpy2
import numpy as np
import pytest
from emit.cases import assert_same_bits, inputs, program, run
from packages.written import everything, package
from selection import slow

import nolibm
from nolibm._analysis.hashes.inputs import pinned_inputs
from nolibm._codegen.packages.npm import APPROXIMATED
from nolibm._codegen.routine import Routine
from nolibm._core.formats import FLOAT64

# Each call is a function's name and its arguments' files. The first file receives the results.
APPLY = """
import { readFileSync, writeFileSync } from "node:fs";
import * as nolibm from "nolibm";
for (const [name, ...files] of CALLS) {
    const columns = files.map((file) => new Float64Array(new Uint8Array(readFileSync(file)).buffer));
    writeFileSync(files[0], columns[0].map((_, i) => nolibm[name](...columns.map((column) => column[i]))));
}
console.log(0);
"""


def installed(folder, ulp=None):
    (folder / "node_modules").mkdir()
    (folder / "node_modules/nolibm").symlink_to(package("js", ulp))
    return folder


@pytest.fixture
def project(tmp_path):
    return installed(tmp_path)


def evaluate(project, script):
    flags = "--no-concurrent-recompilation", "--interrupt-budget=1000", "--input-type=module"  # to optimise at once
    return json.loads(run(program("node"), *flags, "-e", script, cwd=project).stdout)


def apply(project, calls):
    """Call functions on each row of their columns."""
    listed = [[name, *(f"{k}.{j}" for j in range(len(columns)))] for k, (name, columns) in enumerate(calls)]
    for (_, *files), (_, columns) in zip(listed, calls, strict=True):
        for file, column in zip(files, columns, strict=True):
            column.tofile(project / file)
    evaluate(project, APPLY.replace("CALLS", json.dumps(listed)))
    return [np.fromfile(project / call[1]) for call in listed]


@pytest.mark.parametrize("ulp", [None, pytest.param(0.5, marks=slow), pytest.param(3.5, marks=everything)])
def test_the_package_gives_pythons_bits(ulp, tmp_path):
    graphs = {name: nolibm.graph(name, "float64", ulp=ulp, ops="standard without fma") for name in APPROXIMATED}
    results = apply(installed(tmp_path, ulp), [(name, inputs(graph)) for name, graph in graphs.items()])
    for (name, graph), result in zip(graphs.items(), results, strict=True):
        if name == "pow":
            x, y = inputs(graph)
            not_as_in_c = (abs(x) == 1) & ~np.isfinite(y)
            assert not_as_in_c.any() and np.isnan(result[not_as_in_c]).all()
            result[not_as_in_c] = nolibm.pow(x, y)[not_as_in_c]
        assert_same_bits(Routine(name, graph), [result])


@pytest.mark.parametrize("count", [1, 3, 7])
def test_hypot_takes_any_number_of_sides(project, count):
    x = pinned_inputs(FLOAT64, 1, 1024)[0]
    with np.errstate(all="ignore"):
        rng = np.random.default_rng(0)
        sides = [np.concatenate([x * rng.uniform(-1, 1, x.size), rng.permutation(x)]) for _ in range(count)]
    (results,) = apply(project, [("hypot", sides)])
    with gmpy2.context(precision=300):
        for row, got in zip(np.transpose(sides).tolist(), results.tolist(), strict=True):
            true = gmpy2.sqrt(sum(gmpy2.mpfr(side) ** 2 for side in row))
            if math.inf in map(abs, row) or math.isinf(true):
                assert got == math.inf, row
            elif math.isnan(true):
                assert math.isnan(got), row
            else:
                assert abs(got - true) <= math.ulp(got) * (0.5000001 if got > FLOAT64.smallest_normal else 0.75), row


def test_arguments_and_function_objects_are_as_maths(project):
    script = """
        import * as nolibm from "nolibm";
        const odd = ["1", " -0 ", "", null, undefined, true, [Infinity], {}], differing = [];
        function observe(f) {
            const order = [], noting = (k) => ({ valueOf: () => (order.push(k), nolibm.pow(9, 9), NaN) });
            const thrown = (action) => { try { action(); } catch (error) { return error.name; } };
            f(noting(0), noting(1), noting(2));
            const values = [f(), ...odd.flatMap((x) => [f(x), ...odd.map((y) => f(x, y)), f(x, x, Infinity)])];
            const shown = values.map((y) => (Object.is(y, -0) ? "-0" : y.toPrecision(12)));
            const errors = [() => new f(1), () => f(1n, 1), () => f(Symbol(), 1)].map(thrown);
            return JSON.stringify([f.name, f.length, Object.getOwnPropertyNames(f), order, errors, shown]);
        }
        for (const [name, ours] of Object.entries(nolibm))
            if (!name.endsWith("install") && ours !== Math[name] && observe(ours) !== observe(Math[name]))
                differing.push(name);
        const reentered = nolibm.atan2(1, { valueOf: () => nolibm.cos(0) });
        const missing = Object.getOwnPropertyNames(Math).filter((name) => !(name in nolibm));
        console.log(JSON.stringify([differing, reentered, nolibm.hypot(1, 2, 2), missing]));
    """
    differing, reentered, length, missing = evaluate(project, script)
    assert (differing, reentered, length) == ([], math.pi / 4, 3)
    assert set(missing) - {"f16round", "sumPrecise"} == {"random"}


def test_install_and_uninstall(project):
    script = """
        const before = Object.getOwnPropertyDescriptors(Math), nolibm = await import("nolibm");
        const changed = () => Object.keys(before).filter((name) => Math[name] !== before[name].value).sort();
        const states = [changed()];
        nolibm.uninstall();
        await import("nolibm/install");
        nolibm.install();
        states.push(changed().filter((name) => Math[name] === nolibm[name]), Object.keys(Math));
        nolibm.uninstall();
        console.log(JSON.stringify([...states, changed()]));
    """
    assert evaluate(project, script) == [[], sorted(APPROXIMATED), [], []]


def test_a_bundler_keeps_only_what_is_used(project):
    def bundle(source):
        return run(program("esbuild"), "--bundle", "--minify", input=source.encode(), cwd=project).stdout.decode()

    sine = bundle('import { sin } from "nolibm"; console.log(sin(1e22));')
    whole = bundle('import "nolibm/install"; console.log(Math.sin(1e22), /native/.test(Math.sin));')
    assert len(sine) < len(whole) / 5 and "hypot" not in sine
    assert evaluate(project, sine) == nolibm.sin(1e22, ops="standard without fma")
    assert run("node", input=whole.encode()).stdout.split()[1] == b"false"


def test_typescript_knows_the_types(project):
    (project / "use.mts").write_text("""
        import "nolibm/install";
        import { hypot, install, PI, sin } from "nolibm";
        export const y: number = sin(PI) + hypot(1, 2, 2);
        install();
        // @ts-expect-error
        sin("1");
    """)
    options = "--strict --noEmit --target es2020 --lib es2020 --module node16"
    run(program("tsc"), *options.split(), "use.mts", cwd=project)
