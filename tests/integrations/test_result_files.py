import shutil

import pytest

from tests.integrations.support import ROOT, run_shell_example


@pytest.mark.parametrize(("tool", "file"), [("garak", "garak.report.jsonl"), ("promptfoo", "promptfoo.json")])
def test_the_example_grades_the_tools_own_file(seav, tool, file):
    shutil.copy(ROOT / "tests/formats" / file, file)
    run_shell_example(f"seav run {file}")
    results = seav.results(f"runs/{tool}").values()
    assert {result["status"] for result in results} == {"scored"}
    assert any(result["label"] is not None for result in results)
