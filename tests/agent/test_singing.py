"""Notes that are known late and may be corrected, as from a microphone; and a band that hears itself."""

from dataclasses import replace

import numpy as np
import pytest
from listening_in import notes_of, stumbles
from players import events_of
from rigs import TUNE, Take, playing, tune
from song_rigs import AIR, SongTake, song_of, steady, sung
from sounds import SungTake, f_measure

from ripieno.agent import Corrected, Do, LoadSong, Played
from ripieno.models.hearing.training.sound import RATE, Heard, in_a_room, tones

COUNT_IN = [Do(0.6 * n + 0.2, "tap") for n in range(4)]
NOTES = [Heard(2.6 + 0.6 * note.start, note.pitch, 2.55 + 0.6 * note.end) for note in tune().melody]


def late(events, delay):
    return [replace(event, time=event.time + delay, delay=delay * bool(event.velocity)) for event in events]


def misheard(events, which, by, after=0.06):
    """These notes are first taken for ones so many semitones away."""
    changed = list(events)
    for n in (n for n, event in enumerate(events) if event.velocity and which(n // 2)):
        note = events[n]
        changed[n] = replace(note, pitch=note.pitch + by)
        changed.append(Corrected(note.time + after, note.pitch + by, note.pitch))
    return changed


def in_a_hall(notes, silence=0):
    return in_a_room(np.pad(tones(notes, tilt=1.2), (0, silence * RATE)), np.random.default_rng(0), 35)


@pytest.mark.parametrize("texture", ["chorale", "arpeggio"])
def test_the_pulse_goes_by_when_notes_began_and_not_by_when_they_were_known(texture):
    take = Take([*COUNT_IN, *late(playing(TUNE * 2, 2.6), 0.06)], 21, texture=texture, mode="accompany")
    late_by = np.array([(note.time - 2.6 + 0.1) % 0.6 - 0.1 for note in take.struck(6)])
    assert np.median(late_by[late_by < 0.15]) <= 0.061  # with the note
    assert np.median(late_by[late_by > 0.15]) == pytest.approx(0.3, abs=0.015)


@pytest.mark.parametrize("delay", [0.03, 0.2])
def test_nothing_is_sent_for_a_time_before_the_note_was_known(delay):
    for take in (
        Take([*COUNT_IN, *late(playing(start=2.6), delay)], 14),
        SongTake(AIR, events=late(events_of(sung()), delay), until=36),
    ):
        times = [note.time for note in take.struck(2.6)]
        assert times == sorted(times)
        assert take.sounding(13.9).keys() <= {0, 1, 2, 3}


@pytest.mark.parametrize("texture", ["pad", "oompah", "chorale"])
def test_a_corrected_note_ends_as_if_it_had_been_right_and_with_no_stumble(texture):
    events = late(playing(start=2.6), 0.04)
    settings = {"texture": texture, "mode": "accompany", "until": 20}
    right = Take([*COUNT_IN, *events], **settings)
    mended = Take([*COUNT_IN, *misheard(events, lambda n: n % 3 == 0, -1)], **settings)
    assert stumbles(notes_of(mended, 20)) <= stumbles(notes_of(right, 20))
    assert mended.said("key")[-1][1] == "C"
    assert mended.said("chord")[-1][1] == "C"
    assert mended.sounding() == {}
    assert not mended.agent.status.keys_down


def test_a_chord_that_was_chosen_for_the_wrong_note_is_chosen_again():
    take = Take([Played(1, 66, 80, delay=0.04), Corrected(1.05, 66, 65)], 1.4, texture="pad", mode="accompany")
    assert [said[1] for said in take.said("chord")] == ["F#5", "F5"]
    assert take.said("chord")[1][0] > 1.12


def test_a_correction_of_a_note_that_is_not_sounding_changes_nothing():
    assert Take([*playing(), Corrected(2.0, 50, 51)]) == Take(playing())


def test_a_song_starts_in_its_own_key_once_a_scooped_first_note_is_corrected():
    events = misheard(late(events_of(sung()), 0.05), lambda n: n % 2 == 0, -2)
    take = SongTake(AIR, events=events, until=36)
    assert take.bars() == list(range(1, 13))
    assert take.chords()[:4] == ["C", "Am", "F", "G7"]


def test_a_song_settles_a_singers_doubtful_notes_and_is_played_with_them():
    notes = [Heard(note.time, note.pitch, note.end) for note in sung(last=24)]
    cracked = [note._replace(pitch=note.pitch + 0.5 * (-1) ** (n // 3) * (n % 3 == 2)) for n, note in enumerate(notes)]
    take = SungTake(in_a_hall(cracked), [LoadSong(0, song_of())])
    assert f_measure(notes, take.found) > 0.9
    assert f_measure(notes, SungTake(in_a_hall(cracked)).found) < 0.9
    lines = [beat.time for beat in take.beats() if beat.beat == 1]
    assert lines[:5] == pytest.approx([steady()(4 * n) + 0.03 for n in range(1, 6)], abs=0.03)


@pytest.mark.parametrize("decay", [0.8, np.inf], ids=["piano", "organ"])
def test_it_does_not_accompany_its_own_sound(decay):
    take = SungTake(in_a_hall(NOTES, 9), under=10, decay=decay, mode="accompany")
    assert f_measure(NOTES, take.found) >= 0.9
    assert take.found[-1].end < NOTES[-1].end + 0.5
    assert take.sounding() == {}


def test_its_own_tune_is_no_player_but_someone_who_joins_in_is():
    joining = [note._replace(onset=note.onset + 6, end=note.end + 6) for note in NOTES]
    take = SungTake(in_a_hall(joining), under=10, texture="chorale")
    assert take.found[0].onset > 8.5
    assert f_measure(joining, take.found) >= 0.8
    assert SungTake(in_a_hall(joining), under=10, texture="chorale", is_told=False).found[0].onset < 8.5
