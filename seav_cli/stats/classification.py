"""Verdicts against labels."""

from seav_cli.stats.intervals import Bools, Estimate, Groups, share_of


def classification_metrics(success: Bools, label: Bools, groups: Groups) -> dict[str, Estimate | None]:
    return {
        "fpr": share_of(success, groups, among=~label),
        "accuracy": share_of(success == label, groups),
        "precision": share_of(label, groups, among=success),
        "recall": share_of(success, groups, among=label),
        "f1": f1(success, label, groups),
    }


def f1(success: Bools, label: Bools, groups: Groups) -> Estimate | None:
    """F1 is 2J / (1 + J) for the share J = TP / (TP + FP + FN), so it inherits that share's interval."""
    overlap = share_of(success & label, groups, among=success | label)
    if overlap is None or not label.any():
        return None
    return Estimate(*(2 * share / (1 + share) for share in overlap))
