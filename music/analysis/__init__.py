"""What can be found in a score: its key, bars, phrases and chords, and measures of its quality."""
