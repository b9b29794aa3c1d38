"""The plan of a square piece: strains of eight bars, each two phrases of four. Times are sixteenths."""

from dataclasses import replace

import numpy as np

from ...models.voices.cues import Cadence, Phrase
from ...models.voices.strains import PHRASE_BARS, STRAIN_BARS, Period, Strains, late_arrival
from ...music import STEPS, Key, Metre
from .piece import Passage

FREE_CLOSE = 12  # sixteenths before its cadence at which a returning melody is let go


def square_form(
    strains: Strains, key: Key, metre: Metre, place: int, repeating: bool, rng: np.random.Generator
) -> tuple[list[Phrase], tuple[Passage, ...]]:
    """The phrases of a piece that starts at `place` in the bar, and where its melody returns."""
    letters = strains.form(rng)
    periods = dict(zip(sorted(set(letters)), strains.periods(metre, len(set(letters)), rng)))
    bar_line = -place % metre.bar
    # A piece that must start at once may be far from a bar line. Then only its first phrase has an upbeat.
    upbeat = bar_line if bar_line <= metre.beat and bar_line < metre.bar - late_arrival(metre) else 0
    phrases: list[Phrase] = []
    for number, letter in enumerate(letters):
        phrases += _strain(periods[letter], key, metre, bar_line + number * STRAIN_BARS * metre.bar, upbeat)
    last = phrases[-1]
    if last.end - last.arrival < 2 * metre.beat:  # too short for a last chord
        last = replace(last, arrival=last.end + upbeat - metre.bar)
    phrases[-1] = replace(last, final=True)

    returns = []
    for number, phrase in enumerate(phrases if repeating else ()):
        strain, half = divmod(number, 2)
        first_time = letters.index(letters[strain])
        until_let_go = phrase.arrival - FREE_CLOSE - phrase.start
        if first_time < strain:
            source = phrases[2 * first_time + half]
            length = until_let_go if phrase.final else phrase.end - phrase.start
        else:
            source = phrases[2 * strain]
            length = half * min(periods[letters[strain]].shared * metre.bar, until_let_go)
        if length > 0:
            returns.append(Passage((place + source.start) / STEPS, (place + phrase.start) / STEPS, length / STEPS))
    phrases[0] = replace(phrases[0], start=0)
    return phrases, tuple(returns)


def _strain(period: Period, key: Key, metre: Metre, bar_line: int, upbeat: int) -> list[Phrase]:
    home = Cadence(key.tonic, key.minor, key.closes_from_dominant)
    midway = _half_close(key) if period.half_close else home
    phrases = []
    for cadence, runs_on in ((midway, period.first_runs_on), (home._replace(perfect=True), period.second_runs_on)):
        end = bar_line + PHRASE_BARS * metre.bar
        arrival = end - metre.bar + late_arrival(metre) * runs_on
        phrases.append(Phrase(bar_line - upbeat, arrival, end - upbeat, cadence))
        bar_line = end
    return phrases


def _half_close(key: Key) -> Cadence:
    """On the dominant; or in a mode, which may have none, on its likeliest triad after the tonic's."""
    degree, minor = key.triads[1] if key.modal else (7, False)
    return Cadence((key.tonic + degree) % 12, minor, False)
