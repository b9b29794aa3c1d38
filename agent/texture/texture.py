"""What the agent asks of a texture, and what every texture has at hand."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ...models.patterns.repertoire import Repertoire
from ...music import Chord, Key, Metre
from ..dice import Dice
from ..harmony.piece import Piece
from ..values import Coming, Heard, KeyAndChord, Manner, Moment, Voicing
from .curiosity import Curious
from .melody import Melody


@dataclass(frozen=True)
class Means:
    settings: Mapping[str, Any]
    dice: Dice
    curious: Curious
    melody: Melody
    attacks: Sequence[float]  # the time of each voice's last note, in whatever texture
    repertoire: Callable[[], Repertoire]


class Texture(Protocol):
    """`plan` and `prepare` only think ahead: they never change the music."""

    breathes: bool  # whether its voices break off at the end of each phrase

    def rethink(self) -> None:
        """Settings have changed, so nothing that was prepared holds."""

    def begin(self, piece: Piece) -> None:
        """Its steps follow, each by a call of `play`."""

    def plan(self, moment: Moment, given: Chord | None) -> None: ...

    def play(self, moment: Moment, given: Chord | None, coming: Coming) -> Voicing:
        """The piece's next step. A `given` chord takes the place of its own, and `coming` may follow that."""
        ...

    def meet(self, metre: Metre, key: Key | None) -> None:
        """A new player, who has nothing to do with the music so far."""

    def prepare(self, moment: Moment, heard: Heard, voice: int, harmony: Callable[[Heard], KeyAndChord]) -> None:
        """The player of `voice` is likely to play next, and `harmony` tells what each note would bring."""

    def reply(self, moment: Moment, heard: Heard, harmony: KeyAndChord, manner: Manner) -> Voicing: ...

    def silent_under(self, heard: Heard) -> tuple[int, ...]:
        """The voices that it leaves out."""
        ...

    def hold(self, moment: Moment, key: Key | None) -> None:
        """A step goes by with nothing new."""

    def undo(self) -> None:
        """Take back the last step, of which nothing was heard."""
