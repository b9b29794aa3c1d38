"""Hierarchical fuzzy ART: curiosity, after Smith and Garnett 2012."""

from .fuzzy import FuzzyART
from .improviser import PRESETS, Improviser, Preset
from .stack import WEIGHTINGS, Stack

__all__ = ["PRESETS", "WEIGHTINGS", "FuzzyART", "Improviser", "Preset", "Stack"]
