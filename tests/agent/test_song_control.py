"""Telling the band where to be in a song, and by what clock; charts; and songs under any abuse."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from players import events_of, improvised, rubato, with_faults
from rigs import Take, playing
from song_rigs import AIR, BEAT, WITH_A_FERMATA, WITH_RESTS, SongTake, full_score, song_of, steady, sung

from ripieno.agent import Do, GoTo, Harmony, LoadSong, Pedal, Played, Set, Sync, prepare_song
from ripieno.music import Chord, RipienoError
from ripieno.music.files.chart import parse_chart

CHART = prepare_song(parse_chart("C | F | G7"), "chart")


def test_it_goes_to_a_bar_with_the_next_beat():
    take = SongTake(AIR, events=[GoTo(4.5, 9)], until=20, mode="solo")
    assert take.bars() == [1, 2, 9, 10, 11, 12]
    assert np.diff([beat.time for beat in take.beats()]) == pytest.approx(BEAT)


def test_it_waits_at_a_bar_that_is_chosen_beforehand():
    notes = sung(first=24)
    take = SongTake(AIR, notes, [GoTo(1, 6)])
    assert take.struck()[0].time == notes[0].time
    assert take.bars() == [6, 7, 8, 9, 10, 11, 12]


def test_a_bar_that_the_song_lacks_is_refused():
    with pytest.raises(RipienoError, match="there is no bar 13: the song has bars 0 to 12"):
        SongTake(AIR, events=[GoTo(1, 13)])


def test_a_loop_goes_round_until_it_is_turned_off():
    passes = [sung(clock=steady(start=n * 8 * BEAT), first=20, last=28) for n in range(4)]
    rest = sung(clock=steady(start=24 * BEAT), first=28)
    events = [Set(1, "loop", "5-6"), Set(passes[3][2].time, "loop", "off")]
    take = SongTake(AIR, [*sum(passes, []), *rest], events)
    assert take.bars() == [5, 6] * 4 + [7, 8, 9, 10, 11, 12]
    assert take.states() == ["waiting", "following", "ended"]


def test_a_repeat_has_its_printed_bar_numbers_again():
    text = '|: "C"c e g e |1 "G7"d B G B :|2 "G7"f d B d | "C"c4 |]'
    assert SongTake(text, sung(text)).bars() == [1, 2, 1, 3, 4]


def test_start_begins_again_and_stop_is_silent_until_then():
    again = steady(start=20)
    notes = [*sung(last=24), *sung(clock=again)]
    take = SongTake(AIR, notes, [Do(9, "stop"), Do(19, "start")])
    assert take.sounding(9) == {}
    assert take.struck(9, 21) == []
    assert take.bars(19) == list(range(1, 13))


def test_a_chord_that_is_sent_outranks_the_written_one_until_it_is_taken_back():
    events = [Harmony(steady()(8) - 0.1, Chord.parse("E7")), Harmony(steady()(12) - 0.1, None)]
    assert SongTake(AIR, sung(), events).chords()[:4] == ["C", "E7", "F", "G7"]


def test_with_the_song_unloaded_it_plays_and_accompanies_as_before():
    take = SongTake(AIR, sung(last=12), [LoadSong(10, None), *playing(start=20)], until=28)
    assert take.states()[-1] == "none"
    assert len(take.tune(10, 20)) > 5
    assert take.tune(21) == []
    assert len(take.struck(21)) > 10


def test_under_its_own_clock_the_player_starts_it_but_does_not_move_it():
    notes = sung(clock=rubato(48, 100, np.random.default_rng(1), depth=0.02, slowing=0))
    take = SongTake(AIR, notes, clock="internal")
    assert [beat.time for beat in take.beats()] == pytest.approx(notes[0].time + BEAT * np.arange(46))


def test_a_sequencers_position_is_a_place_in_the_song():
    pulses = [Sync(1 + n / 8, 20 + n / 4, 120) for n in range(64)]
    take = SongTake(AIR, events=pulses, until=9, clock="midi", mode="solo")
    assert take.bars() == [5, 6, 7, 8]
    assert [beat.time for beat in take.beats()][:16] == pytest.approx(1 + np.arange(16) / 2, abs=0.002)


def test_under_a_sequencer_a_player_comes_in_at_any_bar_line():
    pulses = [Sync(1 + n / 8, n / 4, 120) for n in range(240)]
    take = SongTake(AIR, sung(clock=steady(0.5, 5)), pulses, until=31, clock="midi")
    assert take.struck(0, 6.4) == []
    assert take.bars() == list(range(1, 13))
    assert [beat.time for beat in take.beats() if beat.beat == 1] == pytest.approx(7 + 2 * np.arange(12), abs=0.002)


def test_a_chart_goes_round_with_no_tune_and_ends_on_its_first_chord():
    take = SongTake(CHART, events=[Do(9, "cadence")], until=30, tempo=120)
    assert take.chords() == ["C", "F", "G7"] * 2 + ["C"]
    assert take.bars() == [1, 2, 3] * 2 + [1]
    assert take.tune() == []
    assert take.sounding() == {}


@pytest.mark.parametrize("change", [-0.1, 0.1])
def test_a_chart_goes_with_an_improviser_who_leads_the_tempo_away(change):
    def clock(position):
        return 0.5 * position * (1 + change * position / 192)

    notes = improvised(full_score().score, clock, np.random.default_rng(3), 4, 96)
    lines = [beat.time for beat in SongTake(CHART, notes, tempo=120).beats() if beat.beat == 1]
    assert lines[:24] == pytest.approx([clock(4 * n) for n in range(24)], abs=0.08)


def test_an_improviser_who_plays_behind_the_band_does_not_drag_it_down():
    take = SongTake(CHART, until=0.1, tempo=120)
    for number in range(200):
        take += take.agent.advance(take.agent.due())
        while len(take.beats()) < number + 2:
            take += take.agent.advance(take.agent.due())
        for event in playing([(72 + number % 5, 0.1)], take.beats()[-1].time + 0.03):
            take += take.agent.hear(event)
    assert take.beats()[-1].tempo > 108


@pytest.mark.parametrize("texture", ["chorale", "walking"])
def test_thinking_ahead_never_changes_the_music(texture):
    rng = np.random.default_rng(0)
    notes = with_faults(sung(clock=rubato(48, 100, rng), rng=rng), rng)
    plain, prepared = (SongTake(AIR, notes, prepare=each, texture=texture) for each in (False, True))
    assert plain == prepared


SONGS = [song_of(), song_of(WITH_RESTS), song_of(WITH_A_FERMATA), song_of('"C"c |]'), CHART, None]
ACTIONS = ["start", "stop", "panic", "cadence", "tap", "tick"]
CHANGES = {
    "intro": [0, 1, 32],
    "verses": [0, 2],
    "loop": ["off", "1-1", "2-5", "12-12"],
    "dropout": ["tune", "backing", "wait"],
    "mode": ["auto", "solo", "answer", "duet"],
    "clock": ["follow", "internal", "midi", "osc"],
    "key": ["auto", "F# major", "D dorian"],
    "tempo": [30, 300],
    "metre": ["3/4", "6/8"],
    "swing": [0, 1],
    "texture": ["chorale", "walking", "arpeggio"],
    "given": ["bass"],
    "seed": [2],
}
HAPPENINGS = st.one_of(
    st.builds(lambda song: lambda t: [LoadSong(t, song)], st.sampled_from(SONGS)),
    st.builds(lambda pair: lambda t: [Set(t, *pair)], st.sampled_from([(n, v) for n in CHANGES for v in CHANGES[n]])),
    st.builds(lambda action: lambda t: [Do(t, action)], st.sampled_from(ACTIONS)),
    st.builds(lambda p: lambda t: [Played(t, p, 80), Played(t + 0.2, p, 0)], st.integers(0, 127)),
    st.builds(lambda down: lambda t: [Pedal(t, down)], st.booleans()),
    st.builds(lambda at: lambda t: [Sync(t + n / 8, at + n / 4, 120) for n in range(8)], st.integers(0, 99)),
    st.just(lambda t: [GoTo(t, 1)]),
    st.builds(
        lambda first: lambda t: events_of(sung(clock=steady(0.3, t - 0.3 * first), first=first, last=first + 8)),
        st.sampled_from([3, 3, 11, 20, 42]),
    ),
)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from([0, 0.05, 0.6, 2.5]), HAPPENINGS), min_size=4, max_size=14))
def test_whatever_happens_in_a_song_notes_pair_up_and_stop_ends_them(script):
    times = np.cumsum([gap for gap, _ in script]).tolist()
    events = [event for time, (_, make) in zip(times, script) for event in make(time)]
    end = times[-1] + 5
    take = Take([LoadSong(0, song_of()), *events, Do(end, "stop")], end + 1, texture="oompah")
    assert take.sounding() == {}
    assert len(take) < 2000 * end
