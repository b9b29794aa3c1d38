"""A network is data: layers, and what each one listens to."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from ..music import VOICES
from ..support.errors import RipienoError, unknown
from ..support.toml import (
    PlacedError,
    Table,
    Texts,
    check_known,
    convert,
    convert_key,
    one_of,
    opened,
    under,
)

FOLDER = Path(__file__).parent / "networks"
RATES = {"crotchet": 4, "quaver": 2}  # steps to a symbol
MAX_PHRASES = 16


@dataclass(frozen=True)
class Layer:
    name: str
    plays: tuple[str, ...]  # "metre", or voices; two voices are interleaved
    hears: tuple[str, ...]  # what the layers that it listens to play
    table: str  # "counts" as in the thesis, "passing" notes, or "learnt" by a small network

    @property
    def label(self) -> str:
        if self.table == "passing":
            return f"{self.plays[0]} passing notes"
        return "/".join(filter(None, ("+".join(self.hears), "+".join(self.plays))))


@dataclass(frozen=True)
class Network:
    name: str
    layers: tuple[Layer, ...]  # each after those that it listens to
    rate: int  # steps to a symbol
    phrases: int  # phrase states; 0 makes every layer a flat HMM
    smoothing: float  # Lidstone's λ; at 0 nothing is smoothed, nor backed off
    backoff: float  # counts that a phrase state borrows from all the phrases together; 0 is as in the thesis

    @property
    def learnt(self) -> bool:
        return self.layers[0].table == "learnt"

    @property
    def pitch_layers(self) -> tuple[Layer, ...]:
        """The thesis's layers that give a voice its notes on the beat."""
        return tuple(layer for layer in self.layers[1:] if layer.table == "counts")

    @property
    def voices(self) -> tuple[int, ...]:
        """In the order in which they are chosen."""
        played = (VOICES.index(voice) for layer in self.layers[1:] for voice in layer.plays)
        return tuple(dict.fromkeys(played))


def network_names() -> tuple[str, ...]:
    """The shipped networks: the default, then the simpler before the longer."""
    names = [path.stem for path in FOLDER.glob("*.toml")]
    return tuple(sorted(names, key=lambda name: (name != "ensemble", len(name), name)))


_PHRASES = Meta(ge=0, le=MAX_PHRASES, description=f"must be from 0 (flat) to {MAX_PHRASES}")
_AMOUNT = Meta(ge=0, description="must be 0 or more")


class _LayerTable(Table, frozen=True):
    plays: Texts = ()  # by default the layer's own name
    listens: Texts = ()
    table: Annotated[str, one_of(("counts", "passing", "learnt"))] = "counts"


class _NetworkFile(Table, frozen=True):
    extends: str = ""
    rate: Annotated[str, one_of(RATES)] = "crotchet"
    phrases: Annotated[int, _PHRASES] = 4
    # As cross-validation on the training chorales chooses them: see benchmarks/thesis.py.
    smoothing: Annotated[float, _AMOUNT] = 0.1
    backoff: Annotated[float, _AMOUNT] = 100
    layers: dict[str, _LayerTable] = {}


def load_network(name: str | Path) -> Network:
    """A shipped network by its name, or a `.toml` file."""
    if not str(name).lower().endswith(".toml"):
        if name not in network_names():
            raise unknown("network", name, network_names())
        name = FOLDER / f"{name}.toml"
    with opened(Path(name)) as top:
        file: _NetworkFile = convert(_extended(top), _NetworkFile)
        rate = RATES[file.rate]
        with under("layers"):
            layers = _layers(file.layers, rate)
    return Network(Path(name).stem, layers, rate, file.phrases, file.smoothing, file.backoff)


def _extended(top: dict[str, Any]) -> dict[str, Any]:
    """A file's keys and layers, laid over those of the shipped network that it extends."""
    if "extends" not in top:
        return top
    name = convert_key(top, "extends", Annotated[str, one_of(network_names())])
    with opened(FOLDER / f"{name}.toml") as shipped:
        base = _extended(shipped)
    layers = convert_key(top, "layers", dict) if "layers" in top else {}
    return base | top | {"layers": base["layers"] | layers}


def _layers(tables: dict[str, _LayerTable], rate: int) -> tuple[Layer, ...]:
    """The layers, each after those that it listens to."""
    plays = {name: table.plays or (name,) for name, table in tables.items()}
    for name, table in tables.items():
        with under(name, "plays"):
            check_known("part", plays[name], ("metre", *VOICES))
        with under(name, "listens"):
            check_known("layer", table.listens, tables)
    try:
        order = list(TopologicalSorter({n: t.listens for n, t in tables.items()}).static_order())
    except CycleError as error:
        cycle = error.args[1]
        raise PlacedError("these listen in a cycle: " + " -> ".join(cycle), cycle[0]) from None
    layers: list[Layer] = []
    for name in order:
        hears = tuple(part for other in tables[name].listens for part in plays[other])
        layer = Layer(name, plays[name], hears, tables[name].table)
        if fault := _fault(layer, layers, rate):
            raise PlacedError(fault, name)
        layers.append(layer)
    if len(layers) < 2:
        raise RipienoError("a network needs a metre layer and at least one voice")
    return tuple(layers)


def _fault(layer: Layer, earlier: list[Layer], rate: int) -> str | None:
    """Why this layer cannot follow the earlier ones, if it cannot."""
    is_metre = layer.plays == ("metre",)
    if is_metre != (not layer.hears) or (not earlier) != ("metre" in layer.plays):
        return "just one layer plays the metre and listens to nothing; every other must listen to a layer"
    if earlier and (layer.table == "learnt") != (earlier[0].table == "learnt"):
        return 'either every layer has table = "learnt", or none has'
    if layer.table == "passing":
        ok = len(layer.plays) == 1 and layer.hears == layer.plays and rate == RATES["crotchet"]
        return None if ok else "a passing layer listens to the one voice that it plays, at the crotchet rate"
    voices = set(layer.plays)
    if len(voices) < len(layer.plays) or any(voices & set(other.plays) for other in earlier):
        return "that voice is played twice"
    if layer.table == "learnt":
        return None if len(layer.plays) == 1 else "a learnt layer plays one voice"
    mixes_metre = len(layer.hears) > 1 and "metre" in layer.hears
    if earlier and (len(layer.hears) != len(layer.plays) or mixes_metre):
        return "a counted layer hears one voice for each voice that it plays, or the metre alone"
    return None
