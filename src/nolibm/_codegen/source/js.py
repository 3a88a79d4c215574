"""JavaScript: an ES module, with its types in JSDoc.

The language rounds every operation as IEEE 754 does, and never fuses. A float32 operation is done in float64 and then
rounded, which is the same as rounding once, since 53 > 2 * 24 + 2.
"""

import math
from collections.abc import Sequence

from nolibm._codegen.routine import Routine, header
from nolibm._codegen.source.dialect import OPERATIONS, SHORT_CIRCUITS, Dialect
from nolibm._codegen.source.portable import make_portable
from nolibm._codegen.source.printer import Body, Passing, Printer, Text, indent
from nolibm._codegen.target import Options, Target
from nolibm._core.formats import BOOL, FLOAT32, FLOAT64, INT32, TYPES, Type
from nolibm._core.ir import Graph
from nolibm._core.ir.schedule import without_repairs

VIEWS = """\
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
    "    $binades[high >>> 20] + $lastPlaces[high >>> 20] * (low >>> 0) +\n"
    "    $lastPlaces[high >>> 20] * 2 ** 32 * (high & 0xfffff)",
}

# A bundler drops an unused table only if it is marked as pure.
_TABLES = {
    "byBinade": """\
/** @type {(entry: (high: number) => number) => Float64Array} */
const $byBinade = (entry) => new Float64Array(4096).map((_, k) => entry(k << 20));""",
    "binades": """\
// The doubles whose last 52 bits are 0, by their first 12.
const $binades = /* @__PURE__ */ $byBinade((high) => $stored(0, high));""",
    "lastPlaces": """\
// What a double's last bit is worth, with its sign, by its first 12 bits. It is finite even for infinity.
const $lastPlaces = /* @__PURE__ */ $byBinade((high) => $stored(1, high) - $stored(0, high) || 0);""",
}

DIALECT = Dialect(
    types={name: "bigint" if type.is_integer and type.bits == 64 else "number" for name, type in TYPES.items()}
    | {"bool": "boolean"},
    operations=OPERATIONS
    | {f"{op} float32": f"Math.fround({OPERATIONS[op]})" for op in ("add", "sub", "mul", "div")}
    | {f"{op} float": OPERATIONS[op] for op in ("add", "sub", "mul")}
    | {f"{op} uint": f"({{0}} >>> 0) {sign} ({{1}} >>> 0)" for op, sign in (("cmplt", "<"), ("cmple", "<="))}
    | SHORT_CIRCUITS
    | {
        "add": "({0} + {1}) | 0",
        "sub": "({0} - {1}) | 0",
        "mul": "Math.imul({0}, {1})",
        "neg": "-{0} | 0",
        "idiv int": "({0} / {1}) | 0",
        "idiv uint": "(({0} >>> 0) / ({1} >>> 0)) | 0",
        "shr uint": "{0} >>> {1}",  # by at least 1, so that the top bit is clear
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
    pointers=None,
    several="[{}]",
    emulated=("fma",),
    guard="{text}",
    helpers=_TABLES
    | {
        name: f"/** @type {{(...operands: number[]) => number}} */\nconst ${name} = {code};"
        for name, code in _HELPERS.items()
    },
)

_NOTES = (
    "NAME takes one element, and returns several results as an array. 64-bit integers are BigInts.",
    "NAME_array takes typed arrays, the inputs and then the outputs, and a count: by default, the last one's length.",
)


class JavaScriptPrinter(Printer):
    def prepare(self, graph: Graph) -> Graph:
        from nolibm._codegen.source.js_words import in_words

        return in_words(make_portable(graph, keep=["abs"]))

    def literal(self, type: Type, bits: int) -> Text:
        if type is BOOL:
            return super().literal(type, bits)
        if type.is_integer:  # held signed
            value = INT32.decode(bits)
            return Text(str(value) if abs(value) < 256 else hex(int(value)), type)
        if math.isnan(value := type.decode(bits)):
            return Text("NaN", type)
        return Text(repr(value).replace("inf", "Infinity"), type)  # a float32 too is written as the double that it is

    def table(self, type: Type, entries: Sequence[int], name: str) -> str:
        texts = [self.literal(type, bits).code + "," for bits in entries]
        rows = indent(" ".join(texts[k : k + 4]) for k in range(0, len(texts), 4))
        head = f"const {name} = /* @__PURE__ */ new {_array(INT32 if type.is_integer else type)}(["
        return "\n".join([head, *rows, "]);"])

    def define(self, routine: Routine, graph: Graph, attributes: str, passed: Passing) -> str:
        """Engines inline only short functions, and box the doubles of any other call. So rare paths are kept apart."""
        inputs, usual, count = self.inputs(routine, passed), without_repairs(graph), len(graph.outputs)
        general, comment = routine._replace(name=f"{routine.name}_general"), self._types(routine, passed)
        body, others = Body(self, usual, inputs), []
        values = body.compute(usual.outputs)
        if conditions := " || ".join(condition.code for condition in values[count:]):
            body.lines.append(f"if ({conditions}) return {general.name}({', '.join(routine.inputs)});")
            others.append(super().define(general, graph, comment, passed))
        # As Math's functions do, an exported one converts each argument to a number once.
        conversions = [f"{x.code} = +{x.code};" for x in inputs if attributes and self.type_names([x.type]) == "number"]
        lines = [*conversions, *body.lines, *self.give(routine, values[:count])]
        return "\n\n".join([self.compose(comment + attributes + self.signature(routine), lines), *others])

    def _types(self, routine: Routine, passed: Passing) -> str:
        results = self.type_names(map(passed, routine.graph.output_types))
        parameters = [f"@param {{{self.type_names([x.type])}}} {x.code}" for x in self.inputs(routine, passed)]
        return _comment([*parameters, f"@returns {{{f'[{results}]' if len(routine.outputs) > 1 else results}}}"])


def emit_js(routines: Sequence[Routine], options: Options) -> str:
    printer, functions = JavaScriptPrinter(DIALECT), []
    for routine in routines:
        functions += [printer.function(routine, "export "), _array_function(printer, routine)]
    return printer.assemble(options.prefix, header(routines, _NOTES, "//"), [VIEWS], functions)


def _array(type: Type) -> str:
    """The typed array that holds this type."""
    if type in (FLOAT32, FLOAT64):
        return f"Float{type.bits}Array"
    return f"{'Big' if type.bits == 64 else ''}{'Int' if type.kind == 'int' else 'Uint'}{max(type.bits, 8)}Array"


def _comment(lines: Sequence[str]) -> str:
    return "\n".join(["/**", *(f" * {line}" for line in lines), " */", ""])


def _array_function(printer: Printer, routine: Routine) -> str:
    names = [*routine.inputs, *routine.outputs]
    body = [
        f"if (!({' && '.join(f'n <= {name}.length' for name in names)})) "
        "throw new RangeError('an array is shorter than the count');",
        *printer.block("for (let i = 0; i < n; i++)", printer.element(routine)),
    ]
    parameters = [f"@param {{{_array(type)}}} {name}" for name, type in routine.operands]
    head = f"export function {routine.array_name}({', '.join(names)}, n = {names[-1]}.length)"
    return printer.compose(_comment([*parameters, "@param {number} [n]"]) + head, body)


TARGETS = [Target("js", emit_js, lacking=DIALECT.emulated)]
