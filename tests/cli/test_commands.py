import json
import os
import subprocess
import sys

import pytest
from peers import ROOT, Server, need
from rigs import tune

from ripieno.cli.main import main
from ripieno.music import Chord, Grid, load_corpus, read, write


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write(tune(), tmp_path / "tune.mid")

    def run(line, *more, status=0):
        assert main([*line.split(), *more]) == status
        out, err = capsys.readouterr()
        return out if "--json" in line else out + err

    return run


def test_generate_is_repeatable_and_obeys_its_flags(run, tmp_path):
    for name in "ab":
        run(f"generate -o {name}.mid --seed 4 --key F#m --metre 3/4")
    assert (tmp_path / "a.mid").read_bytes() == (tmp_path / "b.mid").read_bytes()
    assert (str(read("a.mid").key), str(read("a.mid").metre)) == ("F#m", "3/4")
    run("generate -o many --count 3 --network S-B")
    assert len({path.read_bytes() for path in (tmp_path / "many").glob("*.mid")}) == 3


def test_harmonize_keeps_names_and_goes_on_past_a_bad_file(run, tmp_path):
    write(tune(2), "second.abc")
    (tmp_path / "bad.mid").write_text("no")
    assert "bad.mid: it is not a MIDI file" in run(
        "harmonize tune.mid bad.mid second.abc -o out --given tenor", status=1
    )
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["second.abc", "tune.mid"]
    assert read("out/tune.mid").voices["tenor"] == read("tune.mid").melody
    run("harmonize tune.mid -o c.mid --chords", "C | G . . Am")
    assert [Chord.of(Grid.of(read("c.mid")).pitch[t]).bass for t in (0, 16, 28)] == [0, 7, 9]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("harmonize nowhere.mid -o a.mid", "nowhere.mid: no such file"),
        ("harmonize tune.mid -o tune.mid", "would be overwritten"),
        ("generate -o a.wav", "must end in .mid"),
        ("generate -o a.mid --key H", "not a key"),
        ("generate -o a.mid --network BS", "did you mean 'B-S'"),
        ("generate -o a.mid --style lost.style", "lost.style: No such file"),
        ("generate -o tune.mid/a.mid", "tune.mid"),
        ("serve --config none.toml", "none.toml: No such file"),
        ("serve --tempo 0", "20 to 300"),
        ("train tune.mid -o tune.mid", "is not a style"),
    ],
)
def test_errors_are_one_clear_line(run, line, cause):
    said = run(line, status=1)
    assert said.startswith("ripieno: ") and cause in said and said.count("\n") == 1


def test_train_by_name_from_a_folder_then_play_and_evaluate(run, tmp_path):
    for n, score in enumerate(load_corpus()[:4]):
        write(score, f"songs/{n}{['.mid', '.abc', '.musicxml', '.mid'][n]}")
    (tmp_path / "songs" / "notes.pdf").write_text("%PDF")
    said = run("train songs -o mine")
    assert "Skipped songs/notes.pdf" in said and "held-out" in said and "from 4 pieces" in said
    run("generate -o a.mid --style mine")
    ours, theirs = (json.loads(run(f"evaluate songs/0.mid --json --style {name}")) for name in ("mine", "bach"))
    assert ours["cross_entropy"] != theirs["cross_entropy"] and ours["measures"]["these"]["chords"] > 80


def test_the_thesis_tables_and_pictures(run, tmp_path):
    said = run("evaluate --thesis")
    assert all(f"Table {n}" in said for n in ("3.1", "7.1", "7.2", *(f"8.{n}" for n in range(13, 20))))
    assert "phrase 4" in run("inspect --network B-S -o .")
    run("improvise -o line.abc --notes 60 --plot line.png --prime tune.mid")
    assert len(read("line.abc").melody) == 60
    assert all((tmp_path / f"{n}.png").read_bytes()[1:4] == b"PNG" for n in ("line", "phrase-graph", "rank-frequency"))


def test_patches_never_overwrites_an_edit(run, tmp_path):
    run("patches mine")
    (tmp_path / "mine" / "puredata" / "ripieno.pd").write_text("edited")
    assert (
        "left as it is" in run("patches mine")
        and (tmp_path / "mine" / "puredata" / "ripieno.pd").read_text() == "edited"
    )


def test_a_wheel_from_a_git_url_serves_and_generates_from_another_folder(tmp_path):
    need("uv", "git")
    source, site = tmp_path / "source", tmp_path / "site"

    def call(*command, **options):
        return subprocess.run([str(word) for word in command], check=True, capture_output=True, **options).stdout

    call("git", "init", source)
    git = [
        "git",
        f"--git-dir={source}/.git",
        f"--work-tree={ROOT}",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.test",
    ]
    call(*git, "add", "-A", cwd=ROOT)
    call(*git, "commit", "-m", "a copy")
    call("uv", "pip", "install", "--python", sys.executable, "--no-deps", "--target", site, f"git+file://{source}")
    # Without site's start-up hooks the checkout is out of reach, and only the dependencies are borrowed.
    env = {"PYTHONPATH": os.pathsep.join([str(site), *(p for p in sys.path if p.endswith("site-packages"))])}
    program = (sys.executable, "-S", site / "bin" / "ripieno")
    call(*program, "generate", "-o", "a.mid", "--style", "ryans", cwd=tmp_path, env=os.environ | env)
    assert b"ripieno.scd" in call(*program, "patches", "p", cwd=tmp_path, env=os.environ | env)
    with Server(program=program, cwd=tmp_path, env=env) as server:
        assert server.osc.expect("note") and server.health()["running"]
    assert len(read(tmp_path / "a.mid").voices) == 4 and not (site / "models").exists()
