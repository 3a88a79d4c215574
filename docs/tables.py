"""The manual's generated tables. `python -m tools.refresh` puts each between the comments that bear its name."""

import math
import re
from itertools import chain
from pathlib import Path

import nolibm
from nolibm._analysis.check import proofs
from nolibm._analysis.check.expression import FUNCTION_NAMES
from nolibm._analysis.check.offerings import MAIN_OP_SETS, Offering
from nolibm._analysis.check.records import Records
from nolibm._analysis.check.table import ABSENT, coverage_text, error_text, narrow_text
from nolibm._core.formats import FLOAT32, FLOAT64, NARROW_FORMATS
from nolibm._math.functions import FAMILIES, FUNCTIONS

CORE = ("sin", "log2", "exp2")
FEATURES = ("fma", "div", "lookup", "float64", "int64")


def pages():
    """Each page that has such tables, and its text with them brought up to date."""
    for page in sorted(Path(__file__).parent.glob("*.md")):
        marked = r"(?s)(<!-- generated: (\w+) -->\n).*?(<!-- end -->)"
        text, count = re.subn(marked, lambda m: m[1] + globals()[m[2]]() + m[3], page.read_text(encoding="utf-8"))
        if count:
            yield page, text


def table(header, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def functions():
    rows = {}
    for family in FAMILIES.values():
        names = (f"`{f.name}`" + "".join(f" (also `{alias}`)" for alias in f.aliases) for f in family.functions)
        rows.setdefault(family.title, []).extend(names)
    return table(["Family", "Functions"], [[title, ", ".join(names)] for title, names in rows.items()])


def vocabulary():
    return f"The functions are `{' '.join(sorted(FUNCTION_NAMES))}`.\n"


def ordinary_arguments():
    def span(x):
        return (
            "log-uniform in [2^{:g}, 2^{:g}]".format(*x.typical) if x.logarithmic else "[{:g}, {:g}]".format(*x.typical)
        )

    rows = {}
    for name, function in FUNCTIONS.items():
        rows.setdefault(" and ".join(dict.fromkeys(map(span, function.inputs))), []).append(name)
    return table(["Functions", "Ordinary arguments"], [[", ".join(names), spans] for spans, names in rows.items()])


def graph_sizes():
    def size(function, format, ops):
        if format == "float64" and not ("float64" in ops and "int64" in ops):
            return ABSENT
        return str(nolibm.graph(function, format, ops=ops).operations)

    standard = nolibm.OpSet.STANDARD
    op_sets = {"`minimal`": nolibm.OpSet.MINIMAL, "`standard`": standard}
    poorer = {f"no {feature}": standard.without(feature) for feature in FEATURES}
    columns = op_sets | poorer | {"none of the five": standard.without(*FEATURES)}
    core = [
        [f"{function} {format}", *(size(function, format, ops) for ops in columns.values())]
        for function in CORE
        for format in ("float16", "bfloat16", "float32", "float64")
    ]
    cases = {f"{format} {name}": (format, ops) for format in ("float32", "float64") for name, ops in op_sets.items()}
    others = [[f, *(size(f, *case) for case in cases.values())] for f in FUNCTIONS if f not in CORE]
    return table(["Graph", *columns], core) + "\n" + table(["Function", *cases], others)


def accuracy():
    everything = [Records.load(function) for function in FUNCTIONS]
    sections = [(fmt.name, _wide_table(everything, fmt)) for fmt in (FLOAT32, FLOAT64)]
    sections.append(("float16, bfloat16 and the two float8 formats", _narrow_table(everything)))
    return "".join(f"\n## {title}\n\n{text}" for title, text in sections) + "\n"


def _wide_table(everything, fmt):
    columns = [(ulp, ops) for ulp in (1.0, 3.5) for ops in MAIN_OP_SETS]
    rows, proved = [], proofs.load()
    for records in everything:
        found = [records.find(Offering(records.function, fmt, *column)) for column in columns]
        rounded = [records.find(Offering(records.function, fmt, 0.5, ops)) for ops in MAIN_OP_SETS]
        worst = ", ".join(f"`{_short(x)}`" for x in found[0].get("worst_input", ())) if found[0] else ABSENT
        strictest = max(error_text(record) for record in rounded) if all(rounded) else ABSENT
        cells = [error_text(record) for record in found]
        for k, column in enumerate(columns):
            if proof := proved.get(records.digest(Offering(records.function, fmt, *column))):
                cells[k] += f" ≤ {proof['proved_ulp']:.4f}" * (column[0] == 1)
        rows.append([records.function, *cells, strictest, coverage_text(found + rounded), worst])
    header = [f"`ulp={ulp:g}` {ops}" for ulp, ops in columns]
    return table(["Function", *header, "`ulp=0.5`", "Inputs", "Worst input, first column"], rows)


def assumptions():
    def users(name):
        functions = {record["function"] for record in records if name in record["assumptions"]}
        if all(name in record["assumptions"] for record in records):
            return "every proof"
        return "`ulp=0.5`: " + (", ".join(sorted(functions)) if len(functions) < 10 else "the other functions")

    records = proofs.load().values()
    return table(["Assumed", "Meaning", "By"], [[name, text, users(name)] for name, text in proofs.ASSUMPTIONS.items()])


def _rounded_proofs():
    records = {record["function"]: record for record in proofs.load().values() if record["ulp"] == 0.5}
    return {name: records[name] for name in FUNCTIONS if name in records}


def margins():
    cells = [[name, f"{math.ceil(100 * record['margin_used'])}%"] for name, record in _rounded_proofs().items()]
    cells += [["", ""]] * (-len(cells) % 5)
    height = len(cells) // 5
    return table(["Function", "Used"] * 5, [list(chain(*cells[k::height])) for k in range(height)])


def slow_paths():
    errors = {
        name: record["slow_path_error"] for name, record in _rounded_proofs().items() if name in proofs.WITH_SLOW_PATH
    }
    powers = [f"2^{math.ceil(10 * math.log2(error)) / 10:g}" for error in errors.values()]
    return table(["float64", *errors], [["Proved relative error", *powers]])


def _short(hex_float):
    mantissa, p, exponent = hex_float.partition("p")
    return mantissa.rstrip("0").rstrip(".") + p + exponent if p else hex_float


def _narrow_table(everything):
    """Functions with the same findings share a row."""
    rows = {}
    for records in everything:
        found = [
            records.find(Offering(records.function, fmt, 1.0, ops)) for fmt in NARROW_FORMATS for ops in MAIN_OP_SETS
        ]
        cells = (*(narrow_text(records, ulp, MAIN_OP_SETS) for ulp in (1.0, 3.5)), coverage_text(found))
        rows.setdefault(cells, []).append(records.function)
    header = ["Functions", "`ulp=1`", "`ulp=3.5`", "Inputs"]
    return table(header, [[", ".join(functions), *cells] for cells, functions in rows.items()])
