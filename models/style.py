"""A style: everything learnt from a body of music, in one file of arrays and JSON."""

import io
import json
import re
import tomllib
import zipfile
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_data_path

from ..music import RipienoError
from ..support.atomic import write_atomically
from ..support.errors import unknown
from .harmony import ChordLayer, shipped_layer
from .hmm.counts import Counts
from .patterns import Pattern, read_patterns, toml_of
from .voices import perceptron
from .voices.entries import IMITATIVE
from .voices.form import Form
from .voices.perceptron import Perceptron
from .voices.rests import REST_LAYER, Rests
from .voices.strains import STRAIN_LAYERS, Strains

FORMAT = 2
SUFFIX = ".style"
MAX_UNPACKED = 64 << 20
SHIPPED = Path(__file__).parent / "styles"
_PATTERNS = "patterns.toml"
NAME = re.compile(r"\w[\w -]{0,63}")


def user_folder() -> Path:
    return user_data_path("ripieno") / "styles"


def style_paths() -> dict[str, Path]:
    """The styles that have names. A user's own comes before a shipped one of the same name."""
    paths = (path for folder in (SHIPPED, user_folder()) for path in sorted(folder.glob(f"*{SUFFIX}")))
    return {path.stem: path for path in paths if NAME.fullmatch(path.stem)}


@dataclass(frozen=True)
class Style:
    voices: Perceptron
    layers: dict[str, Counts]  # the HHMMs of phrases, strains and rests, and the thesis's layers
    minor_share: float = 0.5
    melody: Perceptron | None = None  # learnt from melodies alone; `voices` then harmonises it
    about: dict[str, Any] = field(default_factory=dict)
    own_chords: ChordLayer | None = None
    patterns: tuple[Pattern, ...] = ()  # the figures of its accompaniments
    rest_share: float = 0.0  # of the time, in which some voice rests
    imitation_share: float = 0.0  # of pieces, which open in imitation

    @property
    def chords(self) -> ChordLayer:
        """Its own chord layer, or else the shipped one."""
        return self.own_chords or shipped_layer()

    @cached_property
    def form(self) -> Form:
        return Form(self.layers)

    @cached_property
    def rests(self) -> Rests | None:
        """None if its voices all sound together."""
        return Rests(self.layers[REST_LAYER], self.rest_share) if REST_LAYER in self.layers else None

    @cached_property
    def strains(self) -> Strains | None:
        """None unless it is made of strains of eight bars."""
        return Strains(self.layers) if self.layers.keys() >= set(STRAIN_LAYERS) else None

    @property
    def imitates(self) -> bool:
        return self.imitation_share >= IMITATIVE

    def save(self, path: str | Path) -> None:
        names = list(self.layers)
        manifest = {
            "format": FORMAT,
            "about": self.about,
            "minor_share": self.minor_share,
            "layers": {name: len(self.layers[name].cells) for name in names},
            "chords": self.own_chords is not None,
            "rest_share": self.rest_share,
            "imitation_share": self.imitation_share,
        }
        arrays = {
            "voices": self.voices.weights.astype("<f2"),
            "melody": (self.melody.weights if self.melody else np.zeros(0)).astype("<f2"),
            "cells": np.concatenate([self.layers[name].cells for name in names]).astype("<i4"),
            "counts": np.concatenate([self.layers[name].values for name in names]).astype("<f4"),
        }
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            members = {"manifest.json": json.dumps(manifest).encode()} | {n: a.tobytes() for n, a in arrays.items()}
            if self.own_chords:
                members |= {f"chords/{name}": data for name, data in self.own_chords.pack().items()}
            if self.patterns:
                members[_PATTERNS] = toml_of(self.patterns).encode()
            for name, data in members.items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        write_atomically(Path(path), buffer.getvalue())


def load_style(name: str | Path = "bach") -> Style:
    """By name, or from a file."""
    path = Path(name)
    if isinstance(name, str) and NAME.fullmatch(name):
        if name not in style_paths():
            raise unknown("style", name, style_paths())
        path = style_paths()[name]
    try:
        with zipfile.ZipFile(path) as archive:
            return _unpack(archive)
    except RipienoError as error:
        raise RipienoError(f"style {name}: {error}") from error
    except OSError as error:
        raise RipienoError(f"style {name}: {error.strerror or 'it is damaged'}") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        RuntimeError,
    ) as error:
        raise RipienoError(f"style {name}: it is damaged, or is not a style ({error})") from error


def _unpack(archive: zipfile.ZipFile) -> Style:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
        raise RipienoError(f"it unpacks to more than {MAX_UNPACKED >> 20} MB")

    def read(name: str) -> bytes:
        with archive.open(name) as member:
            return member.read(MAX_UNPACKED)

    def array(name: str, kind: str, *sizes: int) -> np.ndarray:
        values = np.frombuffer(read(name), kind)
        if (
            len(values) not in sizes
            or not np.isfinite(values).all()
            or (name in ("cells", "counts") and (values < 0).any())
        ):
            raise ValueError(f"bad {name}")
        return values

    manifest = json.loads(read("manifest.json"))
    if manifest["format"] > FORMAT:
        raise RipienoError(f"it has format {manifest['format']}, from a newer Ripieno: upgrade to open it")
    edges = np.cumsum(list(manifest["layers"].values()))
    cells, counts = (
        np.split(array(n, kind, edges[-1]), edges[:-1]) for n, kind in (("cells", "<i4"), ("counts", "<f4"))
    )
    layers = {name: Counts(*pair) for name, *pair in zip(manifest["layers"], cells, counts)}
    if not {"cadences", "shapes"} <= layers.keys():
        raise ValueError("no phrase layers")
    melody = array("melody", "<f2", 0, perceptron.size())
    return Style(
        Perceptron(array("voices", "<f2", perceptron.size())),
        layers,
        float(manifest["minor_share"]),
        Perceptron(melody) if len(melody) else None,
        dict(manifest["about"]),
        ChordLayer.unpack(lambda name: read(f"chords/{name}")) if manifest.get("chords") else None,
        read_patterns(tomllib.loads(read(_PATTERNS).decode())) if _PATTERNS in archive.namelist() else (),
        float(manifest.get("rest_share", 0)),
        float(manifest.get("imitation_share", 0)),
    )
