"""Work on files: all that the commands do, as tasks that run in parallel and resume after an interruption."""

from dimtarget.batch._executors import Pool, cluster, workers
from dimtarget.batch._files import detect_clip, detect_files, detect_mosaic
from dimtarget.batch._job import Job
from dimtarget.batch._outputs import write_outputs
from dimtarget.batch._polarity import PolarityCheck
from dimtarget.batch._reading import grey_frames
from dimtarget.batch._run import run, stream
from dimtarget.batch._scoring import evaluate_files
from dimtarget.batch._search import FrameResult
from dimtarget.batch._training import train_track_classifier, train_verifier

__all__ = [
    "FrameResult",
    "Job",
    "PolarityCheck",
    "Pool",
    "cluster",
    "detect_clip",
    "detect_files",
    "detect_mosaic",
    "evaluate_files",
    "grey_frames",
    "run",
    "stream",
    "train_track_classifier",
    "train_verifier",
    "workers",
    "write_outputs",
]
