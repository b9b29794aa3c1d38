import zipfile

import mido
import pytest
from pages import letters, saved, timing

from ripieno.music import Chord, Key, Mode, RipienoError, read, read_all


def note(name, beats=1, more="", before=""):
    pitch = f"<pitch><step>{name[0]}</step><octave>{name[1]}</octave></pitch>" if name else "<rest/>"
    return f"<note>{before}{pitch}<duration>{beats}</duration>{more}</note>"


def lyric(text, number=1, syllabic="single"):
    return f'<lyric number="{number}"><syllabic>{syllabic}</syllabic><text>{text}</text></lyric>'


def harmony(root, kind, more=""):
    return f"<harmony><root><root-step>{root}</root-step></root><kind>{kind}</kind>{more}</harmony>"


BACK = "<backup><duration>4</duration></backup>"


def musicxml(parts, attributes=""):
    """From each part's name and bars."""
    start = f"<attributes>{attributes}<time><beats>4</beats><beat-type>4</beat-type></time></attributes>"
    listing = "".join(f'<score-part id="{name}"><part-name>{name}</part-name></score-part>' for name in parts)
    music = "".join(
        f'<part id="{name}"><measure>{start}{"</measure><measure>".join(bars)}</measure></part>'
        for name, bars in parts.items()
    )
    return f"<score-partwise><part-list>{listing}</part-list>{music}</score-partwise>"


def abc(body, header="", key="C"):
    return f"X:1\nM:4/4\nL:1/4\n{header}K:{key}\n{body}\n"


def kern(*rows):
    return "\n".join("\t".join(row.split()) for row in rows) + "\n"


def midi(path, *tracks):
    """Each track is a name, its notes as (pitch, start, end, channel), and its syllables as (time, text)."""
    file = mido.MidiFile()
    for name, notes, *words in tracks:
        events = [(at, mido.MetaMessage("lyrics", text=text)) for at, text in (words[0] if words else ())]
        for pitch, start, end, channel in notes:
            events += [
                (at, mido.Message("note_on", note=pitch, velocity=v, channel=channel))
                for at, v in ((start, 70), (end, 0))
            ]
        track, before = file.add_track(name), 0
        for at, event in sorted(events, key=lambda event: event[0]):
            track.append(event.copy(time=round(at * 480) - before))
            before = round(at * 480)
    file.save(path)
    return path


def on(staff, voice):
    return f"<voice>{voice}</voice><staff>{staff}</staff>"


FOUR_ON_TWO_STAVES = {
    "a.xml": musicxml(
        {
            "Piano": [
                BACK.join(
                    note(a, 2, on(staff, voice)) + note(b, 2, on(staff, voice))
                    for voice, (staff, a, b) in enumerate(
                        [(1, "E5", "D5"), (1, "G4", "B4"), (2, "C4", "G3"), (2, "C3", "G2")], 1
                    )
                )
            ]
        }
    ),
    "a.abc": abc("V:1\ne2 d2 & G2 B2|\nV:2 clef=bass\nC2 G,2 & C,2 G,,2|"),
    "a.krn": kern(
        "**kern **dynam **kern",
        "*M4/4 * *M4/4",
        "*^ * *^",
        "2c 2C p 2ee 2g",
        ". . < . .",
        "2G 2GG . 2dd 2b",
        "*v *v * * *",
        "* * *v *v",
        "*- *- *-",
    ),
}


@pytest.mark.parametrize("name", FOUR_ON_TWO_STAVES)
def test_every_voice_of_every_staff_is_read(tmp_path, name):
    score = read(saved(tmp_path, name, FOUR_ON_TWO_STAVES[name]))
    assert [timing(line) for line in score.voices.values()] == [
        [(a, 0, 2), (b, 2, 2)] for a, b in ((76, 74), (67, 71), (60, 55), (48, 43))
    ]
    assert letters(read(tmp_path / name, part="2").melody) == "CG"


