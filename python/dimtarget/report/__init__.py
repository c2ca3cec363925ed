"""One self-contained web page for reviewing a run."""

from dimtarget.report._report import Report

__all__ = ["Report"]
