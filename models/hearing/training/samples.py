"""Tunes put together from recorded notes, so that their onsets are known.

Only the soprano and tenor saxophones and half of the voice's samples are learnt from. The rest are held out.
"""

import csv
import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from .sound import RATE, Heard, Recording, hertz, loudness

_JOIN = 0.04  # seconds over which a note is faded into the start of a slur
_SLURS = 0.5  # of the notes that could be
_NEAR = 2  # semitones by which a sample may be retuned


class Sample(NamedTuple):
    sound: np.ndarray
    pitch: float
    origin: float | None  # of a slur
    onset: float


def _crossing(sound: np.ndarray, origin: int, pitch: int) -> float:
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
def _samples(data: Path) -> dict[str, Sample]:
    found = {}
    for row in csv.DictReader((data / "audio" / "labels.tsv").read_text("utf-8").splitlines(), delimiter="\t"):
        sound = soundfile.read(data / "audio" / row["file"])[0]
        pitch = int(row["midi"])
        origin = int(row["from_midi"]) if row["from_midi"] else None
        level = np.abs(sound)
        onset = _crossing(sound, origin, pitch) if origin else int(np.argmax(level > 0.05 * level.max())) / RATE
        found[row["file"]] = Sample(0.1 * sound / loudness(sound), pitch, origin, onset)
    return found


def sample_sets(data: Path, instrument: str, *, held_out: bool) -> list[list[Sample]]:
    """Of `sax` or `voice`: one for each horn, or one in all."""
    samples = _samples(data)
    if instrument == "sax":
        horns = ("sax/alt", "sax/bar") if held_out else ("sax/sop", "sax/ten")
        return [[each for name, each in samples.items() if name.startswith(horn)] for horn in horns]
    voice = {name: each for name, each in samples.items() if name.startswith("voice")}
    return [[each for name, each in voice.items() if hashlib.sha256(name.encode()).digest()[0] % 2 == held_out]]


def _retuned(sample: Sample, pitch: float) -> Sample:
    ratio = 2 ** ((pitch - sample.pitch) / 12)
    sound = np.interp(np.arange(0, len(sample.sound), ratio), np.arange(len(sample.sound)), sample.sound)
    return sample._replace(sound=sound, onset=sample.onset / ratio)


def _chosen(samples: Sequence[Sample], note: Heard, before: Heard | None, rng: np.random.Generator) -> Sample:
    """A slur, if there is one of this interval and time for it."""
    slurs = [
        each
        for each in samples
        if before and each.origin and round(each.pitch - each.origin) == note.pitch - before.pitch
        if abs(each.pitch - note.pitch) <= _NEAR and before.onset + 0.08 < note.onset - each.onset < before.end - 0.08
    ]
    plain = [each for each in samples if not each.origin and len(each.sound) > min(note.end - note.onset, 0.9) * RATE]
    pool = slurs if slurs and rng.random() < _SLURS else plain
    return _retuned(min(pool, key=lambda each: abs(each.pitch - note.pitch) + rng.random()), note.pitch)


def assembled(notes: Sequence[Heard], samples: Sequence[Sample], rng: np.random.Generator) -> Recording:
    """A note runs up to the next or stops 30 to 60 ms short, as it always does if that is the same."""
    sound = np.zeros(int((notes[-1].end + 1.5) * RATE))
    heard: list[Heard] = []
    chosen: list[Sample] = []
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
