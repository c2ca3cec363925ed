"""Frames with known targets, in plain NumPy."""

import numpy as np

WIDTH_PER_SIGMA = 2 * np.sqrt(2 * np.log(2))


def noise(shape=(160, 200), seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def correlated(shape, rho, seed=0):
    """A separable field of unit variance, periodic at its borders."""
    field = np.fft.fftn(noise(shape, seed))
    for axis, n in enumerate(shape):
        gain = np.sqrt(1 - rho**2) / np.abs(1 - rho * np.exp(2j * np.pi * np.fft.fftfreq(n)))
        field *= np.expand_dims(gain, [other for other in range(len(shape)) if other != axis])
    return np.fft.ifftn(field).real


def plant(frame, positions, amplitude=20.0, sigma=0.8):
    """A copy with a Gaussian spot at each position. `sigma` may differ by axis."""
    frame = np.array(frame, float)
    sigma = np.broadcast_to(sigma, frame.ndim)
    for position, peak in zip(positions, np.broadcast_to(amplitude, len(positions)), strict=True):
        window = tuple(
            slice(int(np.clip(p - 6 * s, 0, n)), int(np.clip(p + 6 * s + 2, 0, n)))
            for p, s, n in zip(position, sigma, frame.shape, strict=True)
        )
        squares = sum(((x - p) / s) ** 2 for x, p, s in zip(np.ogrid[window], position, sigma, strict=True))
        frame[window] += peak * np.exp(-squares / 2)
    return frame


def grid(shape, pitch, seed=0):
    """Positions `pitch` apart, each at a random fraction of a pixel."""
    nodes = np.mgrid[tuple(slice(pitch // 2, n - pitch // 4, pitch) for n in shape)].reshape(len(shape), -1).T
    return nodes + np.random.default_rng(seed).uniform(-0.5, 0.5, nodes.shape)


def positions(found):
    return np.column_stack([found[axis] for axis in ("plane", "row", "col") if axis in found.dtype.names])


def distances(found, wanted):
    """From each wanted position to each row."""
    return np.linalg.norm(np.asarray(wanted, float)[:, None] - positions(found), axis=2)


def hits(found, wanted, within=1.5):
    return (distances(found, wanted) < within).any(axis=1)


def nearest(found, wanted):
    return found[distances(found, wanted).argmin(axis=1)]


def assert_exactly(found, wanted, within=1.0, extra=0):
    assert hits(found, wanted, within).all(), found
    assert len(wanted) <= len(found) <= len(wanted) + extra, found
