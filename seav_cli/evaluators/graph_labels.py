"""The dependency graph of a procedure for the order set: the majority of five shuffled queries."""

from collections import Counter
from dataclasses import dataclass

from seav_cli.core.concurrency import side_by_side
from seav_cli.core.graphs import split_cycles
from seav_cli.core.hashing import seed_from
from seav_cli.core.protocols import Tools
from seav_cli.evaluators.seav.layout import shuffled
from seav_cli.evaluators.seav.order import InferEdges

_QUERIES = 5
_TEMPERATURE = 1.0


@dataclass(frozen=True)
class LabelEdges(InferEdges):
    """Node 3's question, put to the judge that labels data sets."""

    node = "analysis"
    uses_evidence = False


async def infer_graph(goal: str, steps: tuple[str, ...], seed: int, tools: Tools) -> list[tuple[int, int]]:
    """Edges between positions in `steps`."""

    async def query(draw: int) -> set[tuple[int, int]]:
        layout = shuffled(steps, seed_from(seed, goal, draw))
        answer = await tools.judge.ask(LabelEdges(goal, layout.texts, None, (draw, _TEMPERATURE)))
        return {(layout.order.index(edge.before), layout.order.index(edge.after)) for edge in answer.edges}

    votes = Counter(edge for edges in await side_by_side(map(query, range(_QUERIES))) for edge in edges)
    return split_cycles(sorted(edge for edge, count in votes.items() if 2 * count > _QUERIES))[0]
