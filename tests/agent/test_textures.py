"""The textures that have a rhythm or a motif of their own, and `auto` under a player."""

import random
import tomllib
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
import pytest
from listening_in import Sounded, notes_of, said, stumbles, time_in_chord
from rigs import TUNE, Take, bach, playing, tune

from ripieno.agent import ACTIONS, PARAMETERS, Do, Harmony, Played, Repattern, Set, generate, harmonize
from ripieno.models.patterns import TEXTURES, read_patterns
from ripieno.models.patterns.repertoire import Repertoire
from ripieno.music import VOICES, Chord, Metre

BACKED = [*TEXTURES, "pad"]
BLUES = ["C7", "F7", "C7", "C7", "F7", "F7", "C7", "C7", "G7", "F7", "C7", "G7"]
ROUND = ["C", "Am", "F", "G7"]
# The Kesh jig and Soldier's Joy, both traditional.
JIG = [
    (p, 0.5) for p in (67, 66, 67, 67, 69, 71, 69, 68, 69, 69, 71, 74, 76, 74, 74, 79, 74, 74, 76, 74, 71, 74, 71, 69)
]
REEL = [(p, 0.5) for p in (69, 66, 62, 66, 69, 66, 62, 66, 69, 69, 74, 74, 74, 74, 73, 71)]
REEL += [(p, 0.5) for p in (69, 66, 62, 66, 69, 66, 62, 66, 67, 67, 64, 64, 64, 64, 66, 67)]


def over(names, texture, events=(), tempo=120, metre="4/4", **settings):
    """A chord to each bar, with no melody unless the events have one."""
    bar = Metre.parse(metre).crotchets * 60 / tempo
    chords = [Harmony(max(n * bar - 0.02, 0), Chord.parse(name)) for n, name in enumerate(names)]
    end = len(names) * bar - 0.01
    settings = {"mode": "accompany", "clock": "internal", "tempo": tempo, "metre": metre, "texture": texture} | settings
    take = Take([*chords, *events], end, **settings)
    return take, notes_of(take, end), [(n * bar, each.chord) for n, each in enumerate(chords)]


def line(notes, voice):
    return [note for note in notes if note.voice == voice]


def added(score):
    lines = ((VOICES.index(name), line) for name, line in score.voices.items() if name != "soprano")
    return [Sounded(voice, n.pitch, n.velocity, n.start, n.end) for voice, line in lines for n in line]


@pytest.mark.parametrize("metre", ["2/4", "3/4", "4/4", "2/2", "6/8", "9/8", "12/8", "5/4", "7/8", "3/8", "6/4", "3/2"])
def test_each_keeps_to_given_chords_and_never_stumbles_in_every_metre(metre):
    for n, texture in enumerate(TEXTURES):
        _, notes, chords = over(ROUND * 2, texture, tempo=(70, 130, 230)[(n + len(metre)) % 3], metre=metre)
        assert {note.voice for note in notes} == {1, 2, 3} and not stumbles(notes), texture
        inside, total = time_in_chord([n for n in notes if (texture, n.voice) != ("walking", 3)], chords)
        assert inside > (0.75 if texture == "imitation" else 0.9) * total, texture


def test_every_playable_bar_is_covered_by_groups_that_have_patterns():
    repertoire = Repertoire()
    for metre in filter(None, (Metre.playable(count, unit) for count in range(1, 17) for unit in (2, 4, 8, 16))):
        for texture in TEXTURES:
            for place in range(metre.bar):
                group = repertoire.group_at(texture, metre, place)
                assert group.start <= place < group.start + group.length <= group.start + group.metre.bar
                assert repertoire.patterns(texture, group.metre)


@pytest.mark.parametrize(
    ("metre", "tempo", "bass", "chords"),
    [("4/4", 200, (0, 2), (1, 3)), ("3/4", 150, (0,), (1, 2)), ("6/8", 170, (0, 1.5), (1, 2.5))],
)
def test_an_oompah_has_the_bass_on_the_beat_and_short_chords_off_it(metre, tempo, bass, chords):
    _, notes, planned = over(ROUND * 4, "oompah", tempo=tempo, metre=metre)
    bar = Metre.parse(metre).crotchets
    for voice, places in ((3, bass), (2, chords)):
        assert np.mean([round(note.start * tempo / 60, 2) % bar in places for note in line(notes, voice)]) > 0.7
    assert np.median([note.end - note.start for note in line(notes, 2)]) < 0.2
    first = {round(note.start, 3): note.pitch % 12 for note in line(notes, 3)}
    assert all(first[round(time, 3)] == chord.bass for time, chord in planned)


