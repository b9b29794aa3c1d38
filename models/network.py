"""A network is data: layers, and what each one listens to."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from ..music import VOICES
from ..support.errors import unknown
from ..support.toml import Table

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
    rate: int = 4
    phrases: int = 4  # phrase states; 0 makes every layer a flat HMM
    smoothing: float = 0.1

    @property
    def learnt(self) -> bool:
        return self.layers[0].table == "learnt"

    @property
    def voices(self) -> tuple[int, ...]:
        """In the order in which they are chosen."""
        return tuple(dict.fromkeys(VOICES.index(v) for layer in self.layers[1:] for v in layer.plays))


def network_names() -> tuple[str, ...]:
    return tuple(sorted((path.stem for path in FOLDER.glob("*.toml")), key=lambda n: (n != "ensemble", len(n), n)))


def load_network(name: str | Path) -> Network:
    """A shipped network by its name, or a `.toml` file."""
    if not str(name).lower().endswith(".toml"):
        if name not in network_names():
            raise unknown("network", name, network_names())
        name = FOLDER / f"{name}.toml"
    top = Table.read(Path(name)).only("extends", "rate", "phrases", "smoothing", "layers")
    if "extends" in top.values:
        base = Table.read(FOLDER / f"{top.choice('extends', network_names())}.toml").values
        if "extends" in base:
            base = Table.read(FOLDER / f"{base['extends']}.toml").values | base
        top.values = base | top.values | {"layers": base["layers"] | top.table("layers").values}
    phrases, smoothing = top.get("phrases", int, 4), top.get("smoothing", float, 0.1)
    if not 0 <= phrases <= MAX_PHRASES:
        raise top.error("phrases", f"must be from 0 (flat) to {MAX_PHRASES}")
    if smoothing < 0:
        raise top.error("smoothing", "must be 0 or more")
    rate = RATES[top.choice("rate", tuple(RATES), "crotchet")]
    return Network(Path(name).stem, _layers(top.table("layers"), rate), rate, phrases, smoothing)


def _layers(section: Table, rate: int) -> tuple[Layer, ...]:
    tables = {name: section.table(name).only("plays", "listens", "table") for name in section.values}
    plays = {name: table.texts("plays") or (name,) for name, table in tables.items()}
    for name, table in tables.items():
        for part in plays[name]:
            if part not in ("metre", *VOICES):
                raise table.error("plays", unknown("part", part, ("metre", *VOICES)))
        for other in table.texts("listens"):
            if other not in tables:
                raise table.error("listens", unknown("layer", other, tables))
    try:
        order = list(TopologicalSorter({n: t.texts("listens") for n, t in tables.items()}).static_order())
    except CycleError as error:
        raise section.error(error.args[1][0], "these listen in a cycle: " + " -> ".join(error.args[1])) from None
    layers: list[Layer] = []
    for name in order:
        hears = tuple(part for other in tables[name].texts("listens") for part in plays[other])
        layer = Layer(name, plays[name], hears, tables[name].choice("table", ("counts", "passing", "learnt"), "counts"))
        if fault := _fault(layer, layers, rate):
            raise section.error(name, fault)
        layers.append(layer)
    if len(layers) < 2:
        raise section.error("", "a network needs a metre layer and at least one voice")
    return tuple(layers)


def _fault(layer: Layer, earlier: list[Layer], rate: int) -> str | None:
    if (layer.plays == ("metre",)) != (not layer.hears) or (not earlier) != ("metre" in layer.plays):
        return "just one layer plays the metre and listens to nothing; every other must listen to a layer"
    if earlier and (layer.table == "learnt") != (earlier[0].table == "learnt"):
        return 'either every layer has table = "learnt", or none has'
    if layer.table == "passing":
        ok = len(layer.plays) == 1 and layer.hears == layer.plays and rate == RATES["crotchet"]
        return None if ok else "a passing layer listens to the one voice that it plays, at the crotchet rate"
    if len(set(layer.plays)) < len(layer.plays) or any(set(layer.plays) & set(e.plays) for e in earlier):
        return "that voice is played twice"
    if layer.table == "learnt":
        return None if len(layer.plays) == 1 else "a learnt layer plays one voice"
    if earlier and (len(layer.hears) != len(layer.plays) or (len(layer.hears) > 1 and "metre" in layer.hears)):
        return "a counted layer hears one voice for each voice that it plays, or the metre alone"
    return None
