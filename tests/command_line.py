"""Running the `dimtarget` command in tests."""

import csv
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import dimtarget as dt
from dimtarget.cli import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(self.out.splitlines()))

    @property
    def places(self):
        return [
            (Path(r["image"]).name, *(round(float(r[k])) for k in ("frame", "row", "col"))) for r in self.rows
        ]


def command_line(capsys):
    """A function that runs a line in this process."""

    def run(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return Run(status, *capsys.readouterr())

    return run


def start(line, *, setup="pass", **options):
    """A line in a process group of its own, as a shell would start it. `setup` is Python to run first."""
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    code += f"{setup}\nfrom dimtarget.cli import main; raise SystemExit(main())"
    environment = {**os.environ, "PYTHONPATH": str(Path(dt.__file__).parents[1])}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-c", code, *line.split()]
    return subprocess.Popen(command, env=environment, start_new_session=True, **pipes, **options)
