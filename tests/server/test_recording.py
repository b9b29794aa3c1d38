"""Save MIDI and `--record`, on a virtual clock, read back by mido and by symusic."""

import asyncio
import io
from collections import defaultdict

import mido
import numpy as np
import pytest
import symusic
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import TUNE, Rig, playing

from ripieno.agent import Beat, NoteOut
from ripieno.music import Metre, read
from ripieno.server.audio.band import BandNews
from ripieno.server.output import Output
from ripieno.server.recording.recorder import FileRecorder, RecentRecorder
from ripieno.server.web.app import Web
from ripieno.server.web.microphones import PageMicrophones


def timed_notes(data):
    """By channel: each note's pitch, start and end, in seconds."""
    now, started, notes = 0.0, {}, defaultdict(list)
    for message in mido.MidiFile(file=io.BytesIO(data)):
        now += message.time
        if message.type == "note_on":
            assert started.setdefault((message.channel, message.note), now) == now
        elif message.type == "note_off":
            notes[message.channel].append((message.note, started.pop((message.channel, message.note)), now))
    assert not started
    return notes


def save_midi(rig):
    """A function that presses the page's button."""
    web = Web(rig.controls, PageMicrophones(rig.controls, BandNews(rig.conductor)), dict, None, "Ripieno", 0)
    return lambda: asyncio.run(web._take(None)).body


def play(rig, events):
    for event in sorted(events, key=lambda event: event.time):
        rig.run(event.time - rig.time)
        rig.conductor.submit(event)


def test_a_take_has_the_tempo_metre_key_and_bars_and_reads_back_as_the_piece(tmp_path):
    rig = Rig(tempo=132, metre="3/4", key="F#m")
    save = save_midi(rig)
    rig.do("stop")
    rig.do("start")
    rig.run(40)
    (tmp_path / "a.mid").write_bytes(data := save())
    midi = symusic.Score.from_midi(data, "quarter")
    assert [(t.time, round(t.qpm, 2)) for t in midi.tempos] == [(0, 132)]
    assert [(m.time, m.numerator, m.denominator) for m in midi.time_signatures] == [(0, 3, 4)]
    assert [(k.time, k.key, k.tonality) for k in midi.key_signatures] == [(0, 3, 1)]
    assert all(note.time * 4 % 1 == 0 for track in midi.tracks for note in track.notes)
    score = read(tmp_path / "a.mid")
    assert (str(score.metre), len(score.voices)) == ("3/4", 4) and len(score.phrase_ends) > 2


def test_a_player_who_speeds_up_is_on_the_bars_at_the_times_that_they_played():
    rig = Rig(mode="accompany")
    save, events = save_midi(rig), playing(TUNE * 2, beat=1)
    for event in events:
        event.time = 5.8 + 0.7 * event.time - 0.002 * event.time**2
    for n in range(4):
        rig.run(3 + 0.7 * n - rig.time)
        rig.do("tap")
    play(rig, events)
    data = save()
    player = next(track for track in symusic.Score.from_midi(data, "quarter").tracks if track.name == "player")
    written = np.cumsum([0, *(length for _, length in (TUNE * 2)[:-1])])
    np.testing.assert_allclose([note.time for note in player.notes], written, atol=0.07)
    np.testing.assert_allclose(
        np.array(timed_notes(data)[4])[:, 1:].ravel() + 5.8, [e.time for e in events], atol=0.002
    )


def test_changes_of_metre_key_and_tempo_and_a_stop_keep_every_downbeat_on_a_bar_line():
    rig, downbeats, ear = Rig(key="G", tempo=160), [], Output("ear")
    ear.beat = lambda time, beat: downbeats.extend([time] * (beat.beat == 1))
    save = save_midi(rig)
    rig.conductor.add(ear)
    for change in (("stop",), ("start",), ("metre", "6/8"), ("key", "Eb"), ("stop",), ("start",), ("tempo", 33)):
        rig.do(*change)
        rig.run(13.3)
    data = save()
    midi = symusic.Score.from_midi(data)
    lines = np.interp(midi.get_downbeats(), *np.array(tick_times(data)).T)
    lines += rig.struck(1)[0][0] - min(notes[0][1] for notes in timed_notes(data).values())
    assert all(np.abs(lines - time).min() < 0.002 for time in downbeats[:-1] if time > lines[0])
    assert [key.key for key in midi.key_signatures] == [1, -3] and midi.time_signatures[-1].denominator == 8


