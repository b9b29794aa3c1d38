"""A singer at a microphone, on the virtual clock; and how to score what was heard."""

from functools import cache

import numpy as np
from rigs import Take
from scipy.fft import irfft, rfft

from ripieno.agent import NoteOut, events_of
from ripieno.models.hearing import Change, Tracker
from ripieno.models.hearing.training.sound import RATE, Heard, loudness, reverberant, tones
from ripieno.models.hearing.transcription import notes_of

HOP = 128  # samples
_LATENCY = 320  # of a synth and the air
_SPAN = 8192  # samples: a hop and the room's answer
_LONGEST = 6  # seconds that a synth's note lasts


def found_in(sung):
    return [Heard(note.start, note.pitch, note.end) for note in notes_of(sung)]


def listened(samples, rate=RATE):
    tracker = Tracker(rate)
    return tracker.hear(samples) + tracker.finish()


def matches(truth, found):
    """Pairs of indices, each used once, of notes within 80 ms and 75 cents."""
    pairs = {}
    for n, note in enumerate(truth):
        near = (m for m, each in enumerate(found) if abs(each.onset - note.onset) <= 0.08 and m not in pairs)
        if (m := next((m for m in near if abs(found[m].pitch - note.pitch) <= 0.75), None)) is not None:
            pairs[m] = n
    return [(n, m) for m, n in pairs.items()]


def f_measure(truth, found):
    return 2 * len(matches(truth, found)) / (len(truth) + len(found))


@cache
def _tone(pitch, decay):
    return tones([Heard(0, pitch, _LONGEST - 1)], level=1, decay=decay)


class Loudspeaker:
    """A plain synth, in a room."""

    def __init__(self, size, gain, decay):
        self.dry = np.zeros(size + 2 * _LONGEST * RATE, np.float32)
        self._gain = gain
        self._decay = decay
        self._sounding = {}
        self._wet = np.zeros_like(self.dry)
        room = reverberant(np.eye(1, RATE // 2)[0], np.random.default_rng(0), direct=0) / np.sqrt(2)
        self._room = rfft(room.astype(np.float32), _SPAN)

    def play(self, note):
        at = int(note.time * RATE) + _LATENCY
        if note.velocity:
            tone = _tone(note.pitch, self._decay) * (note.velocity / 80)
            self._sounding[note.voice] = (at, tone)
            self.dry[at : at + len(tone)] += tone
        else:
            start, tone = self._sounding.pop(note.voice)
            rest = tone[at - start :]
            self.dry[at : at + len(rest)] -= rest * np.minimum(np.arange(len(rest)) / 800, 1)

    def sound(self, start):
        """For a hop."""
        if (dry := self.dry[start : start + HOP]).any():
            self._wet[start : start + _SPAN] += irfft(rfft(dry, _SPAN) * self._room)
        return self._gain * self._wet[start : start + HOP]


@cache
def _undisturbed(data, kind, events, **settings):
    """What the band plays if it is not heard at all, which shows how loud it is."""
    return SungTake(np.frombuffer(data, kind), events, **settings)


class SungTake(Take):
    """The agent and the tracker together, with the band coming back so many decibels `under` the singer."""

    def __init__(self, samples, events=(), *, under=None, decay=1.0, is_told=True, **settings):
        super().__init__(events, 0, **settings)
        speaker = None
        if under is not None:
            quiet = Loudspeaker(len(samples), 1, decay)
            for out in _undisturbed(samples.tobytes(), samples.dtype, tuple(events), **settings):
                if isinstance(out, NoteOut):
                    quiet.play(out)
            last = np.flatnonzero(quiet.dry[: len(samples)] > 1e-3)[-1]
            gain = loudness(samples) / loudness(quiet.dry[:last]) * 10 ** (-under / 20)
            speaker = Loudspeaker(len(samples), gain, decay)
        self.sung = []
        self._hear(samples, speaker, is_told)
        self.found = found_in(self.sung)

    def _hear(self, samples, speaker, is_told):
        agent = self.agent
        tracker = Tracker(RATE)
        for start in range(0, len(samples) - HOP, HOP):
            tracker.expect(agent.status.scale, agent.status.coming)
            sung = tracker.hear(samples[start : start + HOP] + (speaker.sound(start) if speaker else 0))
            out = agent.run_until(tracker.time)
            out += [each for one in sung for event in events_of(one) for each in agent.hear(event)]
            for note in (each for each in out if isinstance(each, NoteOut)):
                if is_told:
                    tracker.hear_own(note.time, note.pitch, note.velocity)
                if speaker:
                    speaker.play(note)
            self.sung += sung
            self += out
        self.sung += tracker.finish()

    def starts(self):
        return [each for each in self.sung if each.change is Change.START]
