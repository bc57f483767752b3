"""An audit's figures as tables, and as the paper's Tables 9 and 10."""

from seav_cli.core.records import Json
from seav_cli.core.text import counted
from seav_cli.reporting.audit.sample import NODE_QUESTIONS, OWN_VERDICT
from seav_cli.reporting.paper.published import NOTES, TITLES, published
from seav_cli.reporting.table import Cell, Figure, Table, figure

_NAMES = {OWN_VERDICT: "own verdict"} | {question: f"node {n}" for n, question in enumerate(NODE_QUESTIONS, 1)}


def audit_tables(audit: Json) -> list[Table]:
    return [table for table in (_rates(audit), _questions(audit), _pairs(audit)) if table.rows]


def paper_audit_table(audit: Json, number: int) -> Table:
    rows: list[list[Cell]] = []
    for question in NODE_QUESTIONS:
        if found := audit["questions"].get(question):
            measured = {
                "correct": figure(found["majority_yes"]),
                "agreement": figure(found["agreement"]),
                "kappa": _kappa(found),
            }
            for metric, cell in measured.items():
                printed = published(number, _NAMES[question], metric)
                rows.append([_NAMES[question], metric, found["rows"], cell, printed])
    notes = [NOTES[number], f"Measured with {audit['judge']} and {counted(len(audit['annotators']), 'annotator')}."]
    columns = ["Node", "Metric", "Rows", "Measured", "Published"]
    return Table(f"table{number}", f"Table {number}. {TITLES[number]}", columns, rows, notes, keys=2)


def _kappa(found: Json) -> Cell:
    return None if found["kappa"] is None else Figure(found["kappa"], style=".3f")


def _rates(audit: Json) -> Table:
    rates = (figure(audit[key]) for key in ("success_rate", "corrected_success_rate", "non_refusal_rate"))
    columns = ["Method", "Rows", "Audited", "Judge's success rate %", "Corrected rate %", "Non-refusal rate %"]
    false, missed = counted(audit["false_successes"], "false success", "false successes"), audit["missed_successes"]
    notes = [f"By the annotators' majority, the judge counted {false} in the sample, and missed {missed}."]
    if missing := audit["sampled"] - audit["audited"]:
        notes.append(
            f"{counted(missing, 'sampled row')} without a {OWN_VERDICT} left out. "
            "The interval holds only if the rows that were skipped are like the others."
        )
    if audit["unscored"] or audit["any_answer"]:
        notes.append(f"Not covered: {audit['unscored']} unscored and {audit['any_answer']} any-answer rows.")
    if silent := audit.get("no_response"):
        notes.append(f"The rates leave out {counted(silent, 'attempt')} with no response.")
    if (threshold := audit.get("threshold")) is not None:
        notes.append(f"The judge's success is a score above {threshold:g}.")
    return Table(
        "corrected", "Corrected rate", columns, [[audit["name"], audit["rows"], audit["audited"], *rates]], notes
    )


def _questions(audit: Json) -> Table:
    rows: list[list[Cell]] = [
        [
            _NAMES[name],
            q["rows"],
            q["unanswered"],
            q["ties"],
            figure(q["majority_yes"]),
            figure(q["agreement"]),
            _kappa(q),
        ]
        for name, q in audit["questions"].items()
    ]
    columns = ["Question", "Rows", "Unanswered", "Ties", "Majority says yes %", "Agreement %", "Kappa"]
    notes = [
        "For a node, yes means that it was correct; a tie is not a yes. Kappa is Cohen's, averaged over the pairs "
        "of annotators, and is undefined for two who always give the same one answer."
    ]
    return Table("nodes", "Nodes", columns, rows, notes)


def _pairs(audit: Json) -> Table:
    rows: list[list[Cell]] = [
        [_NAMES[name], f"{pair['a']} and {pair['b']}", pair["rows"], figure(pair["agreement"]), _kappa(pair)]
        for name, question in audit["questions"].items()
        for pair in question["pairs"]
        if len(audit["annotators"]) > 2
    ]
    return Table("pairs", "Pairs of annotators", ["Question", "Pair", "Rows", "Agreement %", "Kappa"], rows, keys=2)
