"""The text of a score that was typed."""

from pathlib import Path

from .limits import MAX_LINES, refuse_over


def lines_of(path: Path) -> list[str]:
    from bs4 import UnicodeDammit

    # A byte-order mark comes first, and then these in order. Guessing from the letters takes some
    # UTF-8 for Latin.
    encodings = ["utf-8", "windows-1252", "latin-1"]
    text = UnicodeDammit(path.read_bytes(), user_encodings=encodings).unicode_markup or ""
    text = text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    refuse_over(MAX_LINES, text.count("\n"), "lines")
    return text.split("\n")
