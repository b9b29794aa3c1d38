"""Calls and duets played to the agent, and measures of what it plays back, for the tests and the benchmark."""

from bisect import bisect_right
from collections import Counter
from contextlib import contextmanager
from itertools import accumulate, pairwise
from unittest.mock import patch

import numpy as np
from listening_in import notes_of
from players import Struck, events_of
from rigs import Take

from ripieno.agent import Corrected, Do, Played, Set
from ripieno.music.analysis.measures import motifs

TOGETHER = 0.07  # seconds
RUN = 0.3  # seconds between notes, at the most
HOLD = 0.8  # and at the least
DISCORDS = (1, 2, 6, 10, 11)


@contextmanager
def random_rewards(seed=0):
    """The control: the same candidates and the same costs, with noise in place of the motif layers' reward."""
    rng = np.random.default_rng(seed)
    with patch("ripieno.art.motifs.reward", lambda change, resonates, ideal: rng.random(len(change))):
        yield


def played(notes, beat=0.6, start=1.0, velocity=80, share=0.9, rng=None):
    """From pitches and crotchets. With an `rng`, each note is a little early or late."""
    line = []
    for pitch, length in notes:
        time = start + (rng.normal(0, 0.012) if rng else 0)
        line.append(Struck(time, pitch, None, time + share * length * beat, velocity))
        start += length * beat
    return line


def heard(take, end=1e9):
    """The agent's notes, in the form of a player's."""
    return [Struck(note.start, note.pitch, None, note.end, note.velocity) for note in notes_of(take, end)]


def answers_to(calls, **settings):
    """In one conversation. Each call is put off until the last has had time for its answer."""
    starts = list(accumulate((2.6 * length_of(call) + 5 for call in calls), initial=0))
    notes = [n._replace(time=n.time + at, end=n.end + at) for call, at in zip(calls, starts) for n in call]
    line = heard(Take(events_of(notes), starts[-1] + calls[-1][0].time, mode="answer", **settings))
    return [[n for n in line if at < n.time - call[0].time < end] for call, (at, end) in zip(calls, pairwise(starts))]


def answer_to(call, **settings):
    return answers_to([call], **settings)[0]


def duet_with(tune, **settings):
    return heard(Take(events_of(tune), tune[-1].end, mode="duet", **settings), tune[-1].end)


def gaps_of(line):
    return np.diff([note.time for note in line])


def length_of(line):
    return line[-1].end - line[0].time


def legato_of(line):
    """The share of its gap for which the usual note sounds."""
    return float(np.median([(note.end - note.time) / (after.time - note.time) for note, after in pairwise(line)]))


def distance(one, other):
    """Edit distance from 0 to 1, note by note: half for another interval, and half for another length."""
    first, second = (list(zip(np.diff([n.pitch for n in line]), np.log(gaps_of(line)))) for line in (one, other))
    row = list(range(len(second) + 1))
    for n, (move, gap) in enumerate(first, 1):
        above, row = row, [n]
        for m, (other_move, other_gap) in enumerate(second):
            cost = (min(abs(move - other_move), 2) / 2 + (abs(gap - other_gap) > 0.2)) / 2
            row.append(min(above[m] + cost, above[m + 1] + 1, row[m] + 1))
    return row[-1] / max(len(first), len(second), 1)


def matched(calls, answers):
    """For each answer, whether its own call is nearer than every other."""
    table = np.array([[distance(answer, call) for call in calls] for answer in answers])
    return [bool(row[n] < np.delete(row, n).min()) for n, row in enumerate(table)]


def pitch_at(line, time):
    n = bisect_right(line, time, key=lambda note: note.time) - 1
    return line[n].pitch if n >= 0 and time < line[n].end else None


