"""Reads every score in the data, and compares notes, bar lines, chords and words with an independent reader.

It needs Node.js and npm, for abcjs. `--show N` prints N disagreements of each kind.
"""

import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor

from common import arguments, table
from other_readers import Reading, abc_tunes, by_abcjs, by_music21, letters, place

from ripieno.music import RipienoError
from ripieno.music.files.barring import lay_out, written_metres
from ripieno.music.files.order import playing_order
from ripieno.music.files.read_abc import abc_sheets
from ripieno.music.files.read_musicxml import musicxml_sheet
from ripieno.music.files.settle import settle
from ripieno.music.files.sheet import CROTCHET
from ripieno.music.files.unfold import unfold
from ripieno.music.theory.key import letter_and_sharps

FOLDERS = ("lieder", "lead-sheets/train", "lead-sheets/songs", "lead-sheets/folk", "more-hymns", "scores")
KINDS = ("notes", "bars", "chords", "chord names", "words", "order", "bar lines", "melody")


def as_written(sheet, in_steps):
    found = Reading(bars=[place(bar.length / CROTCHET) for bar in sheet.bars])
    for index, bar in enumerate(sheet.bars):
        for head in bar.heads:
            at = place(head.at / CROTCHET)
            letter, sharps = letter_and_sharps(head.spelling)
            step = "CDEFGAB".index(letter) + 7 * ((head.pitch - sharps) // 12 - 5)
            found.notes.add((index, at, step if in_steps else head.pitch, place(head.length / CROTCHET)))
            found.words |= {(index, at, lyric.line, letters(lyric.text)) for lyric in head.lyrics}
        for at, chord in dict(reversed(bar.chords)).items():
            tones = frozenset(n for n in range(12) if chord and chord.mask >> n & 1)
            found.chords.add((index, place(at / CROTCHET), chord and chord.root, chord and chord.bass, tones))
    return found


def differences(ours, theirs):
    """What only one of them has."""
    only = [sorted(a - b, key=str)[:4] for a, b in ((ours, theirs), (theirs, ours))]
    return f"{len(ours ^ theirs)} of {len(ours)}; ours {only[0]}, theirs {only[1]}" if ours != theirs else None


def first_difference(ours, theirs):
    if theirs is None:
        return "the other reader gives up"
    at = next((n for n, pair in enumerate(zip([*ours, None], [*theirs, None])) if pair[0] != pair[1]), None)
    return at is not None and f"from {at}: ours {ours[at:][:6]} ({len(ours)}), theirs {theirs[at:][:6]} ({len(theirs)})"


def off_the_bar_lines(score, sheet, theirs):
    """Bars that the other reader finds whole, but that do not start on one of the score's bar lines when played."""
    metres = written_metres(sheet.bars)
    placed, _ = lay_out(sheet.bars, playing_order(sheet), metres)
    lines = {place(start) for start, _, _ in score.bars()}
    lengths = theirs.bars if len(theirs.bars) == len(metres) else [bar.length / CROTCHET for bar in sheet.bars]
    whole = [each for each in placed if lengths[each.index] == metres[each.index].crotchets]
    starts = [(each.index, place(each.start / CROTCHET)) for each in whole]
    off = [index for index, start in starts if start not in lines and start < score.end - 0.01]
    return off and f"{len(off)} of {len(whole)}: {off[:6]}"


def wrong_melody(score, theirs):
    """The melody should have a note for nearly every syllable of the first line."""
    sung = Counter(text for _, _, line, text in theirs.words if line == 0 and text)
    starts = {note.start for note in score.melody}
    kept = {letters(word.text) for word in score.words if word.start in starts}
    lost = [text for text in sung if text not in kept]
    return len(lost) > len(sung) / 10 and f"{len(lost)} of {len(sung)} syllables have no note: {lost[:5]}"


def compare(read_sheet, theirs):
    """The disagreements by kind, and the time that reading took."""
    began = time.perf_counter()
    sheet = read_sheet()
    draft = unfold(sheet)
    score = settle(draft)
    seconds = time.perf_counter() - began
    is_abc = theirs.played is not None
    ours = as_written(read_sheet(), is_abc)
    if is_abc:
        played = [note.pitch for part in draft.parts for note in sorted(part.notes, key=lambda n: (n.start, n.pitch))]
        order = first_difference(played, [pitch for voice in theirs.played for pitch in voice])
    else:
        order = first_difference(playing_order(read_sheet()), theirs.order)
    found = {
        "notes": differences(ours.notes, theirs.notes),
        "bars": first_difference(ours.bars, theirs.bars),
        "chords": differences(ours.chords, theirs.chords),
        "chord names": differences(*({(bar, *chord) for bar, _, *chord in each.chords} for each in (ours, theirs))),
        "words": differences(*({word for word in each.words if word[3]} for each in (ours, theirs))),
        "order": order,
        "bar lines": off_the_bar_lines(score, sheet, theirs),
        "melody": wrong_melody(score, theirs),
    }
    return {kind: text for kind, text in found.items() if text}, seconds


def pieces(folder):
    """Each piece's name, a function that reads its sheet, and the other reader's reading."""
    for path in sorted(folder.glob("*.abc")):
        yield from ((f"{path.name} {n}", sheet, None) for n, sheet in enumerate(abc_sheets(path), 1))
    for path in sorted([*folder.glob("*xml"), *folder.glob("*.mxl")]):
        yield path.name, lambda path=path: musicxml_sheet(path), path


def other_readings(folder):
    tunes = [tune for path in sorted(folder.glob("*.abc")) for tune in abc_tunes(path)]
    with ProcessPoolExecutor() as pool:
        return [*(by_abcjs(tunes) if tunes else ()), *pool.map(by_music21, [p for _, _, p in pieces(folder) if p])]


def main():
    args = arguments(__doc__, show=0)
    rows, said = [], defaultdict(list)
    for folder in FOLDERS if args.data else ():
        counts, times = Counter(), [0.0, 0.0]
        for (name, sheet, _), theirs in zip(
            pieces(args.data / folder), other_readings(args.data / folder), strict=True
        ):
            counts["pieces"] += 1
            try:
                found, seconds = compare(sheet, theirs)
            except RipienoError as error:
                found, seconds = {"refused": str(error)}, 0
            counts.update(found.keys())
            times = [times[0] + seconds, times[1] + theirs.seconds]
            for kind, text in found.items():
                said[kind].append(f"{folder}/{name}: {text}")
        rows.append([f"`{folder}`", *(counts[kind] for kind in ("pieces", "refused", *KINDS)), times[1] / times[0]])
    table(["Folder", "Pieces", "Refused", *map(str.capitalize, KINDS), "Times as fast"], rows)
    for kind, lines in said.items():
        for line in lines if kind == "refused" else lines[: args.show]:
            print(f"{kind}: {line}")


if __name__ == "__main__":
    main()
