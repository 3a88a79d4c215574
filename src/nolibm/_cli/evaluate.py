"""`nolibm eval`."""

import re
from typing import Annotated, Any

import numpy as np
import typer

from nolibm._analysis.numerals import MAX_LENGTH, complex_parts, is_numeral, nearest, value_of
from nolibm._cli import options
from nolibm._cli.graph_files import is_saved_graph, read_saved_graph
from nolibm._core.errors import RequestError
from nolibm._core.formats import BOOL, COMPLEX_TYPES, FORMATS, Complex, Format, Type, parse_number_type
from nolibm._core.ir import Graph
from nolibm._math.catalog import graph as catalog_graph
from nolibm._math.catalog.domain import ends_in
from nolibm._math.functions import ALIASES, COMPLEX, FUNCTIONS, parse_name
from nolibm._runtime.call import runnable_ops
from nolibm._runtime.elementwise import GraphFunction
from nolibm._runtime.operands import warn_caller


def evaluate(
    function: Annotated[
        str,
        typer.Argument(
            help="A function's name, or a graph's .json file.",
            autocompletion=lambda: [*{**FUNCTIONS, **COMPLEX}, *ALIASES],
        ),
    ],
    values: Annotated[
        list[str],
        typer.Argument(help="Decimal or hexadecimal floats, inf, nan or 1.5-2j; in groups for several arguments."),
    ],
    format: Annotated[
        str | None,
        typer.Option(
            help="The format.", show_default="float64 or complex128", autocompletion=lambda: [*FORMATS, *COMPLEX_TYPES]
        ),
    ] = None,
    ulp: options.Ulp = None,
    atol: options.Atol = None,
    rtol: options.Rtol = None,
    domain: options.Domain = None,
    rounding: options.Rounding = None,
    ops: options.Ops = None,
    without: options.Without = None,
    as_hex: Annotated[bool, typer.Option("--hex", help="Print hexadecimal floats.")] = False,
) -> None:
    """Evaluate a function, and print one line for each input."""
    if unknown := [word for word in (function, *values) if word.startswith("--")]:
        known = "--format, --ulp, --atol, --rtol, --domain, --rounding, --ops, --without and --hex"
        raise RequestError(f"unknown option {unknown[0]}; the options are {known}")
    accuracy: dict[str, Any] = {"ulp": ulp, "atol": atol, "rtol": rtol, "domain": domain, "rounding": rounding}
    op_set = options.op_set(ops, without)
    if is_saved_graph(function):
        if any(value is not None for value in accuracy.values()):
            raise RequestError(
                "a graph's accuracy is fixed, so it takes no --ulp, --atol, --rtol, --domain or --rounding"
            )
        graph = read_saved_graph(function)
        if format and parse_number_type(format) not in graph.operand_types:
            raise RequestError(f"{function} takes {', '.join(map(str, graph.operand_types))}, not {format}")
    else:
        graph = catalog_graph(
            function, format or _default_format(function, values), ops=runnable_ops(op_set), **accuracy
        )
    arity = len(graph.operand_types)
    if len(values) % arity:
        raise RequestError(f"{graph.function} takes {arity} arguments, so it needs values in groups of {arity}")
    inputs = [np.array([_read(v, t) for v in values[k::arity]], t.dtype) for k, t in enumerate(graph.operand_types)]
    _warn_outside_domain(graph, values, inputs)
    results = GraphFunction(graph).find_call(op_set, None, None).run(inputs)
    for row in zip(*(results if isinstance(results, tuple) else (results,)), strict=True):
        print(*(_show(y, type, as_hex) for y, type in zip(row, graph.result_types, strict=True)))


def _default_format(function: str, words: list[str]) -> str:
    record = COMPLEX.get(parse_name(function))
    is_complex = any(word.strip(" )").lower().endswith("j") for word in words) or (record and record.real == "argument")
    return "complex128" if is_complex else "float64"


def _warn_outside_domain(graph: Graph, words: list[str], inputs: list[Any]) -> None:
    domain, fmt = graph.accuracy and graph.accuracy.domain, graph.input_types[0]
    if domain and isinstance(fmt, Format):
        low, high = ends_in(fmt, domain)
        values = (float(x) for row in zip(*inputs, strict=True) for x in row)
        for word in dict.fromkeys(word for word, x in zip(words, values, strict=True) if not low <= x <= high):
            warn_caller(f"{word} is outside the domain [{domain[0]!r}, {domain[1]!r}], so its result means nothing")


def _read(text: str, type: Type) -> complex:
    """Returns the value of the type that is nearest to the text. It is rounded once, not by way of float64."""
    if len(text) > MAX_LENGTH:
        raise RequestError(f"a value may have at most {MAX_LENGTH} characters, not {len(text)}")
    word = text.strip().lower()
    if type is BOOL and word in ("true", "false"):
        return word == "true"
    if (parts := complex_parts(word)) is None:
        raise RequestError(f"{text!r} is not a number; write one like -1.5, 1e22, 0x1.8p3, inf or nan, or like 1.5-2j")
    if isinstance(type, Complex):
        return complex(*(nearest(part, type.part) for part in parts))
    if not is_numeral(word):
        raise RequestError(f"{text} is no {type}; the formats of complex numbers are {' and '.join(COMPLEX_TYPES)}")
    if isinstance(type, Format):
        return nearest(word, type)
    value = value_of(word)
    if not value.is_integer() or type.decode(type.encode(int(value))) != value:
        raise RequestError(f"{text} is no {type}")
    return int(value)


def _show(value: Any, type: Type, as_hex: bool) -> str:
    """Returns the shortest decimal that `_read` turns back into the same value."""
    if isinstance(type, Complex):
        real, imag = (_show(part, type.part, as_hex) for part in (value.real, value.imag))
        return f"{real}{'' if imag.startswith('-') else '+'}{imag}j"
    if not isinstance(type, Format):
        return str(value)
    number = float(value)
    if as_hex:
        return re.sub(r"\.?0*p", "p", number.hex())
    if type.bits == 64 or not np.isfinite(number):
        return repr(number)
    candidates = (f"{number:.{digits}e}" for digits in range(17))
    return repr(float(next(text for text in candidates if _read(text, type) == number)))
