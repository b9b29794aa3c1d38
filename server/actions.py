"""Every action that a message or a mapping can name: the agent's, and those that run the set list."""

from ..agent.parameters import ACTIONS as _AGENTS

SONG_STEPS = {"next_song": 1, "previous_song": -1}
ACTIONS = _AGENTS | {
    "next_song": "Load the next song in the folder",
    "previous_song": "Load the song before in the folder",
}
