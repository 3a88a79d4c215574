"""`nolibm.check`: from a caller's arguments to a measurement."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from nolibm._analysis.check.complex_request import compare_complex, complex_subject
from nolibm._analysis.check.expression import reference_for
from nolibm._analysis.check.inputs import read_cases
from nolibm._analysis.check.measure import Coverage, measure
from nolibm._analysis.check.report import Report
from nolibm._analysis.check.samples import Space
from nolibm._analysis.check.subjects import Subject, foreign, from_graph
from nolibm._analysis.check.wide import REFERENCES, Reference
from nolibm._codegen.llvm.machine import host
from nolibm._core.errors import RequestError
from nolibm._core.formats import COMPLEX64, FLOAT32, Complex, Format, parse_format, parse_number_type
from nolibm._core.ir import Graph, OpSet
from nolibm._core.ir.accuracy import Accuracy
from nolibm._core.ir.opset import parse_ops
from nolibm._math import catalog
from nolibm._math.functions import COMPLEX, FUNCTIONS, parse_function
from nolibm._math.oracle import FORMULA_PRECISION
from nolibm._runtime.elementwise import Elementwise


def check(
    function: str | Graph | Callable[..., Any],
    format: object = None,
    *,
    of: str | Graph | Callable[..., Any] | None = None,
    ulp: float | None = None,
    ops: str | OpSet = "standard",
    atol: float | None = None,
    rtol: float | None = None,
    domain: tuple[float, float] | None = None,
    rounding: str | None = None,
    inputs: Any = None,
    exhaustive: bool = False,
    samples: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    reference: str | Callable[..., Any] | Reference | None = None,
) -> Report:
    """Measure the error of an implementation against MPFR or MPC. `report.passed` says if it keeps the contract.

    Args:
        function: A function's name, or a graph, which brings its own format, bound and domain. Or a fused function,
            with a `reference`; or a formula, with `of`.
        format: float32 unless given. In complex64 and complex128, `ulp` is the only bound, and there is no `reference`.
        of: What to check in place of nolibm's own: an array function, a graph, "MODULE:NAME", a shared library's
            symbol such as "libm.so.6:sinf", or one of "numpy", "torch", "jax" and "tinygrad".
        ulp, atol, rtol, domain: The bound to hold it to (1 ULP unless given), and where. With `ops`, they also choose
            nolibm's recipe.
        rounding: "up", "down", "zero" or "nearest": hold it to correct rounding in that direction.
        inputs: Try these and no others: an array, a tuple with an array for each argument, or a file.
        exhaustive: Try every input, up to 2**32 of them. A small set, such as a 16-bit format, always is.
        samples, seed: The number of random inputs besides the chosen hard ones, and their seed.
        threads: All cores unless given. The report does not depend on it.
        reference: The true function, where nolibm does not know it: a formula in x (and y and z), such as
            "x * ndtr(x)", or a function of `gmpy2.mpfr` values.

    >>> report = nolibm.check("sin", "float16")
    >>> report.passed, report.inputs, report.correctly_rounded
    (True, 65536, 1.0)
    """
    if isinstance(function, Graph) or callable(function):
        function, of = name_of(function, reference), function if of is None else of
    plan = Coverage(exhaustive=exhaustive, samples=samples, seed=seed, threads=threads)
    if type := complex_type_for(function, format, of, reference):
        asked = complex_bound(of, ulp, atol, rtol, domain, rounding)
        return compare_complex(
            function, type, [complex_subject(of, function, type, asked, parse_ops(ops))], plan, inputs
        )[0]
    if isinstance(of, Graph):
        format = of.input_types[0] if format is None and of.input_types else format
    bound = bound_for(of, ulp, atol, rtol, domain, rounding)
    name, references = identify(function, of, reference)
    fmt = FLOAT32 if format is None else parse_format(format)
    if ulp is None and not isinstance(of, Graph):
        bound = by_default(bound, name, fmt)
    subject = subject_for(of, name, fmt, bound, parse_ops(ops), references)
    return compare(name, references, [subject], plan, inputs)[0]


def complex_type_for(function: object, format: object, of: object, reference: object) -> Complex | None:
    """Returns the complex type that a check is in, if it is in one. A function that is only complex has complex64."""
    name = function.strip().lower() if isinstance(function, str) else None
    if format is not None:
        types = [parse_number_type(format)]
    elif isinstance(of, Graph):
        types = [*of.operand_types, *of.result_types]  # type: ignore[list-item]
    else:
        types = [COMPLEX64] if name in COMPLEX and name not in FUNCTIONS and reference is None else []
    found = next((type for type in types if isinstance(type, Complex)), None)
    if found and reference is not None:
        raise RequestError(f"a check in {found} takes no reference; it knows only {', '.join(COMPLEX)}")
    return found


def complex_bound(of: object, *asked: Any) -> Accuracy | None:
    """Returns the bound that the caller or a graph states, if either does."""
    is_stated = any(each is not None for each in asked) or (isinstance(of, Graph) and of.accuracy is not None)
    bound = bound_for(of, *asked) if is_stated else None
    if bound and bound.rounding:
        raise RequestError("a complex result cannot be checked for rounding up, down or toward zero")
    return bound


def name_of(function: Graph | Callable[..., Any], reference: object) -> str:
    if isinstance(function, Graph):
        return function.function
    name: str = getattr(function, "__name__", "function")
    if reference is None and getattr(function, "__module__", None) != "nolibm":
        raise RequestError(
            f'to check {name}, give the formula that it should compute as the reference, as in "x * erf(x)"'
        )
    return name


def bound_for(of: object, ulp: Any, atol: Any, rtol: Any, domain: Any, rounding: Any = None) -> Accuracy:
    """Returns the bound that the caller asks for, or else the one that a graph states."""
    asked = Accuracy.parse(ulp, atol, rtol, domain, rounding)
    stated = of.accuracy if isinstance(of, Graph) else None
    if stated is None:
        return asked
    is_asked = any(each is not None for each in (ulp, atol, rtol, rounding))
    return replace(asked if is_asked else stated, domain=asked.domain or stated.domain)


def identify(function: object, of: object = None, reference: object = None) -> tuple[str, Sequence[Reference]]:
    """Returns the function's name, and what each of its results should be."""
    name = str(function)
    if isinstance(reference, Reference):
        return name, [reference]
    if isinstance(reference, str):
        return name, [reference_for(reference)]
    if callable(reference):
        arity = REFERENCES[name][0].arity if name in REFERENCES else 1
        arity = (
            len(of.input_types) if isinstance(of, Graph) else of.arity or 1 if isinstance(of, Elementwise) else arity
        )
        return name, [Reference(name, reference, arity=arity, precision=FORMULA_PRECISION)]
    if reference is not None:
        raise RequestError(f"reference must be a formula, or a function of gmpy2.mpfr values, not {reference!r}")
    if isinstance(of, Graph) and name not in REFERENCES:  # a fit is named by its expression
        try:
            return name, [reference_for(name)]
        except RequestError as error:
            raise RequestError(f"no reference for the graph {name!r}; give one to nolibm.check") from error
    if of is not None and isinstance(function, str) and not name.strip().isidentifier():
        return name, [reference_for(name)]
    name = parse_function(function).name
    return name, REFERENCES[name]


