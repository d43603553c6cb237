"""The rule that gives a paper's claim its verdict on the front page."""

WIDEST = 15  # points: an interval wider than this would hold almost any claim
NEEDS_EARS = "Needs EARS"


def verdict(theirs: float, low: float, high: float) -> str:
    """The verdict on a paper's figure, given the ends of our 95% interval. All in percent."""
    if theirs > high:
        return "Not reproduced"
    if theirs >= low and high - low > WIDEST:
        return "Inconclusive"
    return "Reproduced"


def standing(theirs: float, low: float, high: float, *, same_folds: bool) -> str:
    """Where our interval stands to a published record. Only the same folds can show a win."""
    if theirs > high:
        return "below"
    return "beats" if same_folds and theirs < low else "level with"
