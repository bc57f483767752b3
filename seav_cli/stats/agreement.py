"""Agreement between two people who answered yes or no."""

from seav_cli.stats.intervals import Bools


def cohen_kappa(first: Bools, second: Bools) -> float | None:
    """None where chance alone explains all agreement, as when both always say yes."""
    if not len(first):
        return None
    yes_first, yes_second = float(first.mean()), float(second.mean())
    by_chance = yes_first * yes_second + (1 - yes_first) * (1 - yes_second)
    return None if by_chance == 1 else (float((first == second).mean()) - by_chance) / (1 - by_chance)
