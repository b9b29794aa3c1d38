"""How large a score may be.

Within these, any file is read in seconds and in well under a gigabyte.
"""

from ...support.errors import RipienoError

MAX_BYTES = 32 << 20
MAX_UNPACKED = 64 << 20
MAX_LINES = 1_000_000  # in a file of ABC or kern
MAX_TEXT = 1_000_000  # characters in one piece of those
MAX_TAGS = 3_000_000  # in MusicXML, where a note takes about 25
MAX_CROTCHETS = 40_000
MAX_BARS = 40_000
MAX_NOTES = 200_000  # as played, with repeats; chord symbols, syllables and tempo marks count too
MAX_WRITTEN = 100_000  # notes on the page
MAX_PLAYED = 12_000  # notes or chords, in a file that was played with no click
MAX_PARTS = 500
MAX_VERSES = 99


def refuse_over(limit: int, count: float, things: str) -> None:
    if count > limit:
        raise RipienoError(f"it has more than {limit:,} {things}")
