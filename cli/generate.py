"""`ripieno generate`"""

from argparse import Namespace
from itertools import count

from ..agent import generate
from ..music import write
from ..music.files.write_midi import midi_bytes
from ..server.presets import Presets
from .options import band_files, band_of, given_parameters, own_patterns, seeded
from .paths import protect, write_new


def run(args: Namespace) -> None:
    preset = Presets().named(args.preset) if args.preset else {}
    settings = seeded(preset | given_parameters(args))
    protect(band_files(args), [args.out])
    pieces = generate(*band_of(args, settings), **own_patterns(args), **settings)
    if args.count is None:
        write(piece := next(pieces), args.out)
        print(f"{args.out}: {piece.key}, {piece.metre}, {len(piece.phrase_ends)} phrases, seed {settings['seed']}")
        return
    # The numbers carry on from those of any pieces that are there already.
    last = max((int(path.stem) for path in args.out.glob("*.mid") if path.stem.isdecimal()), default=0)
    digits = max(len(str(last + args.count)), 3)
    names = (args.out / f"{number:0{digits}}.mid" for number in count(last + 1))
    written = [write_new(names, midi_bytes(next(pieces))).name for _ in range(args.count)]
    print(f"{args.out}: {args.count} pieces, {written[0]} to {written[-1]}, seed {settings['seed']}")
