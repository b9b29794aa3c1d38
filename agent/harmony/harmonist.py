"""The key and the chord under a player: from the chord layer, a left hand, or a chord that is given."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...models.harmony import Choice, ChordFilter, ChordLayer, MelodyBeat, Tone
from ...music import STEPS, Chord, Key
from ...music.score import BASS, SOPRANO
from .. import values
from ..values import Heard, Hold, KeyAndChord, Manner, Moment, Support, Timing
from . import evidence
from .beats import OpenBeat
from .composer import home_chord
from .given import Given

_CLOSING = 0.3  # the chance of a strain's last bar, above which a tonic on the tonic chord is its cadence
_STAYS = 1.25  # bars for which the voices stay on a cadence while its note is held
_REAL_BASS = 48  # a left hand's chord that lies higher is only a convenient shape, and not an inversion
_LONG = 2  # beats after which a note is long enough to end on


class Harmonist:
    def __init__(self, layer: ChordLayer, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self._filter = ChordFilter(layer)
        self.given = Given()
        self.key: Key | None = None  # of the players, or of the piece
        self.ending = False  # a cadence has been asked for, and waits for the player's last note
        self.meet()

    def use(self, layer: ChordLayer) -> None:
        if layer is not self._filter.layer:
            self._filter = ChordFilter(layer)
            self.rethink()

    def meet(self) -> None:
        """Someone new, who may be in any key."""
        self._filter.restart()
        self._open: OpenBeat | None = None
        self._told = False  # whether the filter has heard that beat
        self._harmony = KeyAndChord(None)
        self._melody: int | None = None  # its last pitch
        self._struck = 0.0  # and that note's position
        self.rethink()

    def rethink(self) -> None:
        wanted = self._settings["key"]
        self._filter.key = None if wanted == "auto" else Key.parse(wanted)
        self._filter.chords_per_bar = self._settings["chords_per_bar"]

    def take_key(self, key: Key | None) -> None:
        self.key = key

    def ask_for_ending(self, wanted: bool) -> None:
        self.ending = wanted

    @property
    def chord(self) -> Chord | None:
        """The last that it gave the voices."""
        return self.given.chord or self._harmony.chord

    @property
    def is_home(self) -> bool:
        """Whether the tonic chord sounds under a note of its own, so that the music could stop here."""
        if not self.key or self._melody is None or self._harmony.hold is Hold.SUGGESTED:
            return False
        home = home_chord(self.key)
        return self.chord == home and bool(home.mask >> self._melody % 12 & 1)

    @property
    def has_closed(self) -> bool:
        """Whether the player's last note was met with a cadence."""
        return self.is_home and self._harmony.hold is Hold.FINAL

    def choose(self, moment: Moment, heard: Heard, manner: Manner) -> KeyAndChord:
        """For this step. The chord changes on a beat, or sooner if a left hand contradicts it."""
        beat = self.follow(moment, heard)
        harmony = self._harmony
        if self.given.chord:
            beat.evidence = evidence.only(self.given.chord)
        if any(heard.parts) and self._may_change(moment, heard, manner, beat):
            weights = beat.evidence if self.given.chord else self._evidence(moment, heard, manner)
            beat.evidence = weights
            harmony = self._decide(moment, heard, weights)
            if beat.moved and not heard.support and self._can_wait(heard, harmony, manner):
                harmony = self._harmony
            beat.moved |= harmony.chord != self._harmony.chord
        if self.given.chord:
            self.key = harmony.key or self.key
            self._harmony = KeyAndChord(harmony.key, self.given.chord)
            return KeyAndChord(None, self.given.chord)
        self._harmony = harmony
        self.key = harmony.key or self.key
        return harmony

    def prepare(self, moment: Moment) -> None:
        """Work out all that the next beat can know already."""
        if self._open and self._open.over and self._open.is_before(moment):
            self._tell()
            self._filter.prepare(moment.metre, moment.beat)

    def foresee(self, moment: Moment, heard: Heard) -> KeyAndChord:
        """What `choose` is likely to give for a note on time. It changes nothing."""
        if self.given.chord:
            return KeyAndChord(None, self.given.chord)
        if moment.offset or not self._told:
            return self._harmony
        return self._decide(moment, heard, self._evidence(moment, heard, Manner()))

    def expected(self) -> tuple[Chord, float] | None:
        """The next chord, and the beats until then from the start of this one."""
        return None if self.given.chord or not self._harmony.chord else self._filter.plan(self._harmony.chord)

    def follow(self, moment: Moment, heard: Heard) -> OpenBeat:
        """Keep up with the beats and the notes, with no choice to make."""
        beat = self._open
        waiting = list(heard.onsets)
        if beat is None or beat.is_before(moment):
            fresh = OpenBeat.at(moment, None if heard.resting else self._melody)
            while beat and waiting and waiting[0].position < fresh.start:
                beat.add(waiting.pop(0))
            self._tell()
            self._open = beat = fresh
            self._told = False
        for onset in waiting:
            beat.add(onset)
        if heard.onsets:
            self._melody, self._struck = heard.onsets[-1]
        beat.passes(moment)
        return beat

    def _tell(self) -> None:
        if self._open and not self._told:
            self._filter.hear(self._open.whole(), self._harmony.chord)
            self._told = True

    def _may_change(self, moment: Moment, heard: Heard, manner: Manner, beat: OpenBeat) -> bool:
        chord = self._harmony.chord
        if chord is None:
            return not self._told
        if beat.over or manner.still:
            return False
        if not moment.offset:
            return moment.beat == beat.beat
        if heard.adrift and heard.onsets and not heard.support:
            return not chord.mask >> heard.onsets[-1].pitch % 12 & 1
        tones = {pitch % 12 for pitch in heard.support.pitches} if heard.support else set()
        return len(tones) > 1 and any(not chord.mask >> tone & 1 for tone in tones)

    def _can_wait(self, heard: Heard, harmony: KeyAndChord, manner: Manner) -> bool:
        """Two changes in one beat are a stumble, which only a real clash or the last chord is worth."""
        chord = self._harmony.chord
        if manner.plain or heard.adrift or not chord or not heard.onsets or harmony.hold is Hold.FINAL:
            return not heard.onsets
        pitch = heard.onsets[-1].pitch
        rubs = any(chord.mask >> (pitch + side) % 12 & 1 for side in (-1, 1))
        return not rubs or manner.timing is Timing.ON_TIME and bool(chord.mask >> pitch % 12 & 1)

    def _evidence(self, moment: Moment, heard: Heard, manner: Manner) -> np.ndarray | None:
        found = []
        top = next(filter(None, heard.parts))
        lower = tuple(part.pitch for voice, part in enumerate(heard.parts) if part and voice != SOPRANO)
        if lower:
            found.append(evidence.of_notes(lower, heard.parts[BASS] is not None))
        if heard.support:
            found.append(self._of_support(moment, heard.support))
        elif (
            manner.plain or (heard.adrift and top.struck)
        ) and self._harmony.chord:  # no pulse will bring a note to resolve it
            found.append(evidence.containing(top.pitch))
        if self.ending and self.key:
            arrives = self._may_be_last(moment, top.pitch, self.key)
            found.append(evidence.only(home_chord(self.key)) if arrives else evidence.homeward(self.key))
        return np.sum(found, axis=0) if found else None

    def _may_be_last(self, moment: Moment, pitch: int, key: Key) -> bool:
        """The tonic and its third are. The fifth is in the dominant too, so it must follow that or be long."""
        degree = (pitch - key.tonic) % 12
        if degree != 7:
            return degree in (0, 4 - key.minor)
        chord = self._harmony.chord
        follows = chord is not None and chord.root == pitch % 12 and moment.place == 0
        return follows or self._beats_held(moment) >= _LONG

    def _beats_held(self, moment: Moment) -> float:
        return (moment.position - self._struck) * STEPS / moment.metre.beat

    def _of_support(self, moment: Moment, support: Support) -> np.ndarray:
        if chord := support.chord:
            return evidence.only(chord)
        weights = evidence.of_notes(support.pitches, True)
        sounding = self._harmony.chord
        if sounding and moment.place and all(sounding.mask >> pitch % 12 & 1 for pitch in support.pitches):
            return weights + evidence.staying(sounding)
        return weights

    def _decide(self, moment: Moment, heard: Heard, weights: np.ndarray | None) -> KeyAndChord:
        top = next(filter(None, heard.parts))
        tones = (Tone(top.pitch, 0.0),) if top.struck else ()
        held = None if top.struck or heard.resting else top.pitch
        before = self._harmony
        choice = self._filter.choose(MelodyBeat(moment.metre, moment.beat, held, tones, weights), before.chord)
        if heard.support:
            return KeyAndChord(choice.key, _as_played(heard.support, choice.chord, before.chord))
        if before.hold is Hold.FINAL and not top.struck:
            if heard.resting or moment.position - self._struck < _STAYS * moment.metre.crotchets:
                return before
        elif self._closes(moment, top, choice):
            return KeyAndChord(choice.key, home_chord(choice.key), Hold.FINAL)
        is_tune = heard.voices == (SOPRANO,) and (heard.quick or not choice.hymn)
        is_firm = is_tune or self.ending or self._filter.chords_per_bar or self._lands(moment, top.pitch, choice)
        return KeyAndChord(choice.key, choice.chord, Hold.FIRM if is_firm else Hold.SUGGESTED)

    def _closes(self, moment: Moment, top: values.Tone, choice: Choice) -> bool:
        if choice.chord.root != choice.key.tonic:
            return False
        if self.ending:
            return bool(home_chord(choice.key).mask >> top.pitch % 12 & 1)
        is_long = not top.struck and _LONG <= self._beats_held(moment) < _STAYS * moment.metre.beats
        is_end = choice.closing > _CLOSING and (top.struck or self._beats_held(moment) < _LONG)
        return self._lands(moment, top.pitch, choice) and (is_end or is_long) and choice.idiom != "blues"

    def _lands(self, moment: Moment, pitch: int, choice: Choice) -> bool:
        """Whether the tune comes to the tonic, on its chord, where it might be ending."""
        home = home_chord(choice.key)
        return pitch % 12 == home.root and choice.chord.mask & home.mask == home.mask and moment.weight >= 2


def _as_played(support: Support, chosen: Chord, sounding: Chord | None) -> Chord:
    """The left hand's own chord if it spells one. It keeps its seventh and its bass while the root stays."""
    chord = support.chord
    if chord is None:
        is_same = sounding and sounding.root == chosen.root and chosen.mask & ~sounding.mask == 0
        return sounding if sounding and is_same else chosen
    if sounding and sounding.root == chord.root and chord.mask & ~sounding.mask == 0:
        return sounding
    return Chord.on(chord.root, chord.quality or "", chord.bass if support.pitches[0] < _REAL_BASS else None)
