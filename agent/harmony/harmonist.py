"""The key and the chord under a player: from the chord layer, a left hand, or a chord that is given."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...models.harmony import Choice, ChordLayer, MelodyBeat, Tone
from ...music import STEPS, Chord, Key
from ...music.score import BASS, SOPRANO
from ..values import Heard, Hold, KeyAndChord, Manner, Moment, Onset, Timing
from . import ending, evidence, support
from .beats import OpenBeat
from .chooser import Chooser
from .composer import home_chord
from .given import Given

_NO_THIRD = "5"
_FIRST_NOTES = 12  # after which a tune that has shown no third gets the likelier one
_DRONE_BARS = 2  # to a chord
_SUSPENSION = 6  # beats for which a note may be held against the chord


class Harmonist:
    def __init__(self, layer: ChordLayer, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self._chooser = Chooser(layer)
        self.given = Given()
        self.key: Key | None = None  # of the players, or of the piece
        self.is_ending = False  # a cadence has been asked for, and waits for the player's last note
        self.meet()

    def use(self, layer: ChordLayer) -> None:
        if layer is not self._chooser.layer:
            self._chooser = Chooser(layer)
            self.rethink()

    def meet(self) -> None:
        """Someone new, who may be in any key."""
        self._chooser.restart()
        self._open: OpenBeat | None = None
        self._harmony = KeyAndChord(None)
        self._note: Onset | None = None  # the melody's last
        self._first_notes: list[int] = []
        self.rethink()

    def rethink(self) -> None:
        wanted = self._settings["key"]
        self._chooser.steer(None if wanted == "auto" else Key.parse(wanted), self._settings["chords_per_bar"])

    def take_key(self, key: Key | None) -> None:
        self.key = key

    def retract(self) -> None:
        """The melody's last note was misheard, and will be told again."""
        beat = self._open
        if beat and beat.tones and not beat.over:
            beat.tones.pop()
        if len(self._first_notes) < _FIRST_NOTES:
            del self._first_notes[-1:]

    @property
    def may_choose_again(self) -> bool:
        """For the beat that the players are in."""
        return not self.given.chord and self._open is not None and not self._open.over

    def ask_for_ending(self, wanted: bool) -> None:
        self.is_ending = wanted

    @property
    def is_home(self) -> bool:
        """Whether the tonic chord is held under a note of its own, so that the music could stop here."""
        key, chord, hold, *_ = self._harmony
        if not (key and self._note) or hold is Hold.SUGGESTED:
            return False
        return chord == home_chord(key) and ending.is_of_home(key, self._note.pitch)

    @property
    def has_closed(self) -> bool:
        """Whether the player's last note was met with a cadence."""
        return self.is_home and self._harmony.hold is Hold.FINAL

    def choose(self, moment: Moment, heard: Heard, manner: Manner) -> KeyAndChord:
        """For this step. The chord changes on a beat, or sooner if a left hand contradicts it."""
        beat = self._follow(moment, heard)
        harmony = self._harmony
        given = self.given.chord
        if given:
            beat.evidence = evidence.only(given)
            self.given.count(round(moment.beats))
        if self._note and any(heard.parts) and self._may_change(moment, heard, manner, beat):
            if not given:
                beat.evidence = self._evidence(moment, heard, self._note)
            harmony = self._decide(moment, heard, self._note, beat.evidence)
            if beat.moved and self._can_wait(heard, harmony):
                harmony = self._harmony
            beat.chosen = True
            beat.moved |= harmony.chord != self._harmony.chord
        self.key = harmony.key or self.key
        self._harmony = KeyAndChord(harmony.key, given, idiom=harmony.idiom) if given else harmony
        if beat.ends_with(moment):
            self._close_beat()
        return KeyAndChord(None, given, idiom=harmony.idiom) if given else harmony  # it may be foreign to the key

    def follow(self, moment: Moment, heard: Heard) -> None:
        """Keep up with the beats and the notes, with no choice to make."""
        if self._follow(moment, heard).ends_with(moment):
            self._close_beat()

    def _follow(self, moment: Moment, heard: Heard) -> OpenBeat:
        beat = self._open
        waiting = list(heard.onsets)
        if beat is None or beat.is_before(moment):
            fresh = OpenBeat.at(moment, self._note.pitch if self._note and not heard.resting else None)
            while beat and waiting and waiting[0].position < fresh.start:
                beat.add(waiting.pop(0))
            self._close_beat()
            self._open = beat = fresh
        for onset in waiting:
            beat.add(onset)
        if heard.onsets:
            self._note = heard.onsets[-1]
            self._first_notes += [onset.pitch for onset in heard.onsets][: _FIRST_NOTES - len(self._first_notes)]
        return beat

    def prepare(self, moment: Moment) -> None:
        """Work out all that the next beat can know already."""
        if self._note and self._open and self._open.over and self._open.is_before(moment):
            self._chooser.prepare(moment, self._note.pitch, self._sounding)

    def foresee(self, moment: Moment, heard: Heard) -> KeyAndChord:
        """What `choose` is likely to give for these parts at the next step. It changes nothing."""
        if self.given.chord:
            return KeyAndChord(None, self.given.chord)
        if moment.offset or not (self._note and self._open and self._open.over):
            return self._harmony
        top = next(filter(None, heard.parts))
        note = Onset(top.pitch, moment.position) if top.struck else self._note
        return self._decide(moment, heard, note, self._evidence(moment, heard, note))

    def expected(self) -> tuple[Chord, float] | None:
        """The next chord, and the beats until then from the start of this one."""
        beat = self._open
        if self.given.chord and beat:
            return self.given.expected(round(beat.start * STEPS / beat.metre.beat))
        if not (self._harmony.chord and beat) or beat.over:
            return None
        return self._chooser.plan(beat.whole(), self._harmony.chord)

    @property
    def _sounding(self) -> Chord | None:
        """The chord, unless it is only the opening fifth."""
        chord = self._harmony.chord
        return None if chord and chord.quality == _NO_THIRD else chord

    def _close_beat(self) -> None:
        if self._open and not self._open.over:
            self._chooser.hear(self._open.whole(), self._harmony.chord, self._harmony.key)
            self._open.over = True

    def _may_change(self, moment: Moment, heard: Heard, manner: Manner, beat: OpenBeat) -> bool:
        chord = self._harmony.chord
        if chord is None:
            return True
        if manner.still:
            return False
        if heard.adrift and heard.onsets and not heard.support and not chord.has(heard.onsets[-1].pitch):
            return True
        if heard.early and self.key and self._note and self._note.pitch % 12 not in self.key.scale:
            return False
        if heard.unplaced and not heard.support:  # the beat is only a guess, so the change comes with a note
            return bool(heard.onsets) and manner.timing is Timing.ON_TIME and not (beat.chosen or beat.over)
        if beat.over:
            return False
        if moment.offset:
            return heard.support is not None and support.contradicts(heard.support, chord)
        if self._note and self._is_drone(moment, heard) and not heard.support:
            bars = ending.beats_held(moment, self._note) // moment.metre.beats
            return moment.place == 0 and bars % _DRONE_BARS == 0
        return moment.beat == beat.beat

    def _is_drone(self, moment: Moment, heard: Heard) -> bool:
        """Whether one note has lasted so long that the harmony must move by itself."""
        is_held = not (heard.resting or self.is_ending or next(filter(None, heard.parts)).struck)
        return is_held and self._note is not None and not ending.lingers(moment, self._note)

    def _can_wait(self, heard: Heard, harmony: KeyAndChord) -> bool:
        """Two changes in one beat are a stumble, which only a real clash or the last chord is worth."""
        chord = self._harmony.chord
        if not chord or heard.support:
            return False
        if not heard.onsets:
            return True
        rubs = any(chord.has(heard.onsets[-1].pitch + side) for side in (-1, 1))
        return not (rubs or heard.adrift or harmony.hold is Hold.FINAL)

    def _evidence(self, moment: Moment, heard: Heard, note: Onset) -> np.ndarray | None:
        """All but the melody's own."""
        sounding = self._harmony.chord
        is_long = ending.beats_held(moment, note) >= _SUSPENSION and not heard.resting
        found = []
        if lower := tuple(part.pitch for part in heard.parts[SOPRANO + 1 :] if part):
            found.append(evidence.of_notes(lower, has_bass=heard.parts[BASS] is not None))
        if heard.support:
            found.append(support.evidence_of(heard.support, moment, sounding))
        elif (heard.adrift or is_long) and not self._settings["chords_per_bar"]:  # no note is coming to resolve it
            found.append(evidence.containing(note.pitch))
            if sounding and self._is_drone(moment, heard):
                found.append(evidence.leaving(sounding))
        if self.is_ending and self.key:
            found.append(ending.towards_home(moment, note, self.key, sounding))
        return np.sum(found, axis=0) if found else None

    def _decide(self, moment: Moment, heard: Heard, note: Onset, weights: np.ndarray | None) -> KeyAndChord:
        is_struck = next(filter(None, heard.parts)).struck
        tones = (Tone(note.pitch, 0.0),) if is_struck else ()
        held = None if is_struck or heard.resting else note.pitch
        sounding = self._sounding
        # The layer would keep a chord through a weak beat, but not one that the players have ruled out.
        stays = None if sounding is None or evidence.rules_out(weights, sounding) else sounding
        choice = self._chooser.choose(MelodyBeat(moment.metre, moment.beat, held, tones, weights), stays)
        return self._held_as(choice, moment, heard, note)._replace(idiom=choice.heard_as)

    def _held_as(self, choice: Choice, moment: Moment, heard: Heard, note: Onset) -> KeyAndChord:
        """The chord to play for the layer's choice, and how closely to keep to it."""
        before = self._harmony
        sounding = self._sounding
        is_struck = next(filter(None, heard.parts)).struck
        is_tune = heard.voices == (SOPRANO,)
        if heard.support:
            return KeyAndChord(choice.key, support.as_played(heard.support, choice.chord, sounding))
        if before.hold is Hold.FINAL and not is_struck and (heard.resting or ending.lingers(moment, note)):
            return before
        if (is_tune or self.is_ending) and ending.closes(moment, note, choice, asked=self.is_ending):
            return KeyAndChord(choice.key, home_chord(choice.key), Hold.FINAL)
        if self.is_ending or self._settings["chords_per_bar"]:
            return KeyAndChord(choice.key, choice.chord)
        chord = self._opening(note, choice.chord) if sounding is None and is_tune else choice.chord
        hold = Hold.SUGGESTED
        if is_tune and chord is choice.chord and not self._is_drone(moment, heard):
            if heard.quick or not choice.hymn:
                hold = Hold.FIRM
            elif ending.may_end(moment, note, choice):
                hold = Hold.LANDING
        return KeyAndChord(choice.key, chord, hold)

    def _opening(self, note: Onset, chord: Chord) -> Chord:
        """A bare fifth, until the player has shown major or minor: a wrong third is the sourest way to begin."""
        root = chord.root if self._harmony.chord else note.pitch % 12
        has_third = any((pitch - root) % 12 in (3, 4) for pitch in (*self._first_notes, note.pitch))
        is_open = not has_third and len(self._first_notes) < _FIRST_NOTES
        return Chord.on(root, _NO_THIRD) if is_open and self._settings["key"] == "auto" else chord
