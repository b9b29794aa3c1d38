"""Scoring a transcription."""


def matches(truth, found):
    """Pairs of indices, each used once, of notes within 80 ms and 75 cents."""
    pairs = {}
    for n, note in enumerate(truth):
        near = (m for m, each in enumerate(found) if abs(each.onset - note.onset) <= 0.08 and m not in pairs)
        if (m := next((m for m in near if abs(found[m].pitch - note.pitch) <= 0.75), None)) is not None:
            pairs[m] = n
    return [(n, m) for m, n in pairs.items()]


def f_measure(truth, found):
    return 2 * len(matches(truth, found)) / (len(truth) + len(found))
