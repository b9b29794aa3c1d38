import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from rigs import bach, chorales

from ripieno.agent import generate
from ripieno.models import load_network, load_style, train
from ripieno.models.evaluation import layer_bits, voice_bits
from ripieno.models.style import MAX_UNPACKED
from ripieno.models.thesis.symbols import BEAT_SYMBOLS, PITCH_SYMBOLS, Sampled, interleaved
from ripieno.models.training import with_layers
from ripieno.models.voices import perceptron
from ripieno.models.voices.cues import cues_of, phrases_of
from ripieno.models.voices.ensemble import Ensemble
from ripieno.models.voices.features import CLASSES, COLOURS, POINTERS, WIDTH
from ripieno.models.voices.memory import UNHEARD, tokens_of
from ripieno.models.voices.training_set import ORDER, TrainingSet
from ripieno.music import Grid, Key, Metre, Note, RipienoError, Score, four_part, load_corpus


def test_the_thesis_representation():
    line = (Note(67, 3, 1), Note(66, 4, 2), Note(69, 6, 0.5), Note(71, 6.5, 0.5), Note(67, 7, 1))
    score = Score({"soprano": line}, Key(7), Metre(), phrase_ends=(6, 8))
    crotchets, quavers = Sampled(score, 4).parts, Sampled(score, 2).parts
    assert " ".join(BEAT_SYMBOLS[s] for s in crotchets["metre"]) == "( 4 1 2 ) ( 3 4 ) #"
    assert " ".join(PITCH_SYMBOLS[s] for s in crotchets["soprano"]) == "( C B [B] ) ( D C ) #"
    assert " ".join(PITCH_SYMBOLS[s] for s in quavers["soprano"]) == "( C [C] B [B] [B] [B] ) ( D E C [C] ) #"
    assert len(PITCH_SYMBOLS) == 47
    assert interleaved([np.array([0, 5, 6, 1]), np.array([0, 7, 8, 1])]).tolist() == [0, 5, 7, 6, 8, 1]


METRE = "[layers.metre]\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            METRE + '[layers.bass]\nlistens="alto"\n[layers.alto]\nlistens="bass"',
            r"layers\.\w+: .*cycle: \w+ -> \w+ -> \w+",
        ),
        (METRE + '[layers.bass]\nlistens="meter"', r"layers.bass.listens: unknown layer 'meter': did you mean 'metre'"),
        (METRE + '[layers.bass]\nlistnes="metre"', r"layers.bass: unknown key 'listnes': did you mean 'listens'"),
        ('extends="B-S"\nphrase=3', "unknown key 'phrase': did you mean 'phrases'"),
        ('extends="B-S"\nphrases="3"', "phrases: must be a whole number"),
        ('extends="B-S"\n[layers.x]\nplays="bass"\nlistens="soprano"', "layers.x: that voice is played twice"),
        (METRE + "[layers.bass]", "layers.bass: .*must listen"),
        (METRE, "at least one voice"),
        ("[layers", "line 1|end of document"),
    ],
)
def test_a_bad_network_is_refused_with_place_and_cause(tmp_path, text, cause):
    (tmp_path / "n.toml").write_text(text)
    with pytest.raises(RipienoError, match=rf"n\.toml: .*({cause})"):
        load_network(tmp_path / "n.toml")


@pytest.mark.parametrize("phrases", [1, 2, 6])
def test_a_network_of_ones_own_trains_only_what_it_lacks_and_plays(tmp_path, phrases):
    (tmp_path / "n.toml").write_text(
        f'phrases={phrases}\n{METRE}[layers.tenor]\nlistens="metre"\n[layers.alto]\nlistens="tenor"'
    )
    network = load_network(tmp_path / "n.toml")
    style = with_layers(bach(), network, chorales()[0][:24])
    assert list(next(generate(style, network)).voices) == ["alto", "tenor"]
    assert with_layers(style, load_network("B-S-A-T"), []).layers.keys() == style.layers.keys()


def test_the_hierarchy_fits_its_training_pieces_better_than_flat_layers():
    deep, flat = (
        layer_bits(bach().layers, replace(load_network(n), smoothing=0), chorales()[0]) for n in ("B-S", "B-S-flat")
    )
    assert all(deep[layer].bits < flat[layer].bits for layer in deep)


