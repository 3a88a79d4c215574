"""The graph itself, as JSON."""

from collections.abc import Sequence

from nolibm._codegen.routine import Routine
from nolibm._codegen.target import Options, Target
from nolibm._core.errors import RequestError
from nolibm._core.ir.serialize import to_json


def emit_json(routines: Sequence[Routine], options: Options) -> str:
    if len(routines) != 1:
        raise RequestError(f"graph JSON holds one function in one format, not {len(routines)}; emit them one by one")
    return to_json(routines[0].graph)


TARGETS = [Target("json", emit_json, branches=False)]
