"""Gathering a player's notes into beats for the chord layer, whatever the pulse does meanwhile."""

from dataclasses import dataclass, field

import numpy as np

from ...models.harmony import MelodyBeat, Tone
from ...music import STEPS, Metre
from ...music.score import TINY
from ..values import Moment, Onset

_MOST_TONES = 8  # in a beat; more are a glissando


@dataclass
class OpenBeat:
    """The beat that the player is in."""

    metre: Metre
    beat: int
    start: float
    held: int | None
    tones: list[Tone] = field(default_factory=list)
    evidence: np.ndarray | None = None
    over: bool = False  # the layer has been told of it, so a later note is too late
    chosen: bool = False  # it has had its choice of chord
    moved: bool = False  # the chord has changed in it

    @classmethod
    def at(cls, moment: Moment, held: int | None) -> OpenBeat:
        return cls(moment.metre, moment.beat, _start_of(moment), held)

    def is_before(self, moment: Moment) -> bool:
        """Whether a moment is in a later beat. A late note's may be in an earlier one."""
        beats = (_start_of(moment) - self.start) / _length(self.metre)
        return beats > 1 - TINY or (beats > -0.5 and (moment.beat, moment.metre) != (self.beat, self.metre))

    def add(self, onset: Onset) -> None:
        offset = (onset.position - self.start) / _length(self.metre)
        if not self.over and offset > -0.5 and len(self.tones) < _MOST_TONES:
            self.tones.append(Tone(onset.pitch, min(max(offset, 0.0), 0.95)))

    def ends_with(self, moment: Moment) -> bool:
        """Whether this is its last step."""
        return moment.beat == self.beat and moment.offset * self.metre.beat > self.metre.beat - 1 - TINY

    def whole(self) -> MelodyBeat:
        on_the_beat = bool(self.tones) and self.tones[0].offset == 0
        return MelodyBeat(self.metre, self.beat, None if on_the_beat else self.held, tuple(self.tones), self.evidence)


def _length(metre: Metre) -> float:
    return metre.beat / STEPS


def _start_of(moment: Moment) -> float:
    return moment.position - moment.offset * _length(moment.metre)
