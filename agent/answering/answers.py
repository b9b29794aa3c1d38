"""Choosing the answer to a call, and remembering what the player has said."""

from collections import deque
from collections.abc import Sequence
from itertools import accumulate
from random import Random

import numpy as np

from ...art.motifs import MotifLayer, Shape
from ...music.analysis.measures import motifs
from .call import Call
from .figures import OCTAVE, Figure, ScaleNote, length_of, moves_of, onsets_of
from .variations import Variations

MAX_MOTIFS = 512
_VARIATIONS = 32  # that are tried. Their depths are the same at every novelty, so the reward alone follows that
_SLOTS = 48
_ROOM = 1.25  # times the call's length that the layer looks at, so that it hears an extension
_NEAR = 0.06  # the change that it likes best at novelty 0
_FAR = 0.48
_AWKWARD = 0.06  # reward that is given up for each unit of awkwardness
_OPENING = 5  # notes of a call that are remembered
_OPENINGS = 64
_LONG_AGO = 60.0  # seconds
_LATELY = 64  # motifs, which take about as long to play
_RECALL = (0.12, 0.35)  # the chance of bringing something back, at novelty 0 and 1
_ROOM_TO_RECALL = 8  # notes in a call


class Answers:
    def __init__(self) -> None:
        self.motifs: deque[tuple[int, ...]] = deque(maxlen=MAX_MOTIFS)  # three intervals each
        self._openings: deque[tuple[float, Figure]] = deque(maxlen=_OPENINGS)  # with when each was played
        self._layer = MotifLayer(_SLOTS, _NEAR, _FAR)

    def learn(self, pitches: Sequence[int]) -> None:
        self.motifs.extend(motif for motif in motifs(pitches, 3) if max(map(abs, motif)) <= 12)

    def reply(self, call: Call, novelty: float, rng: Random) -> Figure:
        """It is never the call again, in any key."""
        theme = _shape(call.notes, call)
        self._layer.learn(theme)
        variations = Variations(call, rng, self._recall(call, novelty, rng))
        made = [variations.make((n + 0.5) / _VARIATIONS) for n in range(_VARIATIONS)]
        options = [(notes, each) for notes in made if (each := _shape(notes, call)).moves != theme.moves]
        if not options:
            longer = variations.with_a_note_more()
            options = [(longer, _shape(longer, call))]
        rewards = self._layer.rewards(theme, [each for _, each in options], novelty)
        costs = np.array([variations.awkwardness(notes) for notes, _ in options])
        answer, chosen = options[int((rewards - _AWKWARD * costs).argmax())]
        self._layer.learn(chosen)
        self.learn(call.scale.pitches(call.notes))
        if len(call.notes) >= _OPENING:
            self._openings.append((call.began, call.notes[:_OPENING]))
        return answer

    def _recall(self, call: Call, novelty: float, rng: Random) -> Figure | None:
        """Sometimes: how a call began long ago, or else a motif from before the conversation, which has no rhythm."""
        if len(call.notes) < _ROOM_TO_RECALL or rng.random() > np.interp(novelty, (0, 1), _RECALL):
            return None
        if openings := [notes for time, notes in self._openings if call.began - time > _LONG_AGO]:
            return rng.choice(openings)
        if len(self.motifs) <= _LATELY:
            return None
        motif = self.motifs[rng.randrange(len(self.motifs) - _LATELY)]
        return [ScaleNote(round(height * OCTAVE / 12), 1, 1, 0) for height in accumulate(motif, initial=0)]


def _shape(notes: Figure, call: Call) -> Shape:
    """Time is counted in the call's notes, so that a long one weighs no more than a short one."""
    count = len(call.notes)
    known = onsets_of(call.notes)
    usual = length_of(call.notes) / count
    places = np.interp(onsets_of(notes), [*known, known[-1] + count * usual], [*range(count), 2 * count - 1])
    moves = moves_of(call.scale.pitches(notes))
    return Shape([*moves, 0], (np.append(places, places[-1] + 1) / (_ROOM * count)).tolist())  # and where it stops
