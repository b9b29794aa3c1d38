"""The agent on a virtual clock, writing scores."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import median

from ..models import Network, Style
from ..models.voices.cues import cues_of, phrases_of
from ..models.voices.memory import CENTRES, RESTING, held, tokens_of
from ..models.voices.steering import RANGES
from ..music import STEPS, VOICES, Chord, Grid, Key, Note, RipienoError, Score
from ..music.analysis.structure import find_chords
from ..music.grid import step_of
from ..music.score import TINY
from .agent import Agent
from .arranging import echoes_in, in_time_with, repeated, struck_at, tacet, with_final_cadence
from .composer import Piece, cadence_under, opening_under, under
from .events import Do, Event, Harmony, NoteOut, Out, Played, Set
from .listening.listener import into_range
from .performer import ranges_of

Chords = Sequence[tuple[float, Chord | None]]  # each from a time in crotchets until the next


def lines_of(out: Iterable[Out], first: float) -> dict[str, tuple[Note, ...]]:
    """The agent's notes, written down with its step 0 at `first` crotchets."""
    lines: dict[int, list[Note]] = {}
    for note in out:
        if isinstance(note, NoteOut):
            at, line = first + note.position / STEPS, lines.setdefault(note.voice, [])
            at = max(at, line[-1].end) if line else at  # a reply that was put off never goes back in time
            if note.velocity:
                line.append(Note(note.pitch, at, 0, note.velocity))
            else:
                line[-1] = line[-1]._replace(duration=at - line[-1].start)
    return {VOICES[v]: kept for v in sorted(lines) if (kept := tuple(n for n in lines[v] if n.duration > 0))}


def generate(style: Style | None = None, network: Network | None = None, /, **settings: object) -> Iterator[Score]:
    """New pieces, one after another, for as long as they are asked for."""
    agent = Agent(style, network, **settings | {"mode": "solo", "clock": "internal"})
    agent.hear(Do(0, "start"))
    while True:
        out = agent.advance(agent.due())
        assert agent.soloist.piece and agent.stand.key
        cues, key = agent.soloist.piece.cues, agent.stand.key.transposed(agent.settings["transpose"])
        first, skipped = (
            cues[0].place / STEPS,
            agent.pulse.count - len(agent.soloist.piece.played) + agent.soloist.resting,
        )
        while agent.soloist.piece:
            out += agent.advance(agent.due())
        out += agent.release()
        voices = lines_of(out, first - skipped / STEPS)
        if not voices:
            raise RipienoError("every voice is silenced, so there is nothing to write")
        ends = tuple(first + p.end / STEPS for p in dict.fromkeys(cue.phrase for cue in cues) if p)
        score = Score(
            voices, key, cues[0].metre, agent.settings["tempo"], ends, f"Improvisation in {key}", fermatas=ends
        )
        yield replace(score, chords=find_chords(score))


def harmonize(
    score: Score,
    style: Style | None = None,
    network: Network | None = None,
    /,
    *,
    chords: Chords = (),
    live: bool = False,
    **settings: object,
) -> Score:
    """The score's voices, unaltered, with the missing ones added. `live` never looks ahead.

    It plays over `chords`, or else over the score's own. The result has symbols for what it chose itself.
    """
    if not score.notes:
        raise RipienoError("there is no melody to harmonise")
    if len(score.voices) == len(VOICES):
        raise RipienoError("all four voices are given, so there is nothing to add")
    agent = Agent(style, network, **settings | {"mode": "accompany", "clock": "internal", "swing": 0, "transpose": 0})
    if agent.settings["key"] != "auto":
        score = replace(score, key=Key.parse(agent.settings["key"]), key_changes=())
    if chords or not any(chord for _, chord in score.chords):
        score = replace(score, chords=())
    added = (_live if live else _whole)(agent, score, chords or score.chords)
    added = {name: tacet(line, score) for name, line in added.items()}
    end = score.end
    voices = {
        name: tuple(n._replace(duration=min(n.end, end) - n.start) for n in line if n.start < end - TINY)
        for name, line in added.items()
    }
    voices |= score.voices
    score = replace(score, voices={name: voices[name] for name in VOICES if voices.get(name)})
    return replace(score, chords=score.chords or _symbols(score, chords))


def _symbols(score: Score, given: Chords) -> tuple[tuple[float, Chord | None], ...]:
    """The chords that were given, and where none was, those that the voices make."""
    given = sorted(given, key=lambda mark: mark[0])
    found = find_chords(score)
    times = [at for at, _ in found]
    symbols: list[tuple[float, Chord | None]] = []
    for (start, chord), end in zip([(0.0, None), *given], [*(at for at, _ in given), score.end]):
        if start < min(end, score.end):
            own = found[max(bisect_right(times, start) - 1, 0) : bisect_left(times, end)]
            symbols += [(start, chord)] if chord else [(max(at, start), each) for at, each in own]
    return tuple(symbols)


