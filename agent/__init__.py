"""The musician: it listens, finds key and pulse, and decides each step."""

from .agent import Agent
from .events import (
    Beat,
    Centre,
    Corrected,
    Do,
    GoTo,
    Harmony,
    Hush,
    LetGo,
    LoadSong,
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
from .hearing import events_of
from .instruments import programs_for
from .listening.keyboard import STUCK
from .offline.generate import generate
from .offline.harmonize import harmonize
from .parameters import ACTIONS, PARAMETERS
from .song.preparing import prepare_song
from .song.song import Song
from .status import Snapshot, Status

__all__ = [
    "ACTIONS", "PARAMETERS", "STUCK", "Agent", "Beat", "Centre", "Corrected", "Do", "GoTo", "Harmony", "Hush", "LetGo",
    "LoadSong", "NoteOut", "Pedal", "Played", "Prime", "Repattern", "Report", "Restyle", "Set", "Snapshot", "Song",
    "Status", "Swell", "Sync", "events_of", "generate", "harmonize", "prepare_song", "programs_for",
]  # fmt: skip
