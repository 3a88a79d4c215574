"""The project's speed targets and its page of figures. `nolibm bench --target` and `--report` come here."""

from pathlib import Path

from nolibm._analysis.bench import chart, run, system, tables
from nolibm._analysis.bench.request import BenchRequest, split_words
from nolibm._core.errors import RequestError
from nolibm._core.files import write_atomically
from nolibm_speed import page, targets, verdicts
from nolibm_speed.judge import judge, plan_for


def chosen_targets(asked: BenchRequest, names):
    fixed = [name for name, values in asked.settings.items() if name not in ("isa", "ops") or len(values) > 1]
    if fixed or asked.peers:
        raise RequestError(
            f"a target sets its own cases and peers, so drop --{(fixed or ['peers'])[0]}; "
            "it takes functions, one --isa, --ops, --without and a folder for --inputs"
        )
    if asked.inputs and not asked.inputs.is_dir():
        raise RequestError(f"targets read hard cases from a folder of FUNCTION.txt files, and {asked.inputs} is none")
    available = targets.targets(asked.inputs, **{name: values[0] for name, values in asked.settings.items()})
    return targets.select(available, split_words(names), asked.functions)


def judge_targets(asked: BenchRequest, names, seconds: float, plot: Path | None, report: Path | None) -> run.Printout:
    chosen = chosen_targets(asked, names)
    plan = plan_for(chosen)
    overview = any(target.name == "defaults" for target in chosen)
    kind = run.chart_kind(plot, 1 if overview else len(plan))
    destination = page.Page(report) if report else None
    results = run.results_of(plan, seconds)
    outcomes = [judge(target, results) for target in chosen]
    if destination:
        destination.rewrite(outcomes, results)
    if plot:
        drawing = page.overview(kind, outcomes, results) if overview else chart.draw(kind, list(results.values()))
        write_atomically(plot, drawing)
    details = [] if report or not results else [tables.LEGEND, *run.time_tables(results.values())]
    text = "\n\n".join([system.describe(), *details, verdicts.losses(outcomes), verdicts.summary(outcomes)])
    return run.Printout(text, [outcome.row() for outcome in outcomes], any(o.verdict == "missed" for o in outcomes))
