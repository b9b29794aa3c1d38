"""What a message means, whether it came by OSC, MQTT, MIDI or the page."""

import asyncio
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..agent.events import Harmony, Restyle, Set
from ..agent.parameters import PARAMETERS, SWITCH, Parameter, Value, number_of, parameter
from ..models import Network, Style, load_network, load_style
from ..models.band import band_for
from ..models.style import style_paths
from ..music import Chord, RipienoError
from ..music.theory.chords import parse_symbol
from ..support.errors import quoted, unknown
from .actions import ACTIONS, SONG_STEPS
from .conductor import Conductor
from .log import log
from .midi.clock import ClockIn
from .notes_in import PITCH, NotesIn
from .presets import Presets
from .songs.songs import Songs, loop_of, text_of
from .timing.link import require_link

COMMANDS = ("note", "chord", "chords", "bar", "preset", "learn")
_FIRST = ("song", "loop")  # of several parameters, so that the others are for that song
_ERRORS_A_SECOND = 50
_MAX_ERROR_LENGTH = 300
_MAX_CHORD_PITCHES = 32


def load_band(style: str, network: str) -> tuple[Style, Network]:
    """Load a style and a network by name. Raises RipienoError if they do not go together."""
    loaded = load_style(style), load_network(network)
    band_for(*loaded)  # refuses a network that the style has no layers for
    return loaded


def fires(name: str, arguments: Sequence[Any]) -> bool:
    """A button sends 1 when pressed and 0 when let go. Only the first is an action."""
    if not arguments:
        return True
    number = number_of(SWITCH.get(str(arguments[0]).lower(), arguments[0]))
    if not abs(number) < float("inf"):
        raise RipienoError(f"{name} takes nothing, or a non-zero number, not {quoted(arguments[0])}")
    return number != 0


def in_order(names: Iterable[str]) -> list[str]:
    """The order in which to set several parameters."""
    return sorted(names, key=lambda name: _FIRST.index(name) if name in _FIRST else len(_FIRST))


def _takes_choice(name: str) -> bool:
    """Whether a choice may follow the name in an address, as in `mode/duet`."""
    return name in ("chord", "preset") or (name in PARAMETERS and bool(PARAMETERS[name].choices))


def _by_index(name: str, choices: Sequence[str], value: Any) -> Any:
    """A number stands for a choice, from 0, as a menu or a radio button sends it."""
    if isinstance(value, bool) or str(value) in choices or math.isnan(index := number_of(value)):
        return value
    if not (0 <= index < len(choices) and index.is_integer()):
        raise RipienoError(f"{name} takes a name, or a whole number from 0 to {len(choices) - 1}, not {quoted(value)}")
    return choices[int(index)]


class _Glide(NamedTuple):
    start: float
    goal: float
    since: float
    seconds: float


