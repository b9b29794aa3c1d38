from dataclasses import replace
from itertools import accumulate

import music21
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pages import page, saved, timing
from rigs import tune

from ripieno.music import VOICES, Chord, Key, Metre, Mode, Note, Score, Syllable, read, write

NOTATION = [".musicxml", ".abc"]
# Groups of lengths. A negative one is a rest.
FIGURES = [[0.25], [0.5], [0.75], [1], [1.25], [3], [5], [-0.5], [-4], [0.125] * 2, [1 / 3] * 3, [2 / 3, 1 / 3]]
FIGURES += [[2 / 3] * 3, [1 / 6] * 3, [0.2] * 5, [-1 / 3, 1 / 3, 1 / 3], [4 / 3, 1 / 3, 1 / 3], [1 / 7] * 7]
SYMBOLS = "C F#m7b5 Bb7b9/D G13 Eb6/9 A7sus E7alt DmM7 Gadd9 C5 Abdim7 F(#11) Cno3 D9sus2"
CHORDS = [None, *map(Chord.parse, SYMBOLS.split())]
TEXT = (
    st.text("abé%\\&;<>\"'-_*|~:[]1 ♭旋", min_size=1, max_size=6).map(lambda text: " ".join(text.split())).filter(bool)
)
METRES = st.sampled_from([Metre.parse(text) for text in ("4/4", "3/4", "6/8", "5/4", "2/2", "7/8", "12/8", "3/16")])
KEYS = st.builds(Key.from_signature, st.integers(-7, 7), st.sampled_from(Mode))


