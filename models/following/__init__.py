"""Score following: where a player is in a known piece, and when the rest of it will come."""

from .course import Course
from .entries import Guide
from .follower import Follower, Place
from .habits import Gap, Habits
from .moves import Kind
from .tempo import Tempo
from .track import Track

__all__ = ["Course", "Follower", "Gap", "Guide", "Habits", "Kind", "Place", "Tempo", "Track"]
