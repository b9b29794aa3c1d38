"""Writing down what the agent plays."""

from collections.abc import Iterable

from ...music import STEPS, VOICES, Note
from ..agent import Agent
from ..events import NoteOut, Out


def play_out(agent: Agent) -> list[Out]:
    """To the end of its piece, on a virtual clock."""
    out: list[Out] = []
    while agent.soloist.piece:
        out += agent.advance(agent.due())
    return out + agent.release()


def lines_of(out: Iterable[Out], first: float) -> dict[str, tuple[Note, ...]]:
    """The agent's notes, written down with its step 0 at `first` crotchets."""
    lines: dict[int, list[Note]] = {}
    for note in out:
        if isinstance(note, NoteOut):
            line = lines.setdefault(note.voice, [])
            at = first + note.position / STEPS
            at = max(at, line[-1].end) if line else at  # a reply that was put off never goes back in time
            if note.velocity:
                line.append(Note(note.pitch, at, 0, note.velocity))
            else:
                line[-1] = line[-1]._replace(duration=at - line[-1].start)
    return {VOICES[v]: kept for v in sorted(lines) if (kept := tuple(n for n in lines[v] if n.duration > 0))}
