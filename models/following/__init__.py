"""Score following: where a player is in a known piece, and when the rest of it will come."""

from .track import Track

__all__ = ["Track"]
