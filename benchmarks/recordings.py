"""Songs as a microphone would hear them, from recorded notes or from a made-up singer."""

from functools import cache

import common  # noqa: F401
import numpy as np

from ripieno.models.hearing.training.samples import assembled, sample_sets
from ripieno.models.hearing.training.singers import Manner, sung
from ripieno.models.hearing.training.sound import Heard, in_a_room
from ripieno.music import read

SECONDS = 20
_SHORTEST = 0.15  # seconds from one note to the next


@cache
def _scores(data, held_out, count):
    paths = sorted((data / "lead-sheets" / ("songs" if held_out else "train")).iterdir())
    return [read(path) for path in paths[:: len(paths) // count][:count]]


def opening(score, centre):
    """Its first notes, at 110 unless that is too quick, and moved to lie about a pitch; and the semitones for that."""
    melody = score.melody
    beat = max(60 / 110, _SHORTEST / np.percentile(np.diff([note.start for note in melody]), 5))
    notes = [note for note in melody if (note.end - melody[0].start) * beat < SECONDS]
    shift = round(centre - np.mean([note.pitch for note in notes]))
    start = 1 - melody[0].start * beat
    return [Heard(start + note.start * beat, note.pitch + shift, start + note.end * beat) for note in notes], shift


def tunes(data, instrument, *, held_out, count=20, **room):
    """`sax`, `voice`, or `singer` for the made-up one."""
    for n, score in enumerate(_scores(data, held_out, count)):
        rng = np.random.default_rng([n, held_out])
        if instrument == "singer":
            notes, _ = opening(score, rng.uniform(48, 70))
            dry = sung(notes, Manner.random(rng), rng)
        else:
            sets = sample_sets(data, instrument, held_out=held_out)
            samples = sets[n % len(sets)]
            pitches = [each.pitch for each in samples]
            notes, _ = opening(score, np.mean(pitches) + rng.uniform(-1, 1) * (np.ptp(pitches) / 2 - 9))
            dry = assembled(notes, samples, rng)
        yield dry._replace(samples=in_a_room(dry.samples, rng, **room))
