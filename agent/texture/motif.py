"""A motif for imitation: its rhythm, and its moves in degrees of the scale, so that it fits any chord."""

from itertools import pairwise
from typing import NamedTuple

from ...models.patterns.repertoire import Repertoire
from ...music import STEPS, Chord, Key
from ...music.grid import step_of
from ..values import Moment
from .backing import Situation
from .groove import Groove
from .melody import Melody
from .scales import pitches_in, scale_of

_FEWEST = 3  # notes
_QUICKEST = 2.2  # times the wanted rate: a quicker tune gives only its notes on stronger places
_WIDEST = 4  # degrees in a move. A wider one is turned over, so that the motif stays within a voice


class Motif(NamedTuple):
    onsets: tuple[int, ...]  # in steps
    degrees: tuple[int, ...]  # from each note to the next, as far as they are known
    steps: int

    def inverted(self) -> Motif:
        return self._replace(degrees=tuple(-move for move in self.degrees))

    def with_move(self, before: int, pitch: int, scale: int) -> Motif:
        return self._replace(degrees=(*self.degrees, _degrees(before, pitch, scale)))


def _degrees(before: int, pitch: int, scale: int) -> int:
    count = max(sum(scale >> step % 12 & 1 for step in range(min(before, pitch), max(before, pitch))), 1)
    count = (count + _WIDEST - 2) % 7 - _WIDEST + 2
    return count * ((pitch > before) - (pitch < before))


def stepped(pitch: int, degrees: int, chord: Chord, key: Key) -> int:
    """So many degrees on, in the scale that goes with a chord."""
    scale = pitches_in(scale_of(chord, key), 0, 127)
    nearest = min(range(len(scale)), key=lambda n: abs(scale[n] - pitch))
    return scale[min(max(nearest + degrees, 0), len(scale) - 1)]


def motif_in(melody: Melody, now: Situation, bars: int, rate: float) -> Motif | None:
    """From the tune's last bars, or from twice as many if those hold too little."""
    moment = now.moment
    beat = moment.metre.beat
    units = (1, 2, beat, moment.metre.bar // 2 if moment.metre.beats % 2 == 0 else beat)
    unit = next((unit for unit in units if unit * moment.step * _QUICKEST * rate > 1), units[-1])
    scale = scale_of(now.chord, now.key)
    for steps in (bars * moment.metre.bar, 2 * bars * moment.metre.bar):
        start = moment.position - steps / STEPS
        sung = {step_of(note.position - start): note.pitch for note in melody.notes if note.position >= start}
        notes = sorted((step, pitch) for step, pitch in sung.items() if step < steps and step % unit == 0)
        degrees = tuple(_degrees(a, b, scale) for (_, a), (_, b) in pairwise(notes))
        if len(notes) >= _FEWEST and any(degrees):
            return Motif(tuple(step for step, _ in notes), degrees, steps)
    return None


def drawn_rhythm(repertoire: Repertoire, groove: Groove, moment: Moment, bars: int) -> Motif:
    """A subject with no pitches yet."""
    bar = moment.metre.bar
    onsets = []
    step = 0
    while step < bars * bar:
        group = repertoire.group_at("imitation", moment.metre, step % bar)
        pattern = groove.one_of(repertoire.patterns("imitation", group.metre), moment, groove.rate())
        row = pattern.cells["line"][: group.length] if pattern else ()
        onsets += [step + n for n, cell in enumerate(row) if cell.strikes] or [step]
        step += group.length
    return Motif(tuple(onsets), (), step)
