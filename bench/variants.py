"""Altered copies of labelled frames: as other sensors would see them, and with simulated targets."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Picture
from scipy import ndimage

Image = NDArray[Any]
Boxes = NDArray[np.float64]
Rng = np.random.Generator

REAL_WEIGHT = 5  # of a real target in a copy, since simulated ones far outnumber them


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def zoomed(image: Image, boxes: Boxes, zoom: float, rng: Rng) -> tuple[Image, Boxes]:
    """Another lens and tone curve."""
    shape = np.round(zoom * np.array(image.shape)).astype(int)
    method = rng.choice([Picture.Resampling.BICUBIC, Picture.Resampling.LANCZOS])
    pixels = np.array(Picture.fromarray(image.astype(np.float32)).resize(shape[::-1].tolist(), method))
    centres = (boxes[:, :2] + 0.5) * shape / image.shape - 0.5
    pixels = 255 * (pixels.clip(0, 255) / 255) ** log_uniform(rng, 0.7, 1.4)
    return pixels.round(), np.hstack([centres, zoom * boxes[:, 2:] + 0.5])


def reframed(image: Image, boxes: Boxes, rng: Rng) -> tuple[Image, Boxes]:
    """Fewer pixels on a part of the scene."""
    image, boxes = zoomed(image, boxes, rng.uniform(0.4, 1), rng)
    kept = np.minimum(image.shape, rng.integers(160, 360, 2))
    corner = rng.integers(0, image.shape - kept + 1)
    boxes[:, :2] -= corner
    in_view = ((boxes[:, :2] + boxes[:, 2:] / 2 > -1) & (boxes[:, :2] - boxes[:, 2:] / 2 < kept)).all(axis=1)
    return image[corner[0] :, corner[1] :][: kept[0], : kept[1]], boxes[in_view]


def recorded(image: Image, rng: Rng, deep: bool = True) -> Image:
    """Another sensor's gain, noise, sharpening and compression. With `deep`, it may have 12 bits."""
    image = image.clip(0, 255) * rng.uniform(0.6, 1.1)
    if rng.random() < 0.2:  # straight from the sensor
        noisy = image + log_uniform(rng, 0.5, 6) * rng.standard_normal(image.shape)
        return np.asarray((noisy * rng.choice([1, 16 if deep else 1])).round(), np.float32)
    if rng.random() < 0.5:
        noise = ndimage.gaussian_filter(rng.standard_normal(image.shape), rng.uniform(0, 0.8))
        image = image + log_uniform(rng, 0.3, 3) * (noise / noise.std() + rng.normal(0, 0.3, image.shape[1]))
    if rng.random() < 0.5:
        image = image + rng.uniform(0.5, 3) * (image - ndimage.gaussian_filter(image, rng.uniform(0.7, 1.5)))
    pixels = image.round().clip(0, 255).astype(np.uint8)
    if rng.random() < 0.5:
        return np.asarray(pixels)
    Picture.fromarray(pixels).save(stream := BytesIO(), "JPEG", quality=int(rng.integers(40, 96)))
    return np.array(Picture.open(stream))


def spot(rng: Rng, sigma: float, stretch: float = 1, flatness: float = 1) -> Image:
    """An ellipse of unit height, up to half a pixel off the middle. It is Gaussian if `flatness` is 1."""
    radius = int(3 * sigma * stretch) + 2
    rows, cols = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    turned = (rows + rng.uniform(-0.5, 0.5) + 1j * (cols + rng.uniform(-0.5, 0.5))) * 1j ** rng.uniform(0, 2)
    squared = ((turned.real / stretch) ** 2 + turned.imag**2) / sigma**2
    return np.asarray(np.exp(-((squared / 2) ** flatness)))


