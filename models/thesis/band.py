"""Playing one of the thesis's networks."""

from collections.abc import Sequence
from copy import copy
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from ...music import REST, STEPS, VOICES, Key, Metre, RipienoError
from ..hmm.counts import Counts
from ..hmm.sampling import Filter, Impossible, random_walk, sample_given
from ..hmm.trellis import Chain
from ..network import Layer, Network
from ..voices.cues import Cue, Phrase
from ..voices.ensemble import Tokens
from ..voices.memory import HELD, RESTING, STRUCK, UNHEARD, held, pitch_of
from ..voices.steering import Steering
from .layers import CONTEXTS, Slot, context_of, layer_model, structure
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
_OUT_OF_CHORD = 1e-6  # the weight of a note outside a given chord
_TRIES = 100  # at drawing a piece that ends, and is long enough
_MAX_SYMBOLS = 800
_SHORTEST_PIECE = 32  # steps
# A note takes the octave nearest to a mean of the last pitch and the two ends of its range.
_LAST_PITCH_SHARE = 0.7
_RANGE_END_SHARE = 0.15
_Filters = dict[str, Filter]


class _Ready(NamedTuple):
    chain: Chain
    agrees: np.ndarray  # (inputs, symbols): how well each input suits each symbol

    @classmethod
    def of(
        cls,
        layers: dict[str, Counts],
        network: Network,
        layer: Layer,
        context: str,
    ) -> _Ready:
        slot = Slot.of(network, layer, context)
        together = layers[str(slot)].tables(structure(slot)).emission.sum(axis=1) + 1e-3
        chain = layer_model(layers[str(slot)], slot, network.smoothing).chain
        single = Chain(*(table.astype(np.float32) for table in chain))
        return cls(single, together / together.sum(axis=1)[:, None])


