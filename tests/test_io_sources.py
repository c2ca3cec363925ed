import os
import struct
import sys
import tracemalloc
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from dimtarget import io

FORMATS = Path(__file__).resolve().parents[2] / "shared" / "data" / "formats"
needs_formats = pytest.mark.skipif(not FORMATS.is_dir(), reason="the sample files are absent")
STACK = np.random.default_rng(0).integers(1, 65535, (3, 50, 70), np.uint16)
CUBE = np.moveaxis(STACK, 0, -1)


def tiff(**options):
    return lambda path, stack: tifffile.imwrite(path, stack, photometric="minisblack", **options)


def folder(path, stack):
    path.mkdir()
    for number, frame in zip((2, 10, 100), stack, strict=True):
        Image.fromarray(frame).save(path / f"f{number}.png")
    (path / "preview.mp4").touch()


def envi(path, cube, interleave="bsq", extra=""):
    cube.transpose({"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}[interleave]).astype(">u2").tofile(
        path
    )
    path.with_suffix(".hdr").write_text(
        "ENVI\nlines = {}\nsamples = {}\nBands = {}\n".format(*cube.shape)
        + f"data type = 12\nbyte order = 1\ninterleave = {interleave}\n{extra}"
    )


STACKS = [
    ("a.npy", np.save),
    ("a.npy", lambda path, stack: np.save(path, np.asfortranarray(stack, ">u2"))),
    ("a.fits", fits.writeto),
    ("a.fits", lambda path, stack: fits.writeto(path, stack[None])),
    ("a.fits.gz", fits.writeto),
    ("a.fits.fz", lambda path, stack: fits.CompImageHDU(stack).writeto(path)),
    ("a.tif", tiff(byteorder=">")),
    ("a.tif", tiff(compression="lzw", rowsperstrip=7)),
    ("a.tif", tiff(compression="zlib", tile=(16, 32))),
    ("a.tif", tiff(tile=(16, 16))),
    ("a", folder),
]


@pytest.mark.parametrize(("name", "save"), STACKS)
def test_frames_starts_and_windows(tmp_path, name, save):
    save(tmp_path / name, STACK)
    assert_array_equal(np.stack(list(io.frames(tmp_path / name))), STACK, strict=True)
    assert io.image_name(name) == "a"
    rng = np.random.default_rng(1)
    with io.open_source(tmp_path / name) as source:
        assert (source.count, source.shape, source.is_clip) == (3, (50, 70), name != "a")
        assert [(f.index, f.time, f.channel_axis) for f in source.frames(2, 9)] == [(2, None, None)]
        for top, left, height, width in rng.integers(1, 49, (10, 4)):
            window = np.s_[top : top + height, left : left + width]
            assert_array_equal(source.read(1, window=window).pixels, STACK[1][window], strict=True)
        with pytest.raises(io.ReadError, match="no frame 3"):
            source.read(3)
        with pytest.raises(io.ReadError, match="a window needs"):
            source.read(window=np.s_[60:70, :])


@pytest.mark.parametrize("options", [{}, {"tile": (16, 16), "compression": "zlib"}])
@pytest.mark.parametrize("layout", ["contig", "separate"])
def test_window_of_colour_tiff(tmp_path, layout, options):
    stored = CUBE if layout == "contig" else STACK
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", planarconfig=layout, **options)
    with io.open_source(tmp_path / "a.tif") as source:
        assert_array_equal(source.read(window=np.s_[15:40, 30:]).pixels, CUBE[15:40, 30:])


def test_imagej_channels_are_bands(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([STACK] * 2), imagej=True, metadata={"axes": "TCYX"})
    assert_array_equal(list(io.frames(tmp_path / "a.tif")), [CUBE] * 2)


@pytest.mark.parametrize("name", ["a.npy", "a.tif", "a.fits"])
def test_mosaic_is_read_by_window_only(tmp_path, name):
    path, side = tmp_path / name, 20_000  # sparse on disk
    if name == "a.npy":
        np.lib.format.open_memmap(path, "w+", "u1", (side, side))[-1, -1] = 7
    elif name == "a.tif":
        tifffile.memmap(path, shape=(side, side), dtype="u1")[-1, -1] = 7
    else:
        fits.Header({"SIMPLE": True, "BITPIX": 8, "NAXIS": 2, "NAXIS1": side, "NAXIS2": side}).tofile(path)
        with path.open("r+b") as file:
            file.seek(2880 + side**2 - 1)
            file.write(b"\7" + bytes(-(side**2) % 2880))
    with io.open_source(path) as source:
        tracemalloc.start()
        corner = source.read(window=np.s_[-100:, -100:]).pixels
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert (corner.shape, corner[-1, -1], corner.sum()) == ((100, 100), 7, 7)
        assert peak < 2**22
        with pytest.raises(io.ReadError, match="exceed the limit"):
            source.read()


def forge(path):
    """A small file whose header claims an enormous image."""
    if path.suffix == ".npy":
        with path.open("wb") as file:
            header = {"descr": "<u2", "fortran_order": False, "shape": (10**6, 10**6)}
            np.lib.format.write_array_header_1_0(file, header)
    elif ".fits" in path.suffixes:
        packed = path.suffix == ".fz"
        (fits.CompImageHDU if packed else fits.PrimaryHDU)(STACK[0]).writeto(path)
        data = path.read_bytes()
        for key in (b"NAXIS1", b"NAXIS2"):
            at = data.index(b"Z" + key if packed else key) + 10
            data = data[:at] + b"%20d" % 10**6 + data[at + 20 :]
        path.write_bytes(data)
    elif path.suffix == ".img":
        envi(path, CUBE, extra="lines = 1000000000")
    elif path.suffix == ".tif":
        tifffile.imwrite(path, STACK[0], compression="zlib", tile=(16, 16))
        with tifffile.TiffFile(path, mode="r+") as file:
            for tag in ("Width", "Length"):
                file.pages[0].tags[path.stem + tag].overwrite(2**20)
    else:
        Image.new("L", (8, 8)).save(path)
        data = bytearray(path.read_bytes())
        at, layout = (18, "<ii") if path.suffix == ".bmp" else (data.index(b"\xff\xc0") + 5, ">HH")
        struct.pack_into(layout, data, at, 60_000, 60_000)
        path.write_bytes(data)


@pytest.mark.parametrize(
    "name", ["a.npy", "a.fits", "a.fits.fz", "a.img", "Image.tif", "Tile.tif", "a.bmp", "a.jpg"]
)
def test_enormous_header_is_refused_on_opening(tmp_path, name):
    forge(tmp_path / name)
    with pytest.raises(io.ReadError, match=rf"{name}.*(declares|exceeds? (the )?limit)"):
        io.open_source(tmp_path / name)


@pytest.mark.parametrize(("name", "save"), [("a.npy", np.save), ("a.fits", fits.writeto)])
def test_bands_of_an_array_need_their_axis(tmp_path, name, save):
    save(tmp_path / name, CUBE)
    with pytest.raises(io.ReadError, match="channel_axis"):
        io.open_source(tmp_path / name)
    assert_array_equal(io.read_still(tmp_path / name, channel_axis=-1).pixels, CUBE)
    assert_array_equal(io.read_still(tmp_path / name, channel_axis=0).pixels, np.moveaxis(CUBE, 0, -1))


@pytest.mark.parametrize(
    "array", [np.zeros(5), np.zeros((5, 5), complex), np.full((2, 2), None), np.zeros((0, 5))]
)
def test_array_that_is_no_image(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(io.ReadError, match=r"shape|integers or floats|numbers"):
        io.open_source(tmp_path / "a.npy")


@pytest.mark.parametrize("shape", [(100, 120, 20), (100, 100, 189), (128, 160, 100), (610, 340, 103)])
@pytest.mark.parametrize(("name", "save"), [("a.npy", np.save), ("a.fits", fits.writeto), ("a.tif", tiff())])
def test_a_cube_of_many_bands_is_not_taken_for_a_clip(tmp_path, name, save, shape):
    save(tmp_path / name, np.zeros(shape, np.uint8))
    with pytest.raises(io.ReadError, match=r"a cube or a clip.*channel_axis.*--clip"):
        io.open_source(tmp_path / name)
    with io.open_source(tmp_path / name, stack=True) as source:
        assert (source.count, source.shape) == (shape[0], shape[1:])


@pytest.mark.parametrize("shape", [(80, 100, 175), (20, 96, 128), (900, 64, 64)])
@pytest.mark.parametrize("stack", [False, True])
def test_a_shape_that_suits_both_is_a_clip_with_a_note(tmp_path, caplog, shape, stack):
    np.save(tmp_path / "a.npy", np.zeros(shape, np.uint8))
    assert len(list(io.frames(tmp_path / "a.npy", stack=stack))) == shape[0]
    assert ("channel_axis" in caplog.text) != stack


def test_a_last_axis_of_one_is_one_band(tmp_path):
    np.save(tmp_path / "a.npy", STACK[0, ..., None])
    assert_array_equal(io.read_still(tmp_path / "a.npy").pixels, STACK[0], strict=True)


def test_colour_in_one_page_of_a_stack(tmp_path, monkeypatch):
    stack = np.stack([np.dstack([STACK[0]] * 3)] * 9)
    stack[2] = CUBE
    tifffile.imwrite(path := tmp_path / "a.tif", stack, photometric="rgb")
    assert_array_equal(list(io.frames(path)), stack)
    monkeypatch.setattr("dimtarget.io._source.SHORT_CLIP", 0)
    with pytest.raises(io.ReadError, match=r"colour appears in frame 2.*channel_axis=-1"):
        list(io.frames(path))
    assert_array_equal(list(io.frames(path, channel_axis=-1)), stack)


def test_grey_pages_stored_as_colour_are_decoded_once(tmp_path, monkeypatch):
    tifffile.imwrite(path := tmp_path / "a.tif", np.stack([STACK] * 3, -1), photometric="rgb")
    decoded, decode = [], tifffile.TiffPage.asarray
    monkeypatch.setattr(
        tifffile.TiffPage, "asarray", lambda x, **more: decoded.append(x) or decode(x, **more)
    )
    assert_array_equal(list(io.frames(path)), STACK, strict=True)
    assert len(decoded) <= len(STACK) + 1  # the first is what prompts the look


def test_black_frame_of_a_colour_stack_keeps_its_bands(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([0 * CUBE, CUBE]), photometric="rgb")
    assert [frame.shape for frame in io.frames(tmp_path / "a.tif")] == [CUBE.shape] * 2


def test_fits_extension_and_variance(tmp_path):
    path, variance = tmp_path / "a.fits", np.ones((50, 70), "f4")
    variance[1, 2], variance[3, 4] = 0, np.nan
    images = map(
        fits.ImageHDU, (STACK[0], STACK[1], variance, variance[:5]), [None] * 4, ("SCI", "B", "VAR", "CUT")
    )
    fits.HDUList([fits.PrimaryHDU(), *images]).writeto(path)
    fits.writeto(tmp_path / "v.fits", variance)
    for extension, expected in ((None, 0), ("b", 1), (2, 1)):
        assert_array_equal(io.read_still(path, extension=extension).pixels, STACK[expected])
    for name in ("var", 3, tmp_path / "v.fits"):
        frame = io.read_still(path, variance=name)
        assert_array_equal(frame.variance, variance)
        assert np.argwhere(frame.mask).tolist() == [[1, 2], [3, 4]]
    for options, message in (
        ({"extension": 0}, r"the images are 1 \(SCI\), 2 \(B\)"),
        ({"variance": "CUT"}, "variance map has shape"),
        ({"variance": "absent"}, "neither an extension nor a file"),
    ):
        with pytest.raises(io.ReadError, match=message):
            io.open_source(path, **options)


@pytest.mark.parametrize(("dtype", "stored"), [("u2", 5 - 32768), ("i2", 5)])
def test_fits_blank_is_no_data(tmp_path, dtype, stored):
    fits.writeto(tmp_path / "a.fits", np.array([[1, 5], [2, 3]], dtype), fits.Header({"BLANK": stored}))
    frame = io.read_still(tmp_path / "a.fits")
    assert np.argwhere(np.isnan(frame.pixels) if frame.mask is None else frame.mask).tolist() == [[0, 1]]


@pytest.mark.parametrize("data", [STACK, STACK[0]])
def test_sky_coordinates_follow_the_tangent_plane(tmp_path, data):
    header = {"CTYPE1": "RA---TAN", "CRVAL1": 30, "CRPIX1": 11, "CDELT1": -0.01}
    header |= {"CTYPE2": "DEC--TAN", "CRVAL2": 0, "CRPIX2": 21, "CDELT2": 0.01}
    fits.writeto(tmp_path / "a.fits", data, fits.Header(header))
    found = np.array([(20, 10), (20, 60), (45, 10)], [("row", "f4"), ("col", "f4")])
    with io.open_source(tmp_path / "a.fits") as source:
        table = source.add_sky(found)
        assert source.add_sky(found[:0]).dtype == table.dtype
    across, up = np.degrees(np.arctan(np.radians([0.5, 0.25])))
    assert_allclose(table.tolist(), [(20, 10, 30, 0), (20, 60, 30 - across, 0), (45, 10, 30, up)], atol=1e-9)


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize("name", ["a.img", "a.hdr"])
def test_envi(tmp_path, interleave, name):
    cube = CUBE.copy()
    cube[0, 0, 0], cube[4, 5] = 0x4949, 9  # the file starts as a TIFF does
    envi(tmp_path / "a.img", cube, interleave, "data ignore value = 9")
    frame = io.read_still(tmp_path / name)
    assert_array_equal(frame.pixels, cube, strict=True)
    assert np.argwhere(frame.mask).tolist() == [[4, 5]]


@pytest.mark.parametrize(("extra", "module"), [("fits", "astropy.io"), ("envi", "spectral.io")])
def test_missing_extra_gives_the_command(tmp_path, monkeypatch, extra, module):
    (tmp_path / "a").write_text("SIMPLE" if extra == "fits" else "ENVI")
    monkeypatch.delitem(sys.modules, f"dimtarget.io._{extra}", raising=False)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf'pip install "\.\[{extra}\]"'):
        io.open_source(tmp_path / "a")


def test_raw_frames_arrive_before_the_pipe_closes():
    out, into = os.pipe()
    with os.fdopen(out, "rb", buffering=0) as reader, os.fdopen(into, "wb", buffering=0) as writer:
        frames = io.read_raw(reader, shape=(5, 7), dtype=">u2")
        for index, pixels in enumerate(STACK[:, :5, :7]):
            writer.write(pixels.astype(">u2").tobytes())
            frame = next(frames)
            assert frame.index == index
            assert_array_equal(frame.pixels, pixels, strict=True)
        writer.write(b"abc")
        writer.close()
        with pytest.raises(io.ReadError, match="3 bytes into frame 3"):
            next(frames)


@pytest.mark.parametrize(("shape", "message"), [((5,), "shape"), ((0, 5), "shape"), ((10**6,) * 2, "limit")])
def test_bad_raw_shape(shape, message):
    with pytest.raises(ValueError, match=message):
        next(io.read_raw(BytesIO(), shape=shape, dtype="u1"))


@needs_formats
def test_fits_and_envi_of_other_programs_agree_with_their_bytes():
    data = (FORMATS / "star-field.fits").read_bytes()
    start = -(-data.index(b"END" + b" " * 77) // 2880) * 2880
    counts = np.frombuffer(data, ">i2", 256**2, start).reshape(256, 256)
    found = np.zeros(1, [("row", "f4"), ("col", "f4")])
    with io.open_source(FORMATS / "star-field.fits") as source:
        assert_allclose(source.read().pixels, counts * 2.92273835509 + 3713.66692596, atol=0.02)
        assert source.add_sky(found) is found
    cube = np.fromfile(FORMATS / "aviris", "<f4").reshape(10, 425, 10).swapaxes(1, 2)
    for name in ("aviris", "aviris.hdr"):
        assert_array_equal(io.read_still(FORMATS / name).pixels, cube, strict=True)
