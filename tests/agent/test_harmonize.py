from dataclasses import replace

import pytest
from pages import saved
from rigs import TUNE, bach, chorales, tune

from ripieno.agent import generate, harmonize
from ripieno.models import load_network
from ripieno.music import (
    VOICES,
    Chord,
    Grid,
    Metre,
    Note,
    RipienoError,
    four_part,
    read,
    write,
)


@pytest.mark.parametrize("live", [False, True])
def test_held_out_melodies(live):
    tunes = [replace(s, voices={"soprano": s.melody}) for s in chorales()[1][::4]]
    done = [harmonize(each, bach(), live=live, seed=n) for n, each in enumerate(tunes)]
    assert [d.voices["soprano"] for d in done] == [t.melody for t in tunes]
    found = four_part([Grid.of(d) for d in done])
    assert found["chords"] >= 87 and found["parallels"] <= 0.5 and (live or found["cadences"] >= 85)


def test_live_never_looks_ahead():
    first, second = (
        harmonize(tune(notes=[*TUNE[:8], *end]), bach(), live=True) for end in (TUNE[8:], [(61, 3), (66, 4)])
    )
    assert (Grid.of(first).pitch[:36] == Grid.of(second).pitch[:36]).all()


@pytest.mark.parametrize("given", [("alto",), ("tenor",), ("bass",), ("soprano", "bass"), ("alto", "tenor", "bass")])
@pytest.mark.parametrize("live", [False, True])
def test_any_voices_can_be_given(given, live):
    chorale = chorales()[1][0]
    done = harmonize(replace(chorale, voices={v: chorale.voices[v] for v in given}), bach(), live=live)
    assert tuple(done.voices) == VOICES and all(done.voices[v] == chorale.voices[v] for v in given)
    assert four_part([Grid.of(done)])["chords"] >= four_part([Grid.of(chorale)])["chords"] - 10


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("shift", [-36, -17, 0, 25, 48])
@pytest.mark.parametrize("metre", ["3/4", "6/8", "2/2"])
def test_any_register_and_metre_with_rests_and_triplets(metre, shift, live):
    score = tune(shift, 1.0, [*TUNE, (74, 1 / 3), (76, 1 / 3), (74, 1 / 3), (72, 3)], metre=Metre.parse(metre))
    score = replace(score, voices={"soprano": score.melody[:4] + score.melody[6:]})
    done = harmonize(score, bach(), live=live)
    assert done.voices["soprano"] == score.melody and done.end == pytest.approx(score.end) and done.start == score.start
    assert four_part([Grid.of(done)])["chords"] >= 60  # in 6/8 this tune cuts across the beats


def test_chords_can_be_given():
    done = harmonize(tune(notes=[(72, 4), (72, 4)]), bach(), chords=[(0, Chord.parse("Ab")), (4, Chord.parse("F"))])
    assert [Chord.of(Grid.of(done).pitch[t]).root for t in (0, 8, 16, 24)] == [8, 8, 5, 5]


@pytest.mark.parametrize("name", ["B-S", "S-B", "BS-AT", "B-S-passing", "B-S-unsmoothed"])
def test_the_thesis_networks_harmonise_too(name):
    done = harmonize(tune(), bach(), load_network(name))
    assert done.melody == tune().melody and len(done.voices["bass"]) > 6


def test_one_note_is_enough_and_none_is_refused():
    assert len(harmonize(replace(tune(), voices={"soprano": (Note(60, 0, 0.1),)}, phrase_ends=()), bach()).voices) == 4
    with pytest.raises(RipienoError, match="no melody"):
        harmonize(replace(tune(), voices={}))


@pytest.mark.parametrize("shift", [-17, -12, -8])
def test_the_accompaniment_stays_under_a_low_melody(shift):
    done = harmonize(tune(shift, notes=TUNE * 2), bach())
    assert four_part([Grid.of(done)])["crossings"] < 15 and min(n.pitch for n in done.notes) >= 29


def lead_sheet(folder, body, key="C"):
    return read(saved(folder, "a.abc", f"X:1\nM:4/4\nL:1/4\nQ:1/4=90\nK:{key}\n{body}\n"))


def added_at(done, time):
    """The pitch classes of alto, tenor and bass."""
    return [note.pitch % 12 for voice in VOICES[1:] for note in done.voices[voice] if note.start <= time < note.end]


