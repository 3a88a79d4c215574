"""Writing the public functions from the records, so that an editor finds each function without running anything."""

import textwrap

import numpy as np

from nolibm._analysis.check.complex_measure import true_values
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._core.formats import FLOAT64
from nolibm._math.functions import ALIASES, COMPLEX, FUNCTIONS, ComplexFunction, Function

_HEAD = '''"""The public functions, as an editor sees them. `public` gives each its body.

`python -m tools.refresh` writes this file from their records.
"""

from typing import Any, Unpack

from nolibm._core.ir import OpSet
from nolibm._frontends.api.library import ONE, MoreOptions, public

__all__ = [  # noqa: RUF022 (in the order of the families)
{names}
]
'''
_FUNCTION = '''

@public
def {name}({parameters}, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """{doc}

    >>> nolibm.{name}({example})
    {result}
    """
'''


def api_text() -> str:
    records: dict[str, Function | ComplexFunction] = {**FUNCTIONS}
    records |= {name: function for name, function in COMPLEX.items() if name not in FUNCTIONS}
    names = ", ".join(f'"{name}"' for name in (*records, *ALIASES))
    aliases = "".join(f"{alias} = {name}\n" for alias, name in ALIASES.items())
    rows = textwrap.indent(textwrap.fill(f"{names},", 116), "    ")
    functions = "".join(map(_definition, records.values()))
    return _HEAD.format(names=rows) + f"{functions}\n\n{aliases}"


def _definition(function: Function | ComplexFunction) -> str:
    """Writes a public function. Its example's result is the true one, so running the docstring tests the function."""
    operands = ["x"] if function.arity == 1 else [f"x{k + 1}" for k in range(function.arity)]
    if isinstance(function, ComplexFunction):
        parts = true_values(function, FLOAT64, tuple(np.array([x]) for x in function.example)).right[0]
        right = parts.copy().view(complex if len(parts) == 2 else float).reshape(())
    else:
        right = correctly_rounded(function.name, np.float64, *function.example)
    aliases = [alias for alias, name in ALIASES.items() if name == function.name]
    return _FUNCTION.format(
        name=function.name,
        parameters=", ".join(f"{x}: Any" for x in operands),
        doc=function.doc + "".join(f" Also called {alias}." for alias in aliases),
        example=", ".join(map(repr, function.example)),
        result=repr(tuple(y[()] for y in right) if isinstance(right, tuple) else right[()]),
    )
