"""The inference core beside hmmlearn and dynamax, on the same models and data, in one run."""

import logging
import time
from dataclasses import replace

import numpy as np
from common import arguments, chorales, seconds, table
from hmmlearn.hmm import CategoricalHMM

from ripieno.models import HHMM, load_network
from ripieno.models.network import network_names
from ripieno.models.thesis.layers import CONTEXTS, Slot, sample_scores, slots_of, structure, train_layers

STEPS = 10  # of EM in each timed call


def hmmlearn_twin(model):
    start, moves, emission = (np.array(t[0]) for t in model.chain)
    peer = CategoricalHMM(
        len(start), n_features=emission.shape[1], implementation="scaling", init_params="", n_iter=STEPS, tol=-np.inf
    )
    dead = moves.sum(axis=1) == 0  # hmmlearn wants every row to sum to 1
    peer.startprob_, peer.transmat_, peer.emissionprob_ = start, moves + np.diag(dead), emission
    return peer


def joined(sequences):
    return np.concatenate(sequences)[:, None], [len(s) for s in sequences]


def em_step(model, sequences):
    ours = seconds(lambda: HHMM(model.hierarchy).fit(sequences, iterations=STEPS, tolerance=-np.inf), 9)
    return 1000 * ours / STEPS, 1000 * seconds(lambda: hmmlearn_twin(model).fit(*joined(sequences)), 3) / STEPS


def dynamax_step(model, sequences):
    """Compiled once beforehand, and in its default 32 bits, both to its advantage."""
    import jax
    from dynamax.hidden_markov_model import CategoricalHMM as Peer

    start, moves, emission = (jax.numpy.array(t[0]) for t in model.chain)
    peer = Peer(len(start), 1, emission.shape[1])
    params, props = peer.initialize(initial_probs=start, transition_matrix=moves, emission_probs=emission[:, None])
    data, state = jax.numpy.array(sequences)[..., None], peer.initialize_m_step_state(params, props)

    @jax.jit
    def step(params, data):
        stats, _ = jax.vmap(lambda emissions: peer.e_step(params, emissions))(data)
        return peer.m_step(params, props, stats, state)[0]

    return 1000 * seconds(lambda: jax.block_until_ready(step(params, data)), 9)


def main():
    arguments(__doc__)
    logging.disable()
    rng, rows = np.random.default_rng(0), []
    short = list(rng.integers(0, 47, (80, 74)))
    for states in (16, 64, 128):
        model = HHMM.random([states], 47, seed=rng)
        ours, hmmlearn = em_step(model, short)
        dynamax = dynamax_step(model, short)
        rows.append([f"dense, {states} states", ours, hmmlearn, dynamax, min(hmmlearn, dynamax) / ours])
    training, network = chorales()[0], load_network("B-S")
    basses = [p.parts["bass"] for p in sample_scores(training, 4, CONTEXTS[0]) if (p.parts["bass"] == 0).sum() >= 4][
        :80
    ]
    ours, hmmlearn = em_step(HHMM(structure(Slot.of(network, network.layers[1], CONTEXTS[0]), 1)), basses)
    rows.append(["the thesis's four phrases, 113 states", ours, hmmlearn, "", hmmlearn / ours])
    table(["one EM step, 80 sequences", "Ripieno, ms", "hmmlearn", "dynamax", "times the faster"], rows)

    rows = []
    for states in (16, 64):
        model = HHMM.random([states], 47, seed=rng)
        peer = hmmlearn_twin(model)
        for name, sequences in (
            ("1 of 50,000", [rng.integers(0, 47, 50_000)]),
            ("1,000 of 50", list(rng.integers(0, 47, (1000, 50)))),
        ):
            calls = {
                "score": (lambda m=model, s=sequences: m.score(s), lambda p=peer, s=sequences: p.score(*joined(s))),
                "decode": (lambda m=model, s=sequences: m.decode(s), lambda p=peer, s=sequences: p.decode(*joined(s))),
                "sample": (
                    lambda m=model, s=sequences: [m.sample(len(x), seed=rng) for x in s],
                    lambda p=peer, s=sequences: [p.sample(len(x)) for x in s],
                ),
            }
            for call, pair in calls.items():
                ours, theirs = (1000 * seconds(work, 2) for work in pair)
                rows.append([f"{call}, {states} states, {name}", ours, theirs, theirs / ours])
    table(["", "Ripieno, ms", "hmmlearn", "ratio"], rows)

    networks = [
        replace(n, rate=r)
        for n in map(load_network, network_names())
        for r in {n.rate, 4 if "passing" in n.name else 2}
    ]
    slots, rows = slots_of(networks), []
    for copies in (1, 10):
        start = time.perf_counter()
        train_layers(slots, training * copies)
        rows.append([len(training) * copies, time.perf_counter() - start])
    table([f"chorales, for all {len(slots)} of the thesis's layers", "seconds"], rows)


if __name__ == "__main__":
    main()
