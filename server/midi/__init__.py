"""MIDI ports, notes, controllers and clock."""
