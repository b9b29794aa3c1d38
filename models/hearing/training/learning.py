"""Teaching the network, on stretches of lessons."""

from collections.abc import Sequence

import numpy as np

from ...recurrent import Recurrent
from ...voices.perceptron import softmax
from ..network import AGES, DOUBT, NO_NOTE, OFFSET, SIZE
from .lessons import Lesson

_UPDATES = 6000
_STRETCHES = 48  # in a batch
_HOPS = 200
_WARMING = 24  # hops of a stretch, which lack their past and so do not count
_BLUR = 0.8  # hops by which an onset is uncertain
_PITCH_WEIGHT = 0.3
_FURTHEST = 5.0  # semitones of error, past which a frame has only the wrong pitch
_LEAST_DOUBT = 0.08


def _targets() -> np.ndarray:
    """For each class."""
    table = np.eye(OFFSET, dtype=np.float32)
    table[:AGES, :NO_NOTE] = np.exp(-0.5 * ((np.arange(AGES)[:, None] - np.arange(NO_NOTE)) / _BLUR) ** 2)
    return table / table.sum(axis=1, keepdims=True)


_TARGETS = _targets()


def loss_and_gradient(net: Recurrent, batch: Lesson) -> tuple[float, np.ndarray]:
    """The cross-entropy of a frame's class, and the offset's under a Laplace law. Arrays begin with the hops."""
    steps = net.run(batch.inputs)
    logits = net.logits(np.stack([step.state for step in steps]))
    chance = softmax(logits[..., :OFFSET])
    truth = _TARGETS[batch.ages]
    miss = logits[..., OFFSET] - batch.offsets
    size = np.minimum(np.abs(miss), _FURTHEST) + _LEAST_DOUBT
    doubt = np.exp(logits[..., DOUBT])
    weight = _PITCH_WEIGHT * (batch.ages != NO_NOTE)
    loss = weight * (size / doubt + logits[..., DOUBT]) - (truth * np.log(chance + 1e-12)).sum(axis=-1)
    error = np.empty_like(logits)
    error[..., :OFFSET] = chance - truth
    error[..., OFFSET] = weight * np.sign(miss) * (np.abs(miss) < _FURTHEST) / doubt
    error[..., DOUBT] = weight * (1 - size / doubt)
    error[:_WARMING] = 0
    counted = loss[_WARMING:]
    return float(counted.mean()), net.gradient(batch.inputs, steps, error / counted.size)


def train(lessons: Sequence[Lesson], updates: int = _UPDATES) -> Recurrent:
    rng = np.random.default_rng(0)
    net = Recurrent.random(SIZE, rng)
    whole = Lesson(*map(np.concatenate, zip(*lessons)))

    def gradient_at(update: int) -> np.ndarray:
        rows = np.arange(_HOPS)[:, None] + rng.integers(len(whole.ages) - _HOPS, size=_STRETCHES)
        return loss_and_gradient(net, Lesson(*(column[rows] for column in whole)))[1]

    net.fit(gradient_at, updates)
    return net
