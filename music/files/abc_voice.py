"""One voice of an ABC tune: its lines of music, into bars."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

from ...support.errors import RipienoError, quoted
from ..theory.key import pitch_of, spelling_of
from .abc_fields import Setting
from .abc_text import NEXT_BAR, syllables
from .abc_tokens import IN_CHORD, Typed, annotation_of, factor_of, notes_in
from .directions import beat_of, passes_in, signs_in
from .limits import MAX_BARS, MAX_VERSES, refuse_over
from .sheet import CROTCHET, Bar, Head, Line, Lyric, Sign, bar_length, number_after

_SHORTHAND = {"H": "fermata", "S": "segno", "O": "coda"}
_DECORATIONS = {"dacoda": [Sign.TO_CODA]}


@dataclass
class _Event:
    """A note, chord or rest, which a tie, a broken rhythm or a syllable may yet refer to."""

    bar: Bar
    at: int
    length: int
    heads: list[Head] = field(default_factory=list)


class Voice:
    def __init__(self, staff: int, setting: Setting) -> None:
        self.setting = setting
        self.bars = [Bar()]
        self.shorthand = _SHORTHAND
        # Of an accidental in its bar: every octave of the pitch, one `octave`, or `not` at all.
        self.reach = "pitch"
        self.notes = 0  # and rests
        self.unknown_chord = ""  # the place and cause of the first
        self._has_chords = False
        self._line = Line(staff, "0")
        self._at = 0
        self._altered: dict[tuple[str, int], int] = {}
        self._tied: dict[tuple[str, int], int] = {}  # the sharps that ties carry over a bar line
        # The last event's letters, octaves and sharps.
        self._written: list[tuple[str, int, int]] = []
        self._last: _Event | None = None
        self._blank = (0, 0)  # the bar and time of the last empty chord symbol
        self._fermata = False
        self._stretch = 1.0  # from a broken rhythm, for the next note
        self._tuplet = (0, 1.0)  # notes left, and their factor
        self._unsung: list[_Event] = []  # since the last line of words
        self._line_start = 0  # where the last line of music begins among those
        self._sung: list[_Event] = []
        self._verse = 0
        self._lines_under = 0

    @property
    def bar(self) -> Bar:
        return self.bars[-1]

    @property
    def at(self) -> int:
        return self._at

    def number_of(self, bar: Bar) -> int:
        before = takewhile(lambda other: other is not bar, self.bars)
        return number_after(list(before), self.setting.time)

    def new_line(self) -> None:
        self._line_start = len(self._unsung)

    def read(self, token: re.Match[str]) -> None:
        kind = token.lastgroup
        text = token[0]
        if kind == "note":
            self._sound(notes_in(text), 1.0)
        elif kind == "chord":
            inside, outside = re.split(r"[\]+](?=[\d/]*$)", text[1:])
            self._chord(inside, outside)
        elif kind == "rest":
            self._advance(self._ticks(factor_of(text[1:])))
        elif kind == "bars":
            self._rest_bars(int(text[1:] or 1))
        elif kind == "bar":
            self._bar_line(text)
        elif kind == "ending":
            self.close_bar()
            self.bar.ending = passes_in(text)
        elif kind == "text":
            self.annotate(text[1:-1])
        elif kind == "decoration":
            self._decorate(self.shorthand.get(text, text.strip("!+")))
        elif kind == "tuplet":
            self._start_tuplet(text[1:])
        elif kind == "broken":
            self._break_rhythm(text)
        elif kind == "tie" and self._last:
            self._tie(list(range(len(self._last.heads))))
        elif kind == "overlay":
            self._line = self._line._replace(voice=str(int(self._line.voice) + 1))
            self._at = 0

    def _ticks(self, factor: float) -> int:
        """A length as it sounds. It uses up one note of a tuplet, and a broken rhythm."""
        left, ratio = self._tuplet
        factor *= self._stretch * (ratio if left else 1)
        self._tuplet = (max(left - 1, 0), ratio)
        self._stretch = 1.0
        return round(4 * CROTCHET * (self.setting.unit or 1 / 8) * factor)

    def _advance(self, length: int) -> _Event:
        self._last = _Event(self.bar, self._at, length)
        self._at += length
        self.notes += 1
        self._fermata = False
        self._written = []
        if self._line.voice == "0":
            self.bar.length = self._at
        return self._last

    def _chord(self, inside: str, outside: str) -> None:
        for mark in IN_CHORD.findall(inside):
            if mark[0] == '"':
                self.annotate(mark[1:-1])
            else:
                self._decorate(mark.strip("!"))
        notes = notes_in(IN_CHORD.sub("", inside))
        if not notes:
            raise RipienoError(f"{quoted(inside)} is not a chord of notes")
        self._sound(notes, factor_of(outside))

    def _sound(self, notes: tuple[Typed, ...], factor: float) -> None:
        """A note or a chord. The first note's length is the time that it takes."""
        setting = self.setting
        fermata = self._fermata
        tied = self._tied
        event = self._advance(self._ticks(notes[0].factor * factor))
        self._tied = {}
        for letter, octave, sharps, own, is_tied in notes:
            place = (letter, octave if self.reach == "octave" else 0)
            if sharps is None:
                in_force = self._altered.get(place, setting.signature.get(letter, 0))
                sharps = tied.get((letter, octave), in_force)
            elif self.reach != "not":
                self._altered[place] = sharps
            if event.length and own and not setting.cue:
                pitch = pitch_of(letter, sharps, octave) + setting.semitones
                spelling = spelling_of(letter, sharps) + (7 * setting.transpose + 6) % 12 - 6
                length = round(event.length * own / notes[0].factor)
                head = Head(self._line, event.at, length, pitch, spelling, fermata=fermata)
                event.heads.append(head)
                self._written.append((letter, octave, sharps))
                if is_tied:
                    self._tie([len(event.heads) - 1])
        event.bar.heads += event.heads
        self.notes += len(notes) - 1
        if self._line.voice == "0":
            self._unsung.append(event)

    def _tie(self, which: list[int]) -> None:
        for n in which:
            assert self._last
            self._last.heads[n].tied_to = True
            letter, octave, sharps = self._written[n]
            self._tied[letter, octave] = sharps

    def _rest_bars(self, count: int) -> None:
        refuse_over(MAX_BARS, len(self.bars) + count, "bars")
        for n in range(count):
            if n:
                self.close_bar()
            self._advance(bar_length(self.setting.time or (4, 4)))

    def _start_tuplet(self, text: str) -> None:
        notes, time, count = [*text.split(":"), "", ""][:3]
        compound = (self.setting.time or (4, 4))[0] in (6, 9, 12)
        usual = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}.get(int(notes), 3 if compound else 2)
        self._tuplet = (int(count or notes), int(time or usual) / int(notes))

    def _break_rhythm(self, arrows: str) -> None:
        last = self._last
        if last is None:
            return
        short = 0.5 ** len(arrows)
        first, self._stretch = (2 - short, short) if arrows[0] == ">" else (short, 2 - short)
        change = round(last.length * first) - last.length
        last.length += change
        for head in last.heads:
            head.length = round(head.length * first)
        if last.bar is self.bar:
            self._at += change
        if self._line.voice == "0":
            last.bar.length += change

    def close_bar(self) -> None:
        """Start a new bar, unless this one is still empty."""
        self._line = self._line._replace(voice="0")
        self._at = 0
        if self.bar.length:
            refuse_over(MAX_BARS, len(self.bars), "bars")
            self.bars.append(Bar())
            self._altered = {}
        elif len(self.bars) > 1:
            # Words between two bar lines, such as Fine, belong to the music before them.
            before = self.bars[-2]
            before.signs += [(before.length, sign) for _, sign in self.bar.signs]
            self.bar.signs = []

    def _bar_line(self, text: str) -> None:
        line = re.split(r"[\d\s]", text)[0]
        passes = passes_in(text[len(line) :])
        late = [(0, chord) for at, chord in self.bar.chords[-1:] if at >= self.bar.length > 0]
        self.close_bar()
        self.bar.chords += late
        closes = len(line) - len(line.lstrip(":"))
        opens = len(line) - len(line.rstrip(":"))
        if not line.strip(":"):  # two colons close and open; one is a dotted bar line
            closes = opens = len(line) // 2
        if len(self.bars) > 1:
            before = self.bars[-2]
            before.times = closes + 1 if closes else before.times
            before.double |= line.strip(":.") in ("||", "|]", "[|", "]")
        self.bar.starts_repeat |= opens > 0
        self.bar.ending = passes or self.bar.ending

    def _decorate(self, name: str) -> None:
        self._fermata |= "fermata" in name
        if len(name) > 1:
            signs = _DECORATIONS.get(name) or signs_in(re.sub(r"(?<=\.)al", " al ", name))
            self.bar.signs += [(self._at, sign) for sign in signs]

    def annotate(self, text: str, event: _Event | None = None) -> None:
        """A chord symbol, or words over the staff."""
        bar, at = (event.bar, event.at) if event else (self.bar, self._at)
        found = annotation_of(text, beat_of(self.setting.time))
        bar.signs += [(at, sign) for sign in found.signs]
        bar.tempos += [(at, found.tempo)] if found.tempo else []
        # Alternative chords stand in a second row, under a blank where the first row has no change.
        place = (len(self.bars), at)
        if text.isspace():
            self._blank = place
        bar.chords += [(at, chord) for chord in found.chords if place != self._blank]
        self._has_chords |= bool(found.chords)
        # Tune books with no chords write a fermata as "H".
        if found.unknown_chord and not self.unknown_chord and (self._has_chords or found.unknown_chord != "H"):
            advice = "write one such as C, Bm7 or D/F#, or put ^ before words"
            self.unknown_chord = f"bar {self.number_of(bar)}: {quoted(found.unknown_chord)} is not a chord: {advice}"

    def sing(self, line: str) -> None:
        """A line of words. The first after some music is its first verse."""
        found = syllables(line)
        self._take_unsung(sum(each != NEXT_BAR for each in found))
        for event, syllable in _aligned(self._sung, found):
            for head in event.heads[:1]:
                head.lyrics += (Lyric(self._verse, *syllable),)
        self._verse += 1

    def add_symbols(self, line: str) -> None:
        """A line of chord symbols and decorations, which are laid under the notes as words are."""
        tokens = re.findall(r'"[^"]*"|![^!\s]*!|\S', line)
        self._take_unsung(len(tokens))
        found = [token if token == NEXT_BAR else (token[1:-1], False) if token[0] == '"' else None for token in tokens]
        for event, (text, _) in _aligned(self._sung, found):
            self.annotate(text, event)

    def _take_unsung(self, count: int) -> None:
        """Words go under the last line of music, or spread to earlier bare lines if too many."""
        self._lines_under = 1 if self._unsung else self._lines_under + 1
        refuse_over(MAX_VERSES, self._lines_under, "verses")
        if not self._unsung:
            return
        last_line = self._unsung[self._line_start :]
        fits_all = abs(count - len(self._unsung)) < count - len(last_line)
        self._sung = self._unsung if fits_all or not last_line else last_line
        self._unsung = []
        self._line_start = 0
        self._verse = 0


def _aligned(
    events: list[_Event],
    found: list[tuple[str, bool] | str | None],
) -> list[tuple[_Event, tuple[str, bool]]]:
    pairs = []
    index = 0
    bar = None  # of the last note that was passed
    for each in found:
        if each == NEXT_BAR:
            while index < len(events) and events[index].bar is bar:
                index += 1
            bar = events[index].bar if index < len(events) else None
        elif index < len(events):
            if isinstance(each, tuple):
                pairs.append((events[index], each))
            bar = events[index].bar
            index += 1
    return pairs
