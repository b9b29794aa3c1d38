"""The chord layer at work in the agent: the pad, harmonic rhythm, endings, the left hand and given chords."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from pages import saved
from rigs import TUNE, Take, bach, playing, tune

from ripieno.agent import Do, Harmony, Played, Set, generate, harmonize
from ripieno.agent.listening.replies import FLAM
from ripieno.music import Chord, Key, read, write
from ripieno.music.score import in_force

BEAT = 0.5
# Traditional tunes: each is a metre, a tempo, a key and notes.
REEL = "4/4", 180, "Edor", "|:EBBA B2 EB|B2 AB dBAG|FDAD BDAD|FDAD dAFD|EBBA B2 EB|B2 AB defg|afec dBAF|DEFD E4:|"
GRACE = (
    "3/4",
    90,
    "G",
    "D2|G4 BG|B4 A2|G4 E2|D4 D2|G4 BG|B4 A2|d6-|d4 B2|d3 B dB|G4 D2|E3 G GE|D4 D2|G4 BG|B4 A2|G6-|G4|",
)
JIG = "6/8", 160, "G", "|:dc|BGG DGG|BGB dcB|cAA EAA|cAc edc|BGG DGG|BGB dcB|cBc Adc|BGG G:|"


@pytest.fixture
def abc(tmp_path):
    def score(metre, tempo, key, body):
        return read(saved(tmp_path, "a.abc", f"X:1\nM:{metre}\nL:1/8\nQ:1/4={tempo}\nK:{key}\n{body}\n"))

    return score


def pad(score, **settings):
    return harmonize(score, bach(), **{"texture": "pad"} | settings)


def added_at(done, time):
    lines = (line for name, line in done.voices.items() if name != "soprano")
    return [note.pitch for line in lines for note in line if note.start <= time + 0.01 < note.end]


def triad(pitches):
    """By the notes that sound."""
    chord = Chord.of(pitches)
    return chord.quality is not None and Chord.on(chord.root, "m" * (chord.mask >> (chord.root + 3) % 12 & 1)).name()


def roots(done):
    """On each beat."""
    beat = done.metre.beat / 4
    return [
        Chord.of(added_at(done, time)).root for time in np.arange(np.ceil(done.start / beat) * beat, done.end, beat)
    ]


def changes_a_bar(done):
    line = roots(done)
    return sum(a != b for a, b in pairwise(line)) / len(line) * done.metre.beats


def counted_in(score, *more, until=6.0, **settings):
    """The tune starts its first whole bar at 4 s, with the player's own clock."""
    seconds = 60 / score.tempo
    origin = 4 - (score.start + score.upbeat) * seconds
    beat = score.metre.beat / 4 * seconds
    taps = [4 + n * beat for n in range(-2 * score.metre.beats, 0)]
    events = [Do(time + 4, "tap") for time in taps if time < origin + score.start * seconds - 0.1]
    for note in score.melody:
        on, off = (4 + origin + at * seconds for at in (note.start, note.end))
        events += [Played(on, note.pitch, 80), Played(off - 0.03, note.pitch, 0)]
    last = events[-2].time
    settings = {"mode": "accompany", "metre": str(score.metre)} | settings
    return Take(
        [*events, *(Do(last - before, "cadence") for before in more)], events[-1].time + until, **settings
    ), last


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("texture", ["pad", "chorale"])
def test_a_dorian_reel_gets_its_two_chords_and_no_leading_note(abc, texture, live):
    done = pad(abc(*REEL), texture=texture, live=live)
    wanted = ([4] * 8 + [2] * 8 + [4] * 8 + [2] * 6 + [4] * 2) * 2
    assert np.mean(np.equal(roots(done), wanted)[4:]) >= 0.65 and changes_a_bar(done) <= 2
    assert 3 not in {pitch % 12 for time in range(8, 64) for pitch in added_at(done, time)}
    assert triad(added_at(done, done.melody[-1].start)) == "Em" and len(done.chords) <= 2 * 16


