"""The reflectance of a stack of thin films on silicon, for s-polarised light, by Parratt's recursion."""

import numpy as np

# From the top down, each film's complex refractive index and its thickness in nanometres.
FILMS = [(1.38 + 0j, 99.0), (2.35 + 0.002j, 58.0), (1.46 + 0j, 94.0), (0.18 + 3.1j, 12.0)]
SILICON = 3.88 + 0.02j


def compute(wavelength, angle):
    tangential = np.sin(angle) ** 2
    below, reflected = np.sqrt(SILICON**2 - tangential), 0
    for index, thickness in reversed([(1 + 0j, 0.0), *FILMS]):
        normal = np.sqrt(index**2 - tangential)
        step, total = normal - below, normal + below  # Fresnel's coefficient is their quotient
        reflected = (step + total * reflected) / (total + step * reflected)
        if thickness:
            reflected = reflected * np.exp(4j * np.pi * thickness / wavelength * normal)
        below = normal
    return np.abs(reflected) ** 2


def make_inputs(size):
    random = np.random.default_rng(0)
    return random.uniform(400, 800, size), random.uniform(0, 1.5, size)


if __name__ == "__main__":
    print("mean reflectance:", compute(*make_inputs(10**6)).mean())