@st.composite
def scores(draw):
    metre = draw(METRES)
    start = draw(st.sampled_from([0, 0.25, metre.crotchets - 0.5, metre.crotchets + 1]))
    voices = {}
    for voice in draw(st.sampled_from([VOICES[:1], VOICES[::3], VOICES])):
        lengths = [1, *(n for figure in draw(st.lists(st.sampled_from(FIGURES), max_size=8)) for n in figure), 7]
        times = accumulate(map(abs, lengths), initial=start)
        voices[voice] = tuple(Note(draw(st.integers(30, 96)), at, n) for at, n in zip(times, lengths) if n > 0)
    score = Score(voices, draw(KEYS), metre, draw(st.integers(30, 240)), title=draw(TEXT), composer=draw(TEXT))
    line = score.melody
    change = metre.crotchets * (start // metre.crotchets + 2)
    other = draw(METRES)
    later = change < score.end - 1 and draw(st.booleans())
    places = st.sampled_from([note.start for note in line] + [start + 0.5, start + 6])
    words = {(draw(st.sampled_from(line)).start, draw(st.integers(1, 3))) for _ in range(draw(st.integers(0, 6)))}
    return replace(
        score,
        metre_changes=((change, other),) * (later and other != metre),
        key_changes=((change, score.key.transposed(2)),) * later,
        tempo_changes=((change, score.tempo + 6),) * later,
        chords=tuple((at, draw(st.sampled_from(CHORDS))) for at in sorted(draw(st.sets(places, max_size=4)))),
        words=tuple(Syllable(at, draw(TEXT), verse, draw(st.booleans())) for at, verse in sorted(words)),
        fermatas=tuple(sorted({note.end for note in draw(st.lists(st.sampled_from(line), max_size=2))})),
    )


def rounded(marks):
    return [(round(at, 3), *rest) for at, *rest in marks]


def again(score, path):
    write(score, path)
    return read(path)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(scores(), st.sampled_from(NOTATION))
def test_a_page_reads_back_the_same(tmp_path_factory, score, suffix):
    back = again(score, tmp_path_factory.getbasetemp() / f"page{suffix}")
    assert {v: timing(line) for v, line in back.voices.items()} == {v: timing(line) for v, line in score.voices.items()}
    assert rounded(back.words) == rounded(score.words) and rounded(back.chords) == rounded(score.chords)
    assert back.fermatas == pytest.approx(score.fermatas) and str(back.key) == str(score.key)
    for name in ("title", "composer", "metre", "tempo", "metre_changes", "key_changes", "tempo_changes"):
        assert getattr(back, name) == getattr(score, name), name


@settings(max_examples=40, deadline=None, derandomize=True)
@given(scores())
def test_midi_reads_back_all_that_it_can_hold(tmp_path_factory, score):
    back = again(replace(score, phrase_ends=(score.start + 1, score.end)), tmp_path_factory.getbasetemp() / "page.mid")
    assert back.voices.keys() == score.voices.keys()
    assert [n for note in back.notes for n in note[:4]] == pytest.approx(
        [n for note in score.notes for n in note[:4]], abs=3e-3
    )
    assert (back.metre, back.metre_changes, round(back.tempo)) == (score.metre, score.metre_changes, score.tempo)
    assert (back.key.sharps, back.key.minor) == (score.key.sharps, score.key.minor)
    sung = [
        word.text.strip(" -\\") for word in score.words if word.verse == 1
    ]  # those signs are marks in a karaoke file
    assert [word.text for word in back.words] == list(filter(None, sung))


@pytest.mark.parametrize("suffix", [*NOTATION, ".mid"])
@pytest.mark.parametrize("text", ["G | C4 | D2 | C4 | E.25 | C4 | D3.75 | C4", "G.25 | C D E F :| C4 | D2 E2 F | C4"])
def test_odd_bars_keep_their_lines(tmp_path, suffix, text):
    score = read(page(tmp_path, ".abc", text))
    back = again(score, tmp_path / f"b{suffix}")
    assert timing(back.melody) == timing(score.melody)
    assert [bar[0] for bar in back.bars()] == [bar[0] for bar in score.bars()]


FORMS = {
    "C4 |: D4 | E4 :| F4": 4,
    "G | C4 | D3 :| A | E4 | F3 :|": 6,
    "|: C4 | D4 | [1 E4 :| [2 F4 || G4": 5,
    "|: C4 | D4~ | [1,2 D2 E2 :| [3 D2 F2 ||": 4,
    "G |: C4 | [1 D3 G :| [2 E3 |: A | F4 | C3 :|": 7,
    "C4 | D4 Fine || E4 | F4 | G4 | A4 | B4 | E4 | F4 | G4 | A4 | B4 D.C._al_Fine": 12,
    "A4 | segno |: C4 | D4 :| E4 Fine || F4 | G4 D.S._al_Fine": 6,
}


@pytest.mark.parametrize("suffix", NOTATION)
@pytest.mark.parametrize("text", FORMS)
def test_repeats_stay_repeats(tmp_path, suffix, text):
    score = read(page(tmp_path, ".musicxml", text.replace("segno |:", "|: segno")))
    words = tuple(Syllable(note.start, f"w{n}") for n, note in enumerate(score.melody))
    back = again(replace(score, words=words), tmp_path / f"b{suffix}")
    assert (timing(back.melody), back.words, back.repeats) == (timing(score.melody), words, score.repeats)
    write(back, tmp_path / "c.musicxml")
    assert (tmp_path / "c.musicxml").read_text("utf-8").count("<measure ") == FORMS[text]


@pytest.mark.parametrize("suffix", NOTATION)
def test_a_repeat_is_written_out_where_another_voice_or_a_chord_differs(tmp_path, suffix):
    score = read(page(tmp_path, ".abc", "|: C4 | D4 :|"))
    bass = tuple(Note(pitch, 4 * n, 4) for n, pitch in enumerate([48, 43, 45, 43]))
    for varied in (
        replace(score, voices={**score.voices, "bass": bass}),
        replace(score, chords=((0, Chord.parse("C")), (8, Chord.parse("Am")))),
    ):
        back = again(varied, tmp_path / f"b{suffix}")
        assert timing(back.notes) == timing(varied.notes) and back.chords == varied.chords and not back.repeats


def test_music21_finds_the_same_in_the_musicxml(tmp_path):
    body = '|:"Em"E2 (3FGA B4|"D/F#"(5:4:5ABcde "B7b9"HB4:|\nw:one * * * two\nw:three * * * four'
    score = read(saved(tmp_path, "a.abc", f"X:1\nT:50% café\nC:Anon.\nM:4/4\nK:Edor\n{body}\nW:More words"))
    write(score, tmp_path / "a.musicxml")
    parsed = music21.converter.parse(tmp_path / "a.musicxml", forceSource=True)
    notes = list(parsed.recurse().getElementsByClass("Note"))
    assert (parsed.metadata.bestTitle, parsed.metadata.composer) == ("50% café", "Anon.")
    assert parsed.recurse().getElementsByClass("Key").first().name == "E dorian"
    assert [each.text for each in notes[0].lyrics] == ["one", "three"]
    tuplets = [(t.numberNotesActual, t.type) for n in notes for t in n.duration.tuplets if t.type]
    assert tuplets == [(3, "start"), (3, "stop"), (5, "start"), (5, "stop")]
    symbols = [{p.name for p in each.pitches} for each in parsed.recurse().getElementsByClass("ChordSymbol")]
    assert symbols == [{"E", "G", "B"}, {"D", "F#", "A"}, {"B", "D#", "F#", "A", "C"}]
    played = parsed.parts[0].expandRepeats().flatten().getElementsByClass("Note")
    assert [(n.pitch.midi, round(float(n.offset), 3)) for n in played] == [each[:2] for each in timing(score.melody)]
    assert [bool(n.expressions) for n in notes] == [False] * 10 + [True]
    assert read(tmp_path / "a.musicxml").more_words == "More words"


def test_abc_has_whole_triplets_and_words_under_their_notes(tmp_path):
    score = tune(0, 0, [(60, 1 / 3), (62, 1 / 3), (64, 1 / 3), (65, 1), (67, 2)], title="50% café")
    write(replace(score, words=(Syllable(0, "A", hyphen=True), Syllable(1, "men"))), tmp_path / "a.abc")
    lines = (tmp_path / "a.abc").read_text("utf-8").splitlines()
    assert lines[1] == "T:50\\% café" and lines[-2:] == ["(3(CDE) (F2 G4) |]", "w:A---men_"]


@pytest.mark.parametrize("suffix", NOTATION)
def test_a_phrase_end_is_no_fermata(tmp_path, suffix):
    assert again(tune(phrase_ends=(8, 16)), tmp_path / f"a{suffix}").fermatas == ()


@pytest.mark.parametrize("suffix", NOTATION)
def test_notes_are_spelt_for_their_mode_and_their_chord(tmp_path, suffix):
    chords = ((0, Chord.parse("Ab")), (1, Chord.parse("E7")), (2, Chord.parse("G")))
    score = tune(0, 0, [(68, 1), (68, 1), (65, 2)], key=Key.parse("Gmix"), chords=chords)
    assert [note.spelling for note in again(score, tmp_path / f"a{suffix}").melody] == [-4, 8, -1]


@pytest.mark.parametrize("suffix", NOTATION)
def test_a_sequencers_short_notes_are_written_at_full_length(tmp_path, suffix):
    score = tune()
    clipped = tuple(note._replace(duration=0.9 * note.duration) for note in score.melody)
    assert timing(again(replace(score, voices={"soprano": clipped}), tmp_path / f"a{suffix}").melody) == timing(
        score.melody
    )


def test_a_tune_that_was_given_no_key_has_it_found_from_its_midi_file(tmp_path):
    assert again(tune(4, key=Key(), phrase_ends=()), tmp_path / "a.mid").key == Key(4)
