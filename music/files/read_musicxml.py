"""MusicXML, plain or packed as `.mxl`."""

import re
import zipfile
from itertools import takewhile
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

from ...support.errors import RipienoError, quoted
from ..theory.chords import NO_CHORD, Chord, is_no_chord
from ..theory.key import MAX_SHARPS, Key, Mode, pitch_of, spelling_of
from ..theory.qualities import BY_MUSICXML, quality_of
from .directions import beat_of, number_in, passes_in, signs_in, tempo_in
from .draft import Drafts, Heading
from .limits import (
    MAX_BARS,
    MAX_PARTS,
    MAX_TAGS,
    MAX_UNPACKED,
    MAX_VERSES,
    MAX_WRITTEN,
    refuse_over,
)
from .musicxml_time import align_metres, dotted, looks, time_of, whole_number
from .sheet import CROTCHET, Bar, Head, Line, Lyric, Sheet, Sign, bar_length
from .unfold import unfold

SOFTWARE = "Ripieno"
MORE_WORDS = "more-words"  # the id of the direction that holds them
_SLACK = CROTCHET // 40  # what rounded tuplets may add up to
_MAX_STACKED = 8
_SOUNDS = {
    "segno": Sign.SEGNO,
    "coda": Sign.CODA,
    "tocoda": Sign.TO_CODA,
    "fine": Sign.FINE,
    "dacapo": Sign.DA_CAPO,
    "dalsegno": Sign.DAL_SEGNO,
}
# With some that programs write although the standard does not have them.
_KINDS = BY_MUSICXML | {
    "augmented-seventh": "7#5",
    "augmented-ninth": "9#5",
    "dominant-seventh": "7",
    "minor-major": "mM7",
    "pedal": "5",
}


def read_musicxml(path: Path) -> Drafts:
    return [lambda: unfold(musicxml_sheet(path))]


def _document(path: Path) -> Element:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            # Programs write broken lists of contents, and the score is the largest document anyway.
            is_score = re.compile(r"(?i)(?!META-INF/).*xml").fullmatch
            items = [item for item in archive.infolist() if is_score(item.filename)]
            if not items:
                raise RipienoError("it is an archive with no MusicXML in it")
            with archive.open(max(items, key=lambda item: item.file_size)) as packed:
                data = packed.read(MAX_UNPACKED + 1)
    else:
        data = path.read_bytes()
    if len(data) > MAX_UNPACKED:
        raise RipienoError(f"it unpacks to more than {MAX_UNPACKED >> 20} MB")
    refuse_over(MAX_TAGS, data.count(b"<") + data.count(b"="), "tags and attributes")
    if b"<!ENTITY" in data.replace(b"\0", b""):
        raise RipienoError("it defines XML entities, which MusicXML does not use: export it again")
    root = fromstring(data)  # from bytes, so that the parser reads the declared encoding
    if root.tag != "score-partwise":
        raise RipienoError("it is not part-wise MusicXML: export it again as MusicXML")
    return root


def musicxml_sheet(path: Path) -> Sheet:
    root = _document(path)
    written = sum(1 for tag in ("note", "harmony", "direction") for _ in root.iter(tag))
    refuse_over(MAX_WRITTEN, written, "notes and marks")
    refuse_over(MAX_WRITTEN, sum(1 for _ in root.iter("measure")), "bars in all its parts")
    listed = root.iter("score-part")
    names = {part.get("id"): " ".join(part.findtext("part-name", "").split()) for part in listed}
    is_ours = root.findtext("identification/encoding/software") == SOFTWARE
    sheet = Sheet(heading=_heading(root), keys_named=is_ours)
    rests: list[int] = []  # for each bar, its length in the parts that only rest
    refuse_over(MAX_PARTS, len(root.findall("part")), "parts")
    align_metres(root.findall("part"))
    for part in root.findall("part"):
        reader = _PartReader(len(sheet.staves))
        time = None  # in the parts above
        for index, measure in enumerate(part.findall("measure")):
            refuse_over(MAX_BARS, index + 1, "bars")
            if index == len(sheet.bars):
                sheet.bars.append(Bar())
                rests.append(0)
            time = sheet.bars[index].time or time
            bar = reader.read(measure, time, index)
            whole = bar_length(time or reader.time or (4, 4))
            if bar.heads:
                sheet.bars[index].length = max(sheet.bars[index].length, bar.length)
            elif not (sheet.bars[index].heads and measure.get("implicit") == "yes"):
                # A bar's rest is often saved as a semibreve, whatever the metre.
                rest = min(bar.length, whole) or whole * (not sheet.bars[index].length)
                rests[index] = max(rests[index], rest)
            sheet.bars[index].add(bar)
        sheet.unknown_chord = sheet.unknown_chord or reader.unknown_chord
        sheet.staves += [names.get(part.get("id"), "")] * reader.staves
        refuse_over(MAX_PARTS, len(sheet.staves), "staves")
    for index, (bar, rest) in enumerate(zip(sheet.bars, rests)):
        under_upbeat = index == 0 and bar.length and rest == bar_length(bar.time or (4, 4))
        if not under_upbeat:  # where a whole bar's rest is a mistake
            bar.length = max(bar.length, rest)
    return sheet


