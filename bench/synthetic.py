"""Scenes that no thermal set holds: sky, cells and random fields, with lines, edges, crowds and defects."""

import numpy as np
from scipy import ndimage, signal

from dimtarget import fields
from variants import Boxes, Image, Rng, body, craft, log_uniform, planted, spot, with_defects

KINDS = {
    "white": 0.18,
    "photons": 0.12,
    "cells": 0.26,
    "field": 0.14,
    "rough": 0.12,
    "clean": 0.04,
    "land": 0.14,
}
NO_BOXES = np.empty((0, 4))


def texture(shape: tuple[int, ...], width: float, rng: Rng) -> Image:
    """Smooth, Gaussian and of unit deviation."""
    white = np.fft.rfft2(rng.standard_normal(shape))
    field = np.fft.irfft2(ndimage.fourier_gaussian(white, width, n=shape[1]), shape)
    return np.asarray(field / field.std())


def autoregressive(shape: tuple[int, ...], rho: float, rng: Rng) -> Image:
    field = rng.standard_normal(np.add(shape, 40))
    for axis in range(2):
        field = signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], field, axis=axis)
    return np.asarray(field[40:, 40:])


def off_line(shape: tuple[int, ...], rng: Rng) -> Image:
    """The signed distance from a line through the frame, which may curve."""
    rows, cols = np.indices(shape) - rng.uniform(0, shape)[:, None, None]
    turned = (cols + 1j * rows) * 1j ** (rng.integers(4) if rng.random() < 0.3 else rng.uniform(0, 4))
    return np.asarray(turned.imag + (rng.random() < 0.3) * turned.real**2 / rng.uniform(100, 600))


def structure(shape: tuple[int, ...], rng: Rng) -> Image:
    """A trail, an edge or a corner, of unit height."""
    kind = rng.random()
    if kind < 0.55:
        return np.asarray(np.exp(-((off_line(shape, rng) / log_uniform(rng, 0.5, 3)) ** 2) / 2))
    inside = (off_line(shape, rng) > 0) & (kind < 0.8 or off_line(shape, rng) > 0)
    return np.asarray(ndimage.gaussian_filter(1.0 * inside, log_uniform(rng, 0.3, 4)))


def star(rng: Rng, width: float, wings: float) -> Image:
    """A Moffat profile of unit height, as wide at half height as a Gaussian of that deviation."""
    core = -2 * np.log(np.maximum(spot(rng, 2 * width), 1e-9)) * 4
    return np.asarray((1 + core / 1.386 * (2 ** (1 / wings) - 1)) ** -wings)


def glaring_star(shape: tuple[int, ...], rng: Rng) -> tuple[Image, Boxes]:
    """So bright that its halo and diffraction spikes show. The peak is in deviations of the noise."""
    centre, width, peak = rng.uniform(0, shape), rng.uniform(1.5, 4), log_uniform(rng, 1e3, 1e5)
    rows, cols = np.indices(shape) - centre[:, None, None]
    z = (cols + 1j * rows) * 1j ** (rng.random() * (rng.random() < 0.5))
    light = peak * (1 + abs(z / width) ** 2) ** -rng.uniform(2, 3.5)
    for across, along in (z.real, z.imag), (z.imag, z.real):
        light += peak / 300 * np.exp(-((across / width) ** 2) * 2) / (1 + (along / 10) ** 2)
    return np.minimum(light, peak * log_uniform(rng, 0.03, 1)), np.array([[*centre, 12, 12]])


def targets_for(pixels: int, in_cells: bool, rng: Rng) -> list[Image]:
    """Of one kind, from a few to a crowd, with peaks in deviations of the noise."""
    kind = 0.5 if in_cells else rng.random()
    if kind < 0.25:
        draw = craft if kind < 0.17 else body
        return [log_uniform(rng, 4, 150) * draw(rng) for _ in range(rng.integers(1, 12))]
    sigma = log_uniform(rng, 0.8 if in_cells else 0.4, 2) if kind < 0.85 else log_uniform(rng, 2, 8)
    most = max(pixels / (60 + 45 * sigma**2), 3)
    count = int(log_uniform(rng, max(most / 10, 2) if in_cells or rng.random() < 0.2 else 2, most))
    faintest = log_uniform(rng, 7, 40 if rng.random() < 0.8 else 500) / (1.77 * sigma)
    spread, wings = log_uniform(rng, 1.3, 6 if rng.random() < 0.7 else 60), rng.choice([2.5, 4, 50])
    return [faintest * log_uniform(rng, 1, spread) * star(rng, sigma, wings) for _ in range(count)]


