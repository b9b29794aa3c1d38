from dataclasses import replace

import pytest
from rigs import TUNE, bach, tune

from ripieno.agent import harmonize
from ripieno.models import load_network
from ripieno.music import VOICES, Chord, Grid, Metre, Note, RipienoError, four_part, load_corpus, split_by_tune


@pytest.mark.parametrize("live", [False, True])
def test_held_out_melodies(live):
    tunes = [replace(s, voices={"soprano": s.melody}) for s in split_by_tune(load_corpus())[1][::4]]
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
    chorale = split_by_tune(load_corpus())[1][0]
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
