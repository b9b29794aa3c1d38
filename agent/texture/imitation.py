"""The backing of voices that enter in turn on a motif, go on for a while in counterpoint, and rest."""

from dataclasses import dataclass
from itertools import pairwise

from ...music import STEPS, Chord
from ...music.grid import step_of
from ...music.score import BASS, TINY
from ..parameters import ranges_of
from ..values import Tone, Tones
from .backing import MIN_GAP, Situation
from .groove import Groove
from .lines import Chance, Line, friction, onward, placing
from .motif import Motif, drawn_rhythm, motif_in, stepped
from .scales import pitches_in, scale_of
from .texture import Means

_ORDERS = ((0, 1, 2, 3), (3, 2, 1, 0), (1, 0, 3, 2), (2, 3, 0, 1), (1, 2, 0, 3), (2, 1, 3, 0))
_ENTRY_ACCENT = 10  # velocity, so that the motif is heard
_COUNTERPOINT = -4
_SHORTEST_MOTIF = 2.0  # seconds: a quicker bar is half a motif
_POINTS = 3  # of imitation on one subject of its own, at `novelty` 0
# Costs, as in lines.py.
_BENT = 1.5  # for each note of the motif that would have to be bent to the chord
_DOUBLED = 1.5  # for a note of the chord that is sounding, while another is missing
_INVERSION = 2.0  # for the lowest voice's third; its fifth costs twice that
_PARALLEL = 4.0
_CROSSING = 3.0
_TIED = 2.2  # taken off staying on a note of the new chord, which as melody would be dull


@dataclass
class _Voice:
    line: Line = Line()
    chord: Chord | None = None  # that its note was last fitted to, if one sounds
    entered: float = -1e9  # the position of its last entry
    leaves: float = -1e9  # and where it will rest
    notes: int = 0  # of the motif, that it has played
    meant: int = 0  # the last of those, before it was bent


