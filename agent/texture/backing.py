"""What a backing knows when it plays a step. It is the same under a player, under a score and alone."""

from typing import NamedTuple, Protocol

from ...music import Chord, Key
from ...music.score import TINY
from ..values import Coming, Moment, Tones

NO_CEILING = 128
MIN_GAP = 0.125  # seconds between a voice's notes, under which the second is heard as a stumble


class Situation(NamedTuple):
    moment: Moment
    key: Key
    chord: Chord
    voices: tuple[int, ...]  # that are the backing's to play
    coming: Coming = ()
    ceiling: int = NO_CEILING  # the tune's lowest note hereabouts
    against: tuple[int, ...] = ()  # the pitches that the tune, and any other given line, are sounding
    room: bool = False  # whether the tune is resting or holding
    turning: bool = False  # whether a phrase ends with this bar
    closing: bool = False  # whether this is the last chord
    in_time: bool = True  # whether the beat is known, so that a rhythm may be played
    is_free: bool = True  # whether the novelty layers are the backing's, and not its own tune's

    def chord_at(self, position: float) -> Chord:
        return next((chord for at, chord in reversed(self.coming) if at < position + TINY), self.chord)


class Backing(Protocol):
    """Turns chords into the voices under a tune. Only `tones` changes the music."""

    def rethink(self) -> None:
        """Settings have changed."""

    def restart(self) -> None:
        """What follows has nothing to do with the music so far."""

    def tones(self, now: Situation) -> Tones: ...
