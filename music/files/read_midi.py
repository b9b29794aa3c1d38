"""Standard MIDI files, through symusic."""

from pathlib import Path
from typing import Any

from ..errors import RipienoError
from ..key import Key, Mode
from ..metre import Metre
from ..score import VOICES, Note
from .draft import Draft, Drafts, Part

PHRASE_MARK = "phrase"


def parse_midi(data: bytes) -> Any:
    import symusic

    if data[:4] == b"RIFF" and data[8:12] == b"RMID":
        data = data[20:]
    if data[:4] != b"MThd":
        raise RipienoError("it is not a MIDI file: it has no MThd header")
    if data[12:13] >= b"\x80":
        raise RipienoError("it is timed in SMPTE frames, so it has no beats: export it with bars and beats")
    try:
        return symusic.Score.from_midi(data, sanitize_data=True)
    except (RuntimeError, ValueError) as error:
        raise RipienoError(f"the MIDI data is damaged ({error}): open it in a sequencer and save it") from error


def draft_of(midi: Any) -> Draft:
    ticks = midi.ticks_per_quarter
    if ticks <= 0:
        raise RipienoError("the MIDI header gives no ticks to a beat")
    parts = [
        Part(t.name, [Note(n.pitch, n.time / ticks, n.duration / ticks, n.velocity) for n in t.notes])
        for t in midi.tracks
        if not t.is_drum
    ]
    draft = Draft(parts)
    draft.metres = [(m.time / ticks, Metre(m.numerator, m.denominator)) for m in midi.time_signatures]
    draft.tempos = [(t.time / ticks, t.qpm) for t in midi.tempos if t.mspq > 0] or [(0.0, 120.0)]
    draft.phrase_ends = [m.time / ticks for m in midi.markers if m.text == PHRASE_MARK]
    if midi.key_signatures:
        draft.signature = Key.from_signature(midi.key_signatures[0].key, Mode(midi.key_signatures[0].tonality == 1))
    if draft.metres and draft.phrase_ends and all(part.name in VOICES for part in parts):
        draft.lead_in = 0.0  # one of ours, where tick 0 is a bar line
    return draft


def read_midi(path: Path) -> Drafts:
    return [lambda: draft_of(parse_midi(path.read_bytes()))]
