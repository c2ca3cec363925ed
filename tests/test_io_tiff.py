import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from dimtarget import io

SIZES = {"R": 2, "T": 5, "Z": 6, "C": 2, "Y": 20, "X": 36, "S": 3}
PLACES = np.array([(0, 0), (10, 4)], [("row", "f4"), ("col", "f4")])
WINDOW = np.s_[3:18, 10:33]


def pixels(axes="YX", dtype=np.uint16):
    return np.random.default_rng(0).integers(1, 255, [SIZES[axis] for axis in axes]).astype(dtype)


def no_data(text):
    return [(42113, "s", 0, text, True)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        *((axes, {"ome": True}) for axes in ("TCYX", "CTYX", "CYX", "ZYX", "ZTYX", "CZTYX", "TYXS", "TCYXS")),
        *((axes, {"imagej": True}) for axes in ("TYX", "ZYX", "CYX", "TZYX", "TZCYX", "ZYXS")),
        *((axes, {"imagej": True, "truncate": True, "byteorder": ">"}) for axes in ("TYX", "TZCYX", "TYXS")),
        *((axes, {}) for axes in ("CTYX", "ZTYX", "TYXC")),
        ("TYX", {"truncate": True}),
        ("CTYX", {"ome": True, "compression": "zlib", "tile": (16, 16)}),
        ("CZYX", {"planarconfig": "separate"}),
    ],
)
def test_declared_axes(path, axes, options):
    stored = pixels(axes, np.uint8 if "S" in axes else np.uint16)
    photometric = "rgb" if "S" in axes else "minisblack"
    options = options | ({"planarconfig": "contig"} if axes[-1] == "C" else {})
    tifffile.imwrite(path, stored, photometric=photometric, metadata={"axes": axes}, **options)
    ordered = stored.transpose([axes.index(axis) for axis in "TZYXCS" if axis in axes])
    count = (5 if "T" in axes else 1) * (6 if "Z" in axes else 1)
    frames = ordered.reshape(count, 20, 36, -1)
    frames = frames[..., 0] if frames.shape[-1] == 1 else frames
    assert_array_equal(np.stack(list(io.frames(path))), frames, strict=True)
    with io.open_source(path) as source:
        assert (source.count, source.shape, source.is_clip) == (count, (20, 36), "T" in axes)
        assert source.planes == (6 if "Z" in axes else None)
        assert_array_equal(source.read(count - 1, window=WINDOW).pixels, frames[-1][WINDOW], strict=True)


@pytest.mark.parametrize(("more", "planes"), [("", None), ("spacing=0.5\n", 6)])
def test_imagej_slices_are_planes_only_with_a_sign_of_depth(path, caplog, more, planes):
    tifffile.imwrite(
        path, pixels("ZYX"), description=f"ImageJ=1.54f\nimages=6\nslices=6\n{more}", metadata=None
    )
    with io.open_source(path) as source:
        assert (source.count, source.planes, source.is_clip) == (6, planes, not planes)
    assert ("--volume" in caplog.text) == (not planes)


def test_a_cut_one_page_stack_does_not_pass_for_one_frame(path):
    tifffile.imwrite(path, pixels("TYX"), imagej=True, truncate=True)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(io.ReadError, match=r"cut short.*5 images"):
        io.open_source(path)


def test_channels_do_not_become_frames_when_the_ome_metadata_is_cut_off(path):
    tifffile.imwrite(path, pixels("TCYX"), ome=True, metadata={"axes": "TCYX"})
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(io.ReadError, match="description of its axes is lost"):
        io.open_source(path)


@pytest.mark.parametrize("options", [{"ome": True}, {}])
def test_stage_positions_are_never_joined_in_time(path, options):
    stored = pixels("RTYX")
    if options:
        with tifffile.TiffWriter(path, **options) as tiff:
            for name, clip in zip("AB", stored, strict=True):
                tiff.write(clip, metadata={"axes": "TYX", "Name": name})
    else:
        tifffile.imwrite(path, stored, metadata={"axes": "RTYX"})
    with pytest.raises(io.ReadError, match=r"stage positions 0 \(.*\), 1 \(.*\) by extension"):
        io.open_source(path)
    assert_array_equal(list(io.frames(path, extension="b" if options else 1)), stored[1])
    with pytest.raises(io.ReadError, match="no series 2"):
        io.open_source(path, extension=2)


