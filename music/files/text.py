"""The text of a score that was typed."""

from pathlib import Path

from charset_normalizer import from_bytes

# Notation looks like noise to a guesser, so no reading is ruled out for that.
_ANY_MESS = 9.0


def lines_of(path: Path) -> list[str]:
    text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "cp1252", "utf_16"], threshold=_ANY_MESS).best()
    return str(text or "").splitlines()
