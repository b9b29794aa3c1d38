import ast
import re
import shutil
import subprocess
import sys

import pytest
from peers import ROOT, need

MAY_IMPORT = {
    "music": set(),
    "models": {"music"},
    "art": {"music"},
    "agent": {"music", "models", "art"},
    "server": {"music", "models", "art", "agent"},
    "cli": {"music", "models", "art", "agent", "server", "patches"},
}


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        depth = len(path.relative_to(ROOT / folder).parts) - 1
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((0, alias.name.split(".")[0]) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                level = node.level and max(node.level - depth, 1)  # as seen from the folder itself
                yield level, (node.module or node.names[0].name).split(".")[0]


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_folders_import_only_those_before_them_and_do_so_relatively(folder):
    found = set(imports(folder))
    assert {name for level, name in found if level == 2} <= MAY_IMPORT[folder]
    assert not {name for level, name in found if level == 0} & {"ripieno", "pickle", *MAY_IMPORT}


def test_the_agent_has_no_clock_and_no_sockets():
    assert not {name for level, name in imports("agent") if level == 0} & {
        "time",
        "datetime",
        "asyncio",
        "socket",
        "os",
        "threading",
    }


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
