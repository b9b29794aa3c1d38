"""The `ripieno` command.

It imports only what the chosen command needs, and turns errors into one line.
"""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from ..server.libraries import cannot_load
from .display import printable

COMMANDS = {
    "serve": "Play, listen and accompany, over OSC, MIDI, MQTT and the stage page",
    "generate": "Write new pieces",
    "harmonize": "Add the other voices to a melody",
    "transcribe": "Write the notes that the microphone input would hear in a recording",
    "improvise": "Write one line from the novelty layers",
    "train": "Learn a style",
    "evaluate": "Cross-entropy by layer, and musical measures beside Bach's",
    "inspect": "Show what a style has learnt",
    "parameters": "List the parameters and actions",
    "doctor": "Check the ports, play a test note on each output, and show what comes in",
    "patches": "Copy out the Max, SuperCollider and Pure Data patches",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"ripieno: {message}\nSee `{self.prog} --help`.\n")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    description = "An improvising ensemble. `ripieno serve` starts it playing."
    top = _Parser(prog="ripieno", description=description)
    top.add_argument("--version", action="store_true", help="show the version")
    commands = top.add_subparsers(dest="command", metavar="COMMAND")
    for name, about in COMMANDS.items():
        command = commands.add_parser(name, help=about, description=about)
        if name in argv[:1]:
            getattr(import_module(".flags", __package__), name)(command)
    args = top.parse_args(argv)
    if not args.command:
        if args.version:
            print("ripieno", import_module("importlib.metadata").version("ripieno"))
        else:
            print(top.format_help())
        top.exit()
    return args


def _prepare_streams() -> None:
    """Send a closed stream nowhere, and give a pipe or a file UTF-8 whatever the code page."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:  # opening it now also keeps its number from a socket or a file
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
        elif mode == "w" and isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _load(argv: Sequence[str]) -> None:
    """Import what the command needs. All of it stays for good, so the garbage collector need never walk it."""
    gc.disable()
    try:
        if argv and argv[0] in COMMANDS:
            import_module(f".{argv[0]}", __package__)
    finally:
        gc.freeze()
        gc.enable()


def _run(args: argparse.Namespace) -> int | str:
    """The exit status, or what went wrong."""
    from ..music import RipienoError

    try:
        return import_module(f".{args.command}", __package__).run(args) or 0
    except RipienoError as error:
        return str(error)
    except BrokenPipeError:
        return 1
    except OSError as error:
        if not error.filename:
            return str(error)
        return f"{error.filename2 or error.filename}: {error.strerror}"


def main(argv: Sequence[str] | None = None) -> int:
    _prepare_streams()
    try:
        if argv is None:  # the process is the command's own
            argv = sys.argv[1:]
            _load(argv)
        outcome = _run(parse(argv))
    except ImportError as error:
        outcome = cannot_load(error)
    except KeyboardInterrupt:
        return 130
    if isinstance(outcome, int):
        return outcome
    print("ripieno:", printable(outcome), file=sys.stderr)
    return 1
