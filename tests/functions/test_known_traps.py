"""Inputs that other libraries get wrong, with their correctly rounded results."""

import math

import numpy as np
import pytest
from array_checks import assert_same_bits

import nolibm
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._core.formats import FORMATS

CASES = [
    ("sin", "float64", [39800.0], 0.7428572235125965),  # huge argument
    ("sin", "float64", [1e22], -0.8522008497671888),  # huge argument
    ("sin", "float64", [1e100], -0.3806377310050287),  # huge argument
    ("sin", "float64", [1.7976931348623157e308], 0.004961954789184062),  # huge argument
    ("sin", "float64", [1.2853022199154463e174], -4.970732575237069e-18),  # close to a multiple of pi
    ("cos", "float64", [5.319372648326541e255], -4.687165924254628e-19),  # close to a multiple of pi/2
    ("sin", "float32", [6.283283710479736], 9.840330312727019e-05),  # close to a multiple of pi
    ("sin", "float16", [53.40625], 0.0008249282836914062),  # close to a multiple of pi
    ("sin", "float16", [1420.0], 0.00012058019638061523),  # close to a multiple of pi
    ("sin", "float32", [1.0000000116860974e-07], 1.0000000116860974e-07),  # tiny argument
    ("sin", "float32", [1.1754943508222875e-38], 1.1754943508222875e-38),  # tiny argument
    ("sin", "float32", [-0.0], -0.0),  # signed zero
    ("tan", "float64", [-0.0], -0.0),  # signed zero
    ("log1p", "float32", [-0.0], -0.0),  # signed zero
    ("sqrt", "float32", [-0.0], -0.0),  # signed zero
    ("pow", "float16", [-0.0, 7.0], -0.0),  # signed zero
    ("cos", "float32", [100000000.0], -0.36338508129119873),  # huge argument
    ("cos", "float16", [-54304.0], 0.0001863241195678711),  # huge argument
    ("tan", "float32", [83.25213623046875], 14473.9453125),  # near a pole
    ("tan", "float64", [-2.1396521051171254e78], -2.3522078911390207),  # huge argument
    ("log2", "float32", [9.999999350456404e-39], -126.23326873779297),  # subnormal input
    ("log10", "float32", [4.999999675228202e-39], -38.301029205322266),  # subnormal input
    ("log2", "float64", [-5e-324], math.nan),  # negative subnormal
    ("exp2", "float16", [-22.015625], 2.384185791015625e-07),  # subnormal result
    ("sigmoid", "float32", [-88.72660064697266], 2.927702052947625e-39),  # subnormal result
    ("sigmoid", "float16", [-11.09375], 1.519918441772461e-05),  # subnormal result
    ("exp", "float64", [709.782712], 1.7976915288326598e308),  # just below overflow
    ("sinh", "float32", [89.0], 2.2448063889081578e38),  # just below overflow
    ("exp", "float16", [11.0], 59872.0),  # just below overflow
    ("pow", "float16", [6.34375, 6.0], 65184.0),  # just below overflow
    ("tanh", "float32", [-8.510890007019043], -0.9999999403953552),  # result must stay in range
    ("tanh", "float32", [4.480000015405494e-08], 4.480000015405494e-08),  # cancellation
    ("exp", "float32", [-85.27510833740234], 9.236150436514175e-38),  # error grows with the argument
    ("log2", "float32", [8192.0], 13.0),  # exact case
    ("log2", "bfloat16", [0.0078125], -7.0),  # exact case
    ("pow", "float64", [4.0, 0.5], 2.0),  # exact case
    ("exp", "float64", [12.312], 222348.2221101062),  # differs between processors elsewhere
    ("log", "float64", [0.04048147466152369], -3.2069108252809944),  # differs between processors elsewhere
    ("sin", "float64", [2253666990800.8984], -6.004489456758327e-17),  # close to a multiple of pi
    ("asinh", "float64", [1.7976931348623157e308], 710.475860073944),  # the square overflows
    ("gelu", "float32", [-6.0], -5.919525758457667e-09),  # 1 + erf cancels
    ("softplus", "float16", [12.0], 12.0),  # the inner exp overflows
    ("softplus", "float32", [100.0], 100.0),  # the inner exp overflows
    ("erfinv", "float32", [1.0000000031710769e-30], 8.862269142205257e-31),  # tiny argument
    ("ndtr", "float64", [-37.5], 4.605353009581955e-308),  # far tail
    ("lgamma", "float64", [-2.4570247382208006], 5.619192358950097e-17),  # near a zero
    ("fmod", "float64", [1e300, 7.0], 1.0),  # huge quotient
    ("hypot", "float32", [1.9999999360571385e38, 9.999999680285692e37], 2.2360679155545205e38),  # the squares overflow
    ("exp10", "float64", [-1.0], 0.1),  # power of ten
]


@pytest.mark.parametrize("ops", ["standard", "minimal"])
@pytest.mark.parametrize(("function", "name", "arguments", "right"), CASES)
def test_case(function, name, arguments, right, ops):
    dtype = FORMATS[name].dtype
    alone = [np.array([argument], dtype) for argument in arguments]
    assert_same_bits(correctly_rounded(function, name, *alone), np.array([right], dtype))
    report = nolibm.check(function, name, ops=ops, inputs=tuple(alone))
    assert report.passed, report

    neighbours = [1e8 if dtype.itemsize > 2 else 1e4, math.nan, 0.0, 0.5]
    crowded = [np.array([argument, *neighbours] * 20, dtype) for argument in arguments]
    run = getattr(nolibm, function)
    assert_same_bits(run(*crowded, ops=ops)[::5], np.repeat(run(*alone, ops=ops), 20))
