"""Writing a score as a type 1 MIDI file."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

import mido

from ..score import PIANO, VOICES, Score
from ..theory.metre import STEPS
from .read_midi import PHRASE_MARK

TICKS = 480


def track_of(events: Iterable[tuple[float, Any]]) -> mido.MidiTrack:
    """From messages at times in crotchets. Those at the same tick keep their order."""
    track = mido.MidiTrack()
    before = 0
    in_ticks = ((round(at * TICKS), message) for at, message in events)
    for tick, message in sorted(in_ticks, key=lambda event: event[0]):
        message.time = tick - before
        before = tick
        track.append(message)
    return track


def midi_file(tracks: list[mido.MidiTrack]) -> bytes:
    buffer = io.BytesIO()
    mido.MidiFile(type=1, ticks_per_beat=TICKS, charset="utf-8", tracks=tracks).save(file=buffer)
    return buffer.getvalue()


def _time_signatures(score: Score) -> Iterator[tuple[float, tuple[int, int]]]:
    """A short bar gets its own signature, since programs put no bar line at one in mid-bar."""
    changes = [(0.0, score.metre), *score.metre_changes]
    for (at, metre), (until, _) in zip(changes, [*changes[1:], changes[-1]]):
        short = round((until - at) * STEPS) % metre.bar
        if until - at != short / STEPS or not short:
            yield at, (metre.count, metre.unit)
        if short:
            yield until - short / STEPS, (short, 16)


def midi_bytes(score: Score) -> bytes:
    meta = mido.MetaMessage
    # The first voice's track also carries the marks, so that there is just one track for each
    # voice.
    marks: list[tuple[float, Any]] = []
    for at, key in ((0.0, score.key), *score.key_changes):
        marks.append((at, meta("key_signature", key=key.signature_name)))
    for at, (count, unit) in _time_signatures(score):
        marks.append((at, meta("time_signature", numerator=count, denominator=unit)))
    for at, tempo in ((0.0, score.tempo), *score.tempo_changes):
        marks.append((at, meta("set_tempo", tempo=mido.bpm2tempo(max(tempo, 4)))))
    marks += [(at, meta("marker", text=PHRASE_MARK)) for at in score.phrase_ends or [score.end]]
    sung = (word for word in score.words if word.verse == 1)  # it can hold only one
    marks += [(w.start, meta("lyrics", text=w.text + " " * (not w.hyphen))) for w in sung]
    tracks = []
    for channel, voice in enumerate(VOICES):
        if voice not in score.voices:
            continue
        instrument = mido.Message("program_change", channel=channel, program=score.programs.get(voice, PIANO) - 1)
        events = [(0.0, meta("track_name", name=voice)), (0.0, instrument), *marks]
        marks = []
        for note in score.voices[voice]:
            on = mido.Message("note_on", channel=channel, note=note.pitch, velocity=note.velocity)
            off = mido.Message("note_off", channel=channel, note=note.pitch, velocity=0)
            events += [(note.start, on), (note.end, off)]
        tracks.append(track_of(events))
    return midi_file(tracks)
