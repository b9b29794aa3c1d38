"""Learning the chord layer, from lead sheets or from music in parts."""

from .adapting import learn

__all__ = ["learn"]
