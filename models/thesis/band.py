"""Playing one of the thesis's networks."""

from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from ...music import REST, STEPS, VOICES, Key, Metre, RipienoError
from ..hmm.counts import Counts
from ..hmm.sampling import Filter, Impossible, random_walk, sample_given
from ..hmm.trellis import Chain
from ..network import Network
from ..voices.cues import Cue, Phrase
from ..voices.ensemble import Tokens
from ..voices.memory import HELD, RESTING, STRUCK, UNHEARD, held, pitch_of
from ..voices.steering import Steering
from .layers import CONTEXTS, Slot, context_of, layer_model, structure
from .steering import in_chord, tempered_chain, tempering
from .symbols import (
    CLOSE,
    DEGREE,
    END,
    FIRST_HELD,
    MARKS,
    NO_DEGREE,
    OPEN,
    ORNAMENTS,
    PITCH_SYMBOLS,
    PLAIN,
    beat_symbol,
    between,
    bracketed,
    interleaved,
    pitch_symbol,
)

_ONLY = np.eye(len(PITCH_SYMBOLS))
_NOTES = 1 - _ONLY[MARKS].sum(axis=0)
_TRIES = 100  # at drawing a piece that ends, and is long enough
_MAX_SYMBOLS = 800
_KEPT_READY = 24  # layers, of up to 3.5 MB: networks share most of theirs
_SHORTEST_PIECE = 32  # steps
# A note takes the octave nearest to a mean of the last pitch and the two ends of its range.
_LAST_PITCH_SHARE = 0.7
_RANGE_END_SHARE = 0.15
_Filters = dict[str, Filter]
_Knobs = tuple[float, tuple[tuple[int, int], ...]]  # the temperature and the ranges


class _Plan(NamedTuple):
    """The rest of a piece. It is drawn again when a knob has moved, or after a chord has led away from it."""

    knobs: _Knobs | None
    tokens: dict[Cue, Tokens] | None  # None until it is drawn; meanwhile the filters play


_NO_PLAN = _Plan(None, None)


class _Ready(NamedTuple):
    chain: Chain
    agrees: np.ndarray  # (inputs, symbols): how well each input suits each symbol


@lru_cache(_KEPT_READY)
def _ready(counts: Counts, slot: Slot, smoothing: float, backoff: float) -> _Ready:
    together = counts.tables(structure(slot)).emission.sum(axis=1) + 1e-3
    chain = layer_model(counts, slot, smoothing, backoff).chain
    single = Chain(*(table.astype(np.float32) for table in chain))
    return _Ready(single, together / together.sum(axis=1)[:, None])


