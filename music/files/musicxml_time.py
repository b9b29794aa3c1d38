"""Lengths and time signatures in MusicXML."""

from collections.abc import Iterator
from itertools import groupby
from xml.etree.ElementTree import Element

NOTE_TYPES = ("long", "breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th", "256th")
_CROTCHETS = {name: 16 / 2**n for n, name in enumerate(NOTE_TYPES)}


def whole_number(text: str | None) -> int:
    return round(float(text)) if text and text.strip() else 0


def dotted(note_type: str, dots: int) -> float:
    """In crotchets; 0 if there is no such type."""
    return _CROTCHETS.get(note_type, 0) * (2 - 0.5**dots)


def looks(note: Element) -> float:
    """The crotchets that a note's shape and tuplet show."""
    length = dotted(note.findtext("type", ""), len(note.findall("dot")))
    if (ratio := note.find("time-modification")) is None:
        return length
    actual = whole_number(ratio.findtext("actual-notes")) or 1
    return length * whole_number(ratio.findtext("normal-notes")) / actual


def time_of(time: Element) -> tuple[int, int] | None:
    """From 6/8, 3+2/8, or 2/4 and 3/8 together."""
    terms = [(beats.text or "").split("+") for beats in time.findall("beats")]
    counts = [sum(map(whole_number, each)) for each in terms]
    units = [whole_number(unit.text) for unit in time.findall("beat-type")]
    if not counts or not units or min(counts + units) <= 0:
        return None
    return sum(count * max(units) // unit for count, unit in zip(counts, units)), max(units)


def _in_force(part: Element) -> Iterator[tuple[Element, float, float]]:
    """Each measure, with its divisions and the crotchets of its time signature."""
    divisions = 1.0
    crotchets = 0.0
    for measure in part.findall("measure"):
        for attributes in measure.findall("attributes"):
            divisions = float(attributes.findtext("divisions") or 0) or divisions
            if (element := attributes.find("time")) is not None and (time := time_of(element)):
                crotchets = 4 * time[0] / time[1]
        yield measure, divisions, crotchets


def align_metres(parts: list[Element]) -> None:
    """Where parts share bars but not a metre, put every duration in the top part's terms.

    Programs save 4/4 over 12/8 in a mixture of the two, so only the notes' shapes can be trusted.
    """
    for bars in zip(*map(_in_force, parts)):
        wholes = [crotchets for _, _, crotchets in bars if crotchets]
        if len(set(wholes)) < 2:
            continue
        for measure, divisions, own in bars:
            timed = [element for element in measure if element.find("duration") is not None]
            for is_backup, group in groupby(timed, key=lambda element: element.tag == "backup"):
                run = list(group)
                lengths = [looks(n) or float(n.findtext("duration") or 0) / divisions for n in run]
                total = sum(length for n, length in zip(run, lengths) if n.find("chord") is None)
                fitting = (whole for whole in wholes if abs(whole - total) < 0.01)
                filled = next(fitting, max(own or wholes[0], total))
                for element, length in zip(run, lengths):
                    crotchets = max(wholes) if is_backup else length * wholes[0] / filled
                    for duration in element.findall("duration"):
                        duration.text = str(crotchets * divisions)
