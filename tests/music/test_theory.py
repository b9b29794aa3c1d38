import numpy as np
import pytest

from ripieno.music import Chord, Grid, Key, Metre, RipienoError, four_part, load_corpus, one_line, split_by_tune
from ripieno.music.key import KEYS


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
