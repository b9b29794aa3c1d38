"""Writing a score as MusicXML."""

import xml.etree.ElementTree as xml

from ..score import VOICES, Score
from .notation import DIVISIONS, Written, signature_of, written_bars

_TYPES = {192: "whole", 96: "half", 48: "quarter", 24: "eighth", 12: "16th", 6: "32nd", 3: "64th"}
_ACCIDENTALS = ("flat-flat", "flat", "natural", "sharp", "double-sharp")
_CLEFS = {"soprano": ("G", 2, 0), "alto": ("G", 2, 0), "tenor": ("G", 2, -1), "bass": ("F", 4, 0)}


def _add(parent: xml.Element, tag: str, text: object = None, **attributes: str) -> xml.Element:
    child = xml.SubElement(parent, tag, attributes)
    child.text = None if text is None else str(text)
    return child


def _group(parent: xml.Element, tag: str, children: dict[str, object]) -> None:
    group = _add(parent, tag)
    for name, text in children.items():
        _add(group, name, text)


def _note(measure: xml.Element, w: Written, beam: str | None, accidental: bool) -> None:
    note = _add(measure, "note")
    if w.letter:
        _group(note, "pitch", {"step": w.letter, "alter": w.sharps, "octave": w.octave})
    else:
        _add(note, "rest")
    _add(note, "duration", w.length)
    ties = ["stop"] * w.tied_from + ["start"] * w.tied_to
    for tie in ties:
        _add(note, "tie", type=tie)
    _add(note, "type", _TYPES[w.plain])
    if w.dots:
        _add(note, "dot")
    if accidental:
        _add(note, "accidental", _ACCIDENTALS[w.sharps + 2])
    if w.triplet:
        _group(note, "time-modification", {"actual-notes": 3, "normal-notes": 2})
    if beam:
        _add(note, "beam", beam, number="1")
    if ties or w.fermata:
        notations = _add(note, "notations")
        for tie in ties:
            _add(notations, "tied", type=tie)
        if w.fermata:
            _add(notations, "fermata")


def _beams(bar: list[Written], place: int, beat: int) -> list[str | None]:
    """Join the short notes within each beat."""
    groups: list[int | None] = [None]
    for w in bar:
        groups.append(place // beat if w.letter and w.plain < DIVISIONS else None)
        place += w.length
    kinds = {(False, True): "begin", (True, True): "continue", (True, False): "end"}
    around = zip(groups, groups[1:], [*groups[2:], None])
    return [None if own is None else kinds.get((before == own, after == own)) for before, own, after in around]


def musicxml_bytes(score: Score) -> bytes:
    root = xml.Element("score-partwise", version="4.0")
    _add(root, "movement-title", "".join(filter(str.isprintable, score.title)))
    listing, signature = _add(root, "part-list"), signature_of(score.key)
    for order, voice in enumerate(v for v in VOICES if v in score.voices):
        _add(_add(listing, "score-part", id=voice), "part-name", voice.title())
        part, stated = _add(root, "part", id=voice), None
        upbeat = 0 < score.start < score.metre.crotchets
        for number, (metre, bar) in enumerate(written_bars(score, voice), 0 if upbeat else 1):
            measure = _add(part, "measure", number=str(number), implicit="no" if number else "yes")
            if metre != stated:
                attributes = _add(measure, "attributes")
                if stated is None:
                    _add(attributes, "divisions", DIVISIONS)
                    mode = "minor" if score.key.minor else "major"
                    _group(attributes, "key", {"fifths": score.key.sharps, "mode": mode})
                _group(attributes, "time", {"beats": metre.count, "beat-type": metre.unit})
                if stated is None:
                    _group(attributes, "clef", dict(zip(("sign", "line", "clef-octave-change"), _CLEFS[voice])))
                if stated is None and order == 0:
                    direction = _add(measure, "direction", placement="above")
                    mark = {"beat-unit": "quarter", "per-minute": round(score.tempo)}
                    _group(_add(direction, "direction-type"), "metronome", mark)
                    _add(direction, "sound", tempo=str(round(score.tempo)))
                stated = metre
            place = 0 if number else round(score.start * DIVISIONS)
            altered: dict[tuple[str, int], int] = {}
            for w, beam in zip(bar, _beams(bar, place, metre.beat * DIVISIONS // 4)):
                shown = not w.tied_from and w.sharps != altered.get((w.letter, w.octave), signature.get(w.letter, 0))
                if shown:
                    altered[w.letter, w.octave] = w.sharps
                _note(measure, w, beam, shown)
        if len(part):
            _group(part[-1], "barline", {"bar-style": "light-heavy"})
    xml.indent(root)
    return xml.tostring(root, "utf-8", xml_declaration=True)
