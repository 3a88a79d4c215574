"""The prover takes an angle in half turns by whole turns."""

from nolibm._math.enclosures.elementary import BeyondError, cospi, is_negative, quotient, sinpi
from nolibm._math.enclosures.forms import Form
from nolibm._math.enclosures.layouts import SlowPath, Statement, half_turns


def tanpi(x: Form) -> Form:
    """C23 gives a pole the sign of the sine."""
    sine, cosine = sinpi(x), cospi(x)
    if cosine.size.is_zero():
        raise BeyondError(-1 if is_negative(sine) else 1)
    return quotient(sine, cosine)


STATEMENTS = {
    "sinpi": Statement(sinpi, half_turns),
    "cospi": Statement(cospi, half_turns),
    "tanpi": Statement(tanpi, half_turns, slow=SlowPath(("inverse",))),
}
