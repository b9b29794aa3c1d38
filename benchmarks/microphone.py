"""Hearing notes in sound: beside other trackers, under the band's own sound, and for the chords that follow."""

import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import psutil
import soundfile
from accompanying import triad_of
from common import arguments, table
from other_trackers import PEERS
from peers import RIPIENO, Process
from players import Struck, events_of
from recordings import tunes
from rigs import Take
from sounds import HOP, SungTake, found_in, listened, matches
from threadpoolctl import threadpool_limits

from ripieno.agent import Do
from ripieno.models.hearing import Change, Tracker
from ripieno.models.hearing.frames import PITCH, Analyser
from ripieno.models.hearing.training.sound import RATE, loudness, noise
from ripieno.music import Chord
from ripieno.music.score import in_force
from ripieno.music.theory.chords import mask_of

INSTRUMENTS = ("sax", "voice")
RACED = 5  # tunes, since pYIN is slow
AFTER = 12  # seconds of the room alone


def ours(samples):
    """A hop at a time, as live. Gives the notes, and when each was told."""
    tracker = Tracker(RATE)
    sung = [each for start in range(0, len(samples), HOP) for each in tracker.hear(samples[start : start + HOP])]
    return found_in(sung + tracker.finish()), [each.time for each in sung if each.change is Change.START]


def f_of(pairs):
    pairs = list(pairs)
    return 2 * sum(len(matches(*pair)) for pair in pairs) / sum(len(truth) + len(found) for truth, found in pairs)


def race(track, played):
    track(played[0].samples[: 3 * RATE])  # to warm up
    start = time.process_time()
    heard = [track(tune.samples) for tune in played]
    share = (time.process_time() - start) / sum(len(tune.samples) / RATE for tune in played)
    delays = [
        told[m] - tune.notes[n].onset
        for tune, (found, told) in zip(played, heard)
        for n, m in (matches(tune.notes, found) if told else ())
    ]
    delay = 1000 * float(np.median(delays)) if delays else "whole file"
    return [f_of((tune.notes, found) for tune, (found, _) in zip(played, heard)), delay, 100 * share]


def told_rightly(played):
    """The share of notes that need no correction."""
    changes = [each for tune in played for each in listened(tune.samples) if each.change in (Change.START, Change.END)]
    return float(np.mean([start.pitch == end.pitch for start, end in zip(changes[::2], changes[1::2])]))


def with_its_key(tune):
    tracker = Tracker(RATE)
    tracker.expect(mask_of(tune.score.key.transposed(tune.shift).scale), 0)
    return tune.notes, found_in(tracker.hear(tune.samples) + tracker.finish())


def as_sung(tune):
    """With the pitch that each note has, by the median of its frames, in place of the one that was meant."""
    pitches = Analyser(RATE).frames(tune.samples)[:, PITCH]
    spans = (slice(int((note.onset + 0.06) * RATE / HOP), int(note.end * RATE / HOP) + 2) for note in tune.notes)
    notes = [note._replace(pitch=np.median(pitches[span])) for note, span in zip(tune.notes, spans)]
    return notes, found_in(listened(tune.samples))


def counted_in(tune):
    """Settings and taps for a band that has been given the bar, so that only the hearing differs."""
    metre = tune.score.metre
    beat = tune.beat * metre.beat / 4
    line = tune.time_of(0) - metre.beats * beat
    settings = {"mode": "accompany", "texture": "pad", "metre": str(metre), "tempo": 60 / tune.beat}
    return settings, [Do(line + n * beat, "tap") for n in range(metre.beats)]


