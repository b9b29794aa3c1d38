"""The inputs and outputs of a voice layer.

Pitches are seen only relative to the voice's own last pitch, so one network serves every voice and key.
Each input is a register less another register, looked up in a table to give one row of weights.
"""

from collections.abc import Callable

import numpy as np

from .memory import COLUMN, HELD, LAGS, RESTING

REACH = 24
# After the classes that strike a note REACH below to REACH above.
HOLD = 2 * REACH + 1
STOP = 2 * REACH + 2
CLASSES = STOP + 1
LEAP = np.array([*range(-REACH, REACH + 1), 0, 0])
COLOURS = 36

_VALUES = np.arange(-1024, 1152)  # every difference of two registers
_KIND, _INTERVAL = np.divmod(_VALUES + 128, HELD)
_KIND = np.clip(_KIND, 0, 4)
_INTERVAL = _INTERVAL - 128
_SOUNDS = (_KIND == 1) | (_KIND == 2)
_APART = np.where(_KIND == 0, 0, 1)  # a rest, or a voice not yet heard

# The ways to read a difference. Each gives a slot for every value.
_CLASS = np.where(_SOUNDS, 2 + _INTERVAL % 12, _APART)
_STRUCK_CLASS = np.where(_SOUNDS, 2 + _INTERVAL % 12 + 12 * (_KIND - 1), _APART)
_DISTANCE = np.where(_SOUNDS, 2 + np.clip(_INTERVAL, -28, 28) + 28, _APART)
_MOVE = np.where(_SOUNDS, np.where(_KIND == 1, 2, 3 + np.clip(_INTERVAL, -7, 7) + 7), _APART)
_DEGREE = np.where(_KIND > 0, 1 + _INTERVAL % 12 + 12 * (_KIND - 1), 0)
_OUTCOME = np.where(_SOUNDS, np.clip(_INTERVAL, -REACH, REACH) + REACH, STOP)
_OUTCOME[(_KIND == 1) & (_INTERVAL == 0)] = HOLD
_SAME = (_VALUES == 0).astype(int)


def _step(limit: int) -> np.ndarray:
    return np.clip(_VALUES, -limit, limit) + limit


def _count(limit: int) -> np.ndarray:
    return np.clip(_VALUES, 0, limit)


def _bins(*edges: int) -> np.ndarray:
    return np.digitize(_VALUES, edges)


_LENGTH = _bins(2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 17)
_RUN = _bins(4, 7, 10, 14, 19, 25, 33, 45, 64, 90)
_Pair = Callable[[int], tuple[np.ndarray, np.ndarray]]


class Inputs:
    """A list of inputs, each a pair of registers for each voice and a way to read their difference."""

    def __init__(self, first: int, inputs: list[tuple[np.ndarray, _Pair, bool]]) -> None:
        pairs = np.array([[pair(voice) for _, pair, _ in inputs] for voice in range(4)])
        # (4, inputs).
        self.plus = pairs[..., 0]
        self.minus = pairs[..., 1]
        tables = []
        self.base = np.zeros_like(self.plus)
        self.end = first
        for i, (slots, _, by_voice) in enumerate(inputs):
            for voice in range(4):
                if by_voice or voice == 0:
                    tables.append(self.end + slots)
                    self.end += int(slots.max()) + 1
                self.base[voice, i] = (len(tables) - 1) * len(_VALUES) - _VALUES[0]
        self.table = np.concatenate(tables).astype(np.int16)

    def of(self, registers: np.ndarray, voice: int | np.ndarray) -> np.ndarray:
        """Rows of weights, (rows, inputs) for one voice or (rows, voices, inputs) for several."""
        difference = registers.take(self.plus[voice], 1) - registers.take(self.minus[voice], 1)
        return self.table.take(difference + self.base[voice])

    def each(self, registers: np.ndarray, voices: np.ndarray) -> np.ndarray:
        """The same, with a voice for each row."""
        rows = np.arange(len(voices))[:, None]
        return self.table[registers[rows, self.plus[voices]] - registers[rows, self.minus[voices]] + self.base[voices]]


