"""Tells the user what a release changed in a run."""

from collections import defaultdict
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from seav_cli.engine.job import Job


def release_notice(job: "Job", is_dry: bool = False) -> str:
    methods_by_change: defaultdict[str, list[str]] = defaultdict(list)
    for method, changes in job.release_changes.items():
        for change in changes:
            methods_by_change[change].append(method)
    lines = [
        f"{job.folder.path}: this release of seav grades differently from the one that made the run.",
        *(f"  {', '.join(methods)}: {change}" for change, methods in methods_by_change.items()),
        f"Those verdicts {'would be' if is_dry else 'are'} made again, with the stored replies that still apply. "
        "Any that flip go into history.jsonl.",
    ]
    if others := [method for method in job.folder.manifest()["methods"] if method not in job.methods]:
        lines.append(f"This command leaves {', '.join(others)} as before. Repeat the commands that made them too.")
    return "\n".join(lines)
