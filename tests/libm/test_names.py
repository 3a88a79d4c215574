"""What a request for a library may name."""

import re

import pytest

import nolibm
from nolibm._codegen.libm.names import exports
from nolibm._math.functions import FUNCTIONS

# The functions of C23's 7.3, 7.12 and F.10, apart from those that take or give only long double or decimal types.
C23 = """acos asin atan atan2 cos sin tan acospi asinpi atanpi atan2pi cospi sinpi tanpi acosh asinh atanh cosh sinh
tanh exp exp10 exp10m1 exp2 exp2m1 expm1 frexp ilogb ldexp llogb log log10 log10p1 log1p logp1 log2 log2p1 logb modf
scalbn scalbln cbrt compoundn fabs hypot pow pown powr rootn rsqrt sqrt erf erfc lgamma tgamma ceil floor nearbyint rint
lrint llrint round lround llround roundeven trunc fromfp ufromfp fromfpx ufromfpx fmod remainder remquo copysign nan
nextafter nexttoward nextup nextdown canonicalize fdim fmax fmin fmaximum fminimum fmaximum_mag fminimum_mag
fmaximum_num fminimum_num fmaximum_mag_num fminimum_mag_num fma totalorder totalordermag getpayload setpayload
setpayloadsig cacos casin catan ccos csin ctan cacosh casinh catanh ccosh csinh ctanh cexp clog cabs cpow csqrt carg
cimag conj cproj creal""".split()


def defined(*request, **options):
    source = nolibm.emit(*request, to="libm", **options)
    return set(re.findall(r"(?m)^\w+_(?:PUBLIC|YIELDING) \w+ (\w+)\(", source))


def test_every_function_of_c23_is_offered():
    others = "fadd fsub fmul fdiv ffma fsqrt sincos sincosf lgamma_r lgammaf_r j0 j0f j1 j1f y0 y0f y1 y1f".split()
    assert {name for name in exports() if name[0] != "_"} == {*C23, *(f"{name}f" for name in C23), *others}


def test_every_elementary_function_has_the_formula_that_a_rounding_direction_needs():
    assert not [name for name, function in FUNCTIONS.items() if function.libm and not function.formula]


def test_a_list_of_names_gives_a_subset():
    assert defined(["round", "fminf"]) == {"round", "roundf", "fminf", "nolibm_self_test"}
    assert defined("fdim", "float32", prefix="my") == {"fdimf", "my_self_test"}


@pytest.mark.parametrize(
    ("request_", "options", "cause"),
    [
        (["sinl"], {}, "leaves out long double"),
        (["jn"], {}, "Bessel"),
        (["gelu"], {}, "not in C's <math.h>"),
        (["sine"], {}, "no function 'sine'"),
        ([[]], {}, "at least one"),
        (["sin", "float16"], {}, "not float16"),
        (["sinf", "float64"], {}, "sinf takes float32"),
        (["sin"], {"ops": "minimal"}, "ops does not apply"),
        (["sin"], {"atol": 1e-3}, "atol does not apply"),
        (["sin"], {"ulp": 0.1}, "cannot be met"),
    ],
)
def test_refusals_name_their_cause(request_, options, cause):
    with pytest.raises(ValueError, match=cause):
        nolibm.emit(*request_, to="libm", **options)
