"""The form of a function that a C compiler can vectorise inside a user's loop: all of its paths, and no branch
but those of the graph's own loops.

It is compiled with the caller's options, not the header's. gcc may then fuse a product with a sum, and must not
compute a selection's arm ahead of time, lest it trap. So products are hidden from it, and selections are masks.
"""

from dataclasses import replace

from nolibm._codegen.routine import Routine
from nolibm._codegen.source.printer import Printer
from nolibm._core.formats import BOOL, FLOAT32, FLOAT64
from nolibm._core.ir import Node, Value, flatten, rewrite, where
from nolibm._core.legalize import expand_narrow_casts, lower

_HIDDEN = """
// x, which gcc cannot know to be a product. Where loops may become vectors, an asm statement would stop that.
#if defined(__GNUC__) && !defined(__clang__) && UINTPTR_MAX > 0xffffffffu
__attribute__((used)) static uint{bits}_t $zero{bits};
$INLINE {type} $hidden_f{bits}({type} x) {{ return $f{bits}($bits_f{bits}(x) ^ $zero{bits}); }}
#elif defined(__GNUC__) && !defined(__clang__)
$INLINE {type} $hidden_f{bits}({type} x) {{
    __asm__("" : "+g"(x));
    return x;
}}
#else
$INLINE {type} $hidden_f{bits}({type} x) {{ return x; }}
#endif
"""

HELPERS = {f"hidden_f{bits}": _HIDDEN.format(type=type, bits=bits) for type, bits in (("float", 32), ("double", 64))}
_PRODUCTS = {f"mul {fmt}": f"$hidden_f{fmt.bits}({{0}} * {{1}})" for fmt in (FLOAT32, FLOAT64)}


def inline_function(printer: Printer, routine: Routine) -> str:
    """Print NAME_inline, which shares the printer's tables. An argument may be a product of the caller's."""
    graph = lower(expand_narrow_casts(flatten(routine.graph, ["call"])), ["min", "max", "rint"])
    graph = rewrite(rewrite(graph, _without_negative_zero), _by_mask)
    added = {graph.nodes[arg] for node in graph.nodes if node.op in ("add", "sub", "neg", "loop") for arg in node.args}
    hidden = [
        f"{x} = $hidden_f{type.bits}({x});"
        for position, (x, type) in enumerate(zip(routine.inputs, graph.input_types, strict=True))
        if type in (FLOAT32, FLOAT64) and Node("input", type, position=position) in added
    ]
    d = printer.dialect
    own = Printer(
        replace(d, operations={**d.operations, **_PRODUCTS}, preamble=(*d.preamble, *hidden)), printer.definitions
    )
    comment = "// The same without branches, for loops of your own that a compiler should vectorise.\n"
    return comment + own.function(Routine(f"{routine.name}_inline", graph), "$INLINE ")


def _without_negative_zero(node: Node, args: list[Value]) -> Value | None:
    """clang 14 can read `x < -0.0 ? -0.0 : x` as a maximum, and then turns +0 into -0."""
    if node.op != "cmplt" or args[0].type not in (FLOAT32, FLOAT64):
        return None
    (a, b), fmt = args, args[0].format
    zero = Node("const", fmt, bits=fmt.sign_bit)
    return a <= -fmt.smallest if b.node == zero else b >= fmt.smallest if a.node == zero else None


def _by_mask(node: Node, args: list[Value]) -> Value | None:
    if node.op != "where":
        return None
    condition, then, otherwise = args
    if node.type is BOOL:
        return (condition & then) | (~condition & otherwise)
    mask = where(condition, -1, 0, node.type.unsigned)
    return ((then.bits & mask) | (otherwise.bits & ~mask)).bitcast(node.type)
