"""Pixels to ICRS, from whichever celestial frame a FITS header uses."""

import re
from typing import Any

import numpy as np
from astropy import coordinates
from astropy.time import Time
from astropy.wcs import WCS
from astropy.wcs.utils import wcs_to_celestial_frame

from dimtarget.io._coordinates import SKY, Coordinates, Floats

_NUMERIC_KEY = re.compile(r"(CRVAL|CRPIX|CDELT|CROTA)\d|(CD|PC|PV)\d_\d+")


def on_sky(header: Any, hdus: Any, axes: list[int]) -> Coordinates | None:
    """`axes` are the FITS numbers of the columns and the rows."""
    wcs = WCS(header, hdus, naxis=axes)
    if not wcs.has_celestial:
        return None
    frame, lng, lat = _frame_of(wcs), wcs.wcs.lng, wcs.wcs.lat
    # WCSLIB skips a card that it cannot read, and takes 0 or 1 for whatever is missing.
    for key in filter(_NUMERIC_KEY.fullmatch, header):
        if not isinstance(header[key], int | float):
            raise ValueError(f"{key} is {header[key]!r}, not a number")
    if not any(f"CRVAL{axis}" in header for axis in axes):
        raise ValueError("there is no CRVAL to place the picture")

    def of(row: Floats, col: Floats) -> tuple[Floats, Floats]:
        world = wcs.all_pix2world(col, row, 0)
        sky = coordinates.SkyCoord(world[lng], world[lat], unit="deg", frame=frame).icrs
        return sky.ra.deg, sky.dec.deg

    of(np.zeros(1), np.zeros(1))  # a header that cannot be used must show now, not in the search
    return Coordinates(SKY, of)


def _frame_of(wcs: Any) -> Any:
    """Left to itself, astropy takes ecliptic longitude for right ascension."""
    match wcs.wcs.lngtyp:
        case "RA":
            return wcs_to_celestial_frame(wcs)
        case "GLON":
            return coordinates.Galactic()
        case "SLON":
            return coordinates.Supergalactic()
        case "ELON" if wcs.wcs.radesys in ("ICRS", "FK5"):
            year = wcs.wcs.equinox if np.isfinite(wcs.wcs.equinox) else 2000
            return coordinates.BarycentricMeanEcliptic(equinox=Time(year, format="jyear"))
    raise ValueError(f"{wcs.wcs.lngtyp} and {wcs.wcs.lattyp} cannot be turned into ra and dec")