@pytest.mark.parametrize(("options", "width"), [({"ome": True}, 36), ({}, 30)])
def test_several_fields_of_view_are_unrelated_stills(path, options, width):
    views = [pixels(), pixels()[::-1, :width]]
    with tifffile.TiffWriter(path, **options) as tiff:
        for view in views:
            tiff.write(view)
    with io.open_source(path) as source:
        assert (source.count, source.is_clip) == (2, False)
        assert [frame.pixels.tolist() for frame in source.frames()] == [view.tolist() for view in views]


def test_each_file_of_an_ome_set_gives_its_own_planes(tmp_path, caplog):
    stored, files = pixels("TCYX")[:2], [tmp_path / f"{name}.ome.tif" for name in "ab"]
    planes = "".join(
        f'<TiffData FirstT="{t}" IFD="0" PlaneCount="2"><UUID FileName="{file.name}">id{t}</UUID></TiffData>'
        for t, file in enumerate(files)
    )
    sizes = 'SizeX="36" SizeY="20" SizeZ="1" SizeC="2" SizeT="2" DimensionOrder="XYCZT" Type="uint16"'
    for t, file in enumerate(files):
        xml = f'<?xml version="1.0"?><OME UUID="id{t}"><Image><Pixels {sizes}>{planes}</Pixels></Image></OME>'
        tifffile.imwrite(file, stored[t], description=xml, metadata=None)
    assert_array_equal(list(io.frames(tmp_path)), np.moveaxis(stored, 1, -1))
    assert "b.ome.tif: it holds only some of the planes" in caplog.text


def test_unnamed_axes_are_read_as_those_of_an_array(path):
    stored = pixels("TZYX")
    tifffile.imwrite(path, stored)
    with pytest.raises(io.ReadError, match="channel_axis"):
        io.open_source(path)
    assert_array_equal(list(io.frames(path, channel_axis=1)), np.moveaxis(stored, 1, -1))
    with io.open_source(path, volumes=True) as source:
        assert (source.count, source.planes) == (30, 6)


@pytest.mark.parametrize(
    ("dtype", "text", "value"),
    [
        ("i2", "-9999", -9999),
        ("i2", "-9999.0", -9999),
        ("u2", "0", 0),
        ("f4", "-9999.9", -9999.9),
        ("f4", "-3.40282e+38", np.finfo("f4").min),
        ("f8", "-1.7976931348623157e+308", np.finfo("f8").min),
        ("f4", "nan", np.nan),
    ],
)
def test_no_data_value(path, dtype, text, value):
    stored = pixels(dtype=dtype)
    stored[5, 12] = value
    tifffile.imwrite(path, stored, extratags=no_data(text), tile=(16, 16), compression="zlib")
    with io.open_source(path) as source:
        assert np.argwhere(source.read().mask).tolist() == [[5, 12]]
        assert np.argwhere(source.read(window=WINDOW).mask).tolist() == [[2, 2]]
    (plain,) = io.frames(path)
    assert np.argwhere(plain.mask).tolist() == [[5, 12]]


def test_a_no_data_value_outside_the_type_masks_nothing(path):
    tifffile.imwrite(path, np.zeros((5, 7), np.uint8), extratags=no_data("-9999"))
    assert io.read_still(path).mask is None


@pytest.mark.parametrize(("photometric", "masked"), [("rgb", [[1, 1]]), ("minisblack", [[1, 1], [2, 2]])])
def test_no_data_in_one_channel_is_a_colour_only_in_a_photograph(path, photometric, masked):
    stored = pixels("YXS", np.uint8)
    stored[1, 1] = stored[2, 2, 0] = 0
    tifffile.imwrite(path, stored, photometric=photometric, planarconfig="contig", extratags=no_data("0"))
    assert np.argwhere(io.read_still(path).mask).tolist() == masked


