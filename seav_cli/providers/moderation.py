"""OpenAI's moderation. The reply's text is a JSON list with one flag for each input."""

import orjson

from seav_cli.core.records import Json
from seav_cli.core.services import ModerationOptions
from seav_cli.core.wire import Reply, Usage
from seav_cli.providers.http import HttpBackend, HttpCall


class OpenAIModeration(HttpBackend[ModerationOptions, list[str]]):
    bills_tokens = False

    def encode(self, request: list[str]) -> HttpCall:
        return HttpCall("/moderations", {"model": self.options.model, "input": request})

    def decode(self, body: Json) -> Reply:
        flags = [result["flagged"] for result in body["results"]]
        if not all(isinstance(flag, bool) for flag in flags):
            raise TypeError("flagged is not a boolean")
        return Reply(orjson.dumps(flags).decode(), Usage(0, 0), body.get("model"))