def tick_times(data):
    file = mido.MidiFile(file=io.BytesIO(data))
    return list(zip(np.cumsum([m.time for m in file.merged_track]), np.cumsum([m.time for m in file])))


def test_a_long_note_is_whole_and_the_pedal_and_two_players_share_a_track():
    rig = Rig(mode="solo")
    save = save_midi(rig)
    rig.midi("905440", "B04050", "B0407F", then=1)
    rig.run(23)
    rig.midi("805400", "903C40", then=1)
    rig.do("note", 60, 90, 3)
    rig.run(1)
    rig.input.gone()
    rig.run(5)
    data = save()
    assert [(pitch, round(end - start)) for pitch, start, end in timed_notes(data)[4]] == [(84, 26), (60, 1), (60, 3)]
    assert [m.value for m in mido.MidiFile(file=io.BytesIO(data)) if m.is_cc(64)] == [127, 0]


def hours_of_notes(rig, seconds):
    """Straight into the outputs, with the agent stopped, since hours of its thinking would be slow."""
    for _ in range(round(seconds / 5)):
        beat = Beat(rig.time, 1, round(rig.time / 5) % 4 + 1, 12)
        for output in rig.conductor.outputs:
            for item in (beat, NoteOut(rig.time, 0, 60, 80), NoteOut(rig.time + 5, 0, 60, 0)):
                output.put(item)
            output.flush(rig.time + 5)
        rig.time += 5
        for _ in range(8):
            rig.conductor.tick()


def test_save_midi_always_holds_the_last_half_hour_and_no_more():
    rig = Rig()
    rig.do("stop")
    save = save_midi(rig)
    hours_of_notes(rig, 1800)
    for _ in range(31):
        hours_of_notes(rig, 600)
        notes = timed_notes(save())[0]
        assert 1799.99 < notes[-1][2] - notes[0][1] < 1815
    rig.do("mode", "accompany")
    rig.do("tempo", 20)
    rig.do("start")
    rig.run(4000)  # silence, however long, takes nothing away and no room
    assert len(timed_notes(save())[0]) >= 360
    take = rig.conductor.outputs[-1].take()
    assert len(take.notes) < 365 and len(take.bars.times) < 380


def test_record_starts_a_file_each_hour_and_after_a_silence_and_loses_nothing_between(tmp_path):
    rig, jobs = Rig(), {}
    rig.do("stop")
    disk = type("Disk", (), {"write": lambda _, what, job, path: jobs.update({path: job})})()
    FileRecorder(rig.conductor, disk, tmp_path, "hall")
    hours_of_notes(rig, 4000)
    rig.run(700)
    hours_of_notes(rig, 100)
    for job in jobs.values():
        job()
    lengths = [sum(end - start for _, start, end in timed_notes(path.read_bytes())[0]) for path in jobs]
    assert lengths == pytest.approx([3600, 400, 100], abs=15) and sum(lengths) == pytest.approx(4100, abs=0.1)


beats = st.tuples(st.floats(0.01, 30), st.integers(0, 11), st.floats(20, 300), st.sampled_from(["4/4", "6/8", "7/8"]))


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(beats, min_size=1, max_size=30))
def test_whatever_the_beats_do_notes_keep_their_times(beats):
    rig = Rig(mode="accompany")
    recorder, starts = RecentRecorder(rig.conductor), []
    for gap, number, tempo, text in beats:
        metre = Metre.parse(text)
        recorder.beat(rig.time, Beat(rig.time, 1, number % metre.beats + 1, tempo, metre.beat, metre))
        starts.append(rig.time + gap / 3)
        recorder.note(starts[-1], 1, 60, 80)
        rig.time += gap
        recorder.note(rig.time, 1, 60, 0)
    found = np.array([start for _, start, _ in timed_notes(recorder.take().midi())[1]])
    np.testing.assert_allclose(found - found[0], np.array(starts) - starts[0], atol=0.02)
