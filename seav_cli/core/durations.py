import re

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def to_seconds(duration: str) -> float:
    if duration.strip() == "0":
        return 0.0
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?)\s*([smhdw])", duration.strip())):
        raise ValueError("give a number and a unit (s, m, h, d or w), such as 30d")
    return float(found[1]) * _SECONDS[found[2]]
