"""What a file holds, in the order played, before voices, key, metre and phrases are settled."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..score import Note, Repeat, Syllable
from ..theory.chords import Chord
from ..theory.key import Key
from ..theory.metre import Metre


@dataclass
class Part:
    name: str
    notes: list[Note]  # may overlap
    staff: int  # the voices of one staff are parts that share this
    words: list[Syllable] = field(default_factory=list)
    program: int | None = None  # General MIDI's, from 1


@dataclass
class Heading:
    title: str = ""
    composer: str = ""
    more_words: str = ""


@dataclass
class Draft:
    parts: list[Part]
    heading: Heading = field(default_factory=Heading)
    keys: list[tuple[float, Key]] = field(default_factory=list)
    # Whether somebody chose the tonic. A bare signature is usually saved as a major key, whatever
    # the piece is in.
    keys_named: bool = False
    metres: list[tuple[float, Metre]] = field(default_factory=list)  # each starts a bar
    tempos: list[tuple[float, float]] = field(default_factory=list)
    chords: list[tuple[float, Chord | None]] = field(default_factory=list)
    repeats: list[Repeat] = field(default_factory=list)
    phrase_ends: list[float] = field(default_factory=list)
    graces: list[tuple[float, int]] = field(default_factory=list)  # pitches
    written_bars: list[tuple[float, int]] = field(default_factory=list)  # each one's index on the page
    # From a page, so its signatures are meant and its phrase ends are fermatas.
    notated: bool = False
    # Whether time 0 is known to be a bar line, as in most MIDI files it is not.
    barred: bool = False
    unknown_chord: str = ""  # the place and cause of the first symbol that was passed over

    def move(self, shift: float) -> None:
        """Make everything later by some crotchets."""
        if not shift:
            return
        for part in self.parts:
            part.notes = [Note(note.pitch, note.start + shift, *note[2:]) for note in part.notes]
            part.words = [word._replace(start=word.start + shift) for word in part.words]
        for name in ("keys", "metres", "tempos", "chords", "graces", "written_bars"):
            setattr(self, name, [(at + shift, mark) for at, mark in getattr(self, name)])
        self.repeats = [Repeat(first + shift, again + shift) for first, again in self.repeats]
        self.phrase_ends = [at + shift for at in self.phrase_ends]

    def seconds(self, crotchets: np.ndarray) -> np.ndarray:
        """When these times come, by its tempos."""
        changes, tempos = np.array([(0.0, self.tempos[0][1]), *self.tempos, (1e9, 60.0)]).T
        return np.interp(crotchets, changes, np.cumsum([0, *(np.diff(changes) * 60 / tempos[:-1])]))


# A reader gives a function for each piece in a file, so that one bad tune spoils no other.
Drafts = list[Callable[[], Draft]]
