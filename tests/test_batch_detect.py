import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
from astropy.io import fits
from distributed import Client, LocalCluster
from spectral.io import envi

import dimtarget as dt
from command_line import command_line
from dimtarget import batch
from planting import assert_exactly, noise, plant


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for seed in range(16):
        np.save(folder / f"{seed}.npy", dt.fields.Scene((128, 160), targets=4, seed=seed).clip(10).images)
    return folder


def assert_same(tables, expected):
    assert list(tables) == list(expected) and all(map(len, expected.values()))
    for name, table in tables.items():
        np.testing.assert_array_equal(table, expected[name])


def test_files_on_dask_give_exactly_the_serial_rows(files, client):
    expected = {str(path): dt.detect(np.load(path), pfa=1e-5) for path in dt.io.list_images(files)}
    assert_same(batch.detect_files(files, pfa=1e-5), expected)
    assert_same(batch.detect_files(files, pfa=1e-5, executor=client), expected)


def test_a_killed_worker_loses_and_doubles_no_row(files, client, tmp_path):
    victim, write = min(client.run(os.getpid).values()), batch._journal.Journal.write
    written = []

    def write_and_kill(journal, name, result):
        written.append(name)
        if len(written) == 3:
            os.kill(victim, signal.SIGKILL)
        write(journal, name, result)

    with mock.patch.object(batch._journal.Journal, "write", write_and_kill):
        tables = batch.detect_files(files, executor=client, journal=tmp_path / "journal")
    assert_same(tables, batch.detect_files(files))
    assert len(written) == len(set(written)) == 16
    client.wait_for_workers(2, timeout=30)
    assert victim not in client.run(os.getpid).values()


def test_the_command_line_uses_a_scheduler(files, client, capsys):
    cli, line = command_line(capsys), f"detect {files / '0.npy'} {files / '1.npy'}"
    with mock.patch.object(batch._search, "Detector", side_effect=AssertionError("searched here")):
        remote = cli(f"{line} --scheduler {client.scheduler.address}")
    assert remote == cli(line)


