"""Large jobs as tasks that run in parallel and resume after an interruption."""

from dimtarget.batch._executors import cluster, workers
from dimtarget.batch._run import run, stream

__all__ = ["cluster", "run", "stream", "workers"]
