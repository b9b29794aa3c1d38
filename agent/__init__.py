"""The musician: it listens, finds key and pulse, and decides each step."""

from .agent import Agent
from .events import Beat, Do, Harmony, Hush, LetGo, NoteOut, Pedal, Played, Report, Restyle, Set, Swell, Sync
from .offline import generate, harmonize
from .parameters import ACTIONS, PARAMETERS

__all__ = [
    "ACTIONS", "PARAMETERS", "Agent", "Beat", "Do", "Harmony", "Hush", "LetGo", "NoteOut", "Pedal", "Played",
    "Report", "Restyle", "Set", "Swell", "Sync", "generate", "harmonize",
]  # fmt: skip
