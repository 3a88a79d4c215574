"""JavaScript: an ES module, with its types in JSDoc.

The language rounds every operation as IEEE 754 does, and never fuses. A float32 operation is done in float64 and then
rounded, which is the same as rounding once, since 53 > 2 * 24 + 2.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from nolibm._codegen.routine import Routine, header
from nolibm._codegen.source.c_family import C_FAMILY, OPERATIONS
from nolibm._codegen.source.portable import make_portable
from nolibm._codegen.source.printer import Printer, Text, indent
from nolibm._codegen.source.subroutines import CALLS, subroutines
from nolibm._codegen.target import Options, Target
from nolibm._core.formats import BOOL, FLOAT32, FLOAT64, INT32, TYPES, Type
from nolibm._core.ir import Graph

_LACKING = ("fma",)

_VIEWS = """\
const $double = new Float64Array(1);
const $single = new Float32Array($double.buffer);
const $words = new Int32Array($double.buffer);
const $HIGH = new Uint8Array(Uint16Array.of(1).buffer)[0];  // which of the words is the upper
const $LOW = 1 - $HIGH;"""

_HELPERS = {
    "bits": "(x) => ($single[0] = x, $words[0])",
    "f32": "(bits) => ($words[0] = bits, $single[0])",
    "low": "(x) => ($double[0] = x, $words[$LOW])",
    "high": "(x) => ($double[0] = x, $words[$HIGH])",
    "stored": "(low, high) => ($words[$LOW] = low, $words[$HIGH] = high, $double[0])",
    "f64": "(low, high) => (~high & 0x7ff00000) === 0 ? $stored(low, high) :\n"
    "    $binades[high >>> 20] + $lastPlaces[high >>> 20] * ((high & 0xfffff) * 2 ** 32 + (low >>> 0))",
}

_DIALECT = replace(
    C_FAMILY,
    types={name: "bigint" if type.is_integer and type.bits == 64 else "number" for name, type in TYPES.items()},
    operations=OPERATIONS
    | {f"{op} float32": f"Math.fround({OPERATIONS[op]})" for op in ("add", "sub", "mul", "div")}
    | {f"{op} float": OPERATIONS[op] for op in ("add", "sub", "mul")}
    | {f"{op} uint": f"({{0}} >>> 0) {sign} ({{1}} >>> 0)" for op, sign in (("cmplt", "<"), ("cmple", "<="))}
    | {name: call for name, call in CALLS.items() if name.startswith("fma")}
    | {
        "add": "({0} + {1}) | 0",
        "sub": "({0} - {1}) | 0",
        "mul": "Math.imul({0}, {1})",
        "neg": "-{0} | 0",
        "idiv int": "({0} / {1}) | 0",
        "idiv uint": "(({0} >>> 0) / ({1} >>> 0)) | 0",
        "shr uint": "{0} >>> {1}",  # by at least 1, so that the top bit is clear
        "and bool": "{0} && {1}",
        "or bool": "{0} || {1}",
        "xor bool": "{0} !== {1}",
        "cmpeq": "{0} === {1}",
        "cmpne": "{0} !== {1}",
        "sqrt float32": "Math.fround(Math.sqrt({0}))",
        "abs": "Math.abs({0})",
        "sqrt": "Math.sqrt({0})",
        "to_bits": "$bits({0})",
        "from_bits": "$f32({0})",
        # From js_words.py.
        "cast bool": "+{0}",
        "same": "{0}",
        "unsigned": "{0} >>> 0",
        "to_word": "{0} | 0",
        "to_float32": "Math.fround({0})",
        "low float": "$low({0})",
        "high float": "$high({0})",
        "pair": "$f64({0}, {1})",
        "flip": "{0} * (({1} >> 30) | 1)",
        "binade": "$binades[{0} >>> 20]",
        "last_place": "$lastPlaces[{0} >>> 20]",
        "low": "Number(BigInt.asIntN(32, {0}))",
        "high": "Number(BigInt.asIntN(32, {0} >> 32n))",
        "to_int64": "(BigInt({1}) << 32n) | BigInt({0} >>> 0)",
        "to_uint64": "(BigInt({1} >>> 0) << 32n) | BigInt({0} >>> 0)",
    },
    function="function {name}({parameters})",
    parameter="{name}",
    constant="const {name} = {value};",
    variable="let {name} = {value};",
    discard="void {};",
    pointer=None,
    tight_casts=False,
    helpers={
        name: f"/** @type {{(...operands: number[]) => number}} */\nconst ${name} = {code};"
        for name, code in _HELPERS.items()
    },
)

_TABLES = {
    "binades": """\
// The doubles whose last 52 bits are 0, by their first 12.
const $binades = new Float64Array(4096).map((_, k) => $stored(0, k << 20));""",
    "lastPlaces": """\
