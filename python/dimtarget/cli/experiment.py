"""`dimtarget experiment`: a grid of cases by methods by seeds."""

import argparse
from pathlib import Path

from dimtarget.cli import _options
from dimtarget.cli._messages import say
from dimtarget.cli._progress import bar

HELP = "compare methods over a grid of scenes or data sets"
DESCRIPTION = "Run an experiment, and write its table and plot. The same command resumes it."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "experiment",
        nargs="?",
        metavar="FILE",
        help="a TOML file or a shipped name; without it, list the names",
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FOLDER", help="for the results (default: NAME-results)"
    )
    _options.add_worker_options(parser)


def run(args: argparse.Namespace) -> int:
    from dimtarget import experiments

    if args.experiment is None:
        for name in experiments.shipped():
            print(f"{name:26}{experiments.load(name).title}")
        return 0

    experiment = experiments.load(args.experiment)
    output = args.output or Path(f"{experiment.path.stem}-results")
    with _options.open_executor(args) as executor, bar("Trials") as update:
        results = experiments.run(
            experiment,
            output=output,
            executor=executor,
            progress=lambda done, total: update(completed=done, total=total),
        )
    print("\n\n".join(filter(None, [experiment.title, str(results), experiment.paper])))
    say(f"Wrote results.csv and results.png in {output}. Margins are 95% intervals.")
    return 0
