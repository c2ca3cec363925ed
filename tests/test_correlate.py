import numpy as np
import pytest
from scipy import ndimage

import dimtarget as dt

pytestmark = pytest.mark.usefixtures("each_simd")


def test_matches_scipy_on_odd_shapes():
    rng = np.random.default_rng(0)
    for _ in range(60):
        image = rng.standard_normal(rng.integers(1, 90, 2))
        kernel = rng.standard_normal(rng.integers(1, 18, 2))
        wanted = ndimage.correlate(image, kernel, mode="mirror")
        np.testing.assert_allclose(dt.filters.correlate(image, kernel), wanted, atol=1e-4)


def test_tiles_join_without_a_seam():
    rng = np.random.default_rng(1)
    image, kernel = rng.standard_normal((131, 2051)), rng.standard_normal((7, 7))
    wanted = ndimage.correlate(image, kernel, mode="mirror")
    np.testing.assert_allclose(dt.filters.correlate(image, kernel, threads=3), wanted, atol=1e-4)


@pytest.mark.parametrize("dtype", ["?", *"bBhHiIlLqQefdg", ">i2", ">f4"])
def test_reads_every_type_and_layout(dtype):
    image = np.random.default_rng(2).integers(-100, 100, (37, 83)).astype(dtype)
    for view in (image, image.T, image[::-1, ::-3]):
        np.testing.assert_array_equal(dt.filters.correlate(view, [[1]]), view.astype(np.float32))


def test_an_unknown_instruction_set_is_refused():
    with pytest.raises(ValueError, match="'mmx' is not available"):
        dt.simd.select("mmx")
