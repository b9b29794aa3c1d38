"""`ripieno serve`"""

import sys
from argparse import Namespace
from pathlib import Path

from ..agent import Agent, Prime
from ..agent.parameters import Value
from ..models.style import style_paths
from ..music import RipienoError
from ..server.run import run as serve
from ..server.songs.folder import CHART, name_of
from ..server.songs.opening import SongFlags
from .options import band_of, overrides, priming, seeded


def _song_flags(args: Namespace) -> SongFlags:
    """`--song` is a file if there is one, or if it has a folder in it. Otherwise it is a name."""
    if args.chords is not None and args.song is not None:
        raise RipienoError("give --song or --chords, but not both")
    if args.chords == "":
        raise RipienoError("--chords takes a chart, such as 'C | F | G7'")
    song = Path(args.song or "")
    is_file = song.is_file() or len(song.parts) > 1
    if song.suffix and not (is_file or args.config):  # there is no folder for it to be in
        raise RipienoError(f"{song}: no such file")
    has_style_file = args.style and args.style not in style_paths()
    return SongFlags(song if is_file else None, args.chords, Path(args.style) if has_style_file else None)


def run(args: Namespace) -> None:
    def make_agent(settings: dict[str, Value]) -> Agent:
        agent = Agent(*band_of(args, settings), **seeded(settings))
        agent.hear(Prime(0, priming(args.prime)))
        return agent

    browser = not args.no_browser and sys.stdout.isatty()
    song = _song_flags(args)
    # From here on it goes by its name, as any other song does.
    args.song = name_of(song.file) if song.file else CHART if song.chart else args.song
    flags = overrides(args)
    serve(args.config, flags, make_agent, preset=args.preset, song=song, browser=browser)