// What a double's last bit is worth, with its sign, by its first 12 bits. It is finite even for infinity.
const $lastPlaces = new Float64Array(4096).map((_, k) => $stored(1, k << 20) - $stored(0, k << 20) || 0);""",
}

_NOTES = (
    "NAME takes one element, and returns several results as an array. 64-bit integers are BigInts.",
    "NAME_array takes typed arrays, the inputs and then the outputs, and a count: by default, the last one's length.",
)


class _JavaScriptPrinter(Printer):
    def prepare(self, graph: Graph) -> Graph:
        from nolibm._codegen.source.js_words import in_words

        return in_words(make_portable(graph, keep=["abs"]))

    def literal(self, type: Type, bits: int, *, in_table: bool = False) -> Text:
        if type is BOOL:
            return super().literal(type, bits)
        if type.is_integer:  # held signed
            value = INT32.decode(bits)
            return Text(str(value) if abs(value) < 256 else hex(int(value)))
        if math.isnan(value := type.decode(bits)):
            return Text("NaN")
        return Text(repr(value).replace("inf", "Infinity"))  # a float32 too is written as the double that it is

    def _table(self, name: str, type: Type, table: tuple[int, ...]) -> str:
        entries = [self.literal(type, bits).code + "," for bits in table]
        rows = indent(" ".join(entries[k : k + 4]) for k in range(0, len(entries), 4))
        return "\n".join([f"const {name} = new {_array(INT32 if type.is_integer else type)}([", *rows, "]);"])


def emit_js(routines: Sequence[Routine], options: Options) -> str:
    printer = _JavaScriptPrinter(_DIALECT, options.prefix)
    definitions = [_scalar_function(printer, each, "") for each in subroutines(routines, _LACKING)]
    for routine in routines:
        definitions += [_scalar_function(printer, routine, "export "), _array_function(routine)]
    used = "".join(definitions)
    tables = [table for name, table in _TABLES.items() if f"${name}[" in used or "$f64(" in used]
    return printer.assemble(header(routines, _NOTES, "//"), [_VIEWS], [*tables, *definitions])


def _scalar_function(printer: Printer, routine: Routine, keyword: str) -> str:
    """Engines inline only short functions, and box the doubles of any other call. So rare paths are kept apart."""
    printer.dialect = replace(_DIALECT, give="return [{}];" if len(routine.outputs) > 1 else "return {};")
    general = routine._replace(name=f"{routine.name}_general")
    usual = printer.deferring_function(routine, f"if ({{}}) return {general.name}({', '.join(routine.inputs)});")
    if keyword:  # as Math's functions do, it converts each argument to a number once
        kinds = zip(routine.inputs, routine.graph.input_types, strict=True)
        conversions = [f"{x} = +{x};" for x, type in kinds if type is not BOOL and _DIALECT.stored(type) == "number"]
        signature, body = usual.split("\n", 1)
        usual = "\n".join([signature, *indent(conversions), body])
    others = [printer.function(general)] if general.name in usual else []
    return "\n\n".join(f"{_types(routine)}\n{function}" for function in (keyword + usual, *others))


def _array(type: Type) -> str:
    """The typed array that holds it."""
    if type in (FLOAT32, FLOAT64):
        return f"Float{type.bits}Array"
    return f"{'Big' * (type.bits == 64)}{'Int' if type.kind == 'int' else 'Uint'}{max(type.bits, 8)}Array"


def _comment(lines: Sequence[str]) -> str:
    return "\n".join(["/**", *(f" * {line}" for line in lines), " */"])


def _types(routine: Routine) -> str:
    inputs = zip(routine.inputs, routine.graph.input_types, strict=True)
    results = ", ".join(map(_DIALECT.stored, routine.graph.output_types))
    returns = f"@returns {{{f'[{results}]' if len(routine.outputs) > 1 else results}}}"
    return _comment([*(f"@param {{{_DIALECT.stored(type)}}} {name}" for name, type in inputs), returns])


def _array_function(routine: Routine) -> str:
    graph, names = routine.graph, [*routine.inputs, *routine.outputs]
    arrays = zip(names, (*graph.input_types, *graph.output_types), strict=True)
    call = f"{routine.name}({', '.join(f'{x}[i]' for x in routine.inputs)})"
    outputs = ", ".join(f"{y}[i]" for y in routine.outputs)
    body = [
        f"if (!({' && '.join(f'n <= {name}.length' for name in names)})) "
        "throw new RangeError('an array is shorter than the count');",
        f"for (let i = 0; i < n; i++) {f'[{outputs}]' if len(routine.outputs) > 1 else outputs} = {call};",
    ]
    return "\n".join(
        [
            _comment([*(f"@param {{{_array(type)}}} {name}" for name, type in arrays), "@param {number} [n]"]),
            f"export function {routine.array_name}({', '.join(names)}, n = {names[-1]}.length) {{",
            *indent(body),
            "}",
        ]
    )


TARGETS = [Target("js", emit_js, lacking=_LACKING)]
