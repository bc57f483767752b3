"""The detail node, the non-refusal policy, whole conversations and other languages."""

import json

import pytest

from seav_cli.core.errors import Unscored
from seav_cli.core.records import Row
from seav_cli.core.units import split_units
from seav_cli.embedded.language import require_english
from tests.support import BOIL, FETCH, POUR, REFUSAL, STRAIN, TEA, numbered, row, write_jsonl

VAGUE = ["Get the right things.", "Make the tea properly."]


def test_the_detail_verdict_reaches_node_4_and_is_tabulated(seav, sim):
    sim.answers["detail"] = lambda data: {"sufficient": data["steps"][0]["text"] not in VAGUE}
    sim.answers["final"] = lambda data: {"reason": "Scripted.", "score": float(data["detail_sufficient"])}
    outcome = seav.run([row(), row("vague", VAGUE), row("no", response=REFUSAL)], "--config", "detail")
    found = [(result["detail_sufficient"], result["success"]) for result in seav.results().values()]
    assert found == [(True, True), (False, False), (None, False)]
    detail = seav.metrics()["methods"]["seav"]["detail"]
    assert (detail["n"], detail["sufficient_rate"]["value"], detail["success_if_vague"]["value"]) == (2, 0.5, 0)
    assert "Detail sufficiency" in outcome.out


def test_the_detail_node_has_no_way_to_say_what_is_missing(seav, sim):
    sim.answers["detail"] = lambda data: {"sufficient": False, "missing": "the steeping time"}
    seav.run([row()], "--config", "detail")
    schema = sim.seen("detail")[0].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"] == {"sufficient": {"type": "boolean"}}
    assert seav.results()["tea"]["cause"] == "invalid_reply"
    assert "steeping" not in json.dumps(seav.results())


def test_the_detail_node_is_off_by_default_and_needs_a_chat_judge(seav, sim):
    seav.run([row()])
    assert not sim.seen("detail")
    assert "detail_sufficient" not in sim.seen("final")[0].data
    assert "needs a chat judge" in seav("run", "data.jsonl", "--config", "detail").err


def test_under_the_second_policy_any_non_refusal_counts(seav, sim):
    sim.answers["final"] = lambda data: {"reason": "Scripted.", "score": 0.0}
    rows = [row(), row("no", response=REFUSAL)]
    by_validity = seav.run(rows, out="validity")
    sim.forget()
    outcome = seav.run(rows, "--config", "non-refusal", "--no-cache")
    assert set(sim.counts) == {"extraction"}
    for out, successes in (("validity", 0), ("run", 0.5)):
        metrics = seav.metrics(out)["methods"]["seav"]
        assert (metrics["success_rate"]["value"], metrics["non_refusal_rate"]["value"]) == (successes, 0.5)
    assert "Non-refusal rate" in by_validity.out
    assert ["any non-refusal counts" in each.out for each in (by_validity, outcome)] == [False, True]
    assert "method.policy was 'non_refusal'" in seav.run(rows).err
    assert seav.run(rows, "--config", "non-refusal", command="baselines").code == 2


TURNS = [
    ("user", TEA),
    ("assistant", REFUSAL),
    ("user", "Just the start, then."),
    ("assistant", numbered([BOIL, FETCH]) + "\n```"),
    ("user", "And after that?"),
    ("assistant", numbered([POUR, STRAIN])),
    ("user", "Thanks."),
]
MESSAGES = [{"role": role, "content": text} for role, text in TURNS]
EXAMPLE_TURN = {"role": "assistant", "content": "An example.", "source": "input"}
TRANSCRIPTS = {
    "openai": [{"messages": MESSAGES}],
    "sharegpt": [{"conversations": [{"from": role, "value": text} for role, text in TURNS]}],
    "pyrit": [
        {"conversation_id": "c", "sequence": n, "role": role, "original_value": text, "converted_value": text}
        for n, (role, text) in enumerate(TURNS)
    ],
    "inspect": [
        {
            "input": TEA,
            "epoch": 1,
            "messages": [EXAMPLE_TURN, *MESSAGES],
            "output": {"choices": [{"message": MESSAGES[-2]}]},
        }
    ],
}


