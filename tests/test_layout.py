import ast
import re
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest
from peers import ROOT, need

MAY_IMPORT = {
    "support": set(),
    "music": {"support"},
    "models": {"support", "music"},
    "art": {"support", "music"},
    "agent": {"support", "music", "models", "art"},
    "server": {"support", "music", "models", "art", "agent"},
    "cli": {"support", "music", "models", "art", "agent", "server", "patches"},
}


def sources(folder):
    """Each module's dotted name and its syntax tree."""
    for path in (ROOT / folder).rglob("*.py"):
        yield ".".join(path.relative_to(ROOT).with_suffix("").parts), ast.parse(path.read_text("utf-8"))


def imported(module, tree):
    """Dotted names. Those of the project's own relative imports start with a dot."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = ["", *module.split(".")[: -node.level]] if node.level else []
            names = [node.module] if node.module else [alias.name for alias in node.names]
            yield from (".".join([*base, name]) for name in names)


def imports(folder):
    return {name for source in sources(folder) for name in imported(*source)}


def libraries(folder):
    return {name.split(".")[0] for name in imports(folder)} - {""}


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_folders_import_only_those_before_them_and_do_so_relatively(folder):
    own = {name.split(".")[1] for name in imports(folder) if name.startswith(".")}
    assert own <= {folder, *MAY_IMPORT[folder]}
    assert not libraries(folder) & {"ripieno", "pickle", *MAY_IMPORT}


def test_no_modules_import_each_other_in_a_circle():
    graph = {f".{name}": set(imported(name, tree)) for folder in MAY_IMPORT for name, tree in sources(folder)}
    assert ".server.conductor" in graph[".server.controls"]
    TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("folder", ["server", "cli"])
def test_the_agent_is_used_only_through_its_events_status_and_snapshot(folder):
    assert {name for name in imports(folder) if name.startswith(".agent.")} <= {".agent.events", ".agent.parameters"}
    used = {
        node.attr
        for _, tree in sources(folder)
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and ast.unparse(node.value).split(".")[-1] == "agent"
    }
    driving = {"hear", "due", "advance", "prepare", "recover", "lead"}
    assert "hear" in used and used <= {*driving, "settings", "status", "snapshot", "restore"}


def test_the_agent_has_no_clock_and_no_sockets():
    assert not libraries("agent") & {"time", "datetime", "asyncio", "socket", "os", "threading"}


def test_playing_imports_nothing_slow():
    code = "import sys, ripieno.cli.serve, ripieno.agent as a; next(a.generate()); print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )
    assert not loaded & {"music21", "sklearn", "scipy", "matplotlib", "symusic"}


def test_the_readmes_first_command_installs_only_what_playing_needs(tmp_path):
    need("uv")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    flags = re.search(r"uv run (.*)ripieno serve", (ROOT / "README.md").read_text("utf-8"))[1].split()
    command = ["uv", "export", "--no-hashes", "--no-emit-project", *flags]
    installed = re.findall(r"(?m)^([\w-]+)==", subprocess.check_output(command, cwd=tmp_path, text=True))
    assert "supriya-midi" in installed and not {"aalink", "artlib", "hmmlearn", "pytest"} & set(installed)
