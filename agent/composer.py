"""The plan of a piece: its key, its phrases and cadences, and which phrases come back."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..models import Style
from ..models.voices.cues import FREE, Cadence, Cue, Phrase, ahead_of
from ..models.voices.ensemble import Tokens
from ..models.voices.memory import HELD, STRUCK, UNHEARD
from ..music import Chord, Key, Metre, Mode
from ..music.score import BASS, SOPRANO

# Letters that come again bring their melody back, newly harmonised. The last phrase then closes at home.
FORMS = ("ABABCD", "ABABCDB", "ABABCDE", "ABCDA", "ABCDE", "ABACDB", "ABCABD")
_FREE_CLOSE = 12  # steps before its cadence at which a returning melody is let go


@dataclass
class Piece:
    cues: list[Cue]
    echoes: dict[int, int] = field(default_factory=dict)  # step: the earlier step whose melody it takes
    repeats: dict[int, int] = field(default_factory=dict)  # step: the earlier step whose every voice it takes
    played: list[Tokens] = field(default_factory=list)  # so far
    silent: tuple[int, ...] = ()  # voices that belong to a player, and are only imagined
    # For phrases by their start: how high novelty must be for the novelty layers to lead them.
    daring: dict[int, float] = field(default_factory=dict)
    closing: bool = False  # whether it is only a way to the last cadence
    heeded: bool = True  # whether the novelty layers listen to it

    @property
    def done(self) -> bool:
        return len(self.played) == len(self.cues)

    def coming(self, steps: int) -> list[Cue]:
        cues = self.cues[len(self.played) : len(self.played) + steps]
        for n, cue in enumerate(cues):
            if (source := self.echoes.get(cue.step)) is not None:
                cues[n] = cue._replace(given=(self.played[source][SOPRANO], *FREE[1:]))
                if cue.step + 8 in self.echoes and source + 8 < len(self.played):
                    tune = [tokens[SOPRANO] for tokens in self.played[source : source + 9]]
                    cues[n] = cues[n]._replace(lead=0, ahead=ahead_of(tune, 0))
            elif (source := self.repeats.get(cue.step, len(self.played))) < len(self.played):
                tokens = self.played[source]
                if self.repeats.get(cue.step - 1) != source - 1:  # nothing is held over a repeat sign
                    tokens = tuple(STRUCK + (token & 255) if token >= HELD else token for token in tokens)
                cues[n] = cue._replace(given=tuple(t if g == UNHEARD else g for t, g in zip(tokens, cue.given)))
        return cues


def piece_of(phrases: Sequence[Phrase], key: Key, metre: Metre, place: int) -> Piece:
    return Piece([Cue(metre, (place + t) % metre.bar, key, p, t) for p in phrases for t in range(p.start, p.end)])


def next_key(style: Style, before: Key | None, centre: Key, rng: np.random.Generator) -> Key:
    """A near relation of the last key, so that one piece leads to the next."""
    minor = bool(rng.random() < style.minor_share)
    if before is None:
        return Key.from_signature(int(rng.integers(-3, 4)), Mode(minor))
    near = [s for s in range(before.sharps - 1, before.sharps + 2) if (s, minor) != (before.sharps, before.minor)]
    appeal = np.exp(-np.square(np.array(near) - centre.sharps) / 6)
    return Key.from_signature(int(rng.choice(near, p=appeal / appeal.sum())), Mode(minor))


def compose(style: Style, key: Key, metre: Metre, place: int, repeats: bool, rng: np.random.Generator) -> Piece:
    """A piece that starts at `place` in the bar."""
    letters = FORMS[rng.integers(len(FORMS))]
    last = len(letters) - 1
    returns = [repeats and letter in letters[:n] for n, letter in enumerate(letters)]
    exact = [again and n < last for n, again in enumerate(returns)]
    cadences = iter(style.form.cadences(key, exact.count(False), rng))
    shapes, phrases, echoes = style.form.shapes(), list[Phrase](), {}
    for n, letter in enumerate(letters):
        start = phrases[-1].end if phrases else 0
        if returns[n]:
            first = phrases[letters.index(letter)]
            wait = (first.start - start) % metre.bar  # it must stand in the bar as it did before
            phrases[-1] = replace(phrases[-1], end=start + wait)
            shift = start + wait - first.start
            phrase = Phrase(first.start + shift, first.arrival + shift, first.end + shift, first.cadence)
            until = first.end if exact[n] else first.arrival - _FREE_CLOSE
            echoes |= {t + shift: t for t in range(first.start, until)}
        else:
            phrase = style.form.phrase(shapes, metre, (place + start) % metre.bar, start, n == last, rng)
        phrases.append(phrase if exact[n] else replace(phrase, cadence=next(cadences)))
    phrases[-1] = replace(phrases[-1], end=max(phrases[-1].end, phrases[-1].arrival + 2 * metre.beat), final=True)
    piece = piece_of(phrases, key, metre, place)
    piece.echoes = echoes
    piece.daring = {phrase.start: float(rng.uniform(0.5, 1)) for phrase in phrases[:-1]}
    return piece


def closing(key: Key, metre: Metre, place: int, silent: tuple[int, ...]) -> Piece:
    """The shortest way home from here: a cadence on the first strong beat that leaves two to prepare it."""
    reach = next(n for n in range(2 * metre.beat, 200) if metre.weight((place + n) % metre.bar) >= 3)
    # It starts as if in mid-phrase, which it is.
    phrase = Phrase(-32, reach, reach + 2 * metre.beat, Cadence(key.tonic, key.minor, key.closes_from_dominant), True)
    return Piece(
        [Cue(metre, (place + t) % metre.bar, key, phrase, t) for t in range(phrase.end)], silent=silent, closing=True
    )


def under(cues: Sequence[Cue], lines: dict[int, list[int]]) -> list[Cue]:
    """Cues with some voices given, and their whole future known."""
    lead = min(lines)
    return [
        cue._replace(
            given=tuple(lines[v][t] if v in lines else UNHEARD for v in range(4)),
            lead=lead,
            ahead=ahead_of(lines[lead], t),
        )
        for t, cue in enumerate(cues)
    ]


def _allow(lines: dict[int, list[int]], step: int, root: int, tones: Sequence[int]) -> bool:
    """Whether given voices are on these tones above a root, and the bass on the first."""
    heard = {voice: line[max(step, 0)] for voice, line in lines.items()}
    return all(((t & 255) - root) % 12 in (tones[:1] if v == BASS else tones) for v, t in heard.items() if t >= HELD)


def opening_under(key: Key, lines: dict[int, list[int]]) -> Chord | None:
    """A first chord that names the key, if the given voices allow one."""
    for degree, minor in key.triads[:2]:
        if _allow(lines, 0, key.tonic + degree, (0, 4 - minor, 7)):
            return Chord.on(key.tonic + degree, "m" * minor)
    return None


def cadence_under(key: Key, lines: dict[int, list[int]], phrase: Phrase) -> Cadence | None:
    """The chord for a phrase of given voices to end on, and from its dominant if they allow that."""
    found = []
    for degree, minor in key.triads:
        root = (key.tonic + degree) % 12
        if all(_allow(lines, step, root, (0, 4 - minor, 7)) for step in (phrase.arrival, phrase.end - 1)):
            # Just before the end, a tune may be on the dominant seventh, or at the last on its thirteenth.
            seventh = 10 if key.modal else 11  # a leading note would undo the mode
            dominant = (7, seventh, 2, 5, 4 - minor) if phrase.final else (7, seventh, 2, 5)
            authentic = any(_allow(lines, phrase.arrival - back, root, dominant) for back in (1, 3))
            authentic &= key.closes_from_dominant and (degree == 0 or not key.modal)
            closes = authentic and _allow({min(lines): lines[min(lines)]}, phrase.arrival, root, (0,))
            # Away from the last phrase, a tune that steps onto a new tonic has gone to that key.
            modulates = closes and not phrase.final and degree in (7, 3 if key.minor else 9)
            found.append((modulates, Cadence(root, minor, authentic and (degree == 0 or modulates))))
    return max(found, key=lambda each: each[0])[1] if found else None
