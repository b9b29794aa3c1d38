"""Playing a song with someone, from its intro to its last chord."""

import numpy as np
import pytest
from players import downbeats, improvised, rubato, with_faults, with_left_hand, with_ornaments
from song_rigs import AIR, BEAT, START, WITH_A_FERMATA, WITH_RESTS, SongTake, full_score, song_of, steady, sung

from ripieno.agent import Do, Played, Set
from ripieno.music import Chord

CHANGES = ["C", "Am", "F", "G7", "Em", "Am", "Dm", "G7", "C", "F", "A7", "Dm", "G7", "C"]
VERSE = 48  # crotchets
BARS = list(range(1, 13))
TEXTURES = ["chorale", "pad", "drone", "oompah", "arpeggio", "walking", "imitation"]


def verse(number, clock=None, **how):
    clock = clock or steady()
    return sung(clock=lambda position: clock(position + VERSE * (number - 1)), **how)


def test_it_waits_for_the_first_note_and_then_has_the_written_bars_and_chords():
    notes = sung(clock=steady(start=30))
    take = SongTake(AIR, notes)
    assert take.states() == ["waiting", "following", "ended"]
    assert take.struck()[0].time == pytest.approx(notes[1].time)
    assert [(beat.bar, beat.beat) for beat in take.beats()[:3]] == [(0, 4), (1, 1), (1, 2)]
    assert take.bars() == BARS
    assert take.chords() == CHANGES
    assert take.tune() == []


def test_it_says_which_chord_is_coming_and_in_how_many_beats():
    said = [(round((time - START) / BEAT), *rest) for time, *rest in SongTake(AIR, sung()).said("next")]
    assert said[:6] == [(3, "C", 1), (4, "Am", 4), (5, "Am", 3), (6, "Am", 2), (7, "Am", 1), (8, "F", 4)]
    assert [chord for _, chord, beats in said if beats == 1] == CHANGES


@pytest.mark.parametrize("texture", TEXTURES)
def test_every_texture_ends_on_a_whole_chord_with_the_last_note_for_as_long_as_that_is_held(texture):
    clock = rubato(VERSE, 100, np.random.default_rng(0), slowing=0.6)
    *notes, last = sung(clock=clock)
    take = SongTake(AIR, [*notes, last._replace(end=last.time + 5)], texture=texture)
    assert take.struck()[-1].time == pytest.approx(last.time, abs=0.02)
    held = take.sounding(last.time + 4.9)
    assert len(held) == 3
    assert held[3] % 12 == 0
    assert all(Chord.parse("C").has(pitch) for pitch in held.values())
    assert take.sounding(last.time + 5.1) == {}
    assert take.states()[-1] == "ended"


def test_the_last_chord_is_struck_though_it_has_been_sounding():
    text = '"G7"d B G B | "C"c e g e | c4 |]'
    assert len(SongTake(text, sung(text), texture="pad").struck(steady()(8) - 0.01)) == 3


def test_a_chorale_stays_under_the_tune_and_passes_only_by_notes_of_the_key():
    notes = sung()
    for seed in range(3):
        for out in SongTake(AIR, notes, texture="chorale", seed=seed).struck():
            assert out.pitch <= next(note.pitch for note in notes[::-1] if note.time < out.time + 0.01)
            assert out.pitch % 12 in (0, 1, 2, 4, 5, 7, 9, 11)


PLAYERS = {
    "wrong notes": lambda notes, clock, rng: with_faults(notes, rng, 0.1, 0, 0),
    "missing notes": lambda notes, clock, rng: with_faults(notes[:4], rng, 0, 0, 0) + with_faults(notes[4:], rng, 0),
    "ornaments": lambda notes, clock, rng: with_ornaments(notes, rng),
    "a left hand": lambda notes, clock, rng: with_left_hand(notes, song_of(), clock, rng),
    "two octaves down": lambda notes, clock, rng: [note._replace(pitch=note.pitch - 24) for note in notes],
}


@pytest.mark.parametrize("player", PLAYERS)
def test_chords_fall_with_a_player_who_takes_liberties(player):
    right = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        clock = rubato(VERSE, 90, rng)
        take = SongTake(AIR, PLAYERS[player](sung(clock=clock, rng=rng), clock, rng), texture="pad")
        right += downbeats(take, song_of(), clock)
        assert take.bars() == BARS
    assert np.mean(right) > 0.9


