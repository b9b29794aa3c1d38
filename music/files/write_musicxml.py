"""Writing a score as MusicXML."""

import re
import xml.etree.ElementTree as xml
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from math import lcm
from statistics import median

from ..score import Score
from ..theory.chords import NO_CHORD, Chord
from ..theory.key import Key, letter_and_sharps, signature_of
from ..theory.metre import Metre
from ..theory.qualities import KINDS, degree_of, quality_of
from .fold import PageBar
from .musicxml_time import NOTE_TYPES
from .page import JUMP_WORDS, Page
from .read_musicxml import MORE_WORDS, SOFTWARE
from .rhythm import Written, beams
from .sheet import Lyric, Sign

_TYPES = {Fraction(16, 2**n): name for n, name in enumerate(NOTE_TYPES)}
_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
_TREBLE = ("G", 2, 0)
_TENOR = ("G", 2, -1)
_BASS = ("F", 4, 0)
_LOWEST_IN_TREBLE = 57  # for the middle of a voice
_SOUNDS = {
    Sign.FINE: {"fine": "yes"},
    Sign.DA_CAPO: {"dacapo": "yes"},
    Sign.DAL_SEGNO: {"dalsegno": "segno"},
}
_SYLLABIC = {
    (False, False): "single",
    (False, True): "begin",
    (True, True): "middle",
    (True, False): "end",
}
_BEAMS = {(False, True): "begin", (True, True): "continue", (True, False): "end"}
_LINES_FOR_ALL = 2  # with more lines of words than this, only one voice has them
_NOT_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def _add(parent: xml.Element, tag: str, text: object = None, **attributes: str) -> xml.Element:
    child = xml.SubElement(parent, tag, attributes)
    child.text = None if text is None else _NOT_XML.sub("", str(text))
    return child


def _group(
    parent: xml.Element,
    tag: str,
    children: Mapping[str, object],
    **attributes: str,
) -> xml.Element:
    group = _add(parent, tag, **attributes)
    for name, text in children.items():
        _add(group, name, text)
    return group


def musicxml_bytes(score: Score) -> bytes:
    page = Page(score)
    root = xml.Element("score-partwise", version="4.0")
    _add(root, "movement-title", score.title)
    identification = _add(root, "identification")
    if score.composer:
        _add(identification, "creator", score.composer, type="composer")
    _group(identification, "encoding", {"software": SOFTWARE})
    listing = _add(root, "part-list")
    _group(listing, "part-group", {"group-symbol": "bracket"}, type="start")
    for voice in page.voices:
        names = {"part-name": voice.title(), "part-abbreviation": voice[0].upper()}
        _group(listing, "score-part", names, id=voice)
        _PartWriter(score, page, voice).write(_add(root, "part", id=voice))
    _add(listing, "part-group", type="stop")
    xml.indent(root)
    return xml.tostring(root, "utf-8", xml_declaration=True)


