import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

import dimtarget as dt
from dimtarget import io

FILM = np.random.default_rng(0).integers(0, 255, (4, 12, 20), np.uint8)


def save_film(path, frames=FILM, **options):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
@pytest.mark.parametrize("value", range(10))
def test_orientation_is_that_of_viewers(tmp_path, name, value):
    tags = Image.Exif()
    tags[274] = value
    Image.fromarray(FILM[0]).save(tmp_path / name, exif=tags, lossless=True)
    with Image.open(tmp_path / name) as picture:
        shown = np.array(ImageOps.exif_transpose(picture).convert("L"))
    with io.open_source(tmp_path / name) as source:
        assert source.shape == shown.shape
        assert_array_equal(source.read().pixels, shown, strict=True)
        window = np.atleast_3d(source.read(window=np.s_[1:5, 2:9]).pixels)
        assert_array_equal(window[..., 0], shown[1:5, 2:9])


def test_exif_data_behind_the_pixels_of_a_png(tmp_path):
    tags = Image.Exif()
    tags[274] = 8
    Image.fromarray(FILM[0]).save(path := tmp_path / "a.png", exif=tags)
    data = path.read_bytes()
    exif, pixels, end = (data.index(kind) - 4 for kind in (b"eXIf", b"IDAT", b"IEND"))
    path.write_bytes(data[:exif] + data[pixels:end] + data[exif:pixels] + data[end:])
    assert_array_equal(io.read_still(path).pixels, np.rot90(FILM[0]))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.pgm"])
@pytest.mark.parametrize("count", [1, 3])
def test_pictures_joined_in_one_file_are_named(tmp_path, caplog, name, count):
    Image.fromarray(FILM[0]).save(path := tmp_path / name)
    path.write_bytes(path.read_bytes() * count)
    io.read_still(path)
    assert ("only the first" in caplog.text) == (count > 1)


def test_netpbm_text_keeps_its_counts(tmp_path):
    (tmp_path / "a.pgm").write_text("P2\n3 2\n1023\n0 1 2 # a row\n500 1000 1023\n")
    assert io.read_still(tmp_path / "a.pgm").pixels.tolist() == [[0, 1, 2], [500, 1000, 1023]]


def test_the_map_of_a_jpeg_2000_file_is_named(tmp_path, caplog):
    content = imagecodecs.jpeg2k_encode(FILM[0], codecformat="jp2")
    box = b"\0\0\0\x18uuid" + bytes.fromhex("b14bf8bd083d4b43a5ae8cd7d5a6ce03")
    end = content.index(b"jp2c") - 4
    (tmp_path / "a.jp2").write_bytes(content[:end] + box + content[end:])
    with io.open_source(tmp_path / "a.jp2") as source:
        assert source.coordinates == ()
    assert "coordinates are left out" in caplog.text


def test_ink_in_jpeg_2000_is_dark(tmp_path):
    ink = np.full((32, 40, 4), (255, 0, 55, 0), np.uint8)
    content = imagecodecs.jpeg2k_encode(ink, codecformat="jp2")
    space = content.index(b"colr") + 10
    (tmp_path / "a.jp2").write_bytes(content[:space] + b"\x0c" + content[space + 1 :])  # the code of CMYK
    assert io.read_still(tmp_path / "a.jp2").pixels[0, 0].tolist() == [0, 255, 200]


def test_damaged_exif_data_does_not_stop_the_reading(tmp_path):
    Image.fromarray(FILM[0]).save(tmp_path / "a.png", exif=b"Exif\0\0not what it should be")
    assert_array_equal(io.read_still(tmp_path / "a.png").pixels, FILM[0])


@pytest.mark.parametrize("name", ["a.png", "a.gif", "a.webp"])
def test_every_frame_of_an_animation_with_its_time(tmp_path, name):
    with io.open_source(save_film(tmp_path / name, duration=[40, 40, 120, 40], lossless=True)) as source:
        assert (source.count, source.is_clip, source.has_times, source.frame_rate) == (4, True, True, 15)
        assert_array_equal([frame.pixels for frame in source.frames()], FILM, strict=True)
        assert_allclose([frame.time for frame in source.frames()], [0, 0.04, 0.08, 0.2])
        assert_array_equal(source.read(1).pixels, FILM[1])


def test_the_cover_of_an_animation_is_no_frame(tmp_path):
    assert_array_equal(list(io.frames(save_film(tmp_path / "a.png", default_image=True))), FILM[1:])


def test_an_animation_keeps_sixteen_bits(tmp_path):
    film = np.random.default_rng(0).integers(0, 65535, (3, 12, 20, 3), np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.apng_encode(film))
    assert_array_equal(list(io.frames(tmp_path / "a.png")), film, strict=True)