def test_kern_spines_that_split_twice_swap_and_hold_grace_notes(tmp_path):
    text = kern(
        "**kern", "*M2/4", "*^", "*^ *", "4b 4g 2c", "8qcc . .", "*x *x *", "4f 4a .", "*v *v *v", "=", "2cc", "*-"
    )
    score = read(saved(tmp_path, "a.krn", text))
    assert timing(score.melody) == [(71, 0, 1), (69, 1, 1), (72, 2, 2)] and len(score.notes) == 6


TUNE = [(60, 0, 2, 0), (62, 2, 4, 0)]
ABOVE = [(79, 0, 2, 1), (81, 2, 4, 1)]


@pytest.mark.parametrize("suffix", [".xml", ".abc", ".krn", ".mid"])
@pytest.mark.parametrize(
    ("upper", "lower", "sung", "melody"),
    [
        ("Flute", "Cello", False, "GA"),
        ("Flute", "Melody", False, "CD"),
        ("Flute", "Cello", True, "CD"),
        ("Flute", "Voice", False, "CD"),
        ("Tune", "Voice", True, "GA"),
        ("Descant", "All", False, "CD"),
    ],
)
def test_the_melody_is_named_so_or_has_the_words_before_it_is_highest(tmp_path, suffix, upper, lower, sung, melody):
    words = [lyric("la") * sung, "\nw:la la" * sung, "la" if sung else "."]
    texts = {
        ".xml": musicxml(
            {upper: [note("G5", 2) + note("A5", 2)], lower: [note("C4", 2, words[0]) + note("D4", 2, words[0])]}
        ),
        ".abc": abc(f'V:1 name="{upper}"\ng2 a2|\nV:{lower}\nC2 D2|{words[1]}'),
        ".krn": kern("**kern **text **kern", f'*I"{lower} * *I"{upper}', f"2c {words[2]} 2gg", f"2d {words[2]} 2aa"),
    }
    path = tmp_path / f"a{suffix}"
    if suffix == ".mid":
        midi(path, (upper, ABOVE), (lower, TUNE, [(0, "la "), (2, "la ")] * sung))
    else:
        saved(tmp_path, path.name, texts[suffix])
    score = read(path)
    assert letters(score.melody) == melody and len(score.notes) == 4
    assert [word.text for word in score.words] == ["la", "la"] * (sung and melody == "CD")


def test_a_song_keeps_its_tune_clear_of_the_piano_above_it(tmp_path):
    score = read(saved(tmp_path, "a.abc", abc("V:1\nC2 z E|\nw:la la\nV:2\n[ceg][ceg][dfa][ceg]|\nV:3\nC,2 F,2|")))
    assert letters(score.melody) == "CE" and letters(score.voices["bass"]) == "CF" and len(score.voices) == 4


LINE = [(pitch, n, n + 1) for n, pitch in enumerate([60, 62, 64, 65, 67, 65, 64, 62])]


def test_one_line_over_many_channels_is_one_line(tmp_path):
    spread = [(pitch, start, end + 0.05, n + 1) for n, (pitch, start, end) in enumerate(LINE)]
    score = read(midi(tmp_path / "a.mid", ("Guitar", [*spread, (36, 0, 4, 12), (43, 4, 8, 12)])))
    assert letters(score.melody) == "CDEFGFED" and letters(score.voices["bass"]) == "CG" and len(score.voices) == 2


def test_four_voices_on_four_channels_stay_four(tmp_path):
    notes = [(pitch + 12 - 9 * channel, start, end, channel) for channel in range(4) for pitch, start, end in LINE]
    assert [len(line) for line in read(midi(tmp_path / "a.mid", ("", notes))).voices.values()] == [8] * 4


def test_blips_are_not_tune_but_quick_written_notes_are(tmp_path):
    blips = [(76, 0, 0.04, 0), (88, 2.3, 2.34, 0), (50, 4.01, 4.05, 3)]
    score = read(midi(tmp_path / "a.mid", ("", [(*each, 0) for each in LINE] + blips)))
    assert [(note.pitch, note.duration) for note in score.notes] == [(pitch, 1) for pitch, _, _ in LINE]
    turn = [(pitch, 8 + n / 16, 8 + (n + 1) / 16, 0) for n, pitch in enumerate([64, 62, 60, 62])]
    assert len(read(midi(tmp_path / "a.mid", ("", [(*each, 0) for each in LINE] + turn))).melody) == 12


