"""What the player of a song is doing: yet to begin, playing the tune, improvising, or gone."""

from enum import Enum

_BEGUN = 3  # notes of the tune, with fewer than which the player had not meant to begin
_SECURE = 4  # right notes in a row, after which the band's place is beyond doubt
_SOLO = 3  # notes that make an improvisation, and that end one
_DROPPED_OUT = 2  # notes that may go missing without that
_SOLO_REST = 3  # bars of silence that are still part of one


class State(Enum):
    WAITING = "waiting"
    INTRO = "intro"
    FOLLOWING = "following"
    IMPROVISING = "improvising"
    COVERING = "covering"
    ENDED = "ended"


class Presence:
    def __init__(self) -> None:
        self.begin(State.WAITING)

    def begin(self, state: State) -> None:
        self.state = state
        self.pitch = 0  # of the last improvised note
        self.missed = 0  # notes of the tune in a row that have not come
        self._quiet = 0  # steps since the first of those
        self._matched = 0 if state is State.FOLLOWING else _BEGUN
        self._right = 0
        self._strayed = 0

    @property
    def is_idle(self) -> bool:
        return self.state in (State.WAITING, State.ENDED)

    @property
    def is_playing(self) -> bool:
        return self.state in (State.FOLLOWING, State.IMPROVISING)

    @property
    def has_begun(self) -> bool:
        return self._matched >= _BEGUN

    @property
    def is_secure(self) -> bool:
        return self.state is State.FOLLOWING and self._right >= _SECURE and not self.missed

    def match(self, *, is_right: bool) -> None:
        """A note has come that stands for one of the tune's."""
        self.state = State.FOLLOWING
        self._matched += 1
        self._right = self._right + 1 if is_right else 0
        self._strayed = self.missed = self._quiet = 0

    def jump(self) -> None:
        self._right = -_SECURE

    def meet(self, *, is_in_place: bool) -> bool:
        """A solo meets the tune now and then, by chance. True once it has done so for too long for that."""
        self._strayed -= 1
        self.missed = self._quiet = 0
        return self._strayed <= (0 if is_in_place else -_SOLO)

    def stray(self, pitch: int) -> None:
        """A note has come that is not the tune's."""
        self._strayed = _SOLO if self.state is State.IMPROVISING else self._strayed + 1
        self._right = self.missed = self._quiet = 0
        self.pitch = pitch
        if self._strayed >= _SOLO or self.state is State.COVERING:
            self.state = State.IMPROVISING

    def count_silence(self, bar: int, *, has_note: bool) -> None:
        """A step has come with no note of the player's, in a bar of so many. It `has_note` if one is written."""
        self.missed += has_note
        self._quiet += self.missed > 0
        bars = _SOLO_REST if self.state is State.IMPROVISING else 1
        if self._quiet > bars * bar and self.missed > _DROPPED_OUT:
            self.state = State.COVERING if self.has_begun else State.WAITING
