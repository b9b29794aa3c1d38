"""Deciding the notes of the next step, alone or under players. It knows nothing of seconds."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..models import Network, Style
from ..models.band import Band, band_for
from ..models.thesis.band import ThesisBand
from ..models.voices.cues import FREE, Cue
from ..models.voices.ensemble import Tokens
from ..models.voices.memory import HELD, RESTING, STRUCK, UNHEARD, held
from ..models.voices.steering import Steering
from ..music import Chord, Key, Metre
from ..music.score import BASS, SOPRANO
from .composer import Piece, compose, piece_of
from .curiosity import Curious
from .performer import ranges_of

_HORIZON = 8  # steps before a cadence from which the way to it is chosen as a whole
_LIKELY = range(-12, 13)  # the player's next intervals, for which replies are made ready


class Musician:
    def __init__(self, style: Style, network: Network, settings: Mapping[str, Any]) -> None:
        self.settings = settings
        self.curious = Curious(settings["weighting"])
        self.chord: Chord | None = None
        self.tokens: Tokens = (RESTING,) * 4  # of the last step
        self._earlier = self.tokens
        self._still = 0  # steps since any voice of its own last moved
        self._turn = 0  # counts decisions, and seeds each
        self._planned: deque[tuple[Cue, Tokens]] = deque()
        self._ready: dict[Cue, Tokens] = {}
        self.use(style, network, band_for(style, network))

    def use(self, style: Style, network: Network, band: Band) -> None:
        self.style, self.network, self.band = style, network, band
        self.rethink()

    def rethink(self) -> None:
        """Settings have changed, so nothing that was prepared holds."""
        self._planned.clear()
        self._ready.clear()
        settings = self.settings
        self._steering = Steering(settings["temperature"], settings["density"], ranges_of(settings))

    def start_over(self, *, reseed: bool = False) -> None:
        self._turn = 0 if reseed else self._turn + 1
        self.band.reset()
        self.rethink()

    def dice(self, purpose: int = 0) -> np.random.Generator:
        """Seeded by the turn, so that the music is the same whether or not a step was prepared."""
        return np.random.default_rng([self.settings["seed"], purpose, self._turn])

    def compose(self, key: Key, metre: Metre, place: int | None) -> Piece:
        """A new piece; from `place` in the bar, if it must start at once."""
        rng = self.dice(1)
        drawn = self.band.phrases(key, metre, rng) if isinstance(self.band, ThesisBand) else None
        if drawn:
            return piece_of(drawn[1], key, metre, drawn[0] if place is None else place)
        place = self.style.form.opening(metre, rng) if place is None else place
        repeats = self.network.learnt and rng.random() >= self.settings["novelty"]
        piece = compose(self.style, key, metre, place, repeats, rng)
        # The first chord names the key: the tonic, or on an upbeat sometimes the dominant.
        dominant = place % metre.bar != 0 and rng.random() < 0.25 and not key.modal
        opening = Chord.on(key.tonic + 7) if dominant else Chord.on(key.tonic, "m" * key.minor)
        piece.cues[0] = piece.cues[0]._replace(chord=opening)
        return piece

    def begin(self, cues: list[Cue]) -> None:
        self.rethink()
        self.band.begin(cues, self._steering, self.dice(2))
        self.tokens = (RESTING,) * 4

    def curious_voice(self, given: Tokens) -> int | None:
        """The voice that the novelty layers attend to: in a duet the outer one, else the top free one."""
        free = [v for v in sorted(self.band.voices) if given[v] == UNHEARD]
        duet = self.settings["mode"] == "duet" and given[SOPRANO] != UNHEARD and BASS in free
        return BASS if duet else free[0] if free else None

    def _steer(self, given: Tokens) -> Steering:
        steering, amount, voice = self._steering, self.settings["novelty"], self.curious_voice(given)
        if self.settings["mode"] == "duet" and given != FREE:
            amount = max(amount, 0.6)
            steering = replace(steering, density=min(steering.density + 0.15, 1))
        return (
            replace(steering, curiosity=self.curious.lean(voice, amount)) if amount and voice is not None else steering
        )

    def _leads(self, piece: Piece, cue: Cue) -> bool:
        """Whether the novelty layers alone choose the top voice: in more phrases as novelty goes from 0.5 to 1."""
        needed = piece.daring.get(cue.phrase.start, 1) if cue.phrase else 1
        return self.settings["novelty"] >= needed and self.network.learnt and not piece.silent

    def _adapted(self, cue: Cue, piece: Piece, step: int) -> Cue:
        """A planned cue, after what has been asked for since it was planned."""
        low, high = self._steering.ranges[SOPRANO]
        top, novel = (cue.given[SOPRANO], self._leads(piece, cue))
        if cue.step in piece.echoes:
            lost = top < STRUCK and top != held(self.tokens[SOPRANO]) and cue.step == len(piece.played)
            if self.chord or novel or lost or not low <= top & 255 <= high:
                cue = cue._replace(given=FREE, lead=None, ahead=FREE)
        novel &= cue.given[SOPRANO] == UNHEARD
        if self.chord or novel:
            cue = cue._replace(chord=self.chord, key=None, phrase=cue.phrase and replace(cue.phrase, cadence=None))
        if novel:
            top = self.curious.lead(cue, step, self.tokens[SOPRANO], (low, high), self.dice(3))
            cue = cue._replace(given=(top, *cue.given[1:]))
        return cue

    def plan(self, piece: Piece, step: int) -> tuple[Cue, Tokens]:
        """The piece's next step."""
        if not self._planned:
            cue = piece.cues[len(piece.played)]
            left = cue.phrase.arrival - cue.step if cue.phrase else -1
            whole = 0 < left <= _HORIZON and not self._leads(piece, cue) and not self.chord
            cues = [self._adapted(each, piece, step) for each in piece.coming(left + 1 if whole else 1)]
            steering = self._steering if whole or cues[0].given[SOPRANO] != UNHEARD else self._steer(cues[0].given)
            self._planned.extend(zip(cues, self.band.propose(cues, steering, self.dice())))
        return self._planned[0]

    def _replying(self, cue: Cue) -> Steering:
        answer = cue.place % cue.metre.beat == 0 and self.settings["mode"] != "duet"
        steering = self._steer(cue.given)
        # A little calmer, since a quick note just before the beat may collide with an early player.
        steering = replace(steering, answer=answer, density=0.92 * steering.density)
        # The style takes a long note for a fermata, and would wait with it for ever.
        restless = cue.place % cue.metre.beat == 0 and self._still >= 2 * cue.metre.beat - 1
        return replace(steering, stay=0.003) if restless else steering

    def prepare(self, cue: Cue, voice: int) -> None:
        """Make the replies to whatever the player of `voice` is likely to do at this step, holding included."""
        if cue in self._ready:
            return
        pitch = cue.given[voice] & 255
        tokens = [pitch + HELD, *(pitch + move + STRUCK for move in _LIKELY if self.network.learnt)]
        options = [(*cue.given[:voice], token, *cue.given[voice + 1 :]) for token in tokens]
        replies = self.band.replies(cue, options, self._replying(cue), self.dice())
        self._ready = {cue._replace(given=given): reply for given, reply in zip(options, replies)}

    def reply(self, cue: Cue, *, stay: float = 1.0, plain: bool = False) -> Tokens:
        """`stay` favours the notes now sounding; `plain` insists on a chord."""
        if stay == 1 and not plain and cue in self._ready:
            return self._ready[cue]
        steering = self._replying(cue)
        steering = replace(
            steering,
            stay=stay if stay > 1 else steering.stay,
            answer=steering.answer and stay == 1,
            discord=1e-7 if plain else steering.discord / stay**1.5,
        )
        return self.band.replies(cue, [cue.given], steering, self.dice())[0]

    def commit(self, cue: Cue, tokens: Tokens, step: int, attend: int | None = None) -> None:
        """The novelty layers hear the voice that they `attend` to."""
        if self._planned:
            self._planned.popleft()
        self._ready = {}
        self._turn += 1
        self.band.commit(cue, tokens)
        moved = any(t >= STRUCK and g == UNHEARD for t, g in zip(tokens, cue.given))
        self._still = 0 if moved else self._still + 1
        self._earlier, self.tokens = self.tokens, tokens
        if attend is not None and tokens[attend] >= STRUCK:
            self.curious.hear(tokens[attend] & 255, step)

    def hold(self, cue: Cue, step: int) -> None:
        """A step goes by with nothing new."""
        self.commit(cue, tuple(map(held, self.tokens)), step)

    def undo(self) -> None:
        self.band.undo()
        self.tokens, self._ready = self._earlier, {}