def test_what_is_scored_is_what_the_sampler_draws_from_knowing_only_the_past():
    score = chorales()[1][0]
    grid = Grid.of(score, legato=1)
    examples, ensemble, total = TrainingSet.of([score]), Ensemble(bach().voices, load_network("ensemble")), 0
    for t, (cue, tokens) in enumerate(zip(cues_of(grid, score.key, phrases_of(score, grid)), tokens_of(grid).tolist())):
        given = [UNHEARD] * 4
        for voice in ORDER:
            total -= np.log(ensemble.expects(cue._replace(given=tuple(given)), voice)[examples.outcome[t, voice]])
            given[voice] = tokens[voice]
        ensemble.commit(cue, tuple(tokens))
    assert total == pytest.approx(examples.nats(bach().voices)[0].sum(), rel=1e-4)


def test_the_gradient_matches_finite_differences(monkeypatch):
    monkeypatch.setattr(perceptron, "_DROP", (0, 0, 0))
    rng = np.random.default_rng(0)
    net, gradient = perceptron.Perceptron.random(rng), np.zeros(perceptron.size(), np.float32)
    inputs = np.array([rng.choice(WIDTH, 30, replace=False) for _ in range(16)])
    batch = perceptron.Batch(
        inputs,
        rng.random((16, COLOURS), np.float32),
        rng.integers(0, CLASSES, (16, POINTERS)),
        rng.integers(0, CLASSES, 16),
        np.ones(16, np.float32),
    )
    net.gradient(batch, rng, gradient)
    for part in np.array_split(np.arange(len(gradient)), [net.first.size, -net.last.size - net.last_bias.size]):
        way = np.zeros_like(gradient)
        way[part] = 0.005 * gradient[part] / np.linalg.norm(gradient[part])
        above, below = (perceptron.Perceptron(net.weights + sign * way).loss(batch).mean() for sign in (1, -1))
        assert (above - below) / 2 == pytest.approx(gradient @ way, rel=0.05)


def blocky(score):
    """A style unlike Bach's: the same chords, struck afresh on every beat, with nothing between."""
    grid = Grid.of(score)
    return replace(
        score,
        voices={
            name: tuple(
                Note(int(grid.pitch[t, v]), (t + grid.first) / 4, 1) for t in grid.beats if grid.pitch[t, v] > 0
            )
            for v, name in enumerate(score.voices)
        },
    )


def test_five_pieces_adapt_the_shipped_style_and_it_survives_saving(tmp_path):
    pieces, unseen = [blocky(s) for s in chorales()[1][:5]], [blocky(s) for s in chorales()[1][20:26]]
    train(pieces, bach()).save(tmp_path / "a.style")
    style = load_style(tmp_path / "a.style")
    assert voice_bits(style, unseen)["mean"] < 0.8 * voice_bits(bach(), unseen)["mean"]
    assert style.layers.keys() == bach().layers.keys()
    assert four_part([Grid.of(next(generate(style)))])["motion"] < 15


def test_the_dance_style_sings_quickly_over_chords():
    pieces = generate(load_style("ryans"), metre="6/8", seed=1)
    scores = [next(pieces) for _ in range(4)]
    assert np.median([n.duration for s in scores for n in s.melody]) == 0.5
    assert four_part([Grid.of(s) for s in scores])["chords"] > 80


def rewritten(path, **members):
    bach().save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | members
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b""), "damaged"),
        (
            lambda path: (
                bach().save(path) or path.write_bytes(path.read_bytes()[:9000] + bytes(99) + path.read_bytes()[9099:])
            ),
            "damaged",
        ),
        (lambda path: rewritten(path, voices=b"\xff\xff" * perceptron.size()), "damaged.*voices"),
        (lambda path: rewritten(path, **{"manifest.json": json.dumps({"format": 3})}), "newer Ripieno"),
        (lambda path: rewritten(path, melody=bytes(MAX_UNPACKED)), "unpacks to more than 64 MB"),
        (lambda path: None, "No such file"),
    ],
)
def test_a_bad_style_is_refused_with_the_cause(tmp_path, spoil, cause):
    spoil(tmp_path / "a.style")
    with pytest.raises(RipienoError, match=cause):
        load_style(tmp_path / "a.style")


def test_the_past_only_figure_is_blind_to_the_key_and_the_phrases():
    score = load_corpus()[0]
    misled = replace(score, key=score.key.transposed(6), phrase_ends=(score.end,))
    right, wrong = (voice_bits(bach(), [each]) for each in (score, misled))
    assert right["mean"] < right["mean, past only"] == wrong["mean, past only"] and right["mean"] < wrong["mean"]
