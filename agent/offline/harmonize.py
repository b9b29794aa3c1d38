"""Adding voices to a score, with the whole tune known or as on stage."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter
from statistics import median

from ...models import Network, Style
from ...models.harmony import Choice
from ...models.patterns import Pattern
from ...models.voices.cues import phrases_of
from ...models.voices.memory import CENTRES
from ...models.voices.steering import RANGES
from ...music import STEPS, VOICES, Chord, Grid, Key, Note, RipienoError, Score
from ...music.analysis.structure import find_chords
from ...music.analysis.swing import swing_of
from ...music.score import TINY
from ..agent import Agent
from ..events import Do, Event, Harmony, Out, Played, Repattern, Report, Set
from ..harmony.cadences import cadence_under, opening_under
from ..harmony.colour import coloured
from ..harmony.piece import LEGATO, Piece, Scene, on_grid, timed
from ..harmony.progression import alike_in_repeats, changes, choices_in_mode, filled
from ..instruments import programs_for
from ..parameters import PARAMETERS, ranges_of
from ..pitch import into_range
from ..texture.suiting import Traits, suited
from .arranging import in_time_with, repeated, repeats_in, straightened, struck_at, swung, tacet
from .writing import lines_of, play_out

Chords = Sequence[tuple[float, Chord | None]]  # each from a time in crotchets until the next
Lines = dict[str, tuple[Note, ...]]
_FOR_A_SCORE: dict[str, object] = {"texture": "chorale"}
_FIXED = {"mode": "accompany", "clock": "internal", "transpose": 0}


def harmonize(
    score: Score,
    style: Style | None = None,
    network: Network | None = None,
    /,
    *,
    chords: Chords = (),
    live: bool = False,
    patterns: Sequence[Pattern] = (),
    **settings: object,
) -> Score:
    """The score's voices, unaltered, with the missing ones added. `live` never looks ahead.

    It plays over `chords`, or else over the score's own. The result has symbols for what it chose itself.
    """
    if not score.notes:
        raise RipienoError("there is no melody to harmonise")
    if len(score.voices) == len(VOICES):
        raise RipienoError("all four voices are given, so there is nothing to add")
    agent = Agent(style, network, **_FOR_A_SCORE | settings | _FIXED)
    agent.hear(Repattern(0, patterns))
    own = {name: program for name, program in score.programs.items() if name in score.voices}
    if agent.settings["key"] != "auto":
        score = replace(score, key=Key.parse(agent.settings["key"]), key_changes=())
    if chords or not any(chord for _, chord in score.chords):
        score = replace(score, chords=())
    given = tuple(sorted(chords or score.chords, key=itemgetter(0)))
    added, chosen = (_live if live else _whole)(agent, score, given)
    end = _end_of(score, given)
    voices = {
        name: tuple(n._replace(duration=min(n.end, end) - n.start) for n in tacet(line, score) if n.start < end - TINY)
        for name, line in added.items()
    }
    voices |= score.voices
    score = replace(score, voices={name: voices[name] for name in VOICES if voices.get(name)})
    score = replace(score, programs=programs_for(agent.stages.textures.name, agent.settings, own))
    return replace(score, chords=score.chords or _symbols(score, given, chosen or find_chords(score)))


def _end_of(score: Score, chords: Chords) -> float:
    """A chord that is given after the last note sounds to the end of its bar."""
    last = max((at for at, chord in chords if chord), default=0.0)
    if last < score.end - TINY:
        return score.end
    since, metre = [(0.0, score.metre), *score.metre_changes][-1]
    return last + metre.crotchets - (last - since + TINY) % metre.crotchets + TINY


def _symbols(score: Score, given: Chords, found: Chords) -> tuple[tuple[float, Chord | None], ...]:
    """The chords that were given, and where none was, its own."""
    times = [at for at, _ in found]
    symbols: list[tuple[float, Chord | None]] = []
    for (start, chord), end in zip([(0.0, None), *given], [*(at for at, _ in given), score.end]):
        if start < min(end, score.end):
            own = found[max(bisect_right(times, start) - 1, 0) : bisect_left(times, end)]
            symbols += [(start, chord)] if chord else [(max(at, start, score.start), each) for at, each in own]
    return tuple(symbols)


def _within_reach(score: Score) -> tuple[Score, int]:
    """The score as the layers should hear it, and how far that has raised the harmony.

    A line in a far octave is heard in its voice's own. A melody that then still lies low is heard higher,
    and the accompaniment comes down by as much, so as to stay under it.
    """
    voices = {}
    raised = 0
    for name, line in score.voices.items():
        middle = round(median(n.pitch for n in line))
        centre = CENTRES[VOICES.index(name)]
        near = into_range(middle, centre - (14 if name == "soprano" else 8), centre + 8)
        raised = min(max(centre - 5 - near, 0), 7) if list(score.voices) == ["soprano"] else 0
        voices[name] = tuple(n._replace(pitch=into_range(n.pitch + near - middle, 12, 115)) for n in line)
    return replace(score, voices=voices).transposed(raised), raised


def _piece(score: Score, teaches_novelty: bool) -> Piece:
    first = min((at for at, chord in score.chords if chord), default=score.start)
    grid = Grid.of(score, legato=LEGATO, span=(max(min(first, score.start), 0), _end_of(score, score.chords)))
    start = grid.first / STEPS
    phrases = []
    for phrase in timed(phrases_of(score, grid), start):
        rests = phrase.final or phrase.end - phrase.arrival >= 1
        cadence = cadence_under(score.key_at(phrase.arrival), grid, phrase) if rests else None
        phrases.append(phrase._replace(cadence=cadence))
    return Piece(
        score,
        start,
        tuple(phrases),
        opening=opening_under(score.key_at(start), grid),
        repeats=repeats_in(score, grid),
        silent=tuple(map(VOICES.index, score.voices)),
        teaches_novelty=teaches_novelty,
    )


def _choices(agent: Agent, score: Score) -> list[tuple[float, Choice]]:
    settings = agent.settings
    told_key = settings["key"] != "auto"
    return choices_in_mode(
        agent.status.style.chords, score, told_key=told_key, chords_per_bar=settings["chords_per_bar"]
    )


def _texture_for(agent: Agent, score: Score) -> str:
    texture = agent.settings["texture"]
    if texture != "auto" or list(score.voices) != ["soprano"]:
        return "chorale" if texture == "auto" else texture
    seconds = 60 / agent.settings["tempo"]
    gaps = [(later.start - note.start) * seconds for note, later in pairwise(score.melody)]
    idioms = [choice.heard_as for _, choice in _choices(agent, score)]
    beat = score.metre.beat / STEPS * seconds
    given = [chord for _, chord in score.chords if chord]
    return suited(Traits(gaps, score.metre, beat, agent.settings["swing"] or swing_of(score), idioms, given))


def _chorded(agent: Agent, piece: Piece) -> Piece:
    """With the chord layer's chords wherever none is given, unless the chorale is to write its own for a hymn."""
    score = piece.score
    texture = piece.scene.texture
    is_asked = agent.settings["chords_per_bar"]
    is_free = texture == "chorale" and not is_asked
    is_covered = piece.chord_at(piece.start) and all(chord for _, chord in score.chords)
    if is_covered or (is_free and list(score.voices) != ["soprano"]):
        return piece
    choices = _choices(agent, score)
    if is_free and 2 * sum(choice.hymn for _, choice in choices) >= len(choices):
        return piece
    if texture == "drone" and is_asked:
        texture = "pad"  # whose chords are as they were chosen
    chosen = [(time, coloured(texture, choice.chord, choice.key)) for time, choice in choices]
    return replace(piece, score=replace(score, chords=filled(score.chords, alike_in_repeats(chosen, piece.repeats))))


