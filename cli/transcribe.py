"""`ripieno transcribe`"""

import sys
from argparse import Namespace
from pathlib import Path

from threadpoolctl import threadpool_limits

from ..models.hearing import Transcription, transcribe
from ..music import Metre, write
from ..music.files.write import writer_for
from ..music.files.write_midi import midi_bytes
from .display import printable
from .options import given_parameters
from .paths import protect


def heard_in(path: Path) -> Transcription:
    threadpool_limits(1)
    heard = transcribe(path)
    for warning in heard.warnings:
        print("ripieno:", printable(f"{path}: {warning}"), file=sys.stderr)
    return heard


def run(args: Namespace) -> None:
    is_midi = writer_for(args.out) is midi_bytes
    settings = given_parameters(args)
    metre = Metre.parse(args.metre) if args.metre else None
    protect([args.audio], [args.out])
    heard = heard_in(args.audio)
    score = heard.as_played() if is_midi else heard.in_bars(metre, settings.get("tempo"))
    write(score, args.out)
    print(printable(f"{args.out}: {len(heard.notes)} notes in {heard.seconds:.1f} s, {score.key}"))
