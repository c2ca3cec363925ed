import os
import shutil
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import dimtarget as dt
from dimtarget import batch


def logged(log, value):
    with Path(log).open("a") as stream:
        stream.write(f"{value}\n")
    return np.full(2, 1 / value)


def tasks_of(log, values):
    return {f"task {i}": partial(logged, str(log), value) for i, value in enumerate(values)}


def late(seconds):
    time.sleep(seconds)
    return seconds


def test_results_come_in_the_order_of_the_tasks():
    tasks = {str(seconds): partial(late, seconds) for seconds in (0.1, 0.0, 0.05)}
    with ThreadPoolExecutor(3) as threads, batch.workers(2) as processes:
        for executor in (None, threads, processes):
            assert list(batch.run(tasks, executor=executor).items()) == [(n, float(n)) for n in tasks]


def test_a_journal_resumes_and_reruns_what_changed(tmp_path):
    log, journal = tmp_path / "log", tmp_path / "journal"
    with pytest.raises(ZeroDivisionError):
        batch.run(tasks_of(log, [1, 2, 0, 8]), journal=journal)
    results = batch.run(tasks_of(log, [1, 5, 4, 8]), journal=journal)
    assert [x[0] for x in results.values()] == [1, 0.2, 0.25, 0.125]
    assert log.read_text().split() == ["1", "2", "0", "5", "4", "8"]


def test_a_changed_file_is_read_again(tmp_path):
    file = tmp_path / "input"
    for text in ("old", "newer"):
        file.write_text(text)
        assert batch.run({"a": partial(Path.read_text, file)}, journal=tmp_path / "journal") == {"a": text}


def test_results_that_finish_early_are_kept(tmp_path):
    log, journal = tmp_path / "log", tmp_path / "journal"
    quick = tasks_of(log, [1, 2])
    with ThreadPoolExecutor(2) as threads:
        tasks = {"slow": partial(late, 0.2), **quick}
        with closing(batch.stream(tasks, executor=threads, journal=journal)) as results:
            next(results)
    batch.run(quick, journal=journal)
    assert log.read_text().split() == ["1", "2"]


def test_a_dead_worker_is_an_error():
    with batch.workers(1) as pool, pytest.raises(ChildProcessError, match="a worker died"):
        batch.run({"fatal": partial(signal.raise_signal, signal.SIGKILL)}, executor=pool)


def test_other_files_are_not_taken_for_a_journal(tmp_path):
    (text := tmp_path / "notes").write_text("notes\n" * 100)
    with closing(sqlite3.connect(other := tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE things (name)")
    for path in (text, other):
        before = path.read_bytes()
        with pytest.raises((OSError, ValueError), match="journal"):
            batch.run({"a": int}, journal=path)
        assert path.read_bytes() == before


def test_two_runs_cannot_share_a_journal(tmp_path):
    with closing(batch.stream({"a": int, "b": int}, journal=tmp_path / "journal")) as first:
        next(first)
        with pytest.raises(OSError, match="locked"):
            batch.run({"a": int}, journal=tmp_path / "journal")


def test_a_journal_keeps_only_data(tmp_path):
    with pytest.raises(OSError, match=r"not posix\.getpid"):
        batch.run({"a": partial(dict, call=os.getpid)}, journal=tmp_path / "journal")


def test_format_1_is_read(tmp_path):
    journal = shutil.copy(Path(__file__).parent / "fixtures" / "journal-v1.sqlite", tmp_path)
    for _ in range(2):  # the first opening upgrades it
        assert batch.run({"four": partial(list, range(4))}, journal=journal) == {"four": [0, 1, 2, 3]}
        with batch._journal.open_journal(Path(journal)) as kept:
            assert kept.read("three") == [0, 1, 2]


def test_a_change_that_keeps_size_and_time_is_noticed(tmp_path):
    (file := tmp_path / "in" / "deep" / "input").parent.mkdir(parents=True)
    for text in ("old", "new"):
        draft = tmp_path / "draft"
        draft.write_text(text)
        os.utime(draft, (0, 0))
        time.sleep(0.02)  # a file system's clock moves in ticks
        draft.replace(file)
        task = partial(read_below, tmp_path / "in", "deep/input")
        assert batch.run({"a": task}, journal=tmp_path / "journal") == {"a": text}


def read_below(folder, name):
    return (folder / name).read_text()


def test_a_journal_may_lie_in_an_input_folder(tmp_path):
    (folder := tmp_path / "in").mkdir()
    task = partial(logged_with, folder, str(tmp_path / "log"))
    for _ in range(2):
        batch.run({"a": task}, journal=folder / "journal")
    assert (tmp_path / "log").read_text() == "1\n"


def logged_with(_, log):
    return logged(log, 1)


def test_a_damaged_result_is_worked_out_again(tmp_path):
    log, journal = tmp_path / "log", tmp_path / "journal"
    batch.run(tasks_of(log, [1, 3, 4]), journal=journal)
    third, half = np.float64(1 / 3).tobytes(), np.float64(1 / 2).tobytes()
    journal.write_bytes(journal.read_bytes().replace(third, half))
    assert batch.run(tasks_of(log, [1, 3, 4]), journal=journal)["task 1"].tolist() == [1 / 3] * 2
    assert log.read_text().split() == ["1", "3", "4", "3"]


def test_no_damage_gives_a_wrong_result(tmp_path):
    tasks = {f"task {n}": partial(list, range(n, n + 50)) for n in range(20)}
    right = batch.run(tasks, journal=tmp_path / "whole")
    whole, rng, outcomes = (tmp_path / "whole").read_bytes(), np.random.default_rng(0), set()
    for trial, place in enumerate(rng.choice(np.flatnonzero(np.frombuffer(whole, np.uint8)), 300)):
        damaged = bytearray(whole if trial % 10 else whole[: place + 1])
        damaged[place] ^= 1 << int(rng.integers(8))
        (journal := tmp_path / f"{trial}.journal").write_bytes(damaged)
        try:
            outcomes.add(batch.run(tasks, journal=journal) == right)
        except (OSError, ValueError) as error:
            outcomes.add(journal.name in str(error) and "refused")
    assert outcomes == {True, "refused"}


def test_results_of_an_earlier_release_are_worked_out_again(tmp_path):
    journal = shutil.copy(Path(__file__).parent / "fixtures" / "journal-v1.sqlite", tmp_path)
    with batch._journal.open_journal(Path(journal)) as kept:
        assert list(kept.unfinished({"three": partial(list, range(3))})) == ["three"]


def test_results_of_another_engine_or_shipped_model_are_worked_out_again(tmp_path, monkeypatch):
    log, core = tmp_path / "log", tmp_path / "core"
    monkeypatch.setattr(dt._core, "__file__", str(core))
    monkeypatch.setattr(batch._journal, "_build", batch._journal._build.__wrapped__)
    for build, runs in (b"one", 1), (b"one", 1), (b"two", 2):
        core.write_bytes(build)
        batch.run(tasks_of(log, [1]), journal=tmp_path / "journal")
        assert len(log.read_text().split()) == runs
