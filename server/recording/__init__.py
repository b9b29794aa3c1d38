"""Keeping a performance as a MIDI file."""
