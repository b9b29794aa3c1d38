"""What goes into the agent, and what comes out. Times are seconds on any steady clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..models import Network, Style
from ..models.band import Band, band_for
from ..models.patterns import Pattern
from ..music import Chord, Key, Metre, Note
from .parameters import Value
from .song.song import Song


@dataclass(slots=True)
class Played:
    """A player's note. Velocity 0 releases it."""

    time: float
    pitch: int
    velocity: int
    voice: int | None = None  # by default the `given` one
    source: str = ""
    bent: bool = False  # reached from the note before with no new attack, so it says nothing of the pulse
    delay: float = 0.0  # seconds from its real start until it was known, as from a microphone

    @property
    def began(self) -> float:
        return self.time - self.delay


@dataclass(slots=True)
class Corrected:
    """A note that is sounding `was` taken for another pitch than it is."""

    time: float
    was: int
    pitch: int
    source: str = ""


@dataclass(slots=True)
class Swell:
    """How loud the player is now, as a velocity, where that changes during a note."""

    time: float
    level: float


@dataclass(slots=True)
class Pedal:
    time: float
    down: bool
    source: str = ""


@dataclass(slots=True)
class LetGo:
    """Every key of one source is up. If the source is `gone`, so is its pedal."""

    time: float
    source: str = ""
    gone: bool = False


@dataclass(slots=True)
class Harmony:
    """A chord to play over, until the next; None frees the harmony."""

    time: float
    chord: Chord | None


@dataclass(slots=True)
class Set:
    time: float
    name: str
    value: Value


@dataclass(slots=True)
class Do:
    time: float
    action: str


@dataclass(slots=True)
class Sync:
    """An outside clock was at `position` crotchets. The agent may run up to `ahead` crotchets beyond it."""

    time: float
    position: float
    tempo: float
    ahead: float = 1.0


@dataclass(slots=True)
class Restyle:
    """Loaded elsewhere, since the agent reads no files. Making one is slow too, so do both away from the notes."""

    time: float
    style: Style
    network: Network
    names: Mapping[str, str] = field(default_factory=dict)  # the new values of `style` and `network`
    band: Band = field(init=False)

    def __post_init__(self) -> None:
        self.band = band_for(self.style, self.network)


@dataclass(slots=True)
class Repattern:
    """A user's own patterns, in place of any that were sent before. They are played from the next bar."""

    time: float
    patterns: Sequence[Pattern]


@dataclass(slots=True)
class LoadSong:
    """A song to play from its start, or None for no song. Making one is slow, so do that away from the notes."""

    time: float
    song: Song | None
    tempo: float | None = None  # in place of the written one


@dataclass(slots=True)
class GoTo:
    """A bar of the song, by its printed number."""

    time: float
    bar: int


@dataclass(slots=True)
class Centre:
    """The key that new pieces stay near, while `key` is auto."""

    time: float
    key: Key


@dataclass(slots=True)
class Prime:
    """A melody for the novelty layers to learn from. That is slow, so send it before the start."""

    time: float
    notes: Sequence[Note]


Event = (
    Played
    | Corrected
    | Swell
    | Pedal
    | LetGo
    | Harmony
    | Set
    | Do
    | Sync
    | Restyle
    | Repattern
    | LoadSong
    | GoTo
    | Centre
    | Prime
)


@dataclass(slots=True)
class NoteOut:
    time: float
    voice: int
    pitch: int
    velocity: int  # 0 releases
    position: float = 0.0  # steps since the start, for writing it down


@dataclass(slots=True)
class Beat:
    time: float
    bar: int
    beat: int  # from 1
    tempo: float
    steps: int = 4  # in this beat
    metre: Metre = Metre()


@dataclass(slots=True)
class Report:
    """What the agent is thinking: `chord`, `next`, `key`, `texture`, `phrase`, `song` or `reward`."""

    time: float
    topic: str
    values: tuple[str | int | float, ...]


@dataclass(slots=True)
class Hush:
    """It has stopped or panicked: whatever still sounds must be released."""

    time: float


Out = NoteOut | Beat | Report | Hush