@pytest.mark.parametrize(("scheme", "message"), [("tcp", "Timed out"), ("tpc", "looks like tcp://")])
def test_an_absent_scheduler_gives_one_line(files, capsys, monkeypatch, scheme, message):
    monkeypatch.setattr(batch._executors, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        run = command_line(capsys)(f"detect {files} --scheduler {scheme}://127.0.0.1:{deaf.getsockname()[1]}")
    (error,) = run.err.splitlines()
    assert run.status == 1 and message in error


def test_a_journal_is_reused_only_for_the_same_options(files, tmp_path):
    paths, journal = dt.io.list_images(files)[:3], tmp_path / "journal"
    predictor = dt.predictors.TileLeastSquares
    with mock.patch.object(batch._search, "Detector", wraps=dt.Detector) as detector:
        first = batch.detect_files(paths, journal=journal, pfa=1e-5, predictor=predictor())
        assert_same(
            batch.detect_files(paths, predictor=predictor(), threads=1, pfa=1e-5, journal=journal), first
        )
        assert detector.call_count == 3
        batch.detect_files(paths, journal=journal, pfa=1e-5, predictor=predictor(radius=1))
        assert detector.call_count == 6


def test_a_bad_file_is_named(files, client, tmp_path):
    (bad := tmp_path / "bad.npy").write_bytes((files / "0.npy").read_bytes()[:500])
    for executor in (None, client):
        with pytest.raises(ValueError, match=r"bad\.npy: cannot be read"):
            batch.detect_files([files / "0.npy", bad], executor=executor)


def hits(found, truth, frames):
    """For each true target in each frame, whether it is found."""
    return (
        dt.evaluate(*([x[x["frame"] == n] for n in range(frames)] for x in (found, truth))).target_scores > 0
    )


def test_a_cut_clip_agrees_with_the_whole(client, tmp_path):
    clip = dt.fields.Scene((160, 200), targets=8, pan=(0, 0.3), seed=1).clip(240)
    np.save(tmp_path / "clip.npy", clip.images)
    whole, cut = dt.detect(clip.images), batch.detect_clip(tmp_path / "clip.npy", chunk=60, executor=client)
    in_whole, in_cut = hits(whole, clip.truth, 240), hits(cut, clip.truth, 240)
    assert in_whole.sum() > 500 and (in_whole == in_cut).mean() >= 0.99
    assert (np.diff(cut["frame"]) >= 0).all() and len(cut) == pytest.approx(len(whole), rel=0.02)
    np.testing.assert_array_equal(cut, batch.detect_clip(tmp_path / "clip.npy", chunk=60))

    def across_seams(found):
        """A target that leaves the frame just at a seam may have a last row on either side of it."""
        first, last = (dt.track_table(found)[name] for name in ("first_frame", "last_frame"))
        return [((first < seam) & (last >= seam + 3)).sum() for seam in (60, 120, 180)]

    assert across_seams(cut) == across_seams(whole) and sum(across_seams(whole)) >= 8


def test_a_mosaic_has_each_target_once_also_on_the_seams(client, tmp_path):
    from scipy.ndimage import gaussian_filter

    points = np.zeros((700, 900))
    points[31::32, 31::32] = points[32::32, 32::32] = 200  # pairs that straddle the seams' corners
    points[0, 48::64] = 400
    image = np.random.default_rng(0).normal(1000, 3, points.shape) + gaussian_filter(points, 1.2)
    header = fits.Header({"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CDELT1": 1e-4, "CDELT2": 1e-4})
    header.update(CRVAL1=30, CRVAL2=0, CRPIX1=1, CRPIX2=1)
    fits.writeto(path := tmp_path / "mosaic.fits", image, header)
    mask = np.zeros(image.shape, bool)
    mask[300:400, 400:600] = True
    (whole,) = batch.detect_files(path, mask=mask).values()
    tiled = batch.detect_mosaic(path, tile=256, mask=mask, executor=client)

    assert len(whole) > 500 and (np.diff(tiled["score"]) <= 0).all()
    distance = np.hypot(*(tiled[axis][:, None] - whole[axis] for axis in ("row", "col")))
    assert (distance < 1).sum(axis=0).max() == 1
    assert min((distance.min(axis=axis) < 0.2).mean() for axis in (0, 1)) >= 0.99
    np.testing.assert_allclose(
        np.median(abs(tiled["dec"] - whole["dec"][distance.argmin(axis=1)])), 0, atol=1e-5
    )


def test_tiles_count_each_pixel_once(tmp_path, capsys):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(size=(300, 500)))
    run = command_line(capsys)(f"detect {tmp_path / 'a.npy'} --tile 128 --false-per-frame 0.15")
    assert "in 1 frame." in run.err and "Expected false: 0.15, from 150,000 valid pixels" in run.err


def test_ctrl_c_does_not_wait_for_running_tasks():
    release = threading.Event()

    def interrupt_and_wait():
        time.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return release.wait(10)

    queued = mock.Mock()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyboardInterrupt):
            batch.run({"running": interrupt_and_wait, "queued": queued}, executor=pool)
        release.set()
    signal.signal(signal.SIGINT, handler)
    queued.assert_not_called()


@pytest.mark.parametrize(("given", "options"), [("cubes/0.hdr", {}), ("cubes", {"clip": True})])
def test_a_journal_notices_new_data_behind_a_header(tmp_path, given, options):
    (tmp_path / "cubes").mkdir()
    for number in range(2):
        envi.save_image(str(tmp_path / f"cubes/{number}.hdr"), np.zeros((80, 80, 1), "f4"), interleave="bip")
    for place in (20, 20), (60, 50):
        time.sleep(0.02)  # a file system's clock moves in ticks
        plant(noise((80, 80)), [place], 40).astype("f4").tofile(tmp_path / "cubes/0.img")
        (found,) = batch.detect_files(tmp_path / given, journal=tmp_path / "journal", **options).values()
        assert_exactly(found, [place])


def test_a_journal_notices_a_new_mask_that_tiles_read_in_parts(tmp_path):
    np.save(path := tmp_path / "a.npy", plant(noise(), [(30, 30), (100, 150)], 40))
    for hidden, left in (np.s_[:60], (100, 150)), (np.s_[60:], (30, 30)):
        mask = np.zeros(noise().shape, np.uint8)
        mask[hidden] = 1
        time.sleep(0.02)
        np.save(tmp_path / "mask.npy", mask)
        found = batch.detect_mosaic(path, tile=128, mask=tmp_path / "mask.npy", journal=tmp_path / "journal")
        assert_exactly(found, [left])
