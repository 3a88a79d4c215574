"""The recipes of xlogy and xlog1py. The narrow formats work in float64."""

from collections.abc import Callable
from functools import partial

from nolibm._core.formats import Format
from nolibm._core.ir import Value
from nolibm._math.blocks.widening import in_float64
from nolibm._math.functions.log_products.kernels import xlog1py, xlogy
from nolibm._math.functions.recipe import NARROW, ROUNDED, STORED, STRICT, WIDE, row


def _narrow(x: Value, y: Value, kernel: Callable[..., Value], result: Format) -> Value:
    return in_float64(x, y, body=partial(kernel, narrow=result))


RECIPES = {
    kernel.__name__: [row(STRICT, WIDE, "", kernel), row(ROUNDED, NARROW, "", _narrow, kernel=kernel, result=STORED)]
    for kernel in (xlogy, xlog1py)
}