class _PartWriter:
    def __init__(self, score: Score, page: Page, voice: str) -> None:
        self._score = score
        self._page = page
        self._voice = voice
        self._on_top = voice == page.voices[0]
        singers = page.singers if page.lines_of_words <= _LINES_FOR_ALL else page.singers[:1]
        self._has_words = voice in singers
        self._heads = page.heads(voice)
        marks = [at for bar in page.bars for at, _ in (*page.chords(bar), *page.tempos(bar))]
        lengths = [head.length for heads in self._heads for head in heads]
        self._divisions = lcm(4, *(time.denominator for time in (*marks, *lengths)))
        self._in_word: dict[int, bool] = {}  # for each line of words

    def write(self, part: xml.Element) -> None:
        bars = self._page.bars
        sequence = [head for heads in self._heads for head in heads]
        held = _held_syllables(sequence)
        for before, bar, heads, number in zip([None, *bars], bars, self._heads, _numbers(bars)):
            measure = _add(part, "measure", number=number)
            if bar.start > bar.bar_line:
                measure.set("implicit", "yes")
            _left_bar_line(measure, bar)
            self._attributes(measure, bar, before)
            if self._on_top and before is None:
                _tempo(measure, self._score.tempo, bar.metre)
            if self._on_top and Sign.SEGNO in bar.signs:
                direction = _add(measure, "direction", placement="above")
                _add(_add(direction, "direction-type"), "segno")
                _add(direction, "sound", segno="segno")
            self._notes(measure, bar, heads, held)
            for sign in (sign for sign in bar.signs if sign in JUMP_WORDS and self._on_top):
                _add(_words(measure, JUMP_WORDS[sign], "above"), "sound", **_SOUNDS[sign])
            if self._score.more_words and bar is bars[-1] and self._voice == self._page.voices[-1]:
                _words(measure, self._score.more_words, "below").set("id", MORE_WORDS)
            _right_bar_line(measure, bar, bar is bars[-1])

    def _attributes(self, measure: xml.Element, bar: PageBar, before: PageBar | None) -> None:
        attributes = _add(measure, "attributes")
        if before is None:
            _add(attributes, "divisions", self._divisions)
        if before is None or str(bar.key) != str(before.key):
            _group(attributes, "key", {"fifths": bar.key.sharps, "mode": bar.key.mode.name.lower()})
        if before is None or bar.metre != before.metre:
            _group(attributes, "time", {"beats": bar.metre.count, "beat-type": bar.metre.unit})
        if before is None:
            low = median(note.pitch for note in self._score.voices[self._voice]) < _LOWEST_IN_TREBLE
            as_tenor = low or self._voice == "tenor"
            clef = _BASS if self._voice == "bass" else _TENOR if as_tenor else _TREBLE
            _group(attributes, "clef", dict(zip(("sign", "line", "clef-octave-change"), clef)))
        if not len(attributes):
            measure.remove(attributes)

    def _notes(
        self,
        measure: xml.Element,
        bar: PageBar,
        heads: Sequence[Written],
        held: set[tuple[int, int]],
    ) -> None:
        if bar.is_whole and not any(head.letter for head in heads):
            heads = [Written(bar.start, bar.end - bar.start)]
        joined = beams(heads, bar.bar_line, bar.metre)
        signature = signature_of(bar.key.sharps)
        altered: dict[tuple[str, int], int] = {}
        for head, *beam in zip(heads, joined, [*joined[1:], False]):
            if self._on_top:
                self._marks(measure, bar, head)
            place = (head.letter, head.octave)
            in_force = altered.get(place, signature.get(head.letter, 0))
            shown = not head.tied_from and head.sharps != in_force
            if shown:
                altered[place] = head.sharps
            note = self._note(measure, head, shown, whole_bar=bar.is_whole and len(heads) == 1)
            if kind := _BEAMS.get((beam[0], beam[1])):
                _add(note, "beam", kind, number="1")
            _notations(note, head)
            for lyric in head.lyrics if self._has_words else ():
                self._lyric(note, lyric, (id(head), lyric.line) in held)

    def _marks(self, measure: xml.Element, bar: PageBar, head: Written) -> None:
        """The tempo marks and chord symbols that fall during a note."""
        for at, tempo in self._page.tempos(bar):
            if 0 <= at - head.start < head.length:
                _tempo(measure, tempo, bar.metre, int((at - head.start) * self._divisions))
        for at, chord in self._page.chords(bar):
            if 0 <= at - head.start < head.length:
                harmony = _harmony(measure, chord, bar.key)
                if at > head.start:
                    _add(harmony, "offset", (at - head.start) * self._divisions)

    def _note(
        self,
        measure: xml.Element,
        head: Written,
        accidental: bool,
        whole_bar: bool,
    ) -> xml.Element:
        note = _add(measure, "note")
        if head.letter:
            pitch = {"step": head.letter, "alter": head.sharps, "octave": head.octave}
            _group(note, "pitch", pitch)
        else:
            _add(note, "rest", **({"measure": "yes"} if whole_bar else {}))
        _add(note, "duration", head.length * self._divisions)
        for tie in _ties(head):
            _add(note, "tie", type=tie)
        if head.letter or not whole_bar:
            _add(note, "type", _TYPES.get(head.plain, NOTE_TYPES[-1]))
            for _ in range(head.dots):
                _add(note, "dot")
        if accidental and head.sharps in _ACCIDENTALS:
            _add(note, "accidental", _ACCIDENTALS[head.sharps])
        if head.ratio:
            ratio = {"actual-notes": head.ratio[0], "normal-notes": head.ratio[1]}
            _group(note, "time-modification", ratio)
        return note

    def _lyric(self, note: xml.Element, lyric: Lyric, held: bool) -> None:
        syllabic = _SYLLABIC[self._in_word.get(lyric.line, False), lyric.hyphen]
        self._in_word[lyric.line] = lyric.hyphen
        children = {"syllabic": syllabic, "text": lyric.text}
        element = _group(note, "lyric", children, number=str(lyric.line + 1))
        if held and not lyric.hyphen:
            _add(element, "extend")


def _held_syllables(heads: Sequence[Written]) -> set[tuple[int, int]]:
    """Those that get a line after them, by head and line of words.

    Programs draw it up to the line's next syllable.
    """
    sung = [n for n, head in enumerate(heads) if head.lyrics]
    return {
        (id(heads[n]), lyric.line)
        for n, following in zip(sung, [*sung[1:], sung[-1] if sung else 0])
        if n + 1 < len(heads) and heads[n + 1].melisma
        for lyric in heads[following].lyrics
    }


