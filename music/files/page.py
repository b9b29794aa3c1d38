"""All that goes on the page, bar by bar, for MusicXML and ABC alike."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby, pairwise

from ...support.errors import RipienoError
from ..score import VOICES, Score, Syllable
from ..theory.chords import Chord
from .fold import Folder, PageBar, marks_within
from .rhythm import Written, written
from .sheet import Lyric, Sign
from .spans import spans_of, writable

JUMP_WORDS = {Sign.FINE: "Fine", Sign.DA_CAPO: "D.C. al Fine", Sign.DAL_SEGNO: "D.S. al Fine"}
_LONGEST_MELISMA = 12  # notes; after more, the words have simply stopped


class Page:
    def __init__(self, score: Score) -> None:
        self._spans = {voice: spans_of(score, voice) for voice in VOICES if score.voices.get(voice)}
        if not any(self._spans.values()):
            raise RipienoError("there are no notes to write")
        self.voices = list(self._spans)
        # A played file has a tempo for every note, which nobody wants to read.
        marked = len(score.tempo_changes) <= max(sum(1 for _ in score.bars()) / 2, 4)
        self._tempos = [(writable(at), tempo) for at, tempo in score.tempo_changes if marked]
        named = [(at, c) for at, c in score.chords if not c or c.quality is not None]
        self._chords = [(writable(at), chord) for at, chord in named]
        self._words = [(writable(word.start), word) for word in sorted(score.words)]
        self.bars = Folder(score, self._spans, self._tempos).bars()
        self._lyrics = list(self._lyrics_by_bar())
        word_lines = (each.line for bar in self._lyrics for at in bar for each in bar[at])
        self.lines_of_words = max(word_lines, default=-1) + 1
        syllables = {at for at, _ in self._words}
        starts = {voice: {span.start for span in spans} for voice, spans in self._spans.items()}
        sung = {voice: len(syllables & times) for voice, times in starts.items()}
        # The voices that have a note for as many syllables as any has.
        most = max(sung.values(), default=0)
        self.singers = [voice for voice, count in sung.items() if syllables and count == most]

    def chords(self, bar: PageBar) -> Sequence[tuple[Fraction, Chord | None]]:
        return marks_within(self._chords, bar.start, bar.end)

    def tempos(self, bar: PageBar) -> Sequence[tuple[Fraction, float]]:
        return marks_within(self._tempos, bar.start, bar.end)

    def heads(self, voice: str, *, under_marks: bool = False) -> list[list[Written]]:
        """A voice's note heads in each bar.

        With `under_marks`, every chord symbol and tempo has a head to stand on.
        """
        sings = voice in self.singers
        bars = []
        for bar, lyrics in zip(self.bars, self._lyrics):
            edges = [bar.start, bar.end, *(lyrics if sings else ())]
            if under_marks:
                edges += [at for at, _ in (*self.chords(bar), *self.tempos(bar))]
            bars.append(written(self._spans[voice], edges, bar.bar_line, bar.metre))
            for head in bars[-1]:
                head.lyrics = lyrics.get(head.start, ()) if sings and head.letter else ()
        for _, run in groupby(zip(self._strains(), bars), key=lambda pair: pair[0]):
            _mark_melismas([head for _, heads in run for head in heads])
        return bars

    def _strains(self) -> Iterator[int]:
        """A number for each bar, which changes at repeat signs and endings."""
        number = 0
        yield number
        for before, bar in pairwise(self.bars):
            number += bool(before.times or bar.starts_repeat or bar.opens_ending)
            yield number

    def _lyrics_by_bar(self) -> Iterator[dict[Fraction, tuple[Lyric, ...]]]:
        """Under a repeat, the lines take the passes in turn. A refrain is written once."""
        sung = [[self._words_of_pass(bar, start) for start in bar.passes] for bar in self.bars]

        def is_refrain(passes: list[list[Syllable]]) -> bool:
            always_same = all(words == passes[0] for words in passes)
            return always_same and all(word.verse == 1 for word in passes[0])

        strains = zip(self._strains(), sung)
        kinds = [(strain, len(passes), is_refrain(passes)) for strain, passes in strains]
        for (_, count, same), run in groupby(zip(kinds, self.bars, sung), key=lambda each: each[0]):
            bars = [(bar, passes) for _, bar, passes in run]
            once = same and sum(bool(passes[0]) for _, passes in bars) > 1
            for bar, passes in bars:
                lyrics: dict[Fraction, tuple[Lyric, ...]] = {}
                for turn, words in enumerate(passes[:1] if once else passes):
                    for word in words:
                        at = bar.start + writable(word.start)
                        lyric = Lyric((word.verse - 1) * count + turn, word.text, word.hyphen)
                        lyrics[at] = tuple(sorted((*lyrics.get(at, ()), lyric)))
                yield lyrics

    def _words_of_pass(self, bar: PageBar, start: Fraction) -> list[Syllable]:
        """With their times from the start of the bar."""
        found = marks_within(self._words, start, start + bar.end - bar.start)
        return [word._replace(start=float(at - start)) for at, word in found]


def _mark_melismas(heads: list[Written]) -> None:
    """A slur shows a singer which notes share a syllable."""
    for index, head in enumerate(heads):
        if not head.lyrics:
            continue
        held = []
        for following in heads[index + 1 : index + 2 + _LONGEST_MELISMA]:
            if following.lyrics or not following.letter:
                break
            held.append(following)
        if len(held) > _LONGEST_MELISMA:
            continue
        for each in held:
            each.melisma = True
        if any(not each.tied_from for each in held):
            head.opens_slur = held[-1].closes_slur = True
