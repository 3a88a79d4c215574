"""At the same degree, fits are as good as Sollya's fpminimax. `pytest -s` prints the figures."""

import shutil
import subprocess

import pytest

import nolibm
from nolibm._analysis.check.expression import reference_for
from nolibm._analysis.fit import FitRequest, solve
from nolibm._core.formats import parse_format
from nolibm._core.ir import trace
from nolibm._math.blocks.polynomial import horner

pytestmark = pytest.mark.skipif(not shutil.which("sollya"), reason="Sollya is not installed")

CASES = [
    ("2^x", (-0.5, 0.5), "float32", 3, "relative"),
    ("log1p(exp(x))", (-4, 4), "float32", 12, "relative"),
    ("erf(x)", (0, 2), "float32", 7, "absolute"),
    ("atan(x)", (0, 1), "float32", 9, "absolute"),  # from here on, rounding the coefficients is most of the error
    ("exp(x)", (0, 1), "float32", 7, "relative"),
    ("log1p(x)", (0, 0.5), "float64", 14, "absolute"),
]


def sollya(script):
    done = subprocess.run(
        ["sollya"], input=f"prec=300!; display=hexadecimal!; {script} quit;", capture_output=True, text=True, check=True
    )
    return [float.fromhex(line) for line in done.stdout.splitlines() if line.lstrip("-").startswith("0")]


@pytest.mark.parametrize(("text", "domain", "fmt", "degree", "kind"), CASES)
@pytest.mark.thinned(each_function=False)
def test_within_a_tenth_of_fpminimax(text, domain, fmt, degree, kind):
    """Sollya judges both polynomials in exact arithmetic, and `check` judges both as compiled."""
    atol, rtol = (None, 1e-2) if kind == "relative" else (1e-2, None)
    graph, (form, working, (polynomial,)), report = solve(
        FitRequest.parse(text, fmt, domain, atol, rtol, "standard", degree, 1)
    )
    assert working.name == fmt
    argument = f"({form.argument.replace('**', '^')} - ({form.partition.pieces[0][2].hex()}))"
    ours = " + ".join(f"({term.hex()}) * {argument}^{k}" for k, term in enumerate(polynomial.coefficients))
    ours = f"({ours})" + "".join(f" * (x - ({zero.hex()}))" for zero in form.zeros)
    error = "dirtyinfnorm((%s) / f - 1, d)" if kind == "relative" else "dirtyinfnorm((%s) - f, d)"
    their_error, our_error, *theirs = sollya(
        f"f = {text}; d = [{domain[0]}; {domain[1]}];"
        f"p = fpminimax(f, {degree}, [|{'single' if fmt == 'float32' else 'double'}...|], d, {kind});"
        f"{error % 'p'}; {error % ours}; for k from 0 to {degree} do coeff(p, k);"
    )
    compiled = trace(text, lambda x: horner(x, theirs), [parse_format(fmt)])
    other = nolibm.check(compiled, reference=reference_for(text), domain=domain, atol=atol, rtol=rtol, samples=8192)
    print(f"\n{text} {domain} {fmt} degree {degree} {kind}: exact {our_error:.3g} against {their_error:.3g}, ", end="")
    print(f"compiled {report.bound_used / 100:.3g} against {other.bound_used / 100:.3g}")
    assert our_error <= 1.1 * their_error
    assert report.bound_used <= 1.1 * other.bound_used
    assert graph.operations <= degree + 1
