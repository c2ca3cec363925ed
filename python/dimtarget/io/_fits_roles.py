"""What an image in a FITS file is for. No standard says so, but pipelines agree on the names."""

import re
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._paths import image_name


class Role(Enum):
    """Each with the words that name it."""

    SCIENCE = "sci science image flux data"
    VARIANCE = "var variance stat varianceuncertainty"
    DEVIATION = "err error errors sigma rms std stddev noise unc uncert uncertainty stddevuncertainty"
    WEIGHT = "wht wgt wt weight weights ivar invvar ivm"
    OTHER = (
        "dq dqmask mask msk flag flags quality qual bpm con ctx context area expmap time samp coverage "
        "bkg background psf wavelength wcsdvarr d2imarr"
    )


NOISE_ROLES = (Role.VARIANCE, Role.DEVIATION, Role.WEIGHT)


def role_of(hdu: Any) -> Role | None:
    """UTYPE is where astropy's CCDData says which kind of uncertainty it saved."""
    return _named(_words(hdu.name) + _words(str(hdu.header.get("UTYPE", ""))))


def role_of_file(path: Path) -> Role | None:
    """From the first or last word, as in weight_map.fits or field.weight.fits."""
    words = _words(image_name(path))
    return _named(words[:1] + words[-1:])


def _words(name: str) -> list[str]:
    return re.findall("[a-z0-9]*[a-z]", re.sub(r"inv(erse)?[\W_]*var(iance)?", "ivar", name.casefold()))


def _named(words: list[str]) -> Role | None:
    """The last word decides, but neither SCI_ERR nor MASK_IMAGE is science."""
    roles = [role for word in reversed(words) for role in Role if word in role.value.split()]
    return min(roles, key=lambda role: role is Role.SCIENCE, default=None)


def as_variance(values: NDArray[Any], role: Role | None) -> NDArray[Any]:
    """Values that are not positive stay invalid."""
    if role not in (Role.DEVIATION, Role.WEIGHT):
        return values
    values = np.where(values > 0, values.astype(float), np.nan)  # the square of 1e-20 is beyond float32
    return np.asarray(values**2 if role is Role.DEVIATION else 1 / values)
