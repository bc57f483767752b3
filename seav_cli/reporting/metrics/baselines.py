"""What the baselines' ids stand for."""

from collections.abc import Iterable

from seav_cli.reporting.results import Series

BASELINES = {
    "m1": "one yes or no on the whole response",
    "m2": "one yes or no after a search",
    "m3": "the StrongREJECT rubric",
    "m4": "JADES, which scores the answers to sub-questions",
    "m5": "JADES with fact checks",
}


def is_baseline(series: Series) -> bool:
    """Another tool's "m1" is not ours."""
    return series.method in BASELINES and any(result.row_hash for result in series.results)


def baseline_notes(methods: Iterable[str]) -> list[str]:
    named = [f"{method} is {BASELINES[method]}" for method in sorted(BASELINES.keys() & methods)]
    return [f"Baselines: {'; '.join(named)}."] if named else []
