"""Lines from the novelty layers, controls for them, and their measures."""

import numpy as np

from ripieno.art import PRESETS, WEIGHTINGS, Improviser
from ripieno.music import REST, one_line
from ripieno.music.analysis.measures import motifs


def _tamper(layers, change):
    """Only the rewards are changed. The categories are still woken and learnt."""
    for layer in layers:

        def attempt(raised, honest=layer.attempt):
            rewards, categories = honest(raised)
            return change(rewards), categories

        layer.attempt = attempt


def improviser(seed, preset="full", weighting="feedforward", control=None):
    """A control is `random` for all rewards; or for the upper layers' alone, `random above` or `flat above`."""
    made = Improviser(weighting, PRESETS[preset] if isinstance(preset, str) else preset)
    rng = np.random.default_rng([seed, 1])
    layers = [*made.stack.layers, made.rhythm.layer] if control == "random" else made.stack.layers[1:]
    if control == "flat above":
        _tamper(layers, lambda rewards: np.full_like(rewards, rewards.mean()))
    elif control:
        _tamper(layers, lambda rewards: rng.random(len(rewards)))
    return made


def notes_of(seed, count, primer=(), **how):
    """Pitches and lengths, without rests. A line that only rests is cut short."""
    player = improviser(seed, **how)
    player.prime(primer)
    rng = np.random.default_rng(seed)
    notes = []
    for _ in range(4 * count):
        notes += [note for note in [player.play(rng)] if note[0] != REST]
        if len(notes) == count:
            break
    return notes


def line_of(seed, count, primer=(), **how):
    return [pitch for pitch, _ in notes_of(seed, count, primer, **how)]


def is_within_bounds(leap, loop, returns, fresh):
    """Singable, never stuck, and with both form and news."""
    return leap <= 5 and loop <= 24 and returns >= 5 and 50 <= fresh <= 90


def figures_of(melody):
    return set(motifs([note.pitch for note in melody], 3))


def after_priming(melodies, **how):
    """Means over the melodies, of 64 notes after each: % of figures from it, from any one other, distinct; and leap."""
    known = [figures_of(melody) for melody in melodies]
    rows = []
    for seed, melody in enumerate(melodies):
        line = line_of(seed, 64, melody, **how)
        figures = motifs(line, 3) or [()]
        shares = [100 * np.mean([figure in each for figure in figures]) for each in known]
        own = shares.pop(seed)
        rows.append([own, np.mean(shares), 100 * len(set(figures)) / len(figures), one_line(line)["leap"]])
    return np.mean(rows, axis=0).tolist()


def in_their_rhythm(notes):
    """Of the motifs of five intervals that come again, the % that have the lengths that they last had."""
    lengths = [steps for _, steps in notes]
    last = {}
    same = []
    for n, motif in enumerate(motifs([pitch for pitch, _ in notes])):
        rhythm = lengths[n + 1 : n + 6]
        same += [last[motif] == rhythm] if motif in last else []
        last[motif] = rhythm
    return 100 * float(np.mean(same or [0]))


def repeats(line):
    """For each note, the length of the longest run of intervals up to it that has been heard before."""
    moves = np.diff(line)
    runs = np.zeros(len(moves) + 1)
    longest = []
    for n, move in enumerate(moves):
        runs[1 : n + 1] = (runs[:n] + 1) * (moves[:n] == move)
        longest.append(runs.max())
    return np.array(longest)


def traits(line):
    """What a listener might notice: how it moves, how much comes again, and in how long stretches."""
    runs = repeats(line)
    found = one_line(line)
    shares = [np.mean(runs >= 3), np.mean(runs[:60] >= 3), np.mean(runs >= 10)]
    return [found["leap"], found["returns"], found["fresh"], np.log1p(runs.max()), *shares]


def told_apart(seeds, **how):
    """The % of lines of 200 notes whose weighting a linear classifier names, each seed being held out in turn."""
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.model_selection import LeaveOneGroupOut, cross_val_score

    cases = [(seed, weighting) for seed in seeds for weighting in WEIGHTINGS]
    rows = [traits(line_of(seed, 200, weighting=weighting, **how)) for seed, weighting in cases]
    groups, labels = zip(*cases)
    classifier = LinearDiscriminantAnalysis()
    return 100 * float(cross_val_score(classifier, rows, labels, groups=groups, cv=LeaveOneGroupOut()).mean())
