"""A job's keyword options as a `Search`, with the files that they name read once."""

import math
import operator
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from dimtarget import io
from dimtarget._models import load
from dimtarget._options import core_options
from dimtarget.batch._cuts import Cuts
from dimtarget.batch._inputs import files_of
from dimtarget.batch._journal import Incidental
from dimtarget.batch._reading import Reading
from dimtarget.batch._search import Search

_SOURCE_OPTIONS = ("channel_axis", "extension", "variance")


def settle(given: Mapping[str, Any]) -> tuple[Search, Cuts]:
    """Check the options before any frame is read. Equal ones give equal fingerprints, in whatever order."""
    options = {name: value for name, value in sorted(given.items()) if value is not None}
    if "times" in options:
        raise TypeError("times is for arrays; a file has times of its own, or none")
    cuts = Cuts(options.pop("chunk", None), options.pop("tile", None))
    reading, clean = _take_reading(options, cuts), options.pop("calibrate", None)
    for name, read in (("template", _read_template), ("spectrum", _read_spectrum)):
        if _is_path(options.get(name)):
            options[name] = read(Path(options[name]))
    core_options(options)
    if _is_path(options.get("verifier")) and options["verifier"] != "infrared":
        options["verifier"] = load(options["verifier"])  # once, and workers need not see its file
    if _is_path(options.get("classifier")):
        options["classifier"] = load(options["classifier"])
    threads = Incidental(options.pop("threads", None))
    search = Search(options, reading, threads)
    if clean is None:
        return search, cuts
    if options.get("threshold", "auto") != "auto":
        raise ValueError("give calibrate or threshold, not both")
    return replace(search, options=options | {"threshold": search.calibration(clean)}), cuts


def refuse_options_of_paths(options: Mapping[str, Any], instead: str) -> None:
    """For frames that the job does not read itself."""
    for name in (*_SOURCE_OPTIONS, "chunk", "tile"):
        if options.get(name) is not None:
            raise ValueError(f"{name} needs files by their paths, not {instead}")


def files_named(options: Mapping[str, Any]) -> list[Path]:
    """The files that these options make a job read."""
    single = ("spectrum", "verifier", "classifier", "variance")
    paths = [Path(x) for name in single if _is_path(x := options.get(name))]
    pictures = [x for name in ("mask", "template", "calibrate") if _is_path(x := options.get(name))]
    return paths + [file for picture in io.list_images(*pictures) for file in files_of(picture)]


def _is_path(value: object) -> TypeGuard[io.StrPath]:
    return isinstance(value, str | os.PathLike)


def _take_reading(options: dict[str, Any], cuts: Cuts) -> Reading:
    """Removes the options of reading from `options`."""
    dims, planes, mask = (options.pop(name, None) for name in ("spatial_dims", "planes", "mask"))
    if dims not in (None, 2, 3):
        raise ValueError(f"spatial_dims must be 2 or 3 for files, not {dims!r}")
    if planes is not None and (operator.index(planes) < 1 or dims == 2):
        raise ValueError(f"planes must be at least 1, and cannot go with spatial_dims=2; it is {planes}")
    if _is_path(mask):
        mask = Path(mask) if cuts.tile else io.read_mask(mask)  # a tile reads only its own part
    elif mask is not None:
        mask = np.asarray(mask, bool)
    source: Any = {name: options.pop(name, None) for name in _SOURCE_OPTIONS}
    if not isinstance(source["variance"], int | np.integer | str | os.PathLike | None):
        raise TypeError("with files, variance names a FITS extension or file; an array goes with an array")
    volume = True if planes else None if dims is None else dims == 3
    if (rate := options.pop("frame_rate", None)) is not None and not 0 < (rate := float(rate)) < math.inf:
        raise ValueError(f"frame_rate must be above 0 and finite, not {rate}")
    return Reading(source, mask, options.pop("clip", None), volume, planes, options.pop("grey", False), rate)


def _read_template(path: Path) -> NDArray[Any]:
    frame = io.read_still(path)
    if frame.channel_axis is not None:
        raise ValueError(f"{path}: a template must be grey")
    return frame.pixels


def _read_spectrum(path: Path) -> NDArray[Any]:
    """A .npy array, or text with one number a line. Commas are refused: 400,5 could be two columns."""
    rule, values = "a spectrum is a .npy array or one number a line, like -1.5", []
    if path.suffix.lower() == ".npy":
        try:
            return np.lib.format.open_memmap(path, mode="r").squeeze().view(np.ndarray)
        except ValueError as error:
            raise ValueError(f"{path}: {rule}: {error}") from None
    for number, line in enumerate(io.read_text(path, has_names=False).splitlines(), 1):
        try:
            if cell := line.strip().strip(' \t";,'):
                values.append(float(cell.replace("\N{MINUS SIGN}", "-")))
        except ValueError:
            raise ValueError(f"{path}, line {number}: {rule}, not {line!r:.40}") from None
    if not values:
        raise ValueError(f"{path}: the spectrum is empty")
    return np.array(values)
