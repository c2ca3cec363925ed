"""Clutter with a known answer: random fields, simulated scenes, and the way back from data to a model."""

from dimtarget.fields._generate import (
    Additive,
    Field,
    additive,
    autoregressive,
    autoregressive_frames,
    colour,
    correlation,
    doubly_stochastic,
    doubly_stochastic_frames,
)
from dimtarget.fields._hidden import (
    CorrelationMaps,
    Filtered,
    FilteredImage,
    Posterior,
    correlation_maps,
    kalman,
    kalman_image,
    posterior,
    segment,
)
from dimtarget.fields._identify import Fit, ImageFit, Parameters, identify, to_tanh
from dimtarget.fields._scene import Clip, Frame, Group, Scene, Target

__all__ = [
    "Additive",
    "Clip",
    "CorrelationMaps",
    "Field",
    "Filtered",
    "FilteredImage",
    "Fit",
    "Frame",
    "Group",
    "ImageFit",
    "Parameters",
    "Posterior",
    "Scene",
    "Target",
    "additive",
    "autoregressive",
    "autoregressive_frames",
    "colour",
    "correlation",
    "correlation_maps",
    "doubly_stochastic",
    "doubly_stochastic_frames",
    "identify",
    "kalman",
    "kalman_image",
    "posterior",
    "segment",
    "to_tanh",
]
