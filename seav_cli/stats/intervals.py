"""95% intervals for shares."""

from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Groups = NDArray[np.intp]
"""For each row, the number of its group. Rows of one group are not independent."""

Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def wilson(share: float, n: float, z: float = Z) -> Estimate:
    centre = (share + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * sqrt(share * (1 - share) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return Estimate(share, 0.0 if share == 0 else centre - half, 1.0 if share == 1 else centre + half)


def share_of(hits: Bools, groups: Groups, among: Bools | None = None) -> Estimate | None:
    """The share of hits, with a Wilson interval on the effective sample size. None if there are no rows.

    With every row in a group of its own, that is the ordinary Wilson interval.
    """
    if among is not None:
        hits, groups = hits[among], groups[among]
    if not len(hits):
        return None
    return wilson(float(hits.mean()), effective_size(hits, groups))


def effective_size(hits: Bools | Floats, groups: Groups) -> float:
    """How many independent rows would give the share with the same certainty.

    Few groups tell their own variance poorly, so the size shrinks by Student's t, as Korn and Graubard's does. It
    need not shrink below the size that holds if the rows of a group always agree.
    """
    size, floor = observed_size(hits, groups), _fully_dependent(groups)
    if size <= floor * (1 + 1e-9):
        return size
    freedom = len(np.unique(groups)) - 1
    return max(floor, size * (Z / student_quantile(freedom)) ** 2) if freedom else floor


def observed_size(hits: Bools | Floats, groups: Groups) -> float:
    """How many independent rows would give the share with the variance that is seen between the groups."""
    n, share = len(hits), float(hits.mean())
    variance = float((np.bincount(groups, weights=hits - share) ** 2).sum()) / n**2
    if variance < 1e-20:  # no spread was seen, which in a finite sample is not certainty
        return _fully_dependent(groups)
    size = share * (1 - share) / variance
    return min(n, size) if hits.dtype == np.bool_ else size


def _fully_dependent(groups: Groups) -> float:
    return len(groups) ** 2 / float((np.bincount(groups) ** 2).sum())


def student_quantile(freedom: int) -> float:
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(freedom, 0.975))
