import pytest
from peers import Server
from rigs import Rig

from ripieno.agent import Repattern
from ripieno.models.patterns import load_patterns
from ripieno.music import RipienoError
from ripieno.server.output import Output
from ripieno.server.pattern_file import PatternFile

WALTZ = '[[oompah]]\nmetre = "3/4"\nbass = "1 - . . 5 ."\nchord = ". . x . x ."\n'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.toml"


def loaded(path, text):
    path.write_text(text, "utf-8")
    return [(each.texture, each.metre, each.use, each.cells) for each in load_patterns(path)]


@pytest.mark.parametrize(
    "text",
    [
        WALTZ.replace("[[oompah]]", "[oompah]"),
        WALTZ.replace("metre", "meter"),
        WALTZ.replace("metre", "time"),
        WALTZ.replace("-", "–"),
        WALTZ.replace(".", "0"),
        WALTZ.upper() + 'Use = "Groove"',
    ],
)
def test_a_pattern_may_be_typed_in_other_ways(path, text):
    assert loaded(path, text) == loaded(path, WALTZ)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WALTZ.replace('"3/4"', "“3/4”"), "line 2.*straight quotes"),
        (WALTZ.replace('"3/4"', "3/4"), "line 2.*straight quotes"),
        (WALTZ.replace("[[oompah]]", "[oompah]") * 2, "line 5.*double brackets"),
        (WALTZ.replace("[[oompah]]", ""), "metre: it belongs to no pattern"),
        (WALTZ.replace("oompah", "pad"), "pad takes no patterns"),
        (WALTZ.replace("x .", "x _"), r"oompah\[1\].chord: sign 4, '_'.* - holds and \. rests"),
        (WALTZ.replace("x .", "x ~"), "only the bass"),
        (WALTZ.replace("1 - . . 5 .", "1—5—"), "sign 2, '—'"),  # each dash was two hyphens
        (WALTZ + 'time = "4/4"', "'metre' twice"),
    ],
)
def test_a_bad_pattern_gives_the_place_and_the_cause(path, text, cause):
    with pytest.raises(RipienoError, match=f"mine.toml: .*{cause}"):
        loaded(path, text)


async def test_edits_are_taken_up_once_they_settle_and_a_bad_or_lost_file_changes_nothing(path):
    rig = Rig()
    news = []
    ear = Output("ear")
    ear.announce = lambda topic, values: news.extend(values)
    rig.conductor.add(ear)
    rig.conductor.submit = lambda event: news.append(len(event.patterns) if isinstance(event, Repattern) else event)
    file = PatternFile(rig.controls)

    async def looks(where=path):
        found = []
        for _ in range(3):
            await file.look(where)
            found.append(news.pop() if news else None)
        return found

    path.write_text(WALTZ, "utf-8")
    assert await looks() == [1, None, None]
    path.write_text(WALTZ.replace("5", "9"), "utf-8")
    _, error, again = await looks()
    assert "oompah[1].bass: sign 5, '9'" in error and "mine" not in error and not again
    path.unlink()
    _, error, again = await looks()
    assert "refused" in error and "mine" not in error + file.states["patterns"] and not again
    path.write_text(WALTZ * 2, "utf-8")
    assert await looks() == [None, 2, None] and file.states == {"patterns": "ok"}
    assert await looks(None) == [0, None, None] and not file.states and not news


def test_it_plays_in_spite_of_a_bad_file_and_takes_it_up_when_it_is_mended(path):
    path.write_text(WALTZ.replace("bass", "base"), "utf-8")
    with Server("--patterns", path) as server:
        assert "oompah[1]: unknown key 'base'" in server.osc.expect("error")[0]
        server.osc.expect("note")
        assert "did you mean 'bass'" in server.health()["outputs"]["patterns"]
        path.write_text(WALTZ, "utf-8")
        server.says(r"(?s)mine.toml: the pattern file is refused.*Patterns: 1 from")