def cells(shape: tuple[int, ...], rng: Rng) -> tuple[Image, Image]:
    """Their mean light in photons, with grain and a bright membrane, and where they are."""
    field = texture(shape, rng.uniform(20, 45), rng) + rng.uniform(-0.3, 1)
    inside = ndimage.gaussian_filter(1.0 * (field > 0), log_uniform(rng, 1.5, 8))
    glow = log_uniform(rng, 10, 600)
    grain = sum(rng.uniform(0, most) * texture(shape, w, rng) for w, most in ((1.5, 0.8), (3, 1.2), (9, 3)))
    membrane = rng.uniform(-1, 1.5) * inside * (1 - inside) * (2 + texture(shape, 4, rng))
    light = glow * (inside + np.maximum(membrane, 0)) + np.sqrt(glow) * inside * grain
    return glow * log_uniform(rng, 0.03, 1) + np.maximum(light, 0), field > -0.1


def faint_scene(rng: Rng) -> tuple[Image, Boxes, float]:
    """Points and trails that barely show in Gaussian noise, which only their length tells apart."""
    shape = int(rng.integers(160, 300)), int(rng.integers(160, 300))
    strength = log_uniform(rng, 1, 30) * (rng.random() < 0.3)
    image = rng.standard_normal(shape) + strength * autoregressive(shape, rng.uniform(0.7, 0.95), rng)
    deviation = np.hypot(1, strength / 4)
    for _ in range(rng.integers(3)):
        image += deviation * rng.uniform(1.5, 5) * structure(shape, rng)
    sigma, wings = log_uniform(rng, 0.7, 2.5), rng.choice([3, 50])
    peaks = deviation * rng.uniform(6, 12, rng.integers(3, 30)) / (1.77 * sigma)
    return *planted(
        image, NO_BOXES, [peak * star(rng, sigma, wings) for peak in peaks], rng, np.ones(shape)
    ), 0.3


def scene(rng: Rng) -> tuple[Image, Boxes, float]:
    """An image, its boxes and the weight of each target."""
    shape = int(rng.integers(128, 300)), int(rng.integers(128, 300))
    kind = rng.choice(list(KINDS), p=list(KINDS.values()))
    light, where = np.full(shape, log_uniform(rng, 0.02, 1000) if kind == "photons" else 1.0), np.ones(shape)
    if kind == "cells":
        light, where = cells(shape, rng)
    if kind == "land":
        light = next(
            fields.Scene(shape, targets=0, noise=0, seed=int(rng.integers(1000, 10**9))).frames(1)
        ).image
        light, where = light / log_uniform(rng, 0.7, 6), np.where(rng.random(shape) < 0.1, 8.0, 0)
    counted = kind in ("photons", "cells")
    deviation = np.sqrt(light + 0.7) if counted else np.ones(shape)
    if kind in ("field", "rough"):
        field = autoregressive(shape, rng.uniform(0.6, 0.97), rng)
        strength = log_uniform(rng, 1, 10)
        if kind == "rough":
            field = (
                field**3 / rng.uniform(4, 20)
                if rng.random() < 0.5
                else field * np.exp(0.6 * texture(shape, 6, rng))
            )
        light += strength * field
        deviation *= 1 + strength / (4 if kind == "field" else 1)
    elif kind in ("white", "clean") and rng.random() < 0.5:
        light += log_uniform(rng, 0.3, 10) * texture(shape, log_uniform(rng, 8, 40), rng)

    for _ in range(rng.choice(4, p=[0.35, 0.35, 0.2, 0.1])):
        sign = 1 if counted else rng.choice([1, -1], p=[0.8, 0.2])
        height = log_uniform(rng, 1.5, rng.choice([6, 20, 500], p=[0.4, 0.4, 0.2]))
        light += sign * height * deviation.mean() * structure(shape, rng)
    boxes = NO_BOXES
    if rng.random() < 0.12:
        glare, boxes = glaring_star(shape, rng)
        light += deviation.mean() * glare
    image, boxes = planted(
        light, boxes, targets_for(light.size, kind == "cells", rng), rng, deviation * where
    )

    if kind != "clean":
        noise = rng.poisson(image.clip(0)) - image if counted else rng.standard_normal(shape)
        if rng.random() < (0.5 if kind == "cells" else 0.03):  # resampled or smoothed
            smoothed = ndimage.gaussian_filter(noise, rng.uniform(0.4, 1.1))
            noise = smoothed * (noise.std() / smoothed.std()) ** rng.uniform(0.3, 1)
        image = image + noise + (kind == "cells") * rng.normal(0, rng.uniform(0, 3), shape)
    if rng.random() < 0.25:
        image = with_defects(image, rng, log_uniform(rng, 50, 1000) * deviation.mean())
    if rng.random() < 0.1:
        image[:, rng.integers(0, shape[1], 2)] = -100 * deviation.mean()
    if rng.random() < (0.6 if kind == "cells" else 0.3):
        image = (image / (deviation.min() * log_uniform(rng, 0.1, 1))).round()
    return (
        image.astype(np.float32),
        boxes,
        min((2.5 if kind == "cells" else 1) / max(len(boxes), 1) ** 0.5, 0.3),
    )
