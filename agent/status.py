"""All that may be known of the agent from outside, besides what it sends."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from ..models import Network, Style
from ..music import Key, Metre
from ..music.theory.chords import mask_of
from .song.song import Song


class Status(NamedTuple):
    running: bool
    listening: bool  # someone is playing now
    with_player: bool  # someone is playing, or it still has their tempo
    waits_for_clock: bool  # it is running, but an outside clock has not let it take the next step
    steps: int  # taken since the start
    metre: Metre
    key: Key | None
    keys_down: Collection[tuple[str, int]]  # each a source and a pitch
    style: Style
    network: Network
    song: Song | None
    coming: int  # a mask of the pitch classes that its tune has about now
    is_key_given: bool  # by a setting or a song, and not found from the players

    @property
    def scale(self) -> int:
        """A given key's, as a mask. One that was found from a singer's notes would only confirm any mishearing."""
        return mask_of(self.key.scale) if self.key and self.is_key_given else 0


class Snapshot(NamedTuple):
    """What it has learnt while playing."""

    motifs: list[tuple[int, ...]]  # the players', as intervals
    novelty: Mapping[str, np.ndarray]  # the novelty layers' categories
