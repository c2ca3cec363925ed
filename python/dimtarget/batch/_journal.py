"""The file that keeps finished results: an SQLite table of task names, fingerprints and pickles."""

import dataclasses
import hashlib
import io
import pickle
import sqlite3
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from dimtarget._core import __version__
from dimtarget.io._paths import StrPath

T = TypeVar("T")

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"DimT")
_NUMPY_BUILDERS = {"_frombuffer", "_reconstruct", "dtype", "ndarray", "scalar"}


class Journal:
    """Without a database, it keeps nothing."""

    def __init__(self, database: sqlite3.Connection | None) -> None:
        self._database = database
        self._fingerprints: dict[str, bytes] = {}

    def unfinished(self, tasks: Mapping[str, T]) -> dict[str, T]:
        """The tasks that have no result here, or only one from other arguments."""
        if self._database is None:
            return dict(tasks)
        self._fingerprints = marks = {name: _fingerprint(task) for name, task in tasks.items()}
        return {
            name: task for name, task in tasks.items() if self._select("fingerprint", name) != marks[name]
        }

    def read(self, name: str) -> Any:
        return _DataUnpickler(io.BytesIO(self._select("result", name))).load()

    def write(self, name: str, result: object) -> None:
        if self._database is None:
            return
        content = pickle.dumps(result)
        _DataUnpickler(io.BytesIO(content)).load()  # refuse now what could not be resumed later
        row = ascii(name), self._fingerprints[name], content
        self._database.execute("REPLACE INTO results VALUES (?, ?, ?)", row)

    def _select(self, column: str, name: str) -> Any:
        assert self._database
        row = self._database.execute(f"SELECT {column} FROM results WHERE name = ?", [ascii(name)]).fetchone()
        return row and row[0]


@contextmanager
def open_journal(path: StrPath | None) -> Iterator[Journal]:
    if path is None:
        yield Journal(None)
        return
    path = Path(path)
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: the folder {path.parent} does not exist")
    try:
        with closing(sqlite3.connect(path.absolute(), timeout=0, isolation_level=None)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")  # two runs must not share a journal
            _prepare(database, path)
            yield Journal(database)
    except (sqlite3.Error, pickle.UnpicklingError) as error:
        raise OSError(f"cannot use the journal {path}: {error}") from error


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    if not path.stat().st_size or not database.execute("PRAGMA page_count").fetchone()[0]:
        database.executescript(
            f"BEGIN; PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
            "CREATE TABLE results (name TEXT PRIMARY KEY, fingerprint BLOB, result BLOB); COMMIT"
        )
    owner, version = database.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    if (owner, version) != (_APPLICATION_ID, FORMAT_VERSION):
        raise ValueError(f"{path} is not a journal of format {FORMAT_VERSION}; delete it or name another")
    # A write-ahead log survives a crash without waiting for the disk after each result.
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")


def _fingerprint(task: object) -> bytes:
    """A digest of the task's function and arguments, the files that they name, and the package's version."""
    content = io.BytesIO()
    pickler = _StampingPickler(content, protocol=5)
    pickler.fast = True  # no memo, so equal values give equal bytes whether or not they are one object
    try:
        pickler.dump((__version__, task))
    except (pickle.PicklingError, AttributeError) as error:
        raise TypeError(
            f"a journal needs tasks that pickle, such as functools.partial gives: {error}"
        ) from None
    return hashlib.sha256(content.getbuffer()).digest()


@dataclasses.dataclass(frozen=True)
class Incidental:
    """An argument that has no effect on the result, and so none on the fingerprint."""

    value: Any


class _StampingPickler(pickle.Pickler):
    def persistent_id(self, value: object) -> object:
        if isinstance(value, Incidental):
            return "incidental"
        if not isinstance(value, Path):
            return None
        files = sorted(value.iterdir()) if value.is_dir() else [value]
        visible = (file for file in files if file.is_file() and (file is value or file.name[0] != "."))
        return str(value), [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in visible]


class _DataUnpickler(pickle.Unpickler):
    """Builds only data, so that opening someone else's journal runs none of their code."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in _NUMPY_BUILDERS:
            return super().find_class(module, name)
        kind = getattr(sys.modules.get(module), name, None)
        if isinstance(kind, type) and (dataclasses.is_dataclass(kind) or issubclass(kind, tuple)):
            return kind
        raise pickle.UnpicklingError(
            f"it keeps numbers, text, arrays, containers, dataclasses and named tuples, not {module}.{name}"
        )
