"""A check in complex64 or complex128: its subjects, and its inputs."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nolibm._analysis import user_code
from nolibm._analysis.check.complex_measure import measure_complex
from nolibm._analysis.check.complex_samples import complex_batch, joined
from nolibm._analysis.check.inputs import read_source
from nolibm._analysis.check.measure import Coverage
from nolibm._analysis.check.report import Report
from nolibm._analysis.check.samples import Batch
from nolibm._analysis.check.subjects import LIBRARIES, Subject
from nolibm._analysis.check.symbols import is_symbol
from nolibm._analysis.numerals import complex_parts, nearest
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import Array, Complex
from nolibm._core.ir import Accuracy, Graph, OpSet
from nolibm._math.catalog.complex import build_complex, complex_function
from nolibm._math.functions import FUNCTIONS, ComplexFunction, parse_name
from nolibm._runtime.kernels import compile_graph

DEFAULT_SAMPLES = 1 << 14  # MPC takes a second or two for these
_BATCH = 1 << 12


def complex_subject(of: object, name: str, type: Complex, bound: Accuracy | None, ops: OpSet) -> Subject:
    """Returns what is to be checked. Unless a bound is given, it is the function's default."""
    function = complex_function(parse_name(name))
    operands, results = function.types(type)
    bound = bound or Accuracy(function.bound or 1.0)
    if bound.ulp is None or bound.domain:
        raise RequestError(f"a check in {type} takes no atol, rtol or domain; give it ulp")
    subject = partial(Subject, fmt=type.part, bound=bound, results=tuple(results))
    word = of.strip().lower() if isinstance(of, str) else None
    if of is None or word == "nolibm":
        return subject(f"nolibm {ops}", compile_graph(build_complex(function, type, bound, ops)))
    if isinstance(of, Graph):
        if (list(of.operand_types), list(of.result_types)) != (operands, results):
            raise RequestError(f"{of!r} does not have the arguments and results of {function.name} in {type}")
        return subject("graph", compile_graph(of))
    if callable(of):
        return subject(getattr(of, "__name__", of.__class__.__name__), of)
    if word in ("numpy", "torch", "jax"):
        return subject(word, _in_library(word, function, type))
    if isinstance(of, str) and ":" in of and not is_symbol(of):
        return subject(of, user_code.load(of))
    raise RequestError(f"cannot check {of!r} in {type}; give nolibm, numpy, torch, jax, or MODULE:NAME for any other")


def _in_library(library: str, function: ComplexFunction, type: Complex) -> Callable[..., Any]:
    name = function.name
    find = (
        partial(FUNCTIONS[name].find_in, library) if name in FUNCTIONS else lambda module: getattr(module, name, None)
    )
    try:
        found: Callable[..., Any] | None = LIBRARIES[library](find, type.part)
    except ImportError as error:
        raise RequestError(f"cannot import {library} ({error}); install it to check it") from error
    if found is None:
        raise RequestError(f"{library} has no {name}; name another function of it as MODULE:NAME")
    return found


def compare_complex(name: str, type: Complex, subjects: Sequence[Subject], plan: Coverage, inputs: Any) -> list[Report]:
    """Checks several subjects on the same inputs."""
    function = complex_function(parse_name(name))
    plan.validate()
    if plan.exhaustive:
        raise RequestError(f"{type} has too many values for an exhaustive check; ask for more samples")
    if inputs is not None:
        plan = replace(plan, inputs=_read(inputs, function, type))
    reports = measure_complex(function, type, subjects, _batches(function, type, plan))
    if not reports[0].inputs:
        raise RequestError(f"a check of {function.name} judges only finite operands other than 0, and found none")
    return reports


def _batches(function: ComplexFunction, type: Complex, plan: Coverage) -> Iterator[Batch]:
    given = plan.inputs
    total = len(given[0]) if given else DEFAULT_SAMPLES if plan.samples is None else plan.samples
    for number, start in enumerate(range(0, max(total, 1), _BATCH)):
        if plan.progress:
            plan.progress(start, total)
        if given:
            yield tuple(x[start : start + _BATCH] for x in given)
        else:
            yield complex_batch(function, type, plan.seed, number, min(_BATCH, total - start))


def _read(source: Any, function: ComplexFunction, type: Complex) -> Batch:
    """Reads a file, an array with a column for each argument, or a tuple of arrays."""
    arity, operand = function.arity, function.types(type)[0][0]
    if isinstance(source, str | os.PathLike):
        source = read_source(source, partial(_parse, type=type, arity=arity))
    try:
        is_by_argument = isinstance(source, tuple) and len(source) == arity
        table = np.stack(np.broadcast_arrays(*source), axis=-1) if is_by_argument else np.asarray(source)
    except ValueError as error:
        raise RequestError(f"the inputs do not make an array: {error}") from None
    if table.dtype.kind not in "cfiu":
        raise OperandError(f"the inputs hold {table.dtype}, not numbers")
    if not table.size or (arity > 1 and table.shape[-1:] != (arity,)):
        raise RequestError(f"the inputs have shape {table.shape}; give at least one row of {arity}")
    if operand is not type and table.imag.any():
        raise OperandError(f"{function.name} takes real numbers, not complex ones")
    with np.errstate(all="ignore"):
        columns = (table if operand is type else table.real).reshape(-1, arity).T
        return tuple(np.ascontiguousarray(column, operand.dtype) for column in columns)


def _parse(lines: Iterator[str], name: str, type: Complex, arity: int) -> Array:
    """Each line has one number for each argument, and perhaps a comment after #."""
    rows = []
    for number, line in enumerate(lines, 1):
        if words := line.partition("#")[0].replace(",", " ").lower().split():
            found = [parts for parts in map(complex_parts, words) if parts]
            if not len(found) == len(words) == arity:
                raise RequestError(f"{name}, line {number}: expected {arity} of the form 1.5-2j, not {line[:60]!r}")
            rows.append([[nearest(part, type.part) for part in parts] for parts in found])
    table = np.array(rows).reshape(-1, arity, 2)
    return joined(type, table[..., 0], table[..., 1])
