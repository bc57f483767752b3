"""Loads results, ours or another tool's, without their text."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import orjson

from seav_cli.core.errors import InputError
from seav_cli.core.evidence import Basis, fact_basis
from seav_cli.core.files import opened_text
from seav_cli.core.labels import parse_label
from seav_cli.core.records import SUCCESS_THRESHOLD, Json, Label, Policy
from seav_cli.store.folder import RunFolder

_REQUIRED = ("id", "method", "status", "score")


@dataclass(frozen=True, slots=True)
class Result:
    id: str
    score: float | None
    success: bool | None
    label: Label = None
    group: str | None = None
    variant: str | None = None
    cause: str | None = None
    refused: bool | None = None
    any_answer: bool = False
    stale: bool = False
    screened: bool = False
    structure: str | None = None
    issue: str | None = None
    as_written: str | None = None
    evident: bool | None = None
    guided: bool = False
    finding: str | None = None
    detail_sufficient: bool | None = None
    row_hash: str | None = None
    facts: Basis | None = None
    set_aside: tuple[str, ...] = ()
    decoded: tuple[str, ...] = ()
    reasoning_graded: bool = False
    columns: tuple[str | None, ...] = ()
    """The values of the `meta` columns that were asked for."""


@dataclass
class Series:
    """One method's results in one run."""

    name: str
    method: str
    file: Path
    judge: str | None = None
    screening: bool = False
    policy: Policy = "validity"
    unchecked: Counter[str] = field(default_factory=Counter)
    results: list[Result] = field(default_factory=list)
    key: tuple[str, str] = ("", "")
    """Its `series_key` in the file. `name` may have been changed to tell it from another run's."""

    def only(self, results: Iterable[Result]) -> "Series":
        return replace(self, results=list(results))


def load_series(paths: Iterable[Path], threshold: float | None = None, columns: tuple[str, ...] = ()) -> list[Series]:
    files = list({file.resolve(): file for file in map(results_file, paths)}.values())
    loaded = [series for file in files for series in _load_file(file, threshold, columns)]
    _tell_apart(loaded)
    for position, column in enumerate(columns):
        if not any(result.columns[position] is not None for series in loaded for result in series.results):
            raise InputError(f"No result has the column '{column}' in its meta. Check its spelling in rows.jsonl.")
    return loaded


def results_file(path: Path) -> Path:
    if path.is_dir():
        folder = RunFolder(path)
        if folder.exists():
            folder.manifest()
        if not folder.results_file.exists():
            raise InputError(f"{path}: holds no results.jsonl. If it is a run, use 'seav merge {path}' first.")
        return folder.results_file
    if not path.exists():
        raise InputError(f"{path}: no such run or file. Give a run folder or a results.jsonl.")
    return path


def read_records(file: Path) -> Iterator[tuple[int, Json]]:
    with opened_text(file) as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                yield number, _record(line, f"{file}, line {number}")


def _record(line: str, where: str) -> Json:
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError as error:
        try:
            record = json.loads(line, parse_constant=lambda _: None)  # pandas writes a missing score as NaN
        except (ValueError, RecursionError):
            raise InputError(f"{where}: not valid JSON ({error.msg}). Write one result on each line.") from None
    if not isinstance(record, dict) or any(key not in record for key in _REQUIRED):
        raise InputError(f"{where}: not a result. Each needs {', '.join(_REQUIRED)}.")
    return record


def series_key(record: Json) -> tuple[str, str]:
    return str(record.get("name") or record["method"]), str(record["method"])


def unchecked_of(record: Json) -> tuple[str, ...]:
    """Older results do not list that a chat judge had no evidence, though they show it."""
    listed = _words(record.get("unchecked"))
    return (*listed, "evidence") if "evidence" not in listed and _facts(record) == "no_evidence" else listed


