import ctypes
import shutil

import numpy as np
import pytest
from emit.cases import batches, emit_all, in_both_op_sets, program, run
from emit.loaders import check_at, symbol

import nolibm
from nolibm._codegen.source.rust import DIALECT

CRATE = """#![no_std]
#![deny(warnings)]
#[forbid(unsafe_code)]
pub mod emitted;
"""
PANIC = "#[panic_handler]\nfn panic(_: &core::panic::PanicInfo) -> ! { loop {} }\n"
NO_UNWINDING = '#[no_mangle]\nextern "C" fn rust_eh_personality() {}\n'


def for_c(routine):
    """The array function, and a loop over the scalar one, under C's calling convention."""
    graph, name = routine.graph, routine.name
    operands = list(zip([*routine.inputs, *routine.outputs], (*graph.input_types, *graph.output_types), strict=True))
    parameters = "".join(f"{x}: *mut {DIALECT.stored_name(type)}, " for x, type in operands)
    slices = ", ".join(f"core::slice::from_raw_parts_mut({x}, n)" for x, _ in operands)
    inputs, outputs = (", ".join(f"*{x}.add(i)" for x in names) for names in (routine.inputs, routine.outputs))
    outputs = f"({outputs})" if len(routine.outputs) > 1 else outputs
    bodies = {
        "array": f"emitted::{name}_array({slices})",
        "each": f"for i in 0..n {{ {outputs} = emitted::{name}({inputs}); }}",
    }
    return "".join(
        f'#[no_mangle]\npub unsafe extern "C" fn {name}_{form}({parameters}n: usize) {{ {body} }}\n'
        for form, body in bodies.items()
    )


@pytest.mark.parametrize("level", [0, 2])  # without optimisation, an integer overflow would panic
def test_rust_gives_the_jits_bits_in_a_crate_without_std(level, tmp_path):
    rustc = program("rustc")
    for k, chosen in enumerate(batches(in_both_op_sets("rust"))):
        (tmp_path / "emitted.rs").write_text(emit_all(chosen, "rust"))
        (tmp_path / "lib.rs").write_text(CRATE + PANIC + NO_UNWINDING + "".join(map(for_c, chosen)))
        options = "--edition=2021", "--crate-type=cdylib", "-Cpanic=abort", f"-Copt-level={level}"
        native = ["-Ctarget-cpu=native"] if level else []
        run(rustc, *options, *native, "lib.rs", "-o", f"lib{k}.so", cwd=tmp_path)
        library = ctypes.CDLL(tmp_path / f"lib{k}.so")
        for routine in chosen:
            for form in ("array", "each"):
                check_at(symbol(library, f"{routine.name}_{form}"), routine)


def test_clippy_finds_nothing(tmp_path):
    if not shutil.which("clippy-driver") or not run("sh", "-c", "clippy-driver --version || true").stdout:
        pytest.skip("clippy is not installed")
    (tmp_path / "lib.rs").write_text(CRATE)
    for chosen in batches(in_both_op_sets("rust")):
        (tmp_path / "emitted.rs").write_text(emit_all(chosen, "rust"))
        run("clippy-driver", "--edition=2024", "--crate-type=lib", "--emit=metadata", "lib.rs", cwd=tmp_path)


def test_the_compiler_evaluates_it_and_slices_must_match(tmp_path):
    (tmp_path / "math.rs").write_text(nolibm.emit(["sin", "sqrt"], "float64", to="rust", ops="standard", prefix="My"))
    (tmp_path / "main.rs").write_text("""
        #![deny(warnings)]
        include!("math.rs");
        const TABLE: [f64; 3] = { let mut y = [0.0; 3]; My_sin_float64_array(&[0.5, 1e22, -0.0], &mut y); y };
        const ROOT: f64 = My_sqrt_float64(2.0);
        fn main() {
            println!("{} {} {} {ROOT}", TABLE[0], TABLE[1], TABLE[2]);
            assert!(std::panic::catch_unwind(|| My_sin_float64_array(&[1.0], &mut [0.0; 2])).is_err());
        }
    """)
    run(program("rustc"), "--edition=2021", "main.rs", cwd=tmp_path)
    done = run(tmp_path / "main")
    wanted = np.append(nolibm.sin([0.5, 1e22, -0.0]), np.sqrt(2))
    assert np.array(done.stdout.split(), float).tobytes() == wanted.tobytes()
    assert b"the slices differ in length" in done.stderr
