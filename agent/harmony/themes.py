"""Tunes that have been played alone, kept so that they can come back."""

from collections import deque
from dataclasses import replace

import numpy as np

from ...music import STEPS, Key, Metre, Note
from ..values import Tone
from .piece import Piece, Scene

_KEPT = 4
_OLDER = 0.2  # the chance that a theme from an earlier arc returns in place of the latest


class Themes:
    def __init__(self) -> None:
        self._kept: deque[Piece] = deque(maxlen=_KEPT)
        self._notes: list[Note] = []

    def hear(self, piece: Piece, at: float, tone: Tone | None) -> None:
        """Each step of the top voice. Only a piece that is heard to its end is kept."""
        step = 1 / STEPS
        notes = self._notes
        if at == piece.start:
            notes.clear()
        if tone and (tone.struck or not notes):
            notes.append(Note(tone.pitch, at, step))
        elif tone:
            notes[-1] = notes[-1]._replace(duration=at + step - notes[-1].start)
        if at + step == piece.end and notes:
            score = replace(piece.score, voices={"soprano": tuple(notes)}, chords=())
            self._kept.append(replace(piece, score=score, returns=(), rests=(), implied=(), scene=Scene()))

    def recall(self, key: Key | None, metre: Metre, span: tuple[int, int], rng: np.random.Generator) -> Piece | None:
        """One in this metre and range, and in the key if one is needed. It will be harmonised anew."""
        fitting = [
            piece
            for piece in self._kept
            if piece.score.metre == metre
            and key in (None, piece.score.key)
            and all(span[0] <= note.pitch <= span[1] for note in piece.score.melody)
        ]
        if not fitting:
            return None
        return fitting[rng.integers(len(fitting))] if rng.random() < _OLDER else fitting[-1]
