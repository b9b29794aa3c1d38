"""The second stage: the key and the chords, heard from a player, given, or planned for a piece."""
