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
    VARIANCE = "var variance stat varianceuncertainty mse sigma2"
    DEVIATION = "err error sig sigma rms rmse std stdev stddev noise unc uncert uncertainty stddevuncertainty"
    WEIGHT = "wht wgt wt weight ivar ivariance ivm invvar invvariance invmse"
    OTHER = (
        "dq dqmask mask msk flag quality qual bpm con ctx context area expmap time samp coverage "
        "bkg background psf wavelength wcsdvarr d2imarr seg segmentation snr invsig invsigma inverr invrmse"
    )


NOISE_ROLES = (Role.VARIANCE, Role.DEVIATION, Role.WEIGHT)


def role_of(hdu: Any) -> Role | None:
    return _named(_words(hdu.name) + _declared(hdu.header))


def role_of_file(path: Path, header: Any) -> Role | None:
    """In the middle of a name, a word such as `time` or `area` tells of the field, not of the map."""
    words = _words(image_name(path))
    inner = _named([word for word in words if _named([word]) in NOISE_ROLES])
    ends = _named(words[:1] + words[-1:] + _declared(header))
    return inner if ends in (None, Role.SCIENCE) else ends


def _declared(header: Any) -> list[str]:
    """Where NOIRLab, ESO and astropy's CCDData say which kind of noise map they saved."""
    words = (word for key in ("PRODTYPE", "HDUCLAS3", "UTYPE") for word in _words(str(header.get(key, ""))))
    return [word for word in words if _named([word]) in NOISE_ROLES or word.startswith("inv")]


def _words(name: str) -> list[str]:
    """In the singular, without a number or a final `map`, and with `inverse` joined to the next word."""
    name = re.sub(r"inv(erse)?[\W_]*", "inv", name.casefold()).replace("ties", "ty")
    words = re.findall("sigma2|[a-z0-9]*[a-z]", name)
    return [re.sub(r"(?<=..)(?<!exp)map$|(?<=...)s$", "", word) for word in words]


def _named(words: list[str]) -> Role | None:
    """The last word decides, but neither SCI_ERR nor MASK_IMAGE is science, and VAR_NOISE is a variance."""
    roles = [(word, role) for word in reversed(words) for role in Role if word in role.value.split()]
    ranked = sorted(roles, key=lambda each: (each[1] is Role.SCIENCE, each[0] == "noise"))
    return ranked[0][1] if ranked else None


def as_variance(values: NDArray[Any], role: Role | None) -> NDArray[Any]:
    """Values that are not positive stay invalid."""
    if role not in (Role.DEVIATION, Role.WEIGHT):
        return values
    values = np.where(values > 0, values.astype(float), np.nan)  # the square of 1e-20 is beyond float32
    return np.asarray(values**2 if role is Role.DEVIATION else 1 / values)
