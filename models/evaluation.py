"""Cross-entropy of pieces under a network's layers, in bits a symbol."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..music import VOICES, Score
from .hmm.counts import Counts
from .network import Network
from .style import Style
from .thesis.layers import CONTEXTS, Slot, layer_model, pairs_of, sample_scores
from .thesis.symbols import Sampled
from .voices.training_set import TrainingSet


class Bits(NamedTuple):
    bits: float  # over the pieces that the layer accepts
    rejected: int  # pieces to which it gives no probability
    pieces: int


def voice_bits(style: Style, scores: Sequence[Score]) -> dict[str, float]:
    """For each voice of the ensemble, and their mean, at each sixteenth. A melodic style hears the melody alone.

    These are told the key and the coming cadence, as when it plays alone. "mean, past only" is told neither.
    """
    if style.melody:
        scores = [replace(score, voices={"soprano": score.melody}) for score in scores]
    net = style.melody or style.voices
    nats, steps = TrainingSet.of(scores).nats(net)
    untold, _ = TrainingSet.of(scores, told=False).nats(net)
    means = {voice: n / s for voice, n, s in zip(VOICES, nats, steps) if s}
    means |= {"mean": nats.sum() / steps.sum(), "mean, past only": untold.sum() / steps.sum()}
    return {name: float(mean / math.log(2)) for name, mean in means.items()}


def layer_bits(layers: dict[str, Counts], network: Network, scores: Sequence[Score]) -> dict[str, Bits]:
    """For each layer of one of the thesis's networks, over the pieces in a mode and metre that it has learnt."""
    return sampled_bits(layers, network, {each: sample_scores(scores, network.rate, each) for each in CONTEXTS})


def sampled_bits(layers: dict[str, Counts], network: Network, sampled: dict[str, list[Sampled]]) -> dict[str, Bits]:
    """The same, for pieces that are already symbols, by mode and metre."""
    found = {}
    for layer in network.layers:
        likelihoods = []
        lengths = []
        for context, pieces in sampled.items():
            slot = Slot.of(network, layer, context)
            pairs = pairs_of(pieces, layer)
            if pairs and str(slot) in layers:
                outputs, inputs = zip(*pairs)
                model = layer_model(layers[str(slot)], slot, network.smoothing, network.backoff)
                likelihoods += model.score_each(outputs, inputs).tolist()
                lengths += map(len, outputs)
        kept = np.isfinite(likelihoods)
        bits = (
            -np.array(likelihoods)[kept].sum() / np.array(lengths)[kept].sum() / math.log(2) if kept.any() else math.nan
        )
        found[layer.label] = Bits(float(bits), int((~kept).sum()), len(kept))
    return found
