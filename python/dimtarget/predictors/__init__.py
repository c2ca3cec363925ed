"""Clutter predictors, for `predictor=` or for use alone."""

from dimtarget.predictors._adaptive import (
    DoublyStochastic,
    Fixed,
    KnownCovariance,
    PerSegment,
    PseudoGradient,
    TileLeastSquares,
    TrainingChannel,
)
from dimtarget.predictors._base import Predictor
from dimtarget.predictors._learned import RBF, Tree, Uniform

__all__ = [
    "RBF",
    "DoublyStochastic",
    "Fixed",
    "KnownCovariance",
    "PerSegment",
    "Predictor",
    "PseudoGradient",
    "TileLeastSquares",
    "TrainingChannel",
    "Tree",
    "Uniform",
]
