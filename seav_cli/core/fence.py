import orjson

from seav_cli.core.records import Json


def fenced(data: Json) -> str:
    """Graded text as JSON strings between tags that it cannot close."""
    escaped = orjson.dumps(data).decode().replace("</", "<\\/").replace("<data", "\\u003cdata")
    return f"<data>\n{escaped}\n</data>"
