"""`nolibm list`."""

import json

from rich import box
from rich.console import Console
from rich.table import Table

from nolibm._analysis.check.offerings import MAIN_OP_SETS, TIERS, Offering, complex_offerings
from nolibm._analysis.check.records import Records, complex_key
from nolibm._analysis.check.table import coverage_text, error_text, narrow_text
from nolibm._cli.options import Functions, Json, Ops, Ulp, Without, op_set
from nolibm._core.formats import COMPLEX_TYPES, FLOAT32, FLOAT64, FORMATS
from nolibm._core.ir import Accuracy, OpSet
from nolibm._math.functions import COMPLEX, FUNCTIONS, parse_name

_LEGEND = (
    "Largest error in ULP; CR is correctly rounded. Inputs says how many were tried;\n"
    "ops counts the operations of the graph, its rare paths included.\n"
    "Narrow is float16, bfloat16, float8_e4m3fn and float8_e5m2.\n"
    "A special function of several arguments may have a float64 bound of 8 or 16."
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
    names = [parse_name(name) for name in functions or {**FUNCTIONS, **COMPLEX}]
    everything = [Records.load(name) for name in names if name in FUNCTIONS]
    in_complex = {name: Records.load(complex_key(name)) for name in names if name in COMPLEX}
    if as_json:
        tiers, op_sets = TIERS if ulp is None else [tier], [chosen] if ops or without else MAIN_OP_SETS
        kinds = [(fmt, bound, each) for fmt in FORMATS.values() for bound in tiers for each in op_sets]
        rows = [records.rows(Offering(records.function, *kind) for kind in kinds) for records in everything]
        for name, records in in_complex.items():
            rows.append(records.rows(o for o in complex_offerings(name) if o.ulp in tiers and o.ops in op_sets))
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
    tables = [each for each in (table, _complex_table(in_complex, tier, chosen)) if each.row_count]
    Console(highlight=False).print(*tables, _LEGEND, sep="\n")


def _complex_table(everything: dict[str, Records], tier: float, ops: OpSet) -> Table:
    """A function of two arguments has one bound, and its error counts in the last place of the result's magnitude."""
    table = Table("complex", box=box.SIMPLE_HEAD, show_edge=False)
    for heading in (heading for type in COMPLEX_TYPES for heading in (type, "inputs", "ops")):
        table.add_column(heading, justify="right")
    for name, records in everything.items():
        cells = [name]
        for type in COMPLEX_TYPES.values():
            ulp = min(tier, 1) if COMPLEX[name].bound else tier
            record = records.find(Offering(name, type.part, ulp, ops, is_complex=True))
            cells += [error_text(record), coverage_text([record]), str(record["operations"]) if record else "-"]
        table.add_row(*cells)
    return table
