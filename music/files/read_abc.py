"""ABC: a file's tunes, and each tune's fields, voices and words."""

import re
from bisect import bisect_right
from collections.abc import Callable
from copy import copy
from functools import partial
from itertools import accumulate
from pathlib import Path

from ...support.errors import RipienoError, quoted
from .abc_fields import Setting, parts_of, tempo_of, time_of, unit_of
from .abc_text import unescape, without_comment
from .abc_tokens import TOKEN
from .abc_voice import Voice
from .directions import signs_in
from .draft import Draft, Drafts
from .limits import MAX_PARTS, MAX_TEXT, MAX_WRITTEN, refuse_over
from .sheet import Bar, Sheet
from .text import lines_of
from .unfold import unfold

Lines = list[tuple[int, str]]  # with their numbers in the file

_MAX_TUNES = 50_000
_USUAL_TEMPO = 120.0
_FILE_WIDE = tuple(f"{name}:" for name in "CILMQU")
_FIELD = re.compile(r"[A-Za-z+]:(?![|:])|[TCWw]:")
_REACH = re.compile(r"(?:%%|I:)\s*propagate-accidentals\s+(\w+)")
_NOT_NOTES = re.compile(r'"[^"]*"|![^!\s|]*!|\+[^+\s|]*\+|\[[A-Za-z]:[^\]]{0,500}\]')
_WORD = re.compile(r"(?<![^\s(])[^\W\d_]{2,}(?=[.,;:!?)]*(?:\s|$))")
_NOT_A_NOTE = re.compile(r"[^A-Ga-gxyzXZuvH-W]")


def read_abc(path: Path) -> Drafts:
    return [partial(_draft, sheet) for sheet in abc_sheets(path)]


def abc_sheets(path: Path) -> list[Callable[[], Sheet]]:
    """A function for each tune, which reads it."""
    lines = lines_of(path)
    starts = [n for n, line in enumerate(lines) if line.lstrip().startswith("X:")]
    refuse_over(_MAX_TUNES, len(starts), "tunes")
    spans = [range(start, stop) for start, stop in zip([0, *starts], [*starts, len(lines)])]
    tunes = [span for span in spans if any(lines[n].lstrip().startswith("K:") for n in span)]
    if not tunes:
        raise RipienoError("it has no ABC tune: a tune's header ends with a K: line")
    header = [n for n in spans[0] if spans[0] != tunes[0] and _is_file_wide(lines[n])]
    return [partial(_sheet, lines, header, tune) for tune in tunes]


def _is_file_wide(line: str) -> bool:
    return line.startswith(_FILE_WIDE) or bool(_REACH.match(line))


def _draft(sheet: Callable[[], Sheet]) -> Draft:
    draft = unfold(sheet())
    draft.tempos = draft.tempos or [(0.0, _USUAL_TEMPO)]
    return draft


def _sheet(lines: list[str], header: list[int], span: range) -> Sheet:
    characters = len(span) + sum(len(lines[n]) for part in (header, span) for n in part)
    refuse_over(MAX_TEXT, characters, "characters in a tune")
    tune = _Tune()
    for number, line in _joined([(n + 1, lines[n]) for part in (header, span) for n in part]):
        try:
            tune.read(line, file_wide=number <= span.start)
        except RipienoError as error:
            raise RipienoError(f"line {number} cannot be read{tune.place()}: {error}") from error
    return tune.sheet()


def _joined(lines: Lines) -> Lines:
    """Without comments and blocks of text, and with each continued field on one line."""
    kept: list[tuple[int, list[str]]] = []
    in_text = False
    for number, raw in lines:
        raw = raw.strip()
        if reach := _REACH.match(raw):
            raw = f"I:propagate-accidentals {reach[1]}"
        if raw.startswith(("%%begin", "%%end")):
            in_text = raw.startswith("%%begin")
        if in_text or raw.startswith("%"):
            continue
        # A title such as "50% proof" was not meant to have a comment.
        escaped = re.sub(r"(?<=\d)%", r"\\%", raw) if raw.startswith("T:") else raw
        line = without_comment(escaped).strip()
        before = kept[-1][1] if kept else [""]
        both_words = line.startswith("w:") and before[0].startswith("w:")
        words_go_on = both_words and re.search(r"(?<!\\)\\$", before[-1][-2:])
        if words_go_on or (line.startswith("+:") and _FIELD.match(before[0])):
            before[-1] = before[-1].removesuffix("\\")
            before.append(line[2:].strip())
        else:
            kept.append((number, [line]))
    return [(number, " ".join(pieces)) for number, pieces in kept]


