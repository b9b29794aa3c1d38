"""Making a style: from nothing, or by adapting another."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..music import RipienoError, Score
from ..support.workers import Progress, quiet
from .harmony import learn, shipped_layer
from .network import Network, load_network, network_names
from .patterns.learning import learn_patterns
from .style import Style
from .thesis.layers import slots_of, train_layers
from .voices.entries import opens_in_imitation
from .voices.form import train_form
from .voices.rests import REST_LAYER, rest_share, train_rests
from .voices.strains import STRAIN_LAYERS, train_strains
from .voices.training_set import TrainingSet


def train(
    scores: Sequence[Score],
    base: Style | None = None,
    *,
    networks: Iterable[Network] = (),
    seed: int = 0,
    chords: bool = True,
    progress: Progress = quiet,
) -> Style:
    """With a `base`, whatever these pieces are too few to teach is kept from it.

    Without `chords`, so is the chord layer. Rests and strains are always these pieces' own.
    """
    harmonised = [score for score in scores if len(score.voices) > 1]
    melodic = len(harmonised) * 4 < len(scores)
    if not scores or (base is None and (melodic or len(harmonised) < 100)):
        raise RipienoError(
            "a style from nothing needs at least 100 pieces in parts" if scores else "no pieces to learn from"
        )
    layers = train_form(scores)
    if not melodic:
        every = [*map(load_network, network_names()), *networks]
        layers |= train_layers(
            slots_of([replace(n, rate=r) for n in every for r in {n.rate, _other_rate(n)}]), harmonised, progress, 8
        )
    minor_share = float(np.mean([score.key.minor for score in scores]))
    voices = base and base.voices
    melody = None
    if harmonised or not voices:
        voices = TrainingSet.of(harmonised if melodic else scores).train(voices, seed=seed, progress=progress)
    if base and melodic:
        tunes = [replace(score, voices={"soprano": score.melody}) for score in scores]
        melody = TrainingSet.of(tunes).train(base.melody or base.voices, seed=seed, progress=progress)
    chord_layer = base.chords if base else shipped_layer()
    if chords:
        chord_layer = learn(scores, chord_layer, progress)
    own_chords = None if chord_layer is shipped_layer() else chord_layer
    patterns = learn_patterns(harmonised) or (base.patterns if base else ())
    layers = (base.layers if base else {}) | layers
    style = Style(voices, layers, minor_share, melody, own_chords=own_chords, patterns=patterns)
    return with_rests(with_strains(style, scores), [] if melodic else harmonised)


def with_strains(style: Style, scores: Sequence[Score]) -> Style:
    """The style, square if these pieces are, and otherwise not."""
    kept = {name: counts for name, counts in style.layers.items() if name not in STRAIN_LAYERS}
    return replace(style, layers=kept | train_strains(scores))


def with_rests(style: Style, scores: Sequence[Score]) -> Style:
    """The style, resting and entering as these pieces in parts do, even if that is never."""
    kept = {name: counts for name, counts in style.layers.items() if name != REST_LAYER}
    learnt = train_rests(scores)
    return replace(
        style,
        layers=kept | learnt,
        rest_share=rest_share(scores) if learnt else 0.0,
        imitation_share=float(np.mean([opens_in_imitation(score) for score in scores])) if learnt else 0.0,
    )


def _other_rate(network: Network) -> int:
    """The shipped networks are trained at the quaver rate too, for files that extend them."""
    return network.rate if any(layer.table == "passing" for layer in network.layers) else 2


def with_layers(style: Style, network: Network, scores: Sequence[Score], progress: Progress = quiet) -> Style:
    """The style, with the layers that it lacks for a network."""
    missing = [slot for slot in slots_of([network]) if str(slot) not in style.layers]
    return replace(style, layers=style.layers | train_layers(missing, scores, progress))
