"""Local image filters, fixed or learned from examples."""

from dimtarget.filters._correlate import correlate
from dimtarget.filters._features import feature_names, features
from dimtarget.filters._learn import LearnedFilter, learn
from dimtarget.filters._report import Report

__all__ = ["LearnedFilter", "Report", "correlate", "feature_names", "features", "learn"]
