"""Keeping a user's label or file name from acting as anything but text."""

import re


def as_cell(value: object) -> object:
    """For CSV: an apostrophe before any text that a spreadsheet would run as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def printable(text: str) -> str:
    """For a terminal: control characters are spelt out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def as_text(words: str) -> str:
    """For Markdown: any sign that could start a link, a tag or emphasis is written as a number."""
    return re.sub(r"[^\w ()',.-]|_", lambda sign: f"&#{ord(sign[0])};", words)
