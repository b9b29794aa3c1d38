"""HHMMs and hIOHMMs, networks of them, their training, and the pretrained styles."""

from .hmm.hhmm import HHMM
from .hmm.hierarchy import Hierarchy, Tables
from .hmm.sampling import Impossible
from .network import Network, load_network
from .style import Style, load_style
from .training import train

__all__ = ["HHMM", "Hierarchy", "Impossible", "Network", "Style", "Tables", "load_network", "load_style", "train"]
