import pytest

from serlib.verdicts import standing, verdict


@pytest.mark.parametrize(
    ("theirs", "low", "high", "expected"),
    [
        (85, 80, 90, "Reproduced"),
        (90, 80, 90, "Reproduced"),
        (70, 80, 90, "Reproduced"),
        (85, 75, 90, "Reproduced"),
        (60, 70, 95, "Reproduced"),
        (85, 74.9, 90, "Inconclusive"),
        (90.1, 80, 90, "Not reproduced"),
        (96, 70, 95, "Not reproduced"),
    ],
)
def test_the_verdict_follows_the_rule_on_the_front_page(theirs, low, high, expected):
    assert verdict(theirs, low, high) == expected


@pytest.mark.parametrize(
    ("theirs", "same_folds", "expected"),
    [
        (79.9, True, "beats"),
        (79.9, False, "level with"),
        (80, True, "level with"),
        (90.1, True, "below"),
        (90.1, False, "below"),
    ],
)
def test_only_the_same_folds_can_beat_a_record(theirs, same_folds, expected):
    assert standing(theirs, 80, 90, same_folds=same_folds) == expected
