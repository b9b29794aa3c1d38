"""The docs' commands, Python and TOML are run, and so are the examples."""

import re
import shlex
import shutil
import sys
from functools import cache

import pytest
from peers import ROOT, Process, Server

from ripieno.cli.main import main
from ripieno.models import load_network
from ripieno.models.patterns import TEXTURES, load_patterns
from ripieno.server.config import load_config

PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


def each_with(language):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if blocks(p, language)], ids=lambda p: str(p.relative_to(ROOT))
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", copy_function=shutil.copyfile)  # Wine has no CopyFile2
    monkeypatch.chdir(tmp_path)


@cache
def faults_in_serving(*flags):
    """Several pages start it in the same way."""
    # A broker that the example names is not ours to call, so it gets a port where nothing listens.
    with Server(*flags, *["--mqtt", "127.0.0.1:9"] * ("--config" in flags)) as server:
        return server.health()["faults"]


@each_with("sh")
def test_commands(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *words = shlex.split(line.removeprefix("uv run "), comments=True)
        if program != "ripieno":
            assert program in ("pip", "--group"), line  # this suite, the install test and the benchmarks
        elif words[0] == "serve":
            assert faults_in_serving(*words[1:]) == 0, line
        else:
            assert main(words) == 0, line


@each_with("python")
def test_python(page, capsys):
    for block in blocks(page, "python"):
        exec(block, {})
        assert capsys.readouterr().out


@each_with("toml")
def test_toml(page, tmp_path):
    for block in blocks(page, "toml"):
        (tmp_path / "a.toml").write_text(block, "utf-8")
        is_pattern = any(f"[[{texture}]]" in block for texture in TEXTURES)
        load = load_patterns if is_pattern else load_network if "layers" in block else load_config
        assert load(tmp_path / "a.toml")


def test_links_lead_somewhere():
    for page in PAGES:
        for target, _, heading in (
            link.partition("#") for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text("utf-8"))
        ):
            assert (linked := page.parent / target if target else page).exists(), (page, target)
            if heading:
                assert heading in [
                    re.sub(r"\W+", "-", h.lower()) for h in re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8"))
                ]


def test_the_parameter_reference_is_the_table(capsys):
    main(["parameters"])
    assert capsys.readouterr().out == (ROOT / "docs" / "parameters.md").read_text("utf-8")


def test_the_osc_example_is_accompanied(tmp_path):
    (tmp_path / "short.abc").write_text("X:1\nL:1/4\nQ:1/4=160\nK:C\ncde|")
    example = ROOT / "examples" / "play_over_osc.py"
    with Server() as server, Process(sys.executable, example, "short.abc", server.osc.to) as player:
        assert player.wait(20) == 0 and all(voice in player.said for voice in ("alto", "tenor", "bass"))
