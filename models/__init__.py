"""HHMMs and hIOHMMs, networks of them, their training, and the pretrained styles."""

from .hhmm import HHMM
from .hierarchy import Hierarchy, Tables
from .network import Network, load_network
from .sampling import Impossible
from .style import Style, load_style
from .training import train

__all__ = ["HHMM", "Hierarchy", "Impossible", "Network", "Style", "Tables", "load_network", "load_style", "train"]
