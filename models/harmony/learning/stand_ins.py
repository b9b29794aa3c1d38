"""Examples that stand in for music of which there is too little that is open, made from music that is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....music import Key, Metre, Mode, Note, Score
from ....music.analysis.structure import find_chords
from .examples import Example, examples_of, tune_of

_QUICK_WEIGHTS = {"song": 0.5, "hymn": 0.4}
# The metre in which two bars make one.
_QUICK_METRES = {"4/4": Metre(4, 4), "2/2": Metre(4, 4), "2/4": Metre(2, 4), "3/4": Metre(6, 8)}


def quick_examples(scores: Sequence[Score], idiom: str, most_beats: int) -> list[Example]:
    """The pieces at twice the speed, since no open lead sheet has the running quavers of a reel or a jig."""
    examples = []
    for score in scores:
        if score.metre_changes or str(score.metre) not in _QUICK_METRES:
            continue
        bar = score.metre.crotchets
        shift = bar if score.start >= bar / 2 else 0  # an upbeat stays an upbeat
        line = tuple(n._replace(start=(n.start + shift) / 2, duration=n.duration / 2) for n in score.melody)
        quick = Score(
            {"soprano": line},
            score.key,
            _QUICK_METRES[str(score.metre)],
            key_changes=tuple(((time + shift) / 2, key) for time, key in score.key_changes),
            chords=tuple(((time + shift) / 2, chord) for time, chord in score.chords or find_chords(score)),
        )
        examples += examples_of(tune_of(quick, most_beats), idiom, _QUICK_WEIGHTS[idiom])
    return examples


def later_openings(scores: Sequence[Score], idiom: str) -> list[Example]:
    """Later strains, heard as if the tune began there, to learn more of how tunes state their key."""
    examples = []
    for tune in (tune_of(score, 256) for score in scores):
        for start, (beat, bar) in enumerate(zip(tune.beats, tune.bars)):
            if beat.beat == 0 and bar in (8, 16, 24) and beat.tones:
                examples += examples_of(tune.cut(start, start + 32), idiom)
    return examples


def _in_its_mode(score: Score) -> Score:
    """Collections mostly name a modal tune major or minor, and mark its sixth or seventh as they come."""
    tonic = score.key.tonic
    degrees = Counter((note.pitch - tonic) % 12 for note in score.melody)
    if degrees[3] > degrees[4]:
        mode = Mode.DORIAN if degrees[9] > 2 * degrees[8] and degrees[10] > 2 * degrees[11] else Mode.MINOR
    else:
        mode = Mode.MIXOLYDIAN if degrees[10] > degrees[11] else Mode.MAJOR
    return replace(score, key=Key(tonic, mode))


def _slowed(score: Score) -> Score:
    """At half the speed: a reel that is printed in 2/4 as it is mostly written now, or else an air."""
    line = tuple(note._replace(start=2 * note.start, duration=2 * note.duration) for note in score.melody)
    return Score({"soprano": line}, score.key, Metre(3, 4) if score.metre.beat == 6 else Metre())


def dance_examples(scores: Sequence[Score]) -> list[Example]:
    """Of the tunes that end on their tonic, since the others' keys are in doubt."""
    examples = []
    for n, score in enumerate(scores):
        if score.key_changes or score.metre_changes or (score.melody[-1].pitch - score.key.tonic) % 12:
            continue
        score = _in_its_mode(score)
        if score.key.mode == Mode.MAJOR and n % 2:  # there are plenty
            continue
        if str(score.metre) == "2/4" and n % 3:
            score = _slowed(score)
        examples += examples_of(tune_of(score, 96), "dance")
        if score.key.modal and n % 2:  # they stand in for modal songs
            examples += examples_of(tune_of(_slowed(score), 48), "song")
    return examples


def _blued(line: Sequence[Note], tonic: int, rng: np.random.Generator) -> tuple[Note, ...]:
    """A major melody with blue notes. Some players keep to the minor pentatonic scale, and some lean on the third."""
    minor = rng.uniform(0.2, 1.1)  # how often a plain note gives way to its blue neighbour
    pitches = []
    for note in line:
        degree = (note.pitch - tonic) % 12
        change = {2: 1, 4: -1, 9: 1}.get(degree, 0) if rng.random() < minor else 0
        pitches.append(note.pitch + {1: -1, 8: -1, 11: -1}.get(degree, change))
    for n, (pitch, following) in enumerate(zip(pitches, pitches[1:])):
        move = ((pitch - tonic) % 12, (following - tonic) % 12)
        if rng.random() < 0.5:  # slides: through the flat fifth, and from the flat third to the major
            pitches[n] += {(7, 5): -1, (5, 7): 1, (5, 5): 1, (4, 4): -1, (2, 4): 1}.get(move, 0)
    return tuple(note._replace(pitch=pitch) for note, pitch in zip(line, pitches))


def blues_examples(scores: Sequence[Score]) -> list[Example]:
    """Major tunes with blue notes put in, two ways each. They teach the scale; `theory` gives the chords."""
    rng = np.random.default_rng(0)
    major = [score for score in scores if score.key.mode == Mode.MAJOR and not score.key_changes]
    blued = (Score({"soprano": _blued(s.melody, s.key.tonic, rng)}, s.key, s.metre) for s in major * 2)
    return [example for score in blued for example in examples_of(tune_of(score, 48), "blues")]
