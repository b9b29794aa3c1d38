"""Microphones: a device or a page gives sound, and a process of its own finds the notes in it."""
