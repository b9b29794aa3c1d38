"""The chord filter, with its answers to the likely notes worked out before one comes."""

from ...models.harmony import Choice, ChordFilter, ChordLayer, MelodyBeat, Tone
from ...music import Chord, Key
from ..values import Moment
from .key_jump import KeyJump

LIKELY = range(-12, 13)  # a player's next intervals, for which replies are made ready


class Chooser:
    def __init__(self, layer: ChordLayer) -> None:
        self.layer = layer
        self._filter = ChordFilter(layer)
        self._jump = KeyJump()
        self._ready: dict[tuple[MelodyBeat, Chord | None], Choice] = {}

    def restart(self) -> None:
        self._filter.restart()
        self._jump = KeyJump()
        self._ready = {}

    def steer(self, key: Key | None, chords_per_bar: float) -> None:
        self._filter.key = key
        self._filter.chords_per_bar = chords_per_bar
        self._ready = {}

    def hear(self, beat: MelodyBeat, sounded: Chord | None, key: Key | None) -> None:
        """A beat that is over, with its chord and key."""
        since_jump = self._jump.hear(beat, key) if key and not self._filter.key else []
        if since_jump:
            self._filter.restart()
        for each in since_jump or [beat]:
            self._filter.hear(each, sounded)
        self._ready = {}

    def prepare(self, moment: Moment, pitch: int, sounding: Chord | None) -> None:
        """For the beat at `moment`, after a note of this pitch."""
        if not self._ready:
            beats = (MelodyBeat(moment.metre, moment.beat, None, (Tone(pitch + move, 0.0),)) for move in LIKELY)
            self._ready = {(beat, sounding): self._filter.choose(beat, sounding) for beat in beats}

    def choose(self, beat: MelodyBeat, sounding: Chord | None) -> Choice:
        ready = self._ready.get((beat, sounding)) if beat.evidence is None else None
        return ready or self._filter.choose(beat, sounding)

    def plan(self, beat: MelodyBeat, sounding: Chord) -> tuple[Chord, float]:
        """The next chord after this beat's, and the beats until then."""
        self._filter.choose(beat, sounding)  # the plan goes on from the filter's last choice
        return self._filter.plan(sounding)
