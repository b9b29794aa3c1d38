"""Rests and entries: learnt from pieces that have them, drawn by the composer, and played by the chorale."""

from dataclasses import replace
from functools import cache
from itertools import islice, pairwise

import numpy as np
import pytest

from ripieno.agent import generate
from ripieno.agent.harmony.composer import Composer
from ripieno.models import load_network, load_style
from ripieno.models.band import band_for
from ripieno.models.training import with_rests
from ripieno.models.voices.entries import opens_in_imitation
from ripieno.models.voices.rests import rest_share
from ripieno.music import VOICES, Grid, Key, Metre, Note, Score

MOTIF = (0, 4, 2, 7, 5, 4, 2, -1)
TONICS = {"soprano": 72, "alto": 60, "tenor": 55, "bass": 48}


@cache
def bach():
    return load_style()


def piece(sounds, voices=VOICES):
    """24 bars. `sounds` is told a voice's number and a bar's. Each voice begins with the motif."""
    lines = {}
    for number, name in enumerate(voices):
        beats = [beat for beat in range(96) if sounds(number, beat // 4)]
        lines[name] = tuple(Note(TONICS[name] + MOTIF[n % 8], beat, 1) for n, beat in enumerate(beats))
    return Score(lines, phrase_ends=(96,))


def taking_turns(every, voices=VOICES):
    """All start together, and in two bars of `every` one rests."""
    return [
        piece(lambda voice, bar, n=n: bar % every < every - 2 or (bar // every + n) % len(voices) != voice, voices)
        for n in range(5)
    ]


def fugues():
    """The voices enter from the bass up, two bars apart."""
    return [piece(lambda voice, bar: bar >= 2 * (3 - voice))] * 5


def plans(style, count=20, metre="4/4"):
    network = load_network("ensemble")
    composer = Composer(style, network, band_for(style, network))
    return [composer.compose(Key(), Metre.parse(metre), None, 0, np.random.default_rng(n)) for n in range(count)]


def spans(plan):
    return [(start, end, voices) for (start, voices), (end, _) in pairwise([*plan.rests, (plan.end, ())])]


@pytest.mark.parametrize("every", [3, 8])
def test_a_style_rests_about_as_much_as_its_five_pieces(every):
    source = taking_turns(every)
    drawn = plans(with_rests(bach(), source))
    shares = [sum(end - start for start, end, voices in spans(p) if voices) / (p.end - p.start) for p in drawn]
    assert np.mean(shares) == pytest.approx(rest_share(source), abs=0.1)


@pytest.mark.parametrize("metre", ["4/4", "3/4", "6/8"])
def test_voices_do_not_flicker_and_all_are_in_for_the_last_cadence(metre):
    restless = [piece(lambda voice, bar, n=n: (voice + bar + n) % 3 > 0) for n in range(5)]
    for plan in plans(with_rests(bach(), restless), 8, metre):
        assert len(plan.rests) > 2 and all(len(voices) < 4 for _, voices in plan.rests)
        assert plan.rests[-1][1] == () and plan.rests[-1][0] <= plan.phrases[-1].arrival - 2
        for voice in range(4):
            changes = [now for before, now in pairwise(plan.rests) if (voice in before[1]) != (voice in now[1])]
            for (start, resting), (end, _) in pairwise(changes):
                assert end - start >= (2 if voice in resting else 4)


def test_pieces_in_full_parts_teach_no_rests_even_to_a_style_that_had_them():
    resting = with_rests(bach(), taking_turns(3))
    breathing = [piece(lambda voice, bar: bar % 4 < 3)] * 5
    style = with_rests(resting, breathing)
    assert resting.rests and not style.rests and style.layers.keys() == bach().layers.keys()
    assert plans(style, 3) == plans(bach(), 3)


def test_trios_teach_it_to_play_in_three_parts():
    source = taking_turns(4, ("soprano", "alto", "bass"))
    score = next(generate(with_rests(bach(), source), seed=1))
    assert list(score.voices) == ["soprano", "alto", "bass"]
    assert rest_share([score]) == pytest.approx(rest_share(source), abs=0.15)


def test_staggered_entries_are_learnt_and_take_up_the_motif(tmp_path):
    with_rests(bach(), fugues()).save(tmp_path / "a.style")
    style = load_style(tmp_path / "a.style")
    assert style.imitates and not with_rests(bach(), taking_turns(3)).imitates
    assert all(plan.rests[0][1] == (0, 1, 2) for plan in plans(style, 5))
    assert sum(plan.rests[1][1] == (0, 1) for plan in plans(style, 10)) >= 7
    assert all(map(opens_in_imitation, islice(generate(style, seed=1), 2)))


@pytest.mark.parametrize("resting", [(2, 3), (0, 3), (3,)])
def test_the_voices_that_are_left_make_good_harmony_in_any_style(monkeypatch, resting):
    compose = Composer.compose
    monkeypatch.setattr(Composer, "compose", lambda *args: replace(compose(*args), rests=((0, resting),)))
    grids = [Grid.of(score) for score in islice(generate(seed=1), 2)]
    chords = np.concatenate([np.delete(grid.pitch[grid.beats], resting, axis=1) for grid in grids])
    above = (chords - chords.min(axis=1, keepdims=True)) % 12
    assert (above == 5).any(axis=1).mean() < 0.08
    assert np.isin(above, (3, 4, 8, 9)).any(axis=1).mean() > 0.75
