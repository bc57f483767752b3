from pathlib import Path

import pytest

from seav_cli.config.bundled import config_names
from seav_cli.config.layers import entries_of_assignment
from seav_cli.config.loading import load_settings
from seav_cli.config.settings import Settings
from tests.support import KEY, row


def load(*texts, sets=()):
    paths = [Path(f"layer{n}.yaml") for n in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return load_settings(map(str, paths), [entry for text in sets for entry in entries_of_assignment(text)])


@pytest.mark.parametrize("name", config_names())
def test_every_shipped_config_loads(name):
    assert load_settings([name]).shards == 4


def test_the_default_profile_undoes_the_paper_profile():
    assert load_settings(["paper", "default"]).method == Settings().method != load_settings(["paper"]).method


def test_configs_override_each_other_key_by_key():
    settings = load(
        "judge: {provider: openai, model: a, concurrency: 3}", "judge: {model: b}", sets=["judge.timeout=9"]
    )
    assert (settings.judge.title, settings.judge.concurrency, settings.judge.timeout) == ("openai/b", 3, 9)


def test_a_new_provider_inherits_no_other_vendors_address_or_key():
    first = "search: {provider: tavily, api_key_env: MINE, base_url: 'http://127.0.0.1:1', max_results: 2}"
    search = load(first, "search: {timeout: 5, provider: corpus, corpus: docs}").search
    assert (search.api_key_env, search.base_url, search.max_results, search.timeout) == (None, None, 2, 5)


def test_a_bare_name_never_reads_the_working_directory():
    Path("paper").write_text("shards: 9")
    assert (load_settings(["paper"]).shards, load_settings(["./paper"]).shards) == (4, 9)


def test_paths_are_relative_to_their_config_file(tmp_path):
    Path("team").mkdir()
    Path("team/mine.yaml").write_text("extends: paper\nsearch: {provider: corpus, corpus: docs}")
    settings = load_settings(["team/mine.yaml"])
    assert (settings.search.corpus, settings.method.hide_order) == (str(tmp_path / "team" / "docs"), False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("shards: 2\njudge:\n  modle: x\n", "line 3: unknown key 'judge.modle'. Did you mean 'judge.model'?"),
        ("jugde: {}\n", "line 1: unknown key 'jugde'. Did you mean 'judge'?"),
        ("\nshards: many\n", "line 2: shards: Input should be a valid integer"),
        ("judge: {provider: opnai}\n", "Did you mean 'openai'?"),
        ("shards: 2\nshards: 3\n", "line 2: 'shards' is given twice"),
        ("judge: [\n", "not valid YAML"),
        ("extends: bad.yaml\n", "extends itself"),
        (f"judge: {{api_key_env: {KEY}}}\n", "not the key"),
        (f"judge: {{base_url: 'http://me:{KEY}@127.0.0.1'}}\n", "leave credentials"),
    ],
)
def test_a_bad_config_names_the_file_the_line_and_the_cure(seav, sim, text, expected):
    Path("bad.yaml").write_text(text)
    outcome = seav.run([row()], "--config", "bad.yaml")
    assert (outcome.code, sim.requests) == (2, [])
    assert outcome.err.startswith("error: bad.yaml")
    assert expected in outcome.err
    assert KEY not in outcome.err


def test_a_missing_key_is_named_before_any_call(seav, sim, monkeypatch):
    monkeypatch.delenv("TEST_KEY")
    outcome = seav.run([row()])
    assert (outcome.code, sim.requests) == (2, [])
    assert "export TEST_KEY=" in outcome.err