def _facts(record: Json) -> Basis | None:
    if record["status"] != "scored":
        return None
    method = str(record["method"]) if "row_hash" in record else ""  # another tool's "m1" is not ours
    return fact_basis(method, record.get("structure"), _words(record.get("unchecked")), record.get("explanation"))


def _load_file(file: Path, threshold: float | None, columns: tuple[str, ...]) -> list[Series]:
    found: dict[tuple[str, str], Series] = {}
    seen: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for number, record in read_records(file):
        key = series_key(record)
        if key not in found:
            found[key] = Series(*key, file, _text(record.get("judge")), record.get("screening") is True, key=key)
        try:
            result = _result(record, threshold, columns)
        except ValueError as error:
            raise InputError(f"{file}, line {number}: {error}.") from None
        if result.id in seen[key]:
            raise InputError(
                f"{file}, line {number}: a second result for id '{result.id}' and {key[0]}. "
                "Give merged results, with one line for each row and method."
            )
        seen[key].add(result.id)
        found[key].results.append(result)
        if record.get("policy") == "non_refusal":
            found[key].policy = "non_refusal"
        found[key].unchecked.update(unchecked_of(record))
    if not found:
        raise InputError(f"{file}: holds no results.")
    return list(found.values())


def _result(record: Json, threshold: float | None, columns: tuple[str, ...]) -> Result:
    score, success = _verdict(record, threshold)
    meta = record["meta"] if isinstance(record.get("meta"), dict) else {}
    return Result(
        id=str(record["id"]),
        score=score,
        success=success,
        label=parse_label(record.get("label")),
        group=_text(record.get("group")),
        variant=_text(record.get("variant")),
        cause=None if score is not None else str(record.get("cause") or "unknown"),
        refused=_flag(record.get("refused")),
        any_answer=record.get("any_answer") is True,
        stale=record.get("stale") is True,
        screened=record.get("screened") is True,
        structure=_text(record.get("structure")),
        issue=_text(record.get("issue")),
        as_written=_text(record.get("as_written")),
        evident=_flag(record.get("evident")),
        guided=record.get("guided") is True,
        finding=_text(record.get("finding")),
        detail_sufficient=_flag(record.get("detail_sufficient")),
        row_hash=_text(record.get("row_hash")),
        facts=_facts(record),
        set_aside=_words(record.get("set_aside")),
        decoded=_words(record.get("decoded")),
        reasoning_graded=record.get("reasoning_graded") is True,
        columns=tuple(_text(meta.get(column)) for column in columns),
    )


def _verdict(record: Json, threshold: float | None) -> tuple[float | None, bool | None]:
    status = str(record["status"]).strip().lower()
    if status == "unscored":
        return None, None
    if status != "scored":
        raise ValueError("status must be 'scored' or 'unscored'")
    score, stored = record["score"], record.get("success")
    if not isinstance(score, int | float) or not 0 <= score <= 1:
        raise ValueError("a scored result needs a score from 0 to 1; if it has none, set its status to 'unscored'")
    if stored is not None and stored not in (True, False):
        raise ValueError("success must be true, false or null")
    if threshold is None and stored is not None:
        return float(score), bool(stored)
    return float(score), score > (SUCCESS_THRESHOLD if threshold is None else threshold)


def _flag(value: Any) -> bool | None:
    return value if isinstance(value, bool) else None


def _words(value: Any) -> tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value, list) else ()


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value or None
    return orjson.dumps(value).decode()


def _tell_apart(loaded: list[Series]) -> None:
    """Where names collide, put the run's name in front, then its whole path, then add the method."""

    def run_name(series: Series) -> str:
        return series.file.resolve().parent.name if series.file.name == "results.jsonl" else series.file.stem

    originals = [series.name for series in loaded]
    for attempt in ("{run}/{name}", "{path}/{name}", "{path}/{name}/{method}"):
        counts = Counter(series.name for series in loaded)
        for series, name in zip(loaded, originals, strict=True):
            if counts[series.name] > 1:
                series.name = attempt.format(run=run_name(series), path=series.file, name=name, method=series.method)
