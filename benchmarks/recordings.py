"""Tunes put together from recorded notes, so that their onsets are known.

Constants may be set on the soprano and tenor saxophones and half of the voice's samples. The rest are held out.
"""

import csv
import hashlib
from functools import cache
from typing import NamedTuple

import common  # noqa: F401
import numpy as np
import soundfile
from sounds import RATE, Heard, Recording, hertz, in_a_room, loudness, sung

from ripieno.music import read

SECONDS = 20
_SHORTEST = 0.15  # seconds from one note to the next
_JOIN = 0.04  # seconds over which a note is faded into the start of a slur
_SLURS = 0.5  # of the notes that could be
_NEAR = 2  # semitones by which a sample may be retuned


class Sample(NamedTuple):
    sound: np.ndarray
    pitch: int
    origin: int | None  # of a slur
    onset: float


def _crossing(sound, origin, pitch):
    """When a slur is half way, by YIN on centred windows of the dry sample, between its two pitches."""
    low, high = (int(RATE / hertz(each)) for each in (max(origin, pitch) + 1, min(origin, pitch) - 1))
    lags = np.arange(low, high + 1)
    centres = np.arange(640, int(0.6 * RATE), 32)
    frames = np.lib.stride_tricks.sliding_window_view(sound, 480)
    costs = [((frames[centres - 240 - lag // 2] - frames[centres - 240 + (lag + 1) // 2]) ** 2).sum(1) for lag in lags]
    pitches = 69 + 12 * np.log2(RATE / lags[np.argmin(np.array(costs) * lags[:, None] ** 0.3, axis=0)] / 440)
    is_there = np.abs(pitches - pitch) < np.abs(pitches - origin)
    return centres[np.argmin(np.cumsum(2 * is_there - 1))] / RATE


@cache
def _samples(data):
    found = {}
    for row in csv.DictReader((data / "audio" / "labels.tsv").open(), delimiter="\t"):
        sound = soundfile.read(data / "audio" / row["file"])[0]
        pitch = int(row["midi"])
        origin = int(row["from_midi"]) if row["from_midi"] else None
        level = np.abs(sound)
        onset = _crossing(sound, origin, pitch) if origin else np.argmax(level > 0.05 * level.max()) / RATE
        found[row["file"]] = Sample(0.1 * sound / loudness(sound), pitch, origin, onset)
    return found


def _sets(data, instrument, held_out):
    samples = _samples(data)
    if instrument == "sax":
        horns = ("sax/alt", "sax/bar") if held_out else ("sax/sop", "sax/ten")
        return [[each for name, each in samples.items() if name.startswith(horn)] for horn in horns]
    voice = {name: each for name, each in samples.items() if name.startswith("voice")}
    return [[each for name, each in voice.items() if hashlib.sha256(name.encode()).digest()[0] % 2 == held_out]]


def _retuned(sample, pitch):
    ratio = 2 ** ((pitch - sample.pitch) / 12)
    sound = np.interp(np.arange(0, len(sample.sound), ratio), np.arange(len(sample.sound)), sample.sound)
    return sample._replace(sound=sound, onset=sample.onset / ratio)


def _chosen(samples, note, before, rng):
    """A slur, if there is one of this interval and time for it."""
    slurs = [
        each
        for each in samples
        if before and each.origin and each.pitch - each.origin == note.pitch - before.pitch
        if abs(each.pitch - note.pitch) <= _NEAR and before.onset + 0.08 < note.onset - each.onset < before.end - 0.08
    ]
    plain = [each for each in samples if not each.origin and len(each.sound) > min(note.end - note.onset, 0.9) * RATE]
    pool = slurs if slurs and rng.random() < _SLURS else plain
    return _retuned(min(pool, key=lambda each: abs(each.pitch - note.pitch) + rng.random()), note.pitch)


def assembled(notes, samples, rng):
    """A note runs up to the next or stops 30 to 60 ms short, as it always does if that is the same."""
    sound = np.zeros(int((notes[-1].end + 1.5) * RATE))
    heard = []
    chosen = []
    for note in notes:
        chosen.append(sample := _chosen(samples, note, heard[-1] if heard else None, rng))
        heard.append(note._replace(end=min(note.end, note.onset + len(sample.sound) / RATE - sample.onset - 0.05)))
    gain = 1.0
    for n, (note, sample) in enumerate(zip(heard, chosen)):
        times = note.onset - sample.onset + np.arange(len(sample.sound)) / RATE
        end = note.end
        fade = 0.02
        if n + 1 < len(heard) and chosen[n + 1].origin:
            end = heard[n + 1].onset - chosen[n + 1].onset + _JOIN
            fade = _JOIN
        elif n + 1 < len(heard) and (heard[n + 1].pitch == note.pitch or rng.random() < 0.5):
            end = min(end, heard[n + 1].onset - rng.uniform(0.03, 0.06))
        gain = gain if sample.origin else 10 ** (rng.uniform(-3, 3) / 20)
        shape = np.clip((end - times) / fade, 0, 1) * (
            np.clip((times - times[0]) / _JOIN, 0, 1) if sample.origin else 1
        )
        place = sound[int(times[0] * RATE) :][: len(times)]
        place += (gain * np.sqrt(shape) * sample.sound)[: len(place)]
    return Recording(sound, heard)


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
            dry = sung(notes, rng, rng.uniform(0, 0.9), rng.uniform(0.1, 0.6), *rng.uniform(-0.4, 0.4, 2))
        else:
            sets = _sets(data, instrument, held_out)
            samples = sets[n % len(sets)]
            pitches = [each.pitch for each in samples]
            notes, _ = opening(score, np.mean(pitches) + rng.uniform(-1, 1) * (np.ptp(pitches) / 2 - 9))
            dry = assembled(notes, samples, rng)
        yield dry._replace(samples=in_a_room(dry.samples, rng, **room))
