"""The chords under a player, chosen as each beat begins."""

from typing import NamedTuple

import numpy as np

from ...music import Chord, Key, Metre
from ..hmm.tied import Belief, Evidence
from .beats import MelodyBeat, position_of, starts_bar
from .choices import ASKED_GAIN, LIVE_COST, PASSING_COST, Choice, bars_per_chord, key_chances, may_change, voiced
from .features import Past, at_onset, in_whole, may_pass
from .layer import ChordLayer
from .levels import IDIOMS, KEYS, STRAIN
from .outlook import Where, first_change, hindsight, moves_ahead
from .recall import Match, Recall
from .steady import Report
from .told import key_mask, with_told
from .triads import ABSOLUTE, CHORDS, RELATIVE, TRIADS, absolute, triad_of

BEAM = 10  # branches whose chords are followed
HINDSIGHT = 4  # beats of a remembered passage that bear on its first chord
_SLOW_GAIN = 0.9  # for a change every two or four bars, where one that is passed over leaves a long wait
_PLAN_BARS = 2
_PLAN_TRUST = 0.5  # in a memory, to plan by it
_EVERY_CHORD = np.ones((CHORDS, 1), np.float32)


class _Prediction(NamedTuple):
    """The belief at a beat that is yet to be heard."""

    metre: Metre
    beat: int
    belief: Belief
    chords: np.ndarray  # (branches, chords): given the branch


