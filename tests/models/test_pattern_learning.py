"""Figures of accompaniment, from scores to patterns, and through `train` and `inspect`."""

import tomllib
from dataclasses import replace

import pytest

from ripieno.cli.main import main
from ripieno.models import load_style, train
from ripieno.models.patterns import load_patterns, read_patterns, toml_of
from ripieno.models.patterns.files import SHIPPED
from ripieno.models.patterns.learning import learn_patterns
from ripieno.music import RipienoError, read

WALTZ = "C,,2 [E,G,C]2 [E,G,C]2 | G,,,2 [D,G,B,]2 [D,G,B,]2 |"


def song(folder, metre, left_hand, name="song"):
    """A voice in long notes, over a piano that repeats two bars."""
    count, unit = map(int, metre.split("/"))
    tune = "e{0} | d{0} |".format(8 * count // unit)
    text = f'X:1\nM:{metre}\nL:1/8\nK:C\nV:1 name="Voice"\n{tune * 4}\nV:2 name="Piano"\n{left_hand * 4}\n'
    (folder / f"{name}.abc").write_text(text, "utf-8")
    return read(folder / f"{name}.abc")


@pytest.mark.parametrize(
    ("metre", "left_hand", "texture", "as_metre", "rows"),
    [
        ("3/4", WALTZ, "oompah", "3/4", {"bass": "x..", "chord": ".xx"}),
        ("6/4", WALTZ.replace("|", "", 1) * 2, "oompah", "3/4", {"bass": "x..", "chord": ".xx"}),
        ("2/4", "C,, [E,G,C] G,,, [E,G,C] |" * 2, "oompah", "2/4", {"bass": "x.5.", "chord": ".x.x"}),
        (
            "2/2",
            "[C,,C,]E,G,C [C,,C,]E,G,C | [G,,,G,,]D,G,B, [G,,,G,,]D,G,B, |",
            "arpeggio",
            "4/4",
            {"bass": "x---x---", "low": ".x---x--", "middle": "..x---x-", "high": "...x---x"},
        ),
        (
            "2/4",
            "(3C,,[E,G,][E,G,] (3C,,[E,G,][E,G,] |" * 2,
            "oompah",
            "6/8",
            {"bass": "x..x..", "chord": ".xx.xx"},
        ),
        (
            "4/4",
            "[C,,2E,2G,2] D,,2 E,,2 F,,2 | [G,,2B,2D2] F,,2 E,,2 D,,2 |",
            "walking",
            "4/4",
            {"bass": "x~~>", "chord": "x..."},
        ),
    ],
)
def test_a_figure_is_read_over_changing_chords(tmp_path, metre, left_hand, texture, as_metre, rows):
    (pattern,) = learn_patterns([song(tmp_path, metre, left_hand)])
    assert (pattern.texture, str(pattern.metre)) == (texture, as_metre)
    assert {part: row.replace(" ", "") for part, row in pattern.rows.items()} == rows


def test_the_commoner_figure_weighs_more_and_a_hymn_has_none(tmp_path):
    waltz = song(tmp_path, "3/4", WALTZ)
    repeated = song(tmp_path, "3/4", "C,,[E,G,][E,G,][E,G,][E,G,][E,G,] |" * 2)
    first, second = learn_patterns([repeated, waltz, waltz, waltz])
    assert first.rows["chord"] == ". x x" and first.weight > 1 > second.weight
    assert learn_patterns([song(tmp_path, "3/4", "[C,,E,G,]6 | [G,,,D,G,]6 |")]) == ()


def test_train_keeps_the_patterns_and_inspect_prints_them_as_a_file(tmp_path, capsys):
    score = song(tmp_path, "3/4", WALTZ)
    assert main(["train", str(tmp_path / "song.abc"), "-o", str(tmp_path / "a.style")]) == 0
    assert "Patterns: 1 oompah" in capsys.readouterr().out
    assert main(["inspect", "--style", str(tmp_path / "a.style")]) == 0
    printed = capsys.readouterr().out
    (pattern,) = read_patterns(tomllib.loads(printed[printed.index("# The style's patterns") :]))
    assert pattern.rows == {"bass": "x . .", "chord": ". x x"}
    adapted = train([replace(score, voices={"soprano": score.melody})], load_style(tmp_path / "a.style"))
    assert toml_of(adapted.patterns) == toml_of([pattern])


def test_a_style_with_a_spoilt_pattern_is_refused_with_the_place(tmp_path):
    pattern = load_patterns(SHIPPED / "lieder.toml")[0]
    replace(load_style(), patterns=(replace(pattern, rows={"bass": "q"}),)).save(tmp_path / "a.style")
    with pytest.raises(RipienoError, match=r"a\.style: \w+\[1\]\.bass: sign 1"):
        load_style(tmp_path / "a.style")
