"""The notes of a whole recording, just as a live input would have heard them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...music import Metre, Note, RipienoError, Score
from ...music.analysis.tonality import find_key
from ...music.files.draft import Draft, Heading, Part
from ...music.files.read import blaming
from ...music.files.settle import settle
from ...music.files.sound import SoundFile
from .tracker import Change, Sung, Tracker

_TEMPO = 120.0  # of a score that only keeps the real times
_SILENT = 10 ** (-70 / 20)
_NEAR_THE_TOP = 0.999  # of the highest sample
_CLIPPED = 0.001  # the share of samples that lie flat there, past which that is no accident
_LOUD = 0.4  # under which a flat top is only the steps of a quiet recording


def notes_of(heard: Iterable[Sung]) -> Iterator[Note]:
    """Their times are seconds."""
    velocity = 0
    for sung in heard:
        if sung.change is Change.START:
            velocity = sung.velocity
        elif sung.change is Change.END:
            yield Note(sung.pitch, sung.began, sung.ended - sung.began, velocity)


def transcribed(blocks: Iterable[np.ndarray], rate: float) -> list[Note]:
    tracker = Tracker(rate)

    def heard() -> Iterator[Sung]:
        for block in blocks:
            yield from tracker.hear(block)
        yield from tracker.finish()

    return list(notes_of(heard()))


class _Meter:
    def __init__(self) -> None:
        self.peak = 0.0
        self._flat = self._samples = 0

    @property
    def clipped(self) -> float:
        return self._flat / max(self._samples, 1)

    def watch(self, block: np.ndarray) -> np.ndarray:
        sizes = np.abs(block)
        self._samples += len(block)
        self.peak = max(self.peak, float(sizes.max()))
        if self.peak > _LOUD:
            tops = np.minimum(sizes[sizes > _NEAR_THE_TOP * min(self.peak, 1)], 1)
            self._flat += int((tops[1:] == tops[:-1]).sum())
        return block


class Transcription(NamedTuple):
    path: Path
    notes: list[Note]  # in seconds
    seconds: float
    warnings: list[str]

    def _in_crotchets(self) -> list[Note]:
        scale = _TEMPO / 60
        return [note._replace(start=note.start * scale, duration=note.duration * scale) for note in self.notes]

    def as_played(self) -> Score:
        """At the real times, so its bar lines mean nothing."""
        line = {"soprano": tuple(self._in_crotchets())}
        return Score(line, find_key(line), tempo=_TEMPO, title=self.path.stem)

    def in_bars(self, metre: Metre | None = None, tempo: float | None = None) -> Score:
        """As for a MIDI file that was played with no click."""
        draft = Draft([Part("", self._in_crotchets(), 0)], Heading(self.path.stem), tempos=[(0.0, _TEMPO)])
        with blaming(self.path):
            return settle(draft, metre=metre, tempo=tempo)


def transcribe(path: str | Path) -> Transcription:
    """Raises RipienoError if the file cannot be read, or has no notes."""
    path = Path(path)
    meter = _Meter()
    with blaming(path):
        file = SoundFile(path)
        notes = transcribed(map(meter.watch, file.blocks()), file.rate)
        warnings = [f"it is cut off or damaged after {file.seconds:.1f} s"] * file.is_cut_off
        if meter.clipped > _CLIPPED:
            warnings.append(f"it is clipped in {meter.clipped:.1%} of its samples, so record it at a lower gain")
        if not notes:
            nothing = "it is silent" if meter.peak < _SILENT else "no sung or played note can be heard in it"
            raise RipienoError("; ".join([nothing, *warnings]))
    return Transcription(path, notes, file.seconds, warnings)
