import numpy as np
import pytest
from artlib import FuzzyART as Oracle
from hypothesis import given, settings
from hypothesis import strategies as st

from ripieno.art import PRESETS, WEIGHTINGS, FuzzyART, Improviser
from ripieno.art.code import candidate_of
from ripieno.art.layer import reward

quick = settings(max_examples=30, deadline=None, derandomize=True)
shapes = given(st.integers(0, 999), st.integers(2, 12), st.floats(0.3, 0.95), st.floats(0.05, 1))


@quick
@shapes
def test_categories_and_weights_match_artlib(seed, cells, vigilance, rate):
    rng = np.random.default_rng(seed)
    inputs = rng.random((80, cells)) * (rng.random((80, cells)) < (0.3 if seed % 2 else 1))
    ours, theirs = FuzzyART(cells, vigilance, rate), Oracle(rho=vigilance, alpha=0.001, beta=rate)
    labels = [ours.learn(row)[0] for row in inputs]
    theirs.fit(np.hstack([inputs, 1 - inputs]))
    assert labels == theirs.labels_.tolist()
    np.testing.assert_allclose(ours.weights, theirs.W, atol=1e-12)


@quick
@shapes
def test_fast_scoring_equals_the_plain_formula_and_changes_nothing(seed, cells, vigilance, rate):
    rng, art = np.random.default_rng(seed), FuzzyART(cells, vigilance, rate)
    for row in rng.random((60, cells)):
        art.learn(row)
    before = art.weights.copy()
    heights = rng.uniform(0.5, 1, cells) if seed % 2 else None
    used = rng.random(cells) < (0.2 if seed % 4 > 1 else 1)  # few cells take a way of their own
    base = rng.random(cells) * used * (1 if heights is None else heights)
    raised = 1.0 * (rng.random((49, cells)) < 0.3) * used
    trial = art.attempt(base, raised, heights)
    for n, candidate in enumerate(np.maximum(base, raised * (1 if heights is None else heights))):
        overlap = np.minimum(np.concatenate([candidate, 1 - candidate]), before).sum(axis=1)
        choice = overlap / (0.001 + before.sum(axis=1))
        best = trial.category[n]
        assert choice[best] == pytest.approx(choice.max(), abs=1e-12)
        assert trial.change[n] == pytest.approx(before[best].sum() - overlap[best], abs=1e-12)
        assert trial.resonates[n] == (overlap[best] / cells >= vigilance)
    assert (art.weights == before).all()


def test_a_full_memory_forgets_its_least_used_category():
    art, corners = FuzzyART(3, 0.9, capacity=3), np.eye(3)
    for n in (0, 1, 2, 0, 2, 0, 2):
        art.learn(corners[n])
    assert art.learn(np.ones(3)) == (1, True) and art.count == 3


def test_reward_peaks_between_boredom_and_chaos_and_a_new_category_costs():
    gained = reward(np.array([0, 1, 2, 4, 9, 2]), np.array([1, 1, 1, 1, 1, 0], bool), 2)
    np.testing.assert_allclose(gained, [0, np.log(1.25) / np.log(1.5), 1, 0, 0, 0.5])


def test_any_pitch_has_a_candidate_of_its_own_class():
    assert all(0 <= candidate_of(p) < 48 and candidate_of(p) % 12 == p % 12 for p in range(128))
    assert [candidate_of(p) for p in (36, 60, 83, -1)] == [0, 24, 47, 48]


@pytest.mark.parametrize("preset", ["full", "bare"])
def test_weightings_switch_while_it_plays(preset):
    improviser, rng, alphas = Improviser(preset=PRESETS[preset]), np.random.default_rng(0), {}
    for improviser.stack.weighting in WEIGHTINGS:
        alphas[improviser.stack.weighting] = [
            improviser.play(rng) and tuple(improviser.stack.alphas) for _ in range(100)
        ]
    assert set(alphas["fixed"]) == {(1 / 3, 1 / 3, 1)}
    assert {alpha[1:] for alpha in alphas["policy"]} == {(1 / 3, 1)}
    assert max(alphas["policy"])[0] > 0.8
    assert np.ptp(alphas["feedforward"], axis=0).astype(bool).tolist() == [True, True, False]
