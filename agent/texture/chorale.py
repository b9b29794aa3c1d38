"""The chorale texture: the voice layers write four parts, a sixteenth at a time."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

from ...models import Network
from ...models.band import Band
from ...models.voices.cues import FREE, Cue
from ...models.voices.ensemble import Ensemble, Tokens
from ...models.voices.entries import Entries
from ...models.voices.memory import HELD, RESTING, STRUCK, UNHEARD, held, pitch_of
from ...models.voices.steering import Steering
from ...music import STEPS, Chord, Key, Metre
from ...music.grid import step_of
from ...music.score import SOPRANO
from ..dice import Purpose
from ..harmony.chooser import LIKELY
from ..harmony.piece import Piece
from ..parameters import ranges_of
from ..values import Coming, Heard, Hold, KeyAndChord, Manner, Moment, Timing, Tone, Voicing
from .backing import MIN_GAP
from .cues import CueSheet, token_of, tones_of
from .scales import key_around, scale_of
from .texture import Means

_HORIZON = 8  # steps before a cadence from which the way to it is chosen as a whole
_STAY = {Timing.ON_TIME: 1.0, Timing.LATE: 30.0, Timing.MENDING: 300.0}  # how much held notes are preferred
_RESTLESS = 0.003  # the same, after two beats with no move: the style takes a long note for a fermata
_CALMER = 0.92  # of the density under a player, since a quick note before the beat may collide with an early one
_DRONE = 6  # beats of a player's note, after which there is no tune to make sense of a discord
_NO_DISCORD = 1e-7


class Chorale:
    breathes = True

    def __init__(self, means: Means, network: Network, band: Band) -> None:
        self._settings = means.settings
        self._dice = means.dice
        self._attacks = means.attacks
        self._curious = means.curious
        self._tokens: Tokens = (RESTING,) * 4  # of the last step
        self._earlier = self._tokens
        self._still = 0  # steps since any voice of its own last moved
        self._unstruck = 0  # and since a player last did
        self._harmony = KeyAndChord(None)  # of the last reply
        self._sheet: CueSheet | None = None
        self._entries: Entries | None = None
        self._planned: deque[tuple[Cue, Tokens]] = deque()
        self._ready: dict[Cue, Tokens] = {}
        self.use(network, band)

    def use(self, network: Network, band: Band) -> None:
        self._learnt = network.learnt
        self.band = band
        self.rethink()

    def rethink(self) -> None:
        self._planned.clear()
        self._ready.clear()
        settings = self._settings
        self._steering = Steering(settings["temperature"], settings["density"], ranges_of(settings))

    def begin(self, piece: Piece) -> None:
        self._sheet = CueSheet(piece)
        imitates = isinstance(self.band, Ensemble) and self.band.imitates and not piece.score.voices
        self._entries = Entries(self._sheet.cues) if imitates and piece.rests else None
        if not piece.closing:  # which goes on from where the voices are
            self._restart(self._sheet.cues)

    def meet(self, metre: Metre, key: Key | None) -> None:
        self._restart([Cue(metre, 0, key)])

    def plan(self, moment: Moment, given: Chord | None) -> None:
        sheet = self._sheet
        if self._planned or not sheet:
            return
        cue = sheet.cues[len(sheet.played)]
        left = cue.phrase.arrival - cue.step if cue.phrase else -1
        whole = 0 < left <= _HORIZON and not self._novelty_leads(sheet, cue) and not given
        cues = [self._adapted(each, sheet, moment, given) for each in sheet.coming(left + 1 if whole else 1)]
        free = not whole and cues[0].given[SOPRANO] == UNHEARD
        steering = self._with_novelty(cues[0].given) if free else self._steering
        self._planned.extend(zip(cues, self.band.propose(cues, steering, self._dice.roll())))

    def play(self, moment: Moment, given: Chord | None, coming: Coming) -> Voicing:
        assert self._sheet, "a piece has begun"
        self.plan(moment, given)
        cue, tokens = self._planned.popleft()
        self._commit(moment, cue, tokens, SOPRANO if self._sheet.piece.teaches_novelty else None)
        self._sheet.played.append(tokens)
        return Voicing(tones_of(tokens, cue.given, cue.entering), self._sheet.piece.silent)

    def prepare(self, moment: Moment, heard: Heard, voice: int, harmony: Callable[[Heard], KeyAndChord]) -> None:
        """Make the replies to whatever the player is likely to do at this step, holding included."""
        part = heard.parts[voice]
        if part is None or self._cue(moment, heard, harmony(heard)) in self._ready:
            return
        tones = [Tone(part.pitch, False), *(Tone(part.pitch + move, True) for move in LIKELY if self._learnt)]
        tones = [part] if heard.is_written else tones
        alike: dict[Cue, list[Tokens]] = {}  # notes that bring the same chord are worked out together
        for tone in tones:
            likely = heard._replace(parts=(*heard.parts[:voice], tone, *heard.parts[voice + 1 :]))
            cue = self._cue(moment, likely, harmony(likely))
            alike.setdefault(cue._replace(given=FREE), []).append(cue.given)
        self._ready = {}
        for cue, options in alike.items():
            cue = cue._replace(given=options[0])
            replies = self.band.replies(cue, options, self._replying(cue), self._dice.roll())
            self._ready |= {cue._replace(given=given): reply for given, reply in zip(options, replies)}

    def reply(self, moment: Moment, heard: Heard, harmony: KeyAndChord, manner: Manner) -> Voicing:
        cue = self._cue(moment, heard, harmony)
        lingers = harmony.hold is Hold.FINAL and harmony == self._harmony and self._sounds(harmony.chord)
        is_too_soon = moment.offset and not heard.onsets and moment.time - max(self._attacks) < MIN_GAP
        is_too_quick = moment.step < MIN_GAP and cue.place % 2 == 1
        would_stumble = (is_too_soon or is_too_quick) and not (cue.new_chord or manner.plain)
        tokens = self._choose(cue, manner._replace(still=True) if lingers or would_stumble else manner)
        self._harmony = harmony
        self._unstruck = 0 if heard.onsets else self._unstruck + 1
        theirs = tuple(voice for voice, part in enumerate(heard.parts) if part)
        leaning = self._settings["novelty"]
        self._commit(moment, cue, tokens, self._free_voice(cue.given) if leaning else min(theirs, default=None))
        return Voicing(tones_of(tokens, cue.given), self.silent_under(heard))

    def silent_under(self, heard: Heard) -> tuple[int, ...]:
        return heard.voices

    def hold(self, moment: Moment, key: Key | None) -> None:
        cue = Cue(moment.metre, step_of(moment.place), key)
        self._commit(moment, cue, tuple(map(held, self._tokens)))

    def undo(self) -> None:
        self.band.undo()
        self._tokens = self._earlier
        self._ready = {}

    def _restart(self, cues: list[Cue]) -> None:
        self.rethink()
        self.band.begin(cues, self._steering, self._dice.roll(Purpose.OPENING))
        self._tokens = (RESTING,) * 4

    def _cue(self, moment: Moment, heard: Heard, harmony: KeyAndChord) -> Cue:
        chord = harmony.chord if harmony.hold >= (Hold.FIRM if moment.offset else Hold.LANDING) else None
        given = tuple(token_of(part, RESTING if v in heard.voices else UNHEARD) for v, part in enumerate(heard.parts))
        may_invert = harmony.key is not None and harmony.hold is not Hold.FINAL  # a given chord comes with no key
        is_new = bool(chord and moment.offset) and chord != self._harmony.chord
        cue = Cue(
            moment.metre,
            step_of(moment.place),
            harmony.key,
            given=given,
            chord=chord,
            new_chord=is_new,
            chosen=may_invert and not heard.is_written,
        )
        if not (heard.is_written and chord):
            return cue
        scale = scale_of(chord, harmony.key or key_around((chord,)))
        return cue._replace(scale=scale, ceiling=heard.lowest or cue.ceiling)

    def _sounds(self, chord: Chord | None) -> bool:
        return bool(chord) and all(chord.has(pitch_of(token)) for token in self._tokens if token >= HELD)

    def _free_voice(self, given: Tokens) -> int | None:
        """The voice that the novelty layers attend to: the top free one."""
        return min((voice for voice in self.band.voices if given[voice] == UNHEARD), default=None)

    def _with_novelty(self, given: Tokens) -> Steering:
        steering = self._steering
        amount = self._settings["novelty"]
        voice = self._free_voice(given)
        if not amount or voice is None:
            return steering
        return replace(steering, curiosity=self._curious.lean(voice, amount))

    def _novelty_leads(self, sheet: CueSheet, cue: Cue) -> bool:
        """Whether the novelty layers alone choose the top voice: in more phrases as novelty goes from 0.5 to 1."""
        needed = sheet.daring.get(cue.phrase.start, 1) if cue.phrase else 1
        return self._settings["novelty"] >= needed and self._learnt and not sheet.piece.silent

    def _adapted(self, cue: Cue, sheet: CueSheet, moment: Moment, given: Chord | None) -> Cue:
        """A planned cue, after what has been asked for since it was planned."""
        low, high = self._steering.ranges[SOPRANO]
        top = cue.given[SOPRANO]
        last = self._tokens[SOPRANO]
        novel = self._novelty_leads(sheet, cue)
        if cue.step in sheet.returns:
            lost = top < STRUCK and top != held(last) and cue.step == len(sheet.played)
            if given or novel or lost or not low <= pitch_of(top) <= high:
                cue = cue._replace(given=FREE, lead=None, ahead=FREE)
        novel &= cue.given[SOPRANO] == UNHEARD
        if given or novel:
            cue = cue._replace(chord=given, key=None, phrase=cue.phrase and replace(cue.phrase, cadence=None))
        if novel:
            top = self._curious.lead(cue, _steps(moment), last, (low, high), self._dice.roll(Purpose.NOVELTY))
            cue = cue._replace(given=(top, *cue.given[1:]))
        return self._entries.cued(cue, sheet.played, self._steering.ranges) if self._entries else cue

    def _replying(self, cue: Cue) -> Steering:
        on_beat = cue.place % cue.metre.beat == 0
        steering = self._with_novelty(cue.given)
        stay = _RESTLESS if on_beat and self._still >= 2 * cue.metre.beat - 1 else steering.stay
        if self._unstruck > _DRONE * cue.metre.beat:
            steering = replace(steering, discord=steering.discord / 20)
        return replace(steering, answer=on_beat, density=_CALMER * steering.density, stay=stay)

    def _choose(self, cue: Cue, manner: Manner) -> Tokens:
        if manner.still and all(self._tokens[voice] >= HELD for voice in self.band.voices):
            return tuple(held(t) if g == UNHEARD else g for t, g in zip(self._tokens, cue.given))
        on_time = manner.timing is Timing.ON_TIME
        if on_time and not manner.plain and cue in self._ready:
            return self._ready[cue]
        stay = _STAY[manner.timing]
        steering = self._replying(cue)
        steering = replace(
            steering,
            stay=steering.stay if on_time else stay,
            answer=steering.answer and on_time,
            discord=_NO_DISCORD if manner.plain else steering.discord / stay**1.5,
        )
        return self.band.replies(cue, [cue.given], steering, self._dice.roll())[0]

    def _commit(self, moment: Moment, cue: Cue, tokens: Tokens, attend: int | None = None) -> None:
        """The novelty layers hear the voice that they `attend` to."""
        self._ready = {}
        self._dice.turn()
        self.band.commit(cue, tokens)
        moved = any(t >= STRUCK and g == UNHEARD for t, g in zip(tokens, cue.given))
        self._still = 0 if moved else self._still + 1
        self._earlier = self._tokens
        self._tokens = tokens
        if attend is not None and tokens[attend] >= STRUCK:
            self._curious.hear(pitch_of(tokens[attend]), _steps(moment))


def _steps(moment: Moment) -> int:
    return round(moment.position * STEPS)
