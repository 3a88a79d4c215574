"""`nolibm list`."""

import json

from rich import box
from rich.console import Console
from rich.table import Table

from nolibm._analysis.check.offerings import MAIN_OP_SETS, TIERS, Offering
from nolibm._analysis.check.records import Records
from nolibm._analysis.check.table import coverage_text, error_text, narrow_text
from nolibm._cli.options import Functions, Json, Ops, Ulp, Without, op_set
from nolibm._core.formats import FLOAT32, FLOAT64, FORMATS
from nolibm._core.ir import Accuracy
from nolibm._math.functions import FUNCTIONS, parse_function

_LEGEND = (
    "Largest error in ULP; CR is correctly rounded. Inputs says how many were tried;\n"
    "ops counts the operations of the graph, its rare paths included.\n"
    "Narrow is float16, bfloat16, float8_e4m3fn and float8_e5m2."
)


def list_functions(
    functions: Functions = None,
    ulp: Ulp = None,
    ops: Ops = None,
    without: Without = None,
    as_json: Json = False,
) -> None:
    """List the functions, each with its recorded error."""

    asked, chosen = Accuracy.parse(ulp).ulp or 1, op_set(ops, without)
    tier = max(bound for bound in TIERS if bound <= asked)
    everything = [Records.load(parse_function(name).name) for name in functions or FUNCTIONS]
    if as_json:
        tiers, op_sets = TIERS if ulp is None else [tier], [chosen] if ops or without else MAIN_OP_SETS
        kinds = [(fmt, bound, each) for fmt in FORMATS.values() for bound in tiers for each in op_sets]
        rows = (records.rows(Offering(records.function, *kind) for kind in kinds) for records in everything)
        print(json.dumps([row for part in rows for row in part], indent=2))
        return
    table = Table(
        "function", title=f"ulp={tier:g}, {chosen}", title_justify="left", box=box.SIMPLE_HEAD, show_edge=False
    )
    for heading in ("narrow", "float32", "inputs", "ops", "float64", "inputs", "ops"):
        table.add_column(heading, justify="right")
    for records in everything:
        cells = [records.function, narrow_text(records, tier, [chosen])]
        for fmt in (FLOAT32, FLOAT64):
            record = records.find(Offering(records.function, fmt, tier, chosen))
            cells += [error_text(record), coverage_text([record]), str(record["operations"]) if record else "-"]
        table.add_row(*cells)
    Console(highlight=False).print(table, _LEGEND, sep="\n")
