"""What is written comes back, and damage is refused by name. The examples are the same in every run."""

import csv
import tempfile
from contextlib import contextmanager
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from astropy.io import fits
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from dimtarget import io

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
NAMES = st.text(st.sampled_from("\r\n\t ,;\"'=-@a1") | st.characters(codec="utf-8"), min_size=1, max_size=6)
WRITERS = {
    "a.npy": np.save,
    "a.fits": fits.writeto,
    "a.fits.gz": fits.writeto,
    "strips.tif": lambda path, x: tifffile.imwrite(
        path, x, photometric="minisblack", byteorder=">", rowsperstrip=3
    ),
    "tiles.tif": lambda path, x: tifffile.imwrite(
        path, x, photometric="minisblack", tile=(16, 16), compression="zlib"
    ),
}


@contextmanager
def scratch(name):
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder) / name


def spans(size):
    return st.lists(st.integers(0, size), min_size=2, max_size=2, unique=True).map(
        lambda x: slice(*sorted(x))
    )


@seeded
@given(st.sampled_from(list(WRITERS)), st.sampled_from(["u1", "i2", "u2", "i4", "f4", "f8"]), st.data())
def test_any_window_of_any_stack_reads_back(name, dtype, data):
    stack = data.draw(arrays(dtype, st.tuples(st.integers(1, 4), st.integers(1, 40), st.integers(5, 40))))
    index, window = (
        data.draw(st.integers(0, len(stack) - 1)),
        tuple(data.draw(spans(n)) for n in stack.shape[1:]),
    )
    with scratch(name) as path:
        WRITERS[name](path, stack)
        with io.open_source(path, stack=True) as source:
            assert (source.count, *source.shape) == stack.shape
            assert_array_equal(source.read(index, window=window).pixels, stack[index][window], strict=True)


@seeded
@given(st.sampled_from([*WRITERS, "a.png"]), st.floats(0, 1))
def test_a_cut_file_gives_right_frames_and_then_all_of_them_or_an_error(name, share):
    stack = np.random.default_rng(0).integers(0, 60_000, (1 if name == "a.png" else 5, 20, 30), np.uint16)
    with scratch(name) as path:
        WRITERS.get(name, lambda path, x: path.write_bytes(imagecodecs.png_encode(x[0])))(path, stack)
        path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
        frames, error = [], None
        try:
            frames.extend(io.frames(path))
        except io.ReadError as raised:
            error = str(raised)
    assert name in error if error else len(frames) == len(stack)
    assert [frame.tolist() for frame in frames] == stack[: len(frames)].tolist()


@seeded
@given(st.sampled_from(["a.csv", "a.jsonl"]), NAMES, st.data())
def test_any_table_reads_back(name, image, data):
    finite = st.floats(allow_nan=False, allow_infinity=False, width=32)
    row = st.tuples(finite, finite, st.floats(allow_infinity=False), st.integers(-(2**63), 2**63 - 1), NAMES)
    columns = [("row", "f4"), ("col", "f4"), ("flux", "f8"), ("id", "i8"), ("class", "U6")]
    table = np.array(data.draw(st.lists(row, min_size=1, max_size=4)), columns)
    with scratch(name) as path:
        with io.detection_writer(path) as writer:
            writer.write(image, table)
        back = io.read_detections(path)
    assert list(back) == [image]
    for column, _ in columns:
        assert_array_equal(back[image][column], table[column])


@seeded
@given(
    st.lists(st.tuples(*[st.integers(1, 10**8).map(lambda n: n / 100)] * 4), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([("", "."), (",", "."), ("'", "."), ("", ","), (".", ","), (" ", ",")]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_boxes_read_alike_in_any_dialect(boxes, delimiter, marks, line_end, encoding):
    local = str.maketrans(dict(zip(",.", marks, strict=True)))
    with scratch("truth.csv") as path:
        with path.open("w", encoding=encoding, newline="") as file:
            writer = csv.writer(file, delimiter=delimiter, lineterminator=line_end)
            writer.writerow(["image", "row", "col", "height", "width"])
            writer.writerows(["a", *(f"{value:,.2f}".translate(local) for value in box)] for box in boxes)
        assert [target[:4] for target in io.read_truth(path)["a", 0].tolist()] == boxes


@seeded
@given(st.sets(st.integers(-5000, 5000), min_size=2, max_size=8), st.sampled_from([1, 8, 1000]))
def test_a_folder_is_in_the_order_of_its_numbers(numbers, divisor):
    values = sorted(n if divisor == 1 else n / divisor for n in numbers)
    with scratch("") as folder:
        for value in values:
            (folder / f"t_{value}.png").touch()
        assert [float(file.stem[2:]) for file in io.list_images(folder)] == values
