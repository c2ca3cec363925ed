import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dimtarget as dt
from dimtarget import io

CUBE = np.random.default_rng(0).normal(500, 10, (40, 50, 4)).astype("<i2")
HEADER = "ENVI\nlines = 40\nsamples = 50\nbands = 4\ndata type = 2\nbyte order = 0\ninterleave = bil\n"


def save(folder, more="", cube=CUBE, header=HEADER, encoding="utf-8"):
    cube.swapaxes(1, 2).tofile(folder / "a.img")
    (folder / "a.hdr").write_bytes((header + more).encode(encoding))
    return folder / "a.hdr"


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        (HEADER.title(), "utf-8"),
        (HEADER.upper().replace("\n", "\r\n"), "utf-8-sig"),
        (HEADER.replace(" = ", "=") + "description = {at 5°,\nlines = 3}\n; bands = 9\n", "cp1252"),
        (HEADER, "utf-16"),
    ],
)
def test_headers_as_people_type_them(tmp_path, header, encoding):
    path = save(tmp_path, header=header, encoding=encoding)
    assert_array_equal(io.read_still(path).pixels, CUBE, strict=True)


@pytest.mark.parametrize(
    ("more", "fill"), [("BBL = {1, 1,\n 0.0, 1}", 30_000), ("Data Ignore Value = -9999", -9999)]
)
def test_a_bad_band_is_left_out_of_the_search(tmp_path, more, fill):
    cube = CUBE.copy()
    cube[..., 2], cube[8, 9, 2] = fill, 0
    cube[20:22, 30:32, [0, 1, 3]] += 80
    frame = io.read_still(save(tmp_path, more, cube))
    assert frame.mask is None and np.isnan(frame.pixels[..., 2]).all()
    assert_array_equal(frame.pixels[..., [0, 1, 3]], cube[..., [0, 1, 3]])
    for spectrum in (None, [1, 1, 1, 1]):
        (found,) = dt.detect(frame.pixels, channel_axis=-1, spectrum=spectrum)
        assert (found["row"], found["col"]) == pytest.approx((20.5, 30.5), abs=0.5)


def test_no_data_in_any_good_band_masks_the_pixel(tmp_path):
    cube = CUBE.copy()
    cube[1, 2], cube[3, 4, 0], cube[5, 6, 3] = -9999, -9999, -9999
    path = save(tmp_path, "data ignore value = -9999\nbbl = {1,1,1,0}", cube)
    assert np.argwhere(io.read_still(path).mask).tolist() == [[1, 2], [3, 4]]
    (plain,) = io.frames(path)
    assert np.argwhere(plain.mask.all(axis=-1)).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("fields", "places"),
    [
        ("1, 1, 1000, 2000, 30, 20, 11, North, WGS-84, units=Meters", [(1015, 1990), (1135, 1790)]),
        ("2.5, 1.5, 1000, 2000, 30, 20", [(970, 2000), (1090, 1800)]),
        ("1, 1, 1000, 2000, 10, 10, 11, North, WGS-84, Rotation=90.0", [(1005, 2005), (1105, 2045)]),
        ("1, 1, 1000, 2000, 10, 10, 11, North, WGS-84, rotation=180", [(1005, 2005), (1045, 2105)]),
    ],
)
def test_map_coordinates(tmp_path, fields, places):
    found = np.array([(0, 0), (10, 4)], [("row", "f4"), ("col", "f4")])
    with io.open_source(save(tmp_path, f"Map Info = {{UTM, {fields}}}")) as source:
        assert_allclose(source.add_coordinates(found)[["map_x", "map_y"]].tolist(), places)


def test_broken_map_info_does_not_stop_the_reading(tmp_path, caplog):
    with io.open_source(save(tmp_path, "map info = {UTM, 1, 1}")) as source:
        assert (source.coordinates, source.read().pixels.shape) == ((), CUBE.shape)
    assert "coordinates are left out" in caplog.text


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("interleave = lib", "interleave is 'lib'"),
        ("bbl = {1, 0}", "each of the 4 bands"),
        ("data ignore value = none", "data ignore value must hold numbers"),
        ("data ignore value = -9999,5", "one number"),
        ("file compression = 1", "compressed"),
        ("data type = 6", "declares|integers or floats"),
    ],
)
def test_header_that_cannot_be_used(tmp_path, more, message):
    with pytest.raises(io.ReadError, match=message):
        io.open_source(save(tmp_path, more))


def test_the_header_of_another_program_is_named(tmp_path):
    with pytest.raises(io.ReadError, match="is no ENVI header"):
        io.open_source(save(tmp_path, header="NROWS 40\nNCOLS 50\n"))


def test_a_folder_lists_the_data_among_its_files(tmp_path, caplog):
    save(tmp_path)
    with io.open_source(tmp_path) as source:
        assert (source.count, [file.name for file in source.files]) == (1, ["a.hdr", "a.img"])
    assert not caplog.text
