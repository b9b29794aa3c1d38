"""`answer` and `duet` with real tunes, beside the same with random rewards."""

import time
from collections import Counter
from contextlib import nullcontext
from itertools import product
from unittest.mock import patch

import numpy as np
from accompanying import opening
from common import arguments, measures_table
from partners import (
    answer_to,
    answers_to,
    counterpoint,
    distance,
    duet_with,
    legato_of,
    length_of,
    matched,
    qualities,
    random_rewards,
)
from peers import Server
from players import Struck, events_of, performed
from rigs import bach
from threadpoolctl import threadpool_limits

from ripieno.agent import Agent, Do
from ripieno.agent.texture.take_ups import TakeUps
from ripieno.music.files.read import read_many

NOVELTIES = (0, 0.25, 0.5, 0.75, 1)
CALLS = 10  # among which an answer is matched
CALL_NOTES = (8, 16)
TOUCHES = ((40, 0.95), (110, 0.4))  # velocity, and the share of each gap that sounds
START = 1.0  # seconds
REWARDS = {"ART": lambda seed: nullcontext(), "Random rewards": random_rewards}


def crotchet(score, rng):
    """Seconds, such that the usual note is between a reel's and a ballad's."""
    usual = np.median(np.diff([note.start for note in score.melody]))
    return float(np.clip(rng.uniform(0.2, 0.5) / usual, 0.3, 0.8))


def as_played(score, notes, seconds, rng):
    return performed(notes, lambda position: START + (position - score.start) * seconds, rng, jitter=0.012)


def call_from(score, rng):
    """Its opening, as far as the longest note that gives a call of a fair length."""
    last = max(range(CALL_NOTES[0] - 1, CALL_NOTES[1]), key=lambda n: (score.melody[n].duration, n))
    return as_played(score, score.melody[: last + 1], crotchet(score, rng), rng)


def drawn(scores, seed):
    rng = np.random.default_rng(seed)
    chosen = [scores[n] for n in rng.choice(len(scores), CALLS, replace=False)]
    return chosen, [call_from(score, rng) for score in chosen]


def answers_by_novelty(scores, seeds):
    distances, matches = {}, {}
    for name, rewards in REWARDS.items():
        distances[name], matches[name] = {}, {}
        for novelty in NOVELTIES:
            far, found = [], []
            for seed in range(seeds):
                _, calls = drawn(scores, seed)
                with rewards(seed):
                    answers = answers_to(calls, novelty=novelty, seed=seed)
                far += map(distance, calls, answers)
                found += matched(calls, answers)
            distances[name][f"Distance at {novelty}"] = float(np.mean(far))
            matches[name][f"Matched % at {novelty}"] = 100 * float(np.mean(found))
    measures_table(distances)
    measures_table(matches)


def touched(call, velocity, share):
    ends = [after.time for after in call[1:]] + [call[-1].end]
    return [n._replace(velocity=velocity, end=n.time + share * (end - n.time)) for n, end in zip(call, ends)]


def manner(scores, seeds):
    """No reward bears on these."""
    found = []
    for seed in range(seeds):
        for score, call in list(zip(*drawn(scores, seed)))[:3]:
            soft, loud = (answer_to(touched(call, *touch), novelty=0.5, seed=seed) for touch in TOUCHES)
            keyed = answer_to(call, novelty=0.5, seed=seed, key=str(score.key))
            found.append(
                {
                    "Velocity, for 40": np.mean([note.velocity for note in soft]),
                    "For 110": np.mean([note.velocity for note in loud]),
                    "Sounding %, for 95": 100 * legato_of(soft),
                    "For 40": 100 * legato_of(loud),
                    "Length over the call's": length_of(keyed) / length_of(call),
                    "Calls that end on the tonic %": 100 * (call[-1].pitch % 12 == score.key.tonic),
                    "Answers %": 100 * (soft[-1].pitch % 12 == score.key.tonic),
                    "With `key` set %": 100 * (keyed[-1].pitch % 12 == score.key.tonic),
                }
            )
    measures_table({"Answers": {name: float(np.mean([each[name] for each in found])) for name in found[0]}})


