"""What the adaptive predictors, the thresholds and the training channel have in common."""

import copy
from typing import Any, Self

from dimtarget._fixed_options import FixedOptions


class Resumable(FixedOptions):
    """Keeps what it learns from frame to frame, also when pickled. Give each thread its own `clone`."""

    _core: Any
    _given: dict[str, Any]

    def _start(self, core_type: Any, **options: Any) -> None:
        self._core = core_type(options)
        self._given = options

    @property
    def state(self) -> dict[str, Any]:
        """A copy of the options and of what has been learnt."""
        return dict(self._core.options())

    def clone(self) -> Self:
        """A copy that carries on from here by itself."""
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        shown = {
            name: f"<{x.shape} array>" if getattr(x, "ndim", 0) else repr(x)
            for name, x in self._given.items()
        }
        return f"{type(self).__name__}({', '.join(f'{name}={text}' for name, text in shown.items())})"
