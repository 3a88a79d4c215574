"""`nolibm emit --to libm`: one C file that defines the functions of <math.h>."""

from typing import Any

from nolibm._codegen.libm.declarations import write_header
from nolibm._codegen.libm.library import Library
from nolibm._codegen.libm.names import choose_names
from nolibm._core.errors import RequestError
from nolibm._core.ir import Accuracy

__all__ = ["emit_libm"]

_WHOLE_RANGE = "its functions take every argument and state their error in ULP"
_ANY_PROCESSOR = "the C compiler chooses the processor, and -DNOLIBM_NO_FMA leaves out FMA"
_REFUSALS = dict.fromkeys(("atol", "rtol", "domain"), _WHOLE_RANGE)
_REFUSALS["rounding"] = "a C program chooses the direction with fesetround"


def emit_libm(
    functions: list[Any], formats: list[Any] | None, prefix: str, header_only: bool, ulp: Any = None, **others: object
) -> str:
    """The library, or with `header_only` the header that declares its vector variants. `others` must all be None."""
    for option, value in others.items():
        if value is not None:
            raise RequestError(f"{option} does not apply to libm: {_REFUSALS.get(option, _ANY_PROCESSOR)}")
    asked = Accuracy.parse(0.5 if ulp is None else ulp).ulp or 0
    bound = 0.5 if asked < 1 else asked  # no recipe lies between
    names = choose_names(functions, formats)
    return (write_header(names) if header_only else Library(names, bound).one_file()).replace("$", prefix)
