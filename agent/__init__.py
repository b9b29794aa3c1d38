"""The musician: it listens, finds key and pulse, and decides each step."""

from .agent import Agent
from .events import (
    Beat,
    Centre,
    Do,
    Harmony,
    Hush,
    LetGo,
    NoteOut,
    Pedal,
    Played,
    Prime,
    Repattern,
    Report,
    Restyle,
    Set,
    Swell,
    Sync,
)  # fmt: skip
from .instruments import programs_for
from .listening.keyboard import STUCK
from .offline.generate import generate
from .offline.harmonize import harmonize
from .parameters import ACTIONS, PARAMETERS
from .status import Snapshot, Status

__all__ = [
    "ACTIONS", "PARAMETERS", "STUCK", "Agent", "Beat", "Centre", "Do", "Harmony", "Hush", "LetGo", "NoteOut",
    "Pedal", "Played", "Prime", "Repattern", "Report", "Restyle", "Set", "Snapshot", "Status", "Swell", "Sync",
    "generate", "harmonize", "programs_for",
]  # fmt: skip