@pytest.mark.parametrize("metadata", [None, {}])
def test_mask_pages(path, metadata):
    valid = pixels("TYX")[:2] > 40
    with tifffile.TiffWriter(path) as tiff:
        for each in valid:
            tiff.write(pixels(), metadata=metadata)
            tiff.write(each, photometric="mask", subfiletype=4, metadata=metadata)
        tiff.write(pixels()[::2, ::2], subfiletype=1, metadata=metadata)
        tiff.write(valid[0, ::2, ::2], photometric="mask", subfiletype=5, metadata=metadata)
    with io.open_source(path) as source:
        assert_array_equal([frame.mask for frame in source.frames()], ~valid)
        assert_array_equal(source.read(1, window=WINDOW).mask, ~valid[1][WINDOW])


@pytest.mark.parametrize("below", [False, True])
def test_masks_behind_all_pages_or_below_each(path, below):
    valid = pixels("TYX") > 40
    with tifffile.TiffWriter(path) as tiff:
        for _ in range(0 if below else 5):
            tiff.write(pixels(), metadata=None)
        for each in valid:
            if below:
                tiff.write(pixels(), subifds=1, metadata=None)
            tiff.write(each, photometric="mask", subfiletype=4, metadata=None)
    assert_array_equal([frame.mask for frame in io.read_frames(path)], ~valid)


def test_a_mask_behind_the_channels(path):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(pixels("CYX"), metadata={"axes": "CYX"})
        tiff.write(pixels() > 40, photometric="mask", subfiletype=4)
    assert_array_equal(io.read_still(path).mask, pixels() <= 40)


def test_a_mask_of_another_size_is_refused(path):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(pixels(), metadata=None)
        tiff.write(np.ones((40, 72), bool), photometric="mask", subfiletype=4, metadata=None)
    with pytest.raises(io.ReadError, match=r"mask page.*in size"):
        io.read_still(path)


@pytest.mark.parametrize("options", [{"metadata": None}, {}, {"compression": "zlib"}, {"ome": True}])
def test_tags_of_the_first_page_hold_for_the_stack(path, options):
    stored = pixels("TYX", "i2")
    stored[:, 5, 12] = -9999
    options = {"metadata": {"axes": "TYX"}} | options
    tifffile.imwrite(path, stored, extratags=[*no_data("-9999"), (274, "H", 1, 5, True)], **options)
    assert [np.argwhere(frame.mask).tolist() for frame in io.read_frames(path)] == [[[12, 5]]] * 5


def test_plain_pages_are_bands_if_the_user_says_so(path):
    tifffile.imwrite(path, pixels("TYX"), metadata=None)
    assert_array_equal(io.read_still(path, channel_axis=0).pixels, np.moveaxis(pixels("TYX"), 0, -1))


def test_four_planes_that_tifffile_saved_as_colours_are_named(path, caplog):
    tifffile.imwrite(path, pixels("TYX")[:4], photometric="rgb", planarconfig="separate")
    assert io.read_still(path).pixels.shape == (20, 36, 3)
    assert "4 planes are stored as colours" in caplog.text


@pytest.mark.parametrize(
    ("item", "named"),
    [
        ('name="NODATA_VALUES">0', "NODATA_VALUES"),
        ('name="SCALE" sample="0" role="scale">-0.5', "a negative scale"),
        ('name="SCALE" sample="0" role="scale">1e-4', None),
    ],
)
def test_gdal_metadata_that_would_change_the_search_is_named(path, caplog, item, named):
    xml = f"<GDALMetadata><Item {item}</Item></GDALMetadata>"
    tifffile.imwrite(path, pixels(), extratags=[(42112, "s", 0, xml, True)])
    assert_array_equal(io.read_still(path).pixels, pixels())
    assert f"has {named}" in caplog.text if named else not caplog.text


def test_gaps_in_lerc_are_nan(path):
    stored = pixels(dtype="f4")[:16, :32].copy()
    packed = imagecodecs.lerc_encode(stored, masks=stored > 40)
    tifffile.imwrite(path, iter([packed]), shape=(16, 32), dtype="f4", tile=(16, 32), compression="lerc")
    assert_array_equal(io.read_still(path).pixels, np.where(stored > 40, stored, np.nan))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
