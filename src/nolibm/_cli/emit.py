"""`nolibm emit`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from nolibm._cli.graph_files import is_graph_file, read_graph
from nolibm._cli.options import Atol, Domain, Ops, Rounding, Rtol, Ulp, Without
from nolibm._codegen.target import targets
from nolibm._core.errors import RequestError
from nolibm._core.files import write_atomically
from nolibm._core.formats import Type, parse_number_type
from nolibm._core.ir import Graph

_WORDS = "Functions (or all, GRAPH.json or FILE.py:NAME), then formats. Every function is emitted in every format."


def emit(
    words: Annotated[list[str], typer.Argument(metavar="FUNCTION... FORMAT...", help=_WORDS, show_default=False)],
    to: Annotated[str, typer.Option(help=f"One of {', '.join(targets())}, libm.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")] = None,
    package: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For libm, rust and js: write a whole package into this folder.")
    ] = None,
    ulp: Ulp = None,
    atol: Atol = None,
    rtol: Rtol = None,
    domain: Domain = None,
    rounding: Rounding = None,
    ops: Ops = None,
    without: Without = None,
    target: Annotated[str | None, typer.Option(help="For bin, obj, llvm and asm: x86-64, aarch64 or riscv64.")] = None,
    cpu: Annotated[str | None, typer.Option(help="Such as native, x86-64-v3, x86-64-v4 or neoverse-n1.")] = None,
    prefix: Annotated[str, typer.Option(help="What every emitted name begins with.")] = "nolibm",
    header_only: Annotated[
        bool, typer.Option("--header-only", help="For c, cuda, opencl, wgsl and glsl: a form to include.")
    ] = False,
    soft_float: Annotated[
        bool, typer.Option("--soft-float", help="For c, wgsl and glsl: the same bits from 32-bit integers alone.")
    ] = False,
) -> None:
    """Write a function as source or machine code. --ops standard gives Python's default bits on every target."""
    from nolibm._frontends import emit as _emit

    functions, formats = _sort_words(words, needs_format=not (package or _emit.is_libm(to)))
    options: dict[str, Any] = {"to": to, "ulp": ulp, "atol": atol, "rtol": rtol, "domain": domain, "ops": ops}
    options |= {"target": target, "cpu": cpu, "prefix": prefix, "header_only": header_only, "soft_float": soft_float}
    options["rounding"] = rounding
    if package is not None:
        from nolibm._frontends.emit.package import emit_package

        emit_package(package, functions, formats or None, **options, without=without or None, output=output)
        return
    code = _emit.emit(functions, formats or None, **options, without=",".join(without or ()))
    if output is not None and str(output) != "-":
        write_atomically(output, code.encode() if isinstance(code, str) else code)
    elif isinstance(code, str):
        sys.stdout.write(code)
    elif sys.stdout.isatty():
        raise RequestError(f"{to} is binary; give -o FILE or redirect the output")
    else:
        sys.stdout.buffer.write(code)


def _sort_words(words: list[str], *, needs_format: bool) -> tuple[list[str | Graph], list[Type]]:
    """Splits the words into functions and formats.

    The last of several words must be a format unless it is a file, so that a misspelt format is reported as one.
    """
    items = [item for word in words for item in ([word] if is_graph_file(word) else word.split(",")) if item]
    formats: list[Type] = []
    if needs_format and len(items) > 1 and not is_graph_file(items[-1]):
        formats.append(parse_number_type(items.pop()))
    while len(items) > 1 and (fmt := _as_format(items[-1])):
        formats.insert(0, fmt)
        items.pop()
    return [read_graph(item) if is_graph_file(item) else item for item in items], formats


def _as_format(word: str) -> Type | None:
    try:
        return parse_number_type(word)
    except RequestError:
        return None
