"""`dimtarget identify`: the doubly stochastic model of an image or a sequence."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dimtarget import io
from dimtarget.cli import _options
from dimtarget.cli._messages import say

if TYPE_CHECKING:
    from dimtarget.fields import Fit


HELP = "fit a random-field model to an image or a sequence"
DESCRIPTION = "Fit a doubly stochastic model, and print its parameters with their standard errors."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, help="an image (its first page), or a .npy file of a sequence or an image")
    add(
        "--method",
        choices=["likelihood", "em", "published", "published_sign"],
        default="likelihood",
        help="the others take only sequences, and the published ones are inconsistent (default: likelihood)",
    )
    add("--json", action="store_true", help="print the keywords for dimtarget.fields.doubly_stochastic")
    add("--plot", type=Path, metavar="PNG", help="draw the local correlation, and an image's segments")
    classes = _options.whole(1, 32)
    add("--classes", type=classes, default=2, metavar="N", help="segments in the plot (default: 2)")


def run(args: argparse.Namespace) -> int:
    from dimtarget import fields

    if args.plot:
        _options.require_png(args.plot, "plot")
    data = _read(args.input)
    fit = fields.identify(data, method=args.method)
    fits = {"sequence": fit} if data.ndim == 1 else {"down columns": fit.axes[0], "along rows": fit.axes[1]}
    if args.json:
        print(json.dumps(fit.model))
    for title, part in fits.items():
        (say if args.json else print)(_describe(title, part))
    if args.plot:
        from dimtarget.fields import plots

        figure = (
            plots.sequence_fit(data, fit) if data.ndim == 1 else plots.image_fit(fit, classes=args.classes)
        )
        with io.atomic_write(args.plot, inputs=[args.input]) as stream:
            figure.savefig(stream, format="png")
        if data.ndim == 2 and not fit.maps.converged:
            say("The correlation maps did not converge fully; the plot shows the last iterate.")
    return 0


def _read(path: Path) -> NDArray[Any]:
    from dimtarget import batch

    if path.suffix.lower() != ".npy":
        return next(batch.grey_frames(path))
    try:  # it may hold a sequence, which is no picture
        return np.lib.format.open_memmap(path, mode="r").squeeze()
    except ValueError as error:
        raise ValueError(f"{path}: cannot read the array: {error}") from error


def _describe(title: str, fit: "Fit") -> str:
    lines = [f"{title}: {fit.report}"]
    for name, value in fit.model.items():
        error = getattr(fit.errors, name, np.inf)
        lines.append(f"  {name:<11}{value:.6g}" + (f" +- {error:.2g}" if np.isfinite(error) else ""))
    return "\n".join(lines)
