"""False-alarm curves fitted to a user's frames."""

from dimtarget._core import detect as _core
from dimtarget._models import Saved


class Calibration(Saved):
    """The result of `calibrate`. Pass it as `threshold=`, with the options that it was fitted with."""

    _core_type = _core.Calibration

    def __init__(self, core: _core.Calibration) -> None:
        self._core = core

    def __repr__(self) -> str:
        return f"<Calibration for {self._core.settings}>"
