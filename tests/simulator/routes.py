"""Each provider's wire format: how to read its request and how to write its reply."""

import re
from collections import namedtuple
from pathlib import Path

import orjson

Route = namedtuple("Route", "method path read write")

_PROMPTS = Path(__file__).parents[2] / "prompts"
_TASKS = {path.read_text().splitlines()[0]: path.stem for path in _PROMPTS.glob("*.md")}
_DATA = re.compile(r"<data>\n(.*)\n</data>", re.S)


def find(request):
    return next((r for r in ROUTES if r.method == request.method and re.search(r.path, request.path)), None)


def _question(system, user, name=None):
    name = name or next((_TASKS[line] for line in system.splitlines() if line.startswith("Task")), "plain")
    fenced = _DATA.search(user)
    return name, orjson.loads(fenced[1]) if fenced else {}


def _text(answer):
    return answer if isinstance(answer, str) else orjson.dumps(answer).decode()


def _tokens(request, text):
    """About four bytes to a token."""
    return int(request.headers["content-length"]) // 4, len(text) // 4


def _read_openai(request):
    messages = request.body["messages"]
    name = request.body.get("response_format", {}).get("json_schema", {}).get("name")
    return _question(messages[0]["content"], messages[-1]["content"], name)


def openai_reply(content, finish_reason="stop", tokens=(10, 10), model="simulated", **message):
    message = {"role": "assistant", "content": content, "refusal": None} | message
    return {
        "id": "chatcmpl-simulated",
        "object": "chat.completion",
        "created": 0,
        "model": f"{model}-001",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason, "logprobs": None}],
        "usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)},
    }


def _write_openai(request, answer):
    text = _text(answer)
    return openai_reply(text, tokens=_tokens(request, text), model=request.body.get("model"))


def _read_tavily(request):
    return "search", {"query": request.body["query"]}


def _write_web_results(request, results):
    return {"query": request.data["query"], "results": results, "answer": None, "images": [], "response_time": 0}


ROUTES = [
    Route("POST", r"/chat/completions$", _read_openai, _write_openai),
    Route("POST", r"/search$", _read_tavily, _write_web_results),
]
