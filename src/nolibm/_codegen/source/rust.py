"""Safe Rust that needs only `core`. Every function is a `const fn`.

Rust neither fuses nor reorders float arithmetic. Its `mul_add` and `sqrt` are in `std`, and may call libm.
"""

from collections.abc import Sequence

from nolibm._codegen.routine import Routine, header
from nolibm._codegen.source.dialect import OPERATIONS, Dialect
from nolibm._codegen.source.portable import usual_routine
from nolibm._codegen.source.printer import Printer
from nolibm._codegen.target import Options, Target

_BLOCK = 64  # elements that go through the usual path before any is repaired

DIALECT = Dialect(
    types={"bool": "bool", "float32": "f32", "float64": "f64"}
    | {f"{kind}{bits}": f"{kind[0]}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    operations=OPERATIONS
    | {f"{op} {kind}": f"{{0}}.wrapping_{op}({{1}})" for op in ("add", "sub", "mul") for kind in ("int", "uint")}
    | {
        "neg": "{0}.wrapping_neg()",
        "where": "if {0} { {1} } else { {2} }",
        "lookup": "{0}[cast!({1}, usize)]",
        "cast": "cast!({0}, {type})",
        "retype": "cast!({0}, {type})",
        "to_bits": "{0}.to_bits()",
        "from_bits float32": "f32::from_bits({0})",
        "from_bits float64": "f64::from_bits({0})",
    },
    suffixes={"float32": "_f32", "float64": "_f64", "uint32": "_u32", "uint64": "_u64"},
    emulated=("fma", "sqrt"),
    function="const fn {name}({parameters}){result}",
    returns=(" -> {}", " -> ({})"),
    parameter="{name}: {type}",
    pointers=None,
    several="({})",
    branch="if {}",
    loop="while {}",
    constant="let {name} = {value};",
    variable="let mut {name} = {value};",
    give="{}",
    discard="let _ = {};",
    table="static {name}: [{type}; {length}] = [\n{rows}\n];",
    callee_attributes="#[inline]\n",
    guard="{text}",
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
#[allow(non_snake_case, non_upper_case_globals, unused, unused_comparisons)]
#[allow(clippy::approx_constant, clippy::eq_op, clippy::let_and_return)]
#[allow(clippy::too_many_arguments, clippy::type_complexity)]
mod MODULE {

macro_rules! cast { ($x:expr, $to:ty) => { $x as $to }; }
"""


def emit_rust(routines: Sequence[Routine], options: Options) -> str:
    printer, functions = Printer(DIALECT), []
    for routine in routines:
        functions += [
            printer.function(routine, f"/// `{routine.name}` of one element.\n#[inline]\npub "),
            "/// The same without its rare paths. The last result tells whether one is needed.\n"
            + printer.function(usual_routine(routine), "#[inline(always)]\n"),
            _array_function(printer, routine),
        ]
    opening = _OPENING.replace("MODULE", f"{routines[0].name}_module")
    return printer.assemble(options.prefix, header(routines, _NOTES, "//") + opening, [], functions, ["}"])


def _array_function(printer: Printer, routine: Routine) -> str:
    """A block goes through the usual path, which vectorises. Then its rare elements are done again, one by one."""
    parameters = printer.parameters(routine, "{name}: &[{type}]", "{name}: &mut [{type}]")
    names, inputs = [*routine.inputs, *routine.outputs], ", ".join(f"{x}[i]" for x in routine.inputs)
    outputs = ", ".join(f"{y}[i]" for y in routine.outputs)
    usual = f"({outputs}, rare[i]) = {routine.name}_usual({inputs});"
    repair = f"{outputs if len(routine.outputs) == 1 else f'({outputs})'} = {routine.name}({inputs});"
    block = [
        f"let count = if n - start < {_BLOCK} {{ n - start }} else {{ {_BLOCK} }};",
        *(f"let {x} = {x}.split_at(start).1.split_at(count).0;" for x in routine.inputs),
        *(f"let {y} = {y}.split_at_mut(start).1.split_at_mut(count).0;" for y in routine.outputs),
        f"let (mut rare, mut any, mut i) = ([0_u32; {_BLOCK}], 0, 0);",
        *printer.block("while i < count", [usual, "any |= rare[i];", "i += 1;"]),
        *printer.block("while any != 0 && i > 0", ["i -= 1;", f"if rare[i] != 0 {{ {repair} }}"]),
        "start += count;",
    ]
    body = [
        f"let (n, mut start) = ({names[0]}.len(), 0);",
        f'assert!({" && ".join(f"{name}.len() == n" for name in names[1:])}, "the slices differ in length");',
        *printer.block("while start < n", block),
    ]
    head = f"/// `{routine.name}` of each element.\npub const fn {routine.array_name}({parameters})"
    return printer.compose(head, body)


TARGETS = [Target("rust", emit_rust, lacking=DIALECT.emulated)]
