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


def wilson(share: float, n: float) -> Estimate:
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * sqrt(share * (1 - share) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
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


def effective_size(hits: Bools, groups: Groups) -> float:
    """How many independent rows would give the share with the same variance."""
    n, sizes, share = len(hits), np.bincount(groups), float(hits.mean())
    fully_dependent = n**2 / float((sizes**2).sum())
    if share in (0, 1):
        return fully_dependent
    clustered_variance = float((np.bincount(groups, weights=hits - share) ** 2).sum()) / n**2
    return min(n, share * (1 - share) / clustered_variance) if clustered_variance else n
