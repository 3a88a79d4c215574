"""The prover takes an n-th root by groups of n octaves."""

from collections.abc import Iterator

from nolibm._math.enclosures.balls import ZERO, two_to
from nolibm._math.enclosures.boxes import Box
from nolibm._math.enclosures.elementary import odd, root
from nolibm._math.enclosures.forms import Form
from nolibm._math.enclosures.layouts import FINE_MARGIN, Scope, SlowPath, Statement, all_ratios, octaves, ratios


@odd
def cbrt(x: Form) -> Form:
    inverse = x.inverse_root(3)
    return x * inverse * inverse


def _sides(scope: Scope) -> Iterator[Box]:
    fmt = scope.format
    if scope.unscaled:  # where the smaller side may be 0, it does not count
        return all_ratios(fmt, fmt.emax - 3, [ZERO, two_to(-200)])
    return all_ratios(fmt, fmt.emax // 2 - fmt.precision, [ZERO]) if scope.ordinary else ratios(fmt)


STATEMENTS = {
    "sqrt": Statement(Form.sqrt, octaves(2)),
    "rsqrt": Statement(lambda x: x.inverse_root(2), octaves(2, fast_limit=400), bits=FINE_MARGIN),
    "cbrt": Statement(cbrt, octaves(3, negative=True, fast_limit=400), smooth=False, bits=FINE_MARGIN),
    "hypot": Statement(lambda x, y: root(x * x + y * y), pairs=_sides, bits=FINE_MARGIN, slow=SlowPath(("root",))),
}
