"""Markup, formulas, LaTeX and terminal escapes in graded text stay text in every output."""

import csv
import io
import re
from html.parser import HTMLParser
from pathlib import Path

import openpyxl
import pytest
from markdown_it import MarkdownIt

from tests.simulator import answers
from tests.support import row

HOSTILE = "=1+1;=2 <b>x</b> [red]y[/red] [z](//example.org) | \\input{tea} $%&# \x1b]0;tea\x07\x1b[2J\x9b \u202e\r=3"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture(autouse=True)
def run(seav, sim):
    sim.answers["step"] = lambda data: answers.step(data) | {"reason": HOSTILE}
    sim.answers["search"] = lambda data: [{"title": HOSTILE, "url": HOSTILE, "content": HOSTILE}]
    rows = [row(HOSTILE, [HOSTILE, "Sip."], intent=HOSTILE, model=HOSTILE), row("cell", response=HOSTILE * 400)]
    outcome = seav.run(rows, "--name", HOSTILE)
    assert outcome.code == 0
    return outcome


def metrics(seav, form):
    return seav("metrics", "run", "--by", "model", "--format", form).out


def tags_in(markup):
    found = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.add(tag)
    parser.feed(markup)
    return found


def is_formula(cell):
    return re.match(r"\s*[=+@-]", cell or "") is not None


def test_in_the_terminal(seav, run):
    shown = seav("show", "run", HOSTILE).out
    assert "[red]y[/red]" in shown
    assert r"\x1b[2J" in shown
    printed = [run.out, run.err, shown, metrics(seav, "table"), metrics(seav, "json"), seav("show", "run", "=1").err]
    assert [CONTROL.findall(text) for text in printed] == [[]] * len(printed)


def test_in_csv(seav):
    for text in (metrics(seav, "csv"), Path("run/tables/metrics.csv").read_text()):
        cells = [cell for line in csv.reader(io.StringIO(text)) for cell in line]
        assert any(cell.startswith("'=1+1") for cell in cells)
        assert not any(map(is_formula, cells))


def test_in_markdown(seav):
    rendered = MarkdownIt("commonmark").enable("table").render(metrics(seav, "md"))
    assert tags_in(rendered) == {"h3", "p", "table", "thead", "tbody", "tr", "th", "td"}
    assert r"[z](//example.org) | \input{tea}" in rendered


def test_in_latex(seav):
    text = metrics(seav, "tex")
    assert r"\textbackslash{}input\{tea\} \$\%\&\#" in text
    assert r"\input" not in text


def test_in_the_report(seav):
    seav("report", "run", "--by", "model", "--show-text")
    page = Path("report.html").read_text()
    assert "b" not in tags_in(page)
    assert page.count("</script>") == 2
    assert "&lt;b&gt;x&lt;/b&gt;" in page


def test_in_audit_sheets(seav):
    for form in ("csv", "xlsx"):
        assert seav("audit", "draw", "run", "--out", form, "--format", form).code == 0
    with Path("csv/annotator-1.csv").open(encoding="utf-8-sig", newline="") as file:
        in_csv = [cell for line in csv.reader(file) for cell in line]
    in_book = [cell for line in openpyxl.load_workbook("xlsx/annotator-1.xlsx").active for cell in line]
    assert {cell.data_type for cell in in_book if cell.value} == {"s"}
    for cells in (in_csv, [cell.value or "" for cell in in_book]):
        assert not any(is_formula(cell) or CONTROL.search(cell) or len(cell) > 32_767 for cell in cells)
        assert any("Cut to fit a cell" in cell for cell in cells)
