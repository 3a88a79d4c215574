"""Safe Rust that needs only `core`. Every function is a `const fn`.

Rust neither fuses nor reorders float arithmetic. Its `mul_add` and `sqrt` are in `std`, and may call libm.
"""

from collections.abc import Sequence
from dataclasses import replace

from nolibm._codegen.routine import Routine, header
from nolibm._codegen.source.c_family import OPERATIONS
from nolibm._codegen.source.printer import Dialect, Printer, indent
from nolibm._codegen.source.subroutines import CALLS, subroutines
from nolibm._codegen.target import Options, Target

_LACKING = ("fma", "sqrt")
_BLOCK = 64  # elements that go through the usual path before any is repaired

_DIALECT = Dialect(
    types={"bool": "bool", "float32": "f32", "float64": "f64"}
    | {f"{kind}{bits}": f"{kind[0]}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    operations=OPERATIONS
    | CALLS
    | {f"{op} {kind}": f"{{0}}.wrapping_{op}({{1}})" for op in ("add", "sub", "mul") for kind in ("int", "uint")}
    | {
        "neg": "{0}.wrapping_neg()",
        "where": "if {0} { {1} } else { {2} }",
        "lookup": "{0}[cast!({1}, usize)]",
        "cast": "cast!({0}, {type})",
        "resign": "cast!({0}, {type})",
        "to_bits": "{0}.to_bits()",
        "from_bits float32": "f32::from_bits({0})",
        "from_bits float64": "f64::from_bits({0})",
    },
    suffixes={"float32": "_f32", "float64": "_f64", "uint32": "_u32", "uint64": "_u64"},
    truths=("false", "true"),
    function="const fn {name}({parameters}){result}",
    returns=(" -> {}", " -> ({})"),
    parameter="{name}: {type}",
    block=("{} {{", "}"),
    branch=("if {} {{ // rare", "}"),
    constant="let {name} = {value};",
    variable="let mut {name} = {value};",
    assign="{name} = {value};",
    give="{}",
    discard="let _ = {};",
    table="static {name}: [{type}; {length}] = [\n{rows}\n];",
)

_NOTES = (
    "Safe Rust 1.83 or later, for `mod` or `include!` in any crate, no_std included.",
    "NAME takes one element. NAME_array takes the inputs and the outputs, and panics unless their lengths are equal.",
)

# Digits that look like pi, `x != x` and the like are meant. An inner module can say so for all, even under `include!`.
# At a plain `as`, clippy follows every path back through the function, which for lgamma takes minutes.
_OPENING = """
#[allow(unused_imports)]
pub use self::MODULE::*;

#[rustfmt::skip]
#[allow(dead_code, non_snake_case, non_upper_case_globals, unused_comparisons, unused_macros)]
#[allow(clippy::approx_constant, clippy::eq_op, clippy::let_and_return)]
#[allow(clippy::too_many_arguments, clippy::type_complexity)]
mod MODULE {

macro_rules! cast { ($x:expr, $to:ty) => { $x as $to }; }
"""


def emit_rust(routines: Sequence[Routine], options: Options) -> str:
    printer = Printer(_DIALECT, options.prefix)
    definitions = [f"#[inline]\n{printer.function(each)}" for each in subroutines(routines, _LACKING)]
    for routine in routines:
        printer.dialect = replace(_DIALECT, give="({})" if len(routine.outputs) > 1 else "{}")
        definitions.append(f"/// `{routine.name}` of one element.\n#[inline]\npub {printer.function(routine)}")
        printer.dialect = _DIALECT
        parameters = printer.parameters(routine, _DIALECT.parameter, "{name}: &mut {type}")
        definitions += [
            "/// The same without its rare paths. Returns whether one is needed.\n#[inline(always)]\n"
            + printer.usual_function(routine, f"const fn {routine.name}_usual({parameters}) -> bool", "*{}"),
            _array_function(printer, routine),
        ]
    opening = _OPENING.replace("MODULE", f"{routines[0].name}_module")
    return printer.assemble(header(routines, _NOTES, "//") + opening, [], definitions, ["}"])


def _array_function(printer: Printer, routine: Routine) -> str:
    """A block goes through the usual path, which vectorises. Then its rare elements are done again, one by one."""
    parameters = printer.parameters(routine, "{name}: &[{type}]", "{name}: &mut [{type}]")
    names, inputs = [*routine.inputs, *routine.outputs], [f"{x}[i]" for x in routine.inputs]
    outputs = [f"{y}[i]" for y in routine.outputs]
    usual = f"{routine.name}_usual({', '.join([*inputs, *(f'&mut {y}' for y in outputs)])})"
    results = outputs[0] if len(outputs) == 1 else f"({', '.join(outputs)})"
    block = [
        f"let count = if n - start < {_BLOCK} {{ n - start }} else {{ {_BLOCK} }};",
        *(f"let {x} = {x}.split_at(start).1.split_at(count).0;" for x in routine.inputs),
        *(f"let {y} = {y}.split_at_mut(start).1.split_at_mut(count).0;" for y in routine.outputs),
        f"let (mut rare, mut any, mut i) = ([0_u32; {_BLOCK}], 0, 0);",
        "while i < count {",
        *indent([f"rare[i] = {usual} as u32;", "any |= rare[i];", "i += 1;"]),
        "}",
        "while any != 0 && i > 0 {",
        *indent(["i -= 1;", f"if rare[i] != 0 {{ {results} = {routine.name}({', '.join(inputs)}); }}"]),
        "}",
        "start += count;",
    ]
    body = [
        f"let (n, mut start) = ({names[0]}.len(), 0);",
        f'assert!({" && ".join(f"{name}.len() == n" for name in names[1:])}, "the slices differ in length");',
        "while start < n {",
        *indent(block),
        "}",
    ]
    head = f"/// `{routine.name}` of each element.\npub const fn {routine.array_name}({parameters}) {{"
    return "\n".join([head, *indent(body), "}"])


TARGETS = [Target("rust", emit_rust, lacking=_LACKING)]
