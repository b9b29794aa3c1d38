"""Writing a score as ABC."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from statistics import median

from ..score import VOICES, Score
from ..theory.chords import NO_CHORD
from ..theory.key import Key, Mode, signature_of
from ..theory.metre import Metre
from .abc_fields import ACCIDENTALS
from .abc_text import escape, escape_syllable
from .fold import PageBar
from .page import JUMP_WORDS, Page
from .rhythm import Written, beams
from .sheet import Sign

_SIGNS = {sharps: sign for sign, sharps in ACCIDENTALS.items()}
_BARS_A_LINE = 4
_SYLLABLES_A_BAR = 4.5  # with more, a line has half as many bars
_LOWEST_IN_TREBLE = 53  # for the middle of a voice


def abc_bytes(score: Score) -> bytes:
    page = Page(score)
    lines = ["X:1", f"T:{escape(score.title)}"]
    lines += [f"C:{escape(line)}" for line in score.composer.splitlines()]
    lines += [f"M:{score.metre}", "L:1/8", _tempo(score.tempo, score.metre)]
    lines += [*_staves(score, page), _key(score.key)]
    for number, voice in enumerate(page.voices, 1):
        lines.append(f"V:{number}")
        lines += _voice(score, page, voice)
    lines += [f"W:{escape(line)}" for line in score.more_words.splitlines()]
    return "\n".join([*lines, ""]).encode()


def _staves(score: Score, page: Page) -> Iterator[str]:
    """With words, four voices share two staves, as in a hymn book, with the words between."""
    if len(page.voices) == len(VOICES):
        yield "%%score [(1 2) (3 4)]" if page.singers else "%%score [1 2 3 4]"
    for number, voice in enumerate(page.voices, 1):
        pitches = (note.pitch for note in score.voices[voice])
        low = voice in VOICES[2:] or median(pitches) < _LOWEST_IN_TREBLE
        yield f'V:{number} name="{voice.title()}"' + " clef=bass" * low


def _key(key: Key) -> str:
    # A bare G is often only a signature, so the mode is spelt out.
    return f"K:{key}" + "maj" * (key.mode is Mode.MAJOR)


def _tempo(tempo: float, metre: Metre) -> str:
    in_dotted_beats = metre.beat == 6 and (round(tempo, 2) / 1.5).is_integer()
    return f"Q:3/8={round(tempo / 1.5)}" if in_dotted_beats else f"Q:1/4={round(tempo)}"


def _voice(score: Score, page: Page, voice: str) -> Iterator[str]:
    on_top = voice == page.voices[0]
    heads = page.heads(voice, under_marks=on_top)
    played_bars = sum(len(bar.passes) for bar in page.bars)
    busy = len({word.start for word in score.words}) > _SYLLABLES_A_BAR * played_bars
    in_a_line = _BARS_A_LINE // (1 + busy)
    metre = score.metre
    key = score.key
    text = ""
    in_line = list[Written]()
    whole_bars = 0
    for bar, following, own in zip(page.bars, [*page.bars[1:], None], heads):
        text += "|:" * (bar.starts_repeat and not text)
        text += f"[{','.join(map(str, bar.ending))}" * bar.opens_ending
        text += f" [M:{bar.metre}]" * (bar.metre != metre)
        text += f" [{_key(bar.key)}]" * (str(bar.key) != str(key))
        metre = bar.metre
        key = bar.key
        text += _bar(bar, own, _marks(page, bar, own) if on_top else {})
        in_line += own
        whole_bars += (bar.end - bar.start) / Fraction(metre.bar, 4)
        is_full = whole_bars > in_a_line - 0.5
        ends_line = following is None or is_full or (following.starts_repeat and whole_bars > 1)
        ends_line &= not (following and following.opens_ending and whole_bars < in_a_line + 1.5)
        text += " " + _bar_line(bar, following, ends_line)
        if ends_line:
            yield text.strip()
            if voice in page.singers[:1]:
                yield from _words([head for head in in_line if head.letter])
            text = ""
            in_line = []
            whole_bars = 0


def _marks(page: Page, bar: PageBar, heads: Sequence[Written]) -> dict[Fraction, str]:
    """What stands over the top voice, by time."""
    marks = dict.fromkeys((head.start for head in heads), "")
    for at, tempo in page.tempos(bar):
        marks[at] += f"[{_tempo(tempo, bar.metre)}]"
    for at, chord in page.chords(bar):
        marks[at] += f'"{chord.name(bar.key) if chord else NO_CHORD}"'
    for sign in bar.signs:
        if sign is Sign.SEGNO:
            marks[heads[0].start] += "!segno!"
        else:
            marks[bar.end] = marks.get(bar.end, "") + f'"^{JUMP_WORDS[sign]}"'
    return marks


def _bar_line(bar: PageBar, following: PageBar | None, ends_line: bool) -> str:
    opens = following is not None and following.starts_repeat and not ends_line
    if bar.times:
        return ":" * (1 if bar.ending else bar.times - 1) + "|" + ":" * opens
    if opens:
        return "|:"
    if following is None:
        return "|]"
    return "||" if bar.closes_ending or Sign.FINE in bar.signs else "|"


def _bar(bar: PageBar, heads: Sequence[Written], marks: dict[Fraction, str]) -> str:
    signature = signature_of(bar.key.sharps)
    text = ""
    altered = set[str]()
    for head, joined in zip(heads, beams(heads, bar.bar_line, bar.metre)):
        name = "z"
        if head.letter:
            octave = head.octave
            letter = head.letter.lower() if octave > 4 else head.letter
            name = letter + "'" * (octave - 5) + "," * (4 - octave)
            # Programs differ on how far an accidental reaches, so after one every such letter says
            # its own.
            if head.sharps != signature[head.letter] or head.letter in altered:
                name = _SIGNS[head.sharps] + name
                altered.add(head.letter)
        field, bracket, symbols = marks.get(head.start, "").rpartition("]")
        text += " " * (not joined) + field + bracket + _tuplet(head) + "(" * head.opens_slur
        text += symbols + "!fermata!" * head.fermata + name + _length(head)
        text += "-" * head.tied_to + ")" * head.closes_slur
    return text + marks.get(bar.end, "")


def _length(head: Written) -> str:
    quavers = 2 * head.value
    return "" if quavers == 1 else str(quavers).removeprefix("1" * (quavers.numerator == 1))


def _tuplet(head: Written) -> str:
    if not head.ratio or not head.opens_tuplet:
        return ""
    count, normal = head.ratio
    is_triplet = (count, normal, head.opens_tuplet) == (3, 2, 3)
    return "(3" if is_triplet else f"({count}:{normal}:{head.opens_tuplet}"


def _words(notes: Sequence[Written]) -> Iterator[str]:
    """A line for each verse.

    Music with none gets an empty one, so that the next words do not go under it.
    """
    count = max((lyric.line + 1 for note in notes for lyric in note.lyrics), default=1)
    for line in range(count):
        text = ""
        in_word = False
        held = False
        for note in notes:
            lyric = next((each for each in note.lyrics if each.line == line), None)
            if lyric:
                text += " " * (not in_word) + escape_syllable(lyric.text) + "-" * lyric.hyphen
                in_word = lyric.hyphen
                held = True
            else:
                held &= note.melisma
                text += "-" if in_word else "_" if held else " *"
        yield "w:" + text.strip()
