"""What serlib raises for a mistake that its user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches


class SerlibError(Exception):
    """A mistake in the input or the set-up. The message names the cause and the remedy."""


class TooFewClips(SerlibError):
    """The clips cannot be split as the protocol asks. A chapter leaves that cell empty."""


def require_known(kind: str, name: str, known: Iterable[str]) -> None:
    """Refuse a name that is not among the known ones, and suggest the nearest."""
    choices = list(known)
    if name not in choices:
        nearest = get_close_matches(name.lower(), choices, n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise SerlibError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}.")
