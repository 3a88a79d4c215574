"""Times scalar calls of the Rust crate beside the libm crate, and of the npm package beside node's Math.

python benchmarks/packages.py rust [--ulp 0.5] [--libm FOLDER] [FUNCTION...]
python benchmarks/packages.py js [--ulp 0.5] [FUNCTION...]

The arguments are those of `nolibm bench`, in random order. The sides take turns, and each one's least time counts.
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean

from nolibm._analysis.bench.arguments import draw
from nolibm._codegen.packages.npm import APPROXIMATED
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._frontends.emit.package import emit_package
from nolibm._math.functions import FUNCTIONS

COUNT, ROUNDS = 1 << 15, 40
# A function that has no record takes the arguments of one that has.
LIKE = {"remquo": "fmod", "scalbn": "ldexp", "lgamma_r": "lgamma"}
LIKE_BY_COUNT = {1: "floor", 2: "copysign"}

MANIFEST = """
[package]
name = "timing"
edition = "2021"
[dependencies]
nolibm = {{ path = "package" }}
libm = {libm}
"""
CLEARING = ", ".join(f'"xorps xmm{k}, xmm{k}"' for k in range(16))
RUST = f"""
use std::{{hint::black_box, time::Instant}};

// Some of SSE's instructions wait for their destination's old value. That chains independent calls by accident, and
// can make either side five times as slow. Clearing the registers prevents it.
#[inline(always)]
fn clear_registers() {{
    #[cfg(target_arch = "x86_64")]
    unsafe {{ std::arch::asm!({CLEARING}, clobber_abi("C")) }}
}}

// The barrier keeps the loop from being vectorised, and each result from being dropped.
#[inline(never)]
fn time<T: Copy, R>(rows: &[T], f: impl Fn(T) -> R) -> f64 {{
    let start = Instant::now();
    for row in rows {{ clear_registers(); black_box(f(*row)); }}
    start.elapsed().as_secs_f64() * 1e9 / rows.len() as f64
}}

macro_rules! compare {{ ($name:ident, $($x:ident: $type:ty),*) => {{{{
    $(let $x = std::fs::read(concat!(stringify!($name), ".", stringify!($x))).unwrap();
      let mut $x = $x.chunks(size_of::<$type>()).map(|bytes| <$type>::from_ne_bytes(bytes.try_into().unwrap()));)*
    let rows: Vec<_> = (0..{COUNT}).map(|_| ($($x.next().unwrap(),)*)).collect();
    let (mut ours, mut theirs) = (f64::MAX, f64::MAX);
    for _ in 0..{ROUNDS} {{
        ours = ours.min(time(&rows, |($($x,)*)| nolibm::$name($($x),*)));
        theirs = theirs.min(time(&rows, |($($x,)*)| libm::$name($($x),*)));
    }}
    println!("{{}} {{ours}} {{theirs}}", stringify!($name));
}}}} }}
"""
# Each side gets a loop of its own, as it would in a program, so that the call has one target.
JAVASCRIPT = """
import { readFileSync } from "node:fs";
import * as nolibm from "./package/index.js";
const read = (file) => new Float64Array(new Uint8Array(readFileSync(file)).buffer);
"""
JAVASCRIPT_CASE = """{{
    const {loads}, best = [Infinity, Infinity];
    const loops = [
        () => {{ let sum = 0; for (let i = 0; i < {count}; i++) sum += nolibm.{name}({arguments}); return sum; }},
        () => {{ let sum = 0; for (let i = 0; i < {count}; i++) sum += Math.{name}({arguments}); return sum; }},
    ];
    for (let round = 0; round < 2 * {rounds}; round++)
        loops.forEach((loop, k) => {{
            const start = performance.now();
            globalThis.sum = loop();
            best[k] = Math.min(best[k], ((performance.now() - start) * 1e6) / {count});
        }});
    console.log("{name}", ...best);
}}
"""


def write_arguments(folder, name, function, fmt):
    """Write one file for each argument, and return the arguments' names."""
    columns = draw(function, fmt, "ordinary", COUNT)
    for k, column in enumerate(columns):
        column.tofile(folder / f"{name}.x{k}")
    return [f"x{k}" for k in range(len(columns))]


def rust_command(folder, chosen, libm):
    calls, source = [], (folder / "package/src/lib.rs").read_text()
    for function, parameters, name in re.findall(r"pub fn (\w+)\((.*?)\) -> .* \{ (\w+)\(", source):
        if name in chosen or not chosen:
            types = re.findall(r": (\w+)", parameters)
            like = function if function in FUNCTIONS else LIKE.get(function, LIKE_BY_COUNT[len(types)])
            inputs = write_arguments(folder, name, like, FLOAT32 if types[0] == "f32" else FLOAT64)
            calls.append(f"compare!({name}, {', '.join(map(': '.join, zip(inputs, types, strict=True)))});")
    (folder / "src").mkdir(exist_ok=True)
    (folder / "src/main.rs").write_text(RUST + "\n".join(["fn main() {", *calls, "}"]))
    dependency = f"{{ path = {json.dumps(str(libm.resolve()))} }}" if libm else '"0.2.16"'
    (folder / "Cargo.toml").write_text(MANIFEST.format(libm=dependency))
    subprocess.run(["cargo", "build", "--quiet", "--release"], cwd=folder, check=True)
    return [folder / "target/release/timing"]


def node_command(folder, chosen):
    cases = [JAVASCRIPT]
    for name in chosen or APPROXIMATED:
        inputs = write_arguments(folder, name, name, FLOAT64)
        loads = ", ".join(f'{x} = read("{name}.{x}")' for x in inputs)
        arguments = ", ".join(f"{x}[i]" for x in inputs)
        cases.append(JAVASCRIPT_CASE.format(name=name, loads=loads, arguments=arguments, count=COUNT, rounds=ROUNDS))
    (folder / "timing.mjs").write_text("".join(cases))
    return ["node", "timing.mjs"]


def report(printed):
    speeds = {}
    print("| Function | ns | Their ns | Speed |\n|---|--:|--:|--:|")
    for name, ours, theirs in map(str.split, printed.splitlines()):
        speeds[name] = float(theirs) / float(ours)
        print(f"| {name} | {float(ours):.2f} | {float(theirs):.2f} | {speeds[name]:.2f} |")
    slowest = min(speeds, key=speeds.get)
    print(f"\nThe geometric mean is {geometric_mean(speeds.values()):.2f}; {slowest} has {speeds[slowest]:.2f}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("to", choices=["rust", "js"])
    parser.add_argument("functions", nargs="*")
    parser.add_argument("--ulp", type=float)
    parser.add_argument("--libm", type=Path, help="the libm crate's folder, in place of the registry's")
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as name:
        folder, chosen = Path(name), options.functions
        emit_package(folder / "package", ["all"], None, options.to, options.ulp, "nolibm")
        command = rust_command(folder, chosen, options.libm) if options.to == "rust" else node_command(folder, chosen)
        report(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout)


if __name__ == "__main__":
    main()
