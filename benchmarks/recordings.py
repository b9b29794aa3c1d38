"""Songs as a microphone would hear them, from recorded notes or from a made-up singer."""

from functools import cache
from typing import NamedTuple

import common  # noqa: F401
import numpy as np

from ripieno.models.hearing.training.samples import assembled, sample_sets
from ripieno.models.hearing.training.singers import Manner, sung
from ripieno.models.hearing.training.sound import Heard, in_a_room
from ripieno.music import Score, read

SECONDS = 20
_SHORTEST = 0.15  # seconds from one note to the next


class Tune(NamedTuple):
    samples: np.ndarray
    notes: list[Heard]
    score: Score
    shift: int  # semitones
    beat: float  # seconds to a crotchet
    start: float = 1.0  # of its first note

    def time_of(self, position):
        return self.start + (position - self.score.melody[0].start) * self.beat


@cache
def _scores(data, held_out, count):
    paths = sorted((data / "lead-sheets" / ("songs" if held_out else "train")).iterdir())
    return [read(path) for path in paths[:: len(paths) // count][:count]]


def opening(score, centre):
    """Its first notes, at 110 unless that is too quick, and moved to lie about a pitch."""
    melody = score.melody
    beat = max(60 / 110, _SHORTEST / np.percentile(np.diff([note.start for note in melody]), 5))
    notes = [note for note in melody if (note.end - melody[0].start) * beat < SECONDS]
    tune = Tune(np.zeros(0), [], score, round(centre - np.mean([note.pitch for note in notes])), beat)
    return tune._replace(notes=[Heard(tune.time_of(n.start), n.pitch + tune.shift, tune.time_of(n.end)) for n in notes])


def tunes(data, instrument, *, held_out, count=20, **room):
    """`sax`, `voice`, or `singer` for a made-up one."""
    for n, score in enumerate(_scores(data, held_out, count)):
        rng = np.random.default_rng([n, held_out])
        if instrument == "singer":
            tune = opening(score, rng.uniform(48, 70))
            dry = sung(tune.notes, Manner.random(rng), rng)
        else:
            sets = sample_sets(data, instrument, held_out=held_out)
            samples = sets[n % len(sets)]
            pitches = [each.pitch for each in samples]
            tune = opening(score, np.mean(pitches) + rng.uniform(-1, 1) * (np.ptp(pitches) / 2 - 9))
            dry = assembled(tune.notes, samples, rng)
        yield tune._replace(samples=in_a_room(dry.samples, rng, **room), notes=dry.notes)