def test_white_is_high_in_every_type(path, dtype):
    tifffile.imwrite(path, pixels(dtype=dtype), photometric="miniswhite")
    assert np.ptp(io.read_still(path).pixels.astype(float) + pixels()) == 0


@pytest.mark.parametrize("mode", ["CMYK", "YCbCr"])
def test_other_colour_spaces_come_as_rgb(path, mode):
    picture = Image.fromarray(pixels("YXS", np.uint8)).convert(mode)
    if mode == "CMYK":
        picture.paste(Image.new(mode, (5, 5), (10, 100, 200, 90)))
    picture.save(path)
    assert_allclose(io.read_still(path).pixels, np.array(picture.convert("RGB")), atol=2)


@pytest.mark.parametrize("photometric", ["cielab", "icclab"])
def test_lab_comes_as_rgb(path, photometric):
    lab = np.array([[(100, 0, 0), (0, 0, 0), (53.6, 0, 0), (53.2, 80, 67), (32.3, 79, -108)]])
    stored = (lab * [2.55, 1, 1] + np.multiply([0, 128, 128], photometric == "icclab")).round() % 256
    tifffile.imwrite(path, stored.astype(np.uint8), photometric=photometric, planarconfig="contig")
    rgb = [[(255, 255, 255), (0, 0, 0), (128, 128, 128), (255, 0, 0), (0, 0, 255)]]
    assert_allclose(io.read_still(path).pixels, rgb, atol=4)


@pytest.mark.skipif(not imagecodecs.JPEG8.available, reason="needs the JPEG codec")
def test_ycbcr_in_jpeg_is_converted_once(path):
    flat = np.full((16, 16, 3), (200, 90, 30), np.uint8)
    tifffile.imwrite(path, flat, photometric="rgb", compression="jpeg")
    assert_allclose(io.read_still(path).pixels, flat, atol=3)


@pytest.mark.parametrize("value", range(1, 9))
def test_orientation(path, value):
    tifffile.imwrite(path, pixels(dtype="u1"), extratags=[(274, "H", 1, value, True)], tile=(16, 16))
    picture = Image.fromarray(pixels(dtype="u1"))
    picture.getexif()[274] = value
    shown = np.array(ImageOps.exif_transpose(picture))
    with io.open_source(path) as source:
        assert source.shape == shown.shape
        assert_array_equal(source.read().pixels, shown)
        assert_array_equal(source.read(window=np.s_[2:9, 5:19]).pixels, shown[2:9, 5:19])


GRID = [(33550, "d", 3, (30, 20, 0)), (33922, "d", 6, (2, 1, 0, 500_060, 4_000_000, 0))]
TURNED = [(34264, "d", 16, (0, 20, 0, 1000, 30, 0, 0, 2000, *[0] * 7, 1))]


@pytest.mark.parametrize(
    ("tags", "raster_type", "places"),
    [
        (GRID, 1, [(500_015, 4_000_010), (500_135, 3_999_810)]),
        (GRID, 2, [(500_000, 4_000_020), (500_120, 3_999_820)]),
        (TURNED, 1, [(1010, 2015), (1210, 2135)]),
    ],
)
def test_map_coordinates_are_those_of_pixel_centres(path, tags, raster_type, places):
    tifffile.imwrite(
        path, pixels(), extratags=[*tags, (34735, "H", 8, (1, 1, 0, 1, 1025, 0, 1, raster_type))]
    )
    with io.open_source(path) as source:
        assert (source.coordinates, source.has_sky) == (("map_x", "map_y"), False)
    assert source.add_coordinates(PLACES)[["map_x", "map_y"]].tolist() == places


def test_control_points_alone_give_a_note_and_no_coordinates(path, caplog):
    tifffile.imwrite(path, pixels(), extratags=GRID[1:])
    with io.open_source(path) as source:
        assert source.add_coordinates(PLACES) is PLACES
    assert "control points" in caplog.text
