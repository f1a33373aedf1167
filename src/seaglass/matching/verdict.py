"""Decides whether a fit is a match. Every method's answer passes through here."""

from seaglass.matching.growth import Fit

CONVINCES = 8.0
CONTINUES = 3.0


def convinces(fit: Fit) -> bool:
    return fit.evidence >= CONVINCES


def confidence(fit: Fit) -> float:
    return fit.evidence / (fit.evidence + CONVINCES)