def _inputs() -> tuple[Inputs, Inputs, Inputs]:
    c = COLUMN
    zero = c["zero"]
    notes = c["notes"]
    last = c["notes"][0]

    def heard(slots: np.ndarray, column: np.ndarray) -> tuple[np.ndarray, _Pair, bool]:
        return slots, lambda v: (column, last[v]), False

    def plain(slots: np.ndarray, a: np.ndarray, b: np.ndarray = zero) -> tuple[np.ndarray, _Pair, bool]:
        return slots, lambda v: (a, b), False

    def own(slots: np.ndarray, a: np.ndarray, b: np.ndarray | None = None) -> tuple[np.ndarray, _Pair, bool]:
        return slots, lambda v: (a[v], zero if b is None else b[v]), False

    matched = (np.diag(c["echo"]), c["echo"][0], c["echo"][4], c["echo"][5])
    echoes = [own(_OUTCOME, echo, last) for echo in matched]
    context = [
        *(heard(_CLASS, c["past"][lag, u]) for lag in range(len(LAGS)) for u in range(4)),
        *(heard(_DISTANCE, c["past"][0, u]) for u in range(4)),
        *(plain(_LENGTH, c["lengths"][0, u]) for u in range(4)),
        *(plain(_step(5), notes[0, u], notes[1, u]) for u in range(4)),
        *(own(_step(12), notes[0], notes[n]) for n in range(1, 5)),
        *(own(_LENGTH, c["lengths"][n]) for n in range(3)),
        (np.clip(_VALUES, 34, 84) // 2 - 17, lambda v: (last[v], zero), True),
        *echoes,
        own(_RUN, c["run"]),
        *(plain(_RUN, c["run"][m]) for m in (0, 4, 5)),
        plain(_count(40), c["place"]),
        (_count(3), lambda v: (c["pulse"], zero), True),
        heard(_DEGREE, c["key"]),
        heard(_DEGREE, c["cadence"]),
        plain(_bins(*range(1, 19), 20, 22, 26, 30, 34, 42), c["approach"]),
        plain(_bins(1, 2, 3, 6, 10), c["linger"]),
        plain(_bins(1, 2, 4, 6, 10, 14, 18), c["since"]),
        plain(_count(3), c["closing"]),
        plain(_count(4), c["lead"]),
        *(heard(_STRUCK_CLASS, column) for column in c["ahead"]),
    ]
    chord = [
        *(heard(slots, c["now"][u]) for slots in (_STRUCK_CLASS, _DISTANCE) for u in range(4)),
        *(plain(_MOVE, c["now"][u], last[u]) for u in range(4)),
        *(plain(_SAME, c["now"][u], c["echo"][m, u]) for m in (4, 5) for u in range(4)),
    ]
    before = Inputs(0, context)
    return before, Inputs(before.end, chord), Inputs(0, echoes)


# CONTEXT is fixed before a step begins; CHORD changes as each voice is chosen.
CONTEXT, CHORD, ECHO = _inputs()
WIDTH = CHORD.end
POINTERS = ECHO.plus.shape[1]
ECHO.table %= CLASSES  # so that it gives the class that each earlier match points to
_TURNS = (np.arange(128)[:, None] + np.arange(12)) % 12
_TURNS = (_TURNS[:, None, :] + 12 * np.arange(3)[:, None]).reshape(128, COLOURS)


def chromas(chroma: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The fading histograms (rows, 3, 12), turned to start at the pitches `last` (rows, voices)."""
    return chroma.take(_TURNS[last] + COLOURS * np.arange(len(chroma))[:, None, None])


def outcome(token: np.ndarray, last: np.ndarray, before: np.ndarray) -> np.ndarray:
    """The class that leads to `token`. Going on resting is a hold."""
    return np.where((token == RESTING) & (before == RESTING), HOLD, _OUTCOME[token - last - _VALUES[0]])
