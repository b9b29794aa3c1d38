"""The `ripieno` command. It imports only what the chosen command needs, and turns errors into one line."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

COMMANDS = {
    "serve": "Play, listen and accompany, over OSC, MIDI, MQTT and the stage page",
    "generate": "Write new pieces",
    "harmonize": "Add the other voices to a melody",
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
    top = _Parser(prog="ripieno", description="An improvising ensemble. `ripieno serve` starts it playing.")
    top.add_argument("--version", action="store_true", help="show the version")
    commands = top.add_subparsers(dest="command", metavar="COMMAND")
    for name, about in COMMANDS.items():
        command = commands.add_parser(name, help=about, description=about)
        if name in argv[:1]:
            getattr(import_module(".flags", __package__), name)(command)
    args = top.parse_args(argv)
    if not args.command:
        print(
            f"ripieno {import_module('importlib.metadata').version('ripieno')}" if args.version else top.format_help()
        )
        top.exit()
    return args


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(sys.argv[1:] if argv is None else argv)
    from ..music import RipienoError
    from .display import printable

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