@pytest.mark.parametrize("live", [False, True])
def test_the_pad_holds_smooth_whole_chords_under_the_tune(abc, live):
    done = pad(abc(*GRACE), live=live)
    for at, chord in done.chords[live:]:
        alto, tenor, bass = pitches = added_at(done, at)
        assert {pitch % 12 for pitch in pitches} >= set(chord.by_importance[:3]) and bass % 12 == chord.bass
        assert bass < tenor < alto < in_force([(note.start, note.pitch) for note in done.melody], at, 0)
    for name in ("alto", "tenor"):
        line = done.voices[name]
        assert np.mean([abs(a.pitch - b.pitch) for a, b in pairwise(line)]) < 4 and len(line) <= 16
        assert all(a.end == pytest.approx(b.start) for a, b in pairwise(line))


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("texture", ["pad", "chorale"])
def test_chords_per_bar_sets_the_harmonic_rhythm(texture, live):
    done = {rate: pad(tune(notes=TUNE * 4), texture=texture, live=live, chords_per_bar=rate) for rate in (0.5, 1, 2)}
    for rate, each in done.items():
        assert all(at % min(4 / rate, 4) == 0 for at, _ in each.chords[:-1])
        assert 0.6 * rate <= len(each.chords) / 16 <= 1.25 * rate
        assert all(chord.mask >> pitch % 12 & 1 for at, chord in each.chords for pitch in added_at(each, at))


def test_chords_per_bar_is_nought_or_at_least_a_quarter():
    assert Take([Set(0, "chords_per_bar", 0.1)], 0).agent.settings["chords_per_bar"] == 0.25


@pytest.mark.parametrize("live", [False, True])
def test_passing_and_grace_notes_get_no_chords_of_their_own(abc, live):
    plain = "|:G2B2 d2B2|G2B2 d4|c2e2 g2e2|d2B2 G4|A2d2 f2d2|A2F2 D4|G2B2 d2B2|G8:|"
    decorated = "|:G2B^c d2B_B|G2{^A}B2 d4|c^de2 g2e_e|d2B^G =G4|A2{^c}d2 f=fd2|A_AF2 D4|G^AB^c d2B_A|G8:|"
    done = pad(abc("4/4", 140, "G", decorated), live=live)
    assert np.mean(np.equal(roots(done), roots(pad(abc("4/4", 140, "G", plain), live=live)))) >= 0.75
    assert {note.pitch % 12 for note in done.voices["bass"]} <= set(Key(7).scale)
    assert all(note.start % 1 == 0 for note in done.voices["bass"])


@pytest.mark.parametrize("texture", ["auto", "pad"])
@pytest.mark.parametrize("seed", range(3))
def test_a_long_last_tonic_is_met_with_a_cadence_and_no_second_one_follows(abc, texture, seed):
    take, last = counted_in(abc(*GRACE), key="G", texture=texture, seed=seed)
    assert take.sounding(last)[3] % 12 == 7 and triad([67, *take.sounding(last).values()]) == "G"
    assert {note.pitch % 12 for note in take.struck(last)} <= {7, 11, 2}
    assert take.said("phrase")[-1][2] and not take.sounding()


@pytest.mark.parametrize("texture", ["auto", "pad"])
@pytest.mark.parametrize("beats", [-0.5, 0.3, 1.5, 3.9])
@pytest.mark.parametrize("ending", ["A2 F2 G4", "A2 c2 B4"])
def test_cadence_ends_with_the_last_note_wherever_that_falls(abc, texture, beats, ending):
    score = abc("4/4", 120, "G", f"G2 B2 d2 B2|c2 e2 d4|B2 d2 G2 B2|c2 A2 d2 c2|B2 G2 E2 c2|{ending}|")
    take, last = counted_in(score, beats * BEAT, texture=texture)
    let_go = last + 2 * BEAT
    met = last if beats > 0 else last + BEAT + FLAM
    assert triad([score.melody[-1].pitch, *take.sounding(met).values()]) == "G" and take.sounding(met)[3] % 12 == 7
    assert all(len(take.sounding(time)) == 3 for time in np.arange(last - 3, let_go - 0.05, 0.1))
    assert not take.struck(let_go) and not take.sounding(let_go + BEAT) and take.said("phrase")[-1][2]


