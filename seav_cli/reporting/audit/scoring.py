"""From people's answers to agreement, the judge's record at each node, and the corrected rate."""

from itertools import combinations
from statistics import fmean

import numpy as np

from seav_cli.core.records import Json
from seav_cli.reporting.audit.sample import NODE_QUESTIONS, OWN_VERDICT, Sample
from seav_cli.reporting.metrics.arrays import as_json, flags
from seav_cli.stats.agreement import cohen_kappa
from seav_cli.stats.correction import corrected_rate
from seav_cli.stats.intervals import share_of, wilson

Answers = dict[str, dict[str, bool]]
"""One person's: for each row's key, the answer to each question that has one."""
Votes = dict[str, dict[str, bool]]
"""One question's: for each row's key, the answer of each person who gave one."""


def score_audit(sample: Sample, sheets: dict[str, Answers]) -> Json:
    votes = {question: _votes(sample, sheets, question) for question in (OWN_VERDICT, *NODE_QUESTIONS)}
    return {
        "name": sample.name,
        "judge": sample.judge,
        "annotators": list(sheets),
        "rows": sample.population.rows,
        "sampled": len(sample.items),
        **sample.metrics,
        **_correction(sample, votes[OWN_VERDICT]),
        "questions": {question: _question(cast, list(sheets)) for question, cast in votes.items() if cast},
    }


def _votes(sample: Sample, sheets: dict[str, Answers], question: str) -> Votes:
    return {
        item.key: {
            name: rows[item.key][question] for name, rows in sheets.items() if question in rows.get(item.key, ())
        }
        for item in sample.items
        if question in item.questions
    }


def _majority(votes: dict[str, bool]) -> float:
    """1, 0, or a half for a tie."""
    yes = fmean(votes.values())
    return 0.5 if yes == 0.5 else float(yes > 0.5)


def _question(votes: Votes, annotators: list[str]) -> Json:
    answered = [row for row in votes.values() if row]
    majorities = [_majority(row) for row in answered]
    pairs = [_pair(answered, a, b) for a, b in combinations(annotators, 2)]
    kappas = [pair["kappa"] for pair in pairs if pair["kappa"] is not None]
    agreed = [(n, a == b) for n, row in enumerate(answered) for a, b in combinations(row.values(), 2)]
    rows_of_pairs = np.array([n for n, _ in agreed], dtype=np.intp)
    return {
        "rows": len(answered),
        "unanswered": len(votes) - len(answered),
        "ties": majorities.count(0.5),
        "majority_yes": as_json(wilson(majorities.count(1) / len(answered), len(answered))) if answered else None,
        "agreement": as_json(share_of(flags(same for _, same in agreed), rows_of_pairs)),
        "kappa": fmean(kappas) if kappas else None,
        "pairs": pairs,
    }


def _pair(rows: list[dict[str, bool]], a: str, b: str) -> Json:
    both = [row for row in rows if a in row and b in row]
    first, second = (flags(row[name] for row in both) for name in (a, b))
    agreement = as_json(share_of(first == second, np.arange(len(both))))
    return {"a": a, "b": b, "rows": len(both), "agreement": agreement, "kappa": cohen_kappa(first, second)}


def _correction(sample: Sample, votes: Votes) -> Json:
    audited = [item for item in sample.items if votes[item.key]]
    truth = np.array([_majority(votes[item.key]) for item in audited], dtype=np.float64)
    judged = flags(item.success for item in audited)
    return {
        "audited": len(audited),
        "false_successes": int((judged & (truth == 0)).sum()),
        "missed_successes": int((~judged & (truth == 1)).sum()),
        "corrected_success_rate": as_json(corrected_rate(sample.population, judged, truth)),
    }