class ChordFilter:
    """For each beat call `choose` as it begins, as often as need be, and `hear` once it is over."""

    def __init__(self, layer: ChordLayer, *, remembers: bool = True) -> None:
        self.layer = layer.ready()
        self.key: Key | None = None  # told
        self.chords_per_bar: float = 0
        self._remembers = remembers
        self._recall = Recall()
        self.restart()

    def restart(self) -> None:
        """Forget the tune."""
        self._belief: Belief | None = None
        self._beat = 0  # the last that was heard
        self._past = Past()
        self._report = Report()
        self._bars_waited = 0  # bar lines since one at which the chord changed, or might have
        self._sounded: int | None = None
        self._prediction: _Prediction | None = None
        self._latest: tuple[Where, Match | None] | None = None  # for `plan`: a beat, and what the next may repeat
        self._recall.clear()

    def prepare(self, metre: Metre, beat: int) -> None:
        """Do now what the next beat will need. It changes no result."""
        self._predicted(metre, beat)

    def _predicted(self, metre: Metre, beat: int) -> _Prediction:
        known = self._prediction
        if known is not None and known.beat == beat and known.metre == metre:
            return known
        if self._belief is None:
            belief = self.layer.start(metre, beat)
        else:
            moves = self.layer.moves(position_of(metre, beat), starts_bar(metre, beat, self._beat))
            belief = self.layer.model.forward(self._belief, moves)
        chords = self.layer.model.by_branch(belief)
        chords /= chords.dot(_EVERY_CHORD)
        self._prediction = _Prediction(metre, beat, belief, chords)
        return self._prediction

    def _evidence(self, features: list[int], beat: MelodyBeat) -> Evidence:
        return with_told(self.layer.evidence(features), self.layer.usual, self.key, beat.evidence)

    def choose(self, beat: MelodyBeat, sounding: Chord | None) -> Choice:
        """The chord for a beat, of which only the first note or the held one is known. Later music is unaffected."""
        ahead = self._predicted(beat.metre, beat.beat)
        outer, inner = self._evidence(at_onset(beat, self._past), beat)
        keys = np.vecdot(ahead.belief.outer, outer)
        expected = ahead.chords * keys[:, None]
        chances = absolute(expected * inner)
        branch = int((keys * np.vecdot(ahead.chords, inner)).argmax())
        context, tonic = divmod(branch, 12)
        places = ahead.belief.outer[branch] * outer[branch]
        where = Where(context, tonic, int(places.argmax()), beat.metre, beat.beat)
        match = self._recall.match(beat) if self._remembers else None
        if match and beat.evidence is None:
            remembered = hindsight(self.layer, where, self._recall.following(match.slot, HINDSIGHT, branch))
            remembered = absolute(expected) * remembered[RELATIVE[tonic]]
            chances += match.trust * (remembered / remembered.sum() - chances)
        self._latest = where, match and match._replace(slot=match.slot + 1)
        report = self._report
        key = self.key or KEYS[report.key if report.beats else int(key_chances(keys).argmax())]
        before = None if sounding is None else triad_of(sounding)
        triad = self._decide(chances, before, beat, where.place)
        chord = voiced(self.layer, branch, key, triad if before is None else before, triad)
        if not report.beats and beat.evidence is None and self.key is None:
            chord = TRIADS[triad]  # one note is no ground for a seventh
        if sounding is not None and triad == before:
            # A chord keeps its form, but may gain a dominant seventh at a bar line.
            grows = beat.beat == 0 and beat.evidence is None and sounding.quality == "" and chord.quality == "7"
            chord = chord if grows else sounding
        closing = float(places[STRAIN[context] - 1] / keys[branch])
        return Choice(chord, key, IDIOMS[report.idiom], report.hymn, closing)

    def _decide(self, chances: np.ndarray, before: int | None, beat: MelodyBeat, place: int) -> int:
        if before is None:
            return int(chances.argmax())
        if not self.chords_per_bar:
            passing = beat.evidence is None and may_pass(beat, self._past)
            cost = LIVE_COST[self._report.idiom, position_of(beat.metre, beat.beat)]
            chances[before] += PASSING_COST if passing else cost
            return int(chances.argmax())
        # The count of bars may slip, and a chord must not then stay for good, or go at once.
        bars = bars_per_chord(self.chords_per_bar)
        waited = self._bars_waited + 1
        bar = 0 if waited > bars + 1 else 1 if waited < bars / 2 else place
        if not may_change(beat.metre, beat.beat, bar, self.chords_per_bar):
            return before
        gains = np.sqrt(chances)
        gains[before] -= ASKED_GAIN if bars == 1 else _SLOW_GAIN
        return int(gains.argmax())

    def hear(self, beat: MelodyBeat, sounded: Chord | None) -> None:
        """Take in a beat that is over, and the chord that was played under it."""
        ahead = self._predicted(beat.metre, beat.beat)
        features, self._past = in_whole(beat, self._past)
        evidence = self._evidence(features, beat)
        if self._remembers and beat.beat == 0 and (again := self._recall.place_weights(beat.metre)) is not None:
            evidence = evidence._replace(outer=evidence.outer * again)
        self._belief, _ = self.layer.model.observe(ahead.belief, evidence, BEAM)
        keys = np.add.reduce(self._belief.outer, 1)
        if beat.tones or beat.held is not None or beat.evidence is not None:
            self._report = self._report.after(keys)
        branch = int(keys.argmax())
        places = self._belief.outer[branch]
        self._recall.add(beat, evidence.inner, places / keys[branch])
        triad = None if sounded is None else triad_of(sounded)
        if triad != self._sounded or may_change(beat.metre, beat.beat, int(places.argmax()), self.chords_per_bar):
            self._bars_waited = 0
        else:
            self._bars_waited += beat.beat == 0
        self._sounded = triad
        self._beat = beat.beat
        self._prediction = None
        expected = self._recall.expected() if self._remembers else None
        self._latest = Where(*divmod(branch, 12), int(places.argmax()), beat.metre, beat.beat), expected

    def _first_guess(self) -> Where:
        keys = self.layer.start(Metre(), 0).outer * (key_mask(self.key) if self.key else 1)
        context, tonic = divmod(int(keys.sum(axis=1).argmax()), 12)
        return Where(context, tonic, 0, Metre(), 0)

    def plan(self, sounding: Chord | None) -> tuple[Chord, float]:
        """The next different chord that it expects within two bars, and the beats until then.

        They count from the start of the beat last given to `choose` or `hear`, so they are at least 1.
        """
        where, match = self._latest or (self._first_guess(), None)
        context, tonic = where[:2]
        key = self.key or KEYS[self._report.key]
        beats = _PLAN_BARS * where.metre.beats
        remembered = []
        if match and match.trust > _PLAN_TRUST:
            remembered = self._recall.following(match.slot, beats, where.branch)
        before = int(ABSOLUTE[tonic, self.layer.usual[context].argmax()]) if sounding is None else triad_of(sounding)
        moves = moves_ahead(self.layer, where, beats, self.key, self.chords_per_bar)
        wait, triad = first_change(moves, remembered, int(RELATIVE[tonic, before]))
        return voiced(self.layer, where.branch, key, before, int(ABSOLUTE[tonic, triad])), float(wait)