def delayed(tune, seconds=8):
    """So that there is time for a count-in."""
    notes = [note._replace(onset=note.onset + seconds, end=note.end + seconds) for note in tune.notes]
    room = np.resize(tune.samples[: RATE // 2], seconds * RATE)
    return tune._replace(samples=np.concatenate([room, tune.samples]), notes=notes, start=tune.start + seconds)


def agreement(take, tune):
    """For each beat, whether the sheet's triad is the one that has been reported by the middle of it."""
    said = [(at, Chord.parse(name)) for at, name, *_ in take.said("chord")]
    beat = tune.score.metre.beat / 4
    for position in np.arange(np.ceil(tune.score.start / beat) * beat, tune.score.end, beat):
        at = tune.time_of(position + beat / 2)
        if at < tune.notes[-1].end and (wanted := in_force(tune.score.chords, position, None)):
            chord = in_force(said, at, None)
            yield bool(chord) and triad_of(chord) == triad_of(wanted.transposed(tune.shift))


def with_the_band(played):
    over_midi, by_ear, pairs, delays = [], [], [], []
    for tune in map(delayed, played):
        settings, taps = counted_in(tune)
        keys = events_of([Struck(note.onset, note.pitch, None, note.end) for note in tune.notes])
        over_midi += agreement(Take([*taps, *keys], tune.notes[-1].end, **settings), tune)
        take = SungTake(tune.samples, taps, **settings)
        by_ear += agreement(take, tune)
        pairs.append((tune.notes, take.found))
        attacks = {note.time for note in take.struck()}
        told = [start.time for start in take.starts()]
        delays += [told[m] - tune.notes[n].onset for n, m in matches(*pairs[-1]) if told[m] in attacks]
    return [f_of(pairs), 1000 * float(np.median(delays)), 100 * np.mean(over_midi), 100 * np.mean(by_ear)]


def under_its_own_sound(played, **how):
    """Like a piano and like an organ, by turns. It has stopped if nothing sounds at the end."""
    pairs, stopped = [], 0
    for n, tune in enumerate(played):
        samples = np.concatenate([tune.samples, np.resize(tune.samples[: RATE // 2], AFTER * RATE)])
        take = SungTake(samples, decay=(0.8, np.inf)[n % 2], mode="accompany", **how)
        pairs.append((tune.notes, take.found))
        stopped += not take.sounding() and not take.struck(len(samples) / RATE - 1)
    return [f_of(pairs), f"{stopped} of {len(played)}"]


def an_hour(tune):
    """Through the installed command, in stereo at 44.1 kHz."""
    rate = 44100
    sound = np.interp(np.arange(0, len(tune.samples), RATE / rate), np.arange(len(tune.samples)), tune.samples)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for minutes, suffix in ((6, ".wav"), (60, ".wav"), (60, ".flac")):
            path = Path(folder, "long" + suffix)
            with soundfile.SoundFile(path, "w", rate, 2) as file:
                for start in range(0, minutes * 60 * rate, len(sound)):
                    file.write(np.c_[sound, sound][: minutes * 60 * rate - start])
            start = time.perf_counter()
            memory = 0
            with Process(RIPIENO, "transcribe", path, "-o", Path(folder, "long.mid")) as command:
                while command.poll() is None:
                    memory = max(memory, psutil.Process(command.pid).memory_info().rss)
                    time.sleep(0.05)
            assert command.returncode == 0, command.said
            rows.append(
                [f"{minutes} minutes of {suffix}", minutes * 60 / (time.perf_counter() - start), memory / 2**20]
            )
    table(["`ripieno transcribe`", "times real time", "MB"], rows)


def main():
    args = arguments(__doc__, tuning=0, peers=1, hour=1)
    if not args.data:
        sys.exit()
    threadpool_limits(1)
    sets = {name: list(tunes(args.data, name, held_out=not args.tuning)) for name in (*INSTRUMENTS, "singer")}
    header = ["note F", "median delay, ms", "% of a core"]
    rows = [
        [kind, *race(ours, played), f_of(map(with_its_key, played)), f_of(map(as_sung, played))]
        for kind, played in sets.items()
    ]
    table(["all the tunes", *header, "F with the key given", "F against the sung pitch"], rows)
    if args.peers:
        racing = product(INSTRUMENTS, ({"Ripieno": ours} | PEERS).items())
        rows = [[kind, name, *race(track, sets[kind][:RACED])] for kind, (name, track) in racing]
        table([f"the first {RACED}", "", *header], rows)
    rows = [[name, 100 * told_rightly(sets[name]), *with_the_band(sets[name])] for name in INSTRUMENTS]
    table(["", "right at first, %", "note F", "to the chord, ms", "sheet's chord over MIDI, %", "by ear"], rows)
    cases = {"no loudspeaker": {}, "10 dB under": {"under": 10}, "not told its notes": {"under": 10, "is_told": False}}
    rows = [
        [name, case, *under_its_own_sound(sets[name], **how)] for name in INSTRUMENTS for case, how in cases.items()
    ]
    table(["", "its own sound", "note F", "stops"], rows)
    room = loudness(sets["voice"][0].samples) * noise(60 * RATE, np.random.default_rng(0))
    table(
        ["a minute of noise, dB under a voice", "notes"], [[n, len(ours(room / 10 ** (n / 20))[0])] for n in (30, 10)]
    )
    if args.hour:
        an_hour(sets["voice"][0])


if __name__ == "__main__":
    main()
