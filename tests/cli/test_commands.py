import ctypes
import errno
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from peers import RIPIENO, ROOT, WINDOWS, Process, Server, need
from rigs import tune

from ripieno.cli.main import main
from ripieno.models.evaluation import voice_bits
from ripieno.models.style import load_style, style_paths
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


def test_generate_takes_a_preset_which_flags_outrank(run):
    run("generate -o a.mid --preset waltz --tempo 100 --seed 1")
    assert (str(read("a.mid").metre), round(read("a.mid").tempo)) == ("3/4", 100)


def test_a_melody_keeps_its_instrument_in_whatever_voice_it_is_given(run):
    write(tune(programs={"soprano": 22}), "harmonica.mid")
    run("harmonize harmonica.mid -o a.mid --given tenor")
    programs = read("a.mid").programs
    assert programs["tenor"] == 22 != programs["soprano"]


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
        ("generate -o a.mid --style lost.style", f"lost.style: {os.strerror(errno.ENOENT)}"),
        ("generate -o tune.mid/a.mid", "tune.mid"),
        ("serve --config none.toml", f"none.toml: {ctypes.FormatError(2).rstrip('.') if WINDOWS else 'No such file'}"),
        ("generate -o a.mid --patterns tune.mid", "tune.mid: it is not UTF-8"),
        ("harmonize tune.mid -o a.mid --patterns lost.toml", "lost.toml: "),
        ("generate -o a.mid --preset walz", "did you mean 'waltz'"),
        ("serve --tempo 0", "20 to 300"),
        ("train tune.mid -o tune.mid", "is not a style"),
        ("train tune.mid -o Bach", "comes with Ripieno"),
        ("harmonize *.abc -o out", "*.abc: no file matches"),
    ],
)
def test_errors_are_one_clear_line(run, line, cause):
    said = run(line, status=1)
    assert said.startswith("ripieno: ") and cause in said and said.count("\n") == 1


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "improvise --prime tune.mid -o tune.mid",
        "improvise --prime songs -o songs/../songs/linked.mid",
        "improvise --prime tune.mid -o songs/linked.mid",
        "harmonize songs -o songs",
        "harmonize tune.mid -o .",
        "generate --style style.mid -o style.mid",
        "generate --patterns style.mid -o style.mid",
        "harmonize tune.mid --patterns style.mid -o style.mid",
        "train songs --base ./style.mid -o ./style.mid",
    ],
)
def test_no_command_replaces_its_input(run, tmp_path, line):
    (tmp_path / "songs").mkdir()
    os.link("tune.mid", "songs/linked.mid")
    shutil.copyfile(style_paths()["bach"], "style.mid")
    before = contents(tmp_path)
    assert "is an input" in run(line, status=1) and contents(tmp_path) == before


@pytest.mark.parametrize(
    ("line", "there", "new"),
    [
        ("generate --count 2 -o out", ["001.mid", "002.mid"], ["003.mid", "004.mid"]),
        ("harmonize tune.mid -o out", ["tune.mid", "tune-2.mid"], ["tune-3.mid"]),
        ("inspect -o out", ["phrase-graph.png"], ["chords.png", "phrase-graph-2.png", "rank-frequency.png"]),
    ],
)
def test_no_command_replaces_a_file_that_was_not_named(run, tmp_path, line, there, new):
    (out := tmp_path / "out").mkdir()
    for name in there:
        (out / name).write_text("someone's work")
    before = contents(out)
    said = run(line)
    assert before.items() <= contents(out).items() and new[0] in said
    assert sorted(path.name for path in contents(out).keys() - before.keys()) == new


def test_the_same_harmonisation_is_not_written_twice_and_a_named_file_is_replaced(run, tmp_path):
    write(tune(2), "b[1].abc")
    for _ in range(2):
        run("harmonize *.mid b[?].abc -o out --seed 1")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["b[1].abc", "tune.mid"]
    run("harmonize *.abc -o one")
    run("harmonize tune.mid -o one/b[1].abc")
    assert [read(path).key.tonic for path in (tmp_path / "one").iterdir()] == [0]


def test_retraining_a_name_keeps_each_earlier_style(run):
    versions = []
    for seed in range(3):
        said = run(f"train *.mid -o again --seed {seed}")
        versions.append(style_paths()["again"].read_bytes())
    kept = Path(re.search("is kept as (.*)", said)[1])
    assert sorted(contents(kept.parent).values()) == sorted(versions[:2]) and len(set(versions)) == 3
    run("generate -o a.mid --style", str(kept))


