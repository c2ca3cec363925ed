import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from dimtarget import io

FORMATS = Path(__file__).resolve().parents[2] / "shared" / "data" / "formats"
needs_formats = pytest.mark.skipif(not FORMATS.is_dir(), reason="the sample files are absent")


def random_pixels(*shape, dtype=np.uint16):
    return np.random.default_rng(0).integers(1, np.iinfo(dtype).max, shape, dtype)


def png(folder, pixels):
    path = folder / "a.png"
    path.write_bytes(imagecodecs.png_encode(pixels))
    return path


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(("shape", "channel_axis"), [((5, 7), None), ((5, 3), None), ((5, 7, 3), -1)])
def test_png_keeps_its_depth(tmp_path, dtype, shape, channel_axis):
    pixels = random_pixels(*shape, dtype=dtype)
    still = io.read_still(png(tmp_path, pixels))
    assert_array_equal(still.pixels, pixels, strict=True)
    assert (still.channel_axis, still.mask, still.index) == (channel_axis, None, 0)


def test_identical_channels_count_as_one(tmp_path):
    grey = random_pixels(5, 7)
    assert_array_equal(io.read_still(png(tmp_path, np.dstack([grey] * 3))).pixels, grey, strict=True)


@pytest.mark.parametrize("channels", [2, 4])
def test_only_full_transparency_is_masked(tmp_path, channels):
    pixels = random_pixels(5, 7, channels)
    pixels[1, 2, -1], pixels[3, 4, -1] = 0, 1
    still = io.read_still(png(tmp_path, pixels))
    assert np.argwhere(still.mask).tolist() == [[1, 2]]
    assert_array_equal(still.pixels, pixels[..., :-1].squeeze())


