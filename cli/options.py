"""From flags to what the commands need."""

import secrets
from argparse import Namespace
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from ..agent import generate
from ..agent.parameters import DEFAULTS, PARAMETERS, Value, checked
from ..models import Network, Style, load_network, load_style
from ..models.patterns import load_patterns
from ..models.style import NAME, SUFFIX, style_paths
from ..models.thesis.layers import CONTEXTS, slots_of
from ..models.training import with_layers
from ..music import Note, RipienoError, load_corpus, split_by_tune
from ..music.files.read import files_in, read_many
from .display import report_skipped
from .paths import expand

_SOURCES = ("style", "network")


def given_parameters(args: Namespace) -> dict[str, Value]:
    """Those on the command line. A style or network that is a file stands under its name."""
    flags = vars(args)
    given = {name: flags[name] for name in PARAMETERS if isinstance(flags.get(name), str)}
    for name in _SOURCES:
        if name in given and not NAME.fullmatch(given[name]):
            given[name] = stem if NAME.fullmatch(stem := Path(given[name]).stem) else "custom"
    return checked(given)


def seeded(settings: Mapping[str, Value]) -> dict[str, Any]:
    # Small enough for a 32-bit float to carry.
    return {"seed": secrets.randbelow(1 << 24)} | dict(settings)


def band_of(args: Namespace, settings: Mapping[str, Value] = DEFAULTS) -> tuple[Style, Network]:
    """A network of the user's own has its missing layers trained on the chorales, here and now."""
    threadpool_limits(1)  # the matrices are small, and idle BLAS threads spin
    chosen = DEFAULTS | dict(settings)
    style_name, network_name = (getattr(args, n, None) or str(chosen[n]) for n in _SOURCES)
    local = style_name not in style_paths() and Path(style_name).is_file()
    style = load_style(Path(style_name) if local else style_name)
    network = load_network(network_name)
    if any(str(slot) not in style.layers for slot in slots_of([network], CONTEXTS[:1])):
        from .display import progress

        with progress() as report:
            training, _ = split_by_tune(load_corpus("bach", report))
            style = with_layers(style, network, training, report)
    return style, network


def band_files(args: Namespace) -> list[Path]:
    """The style, the network and the patterns, where the flags give them as files."""
    return [Path(name) for source in (*_SOURCES, "patterns") if (name := getattr(args, source, None))]


def own_patterns(args: Namespace) -> dict[str, Any]:
    """The keyword that gives `generate` and `harmonize` the file of `--patterns`, if there is one."""
    return {"patterns": load_patterns(args.patterns)} if args.patterns else {}


def priming_files(sources: Iterable[str] | None) -> list[Path]:
    return list(files_in(expand(source for source in sources or () if source not in style_paths())))


def priming(sources: Iterable[str] | None) -> list[Note]:
    """Melodies from files and folders, or made up by a style."""
    notes: list[Note] = []
    for source in sources or ():
        if source in style_paths() or source.endswith(SUFFIX):
            pieces = generate(load_style(source))
            notes += [note for _ in range(6) for note in next(pieces).melody]
        else:
            scores, skipped = read_many(expand([source]))
            if not scores:
                raise RipienoError(skipped[0] if skipped else f"{source}: there are no files in that folder")
            report_skipped(skipped)
            notes += [note for score in scores for note in score.melody]
    return notes[-20_000:]  # the layers would have forgotten the rest


def overrides(args: Namespace) -> dict[str, Any]:
    """The flags of `serve` and `doctor`, laid out as the config file is."""
    flags = vars(args)

    def present(values: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in values.items() if value is not None and value != {}}

    midi = {
        "in": args.midi_in,
        "out": args.midi_out,
        "clock": flags.get("midi_clock_out") or None,
        "programs": flags.get("midi_programs") or None,
    }
    return present(
        {
            "id": flags.get("id"),
            "host": args.host,
            **{name: flags.get(name) and str(flags[name].absolute()) for name in ("state", "record", "patterns")},
            "osc": present({"port": args.osc_port, "out": args.osc_out}),
            "web": present({"port": args.web_port}),
            "midi": present(midi | {"virtual": False if flags.get("no_midi") else None}),
            "audio": present({"in": args.audio_in}),
            "mqtt": present({"broker": args.mqtt}),
            "parameters": given_parameters(args),
        }
    )
