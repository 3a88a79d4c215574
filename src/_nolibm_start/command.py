"""The entry point of the `nolibm` command, and `nolibm run`, which replaces this process by the program's."""

import argparse
import json
import os
import signal
import sys
from typing import NoReturn

from _nolibm_start import c_library, pins
from _nolibm_start.settings import HOSTS

_SUMMARY = "Run a Python program so that it gives the same bits on every machine."
_DETAILS = """\
Every switch is on in the program and its workers. Three more things are pinned:
  libm  the system's libm is replaced by nolibm's, which is built at the first run
  blas  OpenBLAS and MKL get one code path, and they, OpenMP and Numba one thread
  simd  NumPy, PyTorch, tinygrad and glibc run their code for the oldest processors

The last two hold for one architecture and the same builds of those libraries.
Nothing pins GPUs, XLA, Numba's fastmath, thread counts that the program sets,
or the order in which workers finish. nolibm's libm ignores fesetround in its
transcendental functions, so a program that relies on that must exclude libm."""
_SITE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "site")


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        run(sys.argv[2:])
    from nolibm._cli import main as other_commands

    other_commands()


def run(words: list[str]) -> NoReturn:
    options = _parse(words)
    pinned = [pin for pin in pins.PINS if pin not in options.exclude]
    request = {
        "pins": pinned,
        "switches": {"ulp": options.ulp, "exclude": [name for name in options.exclude if name not in pins.PINS]},
        "audit": options.audit,
        "is_first": True,
    }
    environment = dict(os.environ)
    if "libm" in pinned:
        try:
            _prepend(environment, "LD_PRELOAD", c_library.find_or_build())
        except c_library.UnavailableError as error:
            pins.admit("libm", f"{error}. So math, np.random and scipy.special may differ by machine")
            pinned.remove("libm")
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)
    environment |= pins.variables(pinned) | {"NOLIBM_RUN": json.dumps(request), "NOLIBM_RUN_PREFIX": sys.prefix}
    _prepend(environment, "PYTHONPATH", _SITE)
    _become([sys.executable, *(["-m"] if options.module else []), *options.program], environment)


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "nolibm run",
        "%(prog)s [--ulp U] [--exclude NAME] [--audit] SCRIPT | -m MODULE [ARG...]",
        _SUMMARY,
        _DETAILS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--ulp", type=float, default=1, metavar="U", help="the switches' error bound: 0.5, 1 (the default) or 3.5")
    add(
        "--exclude",
        action="extend",
        type=lambda names: names.replace(",", " ").split(),
        default=[],
        metavar="NAME",
        help="leave alone a library (torch), a function (tanh, torch.softmax) or a pin (blas); it may be repeated",
    )
    add("--audit", action="store_true", help="report on standard error what runs outside nolibm")
    add("-m", action="store_true", dest="module", help="run a module, as python -m does")
    add("program", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args(words)
    if options.program[:1] == ["--"]:
        del options.program[0]
    if not options.program:
        parser.error("name a script, or a module after -m")
    others = [name for name in options.exclude if name not in pins.PINS]
    if not (options.ulp >= 0.5 and set(others) <= set(HOSTS)):  # only nolibm itself knows the functions
        from nolibm._frontends.program.switches import parse_request

        try:
            options.exclude += parse_request(options.ulp, others)[1]
        except ValueError as error:
            parser.error(str(error))
    return options


def _prepend(environment: dict[str, str], variable: str, path: str) -> None:
    environment[variable] = os.pathsep.join(filter(None, [path, environment.get(variable)]))


def _become(command: list[str], environment: dict[str, str]) -> NoReturn:
    """The program gets this process's streams and signals, and gives it its exit status."""
    if sys.platform != "win32":
        os.execve(command[0], command, environment)
    import subprocess

    # There `exec` would not wait. The console sends Ctrl-C to both processes.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command, env=environment))
