"""The parameters and actions, described as OSCQuery asks."""

from typing import Any

from ...agent.parameters import PARAMETERS
from ..actions import ACTIONS
from ..controls import Controls

_WRITE = 2
_READ_WRITE = 3


def host_info(name: str, osc_port: int) -> dict[str, Any]:
    extensions = dict.fromkeys(("ACCESS", "VALUE", "RANGE", "DESCRIPTION"), True)
    return {"NAME": name, "OSC_PORT": osc_port, "OSC_TRANSPORT": "UDP", "EXTENSIONS": extensions}


def node(path: str, controls: Controls) -> dict[str, Any] | None:
    settings = controls.settings
    methods: dict[str, dict[str, Any]] = {
        "note": {
            "DESCRIPTION": "Pitch and velocity; 0 releases",
            "TYPE": "ii",
            "RANGE": [{"MIN": 0, "MAX": 127}] * 2,
        },
        "chord": {"DESCRIPTION": "A chord to play over", "TYPE": "s"},
        "chords": {"DESCRIPTION": "A chart to go round, such as C | F | G7", "TYPE": "s"},
        "bar": {"DESCRIPTION": "Go to a bar of the song", "TYPE": "i"},
        "preset": {"DESCRIPTION": "Apply a preset", "TYPE": "s"},
        **{name: {"DESCRIPTION": about} for name, about in ACTIONS.items()},
    }
    for name, p in PARAMETERS.items():
        methods[name] = {
            "DESCRIPTION": p.help,
            "TYPE": {"float": "f", "str": "s"}.get(p.kind, "i"),
            "ACCESS": _READ_WRITE,
            "VALUE": [int(settings[name]) if p.kind == "bool" else settings[name]],
            "RANGE": [{"VALS": controls.choices_of(p)} if p.choices else {"MIN": p.low, "MAX": p.high}],
        }
    del methods["loop"]["RANGE"]  # any text, which a client would otherwise show as a menu of one
    contents = {}
    for name, method in methods.items():
        contents[name] = {"FULL_PATH": f"/ripieno/{name}", "ACCESS": _WRITE} | method
    found: Any = {
        "FULL_PATH": "/",
        "ACCESS": 0,
        "CONTENTS": {"ripieno": {"FULL_PATH": "/ripieno", "ACCESS": 0, "CONTENTS": contents}},
    }
    for name in filter(None, path.split("/")):
        found = found and found.get("CONTENTS", {}).get(name)
    return found
