"""Minimax rational functions, by Remez's exchange."""

from collections.abc import Sequence

from gmpy2 import mpfr

from nolibm._math.constants.minimax import Real, Sample, alternating_peaks, evaluate, solve

_MAX_EXCHANGES = 20
_LEVELLINGS = 2


def rational_remez(samples: Sequence[Sample], above: int, below: int) -> tuple[list[Real], list[Real]]:
    """Returns p and q, with these many terms and q(0) = 1, for which the largest |weight * (p / q - target)| is
    least.
    """
    count = above + below
    reference = [len(samples) * (2 * k + 1) // (2 * count) for k in range(count)]
    q = [mpfr(1)] + [mpfr(0)] * (below - 1)
    for _ in range(_MAX_EXCHANGES):
        p, q = _level([samples[i] for i in reference], above, q)
        error = [at.weight * (evaluate(p, at.x) / evaluate(q, at.x) - at.target) for at in samples]
        peaks = alternating_peaks(error, count)
        if peaks == reference or len(peaks) < count:
            break
        reference = peaks
    return p, q


def _level(points: Sequence[Sample], above: int, q: list[Real]) -> tuple[list[Real], list[Real]]:
    """Solve p - target * q = +-level * q / weight. It is linear once the q on the right is the previous one."""
    for _ in range(_LEVELLINGS):
        rows = [
            [
                *(at.x**j for j in range(above)),
                *(-at.target * at.x**j for j in range(1, len(q))),
                (-1) ** k * evaluate(q, at.x) / at.weight,
            ]
            for k, at in enumerate(points)
        ]
        *coefficients, _ = solve(rows, [at.target for at in points])
        q = [mpfr(1), *coefficients[above:]]
    return coefficients[:above], q
