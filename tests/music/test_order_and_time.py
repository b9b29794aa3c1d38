import mido
import numpy as np
import pytest
from pages import FORMATS, letters, page, saved, timing

from ripieno.music import Metre, RipienoError, read, read_all

each_format = pytest.mark.parametrize("suffix", FORMATS)

ORDERS = {
    "a repeat": ("C4 |: D4 | E4 :| F4", "CDEDEF"),
    "no start sign": ("C4 | D4 :| E4 | F4 :|", "CDCDEFEF"),
    "no end sign": ("|: C4 | D4 |: E4 :|", "CDEE"),
    "one inside another": ("|: C4 |: D4 :| E4 :|", "CDDECDDE"),
    "two endings": ("|: C4 | [1 D4 ] :| [2 E4 ] | F4", "CDCEF"),
    "only a first ending": ("C4 | [1 D4 ] :| E4 | F4", "CDCEF"),
    "a bracket drawn short": ("|: C4 | [1 D4 ] | E4 :| [2 F4 ] | G4", "CDECFG"),
    "brackets left open": ("|: C4 | [1 D4 | E4 :| [2 F4 | G4 |: A4 :|", "CDECFGAA"),
    "endings with no repeat sign": ("|: C4 | [1 D4 ] | [2 E4 ] |", "CDCE"),
    "both endings numbered 1": ("|: C4 | [1 D4 :| [1 E4 ||", "CDCE"),
    "both endings numbered 2": ("|: C4 | [2 D4 :| [2 E4 ||", "CDCE"),
    "three endings": ("|: C4 | [1 D4 :| [2 E4 :| [3 F4 ||", "CDCECF"),
    "a strain with no start sign after an ending": ("C4 | [1 D4 :| [2 E4 | F4 | G4 :|", "CDCEFGFG"),
    "da capo": ("C4 | D4 D.C. ||", "CDCD"),
    "da capo al fine": ("C4 | E4 Fine | F4 | G4 D.C._al_Fine", "CEFGCE"),
    "no repeats after a da capo": ("|: C4 | [1 D4 :| [2 E4 Fine || |: F4 :| G4 Da_Capo", "CDCEFFGCE"),
    "unless it says so": ("|: C4 Fine :| G4 D.C._with_repeats", "CCGCC"),
    "dal segno": ("C4 | segno D4 | E4 Fine | F4 D.S._al_Fine", "CDEFDE"),
    "a coda in words": ("C4 | segno D4 To_Coda | E4 D.S._al_Coda || coda F4 | G4", "CDEDFG"),
    "a coda in signs": ("C4 coda | D4 D.C._al_Coda || coda E4", "CDCE"),
    "a fine in a first ending": ("|: C4 | [1 D4 Fine :| [2 E4 || F4 D.C._al_Fine", "CDCEFCD"),
    "a jump in a first ending": ("C4 | segno D4 | [1 E4 D.S. :| [2 F4 ||", "CDEDF"),
    "words that only mention the end": ("C4 sempre_alla_fine | D4 | E4 D.C.", "CDECDE"),
}


@each_format
@pytest.mark.parametrize("name", ORDERS)
def test_the_order_of_playing(tmp_path, suffix, name):
    text, played = ORDERS[name]
    assert letters(read(page(tmp_path, suffix, text)).melody) == played


@pytest.mark.parametrize("suffix", [".abc", ".musicxml"])
def test_an_ending_for_several_passes(tmp_path, suffix):
    assert letters(read(page(tmp_path, suffix, "|: C4 | [1,2 D4 :| [3 E4 ||")).melody) == "CDCDCE"


@each_format
def test_a_dal_segno_with_no_sign_is_refused_with_its_bar(tmp_path, suffix):
    with pytest.raises(RipienoError, match="bar 2 says D.S."):
        read(page(tmp_path, suffix, "C4 | D4 D.S._al_Fine"))


