"""Made-up performances of written tunes, for the metre model to learn from: at any tempo, swung and uneven."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...music import STEPS, Metre, Score
from ...music.analysis.swing import swung
from .labels import FIRST_PLACE, METRES, NO_PULSE, QUAVER

_DUPLE, _TRIPLE, _JIG, _SLIP_JIG = range(len(METRES))
# Which of the model's metres a written one counts as, and by what its note values are multiplied.
_COUNTS_AS = {
    "4/4": (_DUPLE, 1.0),
    "2/2": (_DUPLE, 1.0),
    "2/4": (_DUPLE, 2.0),
    "4/2": (_DUPLE, 0.5),
    "3/4": (_TRIPLE, 1.0),
    "6/4": (_TRIPLE, 1.0),
    "3/2": (_TRIPLE, 0.5),
    "3/8": (_TRIPLE, 2.0),
    "6/8": (_JIG, 1.0),
    "12/8": (_JIG, 1.0),
    "9/8": (_SLIP_JIG, 1.0),
}
_FEWEST_NOTES = 24
_LONG = 40  # notes
_QUICKEST = 0.115  # seconds between running notes
_SLOWEST = 1.1  # seconds between most notes
# The share of performances that have each of these.
_FROM_THE_TOP = 0.7
_SWUNG = 0.25
_PLAINER = 0.35
_SYNCOPATED = 0.1
_INVERTED = 0.15
_ORNAMENTED = 0.15
_FLAT_VELOCITY = 0.6
_SPLICED = 0.2  # of the long ones
_UNLABELLED = -1
_FORMS = ((0, 1, 0, 2), (0, 0, 1, 2), (0, 1, 2, 3), (0, 0, 0, 1))  # of eight bars, in pairs


class Tune(NamedTuple):
    metre: int  # in METRES
    starts: np.ndarray  # crotchets from a bar line
    pitches: np.ndarray


class Repertoire(NamedTuple):
    tunes: Sequence[Tune]
    share: float  # of all performances
    tempos: tuple[float, float]  # crotchets a minute


class Performance(NamedTuple):
    """Each has a row for a note."""

    notes: np.ndarray  # time, pitch and velocity
    places: np.ndarray  # among the model's outputs; negative for an ornament
    metres: np.ndarray  # negative where there is no pulse
    beats: np.ndarray  # seconds


def tune_of(score: Score) -> Tune | None:
    """Up to its first change of metre. None if that is short, or in a metre that the model lacks."""
    end = score.metre_changes[0][0] if score.metre_changes else score.end
    line = [note for note in score.melody if note.start < end]
    if str(score.metre) not in _COUNTS_AS or len(line) < _FEWEST_NOTES:
        return None
    metre, scale = _COUNTS_AS[str(score.metre)]
    return Tune(metre, scale * np.array([note.start for note in line]), np.array([note.pitch for note in line]))


def as_waltz(tune: Tune) -> Tune:
    """Waltzes are few, so more are made: each beat of a jig is a bar, and a bar of four loses a beat."""
    if tune.metre != _DUPLE:
        return Tune(_TRIPLE, 2 * tune.starts, tune.pitches)
    bars, within = np.divmod(tune.starts, 4)
    if np.median(np.diff(tune.starts)) >= 1:  # losing the last keeps the minims of a slow tune
        kept = within < 3
        return Tune(_TRIPLE, (3 * bars + within)[kept], tune.pitches[kept])
    kept = (within < 1) | (within >= 2)
    return Tune(_TRIPLE, (3 * bars + within - (within >= 2))[kept], tune.pitches[kept])


def patchwork(tunes: Sequence[Tune], rng: np.random.Generator) -> Tune:
    """Songs are few enough to be learnt by heart, so more are made from pairs of bars of those in one metre."""
    metre = tunes[0].metre
    span = 2 * METRES[metre].crotchets
    pieces = [_two_bars(tunes[n], span, rng) for n in rng.integers(len(tunes), size=4)]
    form = _FORMS[rng.integers(len(_FORMS))]
    starts = [pieces[piece].starts + n * span for n, piece in enumerate(form)]
    pitches = [pieces[piece].pitches + rng.choice([0, 0, 2, -2, 5]) for piece in form]
    upbeat = rng.choice([0, 0, 1, 2, 3])  # notes, taken from the end
    lead_in = len(starts[-1]) - min(upbeat, int(np.sum(starts[-1] % span > span / 2)))
    return Tune(
        metre,
        np.concatenate([starts[-1][lead_in:] - len(form) * span, *starts[:-1], starts[-1][:lead_in]]) + span,
        np.concatenate([pitches[-1][lead_in:], *pitches[:-1], pitches[-1][:lead_in]]),
    )


def _two_bars(tune: Tune, span: float, rng: np.random.Generator) -> Tune:
    """Counted in pairs from the first full bar, and with the tune's last note as pitch 0."""
    pairs, within = np.divmod(tune.starts - np.ceil(2 * tune.starts[0] / span) * span / 2, span)
    chosen = pairs == rng.choice(np.unique(pairs[pairs >= 0]))
    return Tune(tune.metre, within[chosen], tune.pitches[chosen] - tune.pitches[-1])


