"""Reading a sound file, a block at a time."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...support.errors import RipienoError

SUFFIXES = frozenset((".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff"))
RATES = (8000, 192_000)
MAX_HOURS = 5
_BLOCK = 0.25  # seconds, so that the arrays stay in the cache
_WHOLE = 0.98  # of the length that a file states, which for an MP3 may be only a guess
# In the decoder's log. A program that writes to a pipe gives the greatest size that there is, and means none.
_CUT_OFF = re.compile(r"(data|SSND) : (?!2147\d{6}|4294\d{6})\d+ \(should be|lacks an end-of-stream")


class SoundFile:
    def __init__(self, path: Path) -> None:
        import soundfile  # which playing does not need

        with path.open("rb") as stream:
            if not stream.read(1):
                raise RipienoError("it is empty")
        self._failure = soundfile.LibsndfileError
        try:
            self._file = soundfile.SoundFile(path)
        except self._failure as error:
            raise RipienoError(f"it is not WAV, FLAC, MP3 or Ogg, or is damaged: {error.error_string}") from error
        self._file.seekable = lambda: False  # or it seeks after each block, which in an MP3 drops some sound
        self.rate: int = self._file.samplerate
        self.seconds = 0.0  # that have been read
        self.is_cut_off = bool(_CUT_OFF.search(self._file.extra_info))
        if not RATES[0] <= self.rate <= RATES[1]:
            self._file.close()
            raise RipienoError(f"it has {self.rate:,} samples a second, and not from {RATES[0]:,} to {RATES[1]:,}")
        if self._file.frames > MAX_HOURS * 3600 * self.rate and not self.is_cut_off:
            self._file.close()
            raise RipienoError(f"it is longer than {MAX_HOURS} hours")

    def blocks(self) -> Iterator[np.ndarray]:
        """With the channels mixed, as far as it can be read. The file is then closed."""
        with self._file as file:
            shares = np.full(file.channels, 1 / file.channels, np.float32)
            try:
                while len(block := file.read(int(_BLOCK * self.rate), "float32", always_2d=True)):
                    self.seconds += len(block) / self.rate
                    yield block @ shares
            except self._failure:
                self.is_cut_off = True
            self.is_cut_off |= self.seconds * self.rate < _WHOLE * file.frames
