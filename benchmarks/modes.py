"""Finds the key and mode of tunes whose files name them, from the notes alone and with only the signature."""

from pathlib import Path

import music21
import numpy as np
from common import arguments, table

from ripieno.music import Key, Mode, RipienoError
from ripieno.music.analysis.tonality import find_key
from ripieno.music.files.read_abc import abc_sheets
from ripieno.music.files.settle import settle
from ripieno.music.files.unfold import unfold

CORPUS = Path(music21.__file__).parent / "corpus"


def labelled(folder):
    """Tunes in one key, with their K: field. One that ends off the tonic of a bare K: may be mislabelled."""
    for path in sorted(folder.glob("*.abc")):
        for sheet in abc_sheets(path):
            try:
                draft = unfold(sheet())
                score = settle(draft)
            except RipienoError:
                continue
            keys = {key for _, key in draft.keys}
            if len(keys) == 1 and (draft.keys_named or (score.melody[-1].pitch - min(keys, key=str).tonic) % 12 == 0):
                yield score.voices, keys.pop()


def main():
    args = arguments(__doc__)
    sets = {"Ryan's (constants set on these)": CORPUS / "ryansMammoth", "O'Neill's": CORPUS / "oneills1850"}
    sets |= {"`lead-sheets/folk`": args.data / "lead-sheets/folk"} if args.data else {}
    rows = []
    for name, folder in sets.items():
        tunes = list(labelled(folder))
        for mode in Mode:
            own = [(voices, key) for voices, key in tunes if key.mode is mode]
            if len(own) >= 10:
                alone = [find_key(voices) for voices, _ in own]
                signed = [find_key(voices, Key.from_signature(key.sharps), written=True) for voices, key in own]
                right = [np.mean([f == key for f, (_, key) in zip(found, own)]) for found in (alone, signed)]
                tonic = np.mean([found.tonic == key.tonic for found, (_, key) in zip(alone, own)])
                rows.append([name, mode.name.title(), len(own), *(100 * float(x) for x in (tonic, *right))])
    table(["", "Mode", "Tunes", "Tonic %", "Tonic and mode %", "With the signature %"], rows)


if __name__ == "__main__":
    main()
