"""TIFF, a frame or a window of a frame at a time."""

import re
import struct
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import tifffile
from numpy.typing import NDArray

from dimtarget.io._coordinates import Coordinates, on_map
from dimtarget.io._frame import Frame, Window, fit_window, make_frame
from dimtarget.io._no_data import holds_value, without_missing
from dimtarget.io._notes import note
from dimtarget.io._orientation import EXIF_TAG, Orientation
from dimtarget.io._source import IndexedSource
from dimtarget.io._tiff_axes import choose, declared_stacks
from dimtarget.io._tiff_colours import as_shown
from dimtarget.io._tiff_pages import Page, check_layout, read_window, tags_of

_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, _NO_DATA = 33550, 33922, 34264, 42113
_DESCRIPTION, _GDAL_METADATA = 270, 42112
_PIXEL_IS_POINT = 2


class _Part(NamedTuple):
    """The share that one page has in a frame; see `read_window`."""

    page: Page
    first: tifffile.TiffPage  # of its series; many programs write their tags only there
    layers: list[int] | slice = slice(None)
    following: int = 0


class TiffSource(IndexedSource):
    def _open(self) -> None:
        self._tiff = tiff = self._resources.enter_context(tifffile.TiffFile(self.path))
        self._list_pages()
        if not self._pages:
            raise ValueError(self._damage or "the file holds no page")
        if _DESCRIPTION in _listed_tags(tiff) and _DESCRIPTION not in tiff.pages.first.tags:
            raise ValueError("the file is cut short or damaged: the description of its axes is lost")
        self._stacks = choose(declared_stacks(self.path, tiff, self._options), self._options.get("extension"))
        if self._stacks:
            times, depth, _ = self._stacks[0].layers.shape
            self.count, self.is_clip = sum(stack.frames for stack in self._stacks), times > 1
            self.planes = depth if depth > 1 else None
        self._headers = 1 if self.is_clip or self.planes else self.count
        images = (tiff.imagej_metadata or {}).get("images", 0)
        if not (self._stacks or tiff.is_ome) and images > len(self._pages) * tiff.pages.first.samplesperpixel:
            raise ValueError(f"the file is cut short: it does not hold the {images} images that it declares")
        if unused := re.search(
            'NODATA_VALUES|role="scale">-', tiff.pages.first.tags.valueof(_GDAL_METADATA, "")
        ):
            kind = "a negative scale" if unused[0].endswith("-") else unused[0]
            note(self.path, f"its GDAL metadata has {kind}, which is not applied")
        part = self._parts(0)[0]
        check_layout(part.page)
        self.shape = _orientation(part).shape(*part.first.shaped[2:4])

    def _list_pages(self) -> None:
        """tifffile only logs a broken chain of pages, which would pass for a shorter stack."""
        tiff = self._tiff
        self._pages: list[int] = []
        self._masks: dict[int, Page] = {}
        masks: list[Page] = []
        shapes = set()
        try:
            for number, entry in enumerate(tiff.pages):
                page = tags_of(entry)
                if page.is_reduced:  # a thumbnail or an overview
                    continue
                if page.is_mask and self._pages:
                    masks.append(entry)
                    continue
                self._pair(masks)
                self._pages.append(number)
                shapes.add(page.shape)
                below = map(tags_of, page.pages or ())
                masks = [each for each in below if each.is_mask and not each.is_reduced]
            tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
            (broken,) = struct.unpack(tiff.tiff.offsetformat, tiff.filehandle.read(tiff.tiff.offsetsize))
        except (tifffile.TiffFileError, struct.error):
            broken = True
        self._pair(masks)
        self.count, self.is_clip = len(self._pages), len(self._pages) > 1 and len(shapes) == 1
        self._damage = f"the file is cut short or damaged after {len(self._pages)} pages" if broken else None

    def _pair(self, masks: list[Page]) -> None:
        """A run of masks belongs to as many pages before it."""
        self._masks.update(zip(reversed(self._pages), reversed(masks), strict=False))

    def _parts(self, index: int) -> list[_Part]:
        if not self._stacks:
            own, first = (self._tiff.pages[self._pages[n]].aspage() for n in (index, 0))
            return [_Part(own, first if self.is_clip else own)]
        number, index = divmod(index, self._stacks[0].frames)
        _, series, layers = self._stacks[number]
        each = series.keyframe.shaped[0]
        parts, wanted = [], layers.reshape(-1, layers.shape[-1])[index].tolist()
        for place, chosen in groupby(wanted, lambda n: n // each):
            is_behind = series.is_truncated or (series.kind == "stk" and place > 0)
            try:
                page = series[0 if is_behind else place]
            except IndexError:
                page = None
            if page is None or page.parent is not self._tiff:
                raise ValueError(self._damage or f"frame {index} is declared, but a page of it is missing")
            parts.append(_Part(page, series.keyframe, [n % each for n in chosen], place if is_behind else 0))
        return parts

    def _frames(self, start: int, stop: int | None, window: Window | None) -> Iterator[Frame]:
        yield from super()._frames(start, stop, window)
        if self._damage and (stop is None or stop >= self.count):
            raise ValueError(self._damage)

    def _read(self, index: int, window: Window | None) -> Frame:
        parts = self._parts(index)
        tags, orientation = tags_of(parts[0].page), _orientation(parts[0])
        shape = orientation.shape(tags.imagelength, tags.imagewidth)
        window = fit_window(window, *shape, tags.samplesperpixel * len(parts))
        window = orientation.stored_window(window, shape)
        frames, missing = zip(*(_read_part(part, window) for part in parts), strict=True)
        frame = frames[0] if len(frames) == 1 else make_frame(np.dstack([each.pixels for each in frames]))
        for each in frames:
            frame = frame if each.mask is None else frame.masked(each.mask)
        if missing[0] is not None:
            frame = without_missing(frame, np.dstack(missing))
        for mask in (self._masks[part.page.index] for part in parts if part.page.index in self._masks):
            if tags_of(mask).shaped[2:4] != tags.shaped[2:4]:
                raise ValueError(f"the mask page of frame {index} differs from it in size")
            frame = frame.masked(read_window(mask, window)[0, ..., 0] == 0)
        return orientation.show(frame)

    def _read_coordinates(self, index: int) -> Coordinates | None:
        page = tags_of(self._parts(index)[0].page)
        scale, ties, matrix = map(page.tags.valueof, (_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION))
        if matrix is None and ties is None:
            return None
        is_point = (page.geotiff_tags or {}).get("GTRasterTypeGeoKey") == _PIXEL_IS_POINT
        corner = 0 if is_point else -0.5  # where the file's (0, 0) lies
        if matrix is not None:
            rows = np.reshape(matrix, (4, 4))[:2]
            return on_map(rows[:, :2], (corner, corner), rows[:, 3])
        if scale is None:
            raise ValueError("it has only control points; warp it to a grid first")
        return on_map([[scale[0], 0], [0, -scale[1]]], np.add(ties[:2], corner), ties[3:5])


def _listed_tags(tiff: tifffile.TiffFile) -> list[int]:
    """Those of the first page. tifffile drops a tag whose value is cut off, as OME's at the file's end is."""
    file, layout = tiff.filehandle, tiff.tiff
    file.seek(tiff.pages.first.offset)
    (count,) = struct.unpack(layout.tagnoformat, file.read(layout.tagnosize))
    return [struct.unpack_from(f"{tiff.byteorder}H", file.read(layout.tagsize))[0] for _ in range(count)]


def _tag(part: _Part, code: int) -> Any:
    return tags_of(part.page).tags.valueof(code, part.first.tags.valueof(code))


def _orientation(part: _Part) -> Orientation:
    """A map is placed by its coordinates, and GIS programs ignore the tag."""
    is_map = _tag(part, _TIE_POINTS) is not None or _tag(part, _TRANSFORMATION) is not None
    return Orientation.from_exif(None if is_map else _tag(part, EXIF_TAG))


def _read_part(part: _Part, window: Window) -> tuple[Frame, NDArray[np.bool_] | None]:
    """The picture, and which of its samples hold the no-data value, if one is declared."""
    tags, layers = tags_of(part.page), read_window(part.page, window, part.following)
    layers = layers if len(layers) == 1 else layers[part.layers]
    samples = np.moveaxis(layers, 0, -1).reshape(*layers.shape[1:3], -1)
    frame = as_shown(tags, samples) if samples.shape[-1] == tags.samplesperpixel else make_frame(samples)
    if (no_data := str(_tag(part, _NO_DATA)).strip()) in ("", "None"):
        return frame, None
    shape = np.atleast_3d(frame.pixels).shape
    missing = holds_value(samples, float(no_data.replace(",", ".")))[..., : shape[-1]]
    is_photograph = tags.photometric > tifffile.PHOTOMETRIC.MINISBLACK and samples.dtype == np.uint8
    if is_photograph or missing.shape != shape:  # there, one channel may well be 0 or 255
        missing = np.asarray(missing.all(axis=-1, keepdims=True))
    return frame, np.broadcast_to(missing, shape)
