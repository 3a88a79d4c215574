"""What a check found."""

from dataclasses import dataclass, field
from typing import Any

from nolibm._core.formats import Array
from nolibm._core.ir.accuracy import Accuracy

FAULTS = {
    "over_bound": "over the bound",
    "wrong_nan": "wrong NaN",
    "wrong_infinity": "wrong infinity",
    "wrong_zero_sign": "wrong sign of zero",
    "flushed_subnormals": "flushed subnormal",
    "inexact": "exact case missed",
    "out_of_range": "out of range",
    "monotonicity_breaks": "break of monotonicity",
}


def in_hex(x: float | complex) -> str:
    if not isinstance(x, complex):
        return x.hex()
    imag = x.imag.hex()
    return f"{x.real.hex()}{'' if imag.startswith('-') else '+'}{imag}j"


@dataclass(frozen=True)
class Example:
    """One input, the result for it and the correctly rounded value."""

    input: tuple[Any, ...]
    result: Any  # a float, or a complex number
    right: Any

    def to_dict(self) -> dict[str, Any]:
        return {"input": list(map(in_hex, self.input)), "result": in_hex(self.result), "right": in_hex(self.right)}


@dataclass(frozen=True)
class Fault:
    """How often something went wrong, and the first time that it did."""

    count: int
    example: Example | None = None


@dataclass(frozen=True)
class Report:
    """The error of one implementation of one function in one format.

    The errors cover the inputs whose result and right value are both finite. The others are right, or are faults.
    """

    function: str
    format: str
    implementation: str
    bound: Accuracy
    inputs: int
    exhaustive: bool
    interrupted: bool
    max_ulp: float
    mean_ulp: float
    max_abs: float
    max_rel: float
    """The relative error covers only the true values that are normal numbers."""
    bound_used: float
    """This is the largest error, as a share of what the bound allows at its input."""
    worst: Example | None
    """This is the case that uses the largest share of the bound."""
    correctly_rounded: float
    """This share of all results, from 0 to 1, is correctly rounded."""
    faults: dict[str, Fault]
    """The keys are those of `FAULTS` that were found."""
    unsettled: int
    """This many results were too near the bound or an exact case for the fast reference, and too many for MPFR."""
    profile: Array | None = field(default=None, repr=False, compare=False)
    """Plots draw these two rows: first arguments, and the share of the bound used at each.

    A wrong special value uses infinity.
    """

    @property
    def worst_input(self) -> tuple[float, ...]:
        return self.worst.input if self.worst else ()

    @property
    def failures(self) -> dict[str, Fault]:
        """The faults that break a promise. Monotonicity is never promised, nor is the range under a tolerance."""
        allowed = ["monotonicity_breaks"] if self.bound.ulp else ["monotonicity_breaks", "out_of_range"]
        return {name: fault for name, fault in self.faults.items() if name not in allowed}

    @property
    def passed(self) -> bool:
        return not self.failures

    def to_dict(self) -> dict[str, Any]:
        """Returns plain data for JSON. Floats that must be exact, or may be infinite, are hex strings."""
        worst = self.worst.to_dict() if self.worst else {"input": [], "result": None, "right": None}
        return {
            **{name: getattr(self, name) for name in ("function", "format", "implementation", "passed")},
            "bound": {
                name: value for name in ("ulp", "atol", "rtol", "rounding") if (value := getattr(self.bound, name))
            },
            "domain": [end.hex() for end in self.bound.domain] if self.bound.domain else None,
            **{name: getattr(self, name) for name in ("inputs", "exhaustive", "interrupted", "max_ulp", "mean_ulp")},
            **{name: getattr(self, name) for name in ("max_abs", "max_rel", "bound_used", "correctly_rounded")},
            **{f"worst_{name}": value for name, value in worst.items()},
            **{name: self.faults[name].count if name in self.faults else 0 for name in FAULTS},
            "examples": {name: fault.example.to_dict() for name, fault in self.faults.items() if fault.example},
            "unsettled": self.unsettled,
        }

    def __str__(self) -> str:
        how = "all" if self.exhaustive else "a sample of"
        lines = [
            f"{self.function} {self.format}, {self.implementation}: {'passed' if self.passed else 'FAILED'} "
            f"({self.bound}) on {how} {self.inputs:,} inputs",
            f"  max {self.max_ulp:.6g} ULP, abs {self.max_abs:.3g}, rel {self.max_rel:.3g}; "
            f"{self.correctly_rounded:.4%} correctly rounded; worst {self.describe(self.worst)}",
        ]
        for name, fault in self.failures.items():
            lines.append(f"  {FAULTS[name]}: {fault.count:,}, such as {self.describe(fault.example)}")
        return "\n".join(lines)

    def describe(self, case: Example | None) -> str:
        if case is None:
            return "none"
        call = f"{self.function}({', '.join(map(repr, case.input))}) = {case.result!r}"
        return call if repr(case.result) == repr(case.right) else f"{call}, not {case.right!r}"
