"""The lines that the novelty layers make. Each claim is also shown to fail with random rewards."""

from functools import cache

import numpy as np
import pytest
from lines import after_priming, in_their_rhythm, is_within_bounds, line_of, notes_of, repeats, told_apart

from ripieno.art import Improviser
from ripieno.music import Note, load_corpus, one_line


@cache
def reels():
    return [score.melody[:128] for score in load_corpus("ryans")[::170]]


@cache
def alone(control=None):
    return notes_of(0, 1200, control=control)


def measured(notes):
    return one_line([pitch for pitch, _ in notes])


@pytest.mark.parametrize("preset", ["bare", "full"])
@pytest.mark.parametrize("control", [None, "random"])
def test_the_reward_makes_variations_on_a_tune_that_it_has_heard(preset, control):
    own, other, distinct, leap = after_priming(reels(), preset=preset, control=control)
    assert (own >= 25 and own >= 2 * other and distinct >= 50 and leap <= 5) == (control is None)


@pytest.mark.parametrize("control", [None, "random above"])
def test_left_alone_it_is_singable_and_has_form(control):
    assert is_within_bounds(**measured(alone(control))) == (control is None)
    assert len({steps for _, steps in alone(control)}) >= 4


def test_it_is_the_upper_layers_reward_that_brings_things_back_and_often_in_their_rhythm():
    assert measured(alone())["returns"] > 2 * measured(alone("flat above"))["returns"]
    assert in_their_rhythm(alone()) > 15


def test_a_strain_that_is_half_forgotten_is_rewarding_in_any_octave():
    strain = reels()[0][:24]
    gains = []
    for again in (strain, strain[::-1]):
        improviser = Improviser()
        improviser.prime(strain)
        moved = [note._replace(pitch=note.pitch - 12) for note in again]
        improviser.prime(Note(40 + n * 5 % 13, 0, 1) for n in range(40))
        gains.append(np.mean([improviser.prime([note]) or improviser.stack.rewards[1] for note in moved]))
    assert gains[0] > 2 * gains[1]


def test_fixed_repeats_whole_strains_and_policy_wanders():
    longest = {
        weighting: np.median([repeats(line_of(seed, 200, weighting=weighting)).max() for seed in range(3)])
        for weighting in ("fixed", "policy")
    }
    assert longest["fixed"] > 2 * longest["policy"]


def test_a_classifier_tells_the_weightings_apart():
    assert told_apart(range(8)) >= 75


def test_what_it_has_just_heard_over_and_over_is_no_longer_news_and_survives_a_restore():
    figure = reels()[0][:8]
    primed, copy = Improviser(), Improviser()
    primed.prime(figure * 30)
    copy.restore(primed.state())
    np.testing.assert_equal(copy.state(), primed.state())
    gains = []
    for line in (figure, [note._replace(pitch=note.pitch + (n == 3)) for n, note in enumerate(figure)]):
        gains.append(np.mean([copy.prime([note]) or copy.stack.rewards[0] for note in line * 2][-8:]))
    assert gains[0] < 0.05 < gains[1]