CUES = {
    "a.xml": musicxml({"Oboe": [note("G5", 4, before="<cue/>"), note("C5", 4)]}),
    "a.abc": abc("[K:cue=on] g4|[K:cue=off] c4|"),
    "a.krn": kern("**kern", "*M4/4", "*cue", "1gg", "*Xcue", "=", "1cc", "*-"),
}


@pytest.mark.parametrize("name", CUES)
def test_cue_notes_are_not_tune(tmp_path, name):
    assert timing(read(saved(tmp_path, name, CUES[name])).melody) == [(72, 4, 4)]


@pytest.mark.parametrize(
    "body",
    [
        "C D +trill+E F|G4|",
        "+ff+C !mf!D TE .F|HG4|",
        "C D E F|\nNow a bit faster, as Bach had it.\nG4|",
        "C D E F|\nSee the next page\nG4|]  repeat at will",
        "C D E F|\n%%begintext\nA bad egg | a face\n%%endtext\nG4|",
        "+CG,E,+ D E F|[GEC]4|",
        "C D{ag}E ! F|\\\n% a comment\nG4|",
        '"Chorus"C "^Fine old tune"D "g"E F|G4|',
        'C D " ""Am"E F|G4|',
        "[I:MIDI ptstress /no/such/file]C D E F|G4|",
    ],
)
def test_abc_as_people_type_it(tmp_path, body):
    score = read(saved(tmp_path, "a.abc", abc(body)))
    assert timing(score.melody) == [(60, 0, 1), (62, 1, 1), (64, 2, 1), (65, 3, 1), (67, 4, 4)] and not score.chords


@pytest.mark.parametrize(
    ("key", "body", "notes"),
    [
        ("C", "^F f F2|F4", [(66, 0, 1), (78, 1, 1), (66, 2, 2), (65, 4, 4)]),
        ("C", "z2 ^F2-|F2 F2", [(66, 2, 4), (65, 6, 2)]),
        ("D =c ^g", "F c g2", [(66, 0, 1), (72, 1, 1), (80, 2, 2)]),
        ("G clef=treble-8", "F4", [(54, 0, 4)]),
        ("C", "C>D E<<F", [(60, 0, 1.5), (62, 1.5, 0.5), (64, 2, 0.25), (65, 2.25, 1.75)]),
        ("C", "(3:2:2C2D E//F3/4 G", [(60, 0, 1.333), (62, 1.333, 0.667), (64, 2, 0.25), (65, 2.25, 0.75), (67, 3, 1)]),
        ("C", "Z2|C4", [(60, 8, 4)]),
    ],
)
def test_abc_pitches_and_lengths(tmp_path, key, body, notes):
    assert timing(read(saved(tmp_path, "a.abc", abc(body + "|", key=key))).melody) == notes


def test_words_among_the_notes_are_refused_with_their_line(tmp_path):
    with pytest.raises(RipienoError, match="line 5.*'slowly'.*double quotes"):
        read(saved(tmp_path, "a.abc", abc("C D E F|G slowly A B c|d e f g|")))


VERSES = {
    "a.xml": musicxml(
        {
            "Voice": [
                note("C4", 1, lyric("Hal", 1, "begin") + lyric("Größ", 2, "begin"))
                + note("D4", 1, lyric("te", 2, "end"))
                + note("E4", 2, lyric("lo", 1, "end") + lyric("a-b", 2))
            ]
        }
    ),
    "a.abc": abc('C D E2|\nw:Hal--lo\nw:Gr\\"o\\ss-te a\\-b'),
    "a.krn": kern("**kern **text **text", "*M4/4 * *", "4c Hal- Gr&ouml;ß-", "4d . -te", "2e -lo a-b", "*- *- *-"),
}