def _heading(root: Element) -> Heading:
    credits: dict[str, str] = {}
    for credit in root.findall("credit"):
        words = "".join(each.text or "" for each in credit.findall("credit-words"))
        credits.setdefault(credit.findtext("credit-type", ""), words.strip())
    work = root.findtext("work/work-title", "").strip()
    movement = root.findtext("movement-title", "").strip()
    if re.search(r"\.(mxl|xml|musicxml)$", movement) and work:
        movement = ""
    title = ": ".join(filter(None, dict.fromkeys([work, movement]))) or credits.get("title", "")
    creators = root.findall("identification/creator[@type='composer']")
    composers = [each.text.strip() for each in creators if each.text]
    words_path = f"part/measure/direction[@id='{MORE_WORDS}']/direction-type/words"
    more_words = root.findtext(words_path, "")
    return Heading(title, "\n".join(composers) or credits.get("composer", ""), more_words)


class _PartReader:
    """Reads one part's measures in turn, keeping what carries over from one to the next."""

    def __init__(self, first_staff: int) -> None:
        self.staves = 1
        self.time: tuple[int, int] | None = None
        self.unknown_chord = ""  # the place and cause of the first
        self._place = ""  # the bar, for a message
        self._first_staff = first_staff
        self._division = float(CROTCHET)  # in ticks
        self._semitones = 0  # from written to sounding pitch
        self._fifths = 0
        self._plays_ties = False
        self._waiting: tuple[Lyric, ...] = ()  # words on a grace note
        self._late_chords: list[tuple[int, Chord | None]] = []
        self._time_above: tuple[int, int] | None = None
        self._sung_cue = ""  # the voice, while it is singing small notes
        self._bar = Bar()
        self._at = 0
        self._struck = 0  # where the last note began

    def read(self, measure: Element, time_above: tuple[int, int] | None, index: int) -> Bar:
        number = measure.get("number", "")
        self._place = f"bar {number if re.fullmatch('[0-9A-Za-z]{1,8}', number) else index + 1}"
        try:
            return self._measure(measure, time_above)
        except RipienoError as error:
            raise RipienoError(f"{self._place}: {error}") from error
        except (ValueError, ArithmeticError) as error:  # where a number should be
            raise RipienoError(f"{self._place}: it is damaged ({error})") from error

    def _measure(self, measure: Element, time_above: tuple[int, int] | None) -> Bar:
        self._time_above = time_above
        bar = self._bar = Bar(chords=self._late_chords)
        self._at = self._struck = 0
        for element in measure:
            if element.tag == "note":
                self._note(element)
            elif element.tag in ("backup", "forward"):
                ticks = self._ticks(element.findtext("duration"))
                self._move(-ticks if element.tag == "backup" else ticks)
            elif element.tag == "attributes":
                self._attributes(element)
            elif element.tag in ("direction", "sound"):
                self._direction(element)
            elif element.tag == "harmony":
                self._harmony(element)
            elif element.tag == "barline":
                self._barline(element)
        if (time := time_above or self.time) and abs(bar.length - bar_length(time)) < _SLACK:
            bar.length = bar_length(time)
        self._late_chords = [(0, chord) for at, chord in bar.chords if at >= bar.length > 0][-1:]
        return bar

    def _ticks(self, divisions: str | None) -> int:
        return round(float(divisions or 0) * self._division)

    def _move(self, ticks: int) -> None:
        self._at = max(self._at + ticks, 0)
        near = round(self._at * 4 / CROTCHET) * CROTCHET // 4
        if abs(self._at - near) < _SLACK:
            self._at = near
        self._bar.length = max(self._bar.length, self._at)

    def _length(self, note: Element) -> int:
        length = self._ticks(note.findtext("duration"))
        if note.find("time-modification") is None:
            return length
        # Programs round a tuplet to their divisions, but its look says what is meant.
        meant = round(CROTCHET * looks(note))
        return meant if abs(meant - length) < min(self._division * 1.5, length / 8) else length

    def _note(self, note: Element) -> None:
        lyrics = self._lyrics(note)
        pitch = note.find("pitch")
        if note.find("grace") is not None:
            self._waiting = lyrics or self._waiting
            if pitch is not None:
                self._bar.graces.append((self._at, self._sounding(pitch)[0]))
            return
        length = self._length(note)
        if note.find("chord") is None:
            self._share_out(length)
            self._struck = self._at
            self._at += length
            self._bar.length = max(self._bar.length, self._at)
        # Small notes with words are sung, in some verse at least.
        is_cue = note.find("cue") is not None
        voice = note.findtext("voice", "1")
        is_sung = is_cue and pitch is not None and (bool(lyrics) or self._sung_cue == voice)
        self._sung_cue = voice if is_sung else ""
        is_slash = note.findtext("notehead") == "slash"
        if pitch is None or (is_cue and not is_sung) or length <= 0 or is_slash:
            return
        head = Head(self._line(note), self._struck, length, *self._sounding(pitch))
        # `tied` is only the curve. Where a part says which ties are played, a curve alone starts none.
        played = {tie.get("type") for tie in note.iter("tie")}
        self._plays_ties |= bool(played)
        drawn = {tie.get("type") for tie in note.iter("tied")}
        ties = played | (drawn - {"start"} if self._plays_ties else drawn)
        head.tied_to = bool(ties & {"start", "continue"})
        head.tied_from = bool(ties & {"stop", "continue"})
        head.fermata = next(note.iter("fermata"), None) is not None
        head.lyrics = lyrics or self._waiting
        self._waiting = ()
        self._bar.heads.append(head)

    def _sounding(self, pitch: Element) -> tuple[int, int]:
        """The MIDI pitch, and the spelling."""
        letter = pitch.findtext("step", "").strip().upper()
        sharps = whole_number(pitch.findtext("alter"))
        octave = whole_number(pitch.findtext("octave"))
        return pitch_of(letter, sharps, octave) + self._semitones, spelling_of(letter, sharps) + self._fifths

    def _share_out(self, length: int) -> None:
        """Some programs save all the chords under a long note at its start.

        They are meant one after another.
        """
        chords = self._bar.chords
        newest_first = reversed(chords[-_MAX_STACKED:])
        stacked = list(takewhile(lambda mark: mark[0] == self._at, newest_first))[::-1]
        if len(stacked) < 2 or len({chord for _, chord in stacked}) < 2:
            return
        longest = 1.5 if self.time and self.time[1] == 8 else 1
        beat = round(CROTCHET * min(beat_of(self.time), longest))
        step = length // len(stacked)
        if step % beat and length > beat * (len(stacked) - 1):  # the later ones take the last beats
            times = [0, *range(length - beat * (len(stacked) - 1), length, beat)]
        else:
            times = [n * step for n in range(len(stacked))]
        spread = [(self._at + time, chord) for time, (_, chord) in zip(times, stacked)]
        chords[-len(stacked) :] = spread

    def _line(self, note: Element) -> Line:
        staff = max(whole_number(note.findtext("staff")), 1) - 1
        refuse_over(MAX_PARTS, staff, "staves")
        self.staves = max(self.staves, staff + 1)
        voice = note.findtext("voice", "").strip()
        if note.find("chord") is not None and not voice and self._bar.heads:
            return self._bar.heads[-1].line
        return Line(self._first_staff + staff, voice or "1")

    def _lyrics(self, note: Element) -> tuple[Lyric, ...]:
        found: dict[int, Lyric] = {}
        for lyric in note.findall("lyric"):
            texts = (each for each in lyric if each.tag in ("text", "elision"))
            pieces = [each.text or " " * (each.tag == "elision") for each in texts]
            text = " ".join("".join(pieces).split())
            number = re.search(r"(\d{1,2})\D*$", lyric.get("number", "")[-20:])
            line = max(int(number[1]) - 1, 0) if number else 0
            while line in found:
                line += 1
            refuse_over(MAX_VERSES, line + 1, "verses")
            syllabics = [each.text for each in lyric.findall("syllabic")]
            goes_on = syllabics[-1:] in (["begin"], ["middle"])
            if text:
                found[line] = Lyric(line, text, goes_on)
        return tuple(found.values())

    def _attributes(self, attributes: Element) -> None:
        if divisions := float(attributes.findtext("divisions") or 0):
            self._division = CROTCHET / divisions
        if (transpose := attributes.find("transpose")) is not None:
            chromatic = whole_number(transpose.findtext("chromatic"))
            self._semitones = chromatic + 12 * whole_number(transpose.findtext("octave-change"))
            fifths = 7 * chromatic - 12 * whole_number(transpose.findtext("diatonic"))
            self._fifths = fifths if abs(fifths) <= MAX_SHARPS else (fifths + 6) % 12 - 6
        if (fifths := attributes.findtext("key/fifths")) is not None:
            mode = Mode.named(attributes.findtext("key/mode", "").strip()) or Mode.MAJOR
            self._bar.key = Key.from_signature(whole_number(fifths) + self._fifths, mode)
        if (element := attributes.find("time")) is not None and (time := time_of(element)):
            self.time = time
            self._bar.time = None if self._time_above else time

    def _direction(self, direction: Element) -> None:
        if direction.get("id") == MORE_WORDS:
            return
        at = max(self._at + self._ticks(direction.findtext("offset")), 0)
        words = "".join(each.text or "" for each in direction.iter("words"))
        sound = next((each.attrib for each in direction.iter("sound")), {})
        sounded = [sign for name, sign in _SOUNDS.items() if sound.get(name, "no") != "no"]
        signs = signs_in(words) + sounded
        # Beside words such as "D.S. al", a sign is part of the sentence.
        if not signs:
            drawn = (name for name in ("segno", "coda") if direction.find(f".//{name}") is not None)
            signs = [_SOUNDS[name] for name in drawn]
        self._bar.signs += [(self._at, sign) for sign in signs]
        tempo = number_in(sound.get("tempo", "")) or _metronome(direction)
        tempo = tempo or tempo_in(words, beat_of(self.time))
        if tempo:
            self._bar.tempos.append((at, tempo))

    def _harmony(self, harmony: Element) -> None:
        at = max(self._at + self._ticks(harmony.findtext("offset")), 0)
        kind = harmony.find("kind")
        name = harmony.findtext("kind", "").strip()
        if kind is not None and name == "none":
            self._bar.chords.append((at, None))
            # This is also how a symbol is saved that the program could not make out.
            if not is_no_chord(shown := kind.get("text") or NO_CHORD):
                self._pass_over(shown)
            return
        if kind is None or not harmony.findtext("root/root-step"):
            return  # a Roman numeral, which is analysis
        text = _KINDS.get(name, kind.get("text", name))
        if name and name not in _KINDS and not text:
            self._pass_over(name)
        changes = [_degree(each) for each in harmony.findall("degree")[:12]]
        if "no3" in changes:  # with a second or a fourth in its place, it is suspended
            suspended = [{"add2": "sus2", "add4": "sus4"}.get(change, change) for change in changes]
            changes = [change for change in suspended if change != "no3" or suspended == changes]
        quality = quality_of(f"{text}({','.join(changes)})") if name in _KINDS else None
        quality = quality or quality_of(text)
        if quality is None:
            raise RipienoError(f"{quoted(text)} is an unknown kind of chord")
        root, bass = (self._chord_note(harmony, part) for part in ("root", "bass"))
        chord = Chord.spelt(root or 0, str(quality), (root or 0) if bass is None else bass)
        self._bar.chords.append((at, chord))

    def _pass_over(self, text: str) -> None:
        self.unknown_chord = self.unknown_chord or f"{self._place}: {quoted(text)} is an unknown kind of chord"

    def _chord_note(self, harmony: Element, part: str) -> int | None:
        letter = harmony.findtext(f"{part}/{part}-step", "").strip()
        if not letter:
            return None
        sharps = whole_number(harmony.findtext(f"{part}/{part}-alter"))
        return spelling_of(letter, sharps) + self._fifths

    def _barline(self, barline: Element) -> None:
        bar = self._bar
        on_left = barline.get("location") == "left"
        if (repeat := barline.find("repeat")) is not None:
            if repeat.get("direction") == "forward":
                bar.starts_repeat = True
            else:
                bar.times = max(min(whole_number(repeat.get("times")), MAX_BARS), 2)
        if (ending := barline.find("ending")) is not None:
            if ending.get("type") == "start":
                numbered = passes_in(ending.get("number", ""))
                bar.ending = max(numbered, passes_in(ending.text or ""), key=len) or frozenset({1})
            else:
                bar.stops_ending = True
        is_double = barline.findtext("bar-style") in ("light-light", "light-heavy")
        bar.double |= is_double and not on_left
        for name in ("segno", "coda"):
            if barline.find(name) is not None:
                bar.signs.append((0 if on_left else max(bar.length, 1), _SOUNDS[name]))


def _metronome(direction: Element) -> float | None:
    mark = next(direction.iter("metronome"), None)
    if mark is None or not (number := number_in(mark.findtext("per-minute", ""))):
        return None
    unit = dotted(mark.findtext("beat-unit", ""), len(mark.findall("beat-unit-dot")))
    return number * (unit or 1)


def _degree(degree: Element) -> str:
    """A change to a chord, as it would be typed."""
    number = whole_number(degree.findtext("degree-value"))
    alter = whole_number(degree.findtext("degree-alter"))
    if degree.findtext("degree-type") == "subtract":
        return f"no{number}" if number in (3, 5) else ""
    if number in (1, 3) or (number == 5 and not alter):
        return ""
    return f"add{'#' if alter > 0 else 'b' if alter < 0 else ''}{number}"
