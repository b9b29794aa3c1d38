"""The presets that every server has. A config file may add others, or replace these."""

from collections.abc import Mapping

from ..agent.parameters import Value
from ..support.toml import check_known

Values = dict[str, Value]

_KNOBS = ("tempo", "novelty", "density", "temperature", "dynamics")  # that every one sets


def _knobs(*values: float) -> Values:
    return dict(zip(_KNOBS, values, strict=True))


def _band(texture: str, metre: str, *, swing: float = 0.0, chords_per_bar: float = 0.0) -> Values:
    return {"texture": texture, "metre": metre, "swing": swing, "chords_per_bar": chords_per_bar}


_MOODS: dict[str, Values] = {
    "chorale": _knobs(80.0, 0.0, 0.5, 1.0, 0.5) | {"texture": "chorale"},
    "still": _knobs(52.0, 0.0, 0.15, 0.8, 0.3),
    "flowing": _knobs(72.0, 0.15, 0.8, 1.0, 0.5),
    "curious": _knobs(88.0, 0.65, 0.5, 1.1, 0.55),
    "wild": _knobs(108.0, 1.0, 0.7, 1.4, 0.7),
}
PRESETS: dict[str, Values] = _MOODS | {
    "reel": _knobs(204.0, 0.0, 0.55, 0.9, 0.6) | _band("oompah", "4/4") | {"style": "ryans"},
    "jig": _knobs(165.0, 0.0, 0.55, 0.9, 0.6) | _band("oompah", "6/8") | {"style": "ryans"},
    "waltz": _knobs(144.0, 0.0, 0.45, 0.9, 0.5) | _band("oompah", "3/4", chords_per_bar=1.0),
    "march": _knobs(116.0, 0.0, 0.5, 0.8, 0.7) | _band("oompah", "4/4"),
    "jazz": _knobs(132.0, 0.25, 0.55, 1.1, 0.5) | _band("walking", "4/4", swing=0.6),
    "ambient": _knobs(48.0, 0.15, 0.15, 0.9, 0.25) | _band("pad", "4/4", chords_per_bar=0.5),
    "fugue": _knobs(84.0, 0.0, 0.6, 0.9, 0.5) | _band("imitation", "4/4"),
    "gallery": _knobs(72.0, 0.25, 0.5, 1.0, 0.45) | {"texture": "auto"},
}


class Presets:
    """A shipped preset only borrows what it sets beyond the five knobs, and the next gives that back.

    So nothing is left over from one to another, and yet a metre that the user chose outlasts them.
    """

    def __init__(self, own: Mapping[str, Values] | None = None) -> None:
        self.own = own or {}  # from the config file. Each sets just what it names
        self.borrowed: Values = {}  # the values to go back to

    @property
    def names(self) -> list[str]:
        """In the order of their numbers, in which a config file's start at 5."""
        return list(dict.fromkeys([*_MOODS, *self.own, *PRESETS]))

    def named(self, name: str) -> Values:
        check_known("preset", [name], self.names)
        return self.own[name] if name in self.own else PRESETS[name]

    def switch(self, name: str, present: Mapping[str, Value]) -> tuple[Values, Values]:
        """What to set in going to a preset from these settings, and what will then be `borrowed`."""
        values = self.named(name)
        if name not in PRESETS:
            return values, {each: value for each, value in self.borrowed.items() if each not in values}
        before = dict(present) | self.borrowed
        borrowed = {each: before[each] for each in values if each not in _KNOBS and name not in self.own}
        return self.borrowed | values, borrowed
