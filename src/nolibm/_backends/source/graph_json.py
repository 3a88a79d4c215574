"""The graph itself, as JSON."""

from collections.abc import Sequence

from nolibm._backends.routine import Routine
from nolibm._backends.target import Options, Target
from nolibm._errors import RequestError


def emit_json(routines: Sequence[Routine], options: Options) -> str:
    if len(routines) != 1:
        raise RequestError(f"graph JSON holds one function in one format, not {len(routines)}; emit them one by one")
    return routines[0].graph.to_json()


TARGETS = [Target("json", emit_json, branches=False)]
