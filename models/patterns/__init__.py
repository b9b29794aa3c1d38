"""Patterns: a bar of accompaniment as data, which the textures play over any chord."""

from .files import load_patterns, read_patterns, shipped_patterns, toml_of
from .pattern import TEXTURES, Pattern

__all__ = ["TEXTURES", "Pattern", "load_patterns", "read_patterns", "shipped_patterns", "toml_of"]
