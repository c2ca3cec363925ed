"""Simulated flights, in real clips and in clips made from stills."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from variants import Boxes, Image, Rng, body, craft, log_uniform, recorded, spot, with_defects

Clip = list[tuple[Image, Boxes]]
Path = NDArray[np.float64]


def wander(length: int, rng: Rng, smoothness: float) -> Path:
    """Two smooth random courses of unit deviation."""
    noise = ndimage.gaussian_filter1d(rng.standard_normal((length, 2)), smoothness, axis=0)
    return np.asarray(noise * np.sqrt(2 * np.sqrt(np.pi) * smoothness))


def flight(image: Image, pan: Path, rng: Rng) -> Path:
    """On the sensor: hovering in the scene, followed by the camera, or flying at up to 40 px a frame."""
    length, kind = len(pan), rng.random()
    if kind < 0.2:
        path = pan + log_uniform(rng, 0.05, 1.5) * wander(length, rng, 8)
    elif kind < 0.3:
        path = log_uniform(rng, 0.02, 2) * wander(length, rng, 4)
    else:
        speed = log_uniform(rng, rng.choice([0.05, 0.5]), 4) if kind < 0.8 else log_uniform(rng, 4, 40)
        heading = rng.normal(0, 1, 2)
        steps = heading / np.hypot(*heading) + log_uniform(rng, 0.01, 0.8) * wander(length, rng, 5)
        path = pan + speed * steps.cumsum(axis=0)
    places = rng.integers(0, image.shape, (rng.choice([1, 6]), 2))  # often the roughest of a few
    place = max(
        places, key=lambda at: image[max(at[0] - 8, 0) : at[0] + 9, max(at[1] - 8, 0) : at[1] + 9].std()
    )
    return np.asarray(path - path[length // 2] + place + rng.uniform(-0.5, 0.5, 2))


def with_flights(clip: Clip, pan: Path, rng: Rng) -> Clip:
    """Adds targets of any shape and brightness, at any time and place, over ground as over sky."""
    frames, boxes = [image.astype(np.float32) for image, _ in clip], [boxes for _, boxes in clip]
    shape = frames[0].shape
    for _ in range(rng.integers(1, 5) if rng.random() < 0.93 else rng.integers(8, 40)):
        looks = spot(rng, rng.uniform(0.65, 1.3)), body(rng), craft(rng)
        look = looks[rng.choice(3, p=[0.5, 0.3, 0.2])]
        look, radius = np.pad(look, 1), len(look) // 2 + 1
        flicker = np.exp(log_uniform(rng, 0.01, 0.3) * rng.standard_normal(len(frames)))
        peaks = log_uniform(rng, 5, rng.choice([40, 150])) * flicker
        if rng.random() < 0.1:  # a beacon
            peaks *= np.arange(len(frames)) % rng.integers(4, 16) < 3
        peaks[: rng.choice([0, int(rng.integers(len(frames) // 2))])] = 0
        extent = (look > 0.25).any(axis=1).sum(), (look > 0.25).any(axis=0).sum()
        for i, at in enumerate(flight(clip[len(clip) // 2][0], pan, rng)):
            corner = at.round().astype(int) - radius
            rows, cols = np.indices(look.shape) + corner[:, None, None]
            inside = (rows >= 0) & (rows < shape[0]) & (cols >= 0) & (cols < shape[1])
            if peaks[i] and inside.any():
                shifted = ndimage.shift(look, at - at.round(), order=2)
                frames[i][rows[inside], cols[inside]] += peaks[i] * shifted[inside]
                boxes[i] = np.vstack([boxes[i], [*at, *extent]])
    return [(frame.round().clip(0, 255), own) for frame, own in zip(frames, boxes, strict=True)]


def filmed(still: Image, boxes: Boxes, length: int, rng: Rng, side: int = 256) -> Clip:
    """What a simulated camera records as it rests, shakes or pans over a still, with flights added."""
    room = np.subtract(still.shape, side) / 2
    drift = rng.choice([0, log_uniform(rng, 0.05, 3)]) * rng.normal(0, 1, 2) * np.arange(length)[:, None]
    shake = rng.choice([0, log_uniform(rng, 0.1, 3)]) * wander(length, rng, rng.uniform(0.5, 4))
    pan = np.clip(drift - drift.mean(axis=0) + shake, -room, room) - room
    spline = ndimage.spline_filter(still.astype(np.float32), output=np.float32)
    shimmer = rng.choice([0, log_uniform(rng, 0.05, 0.4)])
    clip = []
    for offset in pan:
        top, left = np.maximum(-offset - 4, 0).astype(int)
        part = spline[top : top + side + 10, left : left + side + 10]
        view = ndimage.shift(part, np.add(offset, (top, left)), mode="mirror", prefilter=False)[:side, :side]
        if shimmer:  # hot air, leaves and a rolling shutter move each detail a little
            warp = ndimage.zoom(rng.normal(0, shimmer, (2, side // 8, side // 8)), (1, 8, 8), order=1)
            view = view + (warp * np.gradient(view)).sum(axis=0)
        clip.append((view, boxes + np.r_[offset, 0, 0]))
    return list(_recorded(with_flights(clip, pan, rng), rng))


def _recorded(clip: Clip, rng: Rng) -> Iterator[tuple[Image, Boxes]]:
    """The sensor's settings and its fixed pattern are the same in every frame; its own noise is not."""
    seed, noise = rng.integers(2**32), log_uniform(rng, 0.3, 3)
    defects = with_defects(np.zeros(clip[0][0].shape), rng) * (rng.random() < 0.25)
    for image, boxes in clip:
        noisy = image + defects + noise * rng.standard_normal(image.shape, np.float32)
        yield recorded(noisy, np.random.default_rng(seed)), boxes