def body(rng: Rng) -> Image:
    """A round, long or flat-topped target, with warmer and cooler parts."""
    sigma = log_uniform(rng, 0.6, 1.6) if rng.random() < 0.65 else log_uniform(rng, 1.5, 5)
    shape = spot(rng, sigma, log_uniform(rng, 1, 3 if sigma < 2 else 1.8), log_uniform(rng, 0.9, 2.5))
    texture = ndimage.gaussian_filter(rng.standard_normal(shape.shape), 0.7 * sigma)
    shape *= np.exp(rng.uniform(0, 0.25) * texture / texture.std())
    return np.asarray(shape / shape.max())


def craft(rng: Rng) -> Image:
    """A shape of 3 to 22 pixels and unit height, from strokes, discs and rings. Most lie about level."""
    length, fine = log_uniform(rng, 3, 22), 3
    radius = int(length / 2) + 5
    rows, cols = (np.indices((fine * (2 * radius + 1),) * 2) + 0.5) / fine - radius - 0.5
    tilt = rng.normal(0, 0.25) if rng.random() < 0.6 else rng.uniform(0, np.pi)
    z = (cols + rng.uniform(-0.5, 0.5) + 1j * (rows + rng.uniform(-0.5, 0.5))) * np.exp(1j * tilt)
    thickness = rng.uniform(0.5, 1 + length / 10)

    def stroke(centre: complex, angle: float, half: float) -> Image:
        along = (z - centre) * np.exp(1j * angle)
        return np.asarray(np.hypot(np.maximum(abs(along.real) - half + thickness, 0), along.imag) < thickness)

    ring = length > 6 and rng.random() < 0.08
    shape = 1.0 * (abs(abs(z) - length / 2 + thickness) < thickness if ring else stroke(0, 0, length / 2))
    for _ in range(0 if ring else rng.choice(7, p=[0.25, 0.25, 0.15, 0.1, 0.1, 0.1, 0.05])):
        centre = rng.uniform(-0.4, 0.4) * length * rng.choice([0, 1], p=[0.3, 0.7])
        if rng.random() < 0.35:
            part = abs(z - centre - 1j * rng.normal(0, length / 10)) < rng.uniform(0.7, 1 + length / 6)
        else:
            part = stroke(centre, rng.normal(np.pi / 2, 0.6), rng.uniform(0.1, 0.45) * length)
        shape = np.maximum(shape, part * rng.choice([1, rng.uniform(0.5, 1.5)]))
    shape = ndimage.gaussian_filter(shape, fine * rng.uniform(0.25, 1.1))
    shape = shape.reshape(2 * radius + 1, fine, -1, fine).mean(axis=(1, 3))
    return np.asarray(shape / shape.max())


def with_defects(image: Image, rng: Rng, contrast: float = 255) -> Image:
    """Up to 11 hot or dead pixels."""
    image = image.astype(np.float32)
    for row, col in rng.integers(0, image.shape, (rng.integers(1, 12), 2)):
        image[row, col] += contrast * log_uniform(rng, 0.06, 1) * rng.choice([1, -1], p=[0.75, 0.25])
    return image


def cut_out(image: Image, box: Boxes) -> Image:
    """A real target's excess over its surroundings, which fades out beyond its box."""
    radius = int(box[2:].max() / 2) + 4
    row, col = box[:2].round().astype(int)
    patch = np.pad(image, radius, "edge")[row:, col:][: 2 * radius + 1, : 2 * radius + 1].astype(float)
    offsets = abs(np.arange(-radius, radius + 1))
    inside = np.outer(offsets <= box[2] / 2 + 1, offsets <= box[3] / 2 + 1)
    return np.asarray((patch - np.median(patch[~inside])) * ndimage.gaussian_filter(inside * 1.0, 0.8))