def test_it_carries_on_through_written_rests_at_the_players_tempo():
    clock = steady(0.75)
    take = SongTake(WITH_RESTS, sung(WITH_RESTS, clock))
    assert take.states() == ["waiting", "following", "ended"]
    assert take.chords() == ["C", "F", "Dm", "Bb", "G7", "C"]
    assert [beat.time for beat in take.beats()] == pytest.approx([clock(n) for n in range(21)], abs=0.06)


@pytest.mark.parametrize("breath", [0, 1.5])
def test_it_waits_at_a_fermata_and_goes_on_at_the_old_tempo(breath):
    def clock(position):
        return steady()(position) + 4 * (position > 7.9)

    notes = [
        note._replace(end=note.end - breath) if note.position == 6 else note for note in sung(WITH_A_FERMATA, clock)
    ]
    take = SongTake(WITH_A_FERMATA, notes, texture="oompah")
    assert take.struck(clock(6) + 0.01, clock(8) - 0.01) == []
    assert len(take.sounding(clock(8) - breath - 0.1)) == 3
    assert not breath or take.sounding(clock(8) - breath + 0.1) == {}
    assert [beat.time for beat in take.beats(clock(8))] == pytest.approx([clock(n) for n in range(8, 17)], abs=0.02)


def test_an_intro_is_the_end_of_the_tune_and_leads_to_the_upbeat():
    notes = sung(clock=steady(0.5, start=2))
    take = SongTake(AIR, notes, tempo=120, intro=2)
    assert take.states() == ["intro", "following", "ended"]
    assert take.tune() == [77, 74, 67, 71, 72]
    assert take.bars() == [-1, 0, *BARS]
    assert [beat.time for beat in take.beats()] == pytest.approx(np.arange(53) * 0.5, abs=0.02)


def test_an_intro_that_is_written_is_played_as_it_stands():
    text = '"F"z4 | "G7"z4 | "C"c e g e | "G7"d B G B | "C"c4 |]'
    take = SongTake(text, sung(text, steady(start=0)), intro=2)
    assert take.chords() == ["F", "G7", "C", "G7", "C"]
    assert take.bars() == [1, 2, 3, 4, 5]
    assert SongTake(text, sung(text)).bars() == [3, 4, 5]


def test_a_count_in_sets_the_tempo_of_the_first_bar():
    text = '"C"c4 | "F"A c f e | "G7"d B G B | "C"c4 |]'
    take = SongTake(text, sung(text, steady(0.9, 4.6)), [Do(1 + 0.9 * n, "tap") for n in range(4)])
    assert [beat.time for beat in take.beats()] == pytest.approx(4.6 + 0.9 * np.arange(13), abs=0.03)


def test_each_verse_is_played_differently_and_only_the_last_one_ends():
    take = SongTake(AIR, [*verse(1), *verse(2), *verse(3)], verses=3)
    assert [said[1:] for said in take.said("song")][1:] == [*(("following", n) for n in (1, 2, 3)), ("ended", 3)]
    assert take.bars() == BARS * 3
    verses = [take.struck(steady()(VERSE * n + 4), steady()(VERSE * n + 48)) for n in range(3)]
    first, second, third = (np.mean([note.velocity for note in each]) for each in verses)
    assert second < first - 3 < third - 6
    assert len(take.said("texture")) == 3
    assert [note.pitch for note in verses[0]] != [note.pitch for note in verses[2]]


def test_it_keeps_the_form_under_a_chorus_of_improvising():
    rng = np.random.default_rng(2)
    solo = improvised(full_score().score, steady(), rng, 3, 50, VERSE)
    take = SongTake(AIR, [*verse(1), *solo, *verse(3)], verses=3)
    assert "improvising" in take.states()
    assert take.bars() == BARS * 3
    assert all(downbeats(take, song_of(), steady(start=START + 2 * VERSE * BEAT)))


def test_with_no_set_number_of_verses_a_cadence_makes_this_one_the_last():
    take = SongTake(AIR, [*verse(1), *verse(2)], [Do(40, "cadence")], verses=0)
    assert take.bars() == BARS * 2
    assert take.said("song")[-1][1:] == ("ended", 2)


