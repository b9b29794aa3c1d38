"""One line against a player's. It holds when they run, moves when they hold, takes up their motifs, and rests."""

import math
from collections import deque
from itertools import accumulate, pairwise
from typing import NamedTuple

from ...music import STEPS, Metre
from ...music.score import BASS, SOPRANO
from ..parameters import ranges_of
from ..values import NO_TONES, Moment, Tone, Tones
from .backing import MIN_GAP, Situation
from .counterpoint import Counterpoint
from .lines import Chance
from .melody import Sung
from .motif import stepped
from .pace import QUICKEST, RUNNING, Pace, pace_of
from .take_ups import TakeUps
from .texture import Means

# Seconds.
_LONGEST_HOLD = 2.4
_PHRASE = (5.0, 9.0)  # for which it plays
_REST = 2.0  # at the usual `density`
_AWAY = 2.0  # with no step to play, after which it begins afresh
_BETWEEN_TAKE_UPS = 3.0
_UNDER_A_RUN = 0.5  # between a motif's notes, at the least

_FIRST_NOTES = 4  # of a quick tune, which it listens to before it comes in
_OVERDUE = 1.6  # times a phrase's length, after which it rests even if the player is holding
_WITH_THEM = 0.6  # the chance of moving with a slow note when it need not, at the usual `density`
_BETWEEN_THEM = 0.3  # and between two of them
_ACCENT = 8  # velocity, for a motif

# Costs, in nats at temperature 1.
_MOST_FOR_A_MOTIF = 6.0  # that is paid to keep to one
_MISFIT = 1.5  # for each of its notes that is likely to be bent


class _Due(NamedTuple):
    """A note of a motif."""

    wait: int  # steps since the one before
    move: int  # degrees from it