def test_a_pipe_gets_any_name_whatever_the_code_page(tmp_path):
    write(tune(), tmp_path / "Dvořák.mid")
    command = (RIPIENO, "harmonize", "Dvořák.mid", "-o", "Dvořák.abc")
    with Process(*command, cwd=tmp_path, env={"PYTHONIOENCODING": "cp1252"}) as process:
        assert process.wait(60) == 0 and process.said.startswith("Dvořák.abc: C")


@pytest.mark.parametrize("library", ["symusic", "numpy"])
def test_a_missing_runtime_is_named_and_the_score_is_not_blamed(tmp_path, library):
    write(tune(), tmp_path / "tune.mid")
    (tmp_path / f"{library}.py").write_text('raise ImportError("DLL load failed while importing core")')
    with Process(RIPIENO, "harmonize", "tune.mid", "-o", "a.mid", cwd=tmp_path, env={"PYTHONPATH": "."}) as process:
        assert process.wait(60) == 1 and "Visual C++ Redistributable" in process.said
        assert "damaged" not in process.said and process.said.count("\n") == 1


def test_train_by_name_from_a_folder_then_play_and_evaluate(run, tmp_path):
    for n, score in enumerate(load_corpus()[:4]):
        write(score, f"songs/{n}{['.mid', '.abc', '.musicxml', '.mid'][n]}")
    (tmp_path / "songs" / "notes.pdf").write_text("%PDF")
    said = run("train songs -o mine")
    assert f"Skipped {Path('songs/notes.pdf')}" in said and "held-out" in said and "from 4 pieces" in said
    run("generate -o a.mid --style mine")
    found = json.loads(run("evaluate songs/0.mid --json --style mine"))
    ours, theirs = (voice_bits(load_style(name), [read("songs/0.mid")]) for name in ("mine", "bach"))
    assert found["cross_entropy"]["these"] == ours != theirs and found["measures"]["these"]["chords"] > 80


def test_the_thesis_tables_and_pictures(run, tmp_path):
    said = run("evaluate --thesis")
    assert all(f"Table {n}" in said for n in ("3.1", "7.1", "7.2", *(f"8.{n}" for n in range(13, 20))))
    assert "hierarchy, back-off" in said and "phrases shuffled" in said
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


def test_harmonize_takes_the_music_in_a_folder_and_leaves_the_rest(run, tmp_path):
    write(tune(), "in/x.mid")
    (tmp_path / "in/x.krn").write_text("**kern\n1c\n1d\n1c\n*-\n")
    for name in ("x.txt", "._x.mid", "cover.pdf"):
        (tmp_path / "in" / name).write_text("not music")
    run("harmonize in -o out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["x-2.mid", "x.mid"]
    assert "x.txt: it is not MIDI" in run("harmonize in/x.txt in/x.mid -o named", status=1)
    assert len(read("named/x.mid").voices) == 4


def test_priming_skips_what_training_skips(run, tmp_path):
    write(tune(), "in/x.mid")
    (tmp_path / "in/x.txt").write_text("not music")
    (tmp_path / "in/book.abc").write_text("X:1\nK:C\nC ^^^? D|\n\nX:2\nK:C\nCDEF|")
    said = run("improvise -o a.mid --notes 20 --prime in")
    assert said.count("Skipped") == 2 and "book.abc, piece 1" in said and len(read("a.mid").melody) == 20
    assert "x.txt: it is not MIDI" in run("improvise -o b.mid --prime in/x.txt", status=1)


def test_a_lead_sheet_keeps_its_words_chords_and_mode(run, tmp_path):
    text = 'X:1\nT:50% café\nM:4/4\nL:1/4\nK:Edor\n"Em"E2 G2|"A7sus"A2 "DΔ7"F2|"Em"E4|\nw:Sing it a-gain now\n'
    (tmp_path / "a.abc").write_text(text, "utf-8")
    assert "Edor, 4/4" in run("harmonize a.abc -o b.musicxml")
    before, after = read("a.abc"), read("b.musicxml")
    assert (after.title, after.key, after.words, after.chords) == ("50% café", before.key, before.words, before.chords)
    run("harmonize a.abc -o c.abc --key", "G mixolydian", "--chords", "B♭7 C6/9 | NC")
    assert str(read("c.abc").key) == "Gmix" and [c.name() for _, c in read("c.abc").chords[:2]] == ["Bb7", "C6/9"]
