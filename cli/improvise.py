"""`ripieno improvise`"""

from argparse import Namespace

import numpy as np
from threadpoolctl import threadpool_limits

from ..agent.parameters import DEFAULTS
from ..art import PRESETS, Improviser
from ..music import REST, STEPS, Key, Note, Score, one_line, write
from ..music.analysis.tonality import find_key
from ..support.atomic import write_atomically
from .options import given_parameters, priming, priming_files, seeded
from .paths import protect


def run(args: Namespace) -> None:
    threadpool_limits(1)
    settings = DEFAULTS | seeded(given_parameters(args))
    improviser = Improviser(settings["weighting"], PRESETS[args.preset])
    rng = np.random.default_rng(settings["seed"])
    protect(priming_files(args.prime), [args.out, args.plot])
    improviser.prime(priming(args.prime))
    key = None if settings["key"] == "auto" else Key.parse(settings["key"])
    lean = np.where(np.isin(np.arange(128) % 12, key.scale), 1, 1e-4) if key else None
    notes = []
    rewards = []
    at = 0.0
    # A stuck line may only rest.
    while len(notes) < args.notes and len(rewards) < 4 * args.notes + 64:
        pitch, steps = improviser.play(rng, lean)
        rewards.append(improviser.stack.rewards)
        if pitch != REST:
            velocity = round(64 + 32 * improviser.stack.rewards[0]) + 6 * (at % 1 == 0)
            notes.append(Note(pitch, at, steps / STEPS, velocity))
        at += steps / STEPS
    line = {"soprano": tuple(notes)}
    score = Score(
        line,
        key or find_key(line),
        tempo=settings["tempo"],
        phrase_ends=(notes[-1].end,),
        title="Improvisation",
    )
    write(score, args.out)
    measured = one_line([note.pitch for note in notes])
    measures = ", ".join(f"{name} {value:.3g}" for name, value in measured.items())
    print(f"{args.out}: {len(notes)} notes, {measures}, seed {settings['seed']}")
    if args.plot:
        from .pictures import encode, line_and_rewards

        write_atomically(args.plot, encode(line_and_rewards(notes, np.array(rewards)), args.plot))
