"""Choosing float coefficients together, as a closest vector in a lattice (Brisebarre and Chevillard).

Rounding each coefficient by itself can cost far more than the degree allows, where the powers are nearly dependent.
"""

from collections.abc import Sequence

import gmpy2
from gmpy2 import mpfr

from nolibm._core.formats import Format
from nolibm._math.constants.minimax import Real, Sample, errors

_LOVASZ = 0.99
_MAX_SWAPS = 20_000
_POLISHES = 8
_FINEST = 2.0**-12  # of the error; a finer step in a coefficient gains nothing, and slows the reduction


def closest_coefficients(ideal: Sequence[Real], samples: Sequence[Sample], fmt: Format) -> tuple[float, ...]:
    """Returns coefficients in the format whose largest weighted error is near that of the ideal ones."""
    terms = len(ideal)
    moments = [gmpy2.fsum(at.weight**2 * at.x**power for at in samples) for power in range(2 * terms - 1)]
    level = max(map(abs, errors(ideal, samples)))
    steps = [
        _last_place(max(abs(term), _FINEST * level * 2**fmt.precision / gmpy2.sqrt(moments[2 * k])), fmt)
        for k, term in enumerate(ideal)
    ]
    gram = [[moments[i + j] * steps[i] * steps[j] for j in range(terms)] for i in range(terms)]
    basis = _Basis(gram)
    whole = basis.nearest([term / step for term, step in zip(ideal, steps, strict=True)])

    def scaled(vector: Sequence[int]) -> list[Real]:
        return [count * step for count, step in zip(vector, steps, strict=True)]

    # The lattice measures squares. Its short vectors are also the moves to try against the largest error.
    zeros = [at._replace(target=0) for at in samples]
    moves = [(vector, errors(scaled(vector), zeros)) for vector in basis.vectors]
    error = errors(scaled(whole), samples)
    for _ in range(_POLISHES):
        before = whole
        for (vector, effect), sign in ((move, sign) for move in moves for sign in (1, -1)):
            moved = [a + sign * b for a, b in zip(error, effect, strict=True)]
            if max(map(abs, moved)) < max(map(abs, error)):
                whole, error = [a + sign * b for a, b in zip(whole, vector, strict=True)], moved
        if whole is before:
            break
    return tuple(map(fmt.round, scaled(whole)))


def _last_place(size: Real, fmt: Format) -> Real:
    return gmpy2.exp2(max(gmpy2.get_exp(size) - 1, fmt.emin) - fmt.mantissa_bits)


class _Basis:
    """This is a basis reduced by Lenstra, Lenstra and Lovász's algorithm, from the Gram matrix of the unit vectors."""

    def __init__(self, gram: list[list[Real]]) -> None:
        size = len(gram)
        self.gram = gram
        self.vectors = [[int(i == j) for j in range(size)] for i in range(size)]
        self.mu: list[list[Real]] = []  # each vector's coordinates along the orthogonalised ones before it
        self.norms: list[Real] = []  # the squares of those
        for i, row in enumerate(gram):
            self.mu.append(self._coordinates(row[:i]))
            self.norms.append(row[i] - gmpy2.fsum(m * m * n for m, n in zip(self.mu[i], self.norms, strict=True)))
        self._reduce()

    def nearest(self, point: Sequence[Real]) -> list[int]:
        """Finds a lattice vector near the point, by Babai's nearest plane."""
        pull = [gmpy2.fsum(a * b for a, b in zip(row, point, strict=True)) for row in self.gram]
        products = [gmpy2.fsum(a * b for a, b in zip(pull, vector, strict=True)) for vector in self.vectors]
        return [-entry for entry in self._shorten([0] * len(point), self._coordinates(products))]

    def _coordinates(self, products: Sequence[Real]) -> list[Real]:
        found: list[Real] = []
        for j, product in enumerate(products):
            shared = gmpy2.fsum(self.mu[j][k] * found[k] * self.norms[k] for k in range(j)) if j else mpfr(0)
            found.append((product - shared) / self.norms[j])
        return found

    def _shorten(self, vector: list[int], coordinates: list[Real]) -> list[int]:
        """Subtracts basis vectors until no coordinate exceeds 1/2. The coordinates are updated in place."""
        for j in reversed(range(len(coordinates))):
            if abs(coordinates[j]) > 0.5 and gmpy2.is_finite(coordinates[j]):
                count = int(gmpy2.rint(coordinates[j]))
                vector = [a - count * b for a, b in zip(vector, self.vectors[j], strict=True)]
                coordinates[: j + 1] = [a - count * b for a, b in zip(coordinates, [*self.mu[j], 1], strict=False)]
        return vector

    def _reduce(self) -> None:
        k, swaps = 1, 0
        while k < len(self.vectors) and swaps < _MAX_SWAPS:
            self.vectors[k] = self._shorten(self.vectors[k], self.mu[k])
            if self.norms[k] < (_LOVASZ - self.mu[k][k - 1] ** 2) * self.norms[k - 1]:
                self._swap(k)
                k, swaps = max(k - 1, 1), swaps + 1
            else:
                k += 1

    def _swap(self, k: int) -> None:
        mu, norms, old = self.mu, self.norms, self.mu[k][k - 1]
        first = norms[k] + old * old * norms[k - 1]
        new = old * norms[k - 1] / first
        norms[k - 1], norms[k] = first, norms[k - 1] * norms[k] / first
        self.vectors[k - 1], self.vectors[k] = self.vectors[k], self.vectors[k - 1]
        mu[k - 1], mu[k] = mu[k][: k - 1], [*mu[k - 1], new]
        for row in mu[k + 1 :]:
            along = row[k - 1] - old * row[k]
            row[k - 1], row[k] = row[k] + new * along, along
