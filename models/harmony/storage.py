"""The chord layer that comes with Ripieno, which every style without one of its own shares."""

import io
import zipfile
from functools import cache
from pathlib import Path

from ...support.atomic import write_atomically
from .layer import ChordLayer

SHIPPED = Path(__file__).parents[1] / "styles" / "pretrained.chords"


@cache
def shipped_layer() -> ChordLayer:
    with zipfile.ZipFile(SHIPPED) as archive:
        return ChordLayer.unpack(archive.read)


def save_layer(layer: ChordLayer, path: Path) -> None:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in layer.pack().items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    write_atomically(path, buffer.getvalue())