def draw(repertoires: Sequence[Repertoire], length: int, rng: np.random.Generator) -> Performance:
    """So many notes. The share that the repertoires leave over has no pulse. Some break off for another tune."""
    first = _draw_one(repertoires, length, rng)
    if length < _LONG or rng.random() > _SPLICED:
        return first
    cut = int(rng.integers(length // 5, length // 2))
    second = _draw_one(repertoires, length, rng)
    second.notes[:, 0] += first.notes[cut, 0] - second.notes[0, 0] + rng.choice([0, rng.uniform(0, 1.5)])
    return Performance(*(np.concatenate([one[:cut], other[: length - cut]]) for one, other in zip(first, second)))


def _draw_one(repertoires: Sequence[Repertoire], length: int, rng: np.random.Generator) -> Performance:
    chosen = int(np.searchsorted(np.cumsum([each.share for each in repertoires]), rng.random()))
    if chosen == len(repertoires):
        return _without_pulse(length, rng)
    tunes, _, tempos = repertoires[chosen]
    played = _play(_varied(tunes[int(rng.integers(len(tunes)))], length, rng), _log_uniform(*tempos, rng), rng)
    return _ornamented(played, rng) if rng.random() < _ORNAMENTED else played


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return low * (high / low) ** rng.random()


def _varied(tune: Tune, length: int, rng: np.random.Generator) -> Tune:
    """A stretch of it, going round again if need be, changed enough that it cannot be learnt by heart."""
    metre = METRES[tune.metre]
    starts = tune.starts
    pitches = tune.pitches
    if rng.random() < _PLAINER:
        kept = _plainer(starts, metre, rng)
        starts = starts[kept]
        pitches = pitches[kept]
    if tune.metre == _DUPLE and rng.random() < _SYNCOPATED:
        has_room = (starts % 2 == 0) & (np.diff(starts, prepend=starts[0]) >= 1)
        starts = starts - 0.5 * (has_room & (rng.random(len(starts)) < 0.3))
    once_through = ((starts[-1] - starts[0] + 0.1) // metre.crotchets + 1) * metre.crotchets
    first = 0
    if rng.random() > _FROM_THE_TOP:
        first = int(rng.integers(len(starts)))
        if rng.random() < _FROM_THE_TOP:  # of a bar, at least
            first = int(np.searchsorted(starts, starts[first] // metre.crotchets * metre.crotchets))
    passes, index = np.divmod(first + np.arange(length), len(starts))
    wrong = (rng.random(length) < 0.04) * rng.integers(-3, 4, length)
    direction = -1 if rng.random() < _INVERTED else 1
    return Tune(tune.metre, starts[index] + passes * once_through, direction * pitches[index] + wrong)


def _plainer(starts: np.ndarray, metre: Metre, rng: np.random.Generator) -> np.ndarray:
    """Which notes to keep. Weak ones go, from the same beats in alternate bars, and phrases may end on a long one."""
    bars, places = np.divmod(starts * STEPS, metre.bar)
    beats = (bars % 2 * metre.beats + places // metre.beat).astype(int)
    weights = np.array([metre.weight(place) for place in range(metre.bar)])[places.astype(int)] * (places % 1 == 0)
    habit = rng.random(2 * metre.beats)[beats] + rng.normal(0, 0.15, len(starts))
    kept = (weights > 1) | (habit < rng.uniform(-0.1, 0.8))
    kept &= (weights != 2) | (rng.random(2 * metre.beats)[beats] > rng.uniform(-0.3, 0.4))
    phrase = rng.choice([2, 4, 4, 8])
    is_last_bar = (bars - np.ceil(starts[0] / metre.crotchets)) % phrase == phrase - 1
    kept &= ~is_last_bar | (places == 0) | (places >= rng.integers(metre.beats + 1) * metre.beat)
    kept[0] = True
    return kept


def _play(tune: Tune, tempo: float, rng: np.random.Generator) -> Performance:
    metre = METRES[tune.metre]
    count = len(tune.starts)
    values = np.diff(tune.starts)
    ordered = np.sort(values)
    running = np.sort(values[1:] + values[:-1])[count // 4] / 2  # in pairs, so that a dotted one counts as even
    crotchet = max(min(60 / tempo, _SLOWEST / ordered[count // 2]), _QUICKEST / max(running, 0.25))
    starts = tune.starts
    if metre.beat == STEPS and ordered[count // 8] > 0.3 and crotchet < 0.7 and rng.random() < _SWUNG:
        starts = swung(starts, rng.uniform(0.2, 1.0))
    elif metre.beat != STEPS:  # a jig's lilt: the first of three quavers is long
        starts = starts + rng.uniform(0, 0.12) * rng.integers(2) * (starts % 1.5 == 0.5)
    # Slow music has more rubato than a dance.
    freedom = rng.random() * min(crotchet / 0.6, 1) ** 2
    wave = np.sin(2 * np.pi * (starts / rng.uniform(20, 60) + rng.random()))
    pace = crotchet * (1 + 0.18 * freedom * wave)
    gaps = np.diff(starts) * pace[1:] * (1 + rng.normal(0, 0.01 + 0.05 * freedom * rng.random(), count - 1))
    times = np.append(0, np.cumsum(gaps)) + rng.normal(0, rng.uniform(0, 0.018 + 0.012 * freedom), count)
    beats, within = np.divmod(np.round(tune.starts * STEPS, 2) % metre.bar, metre.beat)
    quaver = np.where(within == 0, 0, np.clip(np.round(within / QUAVER - 0.1), 1, metre.beat // QUAVER - 1))
    places = (beats * metre.beat // QUAVER + quaver).astype(int)
    velocities = np.zeros(count)
    if rng.random() > _FLAT_VELOCITY:
        weights = np.array([metre.weight(place) for place in range(0, metre.bar, QUAVER)])
        velocities = max(rng.uniform(-3, 7), 0) * weights[places] + rng.normal(0, rng.uniform(2, 10), count)
    notes = np.stack([times, tune.pitches, velocities], axis=1)
    return Performance(notes, FIRST_PLACE[tune.metre] + places, np.full(count, tune.metre), pace * metre.beat / STEPS)


def _ornamented(played: Performance, rng: np.random.Generator) -> Performance:
    """With grace notes before some notes, and trills on a few long ones."""
    times = played.notes[:, 0]
    added: list[tuple[int, float, int]] = []  # the note that each decorates, its time, and semitones above
    for n in np.flatnonzero((np.diff(times) > 0.2) & (rng.random(len(times) - 1) < 0.1)).tolist():
        if times[n + 1] - times[n] > 0.7 and rng.random() < 0.5:
            trill = np.arange(times[n], times[n + 1] - 0.06, rng.uniform(0.07, 0.15))[1:]
            added += [(n, time, 2 * (1 - k % 2)) for k, time in enumerate(trill.tolist())]
        else:
            added.append((n + 1, times[n + 1] - rng.uniform(0.06, 0.1), 2))
    rows = [*range(len(times)), *(n for n, _, _ in added)]
    notes, places, metres, beats = (column[rows] for column in played)
    notes[len(times) :, 0] = [time for _, time, _ in added]
    notes[len(times) :, 1] += [above for _, _, above in added]
    places[len(times) :] = _UNLABELLED
    order = np.argsort(notes[:, 0], kind="stable")[: len(times)]
    return Performance(notes[order], places[order], metres[order], beats[order])


def _without_pulse(length: int, rng: np.random.Generator) -> Performance:
    """Doodling, bashing, or an even run that is too quick to be a tune."""
    shortest = _log_uniform(0.06, 0.6, rng)
    gaps = rng.uniform(shortest, shortest * rng.uniform(2, 6), length)
    if rng.random() < 0.15:
        gaps = rng.uniform(0.06, 0.095) + rng.normal(0, 0.005, length)
    reach = int(rng.choice([2, 4, 12, 28]))
    moves = rng.integers(-reach, reach + 1, length)
    pitches = np.cumsum(moves) if reach < 4 else moves
    velocities = rng.normal(0, 10, length) * (rng.random() > _FLAT_VELOCITY)
    notes = np.stack([np.cumsum(gaps), pitches, velocities], axis=1)
    return Performance(notes, np.full(length, NO_PULSE), np.full(length, _UNLABELLED), np.ones(length))
