"""`dimtarget experiment`: a grid of cases by methods by seeds."""

import argparse
import sys
from pathlib import Path

from dimtarget.cli import _options
from dimtarget.cli._messages import say
from dimtarget.cli._workers import add_worker_options, open_executor


def add_parser(commands: _options.Commands) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        "experiment",
        help="compare methods over a grid of scenes or data sets",
        description="Run an experiment, and write its table and plot. The same command resumes it.",
    )
    parser.add_argument(
        "experiment",
        nargs="?",
        metavar="FILE",
        help="a TOML file or a shipped name; without it, list the names",
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FOLDER", help="for the results (default: NAME-results)"
    )
    add_worker_options(parser)
    return parser


def run(args: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.progress import Progress

    from dimtarget import experiments

    if args.experiment is None:
        for name in experiments.shipped():
            print(f"{name:26}{experiments.load(name).title}")
        return 0

    experiment = experiments.load(args.experiment)
    output = args.output or Path(f"{experiment.path.stem}-results")
    bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    trials = bar.add_task("Trials", total=None)
    with open_executor(args) as executor, bar:
        results = experiments.run(
            experiment,
            output=output,
            executor=executor,
            progress=lambda done, total: bar.update(trials, completed=done, total=total),
        )
    print("\n\n".join(filter(None, [experiment.title, str(results), experiment.paper])))
    say(f"Wrote results.csv and results.png in {output}. Margins are 95% intervals.")
    return 0
