"""The player's last few notes, as a duet takes them up: the same, bent, upside down or backwards."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ...art.motifs import MotifLayer, Shape
from ...music.grid import step_of
from .backing import Situation
from .melody import Melody
from .motif import Motif
from .scales import scale_of

_NOTES = 5
_FEWEST = 4
_LATELY = 8  # notes, among which it is found
_SLOTS = 10
_NEAR = 0.02  # the change that the layer likes best at novelty 0
_FAR = 0.55
_WHIM = 0.05  # of reward, so that forms which are liked alike take turns
_LONGEST_GAP = 2  # beats, after which a note belongs to another motif


class TakeUps:
    def __init__(self, melody: Melody, random: Callable[[], float]) -> None:
        self._melody = melody
        self._random = random
        self.forget()

    def forget(self) -> None:
        self._layer = MotifLayer(_SLOTS, _NEAR, _FAR)

    def choose(self, now: Situation, novelty: float) -> Motif | None:
        """The form of the tune's last motif that has most reward. None if there is no motif to take up."""
        theme = self._last_motif(now)
        if theme is None:
            return None
        forms = _forms(theme)
        self._layer.learn(_shape(theme))
        rewards = self._layer.rewards(_shape(theme), [_shape(form) for form in forms], novelty)
        return forms[int(np.argmax([reward + _WHIM * self._random() for reward in rewards]))]

    def _last_motif(self, now: Situation) -> Motif | None:
        """One that began a whole number of beats ago, if there is one, so that it keeps its accents."""
        beat = now.moment.metre.beat
        notes = list(self._melody.notes)[-_LATELY:]
        starts = range(max(len(notes) - _NOTES, 0), -1, -1)
        ago = [step_of(now.moment.position - note.position) for note in notes]
        start = next((n for n in starts if notes and ago[n] % beat == 0), starts[0])
        notes = notes[start : start + _NOTES]
        gaps = [step_of(after.position - before.position) for before, after in pairwise(notes)]
        while gaps and not 0 < min(gaps) <= max(gaps) <= _LONGEST_GAP * beat:
            del notes[0], gaps[0]
        if len(notes) < _FEWEST:
            return None
        onsets = tuple(step_of(note.position - notes[0].position) for note in notes)
        motif = Motif(onsets, (), onsets[-1] + min(gaps))
        for before, after in pairwise(notes):
            motif = motif.with_move(before.pitch, after.pitch, scale_of(now.chord, now.key))
        return motif if any(motif.degrees) else None


def _forms(theme: Motif) -> list[Motif]:
    """All keep its rhythm, by which it is known."""
    moves = theme.degrees
    turned = theme.inverted().degrees
    forms = [moves, moves[::-1], turned[::-1], *(moves[:kept] + turned[kept:] for kept in range(len(moves)))]
    return [theme._replace(degrees=form) for form in dict.fromkeys(forms)]


def _shape(motif: Motif) -> Shape:
    return Shape(motif.degrees, [onset / motif.steps for onset in motif.onsets])