@pytest.mark.parametrize("live", [False, True])
def test_a_scores_own_chords_are_obeyed_and_kept(tmp_path, live):
    score = lead_sheet(tmp_path, '"Am"c2 e2|"F"c2 A2|"Dm/F"A2 d2|"E7"e2 "Am"c2|')
    done = harmonize(score, bach(), live=live)
    assert done.chords == score.chords
    for at, chord in score.chords:
        *_, bass = notes = added_at(done, at + 0.1)
        assert bass == chord.bass and all(chord.mask >> pitch & 1 for pitch in notes)


@pytest.mark.parametrize(
    "name", ["C7b9", "C7#9", "C13", "C6/9", "C7sus", "C7alt", "CΔ7", "Cø7", "CmM7", "Cadd9", "C11"]
)
def test_three_voices_play_the_notes_that_matter(name):
    chord = Chord.parse(name)
    done = harmonize(tune(notes=[(72, 4), (72, 4), (72, 4)]), bach(), chords=[(0, Chord.parse("F")), (4, chord)])
    assert added_at(done, 4.1)[-1] == 0 and set(added_at(done, 4.1)) == set(chord.by_importance[:3])


def test_a_chord_off_the_beat_comes_at_once_and_no_chord_is_silence(tmp_path):
    done = harmonize(lead_sheet(tmp_path, '"C"c3/2 "Ab"c5/2|"N.C."d e f g|"C"c4|'), bach())
    assert set(added_at(done, 1.6)) <= {8, 0, 3} and added_at(done, 1.6)[-1] == 8
    assert [len(added_at(done, time)) for time in (3.5, 4, 7.9, 8)] == [3, 0, 0, 3]


def test_given_chords_replace_the_scores_and_free_bars_get_symbols_of_its_own(tmp_path):
    score = lead_sheet(tmp_path, '"Ab"c4|d2 B2|c4|', "Cmaj")
    done = harmonize(score, bach(), chords=[(0, Chord.parse("F")), (4, None)])
    assert done.chords[0] == (0, Chord.parse("F")) and done.chords[-1][1].name() == "C"
    assert all(chord.bass == added_at(done, at)[-1] for at, chord in done.chords)


def test_a_thesis_network_obeys_chords_too(tmp_path):
    done = harmonize(lead_sheet(tmp_path, '"Am"c2 e2|"F"c2 A2|"Dm"A2 d2|"Am"c4|'), bach(), load_network("B-S-A-T"))
    assert [added_at(done, time)[-1] for time in (0, 4, 8, 12)] == [9, 5, 2, 9]


@pytest.mark.parametrize("key", ["Edor", "Emix", "Ephr"])
@pytest.mark.parametrize("seed", range(3))
def test_a_modal_tune_stays_in_its_mode_and_ends_at_home(tmp_path, key, seed):
    score = lead_sheet(tmp_path, "E2 B2|B c d c|B A G F|E2 D2|E F G A|B2 e2|d c B A|G F D2|E4|", key)
    done = harmonize(score, bach(), seed=seed)
    assert {note.pitch % 12 for note in done.notes} <= set(score.key.scale)
    assert done.chords[-1][1] == Chord.on(4, "m" * score.key.minor)


def test_a_piece_in_a_mode_stays_in_it():
    piece = next(generate(bach(), key="D dorian", seed=3))
    assert {note.pitch % 12 for note in piece.notes} == set(piece.key.scale) and piece.chords[-1][1].name() == "Dm"


def test_a_change_of_key_is_followed(tmp_path):
    done = harmonize(lead_sheet(tmp_path, "c B A G|F D HC2|\nK:Emaj\ne d c B|A F E2|", "Cmaj"), bach())
    assert done.chords[-1][1].name() == "E"


@pytest.mark.parametrize("seed", range(3))
def test_a_repeat_has_the_same_harmony_and_still_closes(tmp_path, seed):
    score = lead_sheet(tmp_path, "G|:c B c d|e d c2|1 A F G2:|2 A B c G|:e f g e|f d B G|c e d B|c4:|")
    done = harmonize(score, bach(), seed=seed)
    for suffix in (".abc", ".musicxml"):
        write(done, tmp_path / f"b{suffix}")
        assert read(tmp_path / f"b{suffix}").repeats == score.repeats
    assert done.chords[-1][1].name() == "C" and done.fermatas == ()


def test_every_voice_has_a_note_for_each_syllable_and_moves_with_a_triplet(tmp_path):
    score = lead_sheet(tmp_path, "c/c/c/c/ (3d/e/f/ e|(3gfe d2|c4|\nw:" + "la " * 13)
    done = harmonize(score, bach())
    for line in done.voices.values():
        assert {word.start for word in score.words} <= {note.start for note in line}
        assert min(note.duration for note in line) > 0.1