# Each C is the first note of a whole bar.
BARS = {
    "an upbeat": ("G | C2 E2 | C4", "GCEC"),
    "an upbeat of a sixteenth": ("G.25 | C2 E2 | C3.75 :| G.25 | C4", "GCECGCECGC"),
    "a repeat back to an upbeat": ("G | C2 E2 | C4 :| G | C2 D2 | C4", "GCECGCECGCDC"),
    "and with no room for it": ("G | C D E F :| C4", "GCDEFGCDEFC"),
    "and with one written in": ("G | C D E G :| C4", "GCDEGCDEGC"),
    "a bar in two pieces": ("G | C2 E | F | C4", "GCEFC"),
    "a short bar": ("C4 | D2 | C4 | C4", "CDCC"),
    "a long bar": ("C4 | D2 E2 F | C4 | C4", "CDEFCC"),
    "a bar that is short by a sixteenth": ("C4 | D3.75 | C4 | C4", "CDCC"),
    "a bar of one sixteenth": ("C4 | D.25 | C4 | C4", "CDCC"),
    "a short last bar before a whole first one": ("|: C4 | C3 :| C4", "CCCCC"),
    "upbeats of two lengths": ("G | C4 | C3 :| A.5 | C4 | C3.5 :|", "GCCGCCACCACC"),
    "a fine before the next upbeat": ("G | C4 | Fine C3 A | C4 | C3 D.C._al_Fine", "GCCACCGCC"),
    "a segno on an upbeat": ("G | C3 segno A | C3 Fine || B | C3 D.S._al_Fine", "GCACBCAC"),
}


@each_format
@pytest.mark.parametrize("name", BARS)
def test_no_bar_moves_a_later_bar_line(tmp_path, suffix, name):
    text, played = BARS[name]
    score = read(page(tmp_path, suffix, text))
    lines = {start for start, _, _ in score.bars()}
    assert letters(score.melody) == played and score.metre == Metre()
    assert {note.start for note in score.melody if note.pitch == 60} <= lines


@each_format
def test_an_upbeat_takes_its_time_from_a_long_last_note(tmp_path, suffix):
    score = read(page(tmp_path, suffix, "G | C4 :|"))
    assert timing(score.melody) == [(67, 3, 1), (60, 4, 3), (67, 7, 1), (60, 8, 4)] and not score.metre_changes


@each_format
@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("C2 D2~ | D2 E2", [(60, 0, 2), (62, 2, 4), (64, 6, 2)]),
        ("C2 D2~ | E4", [(60, 0, 2), (62, 2, 2), (64, 4, 4)]),
        ("C2~ z2 | C4", [(60, 0, 2), (60, 4, 4)]),
        ("|: C4~ | [1 C4 :| [2 D4 ||", [(60, 0, 8), (60, 8, 4), (62, 12, 4)]),
        ("|: C4~ | [1 D4 :| [2 C4 ||", [(60, 0, 4), (62, 4, 4), (60, 8, 8)]),
    ],
)
def test_a_tie_loses_no_note(tmp_path, suffix, text, notes):
    assert timing(read(page(tmp_path, suffix, text)).melody) == notes


def test_a_curve_alone_starts_no_tie_in_a_part_that_says_which_are_played(tmp_path):
    played = '<tie type="{0}"/><notations><tied type="{0}"/></notations>'
    marks = [played.format("start"), played.format("stop"), '<notations><tied type="start"/></notations>', ""]
    pitch = "<pitch><step>C</step><octave>4</octave></pitch><duration>1</duration>"
    notes = "".join(f"<note>{pitch}{mark}</note>" for mark in marks)
    bar = f"<measure><attributes><divisions>1</divisions></attributes>{notes}</measure>"
    path = saved(tmp_path, "ties.musicxml", f'<score-partwise><part id="P1">{bar}</part></score-partwise>')
    assert timing(read(path).melody) == [(60, 0, 2), (60, 2, 1), (60, 3, 1)]


@pytest.mark.parametrize(("text", "played"), [("C4 | D4 || E4 | F4 :|", "CDEFEF"), ("G || C4 | D3 :|", "GCDGCD")])
def test_in_abc_a_repeat_with_no_start_goes_back_to_a_double_bar(tmp_path, text, played):
    assert letters(read(page(tmp_path, ".abc", text)).melody) == played


