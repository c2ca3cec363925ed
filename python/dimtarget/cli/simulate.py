"""`dimtarget simulate`: a clip of a simulated scene, and its truth."""

import argparse
from pathlib import Path

from dimtarget.cli import _options
from dimtarget.cli._messages import count, say
from dimtarget.fields import Group, Scene, Target

HELP = "write a simulated clip and its truth"
DESCRIPTION = "Write 16-bit frames of a simulated thermal scene, and a CSV table of its targets."

_MAX_TARGETS = 100_000
_TARGET_OPTIONS = {
    "amplitude": "peak in counts; negative is dark",
    "size": "width at half maximum in pixels",
    "speed": "pixels a frame; 0 hovers",
    "wander": "Brownian step in pixels",
    "flicker": "share by which the amplitude swings",
}
_SCENE_OPTIONS = {
    "clutter": "contrast of clouds in counts",
    "horizon": "the sky's share of the frame",
    "foreground": "share of the frame covered by nearer trees",
    "parallax": "how many times faster the trees move",
    "jitter": "camera shake in pixels",
    "rotation": "camera roll in degrees a frame",
    "zoom": "growth of the magnification a frame",
    "noise": "white noise in counts",
    "stripes": "column offsets in counts",
    "hot_pixels": "pixels that read too much",
    "dead_pixels": "pixels that read 0",
    "seed": "chooses the scene",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    many = _options.whole(0, _MAX_TARGETS)
    add = parser.add_argument
    add("output", type=Path, help="a .tif, .tiff or .npy file")
    add("--truth", type=_options.csv_path, metavar="CSV", help="default: the output's name with .csv")
    add("--frames", type=_options.positive_integer, default=1, metavar="N", help="default: 1")
    add("--shape", type=int, nargs=2, default=(512, 640), metavar=("ROWS", "COLS"), help="default: 512 640")
    add("--targets", type=many, default=Scene.targets, metavar="N", help="default: %(default)s")
    add("--flock", type=many, default=0, metavar="N", help="add a flock of N such targets")
    add("--pan", type=float, nargs=2, default=(0, 0), metavar=("ROWS", "COLS"), help="camera step a frame")
    for title, options, defaults in (
        ("targets", _TARGET_OPTIONS, vars(Target())),
        ("scene", _SCENE_OPTIONS, vars(Scene())),
    ):
        group = parser.add_argument_group(title)
        for name, meaning in options.items():
            group.add_argument(
                f"--{name.replace('_', '-')}",
                type=type(defaults[name]),
                default=defaults[name],
                metavar="X",
                help=f"{meaning} (default: %(default)g)",
            )
    add("--threads", type=_options.positive_integer, metavar="N", help="threads (default: all cores)")


def run(args: argparse.Namespace) -> int:
    truth = _scene(args).save(args.output, args.frames, truth=args.truth, threads=args.threads)
    say(f"Wrote {count(args.frames, 'frame')} to {args.output} and the truth to {truth}.")
    return 0


def _scene(args: argparse.Namespace) -> Scene:
    kind = {name: getattr(args, name) for name in _TARGET_OPTIONS}
    flock = Group([Target(**kind, sway=1.5)] * args.flock, speed=args.speed)
    return Scene(
        args.shape,
        targets=[Target(**kind)] * args.targets,
        groups=[flock] if args.flock else [],
        pan=args.pan,
        **{name: getattr(args, name) for name in _SCENE_OPTIONS},
    )
