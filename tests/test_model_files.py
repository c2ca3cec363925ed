"""Model files, against a NumPy reader that follows docs/model-files.md."""

import io
import pickle
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

from dimtarget import filters, load
from dimtarget.predictors import RBF, Tree

FIXTURES = Path(__file__).parent / "fixtures"
IMAGE = np.random.default_rng(0).normal(size=(45, 131)).cumsum(axis=1).astype(np.float32)


def seal(kind, fields, version=1):
    checked = struct.pack("<8sII16s", b"\x89DTMOD\r\n", version, len(fields), kind) + fields
    return checked + struct.pack("<I", zlib.crc32(checked))


class Fields(io.BytesIO):
    def take(self, dtype, count=1):
        return np.frombuffer(self.read(np.dtype(dtype).itemsize * count), dtype)

    def count(self):
        return int(self.take("<u4")[0])


def ring_variables(ring):
    window = np.zeros((7, 7, *ring.shape[1:]))
    window[np.pad(np.zeros((3, 3), bool), 2, constant_values=True)] = ring
    first, last, whole = slice(2), slice(5, 7), slice(7)

    def mean(rows, cols):
        return window[rows, cols].mean(axis=(0, 1))

    top, bottom, left, right = mean(first, whole), mean(last, whole), mean(whole, first), mean(whole, last)
    twist = mean(first, first) + mean(last, last) - mean(first, last) - mean(last, first)
    return np.abs([ring.std(axis=0), right - left, bottom - top, top + bottom - left - right, twist])


def evaluate_trees(fields):
    bank = ["centred", "haar", "ring"][fields.count()]
    names = [filters.feature_names(bank)[i] for i in fields.take("<i4", fields.count())]
    features = filters.features(IMAGE, bank=bank, features=names)
    variables = ring_variables(features) if bank == "ring" else np.abs(features)
    total = np.zeros(IMAGE.shape)
    for _ in range(fields.count()):
        leaves = fields.count()
        fields.take("<f8")
        leaf = np.zeros(IMAGE.shape, int)
        for new, (old, variable, threshold) in enumerate(fields.take("<u4,<u4,<f4", leaves - 1), 1):
            leaf[(leaf == old) & (variables[variable] > threshold)] = new
        weights = fields.take("<f4", leaves * (len(names) + 1)).reshape(leaves, -1)[leaf]
        total += weights[..., 0] + np.einsum("rck,krc->rc", weights[..., 1:], features, dtype=float)
    return total


def evaluate_network(fields):
    spread, peak = fields.take("<f4", 2)
    weights, centres = (fields.take("<f4", fields.count()).astype(float) for _ in range(2))
    ring = np.moveaxis(filters.features(IMAGE, bank="ring"), 0, -1)[..., None, :]
    distances = np.square(ring - centres.reshape(-1, 40)).sum(axis=-1)
    return peak + (2 ** (-distances / spread**2) - 1) @ weights


def check_against_numpy(path):
    content = path.read_bytes()
    kind, fields = content[16:32].rstrip(b"\0"), Fields(content[32:-4])
    assert content == seal(kind, fields.getvalue())
    expected = evaluate_network(fields) if kind == b"rbf predictor" else evaluate_trees(fields)
    assert fields.read() == b""
    if kind == b"filter":
        np.testing.assert_allclose(load(path)(IMAGE), expected, atol=1e-3)
    else:
        ring = np.pad(np.zeros((3, 3)), 2, constant_values=1 / 40)
        expected = IMAGE - filters.correlate(IMAGE, ring) - expected
        np.testing.assert_allclose(load(path).residual(IMAGE), expected, atol=1e-3)


@pytest.mark.parametrize("name", ["filter", "tree", "rbf"])
def test_version_1_files_keep_their_meaning(each_simd, name):
    check_against_numpy(FIXTURES / f"{name}-v1.dtm")


@pytest.mark.parametrize(("trees", "leaves"), [(1, 1), (3, 8), (2, 9), (1, 32), (1, 33), (1, 600)])
def test_a_saved_filter_of_any_size_is_what_its_file_says(each_simd, tmp_path, trees, leaves):
    options = {"features": 4, "trees": trees, "leaves": leaves, "min_samples": 3, "stopping": None}
    model = filters.learn(IMAGE, np.sin(IMAGE), ridge=0.01, **options)
    assert model.leaves[-1] == leaves
    model.save(tmp_path / "model.dtm")
    check_against_numpy(tmp_path / "model.dtm")
    loaded = load(tmp_path / "model.dtm")
    np.testing.assert_array_equal(loaded(IMAGE), model(IMAGE))
    assert (loaded.features, loaded.cost, loaded.report) == (model.features, model.cost, None)


@pytest.mark.parametrize("kind", [Tree, RBF])
def test_a_predictor_loads_as_its_own_class(tmp_path, kind):
    predictor = kind.train(IMAGE)
    predictor.save(tmp_path / "ünï.dtm")
    loaded = load(str(tmp_path / "ünï.dtm"))
    assert type(loaded) is kind
    np.testing.assert_array_equal(loaded.residual(IMAGE), predictor.residual(IMAGE))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda good: b"", "is empty"),
        (lambda good: good[:5], "truncated"),
        (lambda good: good[:-1], r"truncated: it has \d+ of \d+ bytes"),
        (lambda good: good + b"\n", "other bytes follow"),
        (lambda good: good[:60] + bytes([good[60] ^ 1]) + good[61:], "checksum is wrong"),
        (lambda good: good.replace(b"\r\n", b"\n"), "not a dimtarget model file"),
        (lambda good: pickle.dumps(IMAGE), "not a dimtarget model file"),
        (lambda good: good + bytes(1 << 26), "larger than the limit of 64 MiB"),
        (lambda good: seal(b"filter", good[32:-4], version=2), "format version 2, newer"),
        (lambda good: seal(b"oracle", b""), "no model of kind 'oracle'"),
        (lambda good: seal(b"\xff", b""), "kind is not text"),
        (lambda good: seal(b"tree predictor", good[32:-4]), "must use the ring bank"),
        (lambda good: seal(b"filter", good[32:-8]), "a field is missing"),
        (lambda good: seal(b"filter", good[32:-8] + struct.pack("<f", np.nan)), "not finite"),
        (lambda good: seal(b"filter", good[32:]), "more fields"),
        (lambda good: seal(b"filter", struct.pack("<II", 0, 2**32 - 1)), "length of a list is 4294967295"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, spoil, message):
    path = tmp_path / "bad.dtm"
    path.write_bytes(spoil((FIXTURES / "filter-v1.dtm").read_bytes()))
    with pytest.raises(ValueError, match=f"bad.dtm: .*{message}"):
        load(path)
