"""Statistical tests of a residual. Each takes a 2-D patch, and ignores masked and non-finite pixels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from dimtarget.diagnostics._values import as_values

_LAGS = [(0, 1), (0, 2), *((down, across) for down in (1, 2) for across in range(-2, 3))]


class Outcome(NamedTuple):
    """A test's statistic, and how likely it is for independent Gaussian pixels.

    Attributes
    ----------
    p
        The chance of a statistic as far out: in either direction for `kendall`, and upward otherwise.
    p_lower
        The chance of a statistic as small.
    """

    statistic: float
    p: float
    p_lower: float


def kendall(residual: ArrayLike) -> Outcome:
    """Kendall's rank test for a trend in raster order. The statistic is a standard normal z.

    Ranks ignore the distribution, so this says nothing about whether the residual is Gaussian.
    """
    patch = _standardised(residual)
    values = patch[~np.isnan(patch)]
    n = float(values.size)
    ties = np.unique(values, return_counts=True)[1].astype(float)
    pairs = n * (n - 1) / 2
    tau_b = stats.kendalltau(np.arange(values.size), values, method="asymptotic").statistic
    concordance = tau_b * np.sqrt(pairs * (pairs - (ties * (ties - 1) / 2).sum()))
    variance = (n * (n - 1) * (2 * n + 5) - (ties * (ties - 1) * (2 * ties + 5)).sum()) / 18
    z = float(concordance / np.sqrt(variance))
    return Outcome(z, float(2 * stats.norm.sf(abs(z))), float(stats.norm.cdf(z)))


def friedman(residual: ArrayLike) -> Outcome:
    """Friedman's rank test for offsets between rows; transpose for columns. Chi-square, rows - 1 degrees.

    A residual with negative correlation, as high-pass filters leave, shows as a small `p_lower`. Columns
    with an ignored pixel are left out.
    """
    patch = _standardised(residual)
    patch = patch[:, ~np.isnan(patch).any(axis=0)]
    if not np.ptp(patch, axis=0).any():
        raise ValueError("residual must have a column that varies and has no ignored pixel")
    rows = len(patch)
    # The spread of the rank sums over that of the ranks, which allows for ties.
    ranks = stats.rankdata(patch, axis=0) - (rows + 1) / 2
    statistic = (rows - 1) * np.square(ranks.sum(axis=1)).sum() / np.square(ranks).sum()
    return _chi_square(statistic, rows - 1)


def jarque_bera(residual: ArrayLike) -> Outcome:
    """The Jarque-Bera test for Gaussian skewness and kurtosis. Chi-square, 2 degrees."""
    patch = _standardised(residual)
    return _chi_square(stats.jarque_bera(patch[~np.isnan(patch)]).statistic, 2)


def whiteness(residual: ArrayLike) -> Outcome:
    """A test for correlation between pixels up to 2 rows and 2 columns apart. Chi-square, 12 degrees."""
    patch = _standardised(residual)
    rows, cols = patch.shape
    padded = np.pad(patch, 2, constant_values=np.nan)
    statistic = 0.0
    for down, across in _LAGS:
        products = patch * padded[2 + down : 2 + down + rows, 2 + across : 2 + across + cols]
        products = products[~np.isnan(products)]
        if products.size == 0:
            raise ValueError(f"residual has no pair of pixels {down} rows and {across} columns apart")
        statistic += products.size * products.mean() ** 2
    return _chi_square(statistic, len(_LAGS))


def _standardised(residual: ArrayLike) -> NDArray[np.float64]:
    patch = as_values(residual, "residual")
    valid = patch[~np.isnan(patch)]
    if valid.size < 3 or np.ptp(valid) == 0:
        raise ValueError("residual must have at least 3 valid pixels, and must not be constant")
    return np.asarray((patch - valid.mean()) / valid.std())


def _chi_square(statistic: Any, degrees: int) -> Outcome:
    upper, lower = stats.chi2.sf(statistic, degrees), stats.chi2.cdf(statistic, degrees)
    return Outcome(float(statistic), float(upper), float(lower))
