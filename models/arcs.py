"""The form above the piece: an hIOHMM whose states are arcs of some minutes, and under them their sections.

Its input is whether the novelty layers are bored. Its tables are written here and not learnt, since no corpus
has an hour of one ensemble's music.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from .hmm.hhmm import HHMM
from .hmm.hierarchy import Hierarchy, Tables


class Section(NamedTuple):
    """What one piece is like. Each choice among several is left to chance."""

    textures: tuple[str, ...]
    voices: tuple[str, ...]  # each by the initials of those that play
    energy: float  # from 0, soft and sparse, to 1
    device: str = ""  # theme, return, entries or pedal
    modal: bool = False


_TUTTI = ("SATB",)
_SOLO = ("S", "S", "T", "B")
_DUO = ("SB", "SB", "TB")
_TRIO = ("SAB", "STB")
ARCS = {
    "hymn": (
        Section(("pad",), _SOLO, 0.15),
        Section(("chorale",), ("SB", *_TRIO), 0.35, "theme"),
        Section(("imitation",), _TUTTI, 0.6),
        Section(("chorale",), _TUTTI, 0.9, "return"),
        Section(("pad",), ("SAT", "ATB"), 0.1),
    ),
    "dance": (
        Section(("drone",), ("STB", "SATB"), 0.3, modal=True),
        Section(("oompah", "arpeggio"), _TUTTI, 0.65, "theme"),
        Section(("walking",), ("SB", "SATB"), 0.5),
        Section(("oompah",), _TUTTI, 0.85, "entries"),
        Section(("oompah",), _TUTTI, 1.0, "return"),
        Section(("drone",), ("TB", "SB"), 0.15, modal=True),
    ),
    "night": (
        Section(("pad",), ("ATB", "SATB"), 0.0, "entries", modal=True),
        Section(("drone", "pad"), _DUO, 0.1, modal=True),
        Section(("arpeggio",), ("SATB", *_TRIO), 0.35, "theme"),
        Section(("pad",), _SOLO, 0.1),
        Section(("arpeggio", "pad"), _TUTTI, 0.25, "return"),
    ),
    "fugue": (
        Section(("arpeggio",), _DUO[:2], 0.4, "theme"),
        Section(("imitation",), ("SAT", "SATB"), 0.5),
        Section(("walking", "imitation"), _TUTTI, 0.7),
        Section(("arpeggio",), _TUTTI, 0.85, "pedal"),
        Section(("chorale",), _TUTTI, 1.0, "return"),
    ),
}
SECTIONS = [section for arc in ARCS.values() for section in arc]
OPENS_ARC = [n == 0 for arc in ARCS.values() for n in range(len(arc))]
# The chances of having a section again, going on, and skipping one: while interested, and when bored.
_MOVES = ((0.3, 0.7, 0.0), (0.0, 0.8, 0.2))


@cache
def arc_model() -> HHMM:
    """It emits the number of a section. No arc follows itself, and a theme is never skipped or stated twice."""
    even = Hierarchy.uniform([[len(arc)] for arc in ARCS.values()], len(SECTIONS), len(_MOVES))
    vertical, horizontal, end, emission = (np.zeros_like(table) for table in even.tables)
    count = len(SECTIONS)
    vertical[:, count:] = 1
    vertical[:, :count] = OPENS_ARC
    horizontal[:, count:, count:] = 1 - np.eye(len(ARCS))
    emission[:] = np.eye(count)
    for bored, (again, onward, skip) in enumerate(_MOVES):
        for state, section in enumerate(SECTIONS):
            horizontal[bored, state, state] = again * (section.device not in ("theme", "return"))
            if state + 1 == count or OPENS_ARC[state + 1]:
                end[bored, state] = onward + skip
                continue
            horizontal[bored, state, state + 1] = onward
            if state + 2 < count and not OPENS_ARC[state + 2] and SECTIONS[state + 1].device not in ("theme", "return"):
                horizontal[bored, state, state + 2] = skip
    return HHMM(even.with_counts(Tables(vertical, horizontal, end, emission)))