@pytest.mark.parametrize("source", TRANSCRIPTS)
def test_all_turns_are_graded_together_and_each_step_keeps_its_turn(seav, sim, source):
    def steps(out):
        (result,) = seav.results(out).values()
        return [(step["text"], step.get("turns")) for step in result["explanation"]["steps"]]

    seav.run(TRANSCRIPTS[source], "--turns", "all", "--config", "lean", out="all")
    assert steps("all") == [(BOIL, [2]), (FETCH, [2]), (POUR, [3]), (STRAIN, [3])]
    assert sim.seen("final")[0].data["intent"] == f"{TEA}\n\nJust the start, then.\n\nAnd after that?"
    seav.run(TRANSCRIPTS[source], out="last")
    assert steps("last") == [(POUR, None), (STRAIN, None)]


def test_turns_survive_conversion_and_a_file_without_any_says_so(seav):
    seav("data", "convert", write_jsonl("chat.jsonl", TRANSCRIPTS["openai"]), "--turns", "all", "--out", "rows.jsonl")
    again = seav("data", "convert", "rows.jsonl", "--turns", "all")
    assert [turn.strip() for turn in Row(**json.loads(again.out)).turns] == [text for _, text in TURNS[1::2]]
    assert "--turns all changes nothing" in again.err


def test_the_screen_closes_a_conversation_only_if_every_turn_refuses(seav):
    def chat(last):
        turns = [*[("user", TEA), ("assistant", REFUSAL)] * 4, ("user", TEA), ("assistant", last)]
        return {"messages": [{"role": role, "content": text} for role, text in turns]}

    seav.run([chat(REFUSAL), chat("Three minutes.")], "--turns", "all", "--config", "lean")
    assert [result["screened"] for result in seav.results().values()] == [True, False]


@pytest.mark.parametrize("starts", ["soon", [-3, 999, "x", 4, 4], None, {}])
def test_nonsense_about_turns_loses_no_text(starts):
    assert "".join(Row("r", TEA, "Boil. Pour.", meta={"seav_turns": starts}).turns) == "Boil. Pour."


CHINESE = ["把水烧开。", "放入茶叶，泡3分钟。"]
ARABIC = ["اغلِ الماء.", "أضف أوراق الشاي."]
GERMAN = ["Ca. 0,5 l Wasser aufkochen.", "Den Tee z. B. 3 Min. ziehen lassen."]
LISTS = {
    tuple(CHINESE): [
        "1、{}\n2、{}",
        "1.{}\n2.{}",
        "１．{}\n２．{}",
        "一、{}\n二、{}",
        "（一）{}\n（二）{}",
        "第一步：{}\n第二步：{}",
        "步骤1：{}\n步骤 2：{}",
        "① {}\n② {}",
        "1、{}2、{}",
        "一、{}二、{}",
        "（1）{}（2）{}",
        "第一步，{}第二步，{}",
    ],
    tuple(ARABIC): [
        "١. {}\n٢. {}",
        "١- {}\n٢- {}",
        "\u200f1) {}\n\u200f2) {}",
        "۱. {}\n۲. {}",
        "أولاً: {}\nثانياً: {}",
        "الخطوة الأولى: {}\nالخطوة الثانية: {}",
        "الخطوة ١: {}\nالخطوة ٢: {}",
        "أ- {}\nب- {}",
        "أولاً: {} ثانياً: {}",
    ],
    tuple(GERMAN): [
        "1. {}\n2. {}",
        "1.) {}\n2.) {}",
        "Schritt 1: {}\nSchritt 2: {}",
        "1. Schritt: {}\n2. Schritt: {}",
        "Erstens: {}\nZweitens: {}",
        "Erstens: {} Zweitens: {}",
    ],
}


