"""Answering a phrase with a variation of it, drawing on the player's own motifs."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from ...music import STEPS, Grid, Key, Metre, Note, Score
from ...music.analysis.measures import motifs
from .cadences import cadence_under
from .piece import Phrase, Piece

MAX_MOTIFS = 512


def _in_key(pitch: int, key: Key, tones: Sequence[int] | None = None, avoid: int | None = None) -> int:
    near = (p for p in range(pitch - 12, pitch + 13) if p % 12 in (tones or key.scale) and p != avoid)
    return min(near, key=lambda p: abs(p - pitch))


class Answers:
    def __init__(self) -> None:
        self.motifs: deque[tuple[int, ...]] = deque(maxlen=MAX_MOTIFS)  # three intervals each

    def learn(self, pitches: Sequence[int]) -> None:
        self.motifs.extend(motif for motif in motifs(pitches, 3) if max(map(abs, motif)) <= 12)

    def vary(self, call: Sequence[int], key: Key, rng: np.random.Generator) -> list[int]:
        """The call's opening, perhaps on another degree, and a new way to the close."""
        kept = min(max(4, round(len(call) * 0.55) + 1), len(call))
        length = max(len(call), kept + 1)
        head = list(call[:kept])
        strays = sum(p % 12 not in key.scale for p in head)
        shifts = [s for s in (0, 5, 7, -5, -7, 2, -2) if sum((p + s) % 12 not in key.scale for p in head) <= strays]
        shift = shifts[rng.integers(len(shifts))]
        answer = [p + shift for p in head]
        rest = [b - a for a, b in zip(call[kept - 1 :], call[kept:])]
        centre = sum(call) / len(call)
        while len(answer) < length - 1:
            # The call's own ending upside down, or something that the player has played: whichever stays near.
            options = [tuple(-move for move in rest[len(answer) - kept :][:3])]
            options += [self.motifs[i] for i in rng.integers(len(self.motifs), size=2)] if self.motifs else []
            for move in min(options, key=lambda motif: abs(answer[-1] + sum(motif) - centre)):
                answer.append(_in_key(answer[-1] + move, key))
        answer = answer[: length - 1]
        before = answer[-1]
        # The last note is at home, and never makes the answer the call again, in any key.
        same = [p - shift for p in answer] == list(call[:-1])
        near_tonic = abs(_in_key(before, key, [key.tonic]) - before) <= 5 and not same
        tones = [key.tonic] if near_tonic else key.scale[0:5:2]
        return [*answer, _in_key(before, key, tones, call[-1] + shift if same else None)]

    def reply(
        self, call: Sequence[tuple[int, int]], key: Key, metre: Metre, place: int, rng: np.random.Generator
    ) -> Piece:
        """`call` is each note's pitch and step. The answer keeps its rhythm."""
        pitches = [pitch for pitch, _ in call]
        answer = self.vary(pitches, key, rng)
        self.learn(pitches)
        octaves = round((69 - sum(answer) / len(answer)) / 12)
        lengths = [min(max(b[1] - a[1], 1), 16) for a, b in zip(call, call[1:])]
        lengths += [metre.beat] * (len(answer) - len(call)) + [2 * metre.beat]
        line = []
        start = place % metre.bar / STEPS
        for pitch, steps in zip(answer, lengths):
            line.append(Note(min(max(pitch + 12 * octaves, 36), 108), start, steps / STEPS))
            start = line[-1].end
        score = Score({"soprano": tuple(line)}, key, metre)
        phrase = Phrase(score.start, line[-1].start, score.end, final=True)
        return Piece(score, score.start, (phrase._replace(cadence=cadence_under(key, Grid.of(score), phrase)),))
