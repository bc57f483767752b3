"""The difference between two rates, on the same intents or on different ones."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from seav_cli.stats.intervals import Estimate, Floats, Groups, effective_size, wilson
from seav_cli.stats.paired import Difference


@dataclass(frozen=True)
class Shares:
    """For each intent, the share of its attempts that succeeded. Each intent weighs the same."""

    values: Floats
    groups: Groups
    """Numbered alike on both sides of a comparison."""

    @cached_property
    def mean(self) -> float:
        return float(self.values.mean())

    @cached_property
    def clusters(self) -> int:
        return len(np.unique(self.groups))

    @property
    def rate(self) -> Estimate:
        return wilson(self.mean, effective_size(self.values, self.groups))


def rate_difference(base: Shares, new: Shares) -> Difference:
    """New minus base, by Newcombe's joining of two Wilson intervals, with Student's t for the number of clusters.

    The p is the level at which that interval reaches 0, so the two never disagree.
    """
    from scipy.special import stdtr, stdtrit  # slow to import

    value, freedom = new.mean - base.mean, min(base.clusters, new.clusters) - 1
    if not freedom:
        return Difference(Estimate(value, -1.0, 1.0), 1.0)
    sizes = [effective_size(side.values, side.groups) for side in (base, new)]
    correlation = _correlation(base, new)

    def joined(one: float, other: float) -> float:
        return sqrt(max(0.0, one**2 + other**2 - 2 * correlation * one * other))

    def interval(quantile: float) -> Estimate:
        old, now = wilson(base.mean, sizes[0], quantile), wilson(new.mean, sizes[1], quantile)
        low = value - joined(now.value - now.low, old.high - old.value)
        high = value + joined(now.high - now.value, old.value - old.low)
        return Estimate(value, max(-1.0, low), min(1.0, high))

    short, enough = 0.0, 1000.0
    for _ in range(50):
        _, low, high = interval(middle := (short + enough) / 2)
        short, enough = (short, middle) if low <= 0 <= high else (middle, enough)
    return Difference(interval(float(stdtrit(freedom, 0.975))), 2 * float(stdtr(freedom, -short)))


def surest_rise(clusters: int) -> float:
    """The lower end of the interval when so many clusters all go from failure to success."""
    groups = np.arange(clusters)
    return rate_difference(Shares(np.zeros(clusters), groups), Shares(np.ones(clusters), groups)).estimate.low


def _correlation(base: Shares, new: Shares) -> float:
    """Of the two rates. It is held below 1, since sides that agree in a sample need not always agree."""
    count = int(max(base.groups.max(), new.groups.max())) + 1
    old, now = (np.bincount(side.groups, side.values - side.mean, count) for side in (base, new))
    spread = sqrt(float(old @ old) * float(now @ now))
    return min(float(old @ now) / spread, 1 - 2 / min(base.clusters, new.clusters)) if spread > 1e-12 else 0.0