def planted(
    image: Image, boxes: Boxes, targets: list[Image], rng: Rng, gain: Image | None = None
) -> tuple[Image, Boxes]:
    """Add the targets, often where the image is rough, and now and then beside the one before.

    With `gain`, they lie anywhere that it is not 0, and are scaled by it.
    """
    plain, image, added = image, image.astype(np.float32), []
    centre = None
    for target in targets:
        if centre is not None and rng.random() < 0.15:
            centre = centre + rng.choice([-1, 1], 2) * rng.integers(len(target) // 4, len(target), 2)
        else:
            places = rng.integers(0, image.shape, (rng.choice([1, 5]) if gain is None else 1, 2))
            centre = max(
                places,
                key=lambda at: np.ptp(plain[max(at[0] - 5, 0) : at[0] + 6, max(at[1] - 5, 0) : at[1] + 6]),
            )
        centre = centre.clip(2, np.array(image.shape) - 3)
        if gain is not None:
            if not gain[*centre]:
                continue
            target = target * gain[*centre]
        rows, cols = np.indices(target.shape) + (centre - len(target) // 2)[:, None, None]
        inside = (rows >= 0) & (rows < image.shape[0]) & (cols >= 0) & (cols < image.shape[1])
        image[rows[inside], cols[inside]] += target[inside]
        visible = abs(target) >= 0.25 * abs(target).max()
        added.append((*centre, visible.any(axis=1).sum(), visible.any(axis=0).sum()))
    return image, np.vstack([boxes, np.reshape(added, (-1, 4))])


def with_craft(image: Image, boxes: Boxes, rng: Rng) -> tuple[Image, Boxes]:
    """Craft that were in the scene or were drawn on the picture, as another camera shows them."""
    image, boxes = reframed(image, boxes, rng)
    if rng.random() < 0.15:
        image, boxes = 255 - image, boxes[:0]
    targets = [log_uniform(rng, 25, 200) * craft(rng) for _ in range(rng.integers(1, 6))]
    if rng.random() < 0.5:
        image, boxes = planted(image, boxes, targets, rng)
        image = recorded(with_defects(image, rng) if rng.random() < 0.15 else image, rng, deep=False)
    else:
        image, boxes = planted(recorded(image, rng, deep=False), boxes, targets, rng)
    image = (with_defects(image, rng) if rng.random() < 0.33 else image).round()
    return image.clip(0, 255), boxes


def with_points(image: Image, boxes: Boxes, rng: Rng) -> tuple[Image, Boxes]:
    peak, sigmas = log_uniform(rng, 4, 100), rng.uniform(0.65, 0.95, rng.integers(5, 30))
    points = [peak * rng.uniform(0.6, 1.6) * spot(rng, sigma) for sigma in sigmas]
    dotted, boxes = planted(image, boxes, points, rng)
    return dotted.round(), boxes


def in_company(image: Image, boxes: Boxes, rng: Rng) -> tuple[Image, Boxes, float]:
    """From 2 to 100 targets of one kind, so that their number says nothing."""
    count, sigma, peak = int(log_uniform(rng, 2, 100)), log_uniform(rng, 0.8, 4.5), log_uniform(rng, 25, 130)
    crowd, more = planted(image, boxes, [peak * spot(rng, sigma) for _ in range(count)], rng)
    return crowd.round(), more, min(1.5 / count**0.6, 1)


def variants(image: Image, boxes: Boxes, rng: Rng) -> Iterator[tuple[Image, Boxes, float]]:
    """Images, their boxes and the weight of each target. A small frame gets only simulated targets."""
    yield *with_craft(image, boxes, rng), 0.4
    bodies = [log_uniform(rng, 20, 200) * body(rng) for _ in range(rng.integers(1, 5))]
    small, moved = planted(*reframed(image, boxes, rng), bodies, rng)
    yield recorded(small, rng), moved, 0.3

    yield *with_points(image, boxes, rng), 0.25
    if min(image.shape) < 400:
        return

    yield in_company(image, boxes, rng)
    yield *zoomed(image, boxes, log_uniform(rng, 0.6, 1.3), rng), REAL_WEIGHT
    yield recorded(image, rng), boxes, REAL_WEIGHT
    if len(boxes):
        copies = [
            rng.uniform(0.5, 1.1) * np.rot90(cut_out(image, box), int(rng.integers(4)))
            for box in rng.choice(boxes, 3)
        ]
        crowded, more = planted(*zoomed(image, boxes, log_uniform(rng, 0.7, 1.1), rng), copies, rng)
        yield crowded.round().clip(0, 255), more, 0.5
