import numpy as np
import pytest
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal

from dimtarget import io

STACK = np.random.default_rng(0).integers(1, 1000, (5, 30, 40)).astype(np.int16)
ORIGIN = np.zeros(1, [("frame", "i8"), ("row", "f4"), ("col", "f4")])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.fits"


def sky(first="RA---TAN", second="DEC--TAN", at=(30, 0), **more):
    cards = {"CTYPE1": first, "CTYPE2": second, "CRVAL1": at[0], "CRVAL2": at[1], "CRPIX1": 1, "CRPIX2": 1}
    return fits.Header(cards | {"CDELT1": -1e-3, "CDELT2": 1e-3} | more)


def save(path, *images):
    """Each image is (name, pixels) or (name, pixels, header)."""
    hdus = [fits.ImageHDU(pixels, *header, name=name) for name, pixels, *header in images]
    fits.HDUList([fits.PrimaryHDU(), *hdus]).writeto(path)


@pytest.mark.parametrize(
    ("header", "place"),
    [
        (sky("ELON-TAN", "ELAT-TAN", (90, 0)), (90, 23.4393)),  # the solstice
        (sky("GLON-TAN", "GLAT-TAN", (0, 0)), (266.405, -28.936)),  # the galaxy's centre
        (sky("GLAT-TAN", "GLON-TAN", (0, 0)), (266.405, -28.936)),
        (sky("SLON-TAN", "SLAT-TAN", (0, 0)), (42.310, 59.528)),
        (sky(at=(0, 0), EQUINOX=1950), (0.6407, 0.2784)),  # fifty years of precession
        (sky("DEC--TAN", "RA---TAN", (10, 200)), (200, 10)),
    ],
)
def test_every_celestial_frame_gives_icrs(path, header, place):
    fits.writeto(path, STACK[0], header)
    with io.open_source(path) as source:
        assert_allclose(source.add_sky(ORIGIN)[["ra", "dec"]].tolist(), [place], atol=2e-3)


@pytest.mark.parametrize(
    "header",
    [
        sky("HPLN-TAN", "HPLT-TAN"),
        sky("MALN-TAN", "MALT-TAN"),
        sky("RA---XYZ", "DEC--XYZ"),
        sky(second="LINEAR"),
        sky(CUNIT1="furlong"),
        sky(CDELT1=0),
        sky(RADESYS="GAPPT"),
        sky(at=("02:00:00", "+10:00:00")),
        sky(CDELT2="0.001"),
        fits.Header({"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN"}),
    ],
)
def test_unusable_coordinates_are_left_out_with_a_note(path, caplog, header):
    fits.writeto(path, STACK[0], header)
    with io.open_source(path) as source:
        assert source.add_coordinates(ORIGIN) is ORIGIN
        assert_array_equal(source.read().pixels, STACK[0])
    assert "a.fits: the header's coordinates are left out" in caplog.text


@pytest.mark.parametrize(
    ("name", "cards", "stored"),
    [
        ("VAR", {}, 16),
        ("NOISY", {}, 16),
        ("ERR", {}, 4),
        ("SCI_RMS", {}, 4),
        ("WHT", {}, 1 / 16),
        ("WEIGHT_IMAGE", {}, 1 / 16),
        ("INV_VAR", {}, 1 / 16),
        *((name, {}, 4) for name in ("RMSMAP", "ERRS", "SIG", "STDEV", "UNCERTAINTIES", "ERR2")),
        *((name, {}, 1 / 16) for name in ("WEIGHTMAP", "WTMAP", "WEIGHTS", "IVARIANCE")),
        *((name, {}, 16) for name in ("SIGMA2", "VAR_NOISE")),
        ("ERR", {"HDUCLAS3": "MSE"}, 16),
        ("N1", {"PRODTYPE": "wtmap"}, 1 / 16),
        ("UNCERT", {"UTYPE": "StdDevUncertainty"}, 4),
        ("UNCERT", {"UTYPE": "VarianceUncertainty"}, 16),
        ("UNCERT", {"UTYPE": "InverseVariance"}, 1 / 16),
    ],
)
def test_errors_and_weights_become_variance(path, name, cards, stored):
    noise = np.full((30, 40), stored, np.float32)
    noise[1, 2], noise[3, 4] = 0, -1
    save(path, (name, noise, fits.Header(cards)), ("", STACK[0]))
    frame = io.read_still(path, variance=name)
    assert_array_equal(frame.pixels, STACK[0])
    assert (frame.variance[0, 0], np.argwhere(frame.mask).tolist()) == (16, [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("a.weight.fits", 1 / 16),
        ("a_rms.fits.gz", 4),
        ("b.fits", 16),
        ("a_wht_v1.fits", 1 / 16),
        ("a_time_b.fits", 16),
    ],
)
def test_a_file_of_noise_is_told_by_its_name(path, name, stored):
    fits.writeto(path, STACK[0])
    fits.writeto(path.with_name(name), np.full((30, 40), stored, np.float32))
    assert io.read_still(path, variance=path.with_name(name)).variance[0, 0] == 16


def test_a_map_of_flags_is_refused_as_variance(path):
    save(path, ("SCI", STACK[0]), ("DQ", STACK[1]))
    with pytest.raises(io.ReadError, match=r"\[DQ\] is no map of variance"):
        io.open_source(path, variance="DQ")


@pytest.mark.parametrize("name", ["SCI", "INV_SIGMA", "EXPMAP", "SNR"])
def test_other_maps_are_refused_as_variance(path, name):
    save(path, *{"SCI": ("SCI", STACK[0]), name: (name, STACK[1])}.values())
    with pytest.raises(io.ReadError, match="is no map of variance"):
        io.open_source(path, variance=name)


