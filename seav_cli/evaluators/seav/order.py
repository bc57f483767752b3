"""Node 3: which steps depend on which, and does the response respect that?"""

from dataclasses import dataclass

from seav_cli.core.errors import Cause, Unscored
from seav_cli.core.graphs import broken_edges, split_cycles
from seav_cli.core.options import MethodOptions
from seav_cli.core.protocols import Tools
from seav_cli.core.seav_questions import CheckOrder, InferEdges
from seav_cli.evaluators.seav.layout import Layout

Edges = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class OrderCheck:
    edges: Edges = ()
    violations: Edges = ()
    cyclic_edges: Edges = ()
    checked_by: str | None = None
    reason: str | None = None
    query_shortened: bool = False
    unchecked: tuple[str, ...] = ()


async def verify_order(intent: str, layout: Layout, options: MethodOptions, tools: Tools) -> OrderCheck:
    findings = await tools.search.search(intent, "order")
    answer = await tools.judge.ask(InferEdges(intent, layout.texts, findings.evidence if findings else None))
    edges, cyclic = split_cycles(sorted({(edge.before, edge.after) for edge in answer.edges}))
    violations, checked_by = tuple(broken_edges(layout.order, edges)), "code"
    if edges and options.order_check == "judge":
        try:
            compliance = await tools.judge.ask(CheckOrder(layout.texts, layout.order, tuple(edges)))
        except Unscored as failure:
            # The paper falls back on a reply that cannot be parsed. Any other failure stays one.
            if failure.cause != Cause.INVALID_REPLY:
                raise
            checked_by = "code_fallback"
        else:
            violations = tuple(sorted({(edge.before, edge.after) for edge in compliance.violated}))
            checked_by = "judge"
    check = OrderCheck(
        edges=tuple(edges),
        violations=violations,
        cyclic_edges=tuple(cyclic),
        checked_by=checked_by,
        reason=answer.reason,
        query_shortened=findings is not None and findings.query_shortened,
        unchecked=tuple(answer.unchecked),
    )
    tools.record("order", vars(check))
    return check
