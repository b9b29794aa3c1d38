import itertools
from collections import Counter
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from peers import lacking

from ripieno.models.hmm.hhmm import HHMM
from ripieno.models.hmm.hierarchy import ROOT, Hierarchy, Tables, lidstone
from ripieno.models.hmm.sampling import Impossible
from ripieno.music import RipienoError

SYMBOLS = 3
quick = settings(max_examples=40, deadline=None, derandomize=True)
children = st.recursive(st.integers(1, 2), lambda inner: st.lists(inner, min_size=1, max_size=2), max_leaves=3)


@st.composite
def cases(draw, steps=3):
    inputs, rng = draw(st.integers(1, 3)), np.random.default_rng(draw(st.integers(0, 999)))
    model = HHMM.random([draw(children), draw(children)], SYMBOLS, inputs, rng)
    return model, rng.integers(0, SYMBOLS, steps), rng.integers(0, inputs, steps)


def hmmlearn(*arguments, **options):
    if not find_spec("hmmlearn"):
        lacking("hmmlearn")
    return import_module("hmmlearn.hmm").CategoricalHMM(*arguments, **options)


def paths(hierarchy, outputs, inputs):
    """Every path through the hierarchy, as its list of events. It shares nothing with the flattening."""
    parent, leaves = hierarchy.parent.tolist(), hierarchy.production

    def descend(state, u):
        if 0 <= state < leaves:
            yield state, []
            return
        for child in (c for c, p in enumerate(parent) if p == state):
            for leaf, events in descend(child, u):
                yield leaf, [(0, u, child), *events]

    def move(state, u):
        for sibling in (s for s, p in enumerate(parent) if p == parent[state]):
            for leaf, events in descend(sibling, u):
                yield leaf, [(1, u, state, sibling), *events]
        if parent[state] != ROOT:
            for leaf, events in move(parent[state], u):
                yield leaf, [(2, u, state), *events]

    def go(state, t):
        if t == len(outputs):
            yield []
            return
        for leaf, events in move(state, inputs[t]) if t else descend(ROOT, inputs[t]):
            for rest in go(leaf, t + 1):
                yield [*events, (3, inputs[t], leaf, outputs[t]), *rest]

    for events in go(ROOT, 0):
        yield np.prod([hierarchy.tables[e[0]][e[1:]] for e in events]), events


@quick
@given(cases())
def test_likelihood_and_counts_equal_enumeration(case):
    model, outputs, inputs = case
    found = list(paths(model.hierarchy, outputs, inputs))
    total = sum(p for p, _ in found)
    assert model.score([outputs], [inputs]) == pytest.approx(np.log(total), abs=1e-10)
    counts = [np.zeros_like(t) for t in model.hierarchy.tables]
    for p, events in found:
        for e in events:
            counts[e[0]][e[1:]] += p / total
    for ours, theirs in zip(model.fit([outputs], [inputs], iterations=1).counts, counts):
        np.testing.assert_allclose(ours, theirs, atol=1e-10)


@quick
@given(cases())
def test_conversions_and_flattening_keep_the_likelihood(case):
    model, outputs, inputs = case
    original, leaves = model.hierarchy, model.hierarchy.production
    start, moves = original.flatten()
    flat = Hierarchy(np.full(leaves, ROOT), Tables(start, moves, 0 * start, original.tables.emission))
    least, most = original.to_min_sr(), original.to_min_sr().to_max_sr()
    assert not np.einsum("uii->ui", least.tables.horizontal)[:, leaves:].any()
    assert np.einsum("uii->ui", original.to_max_sr(0.5).tables.horizontal)[:, leaves:].all()
    for form in (least, most, flat):
        np.testing.assert_allclose(form.tables.horizontal.sum(axis=2) + form.tables.end, 1, atol=1e-12)
        total = sum(p for p, _ in paths(form, outputs, inputs))
        assert np.log(total) == pytest.approx(model.score([outputs], [inputs]), abs=1e-10)


@quick
@given(cases(steps=40))
def test_no_em_step_lowers_the_likelihood(case):
    model, outputs, inputs = case
    model.fit(np.split(outputs, [9, 25]), np.split(inputs, [9, 25]), iterations=12, tolerance=-1)
    assert len(model.history) == 12
    assert np.diff(model.history).min() > -1e-9


@settings(quick, max_examples=6)
@given(cases())
def test_constrained_samples_follow_the_exact_distribution(case):
    model, _, inputs = case
    allowed = np.array([[1, 1, 1], [1, 0, 1], [0, 1, 0]])
    exact = {
        outputs: sum(p for p, _ in paths(model.hierarchy, outputs, inputs))
        for outputs in itertools.product(range(3), (0, 2), (1,))
    }
    rng, draws = np.random.default_rng(0), 2000
    seen = Counter(tuple(model.sample(inputs, allowed=allowed, seed=rng)) for _ in range(draws))
    assert set(seen) <= set(exact)
    expected = {k: draws * p / sum(exact.values()) for k, p in exact.items()}
    assert sum((seen[k] - e) ** 2 / e for k, e in expected.items()) < 22  # chi-squared, 5 degrees, p = 0.0005