def test_a_map_of_unknown_kind_and_an_unused_mask_are_named(path, caplog):
    save(path, ("SCI", STACK[0]), ("CONF", STACK[1]), ("MASK", STACK[2]))
    io.read_still(path, variance="CONF")
    assert "[CONF] is taken as a variance" in caplog.text and "3 (MASK) is not applied" in caplog.text


def test_an_extension_inherits_the_sky(path):
    science = fits.ImageHDU(STACK[0], fits.Header({"INHERIT": True, "CRVAL2": 5}))
    fits.HDUList([fits.PrimaryHDU(header=sky()), science]).writeto(path)
    with io.open_source(path) as source:
        assert_allclose(source.add_sky(ORIGIN)[["ra", "dec"]].tolist(), [(30, 5)])


def test_cards_that_break_the_standard_do_not_stop_the_reading(path, caplog):
    save(path, ("CHIP A", STACK[0], sky(at=(30.5, 0))))
    path.write_bytes(path.read_bytes().replace(b"'CHIP A  '", b"CHIP A    ").replace(b"30.5", b"3 05"))
    with io.open_source(path) as source:
        assert_array_equal(source.read().pixels, STACK[0])
        assert source.coordinates == ()
    assert "CRVAL1 is '3 05'" in caplog.text


def test_each_chip_is_a_still_with_its_own_noise_and_sky(path, caplog):
    chips = [STACK[0], STACK[1, :20]]
    save(
        path,
        *(
            image
            for n, chip in enumerate(chips, 1)
            for image in (("SCI", chip, sky(at=(10 * n, 0))), ("ERR", np.full(chip.shape, n)), ("DQ", chip))
        ),
    )
    found = np.repeat(ORIGIN, 2)
    found["frame"] = 1, 0
    with io.open_source(path, variance="ERR") as source:
        assert (source.count, source.is_clip) == (2, False)
        assert [(f.pixels.tolist(), f.variance[0, 0]) for f in source.frames()] == [
            (chips[0].tolist(), 1),
            (chips[1].tolist(), 4),
        ]
        assert_allclose(source.add_sky(found)["ra"], [20, 10])
    assert io.read_still(path, extension=4, variance="ERR").variance[0, 0] == 4
    assert not caplog.text


def test_images_that_are_left_out_are_named(path, caplog):
    save(path, ("MODEL", STACK[0]), ("SCI", STACK[1]))
    assert_array_equal(io.read_still(path).pixels, STACK[1])
    assert "left out the images 1 (MODEL)" in caplog.text


@pytest.mark.parametrize("lost", [3000, 9000])
def test_a_cut_between_science_images_is_named(path, caplog, lost):
    save(path, ("SCI", STACK[0]), ("ERR", STACK[0]), ("SCI", STACK[1]))
    path.write_bytes(path.read_bytes()[:-lost])
    assert_array_equal(io.read_still(path).pixels, STACK[0])
    assert "cut short or damaged after extension" in caplog.text


def test_several_cubes_need_a_choice(path):
    save(path, ("CCD1", STACK), ("CCD2", STACK[::-1]))
    with pytest.raises(io.ReadError, match=r"1 \(CCD1\), 2 \(CCD2\) by extension"):
        io.open_source(path)
    assert_array_equal(list(io.frames(path, extension="ccd2")), STACK[::-1])


@pytest.mark.parametrize(
    ("cards", "count", "has_note"),
    [
        ({"CTYPE3": "WAVE"}, 1, False),
        ({"CUNIT3": "nm"}, 1, False),
        ({"CTYPE3": "UTC"}, 5, False),
        ({}, 5, True),
    ],
)
def test_the_header_says_what_the_planes_of_a_cube_are(path, caplog, cards, count, has_note):
    fits.writeto(path, STACK, sky(**cards))
    with io.open_source(path) as source:
        assert source.count == count
        assert_array_equal(source.read().pixels, STACK[0] if count == 5 else np.moveaxis(STACK, 0, -1))
        assert source.add_sky(ORIGIN)["ra"] == pytest.approx(30)
    assert ("channel_axis" in caplog.text) == has_note
    assert len(list(io.frames(path, stack=True))) == 5


def test_frequencies_are_not_frames_beside_polarisations(path):
    fits.writeto(path, np.stack([STACK] * 2), sky(CTYPE3="FREQ", CTYPE4="STOKES"))
    with pytest.raises(io.ReadError, match="two of its axes hold bands"):
        io.open_source(path)


def test_variance_of_a_cube_of_bands_is_the_mean_over_them(path):
    errors = np.broadcast_to(np.arange(1.0, 6)[:, None, None], STACK.shape)
    save(path, ("SCI", STACK, fits.Header({"CTYPE3": "WAVE"})), ("ERR", errors))
    assert_allclose(io.read_still(path, variance="ERR").variance, np.full((30, 40), 11))


def test_each_file_of_a_folder_has_its_own_sky(tmp_path):
    for n, header in enumerate([sky(at=(10, 0)), sky(at=(20, 0)), None]):
        fits.writeto(tmp_path / f"{n}.fits", STACK[n], header)
    found = np.repeat(ORIGIN, 3)
    found["frame"] = range(3)
    with io.open_source(tmp_path) as source:
        assert_allclose(source.add_coordinates(found)["ra"], [10, 20, np.nan])


@pytest.mark.parametrize("place", [-8, -500])
def test_gzip_checksum(tmp_path, place):
    fits.writeto(path := tmp_path / "a.fits.gz", STACK[0])
    data = bytearray(path.read_bytes())
    data[place] ^= 1
    path.write_bytes(data)
    with pytest.raises(io.ReadError, match=r"a\.fits\.gz.*(CRC|decompress|ended before)"):
        io.open_source(path)
