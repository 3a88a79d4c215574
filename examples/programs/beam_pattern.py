"""The beam pattern of a phased array: the power that a line of antennas sends in each direction."""

import numpy as np

ANTENNAS = 256


def compute(direction, position, weight, wavelength, steering):
    """A direction is the sine of its angle from the broadside. Those lie in a column, and the antennas in a row."""
    wavenumber = 2 * np.pi / wavelength
    field = np.sum(weight * np.exp(1j * wavenumber * position * (direction - steering)), axis=-1)
    return np.abs(field / np.sum(np.abs(weight))) ** 2


def make_inputs(size):
    """Each antenna's gain is a little off, as a real one's is."""
    random, place = np.random.default_rng(0), np.linspace(-1, 1, ANTENNAS)
    weight = (1.2 - place * place) + random.uniform(-0.02, 0.02, 2 * ANTENNAS).view(complex)
    direction = np.linspace(-1, 1, max(size // ANTENNAS, 1))[:, np.newaxis]
    return direction, 0.015 * np.arange(ANTENNAS), weight, 0.03, 0.35


if __name__ == "__main__":
    inputs = make_inputs(10**6)
    print("the beam points at", np.degrees(np.arcsin(inputs[0][compute(*inputs).argmax(), 0])), "degrees")