def tune_from(score, seed):
    """The notes of its opening as they are played, and the times of its beats."""
    rng = np.random.default_rng(seed)
    score = opening(score)
    seconds = crotchet(score, rng)
    beat = score.metre.beat / 4
    beats = np.arange(np.ceil(score.start / beat) * beat, score.end, beat)
    return as_played(score, score.melody, seconds, rng), START + (beats - score.start) * seconds


def diatonic(scores):
    def fits(score):
        return all(note.pitch % 12 in score.key.scale for note in opening(score).melody)

    return [score for score in scores if not (score.key_changes or score.metre_changes) and fits(score)]


def duets(scores, seeds):
    results = {}
    controls = REWARDS | {"No take-ups": lambda seed: patch.object(TakeUps, "choose", return_value=None)}
    for (name, control), novelty in product(controls.items(), (0, 1)):
        counts = Counter()
        for seed in range(2 * seeds):
            score = scores[seed * len(scores) // (2 * seeds)]
            tune, beats = tune_from(score, seed)
            with control(seed):
                line = duet_with(tune, novelty=novelty, seed=seed)
            counts.update(counterpoint(tune, line, score.key.scale, beats))
        results[f"{name}, novelty {novelty}"] = qualities(counts)
    measures_table(results)


def reply_times(scores):
    results = {}
    for mode in ("duet", "accompany"):
        taken = []
        for seed, score in enumerate(scores[:: len(scores) // 8]):
            agent = Agent(bach(), mode=mode, novelty=0.5, seed=seed)
            agent.hear(Do(0, "start"))
            for event in events_of(tune_from(score, seed)[0]):
                agent.run_until(event.time)
                agent.prepare()
                began = time.thread_time()
                agent.hear(event)
                taken += [1000 * (time.thread_time() - began)] * bool(event.velocity)
        results[f"`{mode}`"] = dict(zip(("Reply, median ms", "99th percentile"), np.percentile(taken, (50, 99))))
    measures_table(results)


def over_osc(notes, wait, *flags):
    """What the installed server plays, timed as the notes that it is sent."""
    with Server(*flags) as server:
        server.osc.expect("beat")
        began = time.perf_counter()
        for event in events_of(notes):
            server.osc.listen(began + event.time - time.perf_counter())
            server.osc.send("note", event.pitch, event.velocity)
        server.osc.listen(wait)
        assert not server.osc.sounding()
        sent = server.osc.of("note")
    return [
        Struck(on - began, pitch, None, next(off[0] for off in sent[n + 1 :] if off[1] == voice) - began, velocity)
        for n, (on, voice, pitch, velocity) in enumerate(sent)
        if velocity
    ]


def live(scores):
    call = touched(call_from(scores[0], np.random.default_rng(0)), 100, 0.5)
    answer = over_osc(call, 2 * length_of(call) + 4, "--mode", "answer", "--novelty", 0.5)
    found = {
        "Seconds until it": answer[0].time - call[-1].end,
        "Distance": distance(call, answer),
        "Velocity, for 100": float(np.mean([note.velocity for note in answer])),
        "Sounding %, for 50": 100 * legato_of(answer),
    }
    measures_table({"An answer over OSC": found})
    tune, beats = tune_from(scores[0], 0)
    end = tune[-1].end
    line = [n._replace(end=min(n.end, end)) for n in over_osc(tune, 10, "--mode", "duet") if n.time < end]
    measures_table({"A duet over OSC": qualities(counterpoint(tune, line, scores[0].key.scale, beats))})


def main():
    args = arguments(__doc__, tunes="folk", seeds=20, only="")
    if not args.data:
        return
    threadpool_limits(1)
    scores = [score for score in read_many([args.data / "lead-sheets" / args.tunes])[0] if len(score.melody) > 32]
    parts = {
        "novelty": lambda: answers_by_novelty(scores, args.seeds),
        "manner": lambda: manner(scores, args.seeds),
        "duets": lambda: duets(diatonic(scores), args.seeds),
        "times": lambda: reply_times(scores),
        "live": lambda: live(diatonic(scores)),
    }
    for name in args.only.split(",") if args.only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
