"""Processes that keep drivers, and work on sound, away from the notes."""
