"""Measure the error of any implementation of a function, and keep the records of ours."""

from nolibm._analysis.check.report import Report
from nolibm._analysis.check.request import check
from nolibm._analysis.check.wide import Reference

__all__ = ["Reference", "Report", "check"]