@pytest.mark.parametrize(("name", "scale"), [("a.png", 1), ("a.bmp", 1), ("a.tif", 256)])
def test_palette_gives_colours_not_indices(tmp_path, name, scale):
    picture = Image.fromarray(np.array([[0, 1, 2]], np.uint8))
    picture.putpalette([200] * 3 + [10] * 3 + [90] * 3)
    picture.save(tmp_path / name)
    assert (io.read_still(tmp_path / name).pixels // scale).tolist() == [[200, 10, 90]]


def test_transparent_palette_entry_is_masked(tmp_path):
    picture = Image.fromarray(np.array([[0, 1, 2]], np.uint8))
    picture.putpalette(range(9))
    picture.save(tmp_path / "a.png", transparency=1)
    assert io.read_still(tmp_path / "a.png").mask.tolist() == [[False, True, False]]


def test_imagej_lookup_table_is_not_applied(tmp_path):
    pixels = random_pixels(5, 7, dtype=np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", pixels, imagej=True, colormap=random_pixels(3, 256))
    assert_array_equal(io.read_still(tmp_path / "a.tif").pixels, pixels)


@pytest.mark.parametrize("kind", ["JPEG", "BMP", "TIFF"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_content_decides_the_format(tmp_path, kind, mode):
    Image.new("L", (7, 5), 128).convert(mode).save(tmp_path / "a.png", kind)
    assert_array_equal(io.read_still(tmp_path / "a.png").pixels, np.full((5, 7), 128, np.uint8), strict=True)


@pytest.mark.parametrize("dtype", [np.uint16, np.int16, np.float32])
@pytest.mark.parametrize("options", [{"byteorder": ">"}, {"compression": "lzw"}, {"bigtiff": True}])
def test_tiff_pages_are_stills(tmp_path, dtype, options):
    stack = random_pixels(3, 5, 7).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", stack, photometric="minisblack", **options)
    stills = list(io.read_frames(tmp_path / "a.tif"))
    assert [still.index for still in stills] == [0, 1, 2]
    assert_array_equal(np.stack([still.pixels for still in stills]), stack, strict=True)
    with pytest.raises(ValueError, match="several frames"):
        io.read_still(tmp_path / "a.tif")


def test_planar_tiff_with_alpha(tmp_path):
    planes = random_pixels(4, 5, 7)
    planes[3, 1, 2] = 0
    tifffile.imwrite(
        tmp_path / "a.tif", planes, photometric="rgb", planarconfig="separate", extrasamples=["unassalpha"]
    )
    still = io.read_still(tmp_path / "a.tif")
    assert_array_equal(still.pixels, np.moveaxis(planes[:3], 0, -1))
    assert np.argwhere(still.mask).tolist() == [[1, 2]]


def test_white_is_high_even_where_tiff_stores_it_as_zero(tmp_path):
    pixels = random_pixels(5, 7)
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="miniswhite")
    assert_array_equal(io.read_still(tmp_path / "a.tif").pixels, 65535 - pixels)


def test_tiff_thumbnail_is_not_a_frame(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(random_pixels(2, 2), subfiletype=1)
        tiff.write(random_pixels(8, 9))
    assert [(s.index, s.pixels.shape) for s in io.read_frames(tmp_path / "a.tif")] == [(0, (8, 9))]


def test_cut_stack_gives_its_first_pages_then_raises(tmp_path):
    path = tmp_path / "a.tif"
    for page in random_pixels(3, 20, 20):
        tifffile.imwrite(path, page, append=True)
    with tifffile.TiffFile(path) as tiff:
        third_page = tiff.pages[2].offset
    path.write_bytes(path.read_bytes()[:third_page])
    stills = io.read_frames(path)
    assert [next(stills).index, next(stills).index] == [0, 1]
    with pytest.raises(ValueError, match="cut short"):
        next(stills)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.jpg", "a.bmp"])
@pytest.mark.parametrize("kept", [0, 5, 1000])
def test_truncated_file_is_named(tmp_path, name, kept):
    path = tmp_path / name
    Image.fromarray(random_pixels(64, 64, dtype=np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ValueError, match=name):
        io.read_still(path)


def test_oversized_png_is_refused_from_its_header(tmp_path):
    path = png(tmp_path, random_pixels(5, 7))
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", 70_000, 60_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(ValueError, match="70000 x 60000 pixels exceed the limit"):
        io.read_still(path)


def test_oversized_tiff_is_refused_from_its_header(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", random_pixels(5, 7))
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        tiff.pages[0].tags["ImageWidth"].overwrite(io.MAX_PIXELS)
    with pytest.raises(ValueError, match="declares 2,684,354,816 bytes"):
        io.read_still(tmp_path / "a.tif")


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.bmp"])
def test_one_bit_mask(tmp_path, name):
    mask = np.eye(5, 7, dtype=bool)
    Image.fromarray(mask).save(tmp_path / name)
    assert_array_equal(io.read_mask(tmp_path / name), mask, strict=True)


def test_folder_is_listed_once_in_natural_order(tmp_path):
    for name in ["f10.png", "F2.TIF", "f1.jpeg", "._f1.jpeg", "notes.txt"]:
        (tmp_path / name).touch()
    (tmp_path / "folder.png").mkdir()
    files = io.list_images(tmp_path, tmp_path / "f10.png")
    assert [file.name for file in files] == ["f1.jpeg", "F2.TIF", "f10.png"]


def test_missing_path_and_empty_folder_raise(tmp_path):
    with pytest.raises(FileNotFoundError):
        io.list_images(tmp_path / "absent")
    with pytest.raises(ValueError, match="no PNG"):
        io.list_images(tmp_path)


@needs_formats
@pytest.mark.parametrize(("name", "pages"), [("thermal-16bit-lzw.tiff", 1), ("stack-big-endian.tif", 5)])
def test_tiffs_of_other_programs_agree_with_pillow(name, pages):
    stills = list(io.read_frames(FORMATS / name))
    assert len(stills) == pages
    with Image.open(FORMATS / name) as reference:
        for still in stills:
            reference.seek(still.index)
            assert_array_equal(still.pixels, np.asarray(reference))


@needs_formats
def test_pngsuite_agrees_with_pillow_in_the_top_eight_bits():
    files = io.list_images(FORMATS / "pngsuite")
    assert len(files) == 16
    for file in files:
        pixels = np.atleast_3d(io.read_still(file).pixels)
        assert pixels.dtype == (np.uint16 if file.stem.endswith("16") else np.uint8)
        with Image.open(file) as picture:
            grey16 = picture.mode == "I;16"
            reference = np.atleast_3d(picture) >> 8 if grey16 else np.asarray(picture.convert("RGB"))
        assert (pixels >> 8 * (pixels.itemsize - 1) == reference).all(), file.name