class Controls:
    """Turns named messages from any input into the agent's events, and announces changes."""

    def __init__(self, conductor: Conductor) -> None:
        self.conductor = conductor
        self.settings = conductor.agent.settings
        self.presets = Presets()
        # When someone set each parameter whose value is still theirs.
        self.set_by_hand: dict[str, float] = {}
        self.heard: dict[str, float] = {}  # when each input last spoke
        self.learning: str | None = None  # the parameter that the next MIDI controller will take
        self.on_stop: Callable[[], None] = lambda: None
        self.midi_clock = ClockIn(self.settings["tempo"])
        self.songs = Songs(
            conductor, self._style_source, lambda: self.set_by_hand.pop("tempo", None), self._refuse_song
        )
        self.style_file: Path | None = None  # that a flag gave
        self._notes = NotesIn(conductor)
        self._glides: dict[str, _Glide] = {}
        self._announced = dict(self.settings)
        self._band = conductor.agent.status.style, conductor.agent.status.network
        self._first_style = self.settings["style"], self._band[0]
        self._asked: dict[str, Value] = {}  # the style and network, until they have loaded
        self._wanted: dict[str, str] = {}  # those of them that have not begun to
        self._loading: asyncio.Task[None] | None = None
        self._errors = (0.0, 0)  # when this second began, and how many there have been in it
        conductor.every(0.1, self._announce_changes)
        conductor.every(0.1, self._move_glides)

    def handle(self, name: str, arguments: Sequence[Any], source: str) -> None:
        """Raises RipienoError for a message that makes no sense, and then nothing has changed."""
        conductor = self.conductor
        now = self.heard[source.partition(" ")[0]] = conductor.now()
        head, _, choice = name.partition("/")
        if name == "note":
            self._notes.play(arguments, source)
        elif name in ACTIONS:
            if fires(name, arguments):
                self._do(name)
        elif name == "chord":
            conductor.submit(Harmony(now, _chord(arguments)))
        elif name == "chords":
            self.songs.play_chart(text_of(arguments))
        elif name == "bar":
            self.songs.go_to(arguments)
        elif name == "preset":
            self._preset(str(_by_index(name, self.presets.names, arguments[0])) if len(arguments) == 1 else "")
        elif name == "learn":
            self.learning = parameter(str(arguments[0])).name if arguments else None
        elif choice and _takes_choice(head):
            if fires(name, arguments):  # a button for each choice
                self.handle(head, [choice], source)
        elif name.replace("/", "_").replace("-", "_") not in PARAMETERS:
            raise unknown("message", name, [*COMMANDS, *ACTIONS, *PARAMETERS])
        else:
            self._parameter(parameter(name), arguments)

    def choices_of(self, known: Parameter) -> list[str]:
        """In the order of their numbers."""
        if known.name == "song":
            return self.songs.set_list.choices
        return list(style_paths() if known.name == "style" else known.choices)

    def song_named(self, arguments: Sequence[Any]) -> str:
        """A number is a place in the set list, unless a song has it for a name."""
        return str(_by_index("song", self.songs.set_list.choices, text_of(arguments)))

    def _do(self, action: str) -> None:
        if action in SONG_STEPS:
            self.set("song", self.songs.set_list.neighbour(SONG_STEPS[action]))
            return
        if action in ("stop", "panic"):
            self.on_stop()
        elif action == "start" and self.settings["clock"] == "midi":
            self.midi_clock.join()
        tempo = self.settings["tempo"]
        self.conductor.do(action)
        if self.settings["tempo"] != tempo:  # by a tap
            self._mark_set_by_hand("tempo")
            self.songs.give_tempo(self.settings["tempo"])

    def _preset(self, name: str) -> None:
        values, borrowed = self.presets.switch(name, self.settings | self._asked)
        self.set_all(values)
        self.presets.borrowed = borrowed

    def _parameter(self, known: Parameter, arguments: Sequence[Any]) -> None:
        if not arguments:
            self.conductor.announce("param", known.name, self.settings[known.name])
            if known.name == "texture" and self.conductor.texture:  # for a patch that has only now been opened
                self.conductor.announce("texture", self.conductor.texture)
            elif known.name == "song":
                self.conductor.announce("song", *self.conductor.song)
        elif known.name in ("song", "loop"):
            self.set(known.name, text_of(arguments) if known.name == "song" else loop_of(arguments))
        elif len(arguments) > 1:
            raise RipienoError(f"{known.name} takes one value: {known.span}")
        elif known.choices and not math.isnan(number_of(arguments[0])):
            self.set(known.name, _by_index(known.name, self.choices_of(known), arguments[0]))
        else:
            self.set(known.name, arguments[0])

    def _mark_set_by_hand(self, name: str) -> None:
        self.set_by_hand[name] = self.conductor.now()
        self._glides.pop(name, None)
        self.presets.borrowed.pop(name, None)

    def glide(self, name: str, goal: float, seconds: float) -> None:
        """Move a number there gradually. Setting it in any other way ends that."""
        self._mark_set_by_hand(name)
        self._glides[name] = _Glide(self.settings[name], goal, self.conductor.now(), seconds)

    def _move_glides(self) -> None:
        now = self.conductor.now()
        for name, glide in list(self._glides.items()):
            through = min((now - glide.since) / glide.seconds, 1)
            self.set(name, round(glide.start + through * (glide.goal - glide.start), 4))
            if through < 1:
                self._glides[name] = glide

    def set_all(self, values: Mapping[str, object]) -> None:
        for name in in_order(values):
            self.set(name, values[name])

    def set(self, name: str, value: object, *, by_hand: bool = True) -> None:
        """Check and set a parameter. One set `by_hand` is saved, and drift leaves it alone."""
        known = parameter(name)
        name = known.name
        value = known.checked(value)
        if name == "clock" and value == "link":
            require_link()
        elif name == "song":
            self.songs.choose(self.song_named([value]))
        elif name == "loop":
            self.songs.loader.loop(str(value))
        elif name == "tempo" and by_hand:
            self.songs.give_tempo(float(value))
        self._mark_set_by_hand(name)
        if not by_hand:
            del self.set_by_hand[name]
        if name in ("style", "network"):
            self._asked[name] = self._wanted[name] = str(value)
            self._loading = self._loading or asyncio.create_task(self._load())
        elif name not in _FIRST:
            self.conductor.submit(Set(self.conductor.now(), name, value))

    def refuse(self, error: Exception, source: str) -> str | None:
        """Count and report a bad message.

        Returns what to tell its sender, unless there are too many.
        """
        self.conductor.counts["refused"] += 1
        now = self.conductor.now()
        (since, count) = self._errors
        self._errors = (since, count + 1) if now - since < 1 else (now, 1)
        if self._errors[1] > _ERRORS_A_SECOND:
            return None
        text = str(error)[:_MAX_ERROR_LENGTH]
        log.warning("%s: %s", source, text)
        self.conductor.announce("error", text)
        return text

    async def _load(self) -> None:
        """Files are read off the loop, and only the latest that was asked for is."""
        try:
            while self._wanted:
                wanted = self._wanted
                self._wanted = {}
                style, network = self._band
                try:
                    if "style" in wanted:
                        style = await asyncio.to_thread(self._load_style, wanted["style"])
                    if "network" in wanted:
                        network = await asyncio.to_thread(load_network, wanted["network"])
                    now = self.conductor.now()
                    restyle = await asyncio.to_thread(Restyle, now, style, network, wanted)
                except RipienoError as error:
                    self.refuse(error, "loading")
                    self._announced |= dict.fromkeys(wanted)  # so that controls spring back
                    continue
                if any(self.settings[name] != value for name, value in wanted.items()):
                    self._band = style, network
                    self.conductor.submit(restyle)
        finally:
            self._loading = None
            self._asked = {}

    def _refuse_song(self, error: RipienoError) -> None:
        self.refuse(error, "loading")
        self._announced["song"] = None  # so that controls spring back

    async def _style_source(self) -> str | Path:
        """What another process must load, to have the style that a song will be played in."""
        if self._loading:
            await asyncio.wait([self._loading])
        name = self.settings["style"]
        return self.style_file if self.style_file and name == self._first_style[0] else name

    def _load_style(self, name: str) -> Style:
        """One that a flag gave as a file cannot be found by its name, yet a preset must be able to give it back."""
        first_name, first = self._first_style
        return first if name == first_name and name not in style_paths() else load_style(name)

    def _announce_changes(self) -> None:
        for name, value in self.settings.items():
            if self._announced[name] != value:
                self._announced[name] = value
                self.conductor.announce("param", name, value)


def _chord(arguments: Sequence[Any]) -> Chord | None:
    if len(arguments) == 1 and isinstance(arguments[0], str):
        return parse_symbol(arguments[0]) if arguments[0].strip() else None
    if len(arguments) > _MAX_CHORD_PITCHES:
        raise RipienoError(f"a chord takes a name, or up to {_MAX_CHORD_PITCHES} pitches")
    return Chord.of([int(PITCH.checked(pitch)) for pitch in arguments]) if arguments else None
