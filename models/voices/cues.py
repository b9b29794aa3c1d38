"""What the form tells the voices at each step: bar, key, and the way to the cadence."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...music import REST, Chord, Grid, Key, Metre, Score
from ...music.grid import step_of
from .memory import HELD, UNHEARD, held

AHEAD = (1, 2, 4, 8)
FREE = (UNHEARD,) * 4


class Cadence(NamedTuple):
    root: int  # pitch class
    minor: bool
    authentic: bool  # the bass comes from a fifth above
    perfect: bool = False  # the dominant has a whole beat, and the top voice ends on the root

    @property
    def chord(self) -> Chord:
        return Chord.on(self.root, "m" * self.minor)

    def transposed(self, semitones: int) -> Cadence:
        return self._replace(root=(self.root + semitones) % 12)


@dataclass(frozen=True)
class Phrase:
    start: int  # all three in steps from the piece's first
    arrival: int  # of the cadence chord
    end: int
    cadence: Cadence | None = None
    final: bool = False


class Cue(NamedTuple):
    metre: Metre
    place: int
    key: Key | None = None
    phrase: Phrase | None = None
    step: int = 0  # counted as the phrase's steps are
    given: tuple[int, ...] = FREE  # a token for each voice; UNHEARD where the ensemble chooses
    lead: int | None = None  # the given voice whose future is known
    ahead: tuple[int, ...] = FREE
    chord: Chord | None = None
    new_chord: bool = False  # whether it starts at this step, even off the beat
    chosen: bool = False  # whether the chord layer chose it, and so good part-writing may invert it
    scale: int = 0  # as a mask, where a song's chords leave no other notes to pass by
    ceiling: int = 127  # and the lowest note of its tune while this chord lasts
    resting: tuple[int, ...] = ()  # voices that are only imagined
    entering: tuple[int, ...] = ()  # that rested until this step
    leaving: tuple[int, ...] = ()  # that are on their last beat before a rest
    subject: int | None = None  # the voice that is making up a motif, for the others to imitate
    before_new_strain: bool = False  # whether the tunes so far are to be forgotten after this step

    @property
    def sounding(self) -> list[int]:
        return [voice for voice in range(4) if voice not in self.resting]

    @property
    def given_chord(self) -> Chord | None:
        """The chord that somebody asked for. A piece's own opening chord is only a habit."""
        is_opening = self.phrase is not None and self.step == 0 and not self.new_chord
        return None if is_opening else self.chord

    @property
    def ends_phrase(self) -> bool:
        return self.phrase is not None and self.step + 1 == self.phrase.end

    def registers(self) -> list[int]:
        metre = self.metre
        place = self.place
        phrase = self.phrase
        key = self.key
        values = [*_in_the_bar(metre, place), HELD * (1 + key.minor) + key.tonic + 60 if key else 64]
        if phrase:
            aim = phrase.cadence
            left = phrase.arrival - self.step
            values += [
                HELD * (1 + aim.minor + 2 * aim.authentic) + aim.root + 60 if aim else 64,
                min(max(left, -1) + 2, 100),
                min(phrase.end - self.step, 100) * (left <= 0),
                min(self.step - phrase.start + 1, 100),
                3 if phrase.final else 1 + (phrase.start > 0),
            ]
        else:
            values += [64, 0, 0, 0, 0]
        return [*values, 0 if self.lead is None else self.lead + 1, *self.ahead]


def _in_the_bar(metre: Metre, place: int) -> tuple[int, int]:
    """A number for the place in the bar, and one for the place in the beat."""
    beat, within = divmod(place, metre.beat)
    if metre.beat == 6:  # the three quavers of a dotted beat are heard as a beat and two off-beats
        return 28 + within + 6 * (beat > 0), within if within < 4 else within - 2
    if metre.bar == 12:
        return 16 + place, within
    # Any other beat stands for the beat of 4/4 that it is most like, since that is what styles know best.
    like = 0 if beat == 0 else 3 if beat == metre.beats - 1 else 2 - beat % 2
    return 4 * like + within, within


def ahead_of(line: list[int], step: int) -> tuple[int, ...]:
    """A known line's tokens at the steps to come."""
    return tuple(line[step + n] if step + n < len(line) else held(line[-1]) for n in AHEAD)


def phrases_of(score: Score, grid: Grid) -> list[Phrase]:
    """A score's phrases, with the cadences that its own four voices make."""
    top = int((grid.pitch != REST).any(axis=0).argmax())
    onsets = np.flatnonzero(grid.onset[:, top])
    ends = sorted({min(step_of(at) - grid.first, len(grid)) for at in score.phrase_ends} | {len(grid)})
    phrases = []
    start = 0
    for end in ends:
        inside = onsets[np.searchsorted(onsets, start) : np.searchsorted(onsets, end)]
        if not len(inside) and end < len(grid):
            continue
        arrival = int(inside[-1]) if len(inside) else start
        # A rest after the last note still belongs to its phrase.
        following = np.searchsorted(onsets, end)
        end = int(onsets[following]) if following < len(onsets) else len(grid)
        if end > start:
            phrases.append(Phrase(start, arrival, end, _cadence(grid, arrival, end), end == len(grid)))
        start = end
    return phrases


def _cadence(grid: Grid, arrival: int, end: int) -> Cadence | None:
    full = arrival + np.flatnonzero((grid.pitch[arrival:end] != REST).all(axis=1))
    if not len(full):
        return None
    chord = Chord.of(grid.pitch[full[-1]])
    bass = grid.pitch[max(arrival - 16, 0) : full[-1], 3]
    bass = bass[(bass != REST) & (bass % 12 != chord.bass)]
    if chord.quality not in ("", "m") or chord.root != chord.bass:
        return None
    return Cadence(chord.root, chord.quality == "m", len(bass) > 0 and int(bass[-1] - chord.root) % 12 == 7)


def cues_of(grid: Grid, key: Key | None, phrases: list[Phrase]) -> list[Cue]:
    within: list[Phrase | None] = [None] * len(grid)
    for phrase in phrases:
        within[phrase.start : phrase.end] = [phrase] * (phrase.end - phrase.start)
    places = grid.place.tolist()
    return [Cue(grid.metres[t], places[t], key, within[t], t) for t in range(len(grid))]
