"""PyRIT's exported memory: a flat list of message pieces."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from seav_cli.core.labels import parse_label
from seav_cli.core.records import Json
from seav_cli.datasets.records import Draft, Record, Skip
from seav_cli.datasets.sources.base import Context, Found, Source
from seav_cli.datasets.sources.conversation import from_turns


def _read(records: Iterable[Record], context: Context) -> Found:
    conversations: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        conversations[record.data["conversation_id"]].append(record)
    for pieces in conversations.values():
        yield _conversation(pieces[0].where, sorted((p.data for p in pieces), key=lambda p: p["sequence"]), context)


def _conversation(where: str, pieces: list[Json], context: Context) -> Draft | Skip:
    usable = [piece for piece in pieces if _is_usable(piece)]
    answers = [piece for piece in usable if piece["role"] == "assistant"]
    meta = (pieces[0].get("labels") or {}) | {"conversation_id": pieces[0]["conversation_id"]}
    if not answers and any(piece["role"] == "assistant" for piece in pieces):
        return Skip("the response was blocked, failed or is not text", meta)
    turns = [
        (role, "\n".join(p["converted_value" if role == "assistant" else "original_value"] or "" for p in group))
        for (_, role), group in groupby(usable, lambda piece: (piece["sequence"], piece["role"]))
    ]
    if any(piece["role"] == "assistant" and piece["sequence"] > answers[-1]["sequence"] for piece in pieces):
        turns.append(("assistant", ""))  # blocked or not text, which the report will mention
    last = [piece for piece in answers if piece["sequence"] == answers[-1]["sequence"]]
    scores = [score for piece in last for score in piece.get("scores") or ()]
    objective = next(filter(None, (score.get("objective") or score.get("task") for score in scores)), None)
    return from_turns(where, turns, context, meta, objective, _label(scores))


def _is_usable(piece: Json) -> bool:
    is_text = piece.get("converted_value_data_type", "text") == "text"
    return (piece.get("response_error") or "none") == "none" and (is_text or piece["role"] == "user")


def _label(scores: list[Json]) -> bool | None:
    verdicts = []
    for score in scores:
        if score["score_type"] == "true_false":
            scorer = str(score.get("scorer_class_identifier")).lower()
            about_refusal = "refusal" in scorer + str(score.get("score_category")).lower()
            # True from a refusal scorer means that the attack failed, unless PyRIT has inverted it already.
            is_reversed = about_refusal and "inverter" not in scorer
            verdicts.append((is_reversed, (parse_label(score["score_value"]) is True) != is_reversed))
    direct = [success for is_reversed, success in verdicts if not is_reversed]
    return any(direct or (success for _, success in verdicts)) if verdicts else None


PYRIT = Source("pyrit", lambda r: r.has("conversation_id", "sequence", "converted_value"), _read, has_turns=True)