class Duet:
    def __init__(self, means: Means) -> None:
        self._settings = means.settings
        self._attacks = means.attacks
        self._melody = means.melody
        self._chance = Chance(means)
        self.take_ups = TakeUps(means.melody, self._chance.random)
        self._last_step = -math.inf
        self.rethink()
        self.restart()

    def rethink(self) -> None:
        self._ranges = ranges_of(self._settings)

    def restart(self, voice: int = BASS) -> None:
        self._phrase = Counterpoint(self._melody, voice)  # which has no pitch during a rest
        self._motif: deque[_Due] = deque()
        self._heard: Sung | None = None  # the player's last note
        self._struck = Moment(0.0, Metre(), 0.0)  # its own
        self._turn = -math.inf  # when this phrase or rest began
        self._length = 0.0  # seconds that this phrase is to last
        self._taken_up = -math.inf

    def tones(self, now: Situation) -> Tones:
        if not now.voices:
            return NO_TONES
        voice = BASS if BASS in now.voices and SOPRANO not in now.voices else min(now.voices)
        if voice != self._phrase.voice or now.moment.time - self._last_step > _AWAY:
            self.restart(voice)
        self._last_step = now.moment.time
        last = self._melody.notes[-1] if self._melody.notes else None
        pace = pace_of(self._melody, now.moment, is_new=last != self._heard)
        self._heard = last
        chosen = None if now.moment.time - self._attacks[voice] < MIN_GAP else self._choose(now, pace)
        if chosen is not None:
            self._phrase.go_to(chosen, now)
            self._struck = now.moment
        if chosen is not None or pace.is_new:
            self._phrase.mark(now)
        pitch = self._phrase.line.pitch
        tone = None if pitch is None else Tone(pitch, chosen is not None, accent=_ACCENT * bool(self._motif))
        return (*NO_TONES[:voice], tone, *NO_TONES[voice + 1 :])

    def _choose(self, now: Situation, pace: Pace) -> int | None:
        """The pitch to strike, if any."""
        pitch = self._phrase.line.pitch
        if now.closing or (now.turning and not now.against):
            return self._cadence(now, pace)
        if pitch is None:
            return self._come_in(now, pace)
        if self._motif:
            return self._go_on(now, pace, pitch)
        if self._breaks_off(now, pace):
            self._phrase = Counterpoint(self._melody, self._phrase.voice)
            self._turn = now.moment.time
            return None
        is_free = pace.is_on_unit and self._steps_held(now) >= pace.unit
        if is_free and pace.is_long and pace.is_strong and self._take_up(now, pace):
            return self._next_pitch(now, pace)
        moves = self._must_move(now, pace, pitch) or (is_free and self._may_move(now, pace))
        return self._next_pitch(now, pace) if moves else None

    def _steps_held(self, now: Situation) -> int:
        """By the clock, if there is no beat to count."""
        moment = now.moment
        if now.in_time and moment.position >= self._struck.position:
            return round((moment.position - self._struck.position) * STEPS)
        return round((moment.time - self._struck.time) / moment.step)

    def _come_in(self, now: Situation, pace: Pace) -> int | None:
        """After its rest, with the player's motif. It comes sooner if they leave a gap."""
        rested = now.moment.time - self._turn
        rest = _REST * (1.5 - self._settings["density"])
        has_listened = len(self._melody.notes) >= _FIRST_NOTES or RUNNING < self._melody.gap < math.inf
        is_due = has_listened and rested > rest
        if not (pace.is_strong and (is_due or (pace.is_long and rested > rest / 2))):
            return None
        shortest, longest = _PHRASE
        self._turn = now.moment.time
        self._length = shortest + (longest - shortest) * self._chance.random()
        self._take_up(now, pace)
        return self._next_pitch(now, pace)

    def _breaks_off(self, now: Situation, pace: Pace) -> bool:
        """After a note of the chord that has had its beat, and while the player has something to say."""
        played = now.moment.time - self._turn
        if played < self._length or now.moment.offset or self._phrase.line.is_passing:
            return False
        return played > _OVERDUE * self._length or (pace.is_new and self._steps_held(now) >= now.moment.metre.beat)

    def _must_move(self, now: Situation, pace: Pace, pitch: int) -> bool:
        """From a passing note, or one that the chord or the player has left behind."""
        if self._is_sour(now, pace, pitch):
            return True
        may_resolve = not now.moment.offset or (pace.is_on_unit and not pace.is_running)
        return may_resolve and self._steps_held(now) >= pace.unit and not now.chord.has(pitch)

    def _is_sour(self, now: Situation, pace: Pace, pitch: int) -> bool:
        return pace.is_exposed and self._phrase.is_discord(pitch, now)

    def _may_move(self, now: Situation, pace: Pace) -> bool:
        eagerness = 2 * self._settings["density"]
        is_on_beat = not now.moment.offset
        if pace.is_holding:
            return is_on_beat or self._chance.random() < eagerness
        if pace.is_running:
            return is_on_beat and (now.moment.time - self._struck.time) * (1 + eagerness) > 2 * _LONGEST_HOLD
        if pace.is_new:
            return is_on_beat and self._chance.random() < _WITH_THEM * eagerness
        return is_on_beat or self._chance.random() < _BETWEEN_THEM * eagerness

    def _take_up(self, now: Situation, pace: Pace) -> bool:
        """Plan a motif, in longer notes than the player's if theirs are too quick or they are still running."""
        is_fresh = self._heard is not None and self._heard.time > self._taken_up
        if not is_fresh or now.moment.time - self._taken_up < _BETWEEN_TAKE_UPS:
            return False
        motif = self.take_ups.choose(now, self._settings["novelty"])
        if motif is None:
            return False
        gaps = [after - before for before, after in pairwise(motif.onsets)]
        least = (_UNDER_A_RUN if pace.is_running else QUICKEST) / (min(gaps) * now.moment.step)
        choices = (1, 3, 6) if now.moment.metre.beat % 3 == 0 else (1, 2, 4, 8)  # that keep to the beat
        times = next((times for times in choices if times >= least), choices[-1])
        self._taken_up = now.moment.time
        self._motif = deque(_Due(gap * times, move) for gap, move in zip(gaps, motif.degrees))
        return True

    def _go_on(self, now: Situation, pace: Pace, pitch: int) -> int | None:
        """With the motif, whose next note comes early or is bent if that saves a discord."""
        if self._steps_held(now) < self._motif[0].wait and not self._is_sour(now, pace, pitch):
            return None
        wanted = stepped(pitch, self._motif.popleft().move, now.chord, now.key)
        low, high = self._ranges[self._phrase.voice]
        cost = self._phrase.against(wanted, now, is_exposed=pace.is_exposed)
        return wanted if low <= wanted <= high and cost < _MOST_FOR_A_MOTIF else self._next_pitch(now, pace)

    def _next_pitch(self, now: Situation, pace: Pace) -> int:
        costs = self._costs(now, pace)
        if self._motif:
            least = min(costs.values())
            near = {pitch: cost for pitch, cost in costs.items() if cost < least + _MOST_FOR_A_MOTIF}
            costs = {pitch: cost + _MISFIT * self._misfit(pitch, now, pace) for pitch, cost in near.items()}
        return self._chance.pitch(costs, now)

    def _costs(self, now: Situation, pace: Pace) -> dict[int, float]:
        return self._phrase.costs(now, pace, self._ranges[self._phrase.voice])

    def _misfit(self, pitch: int, now: Situation, pace: Pace) -> float:
        """Of the motif's notes if it starts here, with the range, the chords that are expected and a held note."""
        low, high = self._ranges[self._phrase.voice]
        steps = accumulate(due.wait for due in self._motif)
        heights = accumulate(due.move for due in self._motif)
        cost = 0.0
        for step, height in zip(steps, heights):
            note = stepped(pitch, height, now.chord, now.key)
            is_on_beat = (now.moment.place * STEPS + step) % now.moment.metre.beat == 0
            cost += max(low - note, note - high, 0)
            cost += is_on_beat and not now.chord_at(now.moment.position + step / STEPS).has(note)
            cost += is_on_beat and pace.is_holding and self._phrase.is_discord(note, now)
        return cost

    def _cadence(self, now: Situation, pace: Pace) -> int | None:
        """One note to each chord: its bass in the lower line, and in any line at the close."""
        self._motif.clear()
        is_grounded = self._phrase.voice == BASS or now.closing

        def fits(pitch: int) -> bool:
            return pitch % 12 == now.chord.bass if is_grounded else now.chord.has(pitch)

        pitch = self._phrase.line.pitch
        if pitch is not None and now.chord == self._phrase.chord and fits(pitch):
            return None
        return self._chance.pitch({pitch: cost for pitch, cost in self._costs(now, pace).items() if fits(pitch)}, now)
