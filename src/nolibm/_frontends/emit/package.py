"""`nolibm emit --package`: a folder that another language's build tool takes as it is."""

from pathlib import Path
from typing import Any

from nolibm._codegen.packages import DEFAULT_ULP, Request, packages
from nolibm._core.errors import RequestError
from nolibm._core.folders import check_folder, write_folder
from nolibm._core.ir import Accuracy
from nolibm._frontends.emit.routines import parse_prefix


def emit_package(
    folder: Path, functions: list[Any], formats: list[Any] | None, to: str, ulp: Any, prefix: str, **others: object
) -> None:
    """Write the package. `others` are the options of a single file, none of which may be given."""
    if (package := packages().get(to.strip().lower())) is None:
        raise RequestError(f"there is no package for {to!r}; these have one: {', '.join(packages())}")
    for option, value in others.items():
        if value is not None and value is not False:
            raise RequestError(f"--{option.replace('_', '-')} does not apply to a package; only --ulp changes its bits")
    asked = Accuracy.parse(DEFAULT_ULP if ulp is None else ulp).ulp or 0
    request = Request(functions, formats, 0.5 if asked < 1 else asked, parse_prefix(prefix))  # no recipe lies between
    check_folder(folder)  # before the slow part
    write_folder(folder, package.write(request))