def _without_prose(line: str) -> str:
    """A line of music without any remark after it, or nothing if the whole line is a remark."""
    bare = _NOT_NOTES.sub(lambda match: "0" * len(match[0]), line)
    words = [word for word in _WORD.finditer(bare) if _NOT_A_NOTE.search(word[0])]
    # One odd letter before a note is somebody's ornament.
    plain = [word for word in words if len(set(_NOT_A_NOTE.findall(word[0]))) > 1 or _NOT_A_NOTE.match(word[0][-1])]
    last_bar = bare.rfind("|")
    enough_words = len(plain) > 1 and 3 * len(plain) >= len(bare.split())
    is_sentence = enough_words and plain[0].start() < last_bar
    if is_sentence or (words and last_bar < 0):
        return ""
    if plain and plain[0].start() > last_bar:
        return line[: len(line) - len(line[last_bar + 1 :].lstrip("]:"))]
    if plain:
        raise RipienoError(f"{quoted(plain[0][0])} is among the notes: put words in double quotes")
    return line


class _Tune:
    def __init__(self) -> None:
        self._sheet = Sheet(is_tune_book=True)
        self._opening = Bar()  # the key, metre and tempo that the header gives
        self._shared = Setting()
        self._declared: dict[str, str] = {}  # the properties of each voice that the header names
        self._voices: dict[str, Voice] = {}
        self._current: Voice | None = None
        self._shorthand: dict[str, str] = {}
        self._reach = ""
        self._composers: list[str] = []
        self._more_words: list[str] = []
        self._file_composer = ""
        self._in_body = False
        self._after_gap = False  # a blank line ends a tune, but people also put them inside one
        self._continued = False
        self._notes = 0

    def read(self, line: str, *, file_wide: bool) -> None:
        if not line:
            self._after_gap = self._in_body
        elif file_wide and line.startswith("C:"):
            self._file_composer = unescape(line[2:].strip())
        elif _FIELD.match(line):
            self._field(line[0], line[2:].strip())
        elif self._in_body and (not self._after_gap or "|" in line):
            self._music(line)

    def place(self) -> str:
        """Where it has got to, for a message."""
        voice = self._current
        return f", in bar {voice.number_of(voice.bar)}" if voice else ""

    def _music(self, line: str) -> None:
        music = _without_prose(line)
        remark = line[len(music) :]
        fresh = not self._continued
        at = 0
        while at < len(music):
            token = TOKEN.match(music, at)
            if not token:
                raise RipienoError(f"{quoted(music[at : at + 12])} is not ABC")
            at = token.end()
            if token.lastgroup == "field":
                self._field(token[0][1], token[0][3:-1].strip())
            elif token.lastgroup != "nothing":
                voice = self._voice()
                if fresh:
                    voice.new_line()
                    fresh = False
                before = voice.notes
                voice.read(token)
                self._notes += voice.notes - before
                refuse_over(MAX_WRITTEN, self._notes, "notes and rests")
        self._continued = line.endswith("\\")
        is_direction = re.fullmatch(r"(?i)\W*(d\.? ?[cs]\b|da capo|dal segno|fine).{0,14}", remark)
        if self._current and is_direction:
            bar = next((bar for bar in self._current.bars[:-3:-1] if bar.length), self._current.bar)
            bar.signs += [(bar.length, sign) for sign in signs_in(remark)]

    def _voice(self, name: str | None = None) -> Voice:
        """The voice of that name, which becomes the current one.

        Music before any V: is the first voice's.
        """
        if name is None and self._current:
            return self._current
        name = next(iter(self._declared), "1") if name is None else name
        if name not in self._voices:
            refuse_over(MAX_PARTS, len(self._voices) + 1, "voices")
            setting = copy(self._shared)
            setting.name = name
            setting.take_properties(self._declared.get(name, ""))
            voice = self._voices[name] = Voice(len(self._voices), setting)
            voice.shorthand = voice.shorthand | self._shorthand
            voice.reach = self._reach or voice.reach
        self._current = self._voices[name]
        return self._current

    def _field(self, name: str, text: str) -> None:
        heading = self._sheet.heading
        if name in "KLMQ":
            self._setting(name, text)
        elif name == "T" and not self._in_body:
            heading.title = heading.title or unescape(text)
        elif name == "C":
            self._composers.append(unescape(text))
        elif name == "W":
            self._more_words.append(unescape(text))
        elif name == "V" and text:
            voice, *properties = text.split(None, 1)
            if self._in_body:
                self._voice(voice).setting.take_properties("".join(properties))
            else:
                self._declared[voice] = "".join(properties)
        elif name == "P":
            self._part(text)
        elif name == "w" and self._current:
            self._current.sing(text)
        elif name == "s" and self._current:
            self._current.add_symbols(text)
        elif name == "U" and (symbol := re.match(r"(\S)\s*=\s*[!+](.*)[!+]", text)):
            self._shorthand[symbol[1]] = symbol[2]
        elif name == "I" and (reach := _REACH.match("I:" + text)):
            self._reach = reach[1]
            for each in self._voices.values():
                each.reach = reach[1]

    def _part(self, text: str) -> None:
        if not self._in_body:
            self._sheet.sections = parts_of(text)
        elif re.fullmatch("[A-Z]", text):
            voice = self._current
            if voice:
                voice.close_bar()
            (voice.bar if voice else self._opening).section = text
        elif self._current:
            self._current.bar.signs += [(0, sign) for sign in signs_in(text)]

    def _setting(self, name: str, text: str) -> None:
        """Before any voice has begun, these are for all of them."""
        voice = self._current
        setting = voice.setting if voice else self._shared
        bar = voice.bar if voice else self._opening
        if name == "L":
            setting.unit = unit_of(text)
        elif name == "M":
            setting.time = time_of(text)
            if voice and setting.time:
                voice.close_bar()
            (voice.bar if voice else bar).time = setting.time
        elif name == "Q":
            if tempo := tempo_of(text, setting.unit or 1 / 8):
                at = voice.at if voice else 0
                bar.tempos = [*(mark for mark in bar.tempos[-8:] if mark[0] != at), (at, tempo)]
        else:
            key, named = setting.take_key(text)
            bar.key = key or bar.key
            if not self._in_body:
                self._sheet.keys_named = named
                short = setting.time and setting.time[0] / setting.time[1] < 3 / 4
                setting.unit = setting.unit or 1 / (16 if short else 8)
                self._in_body = True

    def sheet(self) -> Sheet:
        sheet = self._sheet
        sheet.heading.composer = "\n".join(self._composers) or self._file_composer
        sheet.heading.more_words = "\n".join(self._more_words).strip("\n")
        sheet.staves = [voice.setting.name for voice in self._voices.values()]
        for voice in self._voices.values():
            voice.close_bar()
            voice.bars.pop()
            sheet.unknown_chord = sheet.unknown_chord or voice.unknown_chord
        sheet.bars = _together([voice.bars for voice in self._voices.values() if voice.bars])
        if sheet.bars:
            sheet.bars[0].add(self._opening)
        return sheet


def _together(voices: list[list[Bar]]) -> list[Bar]:
    """The voices' bars as one list: bar for bar if they have as many, and otherwise by time."""
    if not voices:
        return []
    refuse_over(MAX_WRITTEN, sum(map(len, voices)), "bars in all its voices")
    longest = max(voices, key=lambda bars: sum(bar.length for bar in bars))
    joined = [Bar(bar.length) for bar in longest]
    starts = list(accumulate((bar.length for bar in longest[:-1]), initial=0))
    for bars in voices:
        if len(bars) == len(joined):
            for bar, own in zip(joined, bars):
                bar.length = max(bar.length, own.length)
                bar.add(own)
            continue
        for own, start in zip(bars, accumulate((bar.length for bar in bars), initial=0)):
            index = bisect_right(starts, start) - 1
            if start > starts[index] or own.length != joined[index].length:
                # Its signs are not on these bar lines.
                own = Bar(heads=own.heads, chords=own.chords)
            joined[index].add(own, start - starts[index])
    return joined
