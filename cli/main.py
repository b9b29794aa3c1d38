"""The `ripieno` command: its flags, and turning errors into one clear line."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from ..agent.parameters import PARAMETERS
from ..art import PRESETS
from ..music import RipienoError
from .display import printable

_LIVE_ONLY = ("mode", "clock", "split", "pause", "swing", "volume")
_FILES = [name for name in PARAMETERS if name not in _LIVE_ONLY and not name.endswith("_channel")]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"ripieno: {message}\nSee `{self.prog} --help`.\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:  # pyright: ignore
        print("ripieno", import_module("importlib.metadata").version("ripieno"))
        parser.exit()


def _count(most: int) -> "type[int]":
    def count(text: str) -> int:
        if not (text.isdecimal() and 1 <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"must be a whole number from 1 to {most:,}")
        return int(text)

    return count  # pyright: ignore[reportReturnType]


def _parameters(command: argparse.ArgumentParser, names: Sequence[str]) -> None:
    group = command.add_argument_group("parameters")
    for p in (PARAMETERS[name] for name in names):
        span = {"key": "auto, or such as G, Bb, F#m", "style": "a name or a file"}.get(p.name, p.span)
        span += ", or a .toml file" * (p.name == "network")
        default = "" if p.name == "seed" or p.kind == "bool" else f"; default {p.default}"
        switch = {"nargs": "?", "const": "on"} if p.kind == "bool" else {}
        metavar = {"str": "NAME", "bool": "on|off"}.get(p.kind, "N")
        group.add_argument(f"--{p.name.replace('_', '-')}", metavar=metavar, help=f"{p.help} ({span}{default})", **switch)  # pyright: ignore


def _addresses(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--config", type=Path, metavar="FILE", help="a TOML set-up; flags override it")
    add("--host", help="the address to listen on (default 127.0.0.1)")
    add("--osc-port", type=int, metavar="PORT", help="default 9400")
    add("--osc-out", action="append", metavar="HOST:PORT", help="repeatable (default 127.0.0.1:9401)")
    add("--web-port", type=int, metavar="PORT", help="default 9402")
    add("--midi-in", action="append", metavar="NAME", help="part of a port's name; repeatable")
    add("--midi-out", action="append", metavar="NAME", help="part of a port's name; repeatable")
    add("--mqtt", metavar="HOST:PORT", help="a broker")


def parser() -> argparse.ArgumentParser:
    top = _Parser(prog="ripieno", description="An improvising ensemble. `ripieno serve` starts it playing.")
    top.add_argument("--version", action=_Version, nargs=0, help="show the version")
    commands = top.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, about: str, out: str = "") -> argparse.ArgumentParser:
        made = commands.add_parser(name, help=about, description=about)
        if out:
            made.add_argument("-o", "--out", type=Path, required=True, help=out)
        return made

    score_file = "a .mid, .musicxml or .abc file"
    serve = command("serve", "Play, listen and accompany, over OSC, MIDI, MQTT and the stage page")
    _addresses(serve)
    serve.add_argument("--no-browser", action="store_true", help="do not open the stage page")
    serve.add_argument("--no-midi", action="store_true", help="make no virtual MIDI ports")
    serve.add_argument("--midi-clock-out", action="store_true", help="send MIDI clock to the MIDI outputs")
    serve.add_argument("--id", help="this room's name in MQTT topics (default main)")
    serve.add_argument("--state", type=Path, metavar="DIR", help="keep what it learns, and its settings, here")
    serve.add_argument("--record", type=Path, metavar="DIR", help="keep performances here, as MIDI files")
    serve.add_argument("--prime", action="append", metavar="PATH", help="music for the novelty layers to hear first")
    _parameters(serve, list(PARAMETERS))

    generate = command("generate", "Write new pieces", f"{score_file}; with --count, a folder")
    generate.add_argument("--count", type=_count(100_000), metavar="N", help="how many")
    _parameters(generate, [name for name in _FILES if name != "given"])

    harmonize = command("harmonize", "Add the other voices to a melody", f"{score_file}; with several melodies, a folder")
    harmonize.add_argument("files", nargs="+", type=Path, metavar="FILE", help="MIDI, MusicXML, ABC or kern")
    harmonize.add_argument("--given", action="append", metavar="VOICE", help="the melody's voice (default soprano); several keep those voices")
    harmonize.add_argument("--part", help="the melody's part, by number or name")
    harmonize.add_argument("--chords", metavar="TEXT", help="chords by the bar, such as 'C | F G7 | C'")
    harmonize.add_argument("--live", action="store_true", help="never look ahead, exactly as on stage")
    _parameters(harmonize, [name for name in _FILES if name not in ("given", "transpose")])

    improvise = command("improvise", "Write one line from the novelty layers", score_file)
    improvise.add_argument("--notes", type=_count(1_000_000), default=200, metavar="N", help="default 200")
    improvise.add_argument("--preset", choices=PRESETS, default="full", help="bare is the paper's model")
    improvise.add_argument("--prime", action="append", metavar="PATH", help="music, or a style, to hear first")
    improvise.add_argument("--plot", type=Path, metavar="FILE", help="a picture of the line and the rewards")
    _parameters(improvise, ["weighting", "key", "tempo", "seed"])

    train = command("train", "Learn a style", "a name to keep it under, or a .style file")
    train.add_argument("paths", nargs="+", metavar="PATH", help="files, folders, bach or ryans")
    train.add_argument("--base", default="bach", metavar="STYLE", help="the style to adapt (default bach), or none")
    train.add_argument("--network", action="append", default=[], metavar="FILE", help="also train this network's layers")
    train.add_argument("--seed", type=int, default=0, metavar="N")

    evaluate = command("evaluate", "Cross-entropy by layer, and musical measures beside Bach's")
    evaluate.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="scores (default: the chorales)")
    evaluate.add_argument("--thesis", action="store_true", help="rebuild the tables of Weiland's thesis")
    evaluate.add_argument("--json", action="store_true", help="print JSON")
    _parameters(evaluate, ["style", "network"])

    inspect = command("inspect", "Show what a style has learnt")
    inspect.add_argument("-o", "--out", type=Path, metavar="DIR", help="also draw pictures here")
    inspect.add_argument("--layer", help="by default the first voice")
    inspect.add_argument("--from", dest="origin", default="C", metavar="PITCH", help="for the transition table (default C)")
    inspect.add_argument("--input", metavar="SYMBOL", help="for the transition table (default beat 4, or pitch G)")
    _parameters(inspect, ["style", "network", "key", "metre"])

    doctor = command("doctor", "Check the ports, play a test note on each output, and show what comes in")
    _addresses(doctor)
    doctor.add_argument("--listen", type=float, default=3.0, metavar="SECONDS", help="default 3")
    command("patches", "Copy out the Max, SuperCollider and Pure Data patches").add_argument("folder", type=Path, metavar="DIR")
    return top


def main(argv: Sequence[str] | None = None) -> int:
    top = parser()
    args = top.parse_args(argv)
    if not args.command:
        top.print_help()
        return 0
    try:
        return import_module(f".{args.command}", __package__).run(args) or 0
    except RipienoError as error:
        message = str(error)
    except BrokenPipeError:
        return 1
    except OSError as error:
        message = f"{error.filename2 or error.filename}: {error.strerror}" if error.filename else str(error)
    except KeyboardInterrupt:
        return 130
    print("ripieno:", printable(message), file=sys.stderr)
    return 1