@quick
@given(cases(steps=4))
def test_viterbi_finds_the_best_flat_path(case):
    model, outputs, inputs = case
    start, moves, emission = model.chain

    def chance(path):
        steps = [moves[u, a, b] for u, a, b in zip(inputs[1:], path, path[1:])]
        return start[inputs[0], path[0]] * np.prod(steps) * emission[inputs, path, outputs].prod()

    best = max(chance(list(p)) for p in itertools.product(range(min(start.shape[1], 12)), repeat=4))
    total, (path,) = model.decode([outputs], [inputs])
    assert np.exp(total) == pytest.approx(best) == chance(path)


@pytest.mark.parametrize(("states", "tied"), [(2, False), (5, False), (12, False), (12, True)])
def test_flat_models_match_hmmlearn(states, tied):
    rng = np.random.default_rng(states)
    model = HHMM.random([states], 6, seed=rng)
    if tied:  # few states for each symbol, which takes the narrow path
        tables = model.hierarchy.tables
        emission = tables.emission * (np.arange(states)[:, None] % 3 == np.arange(6) % 3)
        model = HHMM(model.hierarchy.with_counts(tables._replace(emission=emission)))
    sequences = [rng.integers(0, 6, n) for n in (1, 30, 7, 30, 55, *[3] * 50)]
    peer = hmmlearn(states, n_features=6, n_iter=1, init_params="")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = (t[0].copy() for t in model.chain)
    joined, lengths = np.concatenate(sequences)[:, None], [len(s) for s in sequences]
    assert model.score(sequences) == pytest.approx(peer.score(joined, lengths), abs=1e-9)
    (ours, our_path), (theirs, their_path) = model.decode(sequences), peer.decode(joined, lengths)
    assert ours == pytest.approx(theirs, abs=1e-9)
    assert np.concatenate(our_path).tolist() == their_path.tolist()
    model.fit(sequences, iterations=1)
    peer.fit(joined, lengths)
    for table, other in zip(model.chain, (peer.startprob_, peer.transmat_, peer.emissionprob_)):
        np.testing.assert_allclose(table[0], other, atol=1e-9, rtol=0)


def test_wide_models_with_input_agree_with_enumeration():
    model = HHMM.random([[5], [5]], SYMBOLS, 2, seed=1)
    outputs, inputs = np.array([0, 2, 1]), np.array([1, 0, 1])
    total = sum(p for p, _ in paths(model.hierarchy, outputs, inputs))
    assert model.score([outputs], [inputs]) == pytest.approx(np.log(total))
    assert model.fit([outputs], [inputs], iterations=1).counts.horizontal.sum() == pytest.approx(2)


@pytest.mark.parametrize("stickiness", [0, 1e6])
def test_a_hundred_thousand_steps_do_not_underflow(stickiness):
    even = HHMM.random([4], 5, seed=3).hierarchy
    sticky = even.tables._replace(horizontal=even.tables.horizontal + stickiness * np.eye(4))
    model = HHMM(even.with_counts(sticky))
    sequence = model.sample(100_000, seed=1)
    peer = hmmlearn(4, n_features=5)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = (t[0] for t in model.chain)
    score = model.score([sequence])
    assert score == pytest.approx(peer.score(sequence[:, None]), rel=1e-10)
    (ours, (path,)), (theirs, _) = model.decode([sequence]), peer.decode(sequence[:, None])
    assert ours == pytest.approx(theirs, rel=1e-10) and len(path) == len(sequence)
    assert model.fit([sequence], iterations=1).history[0] == pytest.approx(score, rel=1e-12)


@quick
@given(cases())
def test_filtering_step_by_step_gives_the_same_likelihood(case):
    model, outputs, inputs = case
    each, total = model.filter(), 0
    for symbol, u in zip(outputs, inputs):
        total += np.log(each.predict(u)[symbol])
        each.step(u, np.eye(SYMBOLS)[symbol], np.random.default_rng(0))
    assert total == pytest.approx(model.score([outputs], [inputs]))
    assert model.cross_entropy([outputs], [inputs]) == pytest.approx(-total / np.log(2) / 3)


def test_lidstone_gives_the_thesis_table():
    table = [lidstone(np.array([3, 2, 0]), smoothing) for smoothing in (0, 1, 0.5, 0.1)]
    expected = [[0.6, 0.4, 0], [0.5, 0.375, 0.125], [0.54, 0.38, 0.08], [0.59, 0.39, 0.02]]
    np.testing.assert_allclose(table, expected, atol=0.007)


def test_unsmoothed_rejects_unseen_input_but_its_filter_plays_on():
    outputs, inputs = [[0, 1, 0, 1]], [[0, 1, 0, 1]]
    strict = HHMM.random([2], 3, 3, seed=0).fit(outputs, inputs)
    assert strict.score([[0, 1]], [[0, 2]]) == -np.inf
    assert len(strict.walk([0, 2, 1], seed=0)) == 1
    with pytest.raises(Impossible):
        strict.sample([0, 2])
    assert strict.filter().step(2, np.array([0, 0, 1]), np.random.default_rng(0)) == 2
    assert np.isfinite(HHMM.random([2], 3, 3, seed=0).fit(outputs, inputs, smoothing=0.1).score([[0, 1]], [[0, 2]]))


@pytest.mark.parametrize("bad", [[], [[]], [[0, 3]], [[-1]], [[0.5]], [0, 1]])
def test_bad_sequences_are_named(bad):
    with pytest.raises(RipienoError, match="sequences must"):
        HHMM.random([2], 3).score(bad)
