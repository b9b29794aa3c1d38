"""A hymn played in to a real server: counted in, half over OSC and half over MIDI, through a trill and a replug."""

import time
import urllib.request

import numpy as np
import symusic


def perform(server, score, tempo, send_midi, replug):
    """Returns the file that Save MIDI then gives."""
    notes, beat = score.melody, 60 / tempo
    half = len(notes) // 2
    trilled = max(notes[4:half], key=lambda note: note.duration)
    events = [(n, server.osc.send, "tap") for n in range(-score.metre.beats, int(np.ceil(notes[0].start)))]
    for index, note in enumerate(notes):
        send = (server.osc.send, "note") if index < half else (send_midi, 0x90)
        starts = np.arange(note.start, note.end - 0.15 / beat, 0.1 / beat) if note is trilled else [note.start]
        for n, (start, end) in enumerate(zip(starts, [*starts[1:], note.end])):
            pitch = note.pitch + 2 * (n % 2)
            events += [(start, *send, pitch, 80), (end - 0.03 / beat, *send, pitch, 0)]
    events.append((notes[half + 2].start + 0.3, replug))
    server.osc.expect("beat")
    origin = time.perf_counter() + (score.metre.beats + 0.5) * beat
    for at, act, *arguments in sorted(events, key=lambda event: event[0]):
        server.osc.listen(origin + at * beat - time.perf_counter())
        act(*arguments)
    server.osc.listen(0.1)
    with urllib.request.urlopen(server.url + "take.mid", timeout=10) as response:
        return symusic.Score.from_midi(response.read(), "quarter")


def misplacement(midi, score):
    """For each of the hymn's notes, the crotchets from where it is written to where the file has it."""
    played = next(track for track in midi.tracks if track.name == "player").notes
    return [min(abs(each.time - note.start) for each in played if each.pitch == note.pitch) for note in score.melody]


def accompanied(midi, score):
    """The share of the hymn's notes under which all three lower voices sound."""
    voices = [track.notes for track in midi.tracks if track.name in ("alto", "tenor", "bass")]
    middles = [note.start + note.duration / 2 for note in score.melody]
    return np.mean([sum(any(n.time <= at < n.end for n in voice) for voice in voices) == 3 for at in middles])
