"""The one table of parameters. Flags, the config file, OSC, MQTT, MIDI, the page and the docs all read it."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..art import WEIGHTINGS
from ..models.network import network_names
from ..models.patterns import TEXTURES
from ..models.style import NAME
from ..models.voices.steering import RANGES
from ..music import VOICES, Key, Metre, RipienoError
from ..music.theory.key import KEYS
from ..support.errors import quoted, unknown

Value = float | int | bool | str
NO_SONG = "none"
_MAX_TITLE = 255
SWITCH = {"1": True, "on": True, "true": True, "yes": True, "0": False, "off": False, "false": False, "no": False}


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Value  # whose type is the parameter's
    help: str
    low: float = 0
    high: float = 1
    choices: tuple[str, ...] = ()
    parse: Callable[[str], str] | None = None  # for text that may go beyond the choices
    described: str = ""  # its values in words, where a list would not do
    least: float = 0  # above 0. A knob passes through smaller values, which count as this

    @property
    def kind(self) -> str:
        return type(self.default).__name__

    @property
    def span(self) -> str:
        if self.choices:
            return self.described or ", ".join(self.choices)
        return "on or off" if self.kind == "bool" else f"{self.low:.10g} to {self.high:.10g}"

    def checked(self, value: object) -> Value:
        """The value in its proper type, from a number or from text as people type it."""
        if self.kind == "str":
            text = str(value).strip()
            if self.parse and isinstance(value, str):
                return self.parse(text)
            if match := [choice for choice in self.choices if choice.lower() == text.lower()]:
                return match[0]
            raise RipienoError(f"{self.name} must be one of {self.span}, not {quoted(value)}")
        if self.kind == "bool" and str(value).strip().lower() in SWITCH:
            return SWITCH[str(value).strip().lower()]
        number = number_of(value)
        if not self.low <= number <= self.high or (isinstance(value, bool) and self.kind != "bool"):
            raise RipienoError(f"{self.name} must be {self.span}, not {quoted(value)}")
        if self.kind == "float":
            return self.least if 0 < number < self.least else number
        return number >= 0.5 if self.kind == "bool" else round(number)

    def scaled(self, fraction: float) -> Value:
        """The value at a knob's position, from 0 to 1."""
        if self.choices:
            return self.choices[min(int(fraction * len(self.choices)), len(self.choices) - 1)]
        return self.checked(self.low + fraction * (self.high - self.low))


def number_of(value: Any) -> float:
    """NaN for anything that is not a number, so that it fails every range check."""
    try:
        return float(value) if isinstance(value, int | float | str) else math.nan
    except ValueError, OverflowError:
        return math.nan


def _name(text: str) -> str:
    if not NAME.fullmatch(text):
        raise RipienoError(f"{quoted(text)} is not a name: use letters, digits, spaces, _ and -")
    return text


def _metre(text: str) -> str:
    metre = Metre.parse(text)
    if not 6 <= metre.bar <= 30 or metre.bar % 2:
        raise RipienoError(f"metre must have bars of 3 to 15 quavers, such as 4/4, 3/4 or 6/8, not {metre}")
    return str(metre)


def _key(text: str) -> str:
    return "auto" if text.lower() == "auto" else str(Key.parse(text))


def bars_of(text: str) -> tuple[int, int] | None:
    """The first and last bars of a `loop`."""
    if text.lower() in ("off", "none", ""):
        return None
    match = re.fullmatch(r"(\d{1,5})(?:\s*(?:[-–,:\s]|to)\s*(\d{1,5}))?", text, re.ASCII)
    if not match or int(match[1]) > int(match[2] or match[1]):
        raise RipienoError(f"loop must be off, or a first and a last bar such as 5-8, not {quoted(text)}")
    return int(match[1]), int(match[2] or match[1])


def _loop(text: str) -> str:
    bars = bars_of(text)
    return f"{bars[0]}-{bars[1]}" if bars else "off"


def _song(text: str) -> str:
    if len(text) > _MAX_TITLE or not text.isprintable():
        raise RipienoError(f"{quoted(text)} is not the name of a song")
    return NO_SONG if text.lower() in (NO_SONG, "") else text


def _voice(voice: str, channel: int, low: int, high: int) -> list[Parameter]:
    return [
        Parameter(f"{voice}_mute", False, f"Silence the {voice}"),
        Parameter(f"{voice}_low", low, f"The {voice}'s lowest MIDI pitch", 21, 108),
        Parameter(f"{voice}_high", high, f"The {voice}'s highest MIDI pitch", 21, 108),
        Parameter(f"{voice}_channel", channel, f"The {voice}'s MIDI channel", 1, 16),
        Parameter(f"{voice}_program", 0, f"The {voice}'s General MIDI program; 0 is as the texture suggests", 0, 128),
    ]


