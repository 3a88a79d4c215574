"""A user's formula: parsed into a tree of known operations, and evaluated by MPFR. It is never run as Python."""

import ast
import math
import operator
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import gmpy2
from gmpy2 import mpfr

from nolibm._analysis.check.wide import Reference
from nolibm._analysis.plural import plural
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.locking import cached_property
from nolibm._math.constants.minimax import PRECISION, Curve, Real
from nolibm._math.functions import ALIASES, FUNCTIONS, Function

MAX_LENGTH = 1000
MAX_DEPTH = 100

_PRECISIONS = (256, 1024, 1536, 2560, 4096, 6144)  # the last outlasts the cancellation of x**4 at the smallest float64
_KEPT_BITS = 128
_LARGEST_ANGLE = 1100  # as an exponent; MPFR's time to reduce an angle grows with it


def _periodic(function: Curve) -> Curve:
    return lambda x: function(x) if gmpy2.get_exp(x) <= _LARGEST_ANGLE else gmpy2.nan()


def _extreme(choose: Callable[[Real, Real], Real]) -> Callable[[Real, Real], Real]:
    return lambda a, b: gmpy2.nan() if gmpy2.is_unordered(a, b) else choose(a, b)


def _exact(function: Function) -> Callable[..., Real]:
    exact = function.outputs[0].truth().exact
    return _periodic(exact) if function.reduced_by in ("pi", "1") else exact


def _is_of_reals(function: Function) -> bool:
    return len(function.outputs) == 1 and not function.integers and not function.outputs[0].truth().takes_format


_OWN = {name: function for name, function in FUNCTIONS.items() if _is_of_reals(function)}
_VARIABLES = ("x", "y", "z")  # a fit has only the first
# What a formula may use besides the library's own functions.
_CALLS: dict[str, tuple[int, Callable[..., Real]]] = {
    "abs": (1, abs),
    "min": (2, _extreme(min)),
    "max": (2, _extreme(max)),
}
_CALLS |= {name: (function.arity, _exact(function)) for name, function in _OWN.items()}
_CONSTANTS = {"pi": gmpy2.const_pi, "e": lambda: gmpy2.exp(1)}
_SIGNS: dict[str, Callable[..., Real]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
}
_OPERATIONS: dict[str, Callable[..., Real]] = {name: call for name, (_, call) in _CALLS.items()} | _CONSTANTS | _SIGNS
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "pow"}
_ALIASES = ALIASES | {"ln": "log", "gamma": "tgamma", "fabs": "abs", "minimum": "min", "maximum": "max"}
_TYPOGRAPHY = str.maketrans({"\N{MINUS SIGN}": "-", "\N{MULTIPLICATION SIGN}": "*", "·": "*", "π": "pi", "^": "**"})
# These can give a result far smaller than their arguments' errors.
_CANCELLING = {"+", "-", *(name for name, function in _OWN.items() if function.outputs[0].cancels)}

FUNCTION_NAMES = tuple(sorted(_CALLS))


