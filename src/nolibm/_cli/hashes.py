"""`nolibm hashes`."""

from typing import Annotated

import typer

from nolibm._analysis.hashes import cases, confirm, refresh_pins, row_of
from nolibm._cli.options import Functions
from nolibm._core.errors import RequestError
from nolibm._core.formats import COMPLEX_TYPES, FORMATS, parse_number_type
from nolibm._math.functions import COMPLEX, FUNCTIONS, parse_name


def hashes(
    functions: Functions = None,
    formats: Annotated[list[str] | None, typer.Option("--format", metavar="NAME", help="Only this format.")] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Rewrite the pins, after a change of recipe.")] = False,
) -> None:
    """Confirm that this machine gets the same bits as every other. Exits with 1 if it does not."""

    names = [parse_name(name) for name in functions or {**FUNCTIONS, **COMPLEX}]
    chosen = cases(names, [parse_number_type(name) for name in formats or (*FORMATS, *COMPLEX_TYPES)])
    if refresh:
        print(f"{refresh_pins(chosen)} pinned hashes changed")
        return
    outcomes = list(confirm(chosen))
    if not outcomes:
        raise RequestError(f"no hash is pinned for {', '.join(names)}; make them with --refresh")
    wrong = [outcome for outcome in outcomes if outcome.found != outcome.pinned]
    for case, pinned, found in wrong:
        print(f"{row_of(case)}, {case.ops}: pinned {pinned}, but this machine gives {found}")
    print(f"this machine gives {len(outcomes) - len(wrong)} of {len(outcomes)} pinned hashes")
    if wrong:
        raise typer.Exit(1)
