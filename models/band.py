"""What the agent asks of a network, whatever its layers are."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from .network import Network
from .style import Style
from .thesis.band import ThesisBand
from .voices.cues import Cue
from .voices.ensemble import Ensemble, Tokens
from .voices.memory import RESTING
from .voices.steering import Steering


class Band(Protocol):
    voices: tuple[int, ...]

    def reset(self) -> None:
        """Forget all that has been played."""

    def begin(self, cues: Sequence[Cue], steering: Steering, rng: np.random.Generator) -> None:
        """A new piece, and as much of it as is known."""

    def propose(self, cues: Sequence[Cue], steering: Steering, rng: np.random.Generator) -> list[Tokens]:
        """Tokens for the first of these steps at least. Proposing changes nothing."""
        ...

    def replies(
        self, cue: Cue, options: Sequence[Tokens], steering: Steering, rng: np.random.Generator
    ) -> list[Tokens]:
        """The next step, for each thing that the players might give."""
        ...

    def commit(self, cue: Cue, tokens: Tokens) -> None:
        """This is what was played."""

    def undo(self) -> None:
        """Take back the last commit."""


class Melodist(Ensemble):
    """A melodic style sings the top voice alone, and the voice layers harmonise it."""

    def __init__(self, style: Style, network: Network) -> None:
        super().__init__(style.voices, network)
        self._singer = Ensemble(style.melody or style.voices, network)

    def begin(self, cues: Sequence[Cue], steering: Steering, rng: np.random.Generator) -> None:
        super().begin(cues, steering, rng)
        self._singer.begin(cues, steering, rng)

    def propose(self, cues: Sequence[Cue], steering: Steering, rng: np.random.Generator) -> list[Tokens]:
        line = self._singer.propose([cue._replace(given=_alone(cue.given), lead=None) for cue in cues], steering, rng)
        return super().propose([c._replace(given=(t[0], *c.given[1:])) for c, t in zip(cues, line)], steering, rng)

    def commit(self, cue: Cue, tokens: Tokens) -> None:
        super().commit(cue, tokens)
        self._singer.commit(cue, _alone(tokens))

    def reset(self) -> None:
        super().reset()
        self._singer.reset()

    def undo(self) -> None:
        super().undo()
        self._singer.undo()


def _alone(tokens: Tokens) -> Tokens:
    return (tokens[0], RESTING, RESTING, RESTING)


def band_for(style: Style, network: Network) -> Band:
    if not network.learnt:
        return ThesisBand(style.layers, network)
    return Melodist(style, network) if style.melody else Ensemble(style.voices, network, imitates=style.imitates)
