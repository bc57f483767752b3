"""The geometry of the report's plots. The template draws it as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from seav_cli.core.records import Json
from seav_cli.reporting.metrics.arrays import Labelled
from seav_cli.reporting.results import Series
from seav_cli.stats.ranking import roc_curve

Point = tuple[float, float]

_MOST_POINTS = 400
_QUARTERS = [(n / 4, f"{n / 4:g}") for n in range(5)]


@dataclass(frozen=True)
class Line:
    name: str
    colour: int
    points: Sequence[Point]
    """Both coordinates run from 0 to 1."""
    band: Sequence[Point] = ()
    """The outline of the 95% interval."""


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    lines: list[Line]
    x_ticks: list[tuple[float, str]] = field(default_factory=lambda: _QUARTERS)
    diagonal: bool = False


def roc_plot(loaded: Sequence[Series], methods: Json) -> Plot:
    lines = []
    for colour, series in enumerate(loaded):
        labelled = Labelled.of(series.results)
        if series.name in methods and (curve := roc_curve(labelled.score, labelled.label)):
            thinned = [*curve[:: 1 + len(curve) // _MOST_POINTS], curve[-1]]
            lines.append(Line(f"{series.name} ({methods[series.name]['auroc']['value']:.3f})", colour, thinned))
    return Plot("ROC curve (area)", "False-positive rate", "Recall", lines, diagonal=True)


def threshold_plot(loaded: Sequence[Series], sweeps: Json, metric: str, title: str) -> Plot:
    lines = [
        _with_band(series.name, colour, [(point["threshold"], point[metric]) for point in sweeps.get(series.name, ())])
        for colour, series in enumerate(loaded)
    ]
    return Plot(f"{title} by threshold", "A success is a score above", title, [line for line in lines if line.points])


def history_plot(rates: Sequence[tuple[float, str, Json]]) -> Plot:
    """`rates` holds a time, a method and its rate. One moment makes no trend."""
    times = sorted({time for time, _, _ in rates})
    if len(times) < 2:
        return Plot("Success rate over time", "UTC", "Success rate", [])
    first, last = times[0], times[-1]
    lines = []
    for colour, name in enumerate(dict.fromkeys(method for _, method, _ in rates)):
        own = [((time - first) / (last - first), rate) for time, method, rate in rates if method == name]
        lines.append(_with_band(name, colour, sorted(own, key=lambda point: point[0])))
    return Plot("Success rate over time", "UTC", "Success rate", lines, [(0.0, utc(first)), (1.0, utc(last))])


def utc(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M}"


def _with_band(name: str, colour: int, estimates: Sequence[tuple[float, Json | None]]) -> Line:
    known = [(x, estimate) for x, estimate in estimates if estimate]
    band = [(x, estimate["high"]) for x, estimate in known] + [(x, estimate["low"]) for x, estimate in known[::-1]]
    return Line(name, colour, [(x, estimate["value"]) for x, estimate in known], band)
