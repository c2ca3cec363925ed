"""Saving and loading trained models."""

import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from dimtarget._core import learned as _core

if TYPE_CHECKING:
    from dimtarget.io import StrPath

# The class for each kind of model file. It is imported when such a file is loaded.
_KINDS = {
    "filter": "dimtarget.filters:LearnedFilter",
    "tree predictor": "dimtarget.predictors._learned:Tree",
    "rbf predictor": "dimtarget.predictors._learned:RBF",
    "calibration": "dimtarget:Calibration",
    "verifier": "dimtarget._verifier:Verifier",
    "track classifier": "dimtarget.groups:TrackClassifier",
}
_KIND_FIELD = slice(16, 32)


class Saved:
    """A model with a file. It is made from, and keeps as `_core`, one object of the class `_core_type`."""

    _core_type: ClassVar[type]
    _core: Any

    def to_bytes(self) -> bytes:
        """The content of the model's file."""
        return bytes(self._core.to_bytes())

    def save(self, path: "StrPath") -> None:
        """Write a model file, whole or not at all. `dimtarget.load` and the C++ library read it."""
        from dimtarget.io import atomic_write  # `import dimtarget` does without the readers

        with atomic_write(path) as stream:
            stream.write(self.to_bytes())


def load(path: "StrPath") -> Any:
    """Read a model, or a `Detector`, that its `save` method wrote. No code in the file is ever run.

    Raises `ValueError`, with the cause, if the file is truncated, corrupt, too new or no model at all.
    """
    with Path(path).open("rb") as stream:
        content = stream.read(_core.MAX_MODEL_BYTES + 1)
    if content[_KIND_FIELD].rstrip(b"\0") == b"detector":  # it may be larger than any model
        return pkgutil.resolve_name("dimtarget:Detector").load(path)
    try:
        kind = _core.model_kind(content)
        if kind not in _KINDS:
            raise ValueError(f"this dimtarget has no model of kind {kind!r}; upgrade dimtarget")
        model_type = pkgutil.resolve_name(_KINDS[kind])
        return model_type(model_type._core_type(content))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