class ThesisBand:
    """Draws a whole piece with backward messages where it can, or else filters step by step."""

    def __init__(self, layers: dict[str, Counts], network: Network) -> None:
        self.network = network
        self.voices = network.voices
        # All are made ready here, since that takes too long to do between two notes.
        self._contexts = {
            context: {n.name: _Ready.of(layers, network, n, context) for n in network.layers}
            for context in CONTEXTS
            if all(str(Slot.of(network, layer, context)) in layers for layer in network.layers)
        }
        if not self._contexts:
            raise RipienoError(f"this style has no layers for {network.name}: train it with --network")
        self._choose_context(Key(), Metre())
        self.reset()

    def reset(self) -> None:
        self._piece: dict[Cue, Tokens] = {}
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
        self._choose_context(cues[0].key or Key(), cues[0].metre)
        filters = {name: Filter(layer.chain) for name, layer in self._layers.items()}
        self._state = self._earlier = (filters, self._state[1])
        self._piece = {}
        if cues[0].phrase:
            try:
                self._piece = dict(zip(cues, self._compose(cues, steering, rng)))
            except Impossible:
                return  # the filters, which back off, will play it

    def _allowed(self, part: str, cue: Cue) -> np.ndarray:
        """A weight for each symbol: the given one alone, or those that suit the given voices."""
        key = cue.key or Key()
        allowed = _NOTES
        if (token := cue.given[VOICES.index(part)]) != UNHEARD:
            return _ONLY[_symbol(token, key)]
        if chord := cue.given_chord:
            tones = 1 << chord.bass if part == "bass" else chord.mask
            in_chord = (tones >> (DEGREE + key.tonic) % 12 & 1) & (DEGREE != NO_DEGREE)
            allowed = allowed * np.where(in_chord, 1, _OUT_OF_CHORD)
        for layer in self._counted():
            for source, voice in zip(layer.hears, layer.plays):
                token = cue.given[VOICES.index(voice)]
                if source == part and token != UNHEARD:
                    allowed = allowed * self._layers[layer.name].agrees[:, _symbol(token, key)]
        return allowed

    def _counted(self) -> list[Layer]:
        return [layer for layer in self.network.layers[1:] if layer.table == "counts"]

    def _compose(
        self,
        cues: Sequence[Cue],
        steering: Steering,
        rng: np.random.Generator,
    ) -> list[Tokens]:
        rate = self.network.rate
        samples = [cue for cue in cues if cue.place % rate == 0]
        lengths = [len(list(run)) for _, run in groupby(samples, lambda cue: cue.phrase)]
        metre = bracketed([beat_symbol(cue.place, rate) for cue in samples], lengths)
        parts = {"metre": metre}
        notes = metre >= len(MARKS)
        for layer in self._counted():
            marks = interleaved([metre] * len(layer.plays))
            allowed = _ONLY[marks]
            inside = marks >= len(MARKS)
            allowed[inside] = np.reshape(
                [self._allowed(p, cue) for cue in samples for p in layer.plays], (-1, len(_ONLY))
            )
            inputs = interleaved([parts[part] for part in layer.hears])
            drawn = sample_given(self._layers[layer.name].chain, inputs, allowed, rng)[inside]
            for n, part in enumerate(layer.plays):
                parts[part] = metre.copy()
                parts[part][notes] = drawn[n :: len(layer.plays)]
        columns = iter(zip(*(line[notes].tolist() for line in parts.values())))
        tokens = self._state[1]
        out = []
        for cue in cues:
            symbols = dict(zip(parts, next(columns))) if cue.place % rate == 0 else {}
            tokens = self._tokens(symbols, tokens, cue, steering)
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
                if line[t] < HELD or line[following] < STRUCK:
                    continue
                pitch = pitch_of(line[[t]])
                joins = between(pitch, pitch_of(line[[following]]), cue.key or Key())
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
                first = low + (int(DEGREE[symbols[name]]) + (cue.key or Key()).tonic - low) % 12
                near = (low + high) / 2
                if last >= HELD:
                    near = _LAST_PITCH_SHARE * pitch_of(last) + _RANGE_END_SHARE * (low + high)
                pitch = min(range(first, max(high, first) + 1, 12), key=lambda p: abs(p - near))
                tied = symbols[name] >= FIRST_HELD and held(last) == pitch + HELD
                tokens.append(pitch + (HELD if tied else STRUCK))
        return tuple(tokens)

    def _filtered(self, cue: Cue, rng: np.random.Generator) -> tuple[_Filters, dict[str, int]]:
        if not self._state[0]:
            self.begin([cue._replace(phrase=None)], Steering(), rng)
        filters = {name: copy(each) for name, each in self._state[0].items()}
        opens = cue.phrase is not None and cue.step == cue.phrase.start
        if (
            cue.place % self.network.rate
            and not opens
            and all(token < STRUCK or token == UNHEARD for token in cue.given)
        ):
            return filters, {}
        symbols = {"metre": beat_symbol(cue.place, self.network.rate)}
        for layer in self._counted():
            each = filters[layer.name]
            for mark in [OPEN] if each.belief is None else [CLOSE, OPEN] * opens:
                each.step(mark, _ONLY[mark], rng)
            for source, part in zip(layer.hears, layer.plays):
                symbols[part] = each.step(symbols[source], self._allowed(part, cue), rng)
        return filters, symbols

    def propose(
        self,
        cues: Sequence[Cue],
        steering: Steering,
        rng: np.random.Generator,
    ) -> list[Tokens]:
        cue = cues[0]
        if cue in self._piece:
            return [self._piece[cue]]
        return [self._tokens(self._filtered(cue, rng)[1], self._state[1], cue, steering)]

    def replies(
        self, cue: Cue, options: Sequence[Tokens], steering: Steering, rng: np.random.Generator
    ) -> list[Tokens]:
        seed = rng.integers(2**32)
        cues = [cue._replace(given=given) for given in options]
        return [self.propose([each], steering, np.random.default_rng(seed))[0] for each in cues]

    def commit(self, cue: Cue, tokens: Tokens) -> None:
        filters, _ = self._filtered(cue._replace(given=tokens), np.random.default_rng(0))
        self._earlier = self._state
        self._state = (filters, tokens)

    def undo(self) -> None:
        self._state = self._earlier


def _symbol(token: int, key: Key) -> int:
    return pitch_symbol(REST if token < HELD else pitch_of(token), token >= STRUCK, key)