def test_a_cadence_that_the_player_ignores_is_dropped_and_one_under_a_drone_is_made():
    events = playing(TUNE * 3, 1, BEAT)
    take = Take([*events, Do(2, "cadence")], 24.9, mode="accompany")
    assert not any(final for _, _, final in take.said("phrase")) and all(take.sounding(t) for t in range(2, 25))
    drone = Take([*playing(TUNE[:-1], 1, BEAT), Played(8, 74, 80), Do(9, "cadence")], 20, mode="accompany")
    assert drone.said("phrase")[-1][2] and not drone.sounding()


LEFT = ["C", "Am", "F", "Dm", "E", "Am", "D", "G"]  # not what the melody alone would get
MELODY = [(pitch, 2) for pitch in (76, 72, 72, 76, 72, 69, 69, 74, 71, 76, 72, 76, 74, 69, 74, 71)]
FIGURES = {
    "block": [(0, 1, 2), (), (), (), (0, 1, 2), (), (), ()],
    "alberti": [(0,), (2,), (1,), (2,)] * 2,
    "rising": [(0,), (1,), (2,), (1,)] * 2,
    "oompah": [(3,), (), (0, 1, 2), (), (3,), (), (0, 1, 2), ()],
}


def left_hand(figure, start, jitter):
    events = []
    for bar, chord in enumerate(map(Chord.parse, LEFT)):
        root = 45 + (chord.root - 45) % 12
        tones = [root, root + 4 - (chord.quality == "m"), root + 7, root - 12]
        for quaver, struck in enumerate(FIGURES[figure]):
            for n in struck:
                time = start + (4 * bar + quaver / 2) * BEAT + jitter * (n + 1) / 3
                events += [Played(time, tones[n], 60), Played(time + 0.45 * BEAT, tones[n], 0)]
    return events


@pytest.mark.parametrize("figure", FIGURES)
@pytest.mark.parametrize(
    ("settings", "jitter"), [({"texture": "pad"}, -0.015), ({"texture": "pad"}, 0.015), ({}, 0.01), ({"split": 65}, 0)]
)
def test_a_left_hand_says_what_the_harmony_is(figure, settings, jitter):
    events = [*playing(MELODY, 2, BEAT), *left_hand(figure, 2, jitter)]
    take = Take(events, 18, mode="accompany", tempo=120, clock="internal", **settings)
    for bar, name in enumerate(LEFT[1:], 1):
        heard = take.sounding(2 + (4 * bar + 2.2) * BEAT)
        assert triad([*heard.values(), MELODY[2 * bar + 1][0]]) == name
    assert min(np.diff(sorted({note.time for note in take.struck()}))) >= FLAM - 1e-9


def test_wide_legato_leaps_are_still_one_melody():
    notes = [(pitch, 1) for pitch in (67, 55, 64, 57, 69, 57, 62, 55)]
    legato = [replace(e, time=e.time + 0.08 * (not e.velocity)) for e in playing(notes, 1, BEAT)]
    assert Take(legato, 5, mode="accompany").struck() == Take(playing(notes, 1, BEAT), 5, mode="accompany").struck()