def counterpoint(tune, line, scale, beats):
    """Counts, which may be summed over tunes and given to `qualities`."""
    counts = Counter(notes=len(line), outside=sum(note.pitch % 12 not in scale for note in line))
    counts["seconds"] = length_of(tune)
    counts["sounding"] = sum(note.end - note.time for note in line)
    starts = np.array([note.time for note in line])
    for note, after in pairwise(tune):
        gap = after.time - note.time
        kind = "run" if gap <= RUN else "hold" if gap >= HOLD else "walk"
        counts[f"{kind} seconds"] += gap
        counts[f"{kind} notes"] += int(np.sum((starts > note.time - TOGETHER) & (starts <= after.time - TOGETHER)))

    def pairs(times):
        return [(pitch_at(tune, time + TOGETHER), pitch_at(line, time + TOGETHER)) for time in times]

    for theirs, own in pairs(beats):
        if theirs and own:
            counts["beats"] += 1
            counts["clashes"] += abs(theirs - own) % 12 in DISCORDS
    for before, after in pairwise(pairs(sorted([*starts, *(note.time for note in tune)]))):
        if all((*before, *after)) and before[0] != after[0] and before[1] != after[1]:
            counts["moves together"] += 1
            counts["parallels"] += (before[0] - before[1]) % 12 == (after[0] - after[1]) % 12 in (0, 7)
    counts["leaps"] = sum(abs(after.pitch - note.pitch) for note, after in pairwise(line))
    for n in range(len(line) - 4):
        lately = [note for note in tune if -4 < note.time - line[n].time < TOGETHER]
        (figure,) = contours(line[n : n + 5])
        theirs = contours(lately)
        turned = tuple(-move for move in figure)
        counts["same"] += figure in theirs
        counts["turned"] += figure not in theirs and bool({turned, turned[::-1], figure[::-1]} & theirs)
    return counts


def contours(line):
    """Each run of four intervals, in about the degrees of a scale."""
    return {tuple(round(move * 7 / 12) for move in motif) for motif in motifs([note.pitch for note in line], 4)}


def qualities(counts):
    def share(part, whole, times=100):
        return times * counts[part] / max(counts[whole], 1)

    return {
        "Outside the key %": share("outside", "notes"),
        "Resting %": 100 - share("sounding", "seconds"),
        "Notes a second, under a run": share("run notes", "run seconds", 1),
        "Under a long note": share("hold notes", "hold seconds", 1),
        "Clashes %": share("clashes", "beats"),
        "Parallels %": share("parallels", "moves together"),
        "Mean leap": share("leaps", "notes", 1),
        "Motifs a minute, as played": share("same", "seconds", 60),
        "Upside down or backwards": share("turned", "seconds", 60),
    }


def chaos(rng, mode, seconds=14):
    """Notes from keys and a microphone, and all that may cut across an answer or a duet, but no `stop`."""
    changes = {
        "mode": ["answer", "duet", "auto", mode, mode],
        "clock": ["follow", "internal", "midi"],
        "texture": ["auto", "chorale", "oompah"],
        "given": ["soprano", "tenor", "bass"],
        "metre": ["3/4", "6/8", "7/8"],
        "tempo": [30, 280],
        "transpose": [-24, 7],
        "soprano_mute": [0, 1],
        "soprano_low": [21, 108],
        "bass_high": [21, 108],
        "novelty": [0, 1],
        "swing": [0, 1],
    }
    events = []
    time = 0.5
    while time < seconds:
        pitch = int(rng.choice([rng.integers(128), rng.integers(60, 76)], p=[0.1, 0.9]))
        sung = pitch + int(rng.random() < 0.1 and pitch < 127)
        events.append(Played(time, pitch, int(rng.integers(1, 128)), delay=float(rng.choice([0, 0.05]))))
        events += [Corrected(time + 0.01, pitch, sung)] * (sung != pitch)
        events.append(Played(time + rng.uniform(0.02, 0.5), sung, 0))
        time += rng.choice([0.01, 0.25, 0.5, 2.5], p=[0.1, 0.4, 0.35, 0.15])
    for name in rng.choice(list(changes), 4):
        events.append(Set(rng.uniform(0, seconds), str(name), changes[name][rng.integers(len(changes[name]))]))
    events += [Do(rng.uniform(0, seconds), str(name)) for name in rng.choice(["cadence", "tap", "forget", "panic"], 2)]
    return [*events, Set(seconds + 1, "mode", mode), Set(seconds + 1, "tempo", 200)]