def test_kern_follows_its_list_of_sections(tmp_path):
    text = "**kern\n*>[A,B,A,C]\n*>norep[A,C]\n*M4/4\n*>A\n1c\n=\n*>B\n1d\n=:|!\n*>C\n1e\n==\n*-\n"
    assert letters(read(saved(tmp_path, "a.krn", text)).melody) == "CDCE"


@pytest.mark.parametrize(("order", "played"), [("AAB", "GCCDD"), ("(AB)2.A", "GCDDCDDC"), ("Play it slowly", "GCDD")])
def test_abc_follows_its_order_of_parts(tmp_path, order, played):
    text = f"X:1\nP:{order}\nM:4/4\nL:1/1\nK:C\nG|\nP:A\nC|\nP:B\n|:D:|\n"
    assert letters(read(saved(tmp_path, "a.abc", text)).melody) == played


def test_abc_fields_before_the_first_tune_and_after_the_key(tmp_path):
    text = "M:3/4\nL:1/4\nC:Trad.\n\nX:1\nK:C\nCDE|F3|\n\nX:2\nL:1/8\nK:C\nM:6/8\nG|c3 e3|\n"
    first, second = read_all(saved(tmp_path, "a.abc", text))
    assert (str(first.metre), first.end, first.composer) == ("3/4", 6, "Trad.")
    assert (str(second.metre), second.upbeat, second.metre_changes) == ("6/8", 0.5, ())


def test_free_time_keeps_its_bar_lines(tmp_path):
    score = read(saved(tmp_path, "a.abc", "X:1\nM:none\nL:1/4\nK:C\nG|CDE|CDE|CDEFG|CDE|C3|"))
    assert {note.start for note in score.melody if note.pitch == 60} <= {start for start, _, _ in score.bars()}


@each_format
@pytest.mark.parametrize(
    ("words", "tempo"), [("♩_=_c._132", 132), ("Lento_(♩._=_40)", 60), ("M.M._96", 96), ("c._70", 70)]
)
def test_a_tempo_in_words(tmp_path, suffix, words, tempo):
    assert read(page(tmp_path, suffix, f"{words} C4 | D4")).tempo == tempo


@pytest.mark.parametrize(
    ("field", "tempo"), [("1/4=c. 132", 132), ('"Jig" 3/8=100-110', 150), ("1/2=60", 120), ("C2=70", 70), ("90", 90)]
)
def test_abc_tempo_in_any_voice(tmp_path, field, tempo):
    assert read(saved(tmp_path, "a.abc", f"X:1\nL:1/8\nK:C\nV:1\nc8|\nV:2\n[Q:{field}]C8|")).tempo == tempo


def part(bars, time="4/4"):
    count, unit = time.split("/")
    attributes = f"<divisions>6</divisions><time><beats>{count}</beats><beat-type>{unit}</beat-type></time>"
    return f"<part><measure><attributes>{attributes}</attributes>{'</measure><measure>'.join(bars)}</measure></part>"


def note(step, duration, kind):
    pitch = f"<pitch><step>{step}</step><octave>{4 if step in 'CD' else 2}</octave></pitch>"
    return f"<note>{pitch}<duration>{duration}</duration><type>{kind}</type></note>"


def test_a_metronome_mark_in_a_lower_part_and_again_after_a_repeat(tmp_path):
    mark = "<direction><direction-type><metronome><beat-unit>half</beat-unit><per-minute>{}</per-minute></metronome>"
    mark += "</direction-type></direction>"
    back = '<barline><repeat direction="backward"/></barline>'
    lower = [mark.format("ca. 66") + note("G", 24, "whole"), mark.format(40) + note("G", 24, "whole") + back]
    text = f"<score-partwise>{part([note('C', 24, 'whole')] * 2)}{part(lower)}</score-partwise>"
    score = read(saved(tmp_path, "a.xml", text))
    assert (score.tempo, score.tempo_changes) == (132, ((4, 80), (8, 132), (12, 80)))


