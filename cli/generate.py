"""`ripieno generate`"""

from argparse import Namespace

from ..agent import generate
from ..music import write
from .options import band_of, given_parameters, seeded


def run(args: Namespace) -> None:
    settings = seeded(given_parameters(args))
    pieces = generate(*band_of(args), **settings)
    if args.count is None:
        write(piece := next(pieces), args.out)
        print(f"{args.out}: {piece.key}, {piece.metre}, {len(piece.phrase_ends)} phrases, seed {settings['seed']}")
        return
    for n in range(1, args.count + 1):
        write(next(pieces), args.out / f"{n:0{max(len(str(args.count)), 3)}}.mid")
    print(f"{args.out}: {args.count} pieces, seed {settings['seed']}")
