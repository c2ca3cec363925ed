"""Clutter predictors, for `predictor=` or for use alone."""

from dimtarget.predictors._base import Predictor

__all__ = ["Predictor"]
