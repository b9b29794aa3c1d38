"""The text of a score that was typed."""

from pathlib import Path

from charset_normalizer import from_bytes

from ..errors import RipienoError
from .limits import MAX_LINES, refuse_over

# Notation looks like noise to a guesser, so no reading is ruled out for that.
_ANY_MESS = 9.0


def lines_of(path: Path) -> list[str]:
    found = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "cp1252", "utf_16"], threshold=_ANY_MESS).best()
    if found is None:
        raise RipienoError("it is not text in UTF-8, UTF-16 or Windows-1252: save it as UTF-8")
    text = str(found).replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    refuse_over(MAX_LINES, text.count("\n"), "lines")
    return text.split("\n")
