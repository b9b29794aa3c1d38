"""Days in a gallery, on the virtual clock: opening hours, slow change, and visitors, in every mode."""

import random
import time
from collections import deque
from datetime import datetime, timedelta

import numpy as np
from rigs import TUNE, Rig, keys_down

from ripieno.agent import PARAMETERS, Played
from ripieno.server.gallery.day import Gallery
from ripieno.server.gallery.drift import Drift
from ripieno.server.gallery.hours import Hours
from ripieno.server.output import Output

MODES = PARAMETERS["mode"].choices
TEXTURES = PARAMETERS["texture"].choices
OPENS = 10 * 3600


class Ear(Output):
    """Counts 16-bar stretches of both outer voices that an earlier piece of the day had too."""

    precise = False

    def __init__(self):
        super().__init__("ear")
        self.bars, self.bar, self.seen, self.piece, self.repeats = deque(maxlen=16), [], {}, 0, 0

    def note(self, time, voice, pitch, velocity):
        if velocity and voice in (0, 3):
            self.bar.append((voice, pitch))

    def report(self, time, topic, values):
        self.piece += topic == "phrase" and values[1]

    def beat(self, time, beat):
        if beat.beat != 1:
            return
        self.bars.append(self.bar)
        self.bar = []
        lines = tuple(map(tuple, self.bars))
        if all(sum(any(v == voice for v, _ in bar) for bar in lines) >= 12 for voice in (0, 3)):
            self.repeats += self.seen.setdefault(hash(lines), self.piece) != self.piece


def visit(rig, rng):
    """Someone plays part of a tune, badly, or just pokes at the keys; and may walk off with one down."""
    shift, beat, pokes = rng.randrange(-9, 9), rng.uniform(0.35, 1), rng.random() < 0.4
    notes = (TUNE * 2)[rng.randrange(8) :][: rng.randrange(3, 24)]
    for n, (pitch, length) in enumerate(notes, 1):
        pitch, length = (rng.randrange(40, 96), rng.expovariate(1)) if pokes else (pitch + shift, length)
        rig.conductor.submit(Played(rig.time, pitch, rng.randrange(30, 120)))
        rig.run(length * beat * rng.uniform(0.9, 1.1))
        if n < len(notes) or rng.random() < 0.9:
            rig.conductor.submit(Played(rig.time, pitch, 0))


def soak(days, hours, visit_every, seed=0, hourly=lambda: 0):
    rig, rng, ear = Rig(seed=seed), random.Random(seed), Ear()
    gallery = Gallery(rig.controls, "soak", lambda: datetime(2024, 1, 1) + timedelta(seconds=rig.time))
    gallery.hours = Hours(tuple((d * 86400 + OPENS, d * 86400 + OPENS + round(hours * 3600)) for d in range(7)))
    gallery.drift = Drift((("novelty", 0, 0.8), ("density", 0.25, 0.7), ("tempo", 58, 84), ("pause", 0, 20)), True)
    rig.conductor.add(gallery)
    rig.conductor.add(ear)
    for day in range(days):
        rig.time = day * 86400 + OPENS - 30
        ear.seen, ear.repeats, notes, costs, samples, modes = {}, 0, 0, [], [], set()
        for part in range(parts := max(round(hours), len(MODES))):
            rig.do("mode", mode := MODES[(part + day) % len(MODES)])
            modes.add(mode)
            # Most days are left to `auto`. On the others it goes through the textures.
            rig.do("texture", TEXTURES[(part + day) % len(TEXTURES)] if day % 3 == 2 else "auto")
            end, started, before = (
                day * 86400 + OPENS + (part + 1) * hours * 3600 / parts,
                time.process_time(),
                rig.time,
            )
            while rig.time < end:
                rig.run(min(rng.expovariate(1 / visit_every), end - rig.time))
                visit(rig, rng)
            costs += [(time.process_time() - started) / (rig.time - before)] * (mode == "solo")
            notes += len(rig.struck())
            rig.sent[:] = [(0, 0x90 | channel, pitch, 1) for channel, pitch in rig.sounding()]
            samples.append(hourly())
        rig.run(60)
        stuck = len(keys_down(m[1:] for m in rig.sent))
        yield {
            "day": day + 1,
            "notes": notes,
            "modes": len(modes),
            "faults": rig.conductor.counts["faults"],
            "stuck": stuck,
            "repeats": ear.repeats,
            "cpu": float(np.mean(costs)),
            "samples": samples,
        }
