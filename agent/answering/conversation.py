"""Taking turns: from the end of a call to the start of its answer."""

import math
from collections.abc import Mapping
from random import Random
from typing import Any

from ...music import STEPS, Grid, Key, Note, Score
from ...music.score import SOPRANO
from ..dice import Purpose
from ..harmony.cadences import cadence_under
from ..harmony.piece import Phrase, Piece
from ..parameters import ranges_of
from ..soloist import Soloist
from ..stages import Stages
from .answers import Answers
from .call import Call, read_call
from .figures import Figure, length_of, onsets_of
from .speaker import Cue

_THINKING = 0.05  # seconds from the end of a call to its answer, at the least
_LONGEST_WAIT = 1.3  # seconds, for the place in the bar at which the call began
_OCTAVES = (0, 12, -12, 24, -24, 36, -36, 48, -48)  # the nearest first
_LEEWAY = 3  # semitones by which an answer may pass its voice's range, to stay in the player's octave


class Conversation:
    def __init__(self, stages: Stages, soloist: Soloist, settings: Mapping[str, Any]) -> None:
        self._stages = stages
        self._soloist = soloist
        self._settings = settings
        self._pulse = stages.pulse
        self.answers = Answers()

    def forget(self) -> None:
        self.answers = Answers()

    def take_call(self) -> Call | None:
        """What has been played since the last answer."""
        listener = self._stages.listener
        touches = list(listener.touches)
        phrase = listener.take_phrase()
        if not phrase:
            return None
        for pitch, step in phrase:
            self._stages.curious.hear(pitch, step)
        last_step = None if self._pulse.stalled else phrase[-1][1]
        key = self._stages.harmonist.key or Key()
        return read_call([pitch for pitch, _ in phrase], touches, key, self._pulse, last_step)

    def answer(self, call: Call, time: float) -> None:
        """One line answers, unless a texture has been chosen and there is a beat for it to keep."""
        stages = self._stages
        rng = Random(stages.dice.roll(Purpose.ANSWER).random())
        stages.dice.turn()
        notes = self.answers.reply(call, self._settings["novelty"], rng)
        pitches = self._in_range(call.scale.pitches(notes))
        start = self._start(call, time + _THINKING)
        unit = 1 if call.in_time else call.step
        cues = []
        for note, pitch, onset in zip(notes, pitches, onsets_of(notes)):
            cues.append(Cue(start + onset * unit, pitch, note.velocity))
            cues.append(Cue(start + (onset + note.share * note.gap) * unit, pitch, 0))
        has_band = call.in_time and self._settings["texture"] != "auto"
        if has_band:
            wait = round(start) - self._pulse.count
            self._soloist.perform(_backing(call, notes, pitches, self._pulse.place + wait), wait)
        self._soloist.speaker.start(cues, in_time=call.in_time, is_alone=not has_band)

    def _start(self, call: Call, soonest: float) -> float:
        """As a cue counts time. It is on the same part of the beat as the call, and of the bar if that comes soon."""
        pulse = self._pulse
        metre = pulse.metre
        if pulse.stalled:
            return soonest
        if call.in_time:
            began = self._stages.listener.timekeeper.last_step - onsets_of(call.notes)[-1]
        else:
            began = pulse.count + (call.began - pulse.at) / pulse.step
        first = pulse.count + max((soonest - pulse.at) / pulse.step, 0)
        wait = (began - first) % (metre.bar // 2 if metre.beats == 4 else metre.bar)
        if wait * pulse.step > _LONGEST_WAIT or not call.in_time:
            wait %= metre.beat
        return round(first + wait) if call.in_time else pulse.at + (first + wait - pulse.count) * pulse.step

    def _in_range(self, pitches: list[int]) -> list[int]:
        """The whole line is moved by octaves, since moving single notes would break its shape."""
        low, high = ranges_of(self._settings)[SOPRANO]

        def beyond(shift: int) -> int:
            return max(low - min(pitches) - shift, max(pitches) + shift - high, _LEEWAY)

        shift = min(_OCTAVES, key=beyond)
        return [pitch + shift for pitch in pitches]


def _backing(call: Call, notes: Figure, pitches: list[int], place: int) -> Piece:
    """For the other voices, under a line that starts at this `place` in the bar."""
    start = place % call.metre.bar
    line = tuple(
        Note(min(max(pitch, 36), 108), (start + onset) / STEPS, note.gap / STEPS)
        for note, pitch, onset in zip(notes, pitches, onsets_of(notes))
    )
    score = Score({"soprano": line}, call.key, call.metre)
    phrase = Phrase(score.start, line[-1].start, math.ceil(start + length_of(notes)) / STEPS, final=True)
    phrase = phrase._replace(cadence=cadence_under(call.key, Grid.of(score), phrase))
    return Piece(score, score.start, (phrase,), silent=(SOPRANO,))
