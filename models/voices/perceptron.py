"""The small network that gives a voice layer its table: two hidden layers, shared by the four voices."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from .features import CLASSES, COLOURS, POINTERS, WIDTH

HIDDEN = (256, 160)
# Dropout keeps it from learning a few hundred pieces by heart: of the inputs, then of each hidden layer.
_DROP = (0.3125, 0.1875, 0.09375)
_GATHERED = 512  # rows of weights that are copied out at once, so that they stay in the processor's cache
_ONES = np.ones(_GATHERED, np.float32)


class Batch(NamedTuple):
    inputs: np.ndarray  # (rows, inputs): rows of the first layer's weights
    chromas: np.ndarray  # (rows, COLOURS)
    echoes: np.ndarray  # (rows, POINTERS): the classes that earlier matches point to
    outcome: np.ndarray  # (rows,)
    weight: np.ndarray  # (rows,)


def softmax(logits: np.ndarray) -> np.ndarray:
    chance = np.exp(logits - np.maximum.reduce(logits, -1, keepdims=True))
    chance /= np.add.reduce(chance, -1, keepdims=True)
    return chance


def _shapes() -> list[tuple[int, ...]]:
    a, b = HIDDEN
    return [(WIDTH + COLOURS, a), (a, b), (b,), (b, CLASSES + POINTERS), (CLASSES + POINTERS,)]


def _views(flat: np.ndarray) -> list[np.ndarray]:
    edges = np.cumsum([np.prod(shape) for shape in _shapes()])
    return [part.reshape(shape) for part, shape in zip(np.split(flat, edges[:-1]), _shapes())]


def size() -> int:
    return sum(int(np.prod(shape)) for shape in _shapes())


class Perceptron:
    def __init__(self, weights: np.ndarray) -> None:
        self.weights = weights.astype(np.float32)
        self.first, self.second, self.second_bias, self.last, self.last_bias = _views(self.weights)

    @classmethod
    def random(cls, rng: np.random.Generator) -> Perceptron:
        net = cls(rng.standard_normal(size()))
        net.first *= 0.04
        net.second *= HIDDEN[0] ** -0.5
        net.last *= 0.02
        net.second_bias[:] = net.last_bias[:] = 0
        return net

    def activation(self, inputs: np.ndarray, chromas: np.ndarray | None = None) -> np.ndarray:
        """What some inputs add to the first hidden layer. Drives from several sets of inputs add up."""
        ones = _ONES[: inputs.shape[-1]]
        if inputs.size <= _GATHERED:
            total = ones @ self.first.take(inputs, 0)
        else:
            rows = _GATHERED // inputs[0].size
            total = np.concatenate(
                [ones @ self.first.take(inputs[n : n + rows], 0) for n in range(0, len(inputs), rows)]
            )
        return total if chromas is None else total + chromas @ self.first[WIDTH:]

    def logits(self, activation: np.ndarray, echoes: np.ndarray) -> np.ndarray:
        hidden = np.maximum(activation, 0) @ self.second
        hidden += self.second_bias
        return self._point(np.maximum(hidden, 0, out=hidden), echoes)

    def _point(self, hidden: np.ndarray, echoes: np.ndarray) -> np.ndarray:
        # Gates let it copy from an earlier match without learning each interval's copy separately.
        out = hidden @ self.last + self.last_bias
        return out[:, :CLASSES] + (out[:, None, CLASSES:] @ _ONE_HOT.take(echoes, 0))[:, 0]

    def loss(self, batch: Batch) -> np.ndarray:
        """Nats for each row."""
        chance = softmax(self.logits(self.activation(batch.inputs, batch.chromas), batch.echoes))
        return -np.log(chance[np.arange(len(chance)), batch.outcome] + 1e-30)

    def gradient(self, batch: Batch, rng: np.random.Generator, out: np.ndarray) -> None:
        """Of the batch's mean weighted loss, into `out`."""
        rows = np.arange(len(batch.outcome))

        def kept(shape: tuple[int, ...], drop: float) -> np.ndarray:
            return (rng.integers(0, 256, shape, np.uint8) >= 256 * drop) * np.float32(1 / (1 - drop))

        x = np.zeros((len(rows), WIDTH + COLOURS), np.float32)
        x[rows[:, None], batch.inputs] = kept(batch.inputs.shape, _DROP[0])
        x[:, WIDTH:] = batch.chromas
        activation = x @ self.first
        first_gate = kept(activation.shape, _DROP[1]) * (activation > 0)
        first = activation * first_gate
        activation = first @ self.second + self.second_bias
        second_gate = kept(activation.shape, _DROP[2]) * (activation > 0)
        second = activation * second_gate
        error = softmax(self._point(second, batch.echoes))
        error[rows, batch.outcome] -= 1
        error *= (batch.weight / len(rows))[:, None]
        error = np.concatenate([error, error[rows[:, None], batch.echoes]], axis=1)
        grads = _views(out)
        grads[3][:] = second.T @ error
        grads[4][:] = error.sum(axis=0)
        error = (error @ self.last.T) * second_gate
        grads[1][:] = first.T @ error
        grads[2][:] = error.sum(axis=0)
        np.matmul(x.T, (error @ self.second.T) * first_gate, out=grads[0])


_ONE_HOT = np.eye(CLASSES, dtype=np.float32)


def fit(
    net: Perceptron,
    batches: Iterable[Batch],
    steps: int,
    rng: np.random.Generator,
    *,
    rate: float,
    decay: float,
    report: Callable[[int], None] = lambda step: None,
) -> None:
    """AdamW, in place, with a rate that warms up and then falls to nothing."""
    gradient, mean, square, work = np.zeros((4, size()), np.float32)
    for step, batch in zip(range(1, steps + 1), batches):
        net.gradient(batch, rng, gradient)
        pace = rate * min(step / (0.03 * steps), (steps + 1 - step) / (0.97 * steps))
        gradient += 1e-12  # rarely used weights would otherwise decay into slow subnormal numbers
        mean *= 0.9
        mean += gradient
        square *= 0.99
        square += np.square(gradient, out=work)
        np.sqrt(square, out=work)
        work += 1e-5
        np.divide(mean, work, out=work)
        work *= pace * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        net.weights *= 1 - pace * decay
        net.weights -= work
        report(step)
