"""False-alarm curves fitted to a user's frames."""

from dataclasses import dataclass

from dimtarget._core import detect as _core


@dataclass(frozen=True)
class Calibration:
    """The result of `calibrate`. Pass it as `threshold=`, with the options that it was fitted with."""

    log_own_scores: tuple[float, ...]
    true_scores: tuple[float, ...]
    settings: str

    @property
    def _core(self) -> _core.Calibration:
        return _core.Calibration(self.log_own_scores, self.true_scores, self.settings)
