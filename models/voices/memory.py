"""What the voice layers remember of the music so far, for many alternative histories at once.

A voice's state at a step is a token: `pitch + 256 * kind`. Everything that a layer may look at stands in a
row of integer registers, so that each input is the difference of two registers (see `features.py`).
"""

from dataclasses import dataclass

import numpy as np

from ...music import REST, Grid

SILENT = 0
HELD = 256
STRUCK = 512
UNKNOWN = 768
_PITCH_BITS = HELD - 1
RESTING = SILENT + 64
UNHEARD = UNKNOWN + 64
LAGS = (1, 2, 4, 6, 8, 12, 16)
MATCHERS = 6  # each voice alone; all four exactly; all four loosely
CENTRES = (70, 65, 59, 50)
_ECHOES = np.arange(4, 513, 4)  # how far back a repeat is looked for, in steps
_PREFER = (_ECHOES % 8 == 0) * 0.3 + (_ECHOES % 16 == 0) * 0.3 - _ECHOES * 1e-4
_FADE = np.array([0.8, 0.95, 0.993], np.float32)[:, None]
_LAGS = np.array(LAGS) - 1


def _layout(**shapes: tuple[int, ...]) -> tuple[dict[str, np.ndarray], dict[str, slice], int]:
    columns = {}
    spans = {}
    at = 0
    for name, shape in shapes.items():
        size = int(np.prod(shape))
        columns[name] = np.arange(at, at + size).reshape(shape)
        spans[name] = slice(at, at + size)
        at += size
    return columns, spans, at


COLUMN, SPAN, REGISTERS = _layout(
    zero=(),
    now=(4,),  # tokens already chosen at this step
    notes=(5, 4),  # each voice's last five pitches, newest first
    lengths=(3, 4),  # and how long the last three have lasted
    past=(len(LAGS), 4),
    echo=(MATCHERS, 4),  # what followed the best earlier match
    run=(MATCHERS,),  # and how good that match is
    # The cue, from the layers above. In each, 0 means "not known".
    place=(),  # in the bar
    pulse=(),  # in the beat
    key=(),
    cadence=(),
    approach=(),  # steps until the cadence chord
    linger=(),  # steps left of it
    since=(),  # steps since the phrase began
    closing=(),  # which phrase this is
    lead=(),  # the given voice whose next notes are known
    ahead=(4,),  # its tokens 1, 2, 4 and 8 steps from now
)
CUE = slice(SPAN["place"].start, REGISTERS)
NOW = SPAN["now"]
LAST = slice(SPAN["notes"].start, SPAN["notes"].start + 4)
BEFORE = slice(SPAN["past"].start, SPAN["past"].start + 4)


def tokens_of(grid: Grid) -> np.ndarray:
    """(steps, 4)"""
    return np.where(grid.pitch == REST, RESTING, grid.pitch + np.where(grid.onset, STRUCK, HELD))


def pitch_of[Token: (int, np.ndarray)](token: Token) -> Token:
    """Of one token, or of an array of them."""
    return token & _PITCH_BITS


def held(token: int) -> int:
    """The token that carries this one on."""
    return token if token < STRUCK else token - (STRUCK - HELD)


@dataclass(frozen=True)
class Memory:
    """Never changed in place, so keeping an old one is all it takes to undo a step."""

    registers: np.ndarray  # (rows, REGISTERS)
    past: np.ndarray  # (rows, 512, 4) tokens, newest first
    runs: np.ndarray  # (rows, MATCHERS, echoes)
    chroma: np.ndarray  # (rows, 3, 12): pitch classes heard, fading at three speeds

    @classmethod
    def blank(cls, rows: int = 1) -> Memory:
        registers = np.zeros((rows, REGISTERS), np.intp)
        registers[:, NOW] = UNHEARD
        registers[:, SPAN["notes"]] = CENTRES * 5
        registers[:, SPAN["past"]] = registers[:, SPAN["echo"]] = RESTING
        return cls(
            registers,
            np.full((rows, _ECHOES[-1], 4), RESTING, np.int16),
            np.zeros((rows, MATCHERS, len(_ECHOES)), np.float32),
            np.zeros((rows, len(_FADE), 12), np.float32),
        )

    def rows(self, which: np.ndarray) -> Memory:
        return Memory(self.registers[which], self.past[which], self.runs[which], self.chroma[which])

    def fresh(self) -> Memory:
        """For a new piece: the voices stay where they are, and all else is forgotten."""
        memory = Memory.blank(len(self.registers))
        memory.registers[:, SPAN["notes"]] = np.tile(self.registers[:, LAST], 5)
        return memory

    def recent(self) -> Memory:
        """For a new strain: only the last bar is kept, so there is no earlier tune to fall back into."""
        past = self.past.copy()
        past[:, LAGS[-1] :] = RESTING
        return Memory(self.registers, past, np.zeros_like(self.runs), self.chroma)

    def after(self, now: np.ndarray) -> Memory:
        """One step on, given each row's tokens (rows, 4)."""
        rows = len(now)
        registers = self.registers.copy()
        struck = now >= STRUCK
        notes = registers[:, SPAN["notes"]].reshape(rows, 5, 4)
        lengths = registers[:, SPAN["lengths"]].reshape(rows, 3, 4)
        if struck.any():
            moved = struck[:, None]
            np.copyto(notes[:, 1:], notes[:, :-1], where=moved)
            np.copyto(notes[:, 0], now - STRUCK, where=struck)
            np.copyto(lengths[:, 1:], lengths[:, :-1], where=moved)
            lengths[:, 0] *= ~struck
        np.minimum(lengths[:, 0] + 1, 100, out=lengths[:, 0])

        same = self.past[:, 3::4].transpose(0, 2, 1).copy() == now[:, :, None].astype(np.int16)
        runs = np.empty_like(self.runs)
        gain = (1 + 2 * struck[:, :, None]).astype(np.float32)
        np.multiply(self.runs[:, :4] + gain, same, out=runs[:, :4])
        agreed = (same * gain).sum(axis=1) / 4
        runs[:, 4] = (self.runs[:, 4] + agreed) * same.all(axis=1)
        runs[:, 5] = self.runs[:, 5] * 0.93 + agreed
        past = np.concatenate([now[:, None].astype(np.int16), self.past[:, :-1]], axis=1)
        best = (runs + _PREFER).argmax(axis=2)
        each = np.arange(rows)[:, None]
        registers[:, SPAN["echo"]] = past[each, best * 4 + 3].reshape(rows, -1)
        registers[:, SPAN["run"]] = np.minimum(runs.max(axis=2), 100)
        registers[:, SPAN["past"]] = past.take(_LAGS, 1).reshape(rows, -1)
        chroma = self.chroma * _FADE + (1 - _FADE) * _CLASSES.take(now, 0).sum(axis=1)[:, None]
        return Memory(registers, past, runs, chroma)


_TOKENS = np.arange(UNKNOWN)
_CLASSES = (np.eye(12)[pitch_of(_TOKENS) % 12] * (_TOKENS >= HELD)[:, None]).astype(np.float32)
