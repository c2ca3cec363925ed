"""Large jobs as tasks that run in parallel and resume after an interruption."""

from dimtarget.batch._executors import cluster, workers
from dimtarget.batch._files import detect_clip, detect_files, detect_mosaic
from dimtarget.batch._run import run, stream

__all__ = ["cluster", "detect_clip", "detect_files", "detect_mosaic", "run", "stream", "workers"]
