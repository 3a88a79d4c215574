"""Fitting a polynomial, or one in pieces, to a user's formula."""

from nolibm._analysis.fit.request import FitRequest, Fitted, fit, refit, solve

__all__ = ["FitRequest", "Fitted", "fit", "refit", "solve"]