@dataclass(frozen=True)
class Term:
    """A term is an operation on terms.

    If it has no arguments, `name` is a variable, a constant or a number's digits.
    """

    name: str
    args: tuple["Term", ...] = ()

    def walk(self) -> Iterator["Term"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def __call__(self, *x: Real) -> Real:
        """Returns the term's value to about 128 bits or more.

        The precision rises until cancellation leaves that many.
        """
        for precision in _PRECISIONS[:-1]:
            with gmpy2.context(precision=precision), suppress(_Cancelled):
                return self._value(x, precision)
        with gmpy2.context(precision=_PRECISIONS[-1]):
            return self._value(x, _PRECISIONS[-1])

    @cached_property
    def varies(self) -> bool:
        return self.name in _VARIABLES or any(arg.varies for arg in self.args)

    @cached_property
    def _known(self) -> dict[int, tuple[Real, bool]]:
        """Holds a constant term's value at each precision, and whether that value was rounded."""
        return {}

    def _value(self, x: tuple[Real, ...], precision: int) -> Real:
        if self.varies:
            return self._compute(x, precision)
        if precision not in self._known:
            with gmpy2.context(precision=precision):
                self._known[precision] = self._compute(x, precision), gmpy2.get_context().inexact
        value, rounded = self._known[precision]
        gmpy2.get_context().inexact |= rounded
        return value

    def _compute(self, x: tuple[Real, ...], precision: int) -> Real:
        if self.name not in _OPERATIONS:
            return mpfr(x[_VARIABLES.index(self.name)] if self.name in _VARIABLES else self.name)
        args = [arg._value(x, precision) for arg in self.args]
        value = _OPERATIONS[self.name](*args)
        watched = self.name in _CANCELLING and gmpy2.get_context().inexact
        if watched and abs(value) < gmpy2.div_2exp(max(map(abs, args)), precision - _KEPT_BITS):
            if precision < _PRECISIONS[-1]:
                raise _Cancelled
            return mpfr(0)  # what is left is rounding noise, as of sin(pi)
        return value


class _Cancelled(Exception):
    pass


@dataclass(frozen=True)
class Expression:
    text: str
    term: Term
    size: int  # in operations and operands

    @property
    def arity(self) -> int:
        return max((_VARIABLES.index(t.name) + 1 for t in self.term.walk() if t.name in _VARIABLES), default=1)

    def __call__(self, x: Real, *others: Real) -> Real:
        """Returns the formula's value. Where a formula of one variable is 0/0 or the like, its limit counts."""
        value = self.term(x, *others)
        return self._limit(x) if gmpy2.is_nan(value) and gmpy2.is_finite(x) and not others else value

    def _limit(self, x: Real) -> Real:
        with gmpy2.context(precision=_PRECISIONS[0]):
            sides = [[self.term(x + side * (abs(x) or 1) * gmpy2.exp2(-k)) for k in (100, 200)] for side in (1, -1)]
            limits = [0 * near if abs(near) < abs(far) / 2 else near for far, near in sides]
            settled = [abs(near - far) <= abs(far) * 2.0**-40 or abs(near) < abs(far) / 2 for far, near in sides]
            known = [(limit, ok) for limit, ok in zip(limits, settled, strict=True) if not gmpy2.is_nan(limit)]
            if known and all(ok and abs(limit - known[0][0]) <= abs(limit) * 2.0**-40 for limit, ok in known):
                return known[0][0]
            return gmpy2.nan()

    def critical_terms(self) -> list[Term]:
        """Returns the terms near whose zeros the formula may have a pole, a kink or a spike."""
        critical = []
        for term in self.term.walk():
            match term.name, term.args:
                case "/", (_, below):
                    critical.append(below)
                case "min" | "max", pair:
                    critical.append(Term("-", pair))
                case "tan", angle:
                    critical.append(Term("cos", angle))
                case "tanpi", angle:
                    critical.append(Term("cospi", angle))
                case "tgamma" | "lgamma", (argument,):
                    critical.append(Term("sinpi", (Term("min", (argument, Term("0.5"))),)))
                case name, (argument,) if name in _OWN and (ends := _edges(_OWN[name])):
                    critical += [Term("-", (argument, Term(repr(end)))) for end in ends]
                case name, args if name not in _SIGNS:
                    critical += args
        return [term for term in dict.fromkeys(critical) if term.varies]


def _edges(function: Function) -> list[float]:
    """Returns the finite ends of the function's domain, other than 0."""
    return [end for end in function.inputs[0].domain if end and math.isfinite(end)]


def reference_for(expression: str) -> Reference:
    """Returns what `check` holds a fit or a fused function to. A fitted graph's `function` is its expression."""
    f = parse_expression(expression, _VARIABLES)
    return Reference(f.text, f, arity=f.arity, precision=PRECISION, special_values=False)


def parse_expression(text: object, variables: Sequence[str] = "x") -> Expression:
    """Parses a formula of numbers, the variables, pi, e, + - * / and ** (or ^), parentheses, and the functions in
    `FUNCTION_NAMES`.
    """
    if not isinstance(text, str):
        raise OperandError(f'the expression must be text, such as "log1p(exp(x))", not {type(text).__name__}')
    if len(text) > MAX_LENGTH:
        raise RequestError(f"the expression has {len(text)} characters; the limit is {MAX_LENGTH}")
    source = " ".join(text.translate(_TYPOGRAPHY).split())
    if stray := next((c for c in source if not (c.isascii() and (c.isalnum() or c in " +-*/().,_"))), None):
        raise RequestError(f"the expression cannot hold {stray!r}; it may use numbers, x, + - * / ** and functions")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else "it is nested too deeply"
        raise RequestError(
            f"cannot read the expression {source[:80]!r}: {reason}; write it as in 2*x + sin(x)"
        ) from None
    term = _term(tree.body, source, variables, 0)
    return Expression(source, term, len(list(term.walk())))


def _term(node: ast.expr, source: str, variables: Sequence[str], depth: int) -> Term:
    if depth > MAX_DEPTH:
        raise RequestError(f"the expression is nested more than {MAX_DEPTH} deep")

    def on(name: str, *nodes: ast.expr) -> Term:
        return Term(name, tuple(_term(arg, source, variables, depth + 1) for arg in nodes))

    written = source[node.col_offset : node.end_col_offset]
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            return Term(str(number) if isinstance(number, int) else written.replace("_", ""))
        case ast.Name(id=name) if name in (*variables, *_CONSTANTS):
            return Term(name)
        case ast.Name(id=name):
            known = f"variables are {', '.join(variables)}" if variables[1:] else "variable is x"
            raise RequestError(f"unknown name {name!r}; the {known}, the constants are pi and e")
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return _term(operand, source, variables, depth + 1)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return on("neg", operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return on(_OPERATORS[type(op)], left, right)
        case ast.Call(func=function, args=args, keywords=[]):
            spelled = source[function.col_offset : function.end_col_offset]
            name = _ALIASES.get(spelled.lower(), spelled.lower())
            if name not in FUNCTION_NAMES:
                raise RequestError(f"unknown function {spelled[:40]!r}; the functions are {', '.join(FUNCTION_NAMES)}")
            if len(args) != (count := _CALLS[name][0]):
                raise RequestError(f"{name} takes {plural(count, 'argument')}, not {len(args)}")
            return on(name, *args)
    raise RequestError(
        f"{written[:40]!r} is not arithmetic; an expression may use numbers, x, + - * / ** and functions"
    )
