import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from dimtarget import filters

SHAPES = [(1, 1), (2, 37), (19, 3), (35, 141)]


def windows(image, before, after):
    side = before + after + 1
    return sliding_window_view(np.pad(image.astype(float), (before, after), "reflect"), (side, side))


def centred(image):
    around = windows(image, 4, 4)

    def box(top, bottom, left, right):
        return around[..., 4 + top : 5 + bottom, 4 + left : 5 + right].mean(axis=(-2, -1))

    found = {f"m{r}": box(-r, r, -r, r) for r in range(5)}
    found |= {f"m{a}-m{b}": found[f"m{a}"] - found[f"m{b}"] for a in range(5) for b in range(5)}
    for r in (1, 2, 4):
        found[f"gx{r}"] = box(-r, r, 1, r) - box(-r, r, -r, -1)
        found[f"gy{r}"] = box(1, r, -r, r) - box(-r, -1, -r, r)
        found[f"l{r}"] = box(0, 0, -r, r) - box(-r, r, 0, 0)
        found[f"c{r}"] = (box(0, 0, -r, r) + box(-r, r, 0, 0)) / 2 - found[f"m{r}"]
        found[f"d{r}"] = box(1, r, 1, r) + box(-r, -1, -r, -1) - box(1, r, -r, -1) - box(-r, -1, 1, r)
    return found


def haar_basis(name):
    side, top, left = map(int, name[1:].replace("@", ",").split(","))
    flat, step = np.ones(side), np.repeat([1, -1], side // 2)
    basis = np.zeros((8, 8))
    block = np.outer(step if name[0] in "yd" else flat, step if name[0] in "xd" else flat)
    basis[top : top + side, left : left + side] = block / side
    return basis


@pytest.mark.parametrize("shape", SHAPES)
def test_centred_features_are_their_box_means(each_simd, shape):
    image = np.random.default_rng(0).integers(60_000, 60_100, shape, np.uint16)
    expected = centred(image)
    for name, values in zip(filters.feature_names(), filters.features(image), strict=True):
        np.testing.assert_allclose(values, expected[name], rtol=1e-6, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [4, 64], ids=["recursive", "all bands"])
def test_haar_features_are_the_window_times_the_basis(shape, count):
    image = np.random.default_rng(0).normal(1000, 10, shape).astype(np.float32)
    basis = [haar_basis(name) for name in filters.feature_names("haar")[:count]]
    expected = np.einsum("rcij,kij->krc", windows(image, 3, 4), basis)
    np.testing.assert_allclose(filters.features(image, bank="haar", features=count), expected, 1e-6, 1e-6)


def test_haar_bank_is_orthonormal_and_its_first_ten_recover_the_pixel():
    basis = np.array([haar_basis(name) for name in filters.feature_names("haar")])
    np.testing.assert_allclose(np.einsum("aij,bij->ab", basis, basis), np.eye(64), atol=1e-12)
    assert np.flatnonzero(basis[:, 3, 3]).tolist() == list(range(10))


@pytest.mark.parametrize("shape", SHAPES)
def test_ring_features_are_the_ring_minus_its_mean(each_simd, shape):
    image = np.random.default_rng(0).integers(60_000, 60_100, shape, np.uint16)
    ring = windows(image, 3, 3)[..., np.pad(np.zeros((3, 3), bool), 2, constant_values=True)]
    expected = np.moveaxis(ring - ring.mean(axis=-1, keepdims=True), -1, 0)
    np.testing.assert_allclose(filters.features(image, bank="ring"), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bank": "gabor"}, "bank must be one of 'centred'"),
        ({"features": 0}, "features must be from 1 to 20"),
        ({"features": []}, "at least one feature"),
        ({"features": ["m9"]}, "a feature must be one of 'm1'"),
        ({"features": ["m1", "m1"]}, "m1 is listed twice"),
        ({"bank": "ring", "features": 5}, "only be used together"),
    ],
)
def test_bad_choices_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        filters.features(np.zeros((8, 8)), **options)
