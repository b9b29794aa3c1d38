"""The backing that plays patterns: a drone, an oom-pah, an arpeggio or a walking bass."""

from functools import lru_cache
from typing import NamedTuple

from ...models.patterns import Pattern
from ...models.patterns.pattern import HOLD, REST, RUNGS, STRIKE, Cell
from ...models.patterns.repertoire import Group
from ...music import STEPS, Chord
from ...music.grid import step_of
from ...music.score import BASS, TINY
from ..parameters import ranges_of
from ..values import Tone, Tones
from .backing import MIN_GAP, Situation
from .bass import Bass
from .groove import Groove
from .lines import Chance, Line, onward
from .texture import Means
from .voicing import Pitches, voicings

_HELD = Cell(HOLD)
_SILENT = Cell(REST)
_HELD_ROWS = {"bass": (_HELD,) * 64, "chord": (_HELD,) * 64}  # for as long as any bar
_BLOCK_ROWS = {part: (Cell(STRIKE), *row) for part, row in _HELD_ROWS.items()}
_ACCENT = 12  # velocity
_LIGHT = -8  # for a note that is optional
_UNEVEN = 5.0  # the spread of velocities at temperature 1, since no two notes of a player's are alike
_WORTH_MENDING = 0.35  # seconds that a note must still have, to be struck again for a new chord
_RENEW = 8.0  # seconds after which a held note is struck again at a bar line, since a piano's has died
_VOICING_COST = 0.5  # nats for a semitone of movement
_REVOICE = 0.25  # the chance that a bar of an old chord lies anew, at temperature 1
_SAME_AGAIN = 5.0  # nats, for then lying as it did
_LEEWAY = 4  # semitones by which a short chord or a fill may rise into the tune's lowest notes
_PHRASE_BARS = 4  # where nothing else shows a phrase
_IDLING = 3.0  # nats, for a note of a fill that repeats the last, or sinks into the chord
_NO_LIMIT = 128


class _Bar(NamedTuple):
    """A bar, or a group of its beats."""

    start: float  # its position
    group: Group
    pattern: Pattern
    is_adorned: bool  # whether it has a fill, room or no room


class _Note(NamedTuple):
    pitch: int
    chord: Chord  # that it was struck for


@lru_cache(256)
def _rows_of(pattern: Pattern, fill: Pattern | None, steps: int) -> dict[str, tuple[Cell, ...]]:
    rows = {**pattern.cells, **(fill.cells if fill else {})}
    return {part: row[:steps] for part, row in rows.items()}


