"""Local image filters."""

from dimtarget.filters._correlate import correlate

__all__ = ["correlate"]
