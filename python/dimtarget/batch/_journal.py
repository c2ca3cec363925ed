"""The file that keeps finished results: an SQLite table of names, fingerprints, pickles and checksums."""

import dataclasses
import functools
import hashlib
import io
import pickle
import sqlite3
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from dimtarget import _core
from dimtarget.io import StrPath

T = TypeVar("T")

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"DimT")
_NUMPY_BUILDERS = {"_frombuffer", "_reconstruct", "dtype", "ndarray", "scalar"}

# From each older version to the next; 0 is an empty file.
_UPGRADES = [
    f"PRAGMA application_id = {_APPLICATION_ID};"
    "CREATE TABLE results (name TEXT PRIMARY KEY, fingerprint BLOB, result BLOB)",
    "ALTER TABLE results ADD checksum BLOB; UPDATE results SET checksum = digest(name, fingerprint, result)",
]


class Journal:
    """Without a database, it keeps nothing."""

    def __init__(self, database: sqlite3.Connection | None = None, path: Path = Path()) -> None:
        self._database, self._path = database, path
        self._fingerprints: dict[str, bytes] = {}

    def unfinished(self, tasks: Mapping[str, T]) -> dict[str, T]:
        """The tasks that have no result here, or only a damaged one or one from other arguments."""
        if self._database is None:
            return dict(tasks)
        stamp = functools.cache(functools.partial(_stamp, journal=self._path.resolve()))
        self._fingerprints = marks = {name: _fingerprint(task, stamp) for name, task in tasks.items()}
        return {
            name: task for name, task in tasks.items() if self._intact("fingerprint", name) != marks[name]
        }

    def read(self, name: str) -> Any:
        if (content := self._intact("result", name)) is None:
            raise sqlite3.DatabaseError(f"the result of {name} is damaged")
        return _DataUnpickler(io.BytesIO(content)).load()

    def write(self, name: str, result: object) -> None:
        if self._database is None:
            return
        content = pickle.dumps(result)
        _DataUnpickler(io.BytesIO(content)).load()  # refuse now what could not be resumed later
        row = ascii(name), self._fingerprints[name], content
        self._database.execute("REPLACE INTO results VALUES (?, ?, ?, ?)", (*row, _digest(*row)))

    def _intact(self, column: str, name: str) -> Any:
        """SQLite checks its own structure, but not the values that it stores."""
        assert self._database
        query = f"SELECT {column} FROM results WHERE name = :n AND checksum = digest(:n, fingerprint, result)"
        row = self._database.execute(query, {"n": ascii(name)}).fetchone()
        return row and row[0]


def _digest(name: object, *parts: object) -> bytes:
    digest = hashlib.sha256(str(name).encode())
    for part in parts:
        digest.update(part if isinstance(part, bytes) else b"")  # damage can change a value's type
    return digest.digest()


@contextmanager
def open_journal(path: StrPath | None) -> Iterator[Journal]:
    if path is None:
        yield Journal()
        return
    path = Path(path)
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: the folder {path.parent} does not exist")
    try:
        with closing(sqlite3.connect(path.absolute(), timeout=0, isolation_level=None)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")  # two runs must not share a journal
            database.create_function("digest", 3, _digest)
            _prepare(database, path)
            yield Journal(database, path)
    except (sqlite3.Error, pickle.UnpicklingError) as error:
        is_damage = type(error) is sqlite3.DatabaseError
        advice = "; move or delete it to start again" if is_damage else ""
        raise OSError(f"cannot use the journal {path}: {error}{advice}") from error


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    version = 0
    try:
        if path.stat().st_size and database.execute("PRAGMA page_count").fetchone()[0]:
            query = "SELECT * FROM pragma_application_id, pragma_user_version"
            owner, version = database.execute(query).fetchone()
            if owner != _APPLICATION_ID or not 1 <= version <= FORMAT_VERSION:
                raise ValueError(
                    f"{path} is not a journal of format {FORMAT_VERSION} or older; delete it or name another"
                )
            if database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("it is damaged")
    except UnicodeDecodeError:  # SQLite's own complaint quotes the damaged text
        raise sqlite3.DatabaseError("it is damaged") from None
    if steps := ";".join(_UPGRADES[version:]):
        database.executescript(f"BEGIN; {steps}; PRAGMA user_version = {FORMAT_VERSION}; COMMIT")
    # A write-ahead log survives a crash without waiting for the disk after each result.
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")


def _stamp(path: Path, journal: Path) -> object:
    """What changes when the file does, or any visible file under the folder. Copies can keep their mtime."""
    files = [path]
    if path.is_dir():
        inner = (
            file for file in path.rglob("*") if not any(x[0] == "." for x in file.relative_to(path).parts)
        )
        files = sorted(file for file in inner if not str(file.resolve()).startswith(str(journal)))
    states = ((file.resolve(), file.stat()) for file in files if file.is_file())
    return str(path), [(str(file), x.st_size, x.st_mtime_ns, x.st_ctime_ns) for file, x in states]


@functools.cache
def _build() -> tuple[str, bytes]:
    """What scores depend on besides a task. The compiled core holds the engine and the shipped model."""
    with Path(_core.__file__).open("rb") as core:
        return _core.__version__, hashlib.file_digest(core, "sha256").digest()


def _fingerprint(task: object, stamp: Callable[[Path], object]) -> bytes:
    """A digest of the task's function and arguments, the files that they name, and the package's build."""
    content = io.BytesIO()
    pickler = _StampingPickler(content, stamp)
    pickler.fast = True  # no memo, so equal values give equal bytes whether or not they are one object
    try:
        pickler.dump((_build(), task))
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
    def __init__(self, file: io.BytesIO, stamp: Callable[[Path], object]) -> None:
        super().__init__(file, protocol=5)
        self._stamp = stamp

    def persistent_id(self, value: object) -> object:
        if isinstance(value, Incidental):
            return "incidental"
        return self._stamp(value) if isinstance(value, Path) else None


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
