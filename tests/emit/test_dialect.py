"""The printer knows no C: a table alone makes it write Python, which has no pointers, braces or declarations."""

import numpy as np
from array_checks import assert_same_bits

import nolibm
from nolibm._codegen.routine import Routine
from nolibm._codegen.source.printer import Dialect, Printer
from nolibm._core.formats import TYPES

UFUNCS = {"add": "add", "sub": "subtract", "mul": "multiply", "neg": "negative", "idiv": "floor_divide"}
UFUNCS |= {"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor", "shl": "left_shift", "shr": "right_shift"}
UFUNCS |= {"cmpeq": "equal", "cmpne": "not_equal", "cmplt": "less", "cmple": "less_equal", "div": "divide"}
PYTHON = Dialect(
    types={name: f"np.{name}" for name in TYPES},
    operations={op: f"np.{ufunc}({{0}}, {{1}})" for op, ufunc in UFUNCS.items()}
    | {"neg": "np.negative({0})", "not": "not {0}", "where": "{1} if {0} else {2}", "lookup": "{0}[{1}]"}
    | {"cast": "np.asarray({0}).astype({type})[()]", "resign": "np.asarray({0}).astype({type})[()]"}
    | {"to_bits": "np.float32({0}).view(np.uint32)", "from_bits": "np.uint32({0}).view(np.float32)"},
    suffixes={"float32": "", "uint32": ""},
    truths=("False", "True"),
    function="def {name}({parameters}){result}",
    returns=(" -> {}", " -> tuple[{}]"),
    parameter="{name}: {type}",
    block=("{}:", ""),
    branch=("if {}:", ""),
    constant="{name} = {type}({value})",
    variable="{name} = {type}({value})",
    assign="{name} = {value}",
    give="return {}",
    discard="del {}",
    table="{name} = np.array([\n{rows}\n], {type})",
)


def test_a_language_without_pointers_returns_several_results():
    graph = nolibm.graph("sincos", "float32", ops=nolibm.OpSet.STANDARD.without("fma", "float64", "int64"))
    printer, namespace = Printer(PYTHON, "my_"), {"np": np}
    exec(printer.assemble("", [], [printer.function(Routine("sincos", graph))]), namespace)
    x = np.float32([0.0, -0.0, 0.5, -3.0, 1e4, 1e22, -3e38])
    with np.errstate(all="ignore"):
        sines, cosines = np.float32([namespace["sincos"](value) for value in x]).T
    assert_same_bits((sines.copy(), cosines.copy()), graph(x))
