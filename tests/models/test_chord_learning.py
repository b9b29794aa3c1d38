import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ripieno.models import load_style
from ripieno.models.harmony import learn, shipped_layer
from ripieno.models.harmony.learning import chord_loss
from ripieno.models.harmony.learning.chord_level import tables_of
from ripieno.models.harmony.learning.examples import examples_of, tune_of
from ripieno.models.harmony.measures import agreement, opening, whole_and_live
from ripieno.music import VOICES, Chord, Key, Metre, Note, RipienoError, Score

FIGURES = {"C": (60, 64, 67, 64), "Am": (60, 64, 60, 64), "Dm": (65, 69, 65, 69), "G": (62, 67, 71, 67)}


def sheet(seed):
    """By an arranger who likes the minor chords, where the shipped layer would play C and F."""
    rng = np.random.default_rng(seed)
    names = [name for _ in range(4) for name in ("C", *rng.permutation(["Am", "Dm"]), "G")]
    pitches = [pitch for name in names for pitch in FIGURES[name] * 2]
    line = (*(Note(pitch, n / 2, 0.5) for n, pitch in enumerate(pitches)), Note(60, 64, 4))
    chords = tuple((4.0 * bar, Chord.parse(name)) for bar, name in enumerate([*names, "C"]))
    return Score({"soprano": line}, chords=chords).transposed(seed)


@pytest.fixture(scope="module")
def learnt():
    return learn([sheet(seed) for seed in range(6)], None)


def test_it_learns_an_arrangers_habits(learnt):
    held_out = [opening(sheet(seed)) for seed in (7, 8)]
    for before, after in zip(whole_and_live(shipped_layer(), held_out), whole_and_live(learnt, held_out)):
        assert after.percent > before.percent + 15


def test_melodies_with_no_chords_keep_the_base(learnt):
    assert learn([replace(sheet(0), chords=())], learnt) is learnt


def test_chords_are_read_from_parts_with_their_sevenths_and_basses():
    columns = [(72, 67, 64, 48), (74, 67, 65, 47), (72, 67, 64, 48)]
    voices = {name: tuple(Note(c[n], at + 3, 1) for at, c in enumerate(columns)) for n, name in enumerate(VOICES)}
    tune = tune_of(Score(voices, Key(), Metre()), 3)
    assert [chord.name() for chord in tune.chords] == ["C", "G7/B", "C"]
    assert tune.bars == [-1, 0, 0]


def test_agreement_counts_roots_and_thirds():
    def chords(names):
        return [Chord.parse(name) for name in names.split()]

    tune = opening(sheet(0)).cut(0, 8)._replace(chords=[None, *chords("C C C G7 G7 Am Am")])
    assert agreement([tune], [chords("F C/E C7 Cm G G A Am")]) == pytest.approx((500 / 7, 2))


def test_the_slopes_are_those_of_the_loss(monkeypatch):
    monkeypatch.setattr(chord_loss, "DOUBT", 0)
    examples = [examples_of(tune_of(sheet(seed), 9 + seed), "song")[0] for seed in (0, 3)]
    tables = tables_of(shipped_layer())

    def loss(tables):
        batch = chord_loss.Batch(tables, examples)
        chords = batch.data.outputs
        rows = np.arange(len(chords))
        moves = batch.moves[batch.inputs[2:], chords[batch.data.previous], chords[2:]]
        parts = (batch.live[rows, chords], batch.whole[rows, chords], moves)
        return -np.dot([chord_loss.LIVE, chord_loss.WHOLE, chord_loss.MOVES], [np.log(p).sum() for p in parts])

    rng = np.random.default_rng(0)
    for name, slope in chord_loss.slopes(tables, examples).items():
        nudge = (0.01 * rng.normal(size=slope.shape)).astype(np.float32)
        rise = loss(tables | {name: tables[name] + nudge}) - loss(tables | {name: tables[name] - nudge})
        assert rise / 2 == pytest.approx((slope * nudge).sum(), rel=0.02)


def test_a_style_keeps_its_own_chord_layer_and_refuses_a_damaged_one(learnt, tmp_path):
    small = load_style(Path(__file__).parent / "format-1.style")
    replace(small, own_chords=learnt).save(tmp_path / "a.style")
    opened = load_style(tmp_path / "a.style").chords
    assert opened.pack() == learnt.pack() != shipped_layer().pack()
    with zipfile.ZipFile(tmp_path / "a.style") as good, zipfile.ZipFile(tmp_path / "b.style", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, b"\xff\xff" + good.read(name)[2:] if name == "chords/stays" else good.read(name))
    with pytest.raises(RipienoError, match="damaged"):
        load_style(tmp_path / "b.style")


def test_a_style_in_format_1_opens_whole_with_the_shipped_chords():
    """Version 0.1.0 saved it: the `ryans` style, with most of its weights set to zero."""
    style = load_style(Path(__file__).parent / "format-1.style")
    assert style.about == {"pieces": 882, "corpora": ["ryans"], "adapted": True}
    assert style.minor_share == pytest.approx(0.098639, abs=1e-6)
    assert style.voices.weights[7] == -0.165771484375 and style.melody.weights[7] == -0.23583984375
    assert {name: round(counts.values.sum()) for name, counts in style.layers.items()} == {
        "cadences": 5561,
        "shapes": 14102,
    }
    assert style.chords is shipped_layer()
