"""Choosing among a function's recipes."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT16, FLOAT32, FLOAT64, Format
from nolibm._core.ir import Graph, OpSet, Value, trace
from nolibm._core.legalize import missing_features
from nolibm._math.blocks.formula import Rounding, Stages
from nolibm._math.blocks.ziv import tried_first
from nolibm._math.catalog.narrow import make_correctly_rounded
from nolibm._math.functions import FUNCTIONS, Function
from nolibm._math.functions.recipe import LOOSE, ROUNDED, STRICT, TUNED, Ladder, Recipe, Row, Setting, Ulps


class Choice(NamedTuple):
    function: Function
    recipe: Recipe
    traced: Graph
    for_processor: bool = False

    def graph(self) -> Graph:
        """Returns the graph after the passes that the recipe declares, and not yet legalised."""
        if self.recipe.bound != TUNED:
            return self.traced
        return make_correctly_rounded(self.function, self.traced, for_processor=self.for_processor)


def ladders(function: Function, s: Setting) -> Iterator[Ladder]:
    """Yields every ladder for a setting, and imports the module of each only once it is reached.

    For a bound in ULP, the first ladder that has a recipe wins. For a tolerance, the cheapest recipe does.
    """
    yield [_before_portable(function, s, stage) for stage in first_stages(function, s)]
    yield _from_rows(function, s)
    if s.tolerant:
        yield from tolerant_ladders(function, s)
    if not s.stored.is_narrow:
        yield _from_formula(function, s)
    elif function.arity == 1:  # a narrow format may tune the recipe of a format that holds it
        for holder in (FLOAT16, FLOAT32) if s.stored.bits == 8 else (FLOAT32,):
            borrowed = _from_rows(function, Setting.of(holder, s.ops))
            yield [recipe._replace(bound=TUNED) for recipe in borrowed if _is_within(recipe, 1)]


def first_stages(function: Function, s: Setting) -> list[Row]:
    """Returns the first stages that suit the op set's kind of processor, the best first."""
    if not s.ops._processor or s.stored.is_narrow:  # a narrow format's own rows are among the ordinary recipes
        return []
    return [row for row in function.table("rounded", "FIRST_STAGES").get(function.name, ()) if row.serves(s)]


def _before_portable(function: Function, s: Setting, stage: Row) -> Recipe:
    """The stage gives an approximation, and where that does not hold. The portable graph takes what it leaves."""
    portable = s._replace(ops=s.ops._on(""))

    def body(*inputs: Value) -> Value:
        first, doubt = stage.recipe(s)(*inputs)
        return tried_first(first, doubt, lambda: choose(function, portable, ROUNDED.ulp).graph().expand(*inputs)[0])

    return Recipe(ROUNDED, body)


def _from_rows(function: Function, s: Setting) -> Ladder:
    return [row.recipe(s) for row in function.table("recipes", "RECIPES")[function.name] if row.serves(s)]


def tolerant_ladders(function: Function, s: Setting) -> Iterator[Ladder]:
    """Yields the ladders for a tolerance, in each format that may serve to work in."""
    offer = function.table("tolerant", "LADDERS").get(function.name)
    wide = not s.stored.is_narrow and s.can("float64") and s.can("int64")
    for working, usable in ((FLOAT32, s.stored is not FLOAT64), (FLOAT64, wide)):
        for ladder in offer(s._replace(format=working)) if offer and usable else ():
            yield [recipe._replace(working=working) for recipe in ladder]


def _from_formula(function: Function, s: Setting) -> Ladder:
    formulas = function.formula
    if not formulas:
        return []

    def body(*inputs: Value) -> list[Value]:
        return [stages(function, formula, s).rounded(*inputs) for formula in formulas]

    return [Recipe(ROUNDED, body, needs=("float64", "int64"))]


def stages(function: Function, formula: Rounding, s: Setting) -> Stages:
    """Pairs a formula with the function's own kernels: in the setting's format the one under 1 ULP, and in a wider the
    quickest.
    """

    @cache
    def kernel(fmt: Format) -> Graph:
        bound = STRICT if fmt is s.format else LOOSE
        return choose(function, Setting.of(fmt, s.ops), bound.ulp).traced

    return Stages(formula, lambda *inputs: inputs[0].tracer.inline(kernel(inputs[0].format), inputs)[0])


def select(function: Function, s: Setting, meets: Callable[[Recipe], bool]) -> Iterator[Choice]:
    """Yields from each ladder the first recipe that meets a request and that the op set can express.

    Of those with a bound in ULP only the first comes, since the later ones cost more.
    """
    in_ulps = True
    for ladder in ladders(function, s):
        for recipe in ladder:
            if (in_ulps or not isinstance(recipe.bound, Ulps)) and meets(recipe) and all(map(s.can, recipe.needs)):
                traced = trace_recipe(function, s, recipe)
                if not missing_features(traced, s.ops):
                    in_ulps = in_ulps and not isinstance(recipe.bound, Ulps)
                    yield Choice(function, recipe, traced, bool(s.ops._processor))
                    break


def trace_recipe(function: Function, s: Setting, recipe: Recipe) -> Graph:
    inputs, outputs = function.types(s.stored)

    def body(*arguments: Value) -> list[Value]:
        results = recipe(*(x.cast(recipe.working or s.format) if x.type is s.stored else x for x in arguments))
        results = (results,) if isinstance(results, Value) else results
        return [y.cast(type) for y, type in zip(results, outputs, strict=True)]

    return trace(function.name, body, inputs, numerics(function, s.ops))


def numerics(function: Function, ops: OpSet) -> OpSet:
    """Returns the op set that a function's recipe adapts to.

    A special function uses FMA, division and square root together or not at all. So the graphs of `standard` and
    `minimal`, which are the ones measured, give the bits of the other op sets too.
    """
    together = ("fma", "div", "sqrt")
    return ops.without(*together) if function.special and not all(name in ops for name in together) else ops


def choose(function: Function, s: Setting, ulp: float) -> Choice:
    """Chooses the recipe for a bound in ULP. A narrow format is correctly rounded whatever is asked."""

    def meets(recipe: Recipe) -> bool:
        return _is_within(recipe, 0.5 if s.stored.is_narrow else ulp)

    def meeting(function: Function) -> Iterator[Recipe]:
        return (recipe for ladder in ladders(function, s) for recipe in ladder if meets(recipe))

    if choice := next(select(function, s, meets), None):
        return choice
    name, fmt = function.name, s.stored
    if lacks := [_lacking(function, s, recipe) for recipe in meeting(function)]:
        fewest = min(lacks, key=len)
        raise RequestError(f"{name} in {fmt} at ulp={ulp:g} needs {' and '.join(fewest)}, which {s.ops} lacks")
    if function.bound and fmt is FLOAT64:
        raise RequestError(f"{name} has no {fmt} recipe at ulp={ulp:g}; its bound is {function.bound:g} ULP")
    offered = ", ".join(other.name for other in FUNCTIONS.values() if any(meeting(other)))
    raise RequestError(f"{name} has no {fmt} recipe at ulp={ulp:g}; use ulp=1. These have one: {offered}")


def _lacking(function: Function, s: Setting, recipe: Recipe) -> Sequence[str]:
    known = [feature for feature in recipe.needs if not s.can(feature)]
    return known or missing_features(trace_recipe(function, s, recipe), s.ops)


def _is_within(recipe: Recipe, ulp: float) -> bool:
    return isinstance(recipe.bound, Ulps) and recipe.bound.ulp <= ulp
