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
