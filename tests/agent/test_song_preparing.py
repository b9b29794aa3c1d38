"""From a file to a song: its bar numbers, and where its chords come from."""

import pytest
from pages import FORMATS, page
from song_rigs import AIR, full_score, song_of

from ripieno.agent import prepare_song
from ripieno.music import Chord, RipienoError, Score, read_full


def chords_of(song):
    return [(step // 4, chord) for step, chord in zip(song.changes, song.chords)]


def named(*changes):
    return [(at, Chord.parse(name)) for at, name in changes]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("C4 | D4 | E4 ||", [1, 2, 3]),
        ("G1 | C4 | D4 ||", [0, 1, 2]),
        ("C4 |: D4 | [1 E4 :| [2 F4 ||", [1, 2, 3, 2, 4]),
        ("C4 | E4 Fine | F4 D.C._al_Fine", [1, 2, 3, 1, 2]),
    ],
)
def test_bars_have_their_printed_numbers(tmp_path, suffix, text, numbers):
    assert [bar.number for bar in prepare_song(read_full(page(tmp_path, suffix, text))).bars] == numbers


def test_symbols_outrank_the_other_parts():
    song = song_of('V:1\n"Am"c4 | "Dm7"c4 |]\nV:2\n[C,E,G,]4 | [F,A,]4 |]')
    assert chords_of(song) == named((0, "Am"), (4, "Dm7"))


@pytest.mark.parametrize(
    "left_hand",
    [
        "[C,E,G,]4 | [F,A,C]4 | [G,B,DF]4 | [C,E,G,]4",
        "C,/G,/E,/G,/ C,/G,/E,/G,/ | F,/C/A,/C/ F,/C/A,/C/ | G,/F/B,/F/ G,/F/B,/F/ | C,4",
        "C, [E,G,] C, [E,G,] | F,, [A,C] F,, [A,C] | G,, [B,F] G,, [B,F] | [C,G,]4",
    ],
    ids=["blocks", "Alberti", "oom-pah"],
)
def test_chords_are_read_from_a_left_hand_and_not_from_passing_notes(left_hand):
    song = song_of(f"V:1\ne d/c/ g e | a g/f/ c f | d e/f/ d B | c4 |]\nV:2 clef=bass\n{left_hand} |]")
    assert chords_of(song) == named((0, "C"), (4, "F"), (8, "G7"), (12, "C"))


def test_a_bare_tune_gets_chords_that_hold_its_downbeats_and_end_at_home():
    bare = "".join(AIR.split('"')[::2])
    song = song_of(bare)
    downbeats = [note for note in full_score(bare).score.melody if note.start % 4 == 0]
    assert sum(song.chord_at(int(4 * note.start)).has(note.pitch) for note in downbeats) >= len(downbeats) - 1
    assert song.chord_at(song.last) == Chord.parse("C")


def test_a_turnaround_under_the_last_note_is_left_out_of_the_ending():
    assert song_of('"C"c e "G7"d B | "C"c2- "G7"c2 |]').last == 16


def test_a_score_with_no_melody_is_refused():
    with pytest.raises(RipienoError, match="it has no melody"):
        prepare_song(Score({}))