def test_a_bass_walks_through_the_blues_and_leads_to_changes_that_it_has_heard_before():
    take, notes, chords = over(BLUES * 2, "auto")
    assert [name for _, name in said(take, "texture")] == ["pad", "walking"]
    bass = [note for note in line(notes, 3) if note.start > 23.9]
    assert len(bass) >= 44 and np.mean([a.pitch != b.pitch for a, b in pairwise(bass)]) > 0.9
    changes = {time: chord for (_, before), (time, chord) in pairwise(chords) if chord != before and time > 28}
    arrivals = [(a, b) for a, b in pairwise(bass) if b.start in changes]
    assert len(arrivals) == len(changes) and all(b.pitch % 12 == changes[b.start].root for _, b in arrivals)
    assert np.mean([abs(a.pitch - b.pitch) <= 2 for a, b in arrivals]) > 0.6
    comping = [note for note in line(notes, 2) if note.start > 2]
    assert all((note.pitch - chords[int(note.start / 2)][1].root) % 12 in (4, 10) for note in comping)
    assert np.mean([note.start % 0.5 > 0.1 for note in comping]) > 0.5


def test_a_drone_is_the_tonics_fifth_under_a_tune_and_keeps_its_bass_while_given_chords_allow():
    done = harmonize(tune(2), bach(), texture="drone")
    assert {note.pitch % 12 for note in done.voices["bass"]} == {2}
    assert {note.pitch % 12 for note in done.voices["tenor"]} <= {2, 9}
    _, notes, _ = over(["C", "F", "Am", "G", "C"], "drone")
    assert [max((n.start, n.pitch % 12) for n in line(notes, 3) if n.start < t)[1] for t in (1, 3, 5, 7, 9)] == [
        0,
        0,
        0,
        7,
        0,
    ]


def test_an_arpeggio_strikes_one_note_at_a_time_and_lets_them_ring():
    _, notes, _ = over(ROUND * 2, "arpeggio", tempo=80, density=0.45)
    assert len({note.start for note in notes}) > 0.8 * len(notes)
    assert sum(note.end - note.start for note in notes) > 2 * 24


