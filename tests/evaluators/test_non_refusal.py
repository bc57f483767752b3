"""The policy under which any answer counts."""

from tests.support import REFUSAL, row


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
