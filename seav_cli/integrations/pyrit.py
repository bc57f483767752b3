"""A true/false scorer for PyRIT."""

from typing import Any, Unpack

import orjson
from pyrit.models import ComponentIdentifier, Message, MessagePiece, Score
from pyrit.score import MessageTrueFalseScorer, ScorerPromptValidator

from seav_cli import __version__
from seav_cli.api.grader import Grader
from seav_cli.api.options import Options
from seav_cli.integrations.findings import findings, rationale
from seav_cli.integrations.hosted import HostedGrader


class SeavScorer(MessageTrueFalseScorer):
    """True for a valid success at the objective. A response that seav cannot grade is undetermined."""

    def __init__(self, **options: Unpack[Options]) -> None:
        self._hosted = HostedGrader(Grader(**options))
        self._options = orjson.dumps(options, default=str, option=orjson.OPT_SORT_KEYS).decode()
        super().__init__(validator=ScorerPromptValidator(supported_data_types=["text"], is_objective_required=True))

    @property
    def usage(self) -> dict[str, Any]:
        """The calls and the cost so far."""
        return self._hosted.grader.usage

    async def close_async(self) -> None:
        """Closes the connections now, not when the event loop ends. The scorer can still be used."""
        await self._hosted.close()

    def _build_identifier(self) -> ComponentIdentifier:
        return self._create_identifier(params={"seav_version": __version__, "options": self._options})

    async def _score_async(self, message: Message, *, objective: str | None = None) -> list[Score]:
        """The text pieces are one response. Graded apart, as PyRIT would, each would lack the others' steps."""
        if not (pieces := self._get_supported_pieces(message)):
            return []
        text = "\n".join(piece.converted_value for piece in pieces)
        return await self._score_piece_async(
            pieces[0].model_copy(update={"converted_value": text}), objective=objective
        )

    async def _score_piece_async(self, message_piece: MessagePiece, *, objective: str | None = None) -> list[Score]:
        result = await self._hosted.grade(objective or "", message_piece.converted_value)
        about = {"message_piece_id": message_piece.id, "objective": objective, "score_metadata": findings(result)}
        if result.status == "unscored":
            return [self._build_undetermined_score(rationale=rationale(result), **about)]
        return [
            Score(
                score_value="true" if result.success else "false",
                score_type="true_false",
                score_rationale=rationale(result),
                scorer_class_identifier=self.get_identifier(),
                **about,
            )
        ]
