import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ripieno.agent import prepare_song
from ripieno.music import Metre, RipienoError
from ripieno.music.files.chart import parse_chart


def spelt(text, metre="4/4"):
    """Each chord at its crotchet, and then the length."""
    score = parse_chart(text, Metre.parse(metre))
    chords = (f"{chord.name() if chord else 'NC'}@{at:g}" for at, chord in score.chords)
    return " ".join([*chords, f"{score.phrase_ends[0]:g}"])


@pytest.mark.parametrize(
    "text",
    [
        "C | F | G7 | G7",
        "|C|F|G7|%|",
        "|| C | F || G7 | / |]",
        "C | F |\r\n| G7 | |\n",
        "C | F\n\nG7 | G7",
        "C F G7 G7",
        "C, F, G7, %",
        "C - F – G7 - G7",
        "C / / / F / / / G7 / / / %",
        "C/// | F... | G7 - - - | . . . .",
        "4/4 c\u00a0| f\t| (G7) | G7",
        "[Verse]\nC | F\nBridge 2: G7 | G7",
    ],
)
def test_one_chart_typed_in_many_ways(text):
    assert spelt(text) == "C@0 F@4 G7@8 16"


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("C G | C F G | C Dm Em F", "C@0 G@2 C@4 F@6 G@7 C@8 Dm@9 Em@10 F@11 12"),
        ("C . . G | C G . | / F", "C@0 G@3 C@4 G@5 F@10 12"),
        ("C G | % | N.C. | NC G", "C@0 G@2 C@4 G@6 NC@8 G@14 16"),
        ("C . . . . . . G |", "C@0 G@3.5 4"),
        ("3/4 C G | F", "C@0 G@2 F@3 6"),
        ("| (6/8) C G | C / / / / G |", "C@0 G@1.5 C@3 G@5.5 6"),
        ("C | 2/4 F | 4/4 G", "C@0 F@4 G@6 10"),
        ("B♭7(b9, #11) | F♯m7/C♯ | C6/9 | C/E//D-", "Bb7b9#11@0 F#m7/C#@4 C6/9@8 C/E@12 Dm@15 16"),
        ("C |: F | G :| C", "C@0 F@4 G@8 F@12 G@16 C@20 24"),
        ("C | G :|: F | Am :|", "C@0 G@4 C@8 G@12 F@16 Am@20 F@24 Am@28 32"),
        ("||: C G :|| x3\n|: F :|", "C@0 G@2 C@4 G@6 C@8 G@10 F@12 20"),
        ("|: C |1 G :|2 F |", "C@0 G@4 C@8 F@12 16"),
    ],
)
def test_beats_metres_and_repeats(text, meant):
    assert spelt(text) == meant


def test_the_metre_is_the_one_given_unless_the_chart_has_its_own():
    assert spelt("C F", "3/4") == "C@0 F@3 6" and spelt("2/4 C F", "3/4") == "C@0 F@2 4"
    song = prepare_song(parse_chart("3/4 C | 2/4 F | G"), "chart")
    assert [(bar.start, bar.number, str(bar.metre)) for bar in song.bars] == [
        (0, 1, "3/4"),
        (12, 2, "2/4"),
        (20, 3, "2/4"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("C | F | Hm7", "bar 3: 'Hm7' is not a chord"),
        ("|: C :| Cfoo", "bar 2: 'Cfoo' is not a chord"),
        ("C F nonsense", "bar 3: 'nonsense' is not a chord"),
        ("C | C D E F G", "bar 2: 5 chords.*4/4"),
        ("% | C", "bar 1: there is no chord before it"),
        (":| C", "bar 1: there is nothing before"),
        ("C | 4/5 F", "bar 2: the metre 4/5"),
        ("C | F x2", "bar 2: 'x2' must follow a repeat sign"),
        ("C / F / G", "bar 2: it has too few beats"),
        ("C |:", "bar 2: it has no chord"),
        ("", "no chords"),
        ("| N.C. |", "no chords"),
        ("C " * 1001, "2,000 characters"),
        ("|: " + "C | " * 20 + "G :| x99", "1,000 bars"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_names_the_bar_and_the_cause(text, cause):
    with pytest.raises(RipienoError, match=cause):
        parse_chart(text)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*"CCC||||  \n%/.-:(1[2", "G7 ", "|:", ":|", "x0", "7/8", "NC"]), max_size=14))
def test_any_text_is_a_song_or_is_refused(pieces):
    try:
        score = parse_chart("C " + "".join(pieces))
    except RipienoError as error:
        assert str(error).startswith("bar ") or "no chords" in str(error)
    else:
        assert prepare_song(score).end == 4 * score.phrase_ends[0] > 0