class ThesisBand:
    """Draws a whole piece with backward messages where it can, or else filters step by step."""

    def __init__(self, layers: dict[str, Counts], network: Network) -> None:
        self.network = network
        self.voices = network.voices
        self._counted = network.pitch_layers
        # All are made ready here, since that takes too long to do between two notes.
        self._contexts: dict[str, dict[str, _Ready]] = {}
        for context in CONTEXTS:
            slots = [Slot.of(network, layer, context) for layer in network.layers]
            if all(str(slot) in layers for slot in slots):
                ready = (_ready(layers[str(slot)], slot, network.smoothing, network.backoff) for slot in slots)
                self._contexts[context] = {layer.name: each for layer, each in zip(network.layers, ready)}
        if not self._contexts:
            raise RipienoError(f"this style has no layers for {network.name}: train it with --network")
        self._choose_context(Key(), Metre())
        self.reset()

    def reset(self) -> None:
        self._key = Key()  # the last that was known: a given chord comes with none
        self._cues: Sequence[Cue] = ()
        self._plan = _NO_PLAN
        self._offered = _NO_PLAN  # with the last proposal; it is taken up only if that is played
        self._state: tuple[_Filters, Tokens] = ({}, (RESTING,) * 4)
        self._earlier = self._state

    def _choose_context(self, key: Key, metre: Metre) -> None:
        wanted = context_of(key, metre)
        self._context = max(self._contexts, key=lambda c: (c == wanted, c[:5] == wanted[:5]))
        self._layers = self._contexts[self._context]

    def phrases(
        self,
        key: Key,
        metre: Metre,
        rng: np.random.Generator,
    ) -> tuple[int, list[Phrase]] | None:
        """A piece from the metre layer: its first place in the bar, and its phrases."""
        self._choose_context(key, metre)
        if not self._context.endswith(str(metre)):
            return None
        rate = self.network.rate
        chain = self._layers[self.network.layers[0].name].chain
        for _ in range(_TRIES):
            symbols = random_walk(chain, np.zeros(_MAX_SYMBOLS, int), rng, END).tolist()
            beats = [s - len(MARKS) for s in symbols if s not in MARKS]
            # A flat layer forgets the beat at each bracket; the bar lines go on regardless.
            runs = groupby(symbols, MARKS.__contains__)
            lengths = [len(list(run)) * rate for mark, run in runs if not mark]
            if symbols[-1] == END and lengths and sum(lengths) >= _SHORTEST_PIECE:
                ends = np.cumsum(lengths).tolist()
                phrases = [
                    Phrase(start, max(end - STEPS, start), end, None, end == ends[-1])
                    for start, end in pairwise([0, *ends])
                ]
                return beats[0] * rate % metre.bar, phrases
        return None

    def begin(self, cues: Sequence[Cue], steering: Steering, rng: np.random.Generator) -> None:
        self._key = cues[0].key or Key()
        self._choose_context(self._key, cues[0].metre)
        self._state = self._earlier = ({}, self._state[1])
        self._cues = cues if cues[0].phrase else ()
        self._plan = self._offered = self._planned(cues, steering, rng) if self._cues else _NO_PLAN

    def _planned(self, cues: Sequence[Cue], steering: Steering, rng: np.random.Generator) -> _Plan:
        try:
            return _Plan(_knobs(steering), dict(zip(cues, self._compose(cues, steering, rng))))
        except Impossible:
            return _Plan(_knobs(steering), {})  # the filters, which back off, will play it

    def _is_sampled(self, cue: Cue) -> bool:
        return cue.place % self.network.rate == 0 or cue.new_chord

    def _allowed(self, part: str, cue: Cue, chosen: dict[str, int], temperature: float) -> np.ndarray:
        """A weight for each symbol: the given one alone, or those that suit the given voices and chord.

        `chosen` has the symbols of the parts that come before this one.
        """
        key = cue.key or self._key
        if (token := cue.given[VOICES.index(part)]) != UNHEARD:
            return _ONLY[_symbol(token, key)]
        given = {voice: _symbol(token, key) for voice, token in zip(VOICES, cue.given) if token != UNHEARD}
        allowed = _NOTES
        if chord := cue.given_chord:
            sounding = [symbol for name, symbol in (chosen | given).items() if name in VOICES]
            allowed = in_chord(chord, key, sounding, is_bass=part == "bass")
        for layer in self._counted:
            for source, voice in zip(layer.hears, layer.plays):
                if source == part and voice in given:
                    allowed = allowed * self._layers[layer.name].agrees[:, given[voice]] ** (1 / temperature)
        return allowed

    def _compose(
        self,
        cues: Sequence[Cue],
        steering: Steering,
        rng: np.random.Generator,
    ) -> list[Tokens]:
        """The rest of a piece, going on from what has been played."""
        samples = [cue for cue in cues if self._is_sampled(cue)]
        if not samples:
            raise Impossible("there is no beat to play on")
        lengths = [len(list(run)) for _, run in groupby(samples, lambda cue: cue.phrase)]
        filters = self._opened(cues[0], rng)  # which have had the first bracket
        metre = bracketed([beat_symbol(cue.place, self.network.rate) for cue in samples], lengths)[1:]
        parts = {"metre": metre}
        notes = metre >= len(MARKS)
        columns: list[dict[str, int]] = [{} for _ in samples]
        for layer in self._counted:
            chain = tempered_chain(self._layers[layer.name].chain, steering.temperature)
            chain = chain._replace(start=filters[layer.name].belief @ chain.moves)
            inputs = interleaved([parts[part] for part in layer.hears])
            marks = interleaved([metre] * len(layer.plays))
            allowed = _ONLY[marks]
            rows = np.flatnonzero(marks >= len(MARKS)).reshape(len(samples), -1).T
            # Of interleaved voices each is settled in turn, since a chord's notes depend on those already taken.
            for n, part in enumerate(layer.plays):
                for later, own in zip(layer.plays[n:], rows[n:]):
                    allowed[own] = [self._allowed(later, *each, steering.temperature) for each in zip(samples, columns)]
                drawn = sample_given(chain, inputs, allowed, rng)[rows[n]]
                allowed[rows[n]] = _ONLY[drawn]
                parts[part] = metre.copy()
                parts[part][notes] = drawn
                for column, symbol in zip(columns, drawn.tolist()):
                    column[part] = symbol
        symbols = dict(zip(samples, columns))
        tokens = self._state[1]
        out = []
        for cue in cues:
            tokens = self._tokens(symbols.get(cue, {}), tokens, cue, steering)
            out.append(tokens)
        return self._decorate(np.array(out), cues, rng)

    def _decorate(
        self,
        tokens: np.ndarray,
        cues: Sequence[Cue],
        rng: np.random.Generator,
    ) -> list[Tokens]:
        for layer in self.network.layers:
            voice = VOICES.index(layer.plays[0]) if layer.table == "passing" else None
            if voice is None or cues[0].given[voice] != UNHEARD:
                continue
            chain = self._layers[layer.name].chain
            line = tokens[:, voice]
            for t, cue in enumerate(cues[:-STEPS]):
                following = t + STEPS
                if cue.place % STEPS or cue.phrase != cues[following].phrase:
                    continue
                if line[t] < HELD or line[following] < STRUCK or any(c.new_chord for c in cues[t + 1 : following]):
                    continue
                pitch = pitch_of(line[[t]])
                joins = between(pitch, pitch_of(line[[following]]), cue.key or self._key)
                drawn = random_walk(chain, joins, rng)
                pitches = pitch + np.array([0, *ORNAMENTS[drawn[0] if len(drawn) else PLAIN]])
                line[t + 1 : following] = pitches[1:] + np.where(np.diff(pitches), STRUCK, HELD)
        return [tuple(row) for row in tokens.tolist()]

    def _tokens(
        self,
        symbols: dict[str, int],
        before: Tokens,
        cue: Cue,
        steering: Steering,
    ) -> Tokens:
        """The thesis has no register: take the octave that is in range and nearest."""
        tokens = []
        for voice, (name, given, last) in enumerate(zip(VOICES, cue.given, before)):
            low, high = steering.ranges[voice]
            if given != UNHEARD or name not in symbols:
                tokens.append(held(last) if given == UNHEARD else given)
            elif DEGREE[symbols[name]] == NO_DEGREE:
                tokens.append(RESTING)
            else:
                first = low + (int(DEGREE[symbols[name]]) + (cue.key or self._key).tonic - low) % 12
                near = (low + high) / 2
                if last >= HELD:
                    near = _LAST_PITCH_SHARE * pitch_of(last) + _RANGE_END_SHARE * (low + high)
                top = high
                if cue.given_chord:  # a voice under the bass would make it another inversion
                    above = [pitch_of(token) for token in tokens if token >= HELD and name == "bass"]
                    top = min(high, cue.ceiling, *above)
                pitch = min(range(first, max(top, first) + 1, 12), key=lambda p: abs(p - near))
                tied = symbols[name] >= FIRST_HELD and held(last) == pitch + HELD
                tokens.append(pitch + (HELD if tied else STRUCK))
        return tuple(tokens)

    def _opened(self, cue: Cue, rng: np.random.Generator) -> _Filters:
        """Copies of the filters, which have had any brackets that come before this step."""
        filters = {}
        is_new = not self._state[0] or (_opens(cue) and cue.step == 0)
        for layer in self._counted:
            each = Filter(self._layers[layer.name].chain) if is_new else copy(self._state[0][layer.name])
            for mark in [OPEN] if is_new else [CLOSE, OPEN] * _opens(cue):
                each.step(mark, _ONLY[mark], rng)
            filters[layer.name] = each
        return filters

    def _filtered(self, cue: Cue, temperature: float, rng: np.random.Generator) -> tuple[_Filters, dict[str, int]]:
        is_struck = any(token >= STRUCK and token != UNHEARD for token in cue.given)
        if not (self._is_sampled(cue) or _opens(cue) or is_struck):
            return self._state[0], {}
        filters = self._opened(cue, rng)
        symbols = {"metre": beat_symbol(cue.place, self.network.rate)}
        for layer in self._counted:
            each = filters[layer.name]
            for source, part in zip(layer.hears, layer.plays):
                allowed = self._allowed(part, cue, symbols, temperature)
                if temperature != 1:
                    allowed = allowed * tempering(each.predict(symbols[source]), temperature)
                symbols[part] = each.step(symbols[source], allowed, rng)
        return filters, symbols

    def _is_planned(self, cue: Cue) -> bool:
        """Whether it is a step of the piece, as that began."""
        return cue.step < len(self._cues) and self._cues[cue.step] == cue

    def propose(
        self,
        cues: Sequence[Cue],
        steering: Steering,
        rng: np.random.Generator,
    ) -> list[Tokens]:
        cue = cues[0]
        plan = self._plan
        if plan.knobs != _knobs(steering):  # drawing is too slow to keep up with a fader, so wait a step
            plan = _Plan(_knobs(steering), None)
        elif plan.tokens is None and self._is_planned(cue) and self._is_sampled(cue):
            plan = self._planned(self._cues[cue.step :], steering, rng)
        self._offered = plan
        if plan.tokens and cue in plan.tokens:
            return [plan.tokens[cue]]
        return [self._tokens(self._filtered(cue, steering.temperature, rng)[1], self._state[1], cue, steering)]

    def replies(
        self, cue: Cue, options: Sequence[Tokens], steering: Steering, rng: np.random.Generator
    ) -> list[Tokens]:
        seed = rng.integers(2**32)
        cues = [cue._replace(given=given) for given in options]
        return [self.propose([each], steering, np.random.default_rng(seed))[0] for each in cues]

    def commit(self, cue: Cue, tokens: Tokens) -> None:
        self._key = cue.key or self._key
        filters, _ = self._filtered(cue._replace(given=tokens), 1, np.random.default_rng(0))
        has_left_plan = cue.phrase is not None and not self._is_planned(cue)
        self._plan = self._offered = _NO_PLAN if has_left_plan else self._offered
        self._earlier = self._state
        self._state = (filters, tokens)

    def undo(self) -> None:
        self._state = self._earlier


def _knobs(steering: Steering) -> _Knobs:
    return steering.temperature, steering.ranges


def _opens(cue: Cue) -> bool:
    return cue.phrase is not None and cue.step == cue.phrase.start


def _symbol(token: int, key: Key) -> int:
    return pitch_symbol(REST if token < HELD else pitch_of(token), token >= STRUCK, key)
