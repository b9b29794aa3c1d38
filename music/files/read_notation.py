"""MusicXML and kern, through music21."""

import warnings
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import RipienoError
from ..key import Key, Mode, spelling_of
from ..metre import Metre
from ..score import TINY, Note
from .draft import Draft, Drafts, Part

MAX_UNPACKED = 64 << 20


def read_notation(path: Path) -> Drafts:
    from music21 import converter, stream

    kern = path.suffix.lower() in (".krn", ".kern")
    with warnings.catch_warnings(action="ignore"):
        if kern:
            parsed: Any = converter.parseData(path.read_text("utf-8-sig", "replace"), format="humdrum")
        else:
            parsed = _parse_musicxml(_unpack(path) if zipfile.is_zipfile(path) else path.read_bytes())
    return [partial(draft_of, s) for s in (parsed.scores if isinstance(parsed, stream.Opus) else [parsed])]


def _unpack(path: Path) -> bytes:
    from xml.etree.ElementTree import fromstring

    with zipfile.ZipFile(path) as archive:
        if sum(item.file_size for item in archive.infolist()) > MAX_UNPACKED:
            raise RipienoError(f"it unpacks to more than {MAX_UNPACKED >> 20} MB")
        root = fromstring(archive.read("META-INF/container.xml")).find(".//{*}rootfile")
        return archive.read("" if root is None else root.attrib["full-path"])


def _parse_musicxml(data: bytes) -> Any:
    from xml.etree.ElementTree import fromstring

    from music21.musicxml.xmlToM21 import MusicXMLImporter

    root = fromstring(data)  # from bytes, so that the XML parser reads the declared encoding
    if root.tag != "score-partwise":
        raise RipienoError("it is not part-wise MusicXML: export it again as MusicXML")
    return MusicXMLImporter().xmlRootToScore(root)


def _playing_order(part: Any) -> list[int]:
    """The bars as they are played. Repeat marks that do not pair up are played straight through."""
    from music21 import repeat

    straight = list(range(len(part.getElementsByClass("Measure"))))
    if not part.recurse().getElementsByClass(repeat.RepeatMark):
        return straight
    try:
        return list(repeat.Expander(part).measureMap())
    except repeat.ExpanderException:
        return straight


def draft_of(score: Any, *, repeats: bool = True) -> Draft:
    """Read a music21 score."""
    score.toSoundingPitch(inPlace=True)
    staves = [list(part.getElementsByClass("Measure")) for part in score.parts]
    if not staves or not staves[0]:
        raise RipienoError("it has no notes")
    order = _playing_order(score.parts[0]) if repeats else range(len(staves[0]))
    draft = Draft([], title=(score.metadata and score.metadata.bestTitle) or "", lead_in=0.0)
    starts, at = [], 0.0
    for index in order:
        bar = staves[0][index]
        if bar.timeSignature:
            draft.metres.append((at, Metre(bar.timeSignature.numerator, bar.timeSignature.denominator)))
        for mark in bar.getElementsByClass("MetronomeMark"):
            if tempo := mark.getQuarterBPM():
                draft.tempos.append((at + float(mark.offset), float(tempo)))
        starts.append(at)
        at += max(float(staff[index].duration.quarterLength) for staff in staves if index < len(staff))
    if draft.metres and len(starts) > 1:
        draft.lead_in = max(draft.metres[0][1].crotchets - starts[1], 0.0)
    if signature := score.parts[0].recurse().getElementsByClass("KeySignature").first():
        draft.signature = Key.from_signature(signature.sharps or 0, Mode(getattr(signature, "mode", "") == "minor"))
    for part, staff in zip(score.parts, staves):
        notes, fermatas = _notes([(at, staff[i]) for at, i in zip(starts, order) if i < len(staff)])
        draft.parts.append(Part(part.partName or "", notes))
        draft.phrase_ends = draft.phrase_ends or fermatas
    return draft


def _notes(bars: list[tuple[float, Any]]) -> tuple[list[Note], list[float]]:
    """A staff's notes with ties joined, and the ends of those under a fermata."""
    notes: list[Note] = []
    latest: dict[int, int] = {}
    paused: list[int] = []
    for at, bar in bars:
        flat = bar.flatten()
        for event in flat.notes:
            start, length = at + float(flat.elementOffset(event)), float(event.duration.quarterLength)
            if length == 0 or "Harmony" in event.classes:
                continue  # grace notes and chord symbols
            for member in getattr(event, "notes", [event]):
                if not hasattr(member, "pitch"):
                    continue  # percussion
                pitch = member.pitch
                before = notes[latest[pitch.midi]] if pitch.midi in latest else None
                if before and member.tie and member.tie.type != "start" and abs(before.end - start) < TINY:
                    notes[latest[pitch.midi]] = before._replace(duration=before.duration + length)
                else:
                    latest[pitch.midi] = len(notes)
                    notes.append(Note(pitch.midi, start, length, 80, spelling_of(pitch.step, int(pitch.alter))))
                if any("Fermata" in e.classes for e in event.expressions):
                    paused.append(latest[pitch.midi])
    return notes, sorted({notes[i].end for i in paused})
