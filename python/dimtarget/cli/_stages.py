"""Options that name a stage of the detector or a model file."""

import difflib
import importlib
import json
from pathlib import Path
from typing import Any, TypeVar

import dimtarget as dt

T = TypeVar("T")

_BUILT_IN = {"predictor": ("fitted", "smooth"), "threshold": ("auto", "gaussian", "clutter")}


def stage(option: str, text: str) -> Any:
    """The predictor or threshold for a built-in name, for `Class:key=value,...`, or for a model file."""
    if text in _BUILT_IN[option]:
        return text
    module = importlib.import_module(f"dimtarget.{option}s")
    base: type = getattr(module, option.title())
    classes = {
        name: kind
        for name, kind in vars(module).items()
        if isinstance(kind, type) and base in kind.__mro__[1:]
    }
    name, _, settings = text.partition(":")
    if name in classes:
        try:
            return classes[name](**dict(map(_setting, filter(None, settings.split(",")))))
        except (TypeError, ValueError) as error:
            raise ValueError(f"--{option} {text}: {str(error).splitlines()[0]}") from None
    if Path(text).is_file():
        return model(option, text, base)
    names = [*_BUILT_IN[option], *classes]
    near = difflib.get_close_matches(name, names, 1)
    hint = f"did you mean {near[0]}?" if near else f"there are {', '.join(names)}"
    raise ValueError(f"--{option} {text} is neither a name nor a file; {hint}")


def model(option: str, path: str | Path, kind: type[T]) -> T:
    loaded = dt.load(path)
    if not isinstance(loaded, kind):
        raise ValueError(f"--{option} needs a {kind.__name__}, but {path} holds a {type(loaded).__name__}")
    return loaded


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = map(str.strip, text.partition("="))
    if not equals:
        raise ValueError(f"a setting is key=value, not {text!r}")
    try:
        return key, json.loads(value.lower())
    except ValueError:
        return key, float(value) if value.replace(".", "", 1).isdecimal() else value
