"""The printer knows no C: a table alone makes it write Python, which has no pointers, braces or declarations."""

import numpy as np
from array_checks import assert_same_bits
from emit.cases import calls_and_loops

import nolibm
from nolibm._codegen.routine import Routine
from nolibm._codegen.source.dialect import Dialect
from nolibm._codegen.source.printer import Printer
from nolibm._core.formats import FLOAT32, TYPES, UINT32
from nolibm._core.ir import trace
from nolibm._core.ir.interpreter import interpret

UFUNCS = {"add": "add", "sub": "subtract", "mul": "multiply", "neg": "negative", "idiv": "floor_divide"}
UFUNCS |= {"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor", "shl": "left_shift", "shr": "right_shift"}
UFUNCS |= {"cmpeq": "equal", "cmpne": "not_equal", "cmplt": "less", "cmple": "less_equal", "div": "divide"}
PYTHON = Dialect(
    types={name: f"np.{name}" for name in TYPES},
    operations={op: f"np.{ufunc}({{0}}, {{1}})" for op, ufunc in UFUNCS.items()}
    | {"neg": "np.negative({0})", "not": "not {0}", "where": "{1} if {0} else {2}", "lookup": "{0}[{1}]"}
    | {"cast": "np.asarray({0}).astype({type})[()]", "retype": "np.asarray({0}).astype({type})[()]"}
    | {"to_bits": "np.float32({0}).view(np.uint32)", "from_bits": "np.uint32({0}).view(np.float32)"},
    suffixes={},
    truths=("False", "True"),
    function="def {name}({parameters}){result}",
    returns=(" -> {}", " -> tuple[{}]"),
    parameter="{name}: {type}",
    pointers=None,
    opening="{}:",
    end="",
    branch="if {}",
    loop="while {}",
    guard="{text}",
    constant="{name} = {value}",
    variable="{name} = {value}",
    assign="{name} = {value}",
    give="return {}",
    discard="del {}",
    table="{name} = np.array([\n{rows}\n], {type})",
)


def printed(graph):
    """A function of arrays, which runs the printed Python on each element."""
    printer, namespace = Printer(PYTHON), {"np": np}
    exec(printer.assemble("my_", "", [], [printer.function(Routine("f", graph))]), namespace)

    def run(*arrays):
        with np.errstate(all="ignore"):
            rows = list(map(namespace["f"], *arrays))
        return tuple(
            np.array(column, t.dtype) for column, t in zip(zip(*rows, strict=True), graph.output_types, strict=True)
        )

    return run


def test_a_language_without_pointers_returns_several_results():
    graph = nolibm.graph("sincos", "float32", ops=nolibm.OpSet.STANDARD.without("fma", "float64", "int64"))
    x = np.float32([0.0, -0.0, 0.5, -3.0, 1e4, 1e22, -3e38])
    assert_same_bits(printed(graph)(x), graph(x))


def test_the_same_table_writes_calls_and_loops():
    graph = trace("structured", calls_and_loops, [FLOAT32, UINT32])
    x, n = np.float32([0.0, 3.0, -40.0, 1e4, 1e35, np.nan]), np.uint32([0, 1, 6, 3, 13, 2])
    assert_same_bits(printed(graph)(x, n), interpret(graph, x, n))
