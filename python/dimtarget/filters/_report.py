"""What `learn` measured on the way to a filter."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from dimtarget._core import learned as _core

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OUTCOME = [("error", float), ("cost", float), ("kept", bool)]


@dataclass(frozen=True, eq=False)
class Report:
    """Held-out error against features, depth and cost.

    Each table is a structured array with `error` (the mean square, in the wanted images' units squared),
    `cost` (operations per pixel) and `kept`. With `stopping=None` nothing is held out, and they are empty.

    Attributes
    ----------
    samples
        The number of pixels learned from.
    error
        The held-out error of the settings that were kept.
    features
        One tree as each candidate `feature` is added. `evidence` is Student's t for the fall in error or,
        with `stopping="interval"`, the number of splits needed to tell the two trees apart.
    restored
        Whether the skipped features came back, because together they lowered the boosted filter's error.
    depths
        One tree on the features that growth kept, at each limit of `depth`.
    stages
        The boosted filter after so many `trees`; 0 is its linear model.
    """

    samples: int
    error: float | None
    features: NDArray[np.void]
    restored: bool
    depths: NDArray[np.void]
    stages: NDArray[np.void]

    @classmethod
    def _from_core(cls, report: _core.Report, names: list[str]) -> Self:
        def table(step: str, trials: list[_core.Trial]) -> NDArray[np.void]:
            return np.array([(t.step, t.error, t.cost, t.kept) for t in trials], [(step, int), *_OUTCOME])

        features = np.array(
            [(names[t.step], t.error, t.cost, t.kept, t.evidence) for t in report.features],
            [("feature", "U8"), *_OUTCOME, ("evidence", float)],
        )
        depths, stages = table("depth", report.depths), table("trees", report.stages)
        return cls(report.samples, report.error, features, report.restored, depths, stages)

    def __str__(self) -> str:
        lines = [f"Learned from {self.samples} pixels."]
        if self.restored:
            lines.append("The boosted trees also use the features that one tree had no use for.")
        for table in (self.features, self.depths, self.stages):
            if len(table) and table.dtype.names:
                lines += ["", f"{table.dtype.names[0]:>8} {'error':>11} {'cost':>7}"]
                lines += [
                    f"{row[0]:>8} {row['error']:11.5g} {row['cost']:7.1f}{'  kept' if row['kept'] else ''}"
                    for row in table
                ]
        return "\n".join(lines)

    def plot(self) -> "Figure":
        """Error against features, depth and cost, as a Matplotlib figure. Filled points were kept."""
        from dimtarget.filters._report_plot import draw

        if self.error is None:
            raise ValueError("there is nothing to plot: with stopping=None no error is measured")
        return draw(self.features, self.depths, self.stages)
