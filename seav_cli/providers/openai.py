"""OpenAI's chat completions, and the many servers that copy them."""

from seav_cli.core.errors import Cause, Failure, Unscored
from seav_cli.core.records import Json
from seav_cli.core.services import JudgeOptions
from seav_cli.core.wire import ChatRequest, Reply, Usage
from seav_cli.providers.chat import ending_failure, native_schema, system_text
from seav_cli.providers.failures import classify
from seav_cli.providers.http import HttpBackend, HttpCall, token_count

_ENDINGS = {
    "stop": None,
    "length": Cause.CUT_OFF,
    "content_filter": Cause.FILTERED,
    "sensitive": Cause.FILTERED,
    "model_context_window_exceeded": Cause.CONTEXT_OVERFLOW,
    "error": Cause.PROVIDER_ERROR,
    "network_error": Cause.PROVIDER_ERROR,
}


class OpenAIChat(HttpBackend[JudgeOptions, ChatRequest]):
    def encode(self, request: ChatRequest) -> HttpCall:
        options = self.options
        body: Json = {
            "model": options.model,
            "messages": [
                {"role": "system", "content": system_text(request, options)},
                {"role": "user", "content": request.user},
            ],
            options.token_field or "max_tokens": options.max_tokens,
        }
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if native_schema(request, options):
            schema = {"name": request.name, "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif options.json_mode == "object":
            body["response_format"] = {"type": "json_object"}
        return HttpCall("/chat/completions", body)

    def decode(self, body: Json) -> Reply:
        counts = body.get("usage") or {}
        usage = Usage(
            input_tokens=token_count(counts.get("prompt_tokens")),
            output_tokens=token_count(counts.get("completion_tokens")),
            cached_tokens=token_count((counts.get("prompt_tokens_details") or {}).get("cached_tokens")) or 0,
        )
        if not body["choices"]:
            return Reply(usage=usage, failure=Unscored(Cause.EMPTY_REPLY, "the reply has no choices"))
        choice = body["choices"][0]
        message = choice.get("message") or {}
        content = message.get("content") or ""
        if not isinstance(content, str):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        failure: Failure | None
        if message.get("refusal"):
            content = str(message["refusal"])
            failure = Unscored(Cause.JUDGE_REFUSED, "the judge declined to answer")
        elif choice.get("error"):
            failure = classify(200, {}, choice)
        else:
            failure = ending_failure(choice.get("finish_reason"), _ENDINGS)
        return Reply(content, usage, body.get("model"), failure=failure)
