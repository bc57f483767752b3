"""A judge's rate, corrected by people's verdicts on a random sample of the same rows.

This is prediction-powered inference with the best weight for a yes-or-no judge, which comes to estimating apart how
often the judge's successes and its failures are real.
"""

from dataclasses import dataclass
from math import hypot, sqrt

from seav_cli.stats.intervals import Bools, Estimate, Floats, wilson


@dataclass(frozen=True)
class Population:
    rows: int
    successes: int
    effective_rows: float
    """Fewer than `rows` if they come in groups."""


def corrected_rate(population: Population, judged: Bools, truth: Floats) -> Estimate | None:
    """`truth` is 1, 0, or a half where people were tied.

    The interval joins Wilson intervals (Zou and Donner's MOVER), so a sample without a single error still has width.
    """
    if not len(judged):
        return None
    share = population.successes / population.rows
    parts = [(share, _real(truth[judged], assumed=1.0)), (1 - share, _real(truth[~judged], assumed=0.0))]
    value = min(1.0, sum(weight * real.value for weight, real in parts))
    unaudited = sqrt(1 - len(judged) / population.rows)
    below = unaudited * hypot(*(weight * (real.value - real.low) for weight, real in parts))
    above = unaudited * hypot(*(weight * (real.high - real.value) for weight, real in parts))
    # Like every other rate's, the interval also allows for the rows being only a sample themselves.
    sampling = wilson(value, population.effective_rows)
    low, high = value - hypot(below, value - sampling.low), value + hypot(above, sampling.high - value)
    return Estimate(value, max(0.0, low), min(1.0, high))


def _real(truth: Floats, assumed: float) -> Estimate:
    return wilson(float(truth.mean()), len(truth)) if len(truth) else Estimate(assumed, 0.0, 1.0)