@pytest.mark.parametrize("texture", ["auto", "pad", "chorale"])
def test_given_chords_sound_with_no_melody_and_through_its_rests(texture):
    names = ["F", "Dm7", "G7", "C/E", "Ab", "Bb"]
    chords = [Harmony(2 + 4 * n - 0.05, Chord.parse(name)) for n, name in enumerate(names)]
    events = [*chords, *playing([(74, 1), (77, 1)], 6, BEAT), Harmony(26, None)]
    take = Take(events, 28, mode="accompany", tempo=120, clock="internal", texture=texture)
    assert not take.struck(0, 1.99) and not take.sounding()
    for time in np.arange(2.06, 26, BEAT):
        wanted, heard = Chord.parse(names[int(time - 2) // 4]), take.sounding(time)
        assert set(heard) == {1, 2, 3} and heard[3] % 12 == wanted.bass
        assert all(wanted.mask >> pitch % 12 & 1 for pitch in heard.values())


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("texture", ["pad", "chorale"])
def test_a_files_chords_sound_before_between_and_after_its_notes(abc, texture, live):
    score = abc("4/4", 120, "C", '"C"z8|"F"z4 A4|"Am"z8|"Dm"z8|"G"z8|"G7"B4 z4|"C"z8|')
    done = pad(score, texture=texture, live=live)
    assert [added_at(done, time)[-1] % 12 for time in range(0, 28, 2)] == np.repeat([0, 5, 9, 2, 7, 7, 0], 2).tolist()


def test_it_says_which_chord_it_expects_and_knows_a_strain_that_comes_again(abc):
    score = abc(*JIG)
    take, _ = counted_in(score, until=0, texture="pad")
    beat = 90 / score.tempo
    chords = [(time, triad_name(name)) for time, name in take.said("chord")]
    said = take.said("next")
    assert len(said) >= 30 and all(isinstance(beats, float) and 1 <= beats <= 4 for _, _, beats in said)
    right = [in_force(chords, time + beats * beat + 0.1, "") == triad_name(name) for time, name, beats in said]
    assert np.mean(right[17:-2]) >= 0.7


def triad_name(name):
    return name.partition("/")[0].rstrip("7")


@pytest.mark.parametrize("key", ["G", "F#m", "Ddor"])
def test_alone_the_pad_goes_to_its_cadences_and_says_what_is_coming(key, tmp_path):
    piece = next(generate(bach(), texture="pad", key=key, seed=2))
    home = Chord.on(piece.key.tonic, "m" * piece.key.minor)
    assert len(piece.voices) == 4 and len({chord for _, chord in piece.chords}) >= 3
    assert piece.chords[-1][1].root == home.root and (piece.chords[-2][1].root - home.root) % 12 in (7, 10)
    take = Take(until=30, texture="pad", key=key, seed=2)
    chords = take.said("chord")
    assert len(take.said("next")) > 20
    assert all(in_force(chords, time + 0.75 * beats, "") == name for time, name, beats in take.said("next")[:20])


def test_a_repeat_under_the_pad_is_written_as_one(abc, tmp_path):
    score = abc(*JIG)
    write(pad(score), tmp_path / "b.abc")
    assert read(tmp_path / "b.abc").repeats == score.repeats


@pytest.mark.parametrize("settings", [{"texture": "pad"}, {"texture": "pad", "novelty": 0.7}, {"chords_per_bar": 2}])
def test_preparing_changes_nothing_under_an_uneven_player(settings):
    rng = np.random.default_rng(1)
    notes = [(pitch, length) for (pitch, _), length in zip(TUNE * 2, [0.75, 0.25, 0.5, 0.5, 1] * 6)]
    events = [replace(e, time=e.time + rng.normal(0, 0.02)) for e in playing(notes, 2, BEAT)]
    assert Take(events, 16, **settings) == Take(events, 16, prepare=True, **settings)


def test_the_texture_changes_at_once_with_no_gap():
    for events in ([], playing(TUNE * 2, 1, BEAT)):
        take = Take([*events, Set(5.1, "texture", "pad"), Set(10.1, "texture", "chorale")], 15, tempo=120)
        assert all(take.sounding(time) for time in (5.7, 7, 9, 10.7))
        assert all(note.position % 4 == 0 for note in take.struck(5.7, 10))
        assert any(note.position % 4 for note in take.struck(10.1))


def test_it_begins_with_no_third_until_the_player_has_shown_one(abc):
    done = pad(abc(*REEL), live=True)
    assert {pitch % 12 for time in range(2) for pitch in added_at(done, time)} == {4, 11}
    assert 8 not in {note.pitch % 12 for note in done.notes}


def test_the_pad_moves_slowly_under_a_drone():
    take = Take([Played(1, 67, 80)], 100, texture="pad", tempo=120)
    chords = [Chord.parse(name) for time, name in take.said("chord") if time >= 1]
    assert 8 <= len(chords) <= 30 and all(chord.mask >> 7 & 1 for chord in chords)


def test_a_crushed_grace_note_is_no_part_of_a_chord():
    notes = [(pitch, 2) for pitch in (72, 76, 79, 76, 72, 76, 79, 72)]
    plain = playing(notes, 2, BEAT)
    crushed = [
        Played(note.time - early, note.pitch - 1, velocity)
        for note in plain[2::2]
        for early, velocity in ((0.04, 70), (-0.01, 0))
    ]
    take = Take([*plain, *crushed], 10, mode="accompany", texture="pad", key="C", tempo=120, clock="internal")
    assert {note.pitch % 12 for note in take.struck()} <= set(Key().scale)
