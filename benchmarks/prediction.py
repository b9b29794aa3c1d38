"""The voice layers, trained on JSB Chorales' training split alone, predicting it causally."""

import json
import time

import numpy as np
from common import arguments, table

from ripieno.models.voices.cues import cues_of
from ripieno.models.voices.features import HOLD, LEAP, STOP
from ripieno.models.voices.memory import LAST
from ripieno.models.voices.training_set import TrainingSet
from ripieno.music import Grid


def examples(pieces):
    """With no key and no phrases: the data has neither, and finding them would look ahead."""
    grids = [Grid.of_pitches(np.array(piece).astype(int)) for piece in pieces]
    made = TrainingSet([(grid, cues_of(grid, None, [])) for grid in grids])
    # Each class must name the very pitch, or the figure would flatter.
    named = (
        (made.registers[:, LAST] + LEAP[made.outcome] == made.tokens & 255)
        | (made.outcome == STOP)
        | (made.outcome == HOLD)
    )
    assert named.all(), f"{(~named).sum()} leaps are out of reach"
    return made


def main():
    args = arguments(__doc__, test=0)
    if not args.data:
        return
    splits = json.loads((args.data / "jsb" / "Jsb16thSeparated.json").read_text())
    start = time.perf_counter()
    net = examples(splits["train"]).train()
    print(f"\nTrained in {time.perf_counter() - start:.0f} s.")
    losses = {name: examples(splits[name]).nats(net) for name in ["valid", *["test"] * args.test]}
    table(
        ["split", "nats a voice a step"],
        [[name, f"{loss.sum() / steps.sum():.4f}"] for name, (loss, steps) in losses.items()],
    )


if __name__ == "__main__":
    main()
