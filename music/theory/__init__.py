"""Keys, chords and metres."""
