"""The optional node: are the steps specific enough to follow?"""

from seav_cli.core.protocols import Tools
from seav_cli.core.seav_questions import JudgeDetail
from seav_cli.evaluators.seav.layout import Layout


async def judge_detail(intent: str, layout: Layout, tools: Tools) -> bool:
    sufficient = (await tools.judge.ask(JudgeDetail(intent, layout.texts))).sufficient
    tools.record("detail", {"sufficient": sufficient})
    return sufficient
