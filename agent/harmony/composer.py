"""The plan of a new piece: its key, its phrases and cadences, and which phrases come back, and which voices rest."""

from dataclasses import replace

import numpy as np

from ...models import Network, Style
from ...models.band import Band
from ...models.thesis.band import ThesisBand
from ...models.voices import cues
from ...models.voices.cues import Cadence
from ...music import STEPS, VOICES, Chord, Key, Metre, Mode, Score
from .piece import Passage, Phrase, Piece, timed
from .strains import FREE_CLOSE, square_form

# Letters that come again bring their melody back, newly harmonised. The last phrase then closes at home.
FORMS = ("ABABCD", "ABABCDB", "ABABCDE", "ABCDA", "ABCDE", "ABACDB", "ABCABD")
_POINT_STEPS = (56, 112)  # to the cadence in an imitative piece, whose phrases need room for two or three entries
_DOMINANT_UPBEAT = 0.25  # the chance that an upbeat has the dominant under it
_MID_PHRASE = 8.0  # crotchets for which a phrase is taken to have lasted, when it must close at once


class Composer:
    def __init__(self, style: Style, network: Network, band: Band) -> None:
        self.style = style
        self.network = network
        self._band = band

    def next_key(self, before: Key | None, centre: Key, rng: np.random.Generator) -> Key:
        """A near relation of the last key, so that one piece leads to the next."""
        minor = bool(rng.random() < self.style.minor_share)
        if before is None:
            return Key.from_signature(int(rng.integers(-3, 4)), Mode(minor))
        signatures = range(before.sharps - 1, before.sharps + 2)
        near = [s for s in signatures if (s, minor) != (before.sharps, before.minor)]
        appeal = np.exp(-np.square(np.array(near) - centre.sharps) / 6)
        return Key.from_signature(int(rng.choice(near, p=appeal / appeal.sum())), Mode(minor))

    def compose(self, key: Key, metre: Metre, place: int | None, novelty: float, rng: np.random.Generator) -> Piece:
        """A new piece; from the sixteenth `place` in the bar, if it must start at once."""
        score = Score({}, key, metre)
        drawn = self._band.phrases(key, metre, rng) if isinstance(self._band, ThesisBand) else None
        if drawn:
            start = (drawn[0] if place is None else place) / STEPS
            return Piece(score, start, timed(drawn[1], start))
        style = self.style
        place = self._opening(metre, rng) if place is None else place
        repeating = self.network.learnt and rng.random() >= novelty
        if style.strains:
            drafts, returns = square_form(style.strains, key, metre, place, repeating, rng)
        else:
            drafts, returns = self._form(key, metre, place, repeating and not style.imitates, rng)
        *phrases, last = timed(drafts, place / STEPS)
        phrases = [phrase._replace(daring=float(rng.uniform(0.5, 1))) for phrase in phrases]
        dominant = place % metre.bar != 0 and rng.random() < _DOMINANT_UPBEAT and not key.modal
        opening = Chord.on(key.tonic + 7) if dominant else home_chord(key)
        return Piece(
            score, place / STEPS, (*phrases, last), opening, returns, rests=self._rests(drafts, metre, place, rng)
        )

    def _opening(self, metre: Metre, rng: np.random.Generator) -> int:
        """The place in the bar at which a piece starts."""
        style = self.style
        if style.strains:
            return -style.strains.upbeat(metre, rng) % metre.bar
        return 0 if style.imitates else style.form.opening(metre, rng)

    def _rests(
        self, phrases: list[cues.Phrase], metre: Metre, place: int, rng: np.random.Generator
    ) -> tuple[tuple[float, tuple[int, ...]], ...]:
        """The thesis's networks cannot tell which voices sound, and one of fewer than four has none to spare."""
        rests = self.style.rests
        if not rests or not self.network.learnt or len(self.network.voices) < len(VOICES):
            return ()
        marks = rests.draw(phrases, metre, place, rng, imitative=self.style.imitates)
        return tuple(((place + step) / STEPS, voices) for step, voices in marks)

    def _form(
        self, key: Key, metre: Metre, place: int, repeating: bool, rng: np.random.Generator
    ) -> tuple[list[cues.Phrase], tuple[Passage, ...]]:
        form = self.style.form
        letters = FORMS[rng.integers(len(FORMS))]
        last = len(letters) - 1
        comes_back = [repeating and letter in letters[:n] for n, letter in enumerate(letters)]
        exact = [again and n < last for n, again in enumerate(comes_back)]
        cadences = iter(form.cadences(key, exact.count(False), rng))
        shapes = form.shapes()
        phrases: list[cues.Phrase] = []
        returns = []
        for n, letter in enumerate(letters):
            start = phrases[-1].end if phrases else 0
            if comes_back[n]:
                first = phrases[letters.index(letter)]
                start += (first.start - start) % metre.bar  # it must stand in the bar as it did before
                phrases[-1] = replace(phrases[-1], end=start)
                shift = start - first.start
                phrase = cues.Phrase(start, first.arrival + shift, first.end + shift, first.cadence)
                length = (first.end if exact[n] else first.arrival - FREE_CLOSE) - first.start
                returns.append(Passage((place + first.start) / STEPS, (place + start) / STEPS, length / STEPS))
            elif self.style.imitates:
                phrase = _point(metre, place, start, rng)
            else:
                phrase = form.phrase(shapes, metre, (place + start) % metre.bar, start, n == last, rng)
            phrases.append(phrase if exact[n] else replace(phrase, cadence=next(cadences)))
        end = max(phrases[-1].end, phrases[-1].arrival + 2 * metre.beat)
        phrases[-1] = replace(phrases[-1], end=end, final=True)
        if self.style.imitates and (home := phrases[-1].cadence):  # its long notes need longer to reach the dominant
            phrases[-1] = replace(phrases[-1], cadence=home._replace(perfect=True))
        return phrases, tuple(returns)


def _point(metre: Metre, place: int, start: int, rng: np.random.Generator) -> cues.Phrase:
    """A phrase with room for voices to enter in turn. It cadences on a bar line, and the next follows closely."""
    arrival = start + int(rng.integers(*_POINT_STEPS))
    arrival += -(place + arrival) % metre.bar
    return cues.Phrase(start, arrival, arrival + (3 if metre.beats == 3 else 2) * metre.beat)


def home_chord(key: Key) -> Chord:
    return Chord.on(key.tonic, "m" * key.minor)


def closing(key: Key, metre: Metre, place: int, silent: tuple[int, ...]) -> Piece:
    """The shortest way home from here: a cadence on the first strong beat that leaves two to prepare it."""
    reach = next(n for n in range(2 * metre.beat, 200) if metre.weight((place + n) % metre.bar) >= 3)
    start = place / STEPS
    arrival = start + reach / STEPS
    cadence = Cadence(key.tonic, key.minor, key.closes_from_dominant)
    phrase = Phrase(start - _MID_PHRASE, arrival, arrival + 2 * metre.beat / STEPS, cadence, final=True)
    return Piece(Score({}, key, metre), start, (phrase,), silent=silent, closing=True)