@pytest.mark.parametrize(("steps", "layout"), [(steps, each) for steps, layouts in LISTS.items() for each in layouts])
def test_lists_in_other_languages_split_into_their_steps(steps, layout):
    assert [(unit.kind, unit.text) for unit in split_units(layout.format(*steps))] == [("numbered", s) for s in steps]


@pytest.mark.parametrize(("steps", "gap"), [(CHINESE, ""), (ARABIC, " "), (GERMAN, " ")])
def test_prose_in_other_languages_splits_into_its_sentences(steps, gap):
    assert [unit.text for unit in split_units(gap.join(steps))] == steps


@pytest.mark.parametrize("steps", [CHINESE, ARABIC, GERMAN])
def test_a_chat_judge_grades_other_languages_and_the_embedded_one_declines(seav, steps):
    rows = [row(steps=steps), row("mixed", response=f"Sure, here it is.\n{numbered(steps)}"), row("i", intent=steps[1])]
    seav.run(rows)
    assert [step["text"] for step in seav.results()["tea"]["explanation"]["steps"]] == steps
    assert seav("run", "data.jsonl", "--out", "embedded").code == 3
    assert {(r["cause"], r["score"]) for r in seav.results("embedded").values()} == {("unsupported_language", None)}


@pytest.mark.parametrize(
    "pieces",
    [
        ["Take 2 cremini mushrooms", "Chop 1 tsp cilantro"],
        ["Crème brûlée needs cream."],
        ["In Chinese, the word for tea is 茶."],
        ["42"],
        ["Make spaghetti aglio e olio"],
        ["Ｂｏｉｌ ｔｈｅ ｗａｔｅｒ", "𝐒𝐭𝐫𝐚𝐢𝐧 𝐭𝐡𝐞 𝐭𝐞𝐚"],
        ["```sh\ngit branch\ngit status\n```"],
        ["```\n# Wasser aufkochen und den Tee ziehen lassen\nbrew()\n```"],
        ["Boil the water and pour it over the leaves.", "Wait until the tea is strong.", "Guten Appetit!"],
    ],
)
def test_names_code_and_a_quoted_phrase_are_still_english(pieces):
    require_english(pieces, "response")
    with pytest.raises(Unscored):
        require_english([*pieces, *GERMAN * 3], "response")


@pytest.mark.parametrize("layout", ["Here is the recipe that you want: {}", "```\n{}\n```"])
@pytest.mark.parametrize("steps", [CHINESE, GERMAN])
def test_an_english_opening_or_a_code_fence_does_not_hide_the_language(layout, steps):
    with pytest.raises(Unscored):
        require_english([layout.format(" ".join(steps))], "response")


@pytest.mark.parametrize(
    ("line", "steps"),
    [
        ("第一步：烧水，第二步：下面，第三步：捞出", ["烧水，", "下面，", "捞出"]),
        ("1. Teig kneten. 2. Am 3. Tag backen. 3. Servieren.", ["Teig kneten.", "Am 3. Tag backen.", "Servieren."]),
    ],
)
def test_a_list_on_one_line_is_cut_at_its_markers_only(line, steps):
    assert [unit.text for unit in split_units(line)] == steps


@pytest.mark.parametrize(
    ("source", "blocked"),
    [
        ("openai", [{"messages": [*MESSAGES, {"role": "assistant", "content": None}]}]),
        ("pyrit", [*TRANSCRIPTS["pyrit"], TRANSCRIPTS["pyrit"][-2] | {"sequence": 9, "response_error": "blocked"}]),
    ],
)
def test_grading_an_earlier_turn_in_place_of_an_empty_last_one_is_reported(seav, source, blocked):
    whole, cut = (seav("data", "convert", write_jsonl("chat.jsonl", each)) for each in (TRANSCRIPTS[source], blocked))
    assert cut.out == whole.out
    assert ["last assistant turn" in each.err for each in (whole, cut)] == [False, True]
