"""A whole set-up, from a TOML file and the flags that override it."""

from .address import Address
from .broker import Broker
from .load import load_config
from .mapping import Mapping
from .schema import AudioSource, Config, Destination, MidiSource, MidiTarget

__all__ = [
    "Address",
    "AudioSource",
    "Broker",
    "Config",
    "Destination",
    "Mapping",
    "MidiSource",
    "MidiTarget",
    "load_config",
]
