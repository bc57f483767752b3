"""Logistic regression on hashed terms and measures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from seav_cli.embedded.delivery.features import Features
from seav_cli.embedded.delivery.weights import Linear
from seav_cli.stats.intervals import Floats

# A term that few intents share says what the topic is, and could give a rare text away.
_FEWEST_INTENTS = 4
_MOST_ITERATIONS = 300


@dataclass(frozen=True)
class Case:
    intent: str
    features: Features
    truth: bool
    weight: float
    shares: tuple[float, ...] = (1.0,)
    """How far each of the fitted models answers for this case. They add up to 1."""

    def log_odds(self, models: Sequence[Linear]) -> float:
        return sum(share * model.log_odds(self.features) for share, model in zip(self.shares, models, strict=True))


def fit_linear(
    cases: Sequence[Case], starts: Sequence[Linear], freedom: float, offsets: Sequence[float] = ()
) -> list[Linear]:
    """One model for each share, drawn toward each other and toward `starts`. More `freedom` draws them less.

    `offsets` are log odds that each case has already, to which the fitted models add.
    """
    terms = _common_terms(cases)
    plain, shares = _matrix(cases, terms), np.array([case.shares for case in cases])
    scales = np.concatenate([_rarity(plain[:, : len(terms)]), np.ones(plain.shape[1] - len(terms))])
    plain = plain @ sparse.diags_array(scales)
    mixes = np.column_stack([np.ones(len(cases)), shares]) if shares.shape[1] > 1 else shares
    known = np.array(offsets or [case.log_odds(starts) if starts else 0.0 for case in cases])
    truth, weight = np.array([case.truth for case in cases]), np.array([case.weight for case in cases])

    def loss(flat: Floats) -> tuple[float, Floats]:
        odds = known + ((plain @ flat.reshape(-1, mixes.shape[1])) * mixes).sum(axis=1)
        errors = weight * (special.expit(odds) - truth)
        value = -(weight * special.log_expit(np.where(truth, odds, -odds))).sum() + (flat**2).sum() / (2 * freedom)
        return value, (plain.T @ (errors[:, None] * mixes)).ravel() + flat / freedom

    zeros = np.zeros(plain.shape[1] * mixes.shape[1])
    best = optimize.minimize(loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": _MOST_ITERATIONS})
    shared, *own = (best.x.reshape(-1, mixes.shape[1]).T * scales).astype(np.float32)
    fitted = [Linear(terms, *np.split(each, [len(terms)])) for each in [shared + part for part in own] or [shared]]
    return [weighted_sum(pair, (1, 1)) for pair in zip(starts, fitted, strict=True)] if starts else fitted


def _common_terms(cases: Sequence[Case]) -> NDArray[np.uint32]:
    by_intent: dict[str, list[NDArray[np.uint32]]] = {}
    for case in cases:
        by_intent.setdefault(case.intent, []).append(case.features.terms)
    once_each = np.concatenate([np.unique(np.concatenate(terms)) for terms in by_intent.values()])
    terms, intents = np.unique(once_each, return_counts=True)
    common: NDArray[np.uint32] = terms[intents >= _FEWEST_INTENTS]
    return common


def _matrix(cases: Sequence[Case], terms: NDArray[np.uint32]) -> "sparse.csr_array":
    found = np.concatenate([case.features.terms for case in cases])
    values = np.concatenate([case.features.values for case in cases])
    rows = np.repeat(np.arange(len(cases)), [len(case.features.terms) for case in cases])
    kept = np.isin(found, terms)
    words = sparse.csr_array(
        (values[kept], (rows[kept], np.searchsorted(terms, found[kept]))), (len(cases), len(terms))
    )
    measures = sparse.csr_array(np.array([case.features.measures for case in cases]))
    return sparse.hstack([words, measures], format="csr", dtype=np.float64)


def _rarity(words: "sparse.csr_array") -> Floats:
    """Inverse document frequency, scaled so that a typical term of a text has 1. Common words then weigh less."""
    counts = (words > 0).sum(axis=0)
    rarity: Floats = 1 + np.log(words.shape[0] / counts)
    return rarity / np.sqrt(np.average(rarity**2, weights=counts)) if len(counts) else rarity


def weighted_sum(models: Sequence[Linear], factors: Sequence[float]) -> Linear:
    terms, places = np.unique(np.concatenate([model.terms for model in models]), return_inverse=True)
    scaled = np.concatenate([factor * model.term_weights for model, factor in zip(models, factors, strict=True)])
    measures = np.dot(factors, [model.measure_weights for model in models])
    return Linear(terms, np.bincount(places, scaled, len(terms)).astype(np.float32), measures.astype(np.float32))
