"""A doubly stochastic image made with NumPy alone, to test the estimators apart from the generator."""

import numpy as np

from dimtarget.fields import Field


def two_passes(x, down, along):
    """Correlates white noise in place, along its rows and then down its columns."""
    for lines, rho in (x.swapaxes(0, 1), along.swapaxes(0, 1)), (x, down):
        for i in range(1, len(lines)):
            lines[i] = rho[i] * lines[i - 1] + np.sqrt(1 - rho[i] ** 2) * lines[i]
    return x


def default_field(seed):
    """128 x 128, with rho 0.8, spread 0.5 and hidden_rho 0.98."""
    along, down, x = np.random.default_rng(seed).standard_normal((3, 128, 128))
    hidden = np.full(x.shape, 0.98)
    rho = np.tanh(np.arctanh(0.8) + 0.5 * np.array([two_passes(g, hidden, hidden) for g in (down, along)]))
    return Field(two_passes(x, *rho), rho)