def _numbers(bars: Sequence[PageBar]) -> Iterator[str]:
    """An upbeat is bar 0, and the rest of a bar after a repeat sign is not counted."""
    number = 0
    for index, bar in enumerate(bars):
        number += bar.start == bar.bar_line
        yield f"{number}a" if index and bar.start > bar.bar_line else str(number)


def _ties(head: Written) -> list[str]:
    return ["stop"] * head.tied_from + ["start"] * head.tied_to


def _notations(note: xml.Element, head: Written) -> None:
    notations = _add(note, "notations")
    for tie in _ties(head):
        _add(notations, "tied", type=tie)
    for kind in ["stop"] * head.closes_slur + ["start"] * head.opens_slur:
        _add(notations, "slur", type=kind, number="1")
    for kind in ["start"] * (head.opens_tuplet > 0) + ["stop"] * head.closes_tuplet:
        _add(notations, "tuplet", type=kind)
    if head.fermata:
        _add(notations, "fermata")
    if not len(notations):
        note.remove(notations)


def _words(measure: xml.Element, text: str, placement: str) -> xml.Element:
    direction = _add(measure, "direction", placement=placement)
    layout = {"justify": "right", "halign": "right", "font-style": "normal"}
    _add(_add(direction, "direction-type"), "words", text, **layout)
    return direction


def _tempo(measure: xml.Element, tempo: float, metre: Metre, offset: int = 0) -> None:
    direction = _add(measure, "direction", placement="above")
    mark: dict[str, object] = {"beat-unit": "quarter", "per-minute": round(tempo)}
    if metre.beat == 6:
        mark = {"beat-unit": "quarter", "beat-unit-dot": None, "per-minute": round(tempo / 1.5)}
    _group(_add(direction, "direction-type"), "metronome", mark)
    if offset:
        _add(direction, "offset", offset, sound="yes")
    _add(direction, "sound", tempo=f"{round(tempo, 2):g}")


def _harmony(measure: xml.Element, chord: Chord | None, key: Key) -> xml.Element:
    harmony = _add(measure, "harmony")
    quality = quality_of(chord.quality or "") if chord else None
    if chord is None or quality is None:
        _add(_add(harmony, "root"), "root-step", "C").set("text", "")
        _add(harmony, "kind", "none").set("text", NO_CHORD)
        return harmony
    root, bass = chord.root_and_bass(key)
    _chord_note(harmony, "root", root)
    _add(harmony, "kind", KINDS[quality.kind].musicxml).set("text", str(quality))
    if chord.bass != chord.root:
        _chord_note(harmony, "bass", bass)
    present = {degree for degree, _ in map(degree_of, KINDS[quality.kind].degrees.split())}
    for change in quality.changes:
        degree, sharps = degree_of(change)
        if_kept = "alter" if degree in present else "add"
        changes = [(degree, "subtract" if change.startswith("no") else if_kept)]
        if change.startswith("sus") and 3 in present:
            changes.append((3, "subtract"))
        for value, kind in changes:
            fields = {"degree-value": value, "degree-alter": sharps, "degree-type": kind}
            _group(harmony, "degree", fields).set("print-object", "no")  # the kind's text has it
            present.discard(value)
    return harmony


def _chord_note(harmony: xml.Element, tag: str, spelling: int) -> None:
    letter, sharps = letter_and_sharps(spelling)
    _group(harmony, tag, {f"{tag}-step": letter} | ({f"{tag}-alter": sharps} if sharps else {}))


def _left_bar_line(measure: xml.Element, bar: PageBar) -> None:
    if not (bar.starts_repeat or bar.opens_ending):
        return
    line = _add(measure, "barline", location="left")
    if bar.starts_repeat:
        _add(line, "bar-style", "heavy-light")
        _add(line, "repeat", direction="forward")
    else:
        number = ", ".join(map(str, bar.ending))
        _add(line, "ending", number + ".", number=number, type="start")


def _right_bar_line(measure: xml.Element, bar: PageBar, is_last: bool) -> None:
    if not (bar.times or bar.closes_ending or is_last or Sign.FINE in bar.signs):
        return
    line = _add(measure, "barline", location="right")
    if bar.times or is_last or Sign.FINE in bar.signs:
        _add(line, "bar-style", "light-heavy")
    if bar.closes_ending:
        numbers = ", ".join(map(str, bar.ending))
        _add(line, "ending", number=numbers, type="stop" if bar.times else "discontinue")
    if bar.times:
        times = {"times": str(bar.times)} if bar.times > 2 else {}
        _add(line, "repeat", direction="backward", **times)
