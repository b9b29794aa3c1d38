"""From a score or a chart to a song. It is slow, so a server does it in another process."""

from array import array
from bisect import bisect_right
from collections.abc import Sequence

from ...models import Style, load_style
from ...models.following import Track
from ...music import STEPS, FullScore, RipienoError, Score
from ...music.analysis.swing import swing_of
from ...music.files.limits import refuse_over
from ...music.grid import step_of
from ...music.score import TINY, in_force
from ..harmony.progression import Chords
from .chords import chords_for
from .song import Bar, Song

MAX_BARS = 4000  # as played
MAX_NOTES = 50_000
_CHART_PHRASE = 4  # bars
_IDIOMS = 48
_RESOLVING = 2  # bars within which the chords under the last note may still come home


def prepare_song(source: FullScore | Score, name: str = "", style: Style | None = None) -> Song:
    """A score with chords and no notes is a chart, which lasts until its last phrase end."""
    full = FullScore.of(source) if isinstance(source, Score) else source
    score = full.score
    if not (score.melody or (score.phrase_ends and any(chord for _, chord in score.chords))):
        raise RipienoError("it has no melody")
    refuse_over(MAX_BARS, len(full.bar_numbers), "bars")
    refuse_over(MAX_NOTES, len(full.notes), "notes")
    chords, idioms = chords_for(full, style or load_style()) if score.melody else (score.chords, [])
    start = min([score.start] * bool(score.melody) + [at for at, chord in chords if chord][:1])
    end = _end_of(score, chords, start) if score.melody else score.phrase_ends[-1]
    numbers = full.bar_numbers or (1,)
    bars = tuple(
        Bar(step_of(at), numbers[n] if n < len(numbers) else numbers[-1] + n + 1 - len(numbers), metre)
        for n, (at, _, metre) in enumerate(score.bars(end))
    )
    changes = {step_of(at): chord for at, chord in chords if at < end}
    phrase_ends = map(step_of, score.phrase_ends) if score.melody else (b.start for b in bars[::_CHART_PHRASE])
    keys = ((0.0, score.key), *score.key_changes) if score.melody else ()
    return Song(
        name=name or score.title,
        start=int(start * STEPS + TINY),
        end=int(end * STEPS + TINY),
        last=step_of(_last_chord(score, chords, end)),
        bars=bars,
        keys=tuple((step_of(at), key) for at, key in keys),
        tempos=((0.0, score.tempo), *score.tempo_changes),
        changes=array("l", changes),
        chords=tuple(changes.values()),
        tracks=_tracks(full),
        releases=array("d", (note.end for note in score.melody)),
        phrase_ends=array("l", sorted({*phrase_ends, step_of(end)} - {0})),
        fermatas=_fermatas(score),
        repeats=tuple((first, again) for first, again in score.repeats),
        swing=swing_of(score) if score.melody else 0.0,
        idioms=tuple(idioms[:: len(idioms) // _IDIOMS + 1]),
    )


def _tracks(full: FullScore) -> tuple[Track, ...]:
    melody = full.score.melody
    parts = (melody, full.notes) if len(full.notes) > len(melody) else (melody,)
    return tuple(Track(notes, full.graces) for notes in parts if notes)


def _end_of(score: Score, chords: Chords, start: float) -> float:
    """Where the next verse would start. Its upbeat may take time from a long last note."""
    into_bar = start % score.metre.crotchets
    latest = max(max(line[-1].start for line in score.voices.values() if line), chords[-1][0])
    *_, (line, _, metre) = score.bars(max(score.end, latest + 2 * TINY))
    end = line + metre.crotchets - (score.metre.crotchets - into_bar) % score.metre.crotchets
    return end if end > latest + TINY else end + metre.crotchets


def _last_chord(score: Score, chords: Chords, end: float) -> float:
    """That of the last note, or the tonic if that soon follows. Any turnaround after it is for another verse."""
    if not score.melody:
        return 0.0
    arrival = score.melody[-1].start
    tonic = score.key_at(arrival).tonic
    soon = min(arrival + _RESOLVING * score.metre.crotchets + TINY, end)
    under = [(arrival, in_force(chords, arrival, None)), *((at, chord) for at, chord in chords if arrival < at < soon)]
    return next((at for at, chord in under if chord and chord.root == tonic), arrival)


def _fermatas(score: Score) -> tuple[tuple[float, float], ...]:
    starts: Sequence[float] = [note.start for note in score.melody]
    held = ((bisect_right(starts, end - TINY), end) for end in score.fermatas)
    return tuple((starts[passed - 1], end) for passed, end in held if passed)
