"""The speed targets and the page writer are the project's own, so they live in a checkout, not in the package."""

import json
import sys
from contextlib import suppress
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from nolibm._core.errors import RequestError


def speed_targets() -> Any:
    """From the checkout that holds this package, or that it was installed from, or that is the current directory."""
    checkouts = [Path(__file__).parents[4]]
    with suppress(ImportError, KeyError):
        if (
            origin := urlparse(json.loads(distribution("nolibm").read_text("direct_url.json") or "{}")["url"])
        ).scheme == "file":
            checkouts.append(Path(url2pathname(origin.path)))
    for folder in (checkout / "benchmarks" for checkout in (*checkouts, Path.cwd())):
        if (folder / "nolibm_speed").is_dir():
            sys.path.append(str(folder))
            return import_module("nolibm_speed")
    raise RequestError("--target and --report need the project's benchmarks/ folder; run this in a clone of nolibm")
