"""Finding the metre, the beat and the bar line of a melody as it is played."""

from .labels import METRES, QUAVER
from .model import Belief, shipped_network

__all__ = ["METRES", "QUAVER", "Belief", "shipped_network"]
