"""Standard MIDI files, through symusic."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...support.errors import RipienoError
from ..score import TINY, VOICES, Note, Syllable
from ..theory.key import Key, Mode
from ..theory.metre import Metre
from .draft import Draft, Drafts, Part
from .limits import MAX_NOTES, MAX_PARTS, refuse_over

PHRASE_MARK = "phrase"
_MAX_SOUNDS = 50_000
_BLIP = 0.03  # seconds; a guitar converter's false notes are shorter


class _Channel(NamedTuple):
    """What one track plays on one channel with one sound."""

    name: str
    program: int
    notes: list[Note]
    words: list[Syllable]


def read_midi(path: Path) -> Drafts:
    return [lambda: _draft(_parse(path.read_bytes()))]


def _parse(data: bytes) -> Any:
    import symusic

    if data[:4] == b"RIFF" and data[8:12] == b"RMID":
        data = data[20:]
    if data[:4] != b"MThd":
        raise RipienoError("it is not a MIDI file: it has no MThd header")
    if data[12:13] >= b"\x80":
        raise RipienoError("it is timed in SMPTE frames, so it has no beats: export it with bars and beats")
    refuse_over(MAX_PARTS, int.from_bytes(data[10:12]), "tracks")
    # The parser takes kilobytes for each sound that a track uses. These bytes are at least the
    # program changes.
    program_changes = len(data) - len(data.translate(None, bytes(range(0xC0, 0xD0))))
    refuse_over(_MAX_SOUNDS, program_changes, "changes of sound")
    try:
        return symusic.Score.from_midi(data, sanitize_data=True)
    except (RuntimeError, ValueError) as error:
        raise RipienoError(f"the MIDI data is damaged ({error}): open it in a sequencer and save it") from error


def _draft(midi: Any) -> Draft:
    ticks = midi.ticks_per_quarter
    if ticks <= 0:
        raise RipienoError("the MIDI header gives no ticks to a beat")
    tracks = [track for track in midi.tracks if not track.is_drum]
    lyrics = [track.lyrics for track in tracks]
    marks = (midi.tempos, midi.time_signatures, midi.key_signatures, midi.markers, *lyrics)
    refuse_over(MAX_NOTES, sum(len(track.notes) for track in tracks), "notes")
    refuse_over(MAX_NOTES, sum(map(len, marks)), "tempo marks, signatures, markers and syllables")
    refuse_over(MAX_PARTS, len(tracks), "parts")
    draft = Draft([])
    draft.tempos = [(t.time / ticks, t.qpm) for t in midi.tempos if t.mspq > 0] or [(0.0, 120.0)]
    draft.phrase_ends = [m.time / ticks for m in midi.markers if m.text == PHRASE_MARK]
    draft.keys = [(k.time / ticks, Key.from_signature(k.key, Mode(k.tonality == 1))) for k in midi.key_signatures]
    channels = [_channel(track, ticks) for track in tracks]
    times = {m.time / ticks: (m.numerator, m.denominator) for m in midi.time_signatures}
    # In one of ours, tick 0 is a bar line and every note is meant.
    named_as_ours = all(channel.name in VOICES for channel in channels)
    draft.barred = bool(times and draft.phrase_ends) and named_as_ours
    # A score that was given no key and no phrases is written in C, which then says nothing.
    is_bare = len(draft.phrase_ends) == 1 and [key for _, key in draft.keys] == [Key()]
    draft.keys_named = draft.barred and not is_bare
    if not draft.barred:
        channels = _without_blips(channels, draft)
    draft.parts = _parts(channels)
    draft.metres = [(at, metre) for at, time in times.items() if (metre := Metre.playable(*time))]
    if not draft.barred and len(times) > 1:
        _take_upbeat(draft, list(times.items()))
    return draft


def _channel(track: Any, ticks: int) -> _Channel:
    sounding = (n for n in track.notes if n.duration > 0)
    notes = [Note(n.pitch, n.time / ticks, n.duration / ticks, n.velocity) for n in sounding]
    sung = [(each.time / ticks, each.text) for each in track.lyrics if each.text.strip(" \r\n/\\-")]
    # Some programs end a word with a space, and others mark a syllable that is not its last with a
    # hyphen.
    spaced = any(text[-1] == " " or text[0] == " " for _, text in sung)
    words = []
    for (at, text), (_, following) in zip(sung, [*sung[1:], (0, " ")]):
        no_space = spaced and not text[-1].isspace() and following[0] not in " \r\n/\\"
        goes_on = text.endswith("-") or no_space
        words.append(Syllable(at, text.strip(" \r\n/\\-"), hyphen=goes_on))
    return _Channel(track.name, track.program, notes, words)


def _take_upbeat(draft: Draft, times: list[tuple[float, tuple[int, int]]]) -> None:
    """Notation programs export an upbeat as a short bar with a signature of its own."""
    (_, (count, unit)), (second, time) = times[:2]
    metre = Metre.playable(*time)
    if metre and unit and second - TINY <= 4 * count / unit < metre.crotchets:
        draft.metres = [(at, each) for at, each in draft.metres if at >= second]
        draft.move(metre.crotchets - second)
        draft.metres[0] = (0.0, metre)
        draft.barred = True


def _without_blips(channels: list[_Channel], draft: Draft) -> list[_Channel]:
    """A blip is very short, both in itself and beside the other notes, and is no written value."""
    notes = [note for channel in channels for note in channel.notes]
    if not notes:
        return channels
    times = np.array([(note.start, note.end) for note in notes])
    seconds = np.diff(draft.seconds(times))[:, 0]
    lengths = np.diff(times)[:, 0]
    written = np.abs(lengths * 16 - np.round(lengths * 16)) < TINY
    written |= np.abs(lengths * 12 - 1) < TINY
    # It leads into another note.
    written &= np.isin(np.round(times[:, 1], 4), np.round(times[:, 0], 4))
    kept = iter((written | (seconds >= min(_BLIP, np.percentile(seconds, 75) / 3))).tolist())
    return [each._replace(notes=[note for note in each.notes if next(kept)]) for each in channels]


def _is_one_line(channels: Sequence[_Channel]) -> bool:
    """Whether they take turns, give or take some legato."""
    notes = sorted((note for each in channels for note in each.notes), key=lambda note: note.start)
    pairs = zip(notes, notes[1:])
    clashes = sum(b.start - a.start < min(a.duration, b.duration) / 2 for a, b in pairs)
    return clashes <= len(notes) / 20


def _parts(channels: list[_Channel]) -> list[Part]:
    """Guitar converters and MPE keyboards spread one part over several channels."""
    by_name: dict[str, list[_Channel]] = defaultdict(list)
    for channel in channels:
        by_name[channel.name].append(channel)
    groups: list[list[_Channel]] = []
    for named in by_name.values():
        by_sound: dict[int, list[_Channel]] = defaultdict(list)
        for channel in named:
            by_sound[channel.program].append(channel)
        for alike in [named] if len(named) == 1 or _is_one_line(named) else by_sound.values():
            groups += _spread_parts(alike)
    place = {id(channel): n for n, channel in enumerate(channels)}
    groups.sort(key=lambda group: place[id(group[0])])
    parts = [
        Part(
            group[0].name,
            [n for each in group for n in each.notes],
            staff,
            [w for each in group for w in each.words],
            max(group, key=lambda each: len(each.notes)).program + 1,
        )
        for staff, group in enumerate(groups)
    ]
    # A karaoke file has its words on a track of their own.
    if words := next((part.words for part in parts if part.words and not part.notes), None):
        sung = {word.start for word in words}

        def fit(part: Part) -> float:
            return len(sung & {note.start for note in part.notes}) / (len(sung) + len(part.notes))

        max(parts, key=fit).words = words
    return parts


def _spread_parts(channels: list[_Channel]) -> list[list[_Channel]]:
    """Of channels that have one name and sound, those that are mostly silent may be one part."""
    if len(channels) == 1 or _is_one_line(channels):
        return [channels]
    times = [sum(note.duration for note in channel.notes) for channel in channels]
    span = max(note.end for channel in channels for note in channel.notes)
    full = [[channel] for channel, time in zip(channels, times) if time > span / 2]
    sparse = [channel for channel, time in zip(channels, times) if time <= span / 2]
    if sparse and (len(sparse) > len(VOICES) or _is_one_line(sparse)):
        return [sparse, *full]
    return [[channel] for channel in channels]
