import numpy as np
import pytest

from ripieno.models import HHMM, Hierarchy, Tables
from ripieno.models.hmm import tied
from ripieno.models.hmm.hierarchy import parents_of
from ripieno.models.hmm.tied import Belief, Evidence, Moves, TiedModel
from ripieno.models.hmm.trellis import Packed, Trellis

GROUPS, COPIES, OUTER, INNER, SYMBOLS = 2, 2, 3, 4, 5
BRANCHES = GROUPS * COPIES
STATES = BRANCHES * OUTER * INNER


class Twins:
    """One random model, as tied levels and as an explicit hierarchy. Input 1 is a bar line, and 0 any other step."""

    def __init__(self, fair=False):
        rng = np.random.default_rng(1)

        def chances(*shape):
            return rng.dirichlet(np.ones(shape[-1]), shape[:-1])

        upper = HHMM.random([[COPIES]] * GROUPS, 1, seed=rng).hierarchy
        upper_start, upper_moves = (table[0] for table in upper.flatten())
        end = rng.uniform(0.05, 0.5, (GROUPS, OUTER))
        horizontal = chances(GROUPS, OUTER, OUTER) * (1 - end[:, :, None])
        outer_vertical = chances(GROUPS, OUTER)
        inner_vertical = chances(GROUPS, INNER)
        self.model = TiedModel(upper_moves, horizontal, end, outer_vertical, inner_vertical, fair=fair)
        across = rng.random((GROUPS, INNER, INNER))
        stay, arrive = rng.random((2, 2, GROUPS, OUTER, INNER))
        leave = (1 - stay) / (arrive @ across.transpose(0, 2, 1))
        self.moves = [Moves(np.stack([stay[u], leave[u], arrive[u]], axis=1), across, bool(u)) for u in (0, 1)]
        # An output is a pair of symbols, one from each tied level.
        self.emits = chances(BRANCHES, OUTER, SYMBOLS), chances(BRANCHES, INNER, SYMBOLS)
        group = self.model.group
        entered = outer_vertical[group, :, None] * inner_vertical[group, None]
        start = upper_start[:, None, None] * entered
        self.start = Belief(start.sum(axis=2), np.arange(BRANCHES), start)

        parent, _ = parents_of([[[OUTER * INNER]] * COPIES] * GROUPS)
        # The upper hierarchy's states, among those of the whole: its production states are the branches.
        same = np.concatenate([parent[: STATES : OUTER * INNER], np.flatnonzero(parent < 0)])
        size = len(parent)
        tables = Tables(np.zeros((2, size)), np.zeros((2, size, size)), np.zeros((2, size)), self.emission())
        tables.vertical[:, :STATES] = entered.ravel()
        tables.vertical[:, same] = upper.tables.vertical
        tables.horizontal[:, same[:, None], same] = upper.tables.horizontal
        tables.end[:, same] = upper.tables.end
        tables.end[1, :STATES] = np.repeat(end[group], INNER)
        for u in (0, 1):
            inner = stay[u][..., None] * np.eye(INNER) + leave[u][..., None] * across[:, None] * arrive[u][:, :, None]
            for branch, g in enumerate(group):
                own = slice(branch * OUTER * INNER, (branch + 1) * OUTER * INNER)
                both = np.einsum("pq,qab->paqb", horizontal[g] if u else np.eye(OUTER), inner[g])
                tables.horizontal[u, own, own] = both.reshape(OUTER * INNER, -1)
        self.explicit = HHMM(Hierarchy(parent, tables))
        self.outputs = rng.integers(SYMBOLS**2, size=14)
        self.inputs = (np.arange(14) % 3 == 0).astype(int)

    def emission(self):
        return np.tile(np.einsum("bpx,bcy->bpcxy", *self.emits).reshape(STATES, -1), (2, 1, 1))

    def evidence(self, step):
        outer, inner = divmod(self.outputs[step], SYMBOLS)
        return Evidence(self.emits[0][..., outer], self.emits[1][..., inner])

    def filtered(self, beam):
        belief = self.start
        for step, u in enumerate(self.inputs):
            belief = self.model.forward(belief, self.moves[u]) if step else belief
            belief, _ = self.model.observe(belief, self.evidence(step), beam)
            yield belief

    def smoothed(self, beam):
        found = self.model.smoothed(self.start, 14, lambda step: self.moves[self.inputs[step]], self.evidence, beam)
        return [np.array(column[::-1]) for column in zip(*found)][1:]


def test_tied_levels_filter_as_the_explicit_hierarchy_does():
    twins = Twins()
    assert np.allclose(twins.explicit.chain.moves.sum(axis=2), 1)
    expected, _ = Trellis(twins.explicit.chain, Packed([twins.outputs], [twins.inputs])).forward()
    found = [belief.inner.ravel() for belief in twins.filtered(BRANCHES)]
    assert np.allclose(found, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("block", [512, 4])
def test_tied_levels_smooth_as_the_explicit_hierarchy_does(block, monkeypatch):
    monkeypatch.setattr(tied, "_BLOCK", block)
    twins = Twins()
    data = Packed([twins.outputs], [twins.inputs])
    Trellis(twins.explicit.chain, data).gradients()
    expected = data.buffer("beta", STATES).reshape(-1, BRANCHES, OUTER, INNER)  # where it leaves the posterior
    outer, inner = twins.smoothed(BRANCHES)
    assert np.allclose(outer, expected.sum(axis=3), rtol=0, atol=1e-9)
    assert np.allclose(inner, expected.sum(axis=2), rtol=0, atol=1e-9)


@pytest.mark.parametrize("fair", [False, True])
def test_with_closed_branches_smoothing_still_agrees_with_filtering(fair):
    twins = Twins(fair)
    beliefs = list(twins.filtered(2))
    assert len({tuple(belief.open) for belief in beliefs}) > 1
    outer, _ = twins.smoothed(2)
    assert np.allclose(outer[-1], beliefs[-1].outer)
    # No branch is left or entered between bar lines, so with hindsight each keeps its chance there.
    within = np.flatnonzero(twins.inputs == 0)
    assert np.allclose(outer[within], outer[within - 1])
    assert not np.allclose(outer[0], beliefs[0].outer, atol=0.01)


def test_a_fair_model_gives_a_branch_nothing_for_being_open():
    def second_step(fair, beam):
        return list(Twins(fair).filtered(beam))[1].outer.sum(axis=1)

    assert np.allclose(second_step(True, 1), second_step(True, BRANCHES), rtol=0, atol=1e-9)
    assert not np.allclose(second_step(False, 1), second_step(False, BRANCHES), rtol=0, atol=1e-3)