_TABLE = [
    Parameter("mode", "auto", "auto plays alone, and accompanies while someone plays",
              choices=("auto", "solo", "accompany", "answer", "duet")),
    Parameter("style", "bach", "What it has learnt; changes at a phrase end", choices=("bach", "ryans"),
              parse=_name, described="bach, ryans, or the name of one that you have trained"),
    Parameter("network", "ensemble", "Which layers play; changes at a phrase end", choices=network_names(),
              parse=_name),
    Parameter("texture", "auto", "How the chords are played: auto suits a player, and alone goes through them all",
              choices=("auto", "chorale", "pad", *TEXTURES)),
    Parameter("chords_per_bar", 0.0, "How often the harmony changes: 0 is as the tune suggests, or 0.25 to 4", 0, 4,
              least=0.25),
    Parameter("song", NO_SONG, "The song to play with you", choices=(NO_SONG,), parse=_song,
              described="none, or the name of one in the folder of songs"),
    Parameter("intro", 0, "Bars before a song's tune; with 0 it waits for your first note", 0, 32),
    Parameter("verses", 1, "Times through a song; 0 goes round until a cadence is asked for", 0, 99),
    Parameter("loop", "off", "Bars of a song to go round, for practice", choices=("off",), parse=_loop,
              described="off, or a first and a last bar such as 5-8"),
    Parameter("dropout", "tune", "When you stop in a song it takes the tune, keeps up the backing, or waits",
              choices=("tune", "backing", "wait")),
    Parameter("novelty", 0.0, "From the style alone to the novelty layers leading"),
    Parameter("weighting", "feedforward", "How the novelty layers share their say", choices=WEIGHTINGS),
    Parameter("tempo", 80.0, "Crotchets a minute", 20, 300),
    Parameter("key", "auto", "auto wanders, and follows a player", choices=("auto", *map(str, KEYS)), parse=_key,
              described="auto, or such as G, Bb, F#m, Edor, G mixolydian"),
    Parameter("metre", "4/4", "Changes at a phrase end", choices=("4/4", "3/4", "2/4", "6/8"), parse=_metre,
              described="4/4, 3/4, 2/4, 6/8, or any other of 3 to 15 quavers"),
    Parameter("clock", "follow", "follow keeps its own pulse until someone plays, then takes theirs",
              choices=("follow", "internal", "midi", "link", "osc")),
    Parameter("given", "soprano", "The voice that a player's notes take", choices=VOICES),
    Parameter("temperature", 1.0, "Low is plain, high is wayward", 0.2, 2),
    Parameter("density", 0.5, "From block chords to running lines"),
    Parameter("dynamics", 0.5, "From soft to loud; with a player, around their level"),
    Parameter("volume", 1.0, "Scales every velocity; 0 is silent"),
    Parameter("swing", 0.0, "Delays off-beat quavers; 0.67 gives triplets"),
    Parameter("pause", 0.0, "Seconds of silence between pieces", 0, 600),
    Parameter("transpose", 0, "Semitones added to every note sent", -24, 24),
    Parameter("split", 0, "Keys below this pitch are read as chords; 0 finds the left hand by ear", 0, 127),
    Parameter("seed", 0, "The same seed and events give the same music", 0, 2**31 - 1),
    *(p for n, (voice, span) in enumerate(zip(VOICES, RANGES), 1) for p in _voice(voice, n, *span)),
]  # fmt: skip
PARAMETERS = {parameter.name: parameter for parameter in _TABLE}
DEFAULTS: dict[str, Any] = {parameter.name: parameter.default for parameter in _TABLE}

ACTIONS = {
    "start": "Start playing",
    "stop": "Stop, and release every note",
    "panic": "Release every note and forget held keys; it plays on",
    "cadence": "Close the piece now, or with the last note of a player",
    "tap": "Tap a beat: sets the tempo, and counts a player in",
    "tick": "One beat, when clock is osc",
    "forget": "Forget the player's motifs, and all that the novelty layers have learnt",
}


def parameter(name: str) -> Parameter:
    """`alto_mute`, `alto-mute` and `alto/mute` are the same."""
    found = PARAMETERS.get(name.replace("-", "_").replace("/", "_"))
    if not found:
        raise unknown("parameter", name, PARAMETERS)
    return found


def checked(values: Mapping[str, object]) -> dict[str, Value]:
    return {parameter(name).name: parameter(name).checked(value) for name, value in values.items()}


def ranges_of(settings: Mapping[str, Any]) -> tuple[tuple[int, int], ...]:
    """Knobs pass each other on their way, so a low above its high is read the other way round."""
    pairs = ((settings[f"{voice}_low"], settings[f"{voice}_high"]) for voice in VOICES)
    return tuple((min(pair), max(pair)) for pair in pairs)