@pytest.mark.parametrize("name", VERSES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_verse_is_kept(tmp_path, name, encoding):
    declared = '<?xml version="1.0" encoding="windows-1252"?>' * (name == "a.xml" and encoding == "cp1252")
    words = read(saved(tmp_path, name, (declared + VERSES[name]).replace("\n", "\r\n").encode(encoding))).words
    assert words == (
        (0, "Hal", 1, True),
        (0, "Größ", 2, True),
        (1, "te", 2, False),
        (2, "lo", 1, False),
        (2, "a-b", 2, False),
    )


def test_each_pass_of_a_repeat_sings_its_own_line_and_all_sing_the_refrain(tmp_path):
    body = "|:C4|D4|\nw:one two\nw:three four\nE4|F4|\nw:fa la\n[1 G4:|[2 c4|]\nw:first\nw:* last"
    words = read(saved(tmp_path, "a.abc", abc(body))).words
    assert " ".join(word.text for word in words) == "one two fa la first three four fa la last"
    assert {word.verse for word in words} == {1}


def test_abc_words_skip_a_line_that_has_none_and_go_on_at_a_bar_sign(tmp_path):
    words = read(saved(tmp_path, "a.abc", abc("G4|\nC z D E|F4|\nw:a | b"))).words
    assert [(word.start, word.text) for word in words] == [(4, "a"), (8, "b")]


FLAT_NINTH = (
    "<degree><degree-value>9</degree-value><degree-alter>-1</degree-alter><degree-type>add</degree-type></degree>"
)
SYMBOLS = {
    "a.xml": musicxml(
        {
            "Tune": [
                harmony("A", "minor") + harmony("E", "dominant", FLAT_NINTH + "<offset>2</offset>") + note("E4", 4),
                harmony("C", "none")
                + note("E4", 2)
                + harmony("F", "major", "<bass><bass-step>A</bass-step></bass>")
                + note("A4", 2),
            ]
        }
    ),
    "heap.xml": musicxml(
        {
            "Tune": [
                harmony("A", "minor") + harmony("E", "dominant", FLAT_NINTH) + note("E4", 4),
                harmony("C", "none")
                + note("E4", 2)
                + harmony("F", "major", "<bass><bass-step>A</bass-step></bass>")
                + note("A4", 2),
            ]
        }
    ),
    "a.abc": abc('"Am(C)"E2-"E7(♭9)"E2|"N.C."E2 "F/a""Dm"A2|'),
    "line.abc": abc('E2-E2|E2 A2|\ns:"Am" "E7b9" "NC" "F/A"'),
    "a.krn": "**kern\t**mxhm\n[2e\tA minor\n2e]\tE 7b9\n=\t=\n2e\tN.C.\n2a\tF major/A\n*-\t*-\n",
}


@pytest.mark.parametrize("name", SYMBOLS)
def test_chord_symbols_are_kept(tmp_path, name):
    chords = read(saved(tmp_path, name, SYMBOLS[name])).chords
    assert [(at, chord and chord.name()) for at, chord in chords] == [(0, "Am"), (2, "E7b9"), (4, None), (6, "F/A")]


def test_a_repeat_goes_back_to_the_chord_that_was_in_force(tmp_path):
    chords = read(saved(tmp_path, "a.abc", abc('"C"C4|:E4|"G7"D4:|'))).chords
    assert [(at, chord.name()) for at, chord in chords] == [(0, "C"), (8, "G7"), (12, "C"), (16, "G7")]


def test_a_transposing_part_has_its_key_and_chords_as_they_sound(tmp_path):
    attributes = "<key><fifths>2</fifths></key><transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose>"
    score = read(saved(tmp_path, "a.xml", musicxml({"Clarinet": [harmony("D", "major") + note("D5", 4)]}, attributes)))
    assert (score.melody[0].pitch, score.key, score.chords) == (72, Key(), ((0, Chord.parse("C")),))


def test_a_symbol_that_is_no_known_chord_is_refused_with_its_place(tmp_path):
    with pytest.raises(RipienoError, match="line 5.*'C7qq' is not a chord"):
        read(saved(tmp_path, "a.abc", abc('"C7qq"C4|')))


MODES = {
    "a.abc": abc("E F G A|B4|", key="E Dorian"),
    "a.xml": musicxml({"Tune": [note("B4", 4)]}, "<key><fifths>2</fifths><mode>dorian</mode></key>"),
    "a.krn": kern("**kern", "*k[f#c#]", "*e:dor", "1b", "*-"),
}


@pytest.mark.parametrize("name", MODES)
def test_a_mode_is_kept_from_the_file(tmp_path, name):
    assert read(saved(tmp_path, name, MODES[name])).key == Key(4, Mode.DORIAN)


@pytest.mark.parametrize(
    ("signature", "key"), [("G", "Em"), ("D", "Edor"), ("A", "Emix"), ("E", "E"), ("C", "Ephr"), ("B", "Elyd")]
)
def test_a_mode_is_found_in_a_tune_that_has_only_a_signature(tmp_path, signature, key):
    body = "E2 B2|B c d c|B A G F|E2 D2|E F G A|B2 e2|d c B A|G F E2|G A B G|F2 D F|E4|"
    assert str(read(saved(tmp_path, "a.abc", abc(body, key=signature))).key) == key


def test_a_change_of_key_is_kept_and_spelt_as_written(tmp_path):
    score = read(saved(tmp_path, "a.abc", abc("G B d B|G4|\nK:Ebm\nE G B G|E4|", key="Gb")))
    assert (str(score.key), [(at, str(key)) for at, key in score.key_changes]) == ("Gb", [(8, "Ebm")])


def test_an_archive_with_a_broken_list_of_contents(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.mxl", "w") as archive:
        archive.writestr("META-INF/container.xml", "<container><rootfile full-path='it's.xml'/>" + " " * 9999)
        archive.writestr("it's.xml", CUES["a.xml"])
    assert letters(read(tmp_path / "a.mxl").melody) == "C"


def test_a_kern_file_with_two_pieces(tmp_path):
    text = "!!!OTL: One\n**kern\n1c\n*-\n**kern\n1d\n*-\n"
    assert [letters(score.melody) for score in read_all(saved(tmp_path, "a.krn", text))] == ["C", "D"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.abc", abc("C Z99999999|"), "more than 40,000 bars"),
        ("a.abc", abc("P:A\nC|", "P:(((A99)99)99)99\n"), "more than 40,000 parts"),
        ("a.abc", abc("C|:" * 30 + "C:|" * 30), "more than 40,000 bars, with its repeats"),
        ("a.abc", abc("C" + "'" * 9), "beyond the range of MIDI"),
        ("a.krn", "**kern\n" + "\n" * 1_000_001, "more than 1,000,000 lines"),
        ("a.krn", "**kern\t**kern\n4c 4d\n", "line 2.*1 fields between tabs.*2 spines"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><score-partwise/>', "entities"),
        ("a.xml", "<score-partwise>" + "<a/>" * 3_000_001, "more than 3,000,000 tags"),
        ("a.mid", b"MThd\0\0\0\6\0\0\0\1\0\x60MTrk\0\x18\x6a\x08" + b"\0\x90<@\1\x80<\0" * 200_001, "200,000 notes"),
        ("a.mid", b"MThd\0\0\0\6\0\0\0\1\0\x60MTrk\0\2\x49\xf3" + b"\0\xc0\1" * 50_001, "changes of sound"),
    ],
    ids=range(10),
)
def test_what_is_past_a_limit_is_refused(tmp_path, name, content, cause):
    with pytest.raises(RipienoError, match=cause):
        read(saved(tmp_path, name, content))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_among_many_notes_is_read_rightly(tmp_path, encoding):
    text = abc("^C,/2_D,/2 [=E,G,]3|\n" * 400 + "C4|\nw:hör")
    assert read(saved(tmp_path, "a.abc", text.encode(encoding))).words[-1].text == "hör"
