"""Each command's flags."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..agent.parameters import PARAMETERS
from ..art import PRESETS
from ..server.presets import Presets

if TYPE_CHECKING:
    from ..server.config import Config

_SCORE = "a .mid, .musicxml or .abc file"
_LIVE_ONLY = ("mode", "clock", "split", "pause", "volume", "song", "intro", "verses", "loop", "dropout")
_FILES = [name for name in PARAMETERS if name not in _LIVE_ONLY and not name.endswith("_channel")]


def _out(command: argparse.ArgumentParser, about: str) -> None:
    command.add_argument("-o", "--out", type=Path, required=True, help=about)


def _patterns(command: argparse.ArgumentParser) -> None:
    command.add_argument("--patterns", type=Path, metavar="FILE", help="patterns of your own for the textures, in TOML")


def _preset(command: argparse.ArgumentParser) -> None:
    command.add_argument("--preset", metavar="NAME", help=f"{', '.join(Presets().names)}; other flags outrank it")


def _count(most: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not (text.isdecimal() and 1 <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"must be a whole number from 1 to {most:,}")
        return int(text)

    return count


def _parameters(command: argparse.ArgumentParser, names: Sequence[str]) -> None:
    group = command.add_argument_group("parameters")
    for p in (PARAMETERS[name] for name in names):
        span = p.span + ", or a file" * (p.name in ("style", "network", "song"))
        default = "" if p.name == "seed" or p.kind == "bool" else f"; default {p.default}"
        switch: dict[str, Any] = {"nargs": "?", "const": "on"} if p.kind == "bool" else {}
        metavar = {"str": "NAME", "bool": "on|off"}.get(p.kind, "N")
        flag = "--" + p.name.replace("_", "-")
        group.add_argument(flag, metavar=metavar, help=f"{p.help} ({span}{default})", **switch)


def _default_config() -> Config:
    from ..server.config import Config  # here, since the file commands need no server

    return Config()


def _addresses(command: argparse.ArgumentParser) -> None:
    default = _default_config()
    out = default.osc.out[0].address
    add = command.add_argument
    add("--config", type=Path, metavar="FILE", help="a TOML set-up; flags override it")
    add("--host", help=f"the address to listen on (default {default.host})")
    add("--osc-port", type=int, metavar="PORT", help=f"default {default.osc.port}")
    add("--osc-out", action="append", metavar="HOST:PORT", help=f"repeatable (default {out})")
    add("--web-port", type=int, metavar="PORT", help=f"default {default.web.port}")
    add("--midi-in", action="append", metavar="NAME", help="part of a port's name; repeatable")
    add("--midi-out", action="append", metavar="NAME", help="part of a port's name; repeatable")
    add("--audio-in", action="append", metavar="NAME", help="a microphone: part of a device's name, or default")
    add("--mqtt", metavar="HOST:PORT", help="a broker")


def serve(command: argparse.ArgumentParser) -> None:
    _addresses(command)
    add = command.add_argument
    add("--no-browser", action="store_true", help="do not open the stage page")
    add("--no-midi", action="store_true", help="make no virtual MIDI ports")
    add("--midi-clock-out", action="store_true", help="send MIDI clock to the MIDI outputs")
    add("--midi-programs", action="store_true", help="send program changes to the MIDI outputs")
    add("--id", help=f"this room's name in MQTT topics (default {_default_config().id})")
    add("--state", type=Path, metavar="DIR", help="keep what it learns, and its settings, here")
    add("--record", type=Path, metavar="DIR", help="keep performances here, as MIDI files")
    add("--prime", action="append", metavar="PATH", help="music for the novelty layers to hear first")
    add("--chords", metavar="CHART", help="a chart to go round, such as 'C | F | G7', in place of a song")
    _preset(command)
    _patterns(command)
    _parameters(command, list(PARAMETERS))


def generate(command: argparse.ArgumentParser) -> None:
    _out(command, f"{_SCORE}; with --count, a folder")
    command.add_argument("--count", type=_count(100_000), metavar="N", help="how many")
    _preset(command)
    _patterns(command)
    _parameters(command, [name for name in _FILES if name != "given"])


def harmonize(command: argparse.ArgumentParser) -> None:
    _out(command, f"{_SCORE}; with several melodies, a folder")
    add = command.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="MIDI, MusicXML, ABC, kern or a recording")
    add(
        "--given",
        action="append",
        metavar="VOICE",
        help="the melody's voice (default soprano); several keep those voices",
    )
    add("--part", help="the melody's part, by number or name")
    add("--chords", metavar="TEXT", help="chords by the bar, such as 'C | F G7 | C', in place of the file's")
    add("--live", action="store_true", help="never look ahead, exactly as on stage")
    _patterns(command)
    _parameters(command, [name for name in _FILES if name not in ("given", "transpose")])


def transcribe(command: argparse.ArgumentParser) -> None:
    _out(command, ".mid for the real times, or .musicxml or .abc for bars")
    command.add_argument("audio", type=Path, metavar="AUDIO", help="WAV, FLAC, MP3 or Ogg")
    _parameters(command, ["metre", "tempo"])


def improvise(command: argparse.ArgumentParser) -> None:
    _out(command, _SCORE)
    add = command.add_argument
    add("--notes", type=_count(1_000_000), default=200, metavar="N", help="default 200")
    add("--preset", choices=PRESETS, default="full", help="bare is the paper's model")
    add("--prime", action="append", metavar="PATH", help="music, or a style, to hear first")
    add("--plot", type=Path, metavar="FILE", help="a picture of the line and the rewards")
    _parameters(command, ["weighting", "key", "tempo", "seed"])


def train(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-o", "--out", required=True, help="a name to keep it under, or a .style file")
    add("paths", nargs="+", metavar="PATH", help="files, folders, bach or ryans")
    add("--base", default="bach", metavar="STYLE", help="the style to adapt (default bach), or none")
    add("--network", action="append", default=[], metavar="FILE", help="also train this network's layers")
    add("--seed", type=int, default=0, metavar="N")


def evaluate(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="scores (default: the chorales)")
    add("--thesis", action="store_true", help="rebuild the tables of Weiland's thesis")
    add("--json", action="store_true", help="print JSON")
    _parameters(command, ["style", "network"])


def inspect(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-o", "--out", type=Path, metavar="DIR", help="also draw pictures here")
    add("--layer", help="by default the first voice")
    add("--from", dest="origin", default="C", metavar="PITCH", help="for the transition table (default C)")
    add("--input", metavar="SYMBOL", help="for the transition table (default beat 4, or pitch G)")
    _parameters(command, ["style", "network", "key", "metre"])


def doctor(command: argparse.ArgumentParser) -> None:
    _addresses(command)
    command.add_argument("--listen", type=float, default=3.0, metavar="SECONDS", help="default 3")


def patches(command: argparse.ArgumentParser) -> None:
    command.add_argument("folder", type=Path, metavar="DIR")


def parameters(command: argparse.ArgumentParser) -> None:
    """It has none."""