class Imitation:
    def __init__(self, means: Means) -> None:
        self._means = means
        self._settings = means.settings
        self._chance = Chance(means)
        self._groove = Groove("imitation", means, self._chance)
        self.rethink()
        self.restart()

    def rethink(self) -> None:
        self._ranges = ranges_of(self._settings)

    def restart(self) -> None:
        self._voices = [_Voice() for _ in range(4)]
        self._motif = Motif((), (), 0)
        self._points = 0  # that its own subject has left
        self._waiting: list[int] = []  # the voices that are yet to enter
        self._next_entry = -1e9

    def tones(self, now: Situation) -> Tones:
        if now.in_time and not now.closing:
            self._bring_in(now)
        position = now.moment.position
        is_tutti = now.closing or not now.in_time
        playing = [voice for voice in now.voices if is_tutti or position < self._voices[voice].leaves - TINY]
        playing = playing or list(now.voices[-1:])  # a tune is never left with nothing under it
        for voice in range(4):
            if voice not in playing:
                self._voices[voice].line = Line()
                self._voices[voice].chord = None
        tones: list[Tone | None] = [None] * 4
        moves: list[tuple[int, int]] = []  # of the voices that have been decided
        # The motif has first choice, and then the lowest voice.
        for voice in sorted(playing, key=lambda voice: (is_tutti or not self._has_motif(voice, now), -voice)):
            state = self._voices[voice]
            before = state.line.pitch
            others = (*now.against, *(tone.pitch for tone in tones if tone))
            if now.moment.time - self._means.attacks[voice] < MIN_GAP:
                fits = before is not None and (state.chord == now.chord or now.chord.has(before))
                tone = Tone(before, False) if before is not None and fits else None
            elif self._has_motif(voice, now) and not is_tutti:
                tone = self._entry(voice, now, others)
            else:
                tone = self._counterpoint(voice, now, others, tones, moves, is_lowest=voice == playing[-1])
            if tone and tone.struck:
                state.line = state.line.to(tone.pitch, now)
                moves += [(before, tone.pitch)] if before is not None else []
            state.chord = now.chord if tone else None
            tones[voice] = tone
        return tuple(tones)

    def _has_motif(self, voice: int, now: Situation) -> bool:
        return -TINY < now.moment.position - self._voices[voice].entered < self._motif.steps / STEPS - TINY

    def _bring_in(self, now: Situation) -> None:
        moment = now.moment
        if moment.place or not now.voices or -8 * moment.metre.crotchets < moment.position - self._next_entry < -TINY:
            return
        self._waiting = [voice for voice in self._waiting if voice in now.voices]
        if not self._waiting:
            self._new_point(now)
        state = self._voices[self._waiting.pop(0)]
        length = self._motif.steps / STEPS
        state.entered = moment.position
        state.notes = 0
        # The denser the music, the more of the later entries a voice stays for.
        stays = int(4 * self._settings["density"] + self._chance.random() - 0.8)
        state.leaves = moment.position + length * (1 + min(max(stays, 0), len(now.voices) - 1))
        self._next_entry = moment.position + length

    def _new_point(self, now: Situation) -> None:
        """Its motif is the tune's last bar or two, or else a subject of its own."""
        moment = now.moment
        bars = 1 if moment.metre.bar * moment.step >= _SHORTEST_MOTIF else 2
        novelty = self._settings["novelty"]
        heard = motif_in(self._means.melody, now, bars, self._groove.rate())
        if heard:
            self._motif = heard.inverted() if self._chance.random() < novelty / 2 else heard
            self._points = 0
        elif self._points and self._motif.steps % moment.metre.bar == 0 and self._chance.random() > novelty:
            self._points -= 1
        else:
            self._motif = drawn_rhythm(self._means.repertoire(), self._groove, moment, bars)
            self._points = _POINTS
        order = _ORDERS[int(self._chance.random() * len(_ORDERS))]
        self._waiting = [voice for voice in order if voice in now.voices]
        self._waiting.sort(key=lambda voice: self._voices[voice].leaves > moment.position + TINY)  # after a rest

    def _entry(self, voice: int, now: Situation, others: tuple[int, ...]) -> Tone | None:
        state = self._voices[voice]
        motif = self._motif
        step = step_of(now.moment.position - state.entered)
        due = sum(onset <= step for onset in motif.onsets)
        sounding = state.line.pitch if state.chord else None
        if due <= state.notes:
            if sounding is None or state.chord == now.chord or now.chord.has(sounding):
                return None if sounding is None else Tone(sounding, False)
            return Tone(self._nearest(sounding, voice, now, others), True) if not now.moment.offset else None
        span = self._ranges[voice]
        length = (*motif.onsets, motif.steps)[due] - step
        if not state.notes:
            pitch = state.meant = self._first_note(voice, now, others)
        elif due - 1 > len(motif.degrees):  # the first voice makes the subject up
            pitch = self._chance.pitch(onward(state.line, now, span, others, may_pass=self._is_brief(length, now)), now)
            self._motif = motif.with_move(state.meant, pitch, scale_of(now.chord, now.key))
            state.meant = pitch
        else:
            pitch = state.meant = stepped(
                state.meant, sum(motif.degrees[state.notes - 1 : due - 1]), now.chord, now.key
            )
            is_harsh = not now.moment.offset and friction(pitch, others) > 3
            if not now.chord.has(pitch) and (is_harsh or now.moment.weight > 2 or not self._is_brief(length, now)):
                pitch = self._nearest(pitch, voice, now, others)
        state.notes = due
        return Tone(pitch, True, accent=_ENTRY_ACCENT)

    def _is_brief(self, steps: int, now: Situation) -> bool:
        """Whether a note is short enough to pass."""
        return steps * now.moment.step < 0.6 and (steps < now.moment.metre.beat or now.moment.step < 0.11)

    def _nearest(self, pitch: int, voice: int, now: Situation, others: tuple[int, ...]) -> int:
        before = self._voices[voice].line.pitch
        tones = pitches_in(now.chord.mask, *self._ranges[voice])
        return min(tones, key=lambda tone: abs(tone - pitch) + friction(tone, others) / 2 + 3 * (tone == before))

    def _first_note(self, voice: int, now: Situation, others: tuple[int, ...]) -> int:
        """From where the motif best fits the chords to come, and the voice's range."""
        span = self._ranges[voice]
        motif = self._motif
        costs = {}
        for first in pitches_in(now.chord.mask, *span):
            pitch = first
            cost = friction(first, others) + placing(first, span, now.ceiling)
            cost += _INVERSION * (voice == BASS and first % 12 != now.chord.bass)
            for degrees, (onset, end) in zip(motif.degrees, pairwise((*motif.onsets[1:], motif.steps))):
                chord = now.chord_at(now.moment.position + onset / STEPS)
                pitch = stepped(pitch, degrees, chord, now.key)
                is_strong = onset % now.moment.metre.beat == 0 or not self._is_brief(end - onset, now)
                cost += _BENT * (is_strong and not chord.has(pitch)) + 10 * (not span[0] <= pitch <= span[1])
                cost += 0.2 * max(pitch - now.ceiling, 0)
            costs[first] = cost
        return self._chance.pitch(costs, now)

    def _counterpoint(
        self,
        voice: int,
        now: Situation,
        others: tuple[int, ...],
        decided: list[Tone | None],
        moves: list[tuple[int, int]],
        *,
        is_lowest: bool,
    ) -> Tone | None:
        """Longer notes of the chord, which move when it does, and now and then on a strong beat."""
        state = self._voices[voice]
        before = state.line.pitch if state.chord else None
        moment = now.moment
        is_home = not (now.closing and is_lowest) or (before is not None and before % 12 == now.chord.bass)
        if before is not None and now.chord.has(before) and is_home:
            stirs = (
                now.in_time and not now.closing and moment.weight > 2 and self._chance.random() < self._stirring(now)
            )
            if state.chord == now.chord and not stirs:
                return Tone(before, False)
        elif moment.offset and now.in_time and not now.closing:
            return Tone(before, False) if before is not None and state.chord == now.chord else None
        costs = onward(state.line, now, self._ranges[voice], others, may_pass=False)
        classes = {other % 12 for other in others}
        for pitch in costs:
            costs[pitch] += _DOUBLED * (pitch % 12 in classes) - _TIED * (pitch == before and state.chord != now.chord)
            if is_lowest and pitch % 12 != now.chord.bass:
                costs[pitch] += _INVERSION * (1 + ((pitch - now.chord.root) % 12 > 4) + 20 * now.closing)
            costs[pitch] += _CROSSING * sum(
                (tone.pitch - pitch) * (n - voice) >= 0 for n, tone in enumerate(decided) if tone
            )
            if before is not None:
                parallel = (b - a == pitch - before != 0 and abs(a - before) % 12 in (0, 7) for a, b in moves)
                costs[pitch] += _PARALLEL * sum(parallel)
        pitch = self._chance.pitch(costs, now, curious=False)
        return Tone(pitch, pitch != before, accent=_COUNTERPOINT)

    def _stirring(self, now: Situation) -> float:
        """The chance that a free voice moves within a chord."""
        return self._settings["density"] * (0.4 if self._means.melody.is_busy else 1.6 if now.room else 1)
