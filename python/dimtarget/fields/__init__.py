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
from dimtarget.fields._scene import Clip, Frame, Group, Scene, Target

__all__ = [
    "Additive",
    "Clip",
    "Field",
    "Frame",
    "Group",
    "Scene",
    "Target",
    "additive",
    "autoregressive",
    "autoregressive_frames",
    "colour",
    "correlation",
    "doubly_stochastic",
    "doubly_stochastic_frames",
]
