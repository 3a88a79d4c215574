"""The records of xlogy and xlog1py."""

import math
from typing import Any

from nolibm._math.functions.record import POSITIVE, Function, Input, Output, family


def _slopes(m: Any, x: Any, y: Any, log: Any) -> tuple[Any, Any]:
    """As in PyTorch, the slope in x is 0 where x is 0 and the logarithm is not finite."""
    return m.where((x == 0) & (y <= 0), 0, log), m.share(x, y)


xlogy = Function(
    "xlogy",
    "x log(y), which is 0 where x is 0, unless y is NaN.",
    ([0.0, 3.0], [0.0, 2.0]),
    [Input((-10, 10)), Input((-8, 8), POSITIVE, logarithmic=True)],
    [Output(lambda m, x, y, z: _slopes(m, x, y, m.log(y)), cancels=True)],
    reduced_by=None,
    special=True,
)
xlog1py = Function(
    "xlog1py",
    "x log(1 + y), which is 0 where x is 0, unless y is NaN.",
    ([0.0, 3.0], [-1.0, 1e-20]),
    [Input((-10, 10)), Input((-0.9, 10), (-1.0, math.inf))],
    [Output(lambda m, x, y, z: _slopes(m, x, 1 + y, m.log1p(y)))],
    reduced_by=None,
    special=True,
    called={"torch": "special.xlog1py"},
)

FAMILY = family(__name__, "Products with logarithms", 170, [xlogy, xlog1py])
