"""A score as arrays with a row for each sixteenth."""

from dataclasses import dataclass

import numpy as np

from .score import VOICES, Note, Score
from .theory.metre import STEPS, Metre

REST = -1


def step_of(crotchets: float) -> int:
    return int(crotchets * STEPS + 0.5)


@dataclass(frozen=True)
class Grid:
    pitch: np.ndarray  # (steps, 4); REST where a voice is silent or absent
    onset: np.ndarray  # (steps, 4); True where a note is struck
    place: np.ndarray  # (steps,); steps since the bar line
    metres: list[Metre]  # one for each step
    first: int = 0  # the step of the score at which row 0 stands

    def __len__(self) -> int:
        return len(self.pitch)

    @property
    def beats(self) -> np.ndarray:
        """The rows on which a beat falls."""
        return np.flatnonzero(self.place % np.array([m.beat for m in self.metres], int) == 0)

    @classmethod
    def of(cls, score: Score, *, legato: int = 0, span: tuple[float, float] | None = None) -> Grid:
        """From the first note to the last, or over a wider `span`. Gaps of up to `legato` steps are articulation."""
        first, last = map(step_of, span or (score.start, score.end))
        steps = max(last, first + 1)
        pitch = np.full((steps, 4), REST, np.int16)
        onset = np.zeros((steps, 4), bool)
        for name, line in score.voices.items():
            voice = VOICES.index(name)
            starts = [min(step_of(n.start), steps - 1) for n in line]
            for note, start, following in zip(line, starts, [*starts[1:], steps]):
                end = max(step_of(note.end), start + 1)
                if onset[start, voice] and end == start + 1:
                    continue  # of several quick notes in one step, the first speaks for it
                until = max(end, following) if following - end <= legato else end
                pitch[start:until, voice] = note.pitch
                onset[start, voice] = True
        place = np.zeros(steps, int)
        metres = [score.metre] * steps
        for start, end, metre in score.bars(span and span[1]):
            a = step_of(start)
            b = min(step_of(end), steps)
            place[a:b] = np.arange(b - a)
            metres[a:b] = [metre] * (b - a)
        return cls(pitch[first:], onset[first:], place[first:], metres[first:], first)

    @classmethod
    def of_pitches(cls, pitch: np.ndarray) -> Grid:
        """From bare pitches in 4/4, where a repeated pitch is a held one."""
        onset = (np.diff(pitch, axis=0, prepend=REST) != 0) & (pitch != REST)
        return cls(pitch, onset, np.arange(len(pitch)) % 16, [Metre()] * len(pitch))

    def line(self, voice: int) -> tuple[Note, ...]:
        pitch = self.pitch[:, voice]
        edges = np.flatnonzero(self.onset[:, voice] | (np.diff(pitch, prepend=REST) != 0)).tolist()
        return tuple(
            Note(int(pitch[a]), (a + self.first) / STEPS, (b - a) / STEPS)
            for a, b in zip(edges, [*edges[1:], len(pitch)])
            if pitch[a] != REST
        )