def _whole(agent: Agent, score: Score, chords: Chords) -> tuple[Lines, Chords]:
    """The added voices, and the chords that they were held to, if any were chosen for them."""
    score, raised = _within_reach(replace(score, chords=tuple((on_grid(at), chord) for at, chord in chords)))
    if ranges_of(agent.settings) != RANGES:  # ranges that were asked for stay where they are
        score = score.transposed(-raised)
        raised = 0
    agent.hear(Set(0, "tempo", _tempo_of(score)))
    texture = _texture_for(agent, score)
    if swing := swing_of(score) * (texture != "chorale"):
        score = straightened(score, swing)
    swing = swing or agent.settings["swing"]
    agent.hear(Set(0, "swing", swing))
    plain = replace(_piece(score, agent.settings["novelty"] > 0), scene=Scene(texture))
    piece = _chorded(agent, plain)
    agent.hear(Set(0, "transpose", -raised))
    agent.stages.listener.meet(median(note.velocity for note in score.notes))
    agent.soloist.perform(piece)
    agent.hear(Do(0, "start"))
    syllables = sorted({word.start for word in score.words})  # each voice needs a note to sing each one on
    lines = {}
    for name, played in lines_of(play_out(agent), piece.start).items():
        line = repeated(played, piece.repeats)
        line = swung(line, score, [(0.0, swing)]) if swing else in_time_with(line, score.melody)
        lines[name] = struck_at(line, syllables) if texture == "chorale" else line  # the others are not sung
    return lines, () if piece is plain else piece.score.transposed(-raised).chords


def _tempo_of(score: Score) -> float:
    return min(max(score.tempo, PARAMETERS["tempo"].low), PARAMETERS["tempo"].high)


def _live(agent: Agent, score: Score, chords: Chords) -> tuple[Lines, Chords]:
    """The melody is played to it as a keyboard would play it, to a click that gives the bar lines."""
    seconds = 60 / _tempo_of(score)
    events: list[Event] = [Harmony(at * seconds, chord) for at, chord in chords]
    for name, line in score.voices.items():
        for note in line:
            events.append(Played(note.start * seconds, note.pitch, note.velocity, VOICES.index(name)))
            events.append(Played(note.end * seconds - 1e-4, note.pitch, 0))
    metres = [(0.0, score.metre), *score.metre_changes]
    agent.hear(Set(0, "tempo", 60 / seconds))
    agent.hear(Do(0, "start"))
    out: list[Out] = []
    swing = [(0.0, agent.settings["swing"])]  # as it is heard
    for event in sorted(events, key=lambda event: event.time):
        while metres and metres[0][0] * seconds <= event.time + 1e-6:
            at, metre = metres.pop(0)
            out += agent.run_until(at * seconds - 1e-6)
            agent.count_in(metre)
        out += agent.run_until(event.time - 1e-6) + agent.hear(event)
        if agent.stages.pulse.swing != swing[-1][1]:
            swing.append((event.time / seconds // 1, agent.stages.pulse.swing))
    out += agent.run_until(_end_of(score, chords) * seconds - 1e-6)
    said = (each for each in out if isinstance(each, Report) and each.topic == "chord")
    played = {int(each.time / seconds * STEPS + TINY) / STEPS: Chord.parse(str(each.values[0])) for each in said}
    lines = {name: swung(line, score, swing) for name, line in lines_of(out + agent.release(), 0).items()}
    return lines, changes(list(played.items()))
