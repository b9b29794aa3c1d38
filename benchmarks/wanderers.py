"""Performances that do not go straight through, cut from ones that do, and whether a follower finds them."""

from typing import NamedTuple

import numpy as np

from ripieno.models.following import Follower

JUMPS = ("skip", "repeat", "restart", "start in the middle", "another key")


class Jumped(NamedTuple):
    notes: list
    first: int  # the first note after the jump
    landing: float  # the bar line that it went to


def follow(song, notes):
    follower = Follower(song.course(), 60 / song.tempo)
    return [follower.hear(note.time, note.pitch) for note in notes]


def _from(notes, position):
    """The index of the first note at or after a position."""
    return next(n for n, note in enumerate(notes) if note.position is not None and note.position >= position)


def jumped(song, notes, kind, rng):
    """By two to eight bars, from one bar line to another. Half go on in time, and half after a silence of 1 to 3 s."""
    lines = [bar.start / 4 for bar in song.bars if bar.start >= song.start and bar.start / 4 < notes[-1].position]
    last = len(lines) - 4
    size = int(rng.integers(2, min(9, last - 2)))
    origin = int(rng.integers(2, last - size + 1)) + size * (kind != "skip")
    goal = {"skip": origin + size, "repeat": origin - size, "start in the middle": origin}.get(kind, 0)
    later = notes[_from(notes, lines[goal]) if goal else 0 :]
    if kind in JUMPS[3:]:
        shift = int(rng.choice([-5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6])) * (kind == "another key")
        return Jumped([note._replace(pitch=note.pitch + shift) for note in later], 0, lines[goal])
    cut = _from(notes, lines[origin])
    silence = rng.uniform(1, 3) * (kind == "restart" or rng.random() < 0.5)
    delay = notes[cut].time + silence - later[0].time
    moved = [note._replace(time=note.time + delay, end=note.end + delay) for note in later]
    return Jumped([*notes[:cut], *moved], cut, lines[goal])


def _tune(song, start, end):
    tune = song.tune
    return [
        (tune.tops[n], round(tune.positions[n] - end, 3))
        for n in range(tune.index_at(start), tune.index_at(end + 1e-3))
    ]


def is_back(song, take):
    """At the first written note two bars after the landing: at the very place, and at one with the same notes since.

    No listener could tell the second from the first.
    """
    first = take.first + _from(
        take.notes[take.first :], take.landing + 2 * song.bar_at(int(take.landing * 4)).metre.crotchets
    )
    place = follow(song, take.notes[: first + 1])[-1]
    truth = take.notes[first].position
    if place.track < 0:
        return False, False
    since = truth - take.landing
    is_alike = _tune(song, place.position - since, place.position) == _tune(song, take.landing, truth)
    return bool(np.isclose(place.position, truth)), is_alike
