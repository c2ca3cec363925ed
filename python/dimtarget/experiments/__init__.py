"""Experiments: a grid of cases by methods by seeds, with confidence intervals."""

from dimtarget.experiments._file import Experiment, load, shipped
from dimtarget.experiments._results import Results
from dimtarget.experiments._run import run

__all__ = ["Experiment", "Results", "load", "run", "shipped"]
