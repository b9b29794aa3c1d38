"""New pieces, as scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...models import Network, Style
from ...models.patterns import Pattern
from ...music import STEPS, RipienoError, Score
from ...music.analysis.structure import find_chords
from ..agent import Agent
from ..events import Do, Repattern
from ..instruments import programs_for
from .arranging import swung
from .writing import lines_of, play_out


def generate(
    style: Style | None = None,
    network: Network | None = None,
    /,
    *,
    patterns: Sequence[Pattern] = (),
    **settings: object,
) -> Iterator[Score]:
    """New pieces, one after another, for as long as they are asked for."""
    agent = Agent(style, network, **{"texture": "chorale"} | settings | {"mode": "solo", "clock": "internal"})
    agent.hear(Repattern(0, patterns))
    agent.hear(Do(0, "start"))
    soloist = agent.soloist
    while True:
        out = agent.advance(agent.due())
        piece = soloist.piece
        assert piece, "the first step plans one"
        origin = soloist.at - (agent.status.steps + soloist.resting) / STEPS
        voices = lines_of(out + play_out(agent), origin)
        if not voices:
            raise RipienoError("every voice is silenced, so there is nothing to write")
        voices = {name: swung(line, piece.score, [(0.0, agent.settings["swing"])]) for name, line in voices.items()}
        key = piece.score.key.transposed(agent.settings["transpose"])
        planned = piece.score.transposed(agent.settings["transpose"]).chords
        ends = tuple(phrase.end for phrase in piece.phrases)
        title = f"Improvisation in {key}"
        score = Score(voices, key, piece.score.metre, agent.settings["tempo"], ends, title)
        texture = piece.scene.texture
        is_sung = texture in ("chorale", "pad") and not agent.status.style.strains
        fermatas = ends if is_sung else ends[-1:]  # a dance goes on through its phrases
        programs = programs_for(texture, agent.settings)
        yield replace(score, chords=planned or find_chords(score), fermatas=fermatas, programs=programs)
