"""`ripieno patches`"""

from argparse import Namespace
from pathlib import Path

from .. import patches


def run(args: Namespace) -> None:
    home = Path(patches.__file__).parent
    programs = ("max", "supercollider", "puredata")
    for source in sorted(path for program in programs for path in (home / program).iterdir()):
        target = args.folder / source.relative_to(home)
        if target.exists() and target.read_bytes() != source.read_bytes():
            print(f"{target} has been changed, so it is left as it is")
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(source.read_bytes())
        print(target)