class Figuration:
    def __init__(self, texture: str, means: Means) -> None:
        self._texture = texture
        self._is_chopped = texture in ("oompah", "walking")  # whether its chords are short
        self._means = means
        self._settings = means.settings
        self._chance = Chance(means)
        self._groove = Groove(texture, means, self._chance)
        self._bass = Bass(self._chance, texture)
        self.rethink()
        self.restart()

    def rethink(self) -> None:
        self._ranges = ranges_of(self._settings)
        self._laid: tuple[Chord, tuple[int, ...]] | None = None  # what the rungs were laid out for

    def restart(self) -> None:
        self._groove.restart()
        self._bass.restart()
        self._bar: _Bar | None = None
        self._bars = 0
        self._fill: Pattern | None = None
        self._close: tuple[float, Pattern | None] | None = None  # when it began
        self._rungs: Pitches = ()  # rising
        self._laid = None
        self._is_restless = False  # whether the same chord is to lie another way
        self._line = Line()
        self._pedal: int | None = None  # a drone's own pitch class
        self._notes: list[_Note | None] = [None] * 4
        self._struck = [-1.0] * 4  # the position of each voice's last note
        self._owed = set(range(4))  # voices that should sound at once, though their rows only hold

    def tones(self, now: Situation) -> Tones:
        uppers = tuple(voice for voice in now.voices if voice != BASS)
        rows, step = self._rows(now)
        self._lay_out(now, uppers)
        self._bass.follow(now.chord)
        tones: list[Tone | None] = [None] * 4
        for voice in range(4):
            if voice in now.voices:
                part, row = self._row_of(voice, uppers, rows, step)
                tones[voice] = self._tone(voice, part, row[step:], now, uppers)
            else:
                self._notes[voice] = None
        return tuple(tones)

    def _rows(self, now: Situation) -> tuple[dict[str, tuple[Cell, ...]], int]:
        """What each part is playing, and the step that it has come to."""
        moment = now.moment
        repertoire = self._means.repertoire()
        if now.closing and not now.in_time and self._close is None:  # no step may follow, to finish a rolled chord
            self._close = (moment.position, None)
            self._bass.restart()
            return _BLOCK_ROWS, 0
        if now.closing:
            if self._close is None:
                closes = repertoire.patterns(self._texture, moment.metre, "close")
                self._close = (moment.position, self._groove.one_of(closes, moment, self._groove.rate()))
                self._bass.restart()
            since, close = self._close
            step = max(step_of(moment.position - since), 0)
            if close and step < close.metre.bar:
                return dict(close.cells), step
        else:
            self._close = None
        if now.closing or not now.in_time:
            self._owed.update(voice for voice in now.voices if not self._notes[voice])
            return _HELD_ROWS, 0
        bar = self._bar_of(now)
        if not (now.room or bar.is_adorned):
            self._fill = None
        elif self._fill is None and not moment.offset:
            self._fill = self._groove.fill(repertoire.patterns(self._texture, bar.group.metre, "fill"), moment)
        return _rows_of(bar.pattern, self._fill, bar.group.length), step_of(moment.place) - bar.group.start

    def _bar_of(self, now: Situation) -> _Bar:
        moment = now.moment
        repertoire = self._means.repertoire()
        group = repertoire.group_at(self._texture, moment.metre, step_of(moment.place))
        start = moment.position - moment.place + group.start / STEPS
        if self._bar and self._bar.group == group and abs(self._bar.start - start) < TINY:
            return self._bar
        end = start + group.length / STEPS
        patterns = repertoire.patterns(self._texture, group.metre)
        self._bars += group.start == 0
        leading = now.chord_at(end) != now.chord_at(end - 1 / STEPS)
        turning = now.turning or self._bars % _PHRASE_BARS == 0
        pattern = self._groove.next_bar(patterns, moment, leading=leading, turning=turning)
        self._fill = None
        self._bar = _Bar(start, group, pattern, self._is_adorned(now))
        if self._chance.happens(_REVOICE) and self._texture != "drone":
            self._is_restless = self._laid is not None and self._laid[0] == now.chord
            self._laid = None
        if self._bars % _PHRASE_BARS == 1 and group.start == 0 and self._is_chopped:
            self._laid = None
            self._rungs = ()  # short chords may leap, so each phrase starts from the middle of the range
        return self._bar

    def _is_adorned(self, now: Situation) -> bool:
        """With no tune, a fill marks each phrase. Under one, `novelty` lets a line speak up between them."""
        melody = self._means.melody
        if melody.is_gone(now.moment) and (now.turning or self._bars % _PHRASE_BARS == 0) and self._bars > 1:
            return self._settings["density"] > 0.2
        return self._chance.random() < self._settings["novelty"] * (0.25 if melody.is_busy else 0.6)

    def _lay_out(self, now: Situation, uppers: tuple[int, ...]) -> None:
        """The chord's notes above the bass. A broken chord has three, however few voices there are to play them."""
        chord = self._open(now.chord) if self._texture == "drone" else now.chord
        if self._laid == (chord, uppers):
            return
        spans = [self._ranges[voice] for voice in uppers or (BASS - 1,)]
        if self._texture == "arpeggio":
            spans = [spans[0]] * (len(RUNGS) - len(spans)) + spans
        before = self._rungs[::-1] if len(self._rungs) == len(spans) else None
        options = voicings(
            chord, tuple(range(len(spans))), tuple(spans), before, now.ceiling + _LEEWAY * self._is_chopped
        )
        costs = [_VOICING_COST * cost for cost, _ in options]
        if self._settings["novelty"]:
            costs = [cost + self._chance.liking(pitches[0], now) for cost, (_, pitches) in zip(costs, options)]
        if self._is_restless:
            costs = [cost + _SAME_AGAIN * (pitches == before) for cost, (_, pitches) in zip(costs, options)]
        self._is_restless = False
        self._rungs = options[self._chance.index(costs)][1][::-1]
        self._laid = (chord, uppers)

    def _open(self, chord: Chord) -> Chord:
        return Chord.on(chord.root, "5") if chord.has(chord.root + 7) else chord

    def _row_of(
        self, voice: int, uppers: tuple[int, ...], rows: dict[str, tuple[Cell, ...]], step: int
    ) -> tuple[str, tuple[Cell, ...]]:
        """Of the parts that fall to a voice, the one that has most to say at this step."""
        if voice == BASS:
            parts = ("bass", *RUNGS) if not uppers and self._texture == "arpeggio" else ("bass",)
        elif voice == uppers[0]:
            parts = ("line",) if "line" in rows else (*RUNGS[len(uppers) - 1 :][::-1], "chord")
        else:
            parts = (RUNGS[uppers[::-1].index(voice)], "chord")
        own = [(part, rows[part]) for part in parts if part in rows]
        if len(own) < 2:
            return own[0] if own else (parts[0], (_SILENT,) * (step + 1))
        return max(own, key=lambda each: (each[1][step].strikes, each[1][step].sign == HOLD))

    def _tone(
        self, voice: int, part: str, ahead: tuple[Cell, ...], now: Situation, uppers: tuple[int, ...]
    ) -> Tone | None:
        """`ahead` is the rest of its row."""
        moment = now.moment
        note = self._notes[voice]
        cell = self._cell(voice, part, ahead, now, uppers)
        is_stale = note is not None and self._is_stale(voice, part, note, now, uppers)
        if cell.strikes and moment.time - self._means.attacks[voice] < MIN_GAP:
            if note and not is_stale:
                cell = _HELD
            elif now.in_time or not now.closing:
                self._owed.add(voice)
                cell = _HELD
        if not cell.strikes:
            if cell.sign == REST or is_stale:
                self._notes[voice] = note = None
            return note and Tone(note.pitch, False)
        steps = next((n for n, later in enumerate(ahead) if n and later.strikes and not later.optional), len(ahead))
        pitch = self._pitch(voice, part, cell, now, uppers, steps)
        self._notes[voice] = _Note(pitch, now.chord)
        self._struck[voice] = moment.position
        self._owed.discard(voice)
        uneven = _UNEVEN * self._settings["temperature"] * (self._chance.random() - 0.5)
        return Tone(pitch, True, accent=round(_ACCENT * cell.accent + _LIGHT * cell.optional + uneven))

    def _cell(self, voice: int, part: str, ahead: tuple[Cell, ...], now: Situation, uppers: tuple[int, ...]) -> Cell:
        """What a voice does now: as its row says, unless the chord has changed under it."""
        moment = now.moment
        note = self._notes[voice]
        cell = ahead[0]
        if cell.strikes and abs(self._struck[voice] - moment.position) > TINY:  # a late note brings a step round again
            if not cell.optional or self._chance.random() < self._keenness():
                return cell
        elif cell.sign == REST and not (part == "bass" and moment.weight > 2 and self._bass.owes(now.chord)):
            return cell
        is_wanted = voice in self._owed or (moment.place == 0 and not cell.strikes) or cell.sign == REST
        if note:
            is_old = moment.place == 0 and moment.time - self._means.attacks[voice] > _RENEW
            rings = self._texture == "arpeggio" and voice != BASS and now.in_time  # and stops, as with a pedal
            is_wanted = (is_old or self._is_stale(voice, part, note, now, uppers)) and not rings
        lasts = next((n for n, later in enumerate(ahead) if n and later.sign != HOLD), len(ahead)) * moment.step
        return Cell(STRIKE) if is_wanted and (lasts > _WORTH_MENDING or moment.weight > 2) else _HELD

    def _keenness(self) -> float:
        """The chance of a note that is optional."""
        return self._settings["density"] * (0.4 if self._means.melody.is_busy else 1)

    def _is_stale(self, voice: int, part: str, note: _Note, now: Situation, uppers: tuple[int, ...]) -> bool:
        """Whether a note is left over from another chord, in which it does not belong."""
        if note.chord == now.chord:
            return False
        if part == "bass":
            return note.pitch % 12 != self._home(now)
        return note.pitch != self._rung(voice, part, uppers) if part == "chord" else not now.chord.has(note.pitch)

    def _home(self, now: Situation) -> int:
        """The bass's pitch class. A drone stays on its own for as long as the chords allow."""
        chord = now.chord
        if self._pedal is None or chord.quality == "5":
            self._pedal = chord.bass
        stays = self._texture == "drone" and chord.has(self._pedal) and chord.bass == chord.root and not now.closing
        return self._pedal if stays else chord.bass

    def _rung(self, voice: int, part: str, uppers: tuple[int, ...]) -> int:
        rung = RUNGS.index(part) if part in RUNGS else uppers[::-1].index(voice)
        if part == "chord" and voice == uppers[0] and self._laid:  # of three rungs, two voices must have the third
            third = self._laid[0].by_importance[:2][-1]
            rung += all(pitch % 12 != third for pitch in self._rungs[: rung + 1])
        return self._rungs[min(rung, len(self._rungs) - 1)]

    def _pitch(self, voice: int, part: str, cell: Cell, now: Situation, uppers: tuple[int, ...], steps: int) -> int:
        if part == "bass":
            above = self._rungs[0] if uppers else _NO_LIMIT
            return self._bass.pitch(cell.sign, now, self._ranges[BASS], above, steps, self._home(now))
        if part == "line":
            may_pass = steps * now.moment.step < 2 * _WORTH_MENDING and steps < now.moment.metre.beat
            span = self._ranges[voice]
            costs = onward(
                self._line, now._replace(ceiling=now.ceiling + _LEEWAY), span, now.against, may_pass=may_pass
            )
            pitch = self._chance.pitch(
                {p: cost + _IDLING * (p <= self._rungs[0] or p == self._line.pitch) for p, cost in costs.items()}, now
            )
        else:
            pitch = self._rung(voice, part, uppers)
        if uppers and voice == uppers[0]:
            self._line = self._line.to(pitch, now)
        return pitch
