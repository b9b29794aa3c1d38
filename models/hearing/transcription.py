"""The notes of a whole recording, just as a live input would have heard them."""

from collections.abc import Iterable, Iterator

import numpy as np

from ...music import Note
from .tracker import Change, Sung, Tracker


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
