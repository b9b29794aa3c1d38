"""All the textures, and which of them is playing."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...models import Network, Style
from ...models.band import Band
from ...models.patterns import TEXTURES, Pattern
from ...models.patterns.repertoire import Repertoire
from ...music import VOICES
from ..dice import Dice
from ..harmony.piece import Scene
from ..parameters import ranges_of
from .backed import Backed
from .chorale import Chorale
from .curiosity import Curious
from .duet import Duet
from .figuration import Figuration
from .imitation import Imitation
from .melody import Melody
from .pad import Pad
from .singer import Singer
from .texture import Means, Texture

_REGISTER = 6  # semitones that a high or a low scene takes off the other end of each range
_NARROWEST = 14


class _Leaning(dict[str, Any]):
    """A scene's values, over the settings. A ChainMap would do, but takes ten times as long over each."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings

    def __missing__(self, name: str) -> Any:
        return self._settings[name]


class Textures:
    def __init__(
        self, style: Style, network: Network, band: Band, settings: Mapping[str, Any], dice: Dice, attacks: list[float]
    ) -> None:
        self._settings = settings
        self._leaning = _Leaning(settings)
        self._learnt = style.patterns
        self._own: Sequence[Pattern] = ()
        self._repertoire = Repertoire(self._learnt)
        self.curious = Curious(settings["weighting"])
        self.melody = Melody()
        means = Means(self._leaning, dice, self.curious, self.melody, attacks, lambda: self._repertoire)
        self.chorale = Chorale(means, network, band)
        self._singer = Singer(means, style, network)
        backings = {name: Imitation(means) if name == "imitation" else Figuration(name, means) for name in TEXTURES}
        self.duet = Duet(means)
        self._all: dict[str, Texture] = {"chorale": self.chorale}
        for name, each in (backings | {"pad": Pad(means), "duet": self.duet}).items():
            self._all[name] = Backed(means, each, self._singer)
        self.name = "chorale"
        self.scene = Scene()

    @property
    def current(self) -> Texture:
        return self._all[self.name]

    @property
    def public_name(self) -> str:
        """A duet is a mode, and has the chorale's instruments."""
        return "chorale" if self.name == "duet" else self.name

    @property
    def keeps_time(self) -> bool:
        """Whether it has a rhythm of its own, which must not wait long for a player."""
        return self.name in TEXTURES and self.name != "drone"

    def use(self, style: Style, network: Network, band: Band) -> None:
        self.chorale.use(network, band)
        self._singer.use(style, network)
        self._learnt = style.patterns
        self.repattern(self._own)

    def repattern(self, own: Sequence[Pattern]) -> None:
        self._own = own
        self._repertoire = Repertoire(self._learnt, own)

    def set_scene(self, scene: Scene) -> None:
        leans = (scene.density, scene.register) != (self.scene.density, self.scene.register)
        self.scene = scene
        if leans:
            self.rethink()

    def rethink(self) -> None:
        scene = self.scene
        self._leaning.clear()
        if scene.density:  # less so as the setting nears either end, which must still be heard as the end
            density = self._settings["density"]
            self._leaning["density"] = density + scene.density * 2 * min(density, 1 - density)
        for name, (low, high) in zip(VOICES[:-1] if scene.register else (), ranges_of(self._settings)):
            taken = max(min(_REGISTER, high - low - _NARROWEST), 0)
            self._leaning[f"{name}_low"] = low + taken * (scene.register > 0)
            self._leaning[f"{name}_high"] = high - taken * (scene.register < 0)
        for texture in self._all.values():
            texture.rethink()
