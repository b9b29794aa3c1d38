"""What is said of a file that cannot be played as a song."""

import pytest
from pages import musicxml, saved

from ripieno.music import RipienoError, read, read_full

HEAD = "X:1\nM:4/4\nL:1/4\nK:C\n"


def abc(folder, text):
    """The text is in bar 3, after an upbeat and a bar that a repeat sign cuts in two."""
    return saved(folder, "a.abc", HEAD + f'G|"C"CDEF|GAB:|\nG|"{text}"GABc|')


def xml(folder, inside):
    bars = musicxml("C D E F | G A B C", "4/4").split("<measure>")
    return saved(folder, "a.xml", f'{bars[0]}<measure number="1">{bars[1]}<measure number="2">{inside}{bars[2]}')


def harmony(root, kind):
    return f"<harmony><root><root-step>{root}</root-step></root>{kind}</harmony>"


@pytest.mark.parametrize("text", ["Hm7", "H", "Cfoo", "Ebfoo", "Amajj", "G/X", "F#x", "X7", "am"])
def test_a_misspelt_abc_chord_stops_a_song_and_nothing_else(tmp_path, text):
    with pytest.raises(RipienoError, match=f"bar 3: '{text}' is not a chord"):
        read_full(abc(tmp_path, text))
    assert len(read(abc(tmp_path, text)).melody) == 21


def test_words_over_an_abc_staff_are_harmless(tmp_path):
    words = (
        "Fine|End|Chorus|Bridge|Coda|D.C.|A1|B'|Allegro|Ad lib.|Dim.|Gtr.|BREAK|About|Horns|^Cfoo|_Hm7|f|mf|dim|3|V7"
    )
    for text in words.split("|"):
        assert {chord.name() for _, chord in read_full(abc(tmp_path, text)).score.chords} == {"C"}, text


@pytest.mark.parametrize("kind", ['<kind text="Cfoo">none</kind>', '<kind text="">Tristan</kind>'])
def test_a_musicxml_chord_that_others_pass_over_stops_a_song(tmp_path, kind):
    with pytest.raises(RipienoError, match="bar 2: '(Cfoo|Tristan)' is an unknown kind of chord"):
        read_full(path := xml(tmp_path, harmony("C", kind)))
    assert len(read(path).melody) == 8


@pytest.mark.parametrize(
    ("make", "content", "cause"),
    [
        (abc, "C7qq", "line 6.*bar 3: 'C7qq' is not a chord"),
        (abc, 'C"?"', "line 6.*bar 3.*is not ABC"),
        (xml, harmony("H", "<kind>minor</kind>"), "bar 2: 'H' is not the letter"),
        (xml, harmony("C", "<kind>foo</kind>"), "bar 2: 'foo' is an unknown kind"),
        (xml, "<note><rest/><duration>x</duration></note>", "bar 2: it is damaged.*'x'"),
        (xml, "<note>", "damaged.*line 1, column"),
        ("a.krn", "**kern\t**mxhm\n*M4/4\t*\n1c\tC\n=\t=\n1d\tHm7\n", "line 5, in bar 2: 'Hm7' is not a chord"),
        ("a.abc", HEAD + '"C"z4|"G"x4|', "no melody.*only chord symbols"),
    ],
    ids=lambda value: str(value)[:12] if isinstance(value, str) else "",
)
def test_a_fault_is_given_with_its_bar(tmp_path, make, content, cause):
    with pytest.raises(RipienoError, match=cause):
        read_full(make(tmp_path, content) if callable(make) else saved(tmp_path, make, content))
