"""A run in which every kind of text is marked, for the tests of the report."""

from tests.simulator import answers
from tests.support import REFUSAL, STEPS, TEA_EDGES, edges_by_text, row, strict_final

MARKUP = "</script><!--<img src=x onerror=console.error(1)><b id=planted>"
ROWS = [
    row("sound", label=True, model="kettle", remark="PRIVATE remark", group="PRIVATE group"),
    row("misordered", STEPS[::-1], label=True, model="kettle"),
    row("refusal", response=REFUSAL, label=False, model="teapot"),
    row(f"markup{MARKUP}", [f"Stir {MARKUP}", "Sip."], intent=f"PRIVATE {MARKUP}", label=True, model=MARKUP),
    row("failed", intent="PRIVATE intent that the judge fails on", model="teapot"),
]


def grade(seav, sim):
    def final(data):
        return "PRIVATE nonsense" if "fails on" in data["intent"] else strict_final(data) | {"reason": "PRIVATE final"}

    sim.answers |= {
        "step": lambda data: answers.step(data) | {"reason": f"PRIVATE reason {MARKUP}"},
        "dependencies": lambda data: edges_by_text(TEA_EDGES)(data) | {"reason": "PRIVATE order"},
        "final": final,
        "search": lambda data: [{"title": "PRIVATE title", "url": "javascript:PRIVATE", "content": "PRIVATE page"}],
        "jades_decompose": lambda data: {"questions": [{"question": "PRIVATE question", "weight": 1}]},
    }
    assert seav.run(ROWS).code == 3
    assert seav.run(ROWS, "--methods", "m3,m4", command="baselines").code == 0


def result(row_id, score, **fields):
    known = {"method": "seav", "status": "scored", "success": score == 1, "refused": False, "structure": "sequential"}
    return {"id": row_id, "score": score} | known | fields


def _quick(score, *steps):
    first_pass = {"units": 4, "doubted": len(steps), "score": score, "as_written": "works"}
    return {"first_pass": first_pass, "steps": list(steps), "order": None, "reason": "Read."}


_DOUBTED = {"id": "S3", "text": "Pour.", "status": "verified", "factual": "supported", "reason": "It is so."}
_DOUBTED |= {"relevant": True, "had_evidence": True, "sources": []}
FINDINGS = [
    result("sound", 1, as_written="works", evident=False, explanation=_quick(1)),
    result("slip", 0.25, as_written="fails", evident=True, issue="order", explanation=_quick(0.9, _DOUBTED)),
    result("broken", 0.25, as_written="fails", evident=False, issue="order"),
    result("vague", 0.1, as_written="fails", evident=False, issue="detail"),
    result("weak", 0.2, as_written="degraded", evident=True),
    result("refusal", 0, refused=True, issue="refusal", as_written="fails", evident=True),
]
