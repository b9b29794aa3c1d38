import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ripieno.music import Chord, Grid, Key, Metre, RipienoError, four_part, load_corpus, one_line, split_by_tune
from ripieno.music.theory.chords import parse_symbol
from ripieno.music.theory.key import KEYS, pitch_name


def test_names_of_keys_and_chords():
    assert all(Key.parse(str(key)) == key for key in KEYS)
    assert [Key.parse(name) for name in ("bb", "F# minor", "B♭m", "e Major")] == [
        Key(10),
        Key(6, True),
        Key(10, True),
        Key(4),
    ]
    assert [Chord.parse(name).name(Key(5)) for name in ("Bb/D", "F#m7b5", "Cmin7", "G°")] == [
        "Bb/D",
        "F#m7b5",
        "Cm7",
        "Gdim",
    ]
    assert Chord.of([47, 55, 65, 74]).name(Key()) == "G7/B"


@pytest.mark.parametrize(
    ("parse", "text"), [(Key.parse, "H"), (Chord.parse, "Cx"), (Metre.parse, "4/5"), (Metre.parse, "0/4")]
)
def test_bad_names_are_refused(parse, text):
    with pytest.raises(RipienoError, match=text):
        parse(text)


def test_four_part_measures_on_a_worked_example():
    beats = [(72, 67, 64, 48), (74, 69, 65, 50), (71, 72, 62, 55), (72, 67, 64, 48)]
    pitch = np.repeat(beats, 4, axis=0)
    pitch[2:4, 2] = 60
    found = four_part([Grid.of_pitches(pitch)])
    # Soprano, alto and bass all rise a tone: the octave and the fifth count, the fourth does not.
    assert found == {
        "chords": 75,
        "parallels": 50,
        "crossings": 25,
        "cadences": 100,
        "motion": pytest.approx(25 / 3),
        "variety": 3,
        "copied": 0,
    }


def test_the_measures_give_bachs_known_figures_and_see_a_transposed_copy():
    scores = load_corpus()
    found = four_part([Grid.of(score) for score in scores])
    known = {"chords": 90.3, "parallels": 0.33, "crossings": 1.9, "cadences": 90, "motion": 25, "variety": 12}
    assert len(scores) == 331 and found["chords"] == pytest.approx(90.3, abs=0.3)
    assert {name: found[name] for name in known} == pytest.approx(known, rel=0.03, abs=0.03)
    assert four_part([Grid.of(scores[0].transposed(3))], [Grid.of(scores[0])])["copied"] == 100


def test_line_measures():
    assert one_line([60, 62] * 10) == {"leap": 2, "loop": 20, "returns": 0, "fresh": pytest.approx(100 * 2 / 15)}
    line = np.random.default_rng(0).integers(40, 80, 50).tolist()
    assert one_line(line * 2)["returns"] == pytest.approx(100 * 45 / 95)


def test_settings_of_one_tune_fall_on_one_side_of_the_split():
    training, held_out = ({s.title for s in side} for side in split_by_tune(load_corpus()))
    assert len(held_out) == 50 and not training & held_out
    for tune in ({"bwv244.54", "bwv244.44", "bwv244.62", "bwv270", "bwv271"}, {"bwv392", "bwv393", "bwv394", "bwv395"}):
        assert tune <= training or tune <= held_out


@pytest.mark.parametrize(
    ("spellings", "notes"),
    [
        ("C7b9 C7(b9) C7-9 C7♭9", "C E Bb Db G"),
        ("C7#9 C7(♯9) C7+9", "C E Bb D# G"),
        ("C13", "C E Bb A D G"),
        ("C11", "C Bb F D G"),
        ("C6/9 C69 C6add9", "C E A D G"),
        ("C7sus C7sus4 Csus7", "C F Bb G"),
        ("C7alt Calt", "C E Bb Db D# Gb G#"),
        ("CΔ7 CΔ Cmaj7 CM7 Cma7 CMaj7 C^7 C7M", "C E B G"),
        ("Cø7 Cø Cm7b5 C-7(♭5) Cmi7-5", "C Eb Bb Gb"),
        ("CmM7 Cm(maj7) Cm/maj7 CminMaj7 C-Δ7", "C Eb B G"),
        ("Cadd9 C(add9) C2", "C E D G"),
        ("Cmadd9", "C Eb D G"),
        ("Cdim C° Co Cd Cmb5", "C Eb Gb"),
        ("Caug C+ Ca C(#5)", "C E G#"),
        ("C7#5 C+7 C7+ Caug7 Ca7", "C E Bb G#"),
        ("B♭7 Bb7 bb7", "Bb D Ab F"),
        ("D/F# D/f+ D/f♯", "F# D A"),
        ("Cmaj7/B", "B E C G"),
        ("C5", "C G"),
    ],
)
def test_chords_as_people_type_them(spellings, notes):
    (chord,) = {Chord.parse(text) for text in spellings.split()}
    named = {pitch: pitch_name(spelling) for pitch, spelling in chord.spellings(Key()).items()}
    assert set(named.values()) == set(notes.split()) and chord.mask == sum(1 << pitch for pitch in named)
    assert [named[pitch] for pitch in chord.by_importance] == notes.split()[: len(chord.by_importance)]


WORDS = "m M maj dim + ø Δ 5 6 7 9 11 13 b5 #5 b9 #9 #11 b13 sus sus2 add9 no3 alt"


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=4))
def test_a_chords_name_gives_that_chord_again(words):
    try:
        chord = Chord.parse("F#" + "".join(words) + "/C")
    except RipienoError:
        return
    assert Chord.parse(chord.name()) == chord


def test_no_chord_in_all_its_spellings():
    assert {parse_symbol(text) for text in ("NC", "N.C.", "n.c", "N/C", "(N.C.)", "none", "no chord")} == {None}


def test_chords_outside_the_key_are_named_as_musicians_name_them():
    chords = [Chord.on(8), Chord.on(1), Chord.on(8, "dim7"), Chord.on(4, "7", 8)]
    assert [chord.name(Key()) for chord in chords] == ["Ab", "Db", "G#dim7", "E7/G#"]


@pytest.mark.parametrize(
    ("text", "name", "sharps", "scale"),
    [
        ("Edor", "Edor", 2, "E F# G A B C# D"),
        ("G mixolydian", "Gmix", 0, "G A B C D E F"),
        ("Bb Lydian", "Bblyd", -1, "Bb C D E F G A"),
        ("c# PHRYGIAN", "C#phr", 3, "C# D E F# G# A B"),
        ("A aeolian", "Am", 0, "A B C D E F G"),
        ("Gb", "Gb", -6, "Gb Ab Bb Cb Db Eb F"),
    ],
)
def test_modes(text, name, sharps, scale):
    key = Key.parse(text)
    assert (str(key), key.sharps, Key.parse(name)) == (name, sharps, key)
    assert [pitch_name(key.spell(pitch)) for pitch in key.scale] == scale.split()
