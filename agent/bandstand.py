"""What playing alone and playing with someone share: the pulse, the key, the band, and the way out."""

import math
from collections.abc import Container
from typing import Any

from ..models import Network, Style
from ..models.keys import KeyFinder
from ..models.voices.cues import Cue
from ..models.voices.ensemble import Tokens
from ..models.voices.memory import HELD
from ..music import Chord, Key, Metre
from .events import Beat, Out, Report, Restyle
from .listening.listener import Listener
from .listening.pulse import Pulse
from .musician import Musician
from .performer import Performer


class Bandstand:
    def __init__(self, style: Style, network: Network, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.pulse = Pulse(Metre.parse(settings["metre"]), settings["tempo"], settings["swing"])
        self.musician = Musician(style, network, settings)
        self.listener = Listener(KeyFinder(style.keys))
        self.performer = Performer(settings)
        self.key: Key | None = None
        self.restyle: Restyle | None = None  # waits for the end of a phrase
        self.out: list[Out] = []
        self.beat_sent = -1  # the step of the last beat
        self.last_beat = -math.inf
        self.phrases = 0  # ended, in this piece
        self.struck = False  # whether the last step struck any note
        self.borrowed_tempo = False  # whether the pulse is at a player's tempo, and not at `tempo`
        self.said: dict[str, tuple[Any, ...]] = {}

    @property
    def owes_beat(self) -> bool:
        return self.pulse.on_beat and self.beat_sent != self.pulse.count

    def beat(self, time: float) -> Beat:
        pulse = self.pulse
        self.beat_sent, self.last_beat = pulse.count, time
        return Beat(time, pulse.bar, pulse.place // pulse.metre.beat + 1, pulse.tempo, pulse.metre.beat, pulse.metre)

    def say(self, time: float, topic: str, *values: str | int | float) -> None:
        """Only if it is news."""
        if self.said.get(topic) != values:
            self.said[topic] = values
            self.out.append(Report(time, topic, values))

    def sound(self, time: float, cue: Cue, tokens: Tokens, silent: Container[int], level: float, late: int = 0) -> None:
        """`late` is how many steps ago these notes belong, for writing them down."""
        notes = self.performer.play(time, self.pulse.count - late, cue, tokens, silent, level)
        self.out += notes
        self.struck = any(note.velocity for note in notes)
        shift = self.settings["transpose"]
        key = (self.key or Key()).transposed(shift)
        if self.key:
            self.say(time, "key", str(key))
        if cue.place % cue.metre.beat == 0 and max(tokens) >= HELD:
            chord = Chord.of(token & 255 for token in tokens if token >= HELD)
            if chord.quality is not None:
                self.say(time, "chord", chord.transposed(shift).name(key))

    def release(self, time: float, early: float = 0.0) -> None:
        """End every note, `early` steps before the next."""
        self.out += self.performer.release(time, self.pulse.count - early)

    def end_phrase(self, time: float, final: bool) -> None:
        self.out.append(Report(time, "phrase", (self.phrases + 1, int(final))))
        self.phrases = 0 if final else self.phrases + 1

    def own_tempo(self, time: float) -> None:
        """Go back to `tempo`, unless an outside clock has the pulse."""
        self.borrowed_tempo = False
        self.listener.lose_pulse()
        if self.pulse.outside is None:
            self.pulse.retime(self.settings["tempo"], time)

    @property
    def changes_wait(self) -> bool:
        return self.restyle is not None or self.settings["metre"] != str(self.pulse.metre)

    def take_up_changes(self) -> None:
        if self.restyle:
            restyle, self.restyle = self.restyle, None
            self.musician.use(restyle.style, restyle.network, restyle.band)
        pulse = self.pulse
        if self.settings["metre"] != str(pulse.metre):
            pulse.metre = Metre.parse(self.settings["metre"])
            pulse.place = (pulse.outside or 0) % pulse.metre.bar
