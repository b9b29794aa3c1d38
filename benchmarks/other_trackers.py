"""Other programs' notes for some samples, with the time at which each was told if they work as it comes."""

from itertools import groupby

import numpy as np

from ripieno.models.hearing.training.sound import RATE, Heard

_HOP = 128
_AUBIO_DELAY = 0.09
_SHORTEST = 8  # frames


def _pitch(hertz):
    return 69 + 12 * np.log2(hertz / 440)


def swift_f0(samples):
    import swift_f0

    notes = swift_f0.segment_notes(swift_f0.SwiftF0(threads=1, spin=False).detect(samples, RATE))
    return [Heard(note.start, _pitch(note.pitch_hz), note.end) for note in notes], None


def pyin(samples):
    """librosa's gives only a pitch, so a note is a run of one semitone, after its own estimate of the tuning."""
    import librosa

    hertz, is_voiced, _ = librosa.pyin(samples, fmin=60, fmax=2100, sr=RATE, frame_length=1024, hop_length=_HOP)
    semitones = np.nan_to_num(np.round(_pitch(hertz) - librosa.pitch_tuning(hertz[is_voiced])))
    runs = ([*run] for pitch, run in groupby(range(len(hertz)), semitones.__getitem__) if pitch)
    long = (run for run in runs if len(run) >= _SHORTEST)
    return [Heard(run[0] * _HOP / RATE, _pitch(np.median(hertz[run])), run[-1] * _HOP / RATE) for run in long], None


def aubio(samples):
    """It gives no onset but the time at which it tells, so about its usual delay is taken off, in its favour."""
    import aubio

    tracker = aubio.notes("default", 4 * _HOP, _HOP, RATE)
    hops = samples[: len(samples) // _HOP * _HOP].reshape(-1, _HOP).astype(np.float32)
    told = [((n + 1) * _HOP / RATE, float(pitch)) for n, hop in enumerate(hops) if (pitch := tracker(hop)[0])]
    return [Heard(time - _AUBIO_DELAY, pitch, time) for time, pitch in told], [time for time, _ in told]


PEERS = {"SwiftF0": swift_f0, "pYIN": pyin, "aubio": aubio}