@pytest.mark.parametrize(("first", "goal"), [(16, 32), (32, 16), (24, 3)], ids=["skip", "repeat", "restart"])
def test_it_finds_a_player_who_jumps(first, goal):
    clock = steady(start=START + BEAT * (first - goal) + 1.5 * (goal == 3))
    take = SongTake(AIR, [*sung(last=first), *sung(clock=clock, first=goal)])
    found = int(goal + 7) // 4
    assert take.bars(clock(4 * found) - 0.1) == BARS[found - 1 :]
    assert take.struck()[-1].time == pytest.approx(clock(VERSE))


def test_it_joins_a_player_who_starts_in_the_middle():
    take = SongTake(AIR, sung(first=20))
    assert take.bars(steady()(24) - 0.1) == BARS[5:]
    assert take.chords()[-9:] == CHANGES[5:]


@pytest.mark.parametrize("settings", [{}, {"key": "Eb major"}], ids=["found", "set"])
def test_it_plays_in_the_players_key(settings):
    take = SongTake(AIR, sung(shift=3), **settings)
    expected = ["Eb", "Cm", "Ab", "Bb7", "Gm", "Cm", "Fm", "Bb7", "Eb", "Ab", "C7", "Fm", "Bb7", "Eb"]
    assert take.chords()[-13:] == expected[1:]
    assert not settings or take.chords() == expected


def test_a_stray_note_does_not_start_the_song_for_good():
    take = SongTake(AIR, sung(clock=steady(start=20)), [Played(1, 67, 80), Played(1.2, 67, 0)])
    assert take.sounding(10) == {}
    assert take.struck(10, 21) == []
    assert take.bars(20) == BARS


def test_it_takes_the_tune_from_a_player_who_drops_out_and_hands_it_back():
    take = SongTake(AIR, [*sung(last=12), *sung(first=32)])
    assert take.states() == ["waiting", "following", "covering", "following", "ended"]
    covered = take.tune(steady()(20) - 0.1, steady()(32) - 0.1)
    assert covered == [note.pitch for note in sung(first=20, last=32)]
    assert take.tune(steady()(33)) == []
    assert take.bars() == BARS


def test_or_keeps_up_the_backing_alone():
    take = SongTake(AIR, sung(last=12), until=40, dropout="backing")
    assert take.tune() == []
    assert take.chords() == CHANGES
    assert take.states()[-1] == "ended"


def test_or_waits_in_silence_for_as_long_as_it_takes():
    later = steady(start=60)
    take = SongTake(AIR, [*sung(last=14), *sung(clock=later, first=14)], dropout="wait")
    assert take.sounding(15) == {}
    assert take.struck(15, 60) == []
    assert take.bars() == BARS
    assert all(list(downbeats(take, song_of(), later))[3:])


def test_alone_it_plays_the_tune_as_it_is_written():
    take = SongTake(AIR, until=40, mode="solo")
    assert take.tune() == [note.pitch for note in sung()]
    assert take.states() == ["covering", "ended"]
    assert take.sounding() == {}


def test_the_song_can_be_played_again_once_it_has_ended():
    take = SongTake(AIR, [*sung(), *sung(clock=steady(0.5, 50))])
    assert take.states() == ["waiting", "following", "ended", "following", "ended"]
    assert take.bars() == BARS * 2


def test_a_tempo_that_is_set_moves_a_band_that_has_the_tune():
    take = SongTake(AIR, events=[Set(5, "tempo", 150)], until=12, mode="solo")
    assert np.diff([beat.time for beat in take.beats(6)]) == pytest.approx(0.4)


@pytest.mark.parametrize(("slip", "late"), [(0, 0.5), (-3, 0), (1, 0.2)])
def test_the_last_chord_waits_for_the_last_note_and_goes_with_it_even_if_it_is_wrong(slip, late):
    *notes, last = sung()
    last = last._replace(pitch=last.pitch + slip, time=last.time + late)
    take = SongTake(AIR, [*notes, last])
    assert take.struck()[-1].time == pytest.approx(last.time)
    assert take.chords(last.time) == ["C"]