@pytest.mark.parametrize(("second", "count"), [((16, 24), 2), ((8, 12), 1)])
def test_the_views_in_a_jpeg_are_stills_and_its_preview_is_none(tmp_path, second, count):
    views = [np.full((16, 24), 50, np.uint8), np.full(second, 200, np.uint8)]
    with io.open_source(save_film(tmp_path / "a.jpg", views, format="MPO")) as source:
        assert (source.is_clip, source.has_times) == (False, False)
        assert_array_equal([frame.pixels for frame in source.frames()], views[:count])


@pytest.mark.parametrize(("bands", "largest"), [(1, 255), (1, 4095), (1, 65535), (3, 100), (3, 65535)])
def test_netpbm_keeps_its_counts(tmp_path, bands, largest):
    counts = np.random.default_rng(0).integers(0, largest, (5, 7, bands), "u2" if largest > 255 else "u1")
    header = f"P{5 if bands == 1 else 6}\n7 5\n{largest}\n".encode()
    (tmp_path / "a.pnm").write_bytes(header + counts.astype(counts.dtype.newbyteorder(">")).tobytes())
    assert_array_equal(io.read_still(tmp_path / "a.pnm").pixels, counts.squeeze(), strict=True)


def test_jpeg_2000_keeps_sixteen_bits_and_a_fourth_band(tmp_path):
    counts = np.random.default_rng(0).integers(0, 65535, (32, 40, 4), np.uint16)
    (tmp_path / "a.jp2").write_bytes(imagecodecs.jpeg2k_encode(counts, codecformat="j2k"))
    assert_array_equal(io.read_still(tmp_path / "a.jp2").pixels, counts, strict=True)


@pytest.mark.parametrize(
    ("side", "text", "is_named"),
    [
        ("a.pgw", "10\n0\n0\n-10\n5\n5\n", True),
        ("a.png.msk", "", True),
        ("a.png.aux.xml", "<NoDataValue>0</NoDataValue>", True),
        ("a.png.aux.xml", "<Histograms/>", False),
    ],
)
def test_side_files_that_declare_something_are_named(tmp_path, caplog, side, text, is_named):
    Image.fromarray(FILM[0]).save(tmp_path / "a.png")
    (tmp_path / side).write_text(text)
    io.read_still(tmp_path / "a.png")
    assert (f"{side} is not read" in caplog.text) == is_named


def test_plain_frames_carry_their_mask_to_the_detector(tmp_path):
    picture = np.dstack([np.random.default_rng(0).normal(100, 2, (64, 64)), np.full((64, 64), 255)])
    picture[10:12, 10:12, 0] = picture[40:42, 40:42, 0] = 160
    picture[35:47, 35:47, 1] = 0
    Image.fromarray(picture.astype(np.uint8)).save(tmp_path / "a.png")
    (pixels,) = io.frames(tmp_path / "a.png")
    assert dt.detect(pixels)["row"] == pytest.approx([10.5], abs=0.5)


def test_a_folder_takes_every_picture_and_names_the_rest(tmp_path, caplog):
    for name, kind in [
        ("1.webp", None),
        ("2.pgm", None),
        ("3.gif", None),
        ("4.jp2", None),
        ("5", "PNG"),
        ("6.001", "TIFF"),
    ]:
        Image.new("L", (8, 8), int(name[0])).save(tmp_path / name, kind, lossless=True)
    for name in ("7.dcm", "film.mp4", "2.txt", "3.gif.aux.xml", ".hidden"):
        (tmp_path / name).touch()
    assert [pixels[0, 0] for pixels in io.frames(tmp_path)] == [1, 2, 3, 4, 5, 6]
    assert caplog.messages == [f"{tmp_path}: left out 7.dcm, film.mp4"]


@pytest.mark.parametrize(
    "names",
    [
        "f1 F2 f10 f100",
        "t0 t0.125 t0.25 t0.5 t1 t1.75 t10.0",
        "t0.05 t0.10 t0.15 t1.00",
        "v1.1 v1.2 v1.9 v1.10 v2.1",
        "frame.5 frame.15 frame.25",
        "frame-1 frame-2 frame-10",
        "z-10 z-2 z0 z1 z10",
        "z_-1.5 z_-1.25 z_0.0 z_0.25",
        "2021-9-30 2021-10-1 2021-10-02",
        "1617000000.123456788 1617000000.123456789 1617000000.5",
        "t0 t5e-05 t0.0001 t2.5e-03 t1",
        "a a_2 a_10 b",
    ],
)
def test_numeric_order(tmp_path, names):
    for name in names.split():
        (tmp_path / f"{name}.png").touch()
    assert [file.stem for file in io.list_images(tmp_path)] == names.split()
