"""Strains of eight bars: found in dance tunes, and written by a style that has learnt from them."""

from functools import cache
from itertools import islice

import numpy as np
import pytest

from ripieno.agent import generate
from ripieno.agent.harmony.composer import Composer
from ripieno.models import load_network, load_style
from ripieno.models.band import band_for
from ripieno.models.training import with_strains
from ripieno.models.voices.strains import Tune
from ripieno.music import Key, Metre, Note, Score

SCALE = (60, 62, 64, 65, 67, 69, 71, 72)


@cache
def ryans():
    return load_style("ryans")


def tune(form, seed, metre="3/4", length=1.0, bars=8, upbeat=0.0):
    """Strains of random notes, each of this `length`."""
    metre = Metre.parse(metre)
    rng = np.random.default_rng(seed)
    strains = {letter: rng.choice(SCALE, round(bars * metre.crotchets / length)).tolist() for letter in sorted(form)}
    pitches = [pitch for letter in form for pitch in strains[letter]]
    start = -upbeat % metre.crotchets
    return Score({"soprano": tuple(Note(p, start + n * length, length) for n, p in enumerate(pitches))}, metre=metre)


def plan(style, metre, place, seed):
    network = load_network("ensemble")
    composer = Composer(style, network, band_for(style, network))
    return composer.compose(Key(), Metre.parse(metre), place, 0, np.random.default_rng(seed))


def test_the_form_and_the_upbeat_are_the_corpuss_own():
    style = with_strains(ryans(), [tune("AABA", seed, upbeat=1) for seed in range(5)])
    assert style.strains.usual_forms() == [("AABA", 1)]
    waltz = plan(style, "3/4", None, 1)
    assert waltz.start == 2 and [phrase.end - phrase.start for phrase in waltz.phrases] == [12] * 8
    assert {(2, 26), (14, 38), (2, 74), (14, 86)} <= {passage[:2] for passage in waltz.returns}


def test_slow_tunes_with_no_repeat_and_tunes_of_other_lengths_are_not_dances():
    assert with_strains(ryans(), [tune("AB", seed, "4/4", 0.5) for seed in range(5)]).strains
    assert not with_strains(ryans(), [tune("AB", seed, "4/4") for seed in range(5)]).strains
    assert not with_strains(ryans(), [tune("AAB", seed, "4/4", 0.5, bars=6) for seed in range(5)]).strains


@pytest.mark.parametrize("metre", ["2/4", "3/4", "4/4", "6/8", "9/8", "7/8"])
def test_a_piece_that_starts_at_once_is_square_from_its_first_bar_line(metre):
    bar = Metre.parse(metre)
    for place in range(0, bar.bar, bar.beat):
        piece = plan(ryans(), metre, place, place)
        bars = [phrase.arrival // bar.crotchets - (place > 0) for phrase in piece.phrases]
        assert bars == list(range(3, 4 * len(bars), 4)) and len(bars) % 2 == 0
        assert all(phrase.arrival < phrase.end for phrase in piece.phrases)


def test_ryans_writes_strains_that_come_back_and_strains_that_are_new():
    scores = list(islice(generate(ryans(), metre="2/4", seed=4), 3))
    tunes = [Tune.of(score) for score in scores]
    assert all(tunes) and "AABB" in [each.form for each in tunes]
    assert all(len(set(each.form)) > 1 for each in tunes)
    assert np.mean([degree % 12 == 0 for each in tunes for degree in each.degrees[:, -1, 4]]) > 0.8