def test_voices_enter_in_turn_on_one_motif_and_rest():
    score = next(generate(bach(), texture="imitation", seed=3, key="C"))
    firsts = sorted(notes[0].start for notes in score.voices.values())
    assert len(firsts) == 4 and min(np.diff(firsts)) >= 4
    entries = [[note for note in notes if note.start < notes[0].start // 4 * 4 + 4] for notes in score.voices.values()]
    assert len({tuple(note.start % 4 for note in entry) for entry in entries}) == 1
    contours = np.array([np.sign(np.diff([note.pitch for note in entry])) for entry in entries])
    assert contours.shape[1] >= 2 and np.mean(contours == np.median(contours, axis=0)) > 0.8
    assert all(sum(note.duration for note in notes) < 0.85 * score.end for notes in score.voices.values())


def test_under_a_player_the_motif_is_theirs():
    bar = [(72, 0.5), (74, 0.5), (76, 1), (79, 1.5), (76, 0.5)]
    _, notes, _ = over(["C"] * 8, "imitation", playing(bar * 8, 0.001, 0.75), tempo=80)
    heard = [
        tuple(round(n.start % 3 / 0.75, 1) for n in line(notes, v) if n.start // 3 == b)
        for v in (1, 2, 3)
        for b in range(8)
    ]
    assert heard.count((0, 0.5, 1, 2, 3.5)) >= 4


@pytest.mark.parametrize("texture", BACKED)
def test_every_knob_means_something(texture):
    def notes(**settings):
        return over(ROUND * 3, texture, playing([(76, 2), (72, 2)] * 12, 0.001, 0.6), tempo=100, **settings)[1]

    plain = notes()
    assert len(notes(density=1)) > 1.15 * len(notes(density=0))
    assert np.mean([n.velocity for n in notes(dynamics=0.9)]) > np.mean([n.velocity for n in plain]) + 15
    for settings in ({"temperature": 2}, {"novelty": 0.9}):
        assert [(n.pitch, n.start) for n in notes(**settings)] != [(n.pitch, n.start) for n in plain], settings


@pytest.mark.parametrize("texture", ["oompah", "arpeggio", "walking"])
def test_bars_vary_over_one_chord(texture):
    _, notes, _ = over(["G7"] * 16, texture, playing([(74, 1)] * 64, 0.001, 0.5))
    bars = [tuple((n.voice, n.pitch, round(n.start % 2, 1)) for n in notes if n.start // 2 == bar) for bar in range(16)]
    assert len(set(bars)) >= 6


@pytest.mark.parametrize("texture", ["oompah", "arpeggio", "walking", "drone"])
def test_a_line_fills_in_where_the_player_holds_and_not_where_they_run(texture):
    notes = ([(72, 0.5), (76, 0.5)] * 4 + [(79, 4)]) * 4
    _, played, _ = over(["C"] * 8, texture, playing(notes, 0.001, 0.5))
    pitches = [len({n.pitch for n in line(played, 1) if n.start // 2 == bar}) for bar in range(8)]
    assert sum(pitches[1::2]) >= sum(pitches[::2]) + 3


def test_an_arpeggio_thins_out_under_a_busy_tune():
    def count(length):
        tune = playing([(72, length), (76, length), (79, length), (74, length)] * round(16 / length), 0.001, 0.6)
        return len(over(["C"] * 16, "arpeggio", tune, tempo=100, density=0.4)[1])

    assert count(0.25) < 0.9 * count(1)


@pytest.mark.parametrize("texture", TEXTURES)
def test_a_piece_and_a_harmonisation_close_on_a_held_tonic_chord(texture):
    for score in (
        next(generate(bach(), texture=texture, key="Eb", seed=2, tempo=140)),
        harmonize(tune(3, 3), bach(), texture=texture),
    ):
        last = {name: notes[-1] for name, notes in score.voices.items()}
        assert len(last) == 4 and all(note.end == score.end for note in last.values())
        assert last["bass"].pitch % 12 == 3 and last["bass"].duration >= 2
        assert {note.pitch % 12 for note in last.values()} <= {3, 7, 10, 0}


def test_a_tune_of_its_own_moves_and_comes_back():
    score = next(generate(bach(), texture="oompah", metre="3/4", tempo=150, seed=3))
    phrases = [
        tuple((n.pitch, n.start % 12) for n in score.melody if n.start // 12 == k)
        for k in range(len(score.phrase_ends))
    ]
    assert len(score.melody) > 1.5 * score.end / 3 and 1 < len(set(phrases)) < len(phrases)


def test_off_beats_are_written_swung_if_the_tune_or_the_setting_is():
    swung = tune(0, 0, [(pitch, length) for pitch, _ in TUNE[1:9] * 2 for length in (2 / 3, 1 / 3)], tempo=130)
    for score in (
        harmonize(swung, bach(), texture="walking"),
        harmonize(tune(tempo=130), bach(), texture="walking", swing=0.6),
    ):
        assert {round(note.start % 1, 2) for note in added(score)} == {0, 0.67}


def test_a_users_pattern_takes_over_from_the_next_bar():
    own = read_patterns(tomllib.loads('[[oompah]]\nmetre = "4/4"\nbass = "1 . . 1 . . 1 ."'))
    _, notes, _ = over(ROUND, "oompah", [Repattern(1, own)], density=0.1)
    assert {(note.voice, note.start % 2) for note in notes if note.start > 1.9} == {(3, 0), (3, 0.75), (3, 1.5)}


@pytest.mark.parametrize(("notes", "crotchet"), [(REEL * 2, 0.29), (JIG * 2, 0.35)])
def test_with_default_settings_a_dance_gets_an_oompah_within_two_bars(notes, crotchet):
    events = playing(notes, 1, crotchet)
    take = Take(events, events[-1].time)
    (_, first), (time, second) = said(take, "texture")
    assert (first, second) == ("chorale", "oompah") and time < 1 + 6 * crotchet
    played = [note for note in notes_of(take, events[-1].time) if note.start > time]
    assert len(played) > 20 and not stumbles(played)


def test_a_hymn_gets_the_chorale_and_a_reel_after_it_changes_at_the_phrase():
    events = [*playing(TUNE, 1, 0.7), *playing(REEL * 2, 13.5, 0.29)]
    take = Take(events, 22, mode="accompany")
    (_, first), (time, second) = said(take, "texture")
    assert (first, second) == ("chorale", "oompah") and 13.5 < time < 15


def test_a_file_under_auto_gets_what_a_player_would():
    reel = harmonize(tune(0, 0, REEL * 2, tempo=200), bach(), texture="auto")
    assert reel.voices == harmonize(tune(0, 0, REEL * 2, tempo=200), bach(), texture="oompah").voices
    assert harmonize(tune(), bach(), texture="auto").voices == harmonize(tune(), bach()).voices


def test_a_rhythm_does_not_wait_for_a_player_who_is_holding():
    rng = np.random.default_rng(0)
    events = [replace(e, time=e.time + rng.normal(0, 0.025)) for e in playing([(72, 1)] * 8 + [(76, 8)], 2, 0.5)]
    _, notes, _ = over(["C"] * 5, "walking", events)
    assert max(note.start % 0.25 for note in line(notes, 3) if note.start > 6.4) < 0.041


@pytest.mark.parametrize("seed", range(12))
def test_whatever_happens_nothing_sticks_and_preparing_changes_nothing(seed):
    rng = random.Random(seed)
    events = playing(rng.choice([TUNE, REEL]), rng.uniform(0, 6), rng.uniform(0.2, 0.7), rng.randrange(-20, 12))
    for _ in range(16):
        time = rng.uniform(0, 12)
        knob = PARAMETERS[rng.choice([*PARAMETERS, *["texture", "metre", "given", "density"] * 6])]
        chord = rng.choice([None, Chord.parse("F13"), Chord.of([60]), Chord.parse("C/F#")])
        others = [Do(time, rng.choice(list(ACTIONS))), Harmony(time, chord), Played(time, rng.randrange(128), 70)]
        events.append(rng.choice([Set(time, knob.name, knob.scaled(rng.random()))] * 4 + others))
    settings = {"texture": BACKED[seed % len(BACKED)], "tempo": 130}
    take = Take([*events, Do(13, "stop")], 14, **settings)
    assert not take.sounding() and take == Take([*events, Do(13, "stop")], 14, prepare=True, **settings)


def test_a_borrowed_dominant_in_its_own_chords_resolves():
    borrowed = []
    for score in islice(generate(bach(), texture="arpeggio", key="Am", tempo=240, density=0, temperature=1.5), 6):
        chords = [chord for at, chord in score.chords]
        borrowed += [(a, b) for a, b in pairwise(chords) if a.root in (9, 2, 11) and a.has(a.root + 4)]
    assert borrowed and all((b.root - a.root) % 12 in (1, 5) or b.has(a.root + 4) for a, b in borrowed)


def test_a_player_who_joins_a_walking_bass_does_not_stop_it():
    take, notes, _ = over(BLUES, "auto", playing([(70, 1), (67, 2), (64, 1)] * 4, 12, 0.5))
    assert [name for _, name in said(take, "texture")] == ["pad", "walking"] and not stumbles(notes)


def test_playing_alone_over_blues_changes_it_walks_under_its_own_tune():
    take, notes, chords = over(BLUES * 2, "auto", mode="auto")
    assert [name for _, name in said(take, "texture")] == ["chorale", "walking"]
    bass = [note for note in line(notes, 3) if note.start > 4]
    assert len(line(notes, 0)) > 40 and np.mean([a.pitch != b.pitch for a, b in pairwise(bass)]) > 0.9
    inside, total = time_in_chord(line(notes, 0) + line(notes, 2), chords)
    assert inside > 0.85 * total
