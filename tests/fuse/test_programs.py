"""Generated programs: fused, each gives the plain function's bits and type, or a TypeError."""

import enum
import random
import types
import warnings

import numpy as np
from array_checks import assert_same_bits, mixed
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import nolibm

DTYPES = ["f2", "f4", "f4", "f8", "bfloat16", "float8_e4m3fn", "float8_e5m2", "?", "i1", "u1", "i4", "i8", "u8"]
NUMBERS = [True, False, 0, 1, 2, -3, 127, 256, 70000, 2**60 + 2**36 + 1, 0.1, -0.0, 0.5, 2.5, 1e30, 1 + 2**-8 + 2**-40]
OPERATORS = ["+", "-", "*", "/", "+", "*", "&", "|", "^"]
EXPRESSIONS = [
    *(f"{{}} {operator} {{}}" for operator in [*OPERATORS, "<", "<=", ">", ">=", "==", "!="]),
    *("{}", "{}", "-{}", "+{}", "abs({})", "{} * 1", "np.square({})", "np.sqrt({})", "np.rint({})", "np.isnan({})"),
    *("np.add({}, {})", "np.logical_and({}, {})", "np.where({}, {}, {})", "nolibm.where({}, {}, {})"),
    *("nolibm.exp2({})", "nolibm.atan2({}, {})", "({} if np.isscalar({}) else {})"),
    *("({} if isinstance({}, (int, np.ndarray)) else {})", "np.positive({}).astype('f4')"),
    # NumPy leaves the sign of the larger of two zeros to the processor.
    *("abs(np.maximum({}, {}))", "abs(np.clip({}, {}, {}))"),
    *("helper({})", "({} * 1 if mode in ('on', True) and mode is not Right.ONE else {} + 0)"),
    # These terms have the same sum in any order.
    *("np.sum(np.isnan({}) * 0.5 + ({} > 0))", "np.mean({} < {})", "abs(np.max({}))"),
    "np.min(np.where({} > 0, {} != 1, {} < 2))",
]
Left, Right = enum.IntEnum("Left", "ONE"), enum.IntEnum("Right", "ONE")
MODES = ["on", "off", True, False, None, Left.ONE, Right.ONE]
OUTSIDE = ["rate", "table['k']", "settings.k", "rows[0][1]"]


def argument(rng, seed):
    if rng.random() < 0.3:
        return rng.choice(NUMBERS)
    x = mixed(rng.choice(DTYPES), 37, seed)
    return rng.choice([x, x, x, x, x[0], x[:1].reshape(())])


def program(rng):
    """Arguments are not assigned to, since a fused function never writes to them."""
    names, own, lines = ["a", "b", "c"], [], []

    def operand():
        number = rng.choice([f"({rng.choice(NUMBERS)!r})", rng.choice(OUTSIDE)])
        return rng.choice(names[-4:]) if rng.random() < 0.7 else number

    for k in range(rng.randint(1, 6)):
        if own and rng.random() < 0.35:
            lines.append(f"{rng.choice(own)} {rng.choice(OPERATORS)}= {operand()}")
            continue
        expression, operands = rng.choice(EXPRESSIONS), [rng.choice(names), operand(), operand()]
        if (" if " in expression and "mode" not in expression) or expression == "{}":  # these make an alias
            operands = [rng.choice(own or ["1"]), operand(), rng.choice(own or ["2.5"])]
        lines.append(f"v{k} = {expression.format(*operands)}")
        names.append(f"v{k}")
        own.append(f"v{k}")
    return "\n    ".join(["def plain(a, b, c, mode):", *lines, f"return {', '.join(own)}, a"])


def edit(rng, scope):
    """Change one of the things that a program may read."""
    if rng.random() < 0.25:
        exec(f"def helper(x): return x {rng.choice('+-*')} {rng.choice(OUTSIDE)}", scope)
    else:
        exec(f"{rng.choice(OUTSIDE)} = {rng.choice(NUMBERS)!r}", scope)


def compare(seed):
    """Whether both ran, at each of three calls with edits between them."""
    rng, scope = random.Random(seed), {"np": np, "nolibm": nolibm, "Right": Right}
    scope |= {"rate": 0.5, "table": {"k": 3}, "settings": types.SimpleNamespace(k=0.1), "rows": ([0, 2.5],)}
    source, arguments = program(rng), [argument(rng, k) for k in range(3)]
    exec(f"def helper(x): return x * rate\n{source}", scope)
    fused, mode = nolibm.fuse(scope["plain"]), rng.choice(MODES)
    for _ in range(3):
        try:
            yield agree(scope["plain"], fused, arguments, mode)
        except Exception as error:
            error.add_note(f"{source}\non {[x.dtype if np.ndim(x) else repr(x) for x in arguments]} and {mode!r}")
            raise
        edit(rng, scope)
        mode = rng.choice([mode, mode, rng.choice(MODES)])


def agree(plain, fused, arguments, mode):
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            expected = np.broadcast_arrays(*plain(*arguments, mode), *arguments)[:-3]
        except (TypeError, ArithmeticError, ValueError, AttributeError):
            return False
        if any(y.dtype == object for y in expected):  # an integer beyond 64 bits
            return False
        try:
            results = fused(*arguments, mode)
        except TypeError:
            return False
    assert_same_bits(tuple(np.broadcast_arrays(*results, *arguments)[:-3]), tuple(expected))
    return True


def test_generated_programs():
    ran = []

    @settings(derandomize=True, max_examples=200, deadline=None, phases=[Phase.generate])
    @given(st.integers(0, 2**32))
    def attempt(seed):
        ran.extend(compare(seed))

    attempt()
    assert sum(ran) > len(ran) / 2  # a TypeError for everything would pass otherwise