def test_parts_in_different_metres_share_their_bars(tmp_path):
    parts = part([note("C", 6, "quarter") * 2] * 2, "2/4") + part([note("G", 3, "eighth") * 6] * 2, "6/8")
    score = read(saved(tmp_path, "a.xml", f"<score-partwise>{parts}</score-partwise>"))
    assert [n.start for n in score.melody] == [0, 1, 2, 3] and not score.metre_changes
    assert [n.start for n in score.voices["bass"]] == pytest.approx(np.arange(12) / 3)


def midi(path, notes, signatures=()):
    events = [(at, mido.MetaMessage("time_signature", numerator=n, denominator=d)) for at, n, d in signatures]
    events += [(at, mido.Message("note_on", note=p, velocity=v)) for p, a, b in notes for at, v in ((a, 70), (b, 0))]
    ticks = np.diff([0, *sorted(round(at * 480) for at, _ in events)]).tolist()
    track = [event.copy(time=tick) for (_, event), tick in zip(sorted(events, key=lambda e: e[0]), ticks)]
    mido.MidiFile(tracks=[mido.MidiTrack(track)]).save(path)
    return path


def test_midi_bars_of_one_sixteenth_move_no_bar_line(tmp_path):
    notes = [(67, 0, 0.25), (60, 0.25, 4.25), (67, 4.25, 4.5), (60, 4.5, 8.5), (60, 8.5, 12.5)]
    score = read(midi(tmp_path / "a.mid", notes, [(0, 1, 16), (0.25, 4, 4), (4.25, 1, 16), (4.5, 4, 4)]))
    assert (score.metre, score.upbeat) == (Metre(), 0.25)
    assert {note.start for note in score.melody if note.pitch == 60} <= {start for start, _, _ in score.bars()}


def broken_chords(path, figure, seconds):
    """Twelve bars of a figure, played twice a bar in even notes with no click."""
    rng = np.random.default_rng(1)
    pitches = [root + step for root in (60, 62, 59, 60, 57, 55) * 2 for step in figure * 2]
    starts = 1.3 + np.cumsum(2 * seconds * rng.normal(1, 0.03, len(pitches)))
    return midi(path, [(pitch, at, at + 1.8 * seconds) for pitch, at in zip(pitches, starts)])


@pytest.mark.parametrize("seconds", [0.17, 0.22, 0.3, 0.36])
def test_even_notes_with_no_click_get_a_tempo_that_people_count(tmp_path, seconds):
    score = read(broken_chords(tmp_path / "a.mid", [0, 4, 7, 12, 16, 7, 12, 16], seconds))
    lines = [start for start, _, _ in score.bars()]
    assert score.metre == Metre() and 40 < score.tempo < 180 and len(lines) in (12, 24)
    assert min(abs(score.tempo * seconds / per_note - 1) for per_note in (15, 30)) < 0.01
    assert set(lines) <= {note.start for note in score.melody[::8]}


def test_even_notes_in_sixes_are_in_compound_time(tmp_path):
    score = read(broken_chords(tmp_path / "a.mid", [0, 7, 12, 16, 12, 7], 0.2))
    assert score.metre.bar == 12 and {start for start, _, _ in score.bars()} <= {n.start for n in score.melody[::6]}


def test_a_metre_and_tempo_say_how_it_was_played(tmp_path):
    path = broken_chords(tmp_path / "a.mid", [0, 4, 7, 12, 16, 7, 12, 16], 0.22)
    score = read(path, metre=Metre(2, 4), tempo=70)
    assert score.metre == Metre(2, 4) and score.tempo == pytest.approx(68, abs=2)
    assert [note.start for note in score.melody] == [n / 4 for n in range(192)]


def test_playing_with_no_beat_at_all_asks_for_one(tmp_path):
    starts = np.cumsum(np.random.default_rng(0).lognormal(-1, 1.2, 200))
    path = midi(tmp_path / "a.mid", [(60 + n % 7, at, at + 0.1) for n, at in enumerate(starts)])
    with pytest.raises(RipienoError, match="--metre and --tempo"):
        read(path)
    assert read(path, tempo=80).melody
