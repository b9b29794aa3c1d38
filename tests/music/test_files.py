import struct
import zipfile
from dataclasses import replace

import mido
import music21
import numpy as np
import pytest
from pages import saved, timing
from rigs import TUNE, tune

from ripieno.music import VOICES, Key, Metre, Note, RipienoError, load_corpus, read, read_all, write
from ripieno.music.files.read import read_many

SCALE = [60, 62, 64, 65, 67, 65, 64, 62, 60]


def chunk(kind, data):
    return kind + struct.pack(">I", len(data)) + data


def midi(before=b"", off=0x80, tracks=1, division=96, between=b"", after=b"", lead=b""):
    notes = b"".join(
        bytes([0, 0x90, p, 80]) + (lead if p == 64 else b"") + bytes([96 - 40 * bool(lead and p == 64), off, p, 0])
        for p in SCALE
    )
    header = chunk(b"MThd", struct.pack(">HHH", 1, tracks, division))
    return header + between + chunk(b"MTrk", before + notes + b"\0\xff\x2f\0") + after


ODD = {
    "clean": midi(),
    "controller over 127": midi(b"\0\xb0\x07\xff"),
    "key signature mode 255": midi(b"\0\xff\x59\x02\0\xff"),
    "a track too many declared": midi(tracks=2),
    "release as velocity 0": midi(off=0x90),
    "riff": b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + midi(),
    "trailing padding": midi(after=bytes(37)),
    "unknown chunk": midi(between=chunk(b"XFIH", b"abcd")),
    "unknown meta event with a delay": midi(lead=b"\x28\xff\x60\x01\0"),
    "utf-8 track name": midi(b"\0\xff\x03\x06" + "旋律".encode()),
    "latin-1 track name": midi(b"\0\xff\x03\x05Fl\xf6te"),
    "drums": midi(tracks=2, after=chunk(b"MTrk", b"\0\x99\x24\x64\x30\x89\x24\0\0\xff\x2f\0")),
}