def _within_reach(score: Score) -> tuple[Score, int]:
    """The score as the layers should hear it, and how far that has raised the harmony.

    A line in a far octave is heard in its voice's own. A melody that then still lies low is heard higher,
    and the accompaniment comes down by as much, so as to stay under it.
    """
    voices, raised = {}, 0
    for name, line in score.voices.items():
        middle, centre = round(median(n.pitch for n in line)), CENTRES[VOICES.index(name)]
        near = (
            into_range(middle, centre - 14, centre + 8)
            if name == "soprano"
            else into_range(middle, centre - 8, centre + 8)
        )
        raised = min(max(centre - 5 - near, 0), 7) if list(score.voices) == ["soprano"] else 0
        voices[name] = tuple(n._replace(pitch=into_range(n.pitch + near - middle, 12, 115)) for n in line)
    return replace(score, voices=voices).transposed(raised), raised


def _whole(agent: Agent, score: Score, chords: Chords) -> dict[str, tuple[Note, ...]]:
    heard, raised = _within_reach(score)
    if ranges_of(agent.settings) != RANGES:  # ranges that were asked for stay where they are
        heard, raised = heard.transposed(-raised), 0
    score, agent.settings["transpose"] = heard, -raised
    chords = [(at, chord and chord.transposed(raised)) for at, chord in chords]
    grid = Grid.of(score, legato=2)
    lines = {voice: tokens_of(grid)[:, voice].tolist() for voice in map(VOICES.index, score.voices)}

    def key_at(step: int) -> Key:
        return score.key_at((grid.first + step) / STEPS)

    phrases = [
        replace(p, cadence=cadence_under(key_at(p.arrival), lines, p) if p.final or p.end - p.arrival >= 4 else None)
        for p in phrases_of(score, grid)
    ]
    for line in lines.values():  # the chord that ends a phrase is held through the rest that follows it
        for t in (t for p in phrases for t in range(p.arrival + 1, p.end)):
            if line[t] == RESTING and line[t - 1] != RESTING:
                line[t] = held(line[t - 1])
    cues = under([cue._replace(key=key_at(cue.step)) for cue in cues_of(grid, score.key, phrases)], lines)
    changes = [step_of(at) - grid.first for at, _ in chords]
    for (_, chord), start, end in zip(chords, changes, [*changes[1:], len(cues)]):
        cues[max(start, 0) : max(end, 0)] = [cue._replace(chord=chord) for cue in cues[max(start, 0) : max(end, 0)]]
        if (first := max(start, 0)) < min(end, len(cues)):
            cues[first] = cues[first]._replace(new_chord=chord is not None)
    echoes = echoes_in(score, grid, cues)
    cues[0] = cues[0]._replace(chord=cues[0].chord or opening_under(key_at(0), lines))
    piece = Piece(with_final_cadence(cues, echoes), silent=tuple(lines), heeded=agent.settings["novelty"] > 0)
    piece.repeats = {again + step: first + step for first, again, length in echoes for step in range(length)}
    agent.listener.loudness = median(n.velocity for n in score.notes)
    agent.soloist.perform(piece)
    agent.hear(Do(0, "start"))
    out: list[Out] = []
    while agent.soloist.piece:
        out += agent.advance(agent.due())
    added = lines_of(out + agent.release(), grid.first / STEPS)
    syllables = sorted({word.start for word in score.words})  # each voice needs a note to sing each one on
    return {
        name: struck_at(in_time_with(repeated(line, echoes, grid.first), score.melody), syllables)
        for name, line in added.items()
    }


def _live(agent: Agent, score: Score, chords: Chords) -> dict[str, tuple[Note, ...]]:
    """The melody is played to it as a keyboard would play it, to a click that gives the bar lines."""
    seconds = 60 / min(max(score.tempo, 20), 300)
    events: list[Event] = [Harmony(at * seconds, chord) for at, chord in chords]
    for name, line in score.voices.items():
        for note in line:
            events.append(Played(note.start * seconds, note.pitch, note.velocity, VOICES.index(name)))
            events.append(Played(note.end * seconds - 1e-4, note.pitch, 0))
    metres = [(0.0, score.metre), *score.metre_changes]
    agent.hear(Set(0, "tempo", 60 / seconds))
    agent.hear(Do(0, "start"))
    out: list[Out] = []
    for event in sorted(events, key=lambda event: event.time):
        while metres and metres[0][0] * seconds <= event.time + 1e-6:
            at, metre = metres.pop(0)
            out += agent.run_until(at * seconds - 1e-6)
            agent.count_in(metre)
        out += agent.run_until(event.time - 1e-6) + agent.hear(event)
    out += agent.run_until(score.end * seconds - 1e-6)
    return lines_of(out + agent.release(), 0)