def by_default(bound: Accuracy, function: str, fmt: Format) -> Accuracy:
    """Returns the bound for a caller who gave no `ulp`. That is the function's own, if it has one."""
    if function not in FUNCTIONS or bound.ulp != 1:
        return bound
    return replace(bound, ulp=catalog.best_ulp(FUNCTIONS[function], fmt, 1.0))


def promised(bound: Accuracy, fmt: Format) -> Accuracy:
    """Returns the bound that nolibm promises. In narrow formats, the default means correct rounding."""
    return replace(bound, ulp=0.5) if fmt.is_narrow and bound.ulp is not None and bound.ulp <= 1 else bound


def subject_for(
    of: object, function: str, fmt: Format, bound: Accuracy, ops: OpSet, references: Sequence[Reference]
) -> Subject:
    if of is None or (isinstance(of, str) and of.strip().lower() == "nolibm"):
        as_called = catalog.suited(FUNCTIONS[function], fmt, bound, ops, host().kind) if function in FUNCTIONS else ops
        graph = catalog.graph(function, fmt, ops=as_called, **vars(bound))
        return from_graph(graph, fmt, promised(bound, fmt), f"nolibm {ops}")
    if not isinstance(of, Graph):
        return foreign(of, function, fmt, bound, references, ops)
    floats = [type.kind == "float" for type in (*of.input_types, *of.output_types)]
    wanted = [type is fmt for type in Space.of(references[0], fmt).types] + [not y.type for y in references]
    if floats != wanted or len(of.outputs) != len(references):
        raise RequestError(f"{of!r} does not have the arguments and results of {function}")
    return from_graph(of, fmt, bound, "graph")


def compare(
    function: str, references: Sequence[Reference], subjects: Sequence[Subject], plan: Coverage, inputs: Any = None
) -> list[Report]:
    """Check subjects of one format and domain on the same inputs."""
    plan.validate()
    space = Space.of(references[0], subjects[0].fmt, subjects[0].bound.domain)
    if inputs is not None:
        if plan.exhaustive:
            raise RequestError("give inputs or ask for an exhaustive check, not both")
        plan = replace(plan, inputs=space.keep(read_cases(inputs, space.arity).rounded(space.fmt, space.integers)))
        if plan.inputs and not len(plan.inputs[0]):
            raise RequestError(f"none of the inputs lies in the domain {space.domain}")
    return measure(function, space, references, subjects, plan)
