import pytest

from serlib.verdicts import verdict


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