@pytest.mark.parametrize("name", ODD)
def test_midi_as_programs_save_it(tmp_path, name):
    score = read(saved(tmp_path, "a.mid", ODD[name]))
    assert list(score.voices) == ["soprano"] and timing(score.melody) == [(p, n, 1) for n, p in enumerate(SCALE)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mid", midi(division=0xE728), "SMPTE.*export"),
        ("a.mid", midi()[:30], "damaged|no pitched"),
        ("a.mid", b"", "empty"),
        ("a.mid", b"%PDF-1.4", "not a MIDI file"),
        ("a.pdf", b"%PDF-1.4", "not MIDI, MusicXML"),
        ("._a.mid", bytes(80), "resource fork"),
        ("a.xml", b"<score-partwise><part", "damaged"),
        ("a.xml", b"<html/>", "not part-wise"),
        ("a.abc", b"just words", "no ABC tune"),
        ("a.abc", b"X:1\nK:C\nCD ^^^? EF|", "cannot be read"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, name, content, cause):
    with pytest.raises(RipienoError, match=f"{name}.*({cause})"):
        read(saved(tmp_path, name, content))


def test_a_folder_skips_and_lists_what_it_cannot_read(tmp_path):
    for name, content in {"song.mid": midi(), "._song.mid": bytes(9), "notes.pdf": b"%PDF", "cut.mid": b"MThd"}.items():
        saved(tmp_path, name, content)
    saved(tmp_path, "book.abc", "X:1\nK:C\nC ^^^? D|\n\nX:2\nK:C\nCDEF|")
    scores, skipped = read_many([tmp_path])
    assert len(scores) == 2 and len(skipped) == 4 and "book.abc, piece 1" in skipped[1]


def xml_note(step, length, before="", after=""):
    duration = f"<duration>{length}</duration>" * bool(length)
    return f"<note>{before}<pitch><step>{step}</step><octave>5</octave></pitch>{duration}{after}</note>"


TRIPLET = """<type>eighth</type>
<time-modification><actual-notes>3</actual-notes><normal-notes>2</normal-notes></time-modification>"""
CLARINET = f"""<?xml version="1.0" encoding="UTF-16"?>
<score-partwise><part-list><score-part id="a"><part-name>Klarinette in B♭</part-name></score-part></part-list>
<part id="a"><measure number="0" implicit="yes">
<attributes><divisions>3</divisions><time><beats>3</beats><beat-type>4</beat-type></time>
<transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose></attributes>{xml_note("D", 3)}</measure>
<measure number="1"><barline location="left"><repeat direction="forward"/></barline>
{xml_note("A", 0, "<grace/>")}{xml_note("G", 6)}{"".join(xml_note(step, 1, after=TRIPLET) for step in "EDE")}
<barline location="right"><repeat direction="backward"/></barline></measure>
<measure number="2">{xml_note("D", 6)}</measure></part></score-partwise>"""


def test_mxl_in_utf16_with_transposition_upbeat_repeat_tuplet_and_grace_note(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.mxl", "w") as archive:
        archive.writestr(
            "META-INF/container.xml", '<container><rootfiles><rootfile full-path="s.xml"/></rootfiles></container>'
        )
        archive.writestr("s.xml", CLARINET.encode("utf-16"))
    score = read(tmp_path / "a.mxl", part="klarinette")
    bars = [
        (p, round(at + bar, 3), d)
        for bar in (3, 6)
        for p, at, d in ((77, 0, 2), (74, 2, 0.333), (72, 7 / 3, 0.333), (74, 8 / 3, 0.333))
    ]
    assert timing(score.melody) == [(72, 2, 1), *bars, (72, 9, 2)]
    assert (score.metre, score.upbeat) == (Metre(3, 4), 1)


HYMN = """% a comment
X: 1
T: Two voices
M: 3/4 % time
L: 1/4
V: top
V: low clef=bass
K: G
[V: top] D | "G"~G2 {A}B/G/ | !fermata!B2 A |
w: 1.~some words * here
[V: low] G, | G,,2 G, | G,2 F, |

[V: top] G3- | G2 |]
[V: low] G,3- | G,2 |]

Some prose about it, from 1906.
"""


@pytest.mark.parametrize(
    "save", [str.encode, lambda t: t.replace("\n", "\r\n").encode("utf-8-sig"), lambda t: (t + "é").encode("latin-1")]
)
def test_abc_voices_stay_apart_with_upbeat_and_fermata(tmp_path, save):
    score = read(saved(tmp_path, "a.abc", save(HYMN)))
    assert timing(score.melody) == [
        (62, 2, 1),
        (67, 3, 2),
        (71, 5, 0.5),
        (67, 5.5, 0.5),
        (71, 6, 2),
        (69, 8, 1),
        (67, 9, 5),
    ]
    assert [n.pitch for n in score.voices["bass"]] == [55, 43, 55, 55, 54, 55]
    assert (score.key, score.phrase_ends, score.title) == (Key(7), (8, 14), "Two voices")


def test_abc_with_several_tunes_repeats_and_a_change_of_metre(tmp_path):
    text = "X:1\nM:2/4\nL:1/4\nK:C\n|:CD|1 EF:|2 GA|[M:3/4] c3|]\n\nX:2\nM:6/8\nL:1/8\nK:D\nA|d2f a3|]\n"
    first, second = read_all(saved(tmp_path, "a.abc", text))
    assert [n.pitch for n in first.melody] == [60, 62, 64, 65, 60, 62, 67, 69, 72]
    assert first.metre_changes == ((8, Metre(3, 4)),) and (second.metre, second.start) == (Metre(6, 8), 2.5)


def test_kern(tmp_path):
    text = "**kern\t**kern\n*M3/4\t*M3/4\n4G\t4d\n=1\t=1\n2C\t2e;\n4D\t4f#\n=2\t=2\n2GG\t2g\n*-\t*-\n"
    score = read(saved(tmp_path, "a.krn", text))
    assert (
        timing(score.melody) == [(62, 2, 1), (64, 3, 2), (66, 5, 1), (67, 6, 2)]
        and score.voices["bass"][-1].pitch == 43
    )


def type_0(path, notes, pedal=False):
    events = [(at, mido.Message("note_on", note=p, velocity=v)) for p, a, b in notes for at, v in ((a, 70), (b, 0))]
    events += [(0, mido.Message("control_change", control=64, value=127))] * pedal
    track, before = mido.MidiTrack(), 0
    for at, event in sorted(events, key=lambda e: e[0]):
        track.append(event.copy(time=round(at * 480) - before))
        before = round(at * 480)
    mido.MidiFile(type=0, tracks=[track]).save(path)
    return path


def test_piano_chords_on_one_track_become_voices(tmp_path):
    chords = [(72, 67, 64, 48), (74, 67, 59, 55), (76, 67, 60, 48), (72, 64, 55, 48)]
    score = read(
        type_0(tmp_path / "a.mid", [(p, n, n + 1) for n, chord in enumerate(chords) for p in chord], pedal=True)
    )
    assert [tuple(n.pitch for n in score.voices[v]) for v in VOICES] == list(zip(*chords))


def test_a_played_file_is_put_on_beats_and_keeps_its_timing(tmp_path):
    line, rng = tune(notes=TUNE * 2).melody, np.random.default_rng(0)
    starts = [1.37 * n.start * (1 + n.start / 600) + rng.normal(0.3, 0.02) for n in line]
    score = read(type_0(tmp_path / "a.mid", [(n.pitch, at, at + 1.2 * n.duration) for n, at in zip(line, starts)]))
    assert np.diff([n.start for n in score.melody]).tolist() == np.diff([n.start for n in line]).tolist()
    write(score, tmp_path / "b.mid")

    def heard(name):
        now = 0
        return np.diff(
            [
                now
                for m in mido.MidiFile(tmp_path / name)
                if (now := now + m.time) >= 0 and m.type == "note_on" and m.velocity
            ]
        )

    np.testing.assert_allclose(heard("b.mid"), heard("a.mid"), atol=0.003)


def test_six_parts_give_the_outer_two_and_two_inner(tmp_path):
    text = "X:1\nL:1/4\nK:C\n" + "".join(
        f"V:{n}\n{bar}|\n" for n, bar in enumerate(["gagg", "efed", "cdcB", "G4", "z3E", "C,F,G,C,"], 1)
    )
    score = read(saved(tmp_path, "a.abc", text))
    assert len(score.voices) == 4 and (score.melody[0].pitch, score.voices["bass"][0].pitch) == (79, 48)
    assert read(tmp_path / "a.abc", part="5").melody[0].pitch == 64
    with pytest.raises(RipienoError, match="1 to 6"):
        read(tmp_path / "a.abc", part="7")


@pytest.mark.parametrize("suffix", [".mid", ".musicxml", ".abc"])
def test_chorales_survive_a_round_trip(tmp_path, suffix):
    for score in load_corpus()[::60]:
        write(score, tmp_path / f"a{suffix}")
        back = read(tmp_path / f"a{suffix}")
        assert {v: timing(line) for v, line in back.voices.items()} == {
            v: timing(line) for v, line in score.voices.items()
        }
        assert (back.key, back.metre, back.phrase_ends) == (score.key, score.metre, score.phrase_ends)


def test_the_midi_file_has_the_promised_layout(tmp_path):
    score = next(s for s in load_corpus() if s.upbeat == 1 and s.metre == Metre())
    write(score, tmp_path / "a.mid")
    file = mido.MidiFile(tmp_path / "a.mid")
    assert file.type == 1 and [track.name for track in file.tracks] == list(VOICES)
    kinds = [m.type for m in file.tracks[0]]
    assert {"set_tempo", "key_signature", "time_signature"} <= set(kinds) and kinds.count("marker") == len(
        score.phrase_ends
    )
    assert next(m.time for m in file.tracks[3] if m.type == "note_on") == 3 * file.ticks_per_beat


def test_spelling_fermatas_and_a_title_that_stays_text(tmp_path):
    line = [(62, 1), (61, 1), (62, 1), (70, 1), (69, 1), (68, 1), (69, 2)]
    score = tune(0, 0, line, key=Key(2, True), title="<b>&\nK:E % x", fermatas=(8,))
    write(score, tmp_path / "a.musicxml")
    notes = list(music21.converter.parse(tmp_path / "a.musicxml", forceSource=True).recurse().notes)
    assert [n.name for n in notes] == ["D", "C#", "D", "B-", "A", "G#", "A"] and notes[-1].expressions
    write(score, tmp_path / "a.abc")
    assert timing(read(tmp_path / "a.abc").melody) == timing(score.melody)


def test_a_plain_melody_gives_up_its_key_upbeat_and_phrases(tmp_path):
    waltz = [
        (62, 1),
        (67, 2),
        (71, 1),
        (74, 2),
        (72, 1),
        (71, 2),
        (69, 1),
        (69, 2),
        (62, 1),
        (67, 2),
        (71, 1),
        (69, 2),
        (66, 1),
        (67, 5),
    ]
    score = read(type_0(tmp_path / "a.mid", [(n.pitch + 3, n.start, n.end) for n in tune(0, 0, waltz).melody]))
    assert (str(score.key), str(score.metre), score.upbeat, score.phrase_ends[0]) == ("Bb", "3/4", 1, 14)


def test_a_score_past_the_limit_is_refused(tmp_path):
    write(replace(tune(), voices={"soprano": (Note(60, 50_000, 1),)}), tmp_path / "a.mid")
    with pytest.raises(RipienoError, match="longer than 40,000"):
        read(tmp_path / "a.mid")
