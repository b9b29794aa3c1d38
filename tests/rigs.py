"""The agent and the server's parts on a virtual clock."""

from functools import cache

from ripieno.agent import Agent, Beat, Do, NoteOut, Played, Report
from ripieno.models import load_style
from ripieno.music import Key, Note, Score, load_corpus, split_by_tune
from ripieno.server.conductor import Conductor
from ripieno.server.controls import Controls
from ripieno.server.mappings import Mapper
from ripieno.server.midi.receiver import MidiIn, MidiSource
from ripieno.server.midi.sender import MidiOut, MidiTarget

bach = cache(load_style)
# A tune made for these tests, in C: pitch and crotchets.
TUNE = [
    (67, 1),
    (72, 1),
    (71, 1),
    (72, 1),
    (74, 1),
    (76, 1),
    (74, 2),
    (76, 1),
    (77, 1),
    (76, 0.5),
    (74, 0.5),
    (72, 1),
    (74, 1),
    (71, 1),
    (72, 2),
]


@cache
def chorales():
    """Training and held out. They are shared, so leave them as they are."""
    return split_by_tune(load_corpus())


def tune(shift=0, start=0.0, notes=TUNE, **fields):
    line = []
    for pitch, length in notes:
        line.append(Note(pitch + shift, start, length))
        start += length
    return Score({"soprano": tuple(line)}, **{"key": Key(shift % 12), "phrase_ends": (start,)} | fields)


def playing(notes=TUNE, start=0.0, beat=0.6, shift=0, **fields):
    """The events of someone playing these notes."""
    events = []
    for note in tune(shift, 0, notes).melody:
        on, off = start + note.start * beat, start + note.end * beat - 0.03
        events += [Played(on, note.pitch, **{"velocity": 80} | fields), Played(off, note.pitch, 0)]
    return events


class Take(list):
    """What an agent put out, given some events."""

    def __init__(self, events=(), until=10.0, *, prepare=False, band=(), **settings):
        self.agent = agent = Agent(*band or [bach()], **{"seed": 1} | settings)
        self += agent.hear(Do(0, "start"))
        for event in [*sorted(events, key=lambda e: e.time), None]:
            while (due := agent.due()) < (event.time if event else until):
                self += agent.advance(due)
                if prepare:
                    agent.prepare()
            self += agent.hear(event) if event else []

    def struck(self, start=0.0, end=1e9):
        return [o for o in self if isinstance(o, NoteOut) and o.velocity and start <= o.time < end]

    def beats(self, start=0.0, end=1e9):
        return [o for o in self if isinstance(o, Beat) and start <= o.time < end]

    def said(self, topic):
        return [(o.time, *o.values) for o in self if isinstance(o, Report) and o.topic == topic]

    def sounding(self, time=1e9):
        voices = {}
        for o in self:
            if isinstance(o, NoteOut) and o.time <= time:
                if o.velocity:
                    assert o.voice not in voices, "struck without a release"
                    voices[o.voice] = o.pitch
                else:
                    assert voices.pop(o.voice) == o.pitch
        return voices


class Rig:
    """A conductor with one MIDI input, and one MIDI output that keeps what it is sent."""

    def __init__(self, target=None, **settings):
        self.time, self.sent = 0.0, []
        self.agent = Agent(bach(), **{"seed": 1} | settings)
        self.conductor = Conductor(self.agent, lambda: self.time)
        self.controls = Controls(self.conductor)
        self.mapper = Mapper(self.controls)
        self.input = MidiIn(self.controls, self.mapper, MidiSource("keys"))
        self.output = MidiOut(
            target or MidiTarget("synth"), self.agent.settings, lambda m: self.sent.append((self.time, *m))
        )
        self.conductor.add(self.output)
        self.conductor.do("start")

    def run(self, seconds):
        end = self.time + seconds
        while (due := self.conductor.due()) <= end:
            self.time = max(self.time, due)
            self.conductor.tick()
        self.time = end

    def midi(self, *messages, then=0.0):
        for text in messages:
            self.input.hear(self.time, bytes.fromhex(text))
            self.run(then)

    def do(self, name, *arguments):
        self.controls.handle(name, arguments, "test")

    def struck(self, start=0.0):
        return [m for m in self.sent if m[1] >> 4 == 9 and m[0] >= start]

    def sounding(self):
        return keys_down(m[1:] for m in self.sent)


def keys_down(messages):
    """What a synth would still be sounding, if it ignored "all notes off"."""
    down = set()
    for status, *data in messages:
        if status >> 4 == 9 and data[1]:
            assert (status & 15, data[0]) not in down, "struck without a release"
            down.add((status & 15, data[0]))
        elif status >> 4 in (8, 9):
            down.remove((status & 15, data[0]))
    return down
